//! Ambient occlusion, measured over the area of each visible triangle rather than at its corners.
//!
//! Corners are where bricks touch, so they are the worst places to ask: a corner buried under a neighbour would
//! darken the whole face. Points that nobody can see are therefore left out.

use glam::{Vec2, Vec3};

use super::hidden_faces::{CHECKPOINT_INTERVAL, Sighting};
use super::light_fit::{LitPatch, Sample};
use super::open_air::OpenAir;
use crate::rays::hemisphere::{FAN, FANS, Facet, triangle_point};
use crate::rays::{Ray, Scene};
use crate::supervisor::Supervisor;

/// Sample points on a square unit at the default effort.
const DENSITY: f32 = 12.0;
const MAX_POINTS: f32 = 8192.0;
/// The least that a split must take off the squared error of the light, summed over area.
const SPLIT_GAIN: f32 = 0.006;

/// Samples one brick's patches.
pub struct Sampler<'a> {
    pub scene: &'a Scene<'a>,
    pub air: &'a OpenAir,
    pub supervisor: &'a dyn Supervisor,
    pub anchor: Vec3,
    pub mirrored: bool,
    pub reach: f32,
    /// Scales the number of rays.
    pub effort: f32,
    /// Scales what a split must gain: a level that is seen from afar needs less detail in its light.
    pub coarseness: f32,
    pub sequence: u32,
}

impl Sampler<'_> {
    /// Gives the patch's vertices their light. Its triangles are those of `sightings`.
    pub fn light(&mut self, patch: &mut LitPatch, sightings: &[Sighting]) {
        let density = DENSITY * self.effort;
        let mut covered = vec![false; patch.offsets.len()];
        let mut owed = 0.5;
        for (triangle, sighting) in sightings.iter().enumerate() {
            let corners = patch.triangles[triangle].map(|vertex| vertex as usize);
            let facet = Facet::new(corners.map(|vertex| patch.offsets[vertex]), self.mirrored);
            // Triangles too small for a point of their own save up for one, but no vertex goes without.
            owed += (facet.area * density).min(MAX_POINTS) + (self.effort - 1.0).max(0.0);
            let points = (owed as usize).max(corners.iter().any(|&vertex| !covered[vertex]).into());
            owed = owed.fract();
            for number in 0..points {
                self.sequence = self.sequence.wrapping_add(1);
                if (self.sequence as usize).is_multiple_of(CHECKPOINT_INTERVAL)
                    && self.supervisor.checkpoint().is_err()
                {
                    return patch.fit(f32::INFINITY);
                }
                // The first point is known to be in view, so even a sliver between bricks has one that counts.
                let point = if number == 0 {
                    sighting.point()
                } else {
                    triangle_point(self.sequence)
                };
                if let Some(open) = self.openness(&facet, point, number == 0) {
                    patch.samples.push(Sample::new(triangle, point, open));
                    corners
                        .into_iter()
                        .for_each(|vertex| covered[vertex] = true);
                }
            }
        }
        // With fewer points their noise is what a split would follow, so the bar does not drop with them.
        patch.fit(SPLIT_GAIN * self.coarseness * density.max(DENSITY));
    }

    /// The share of rays that nothing stops within reach; `None` for a point that is out of view.
    fn openness(&self, facet: &Facet, point: Vec2, known_to_be_in_view: bool) -> Option<f32> {
        let offset = facet.point(point);
        let rays = FANS[self.sequence as usize % FANS.len()].map(|direction| Ray {
            anchor: self.anchor,
            offset,
            direction: facet.frame * direction,
        });
        let hits = rays
            .each_ref()
            .map(|ray| self.scene.any_hit(ray, self.reach).map(|hit| hit.distance));
        let open = hits.iter().filter(|hit| hit.is_none()).count();
        let passes_open_air = |(ray, hit): (&Ray, Option<f32>)| {
            hit.and_then(|hit| self.air.first_open(ray, hit))
                .is_some_and(|distance| self.scene.any_hit(ray, distance).is_none())
        };
        (open > 0 || known_to_be_in_view || rays.iter().zip(hits).any(passes_open_air))
            .then_some(open as f32 / FAN as f32)
    }
}
