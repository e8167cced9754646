//! Glowing bricks as lamps for their neighbours, where the glow is baked and not left to a shader.
//!
//! As in LU Toolbox, a ray that meets a glowing brick brings that brick's glow instead of darkness.

use glam::{Vec2, Vec3};

use super::light_fit::LightFit;
use super::lit_patch::LitPatch;
use super::{Brick, paint};
use crate::bricks::Library;
use crate::rays::hemisphere::Facet;
use crate::rays::sequences::{self, FAN};
use crate::rays::{Ray, Scene};
use crate::settings::MakeSettings;
use crate::supervisor::Supervisor;

/// A lamp is small and bright, so it takes many more rays than the sky does. Most are cheap, as
/// they pass all lamps' boxes.
const FANS_PER_POINT: u32 = 16;
/// The fit takes light from 0 to 1, which here stands for up to this many times the open sky's.
const MAX_GLOW: f32 = 4.0;
/// A ray that looks for anything before a lamp ends this far short of it.
const LAMP_CLEARANCE: f32 = 0.005;

pub struct Lamps<'a> {
    scene: Scene<'a>,
    /// Linear, by the scene's instance.
    glows: Vec<Vec3>,
    reach: f32,
}

impl<'a> Lamps<'a> {
    /// `None` if no brick's glow is baked.
    pub fn among(
        bricks: &'a [Brick],
        library: &Library,
        settings: &MakeSettings,
        supervisor: &dyn Supervisor,
    ) -> Option<Self> {
        let mut placed = Vec::new();
        let mut glows = Vec::new();
        for brick in bricks {
            let Some(glow) = paint::baked_glow(library, brick, settings) else {
                continue;
            };
            let tree = &brick.design.traceable().tree;
            if !tree.bounds().is_empty() {
                placed.push((tree, brick.placement));
                glows.push(glow);
            }
        }
        (!glows.is_empty()).then(|| Self {
            scene: Scene::new_pausing(placed.into_iter(), supervisor),
            glows,
            reach: settings.model.ao_distance,
        })
    }

    /// The lamps' light at a point of a facet, where the open sky's is 1. `anchor` is what the
    /// facet is relative to, and `all` has every brick that casts a shadow.
    pub fn light_at(
        &self,
        anchor: Vec3,
        facet: &Facet,
        point: Vec2,
        sequence: u32,
        all: &Scene,
    ) -> Vec3 {
        let offset = facet.point(point);
        let mut sum = Vec3::ZERO;
        for fan in 0..FANS_PER_POINT {
            let number = sequence.wrapping_mul(FANS_PER_POINT).wrapping_add(fan);
            for &direction in sequences::fan(number) {
                let ray = Ray {
                    anchor,
                    offset,
                    direction: facet.frame * direction,
                };
                sum += self.glow_along(&ray, all);
            }
        }
        sum / (FANS_PER_POINT as usize * FAN) as f32
    }

    fn glow_along(&self, ray: &Ray, all: &Scene) -> Vec3 {
        let Some(hit) = self.scene.nearest_hit(ray, self.reach) else {
            return Vec3::ZERO;
        };
        let before_lamp = hit.distance - LAMP_CLEARANCE;
        if before_lamp > 0.0 && all.any_hit(ray, before_lamp).is_some() {
            return Vec3::ZERO;
        }
        // It fades towards the end of the reach, so that this leaves no ring on a floor.
        let share_of_reach = hit.distance / self.reach;
        let squared = share_of_reach * share_of_reach;
        self.glows[hit.instance as usize] * (1.0 - squared * squared)
    }
}

/// Gives the vertices of a patch whose light is fitted their glow, from that of each sample. Edges
/// are split where the glow changes, as [`LightFit::fit`] does it for the light.
pub fn fit_glow(
    patch: &mut LitPatch,
    sampled_glow: &[Vec3],
    fit: &mut LightFit,
    split_gain: f32,
    max_splits: usize,
    supervisor: &dyn Supervisor,
) {
    const NO_SPLITS: f32 = f32::INFINITY;
    // The fit reads each sample's `open` and writes `light`. So each value takes their place in
    // turn, and the sky's light is put back last.
    let sampled_sky: Vec<f32> = patch.samples.iter().map(|sample| sample.open).collect();
    let mut fit_values = |patch: &mut LitPatch, value: &dyn Fn(usize) -> f32, gain: f32| {
        for (index, sample) in patch.samples.iter_mut().enumerate() {
            sample.open = value(index).min(1.0);
        }
        patch.light.clear();
        fit.fit(patch, gain, max_splits, supervisor);
    };

    // Glow beyond 1 looks white already, and needs no further splits.
    fit_values(
        patch,
        &|index| sampled_glow[index].max_element(),
        split_gain,
    );
    patch.glow.resize(patch.offsets.len(), Vec3::ZERO);
    for channel in 0..3 {
        fit_values(
            patch,
            &|index| sampled_glow[index][channel] / MAX_GLOW,
            NO_SPLITS,
        );
        for (glow, fitted) in patch.glow.iter_mut().zip(&patch.light) {
            glow[channel] = fitted * MAX_GLOW;
        }
    }
    fit_values(patch, &|index| sampled_sky[index], NO_SPLITS);
}
