//! Ambient occlusion, measured over the area of each visible triangle rather than at its corners.
//!
//! Corners are where bricks touch, so they are the worst places to ask: a corner buried under a
//! neighbour would darken the whole face. Points that nobody can see are therefore left out.

use glam::{Vec2, Vec3};

use super::Brick;
use super::lamps::{self, Lamps};
use super::light_fit::LightFit;
use super::lit_patch::{LitPatch, Sample};
use super::open_air::Surroundings;
use super::sight::Sighting;
use super::size::Kept;
use crate::bricks::Design;
use crate::rays::Ray;
use crate::rays::hemisphere::Facet;
use crate::rays::sequences::{self, FAN};
use crate::settings::ModelSettings;
use crate::supervisor::{Cancelled, Supervisor};

/// Sample points on a square unit at the default effort.
const DENSITY: f32 = 12.0;
/// Bounds the time that one huge triangle takes.
const MAX_POINTS: f32 = 8192.0;
/// Of the triangles that are too small for a point and have a vertex without one, one in this many
/// gets a point all the same. The others take their light from their neighbours.
const SMALL_TRIANGLES_PER_POINT: u32 = 3;
/// The value of `ao_samples` that means the default effort.
const DEFAULT_AO_SAMPLES: f32 = 64.0;
/// The least that a split must take off the squared error of the light, summed over area.
const SPLIT_GAIN: f32 = 0.004;
/// A level that is seen from afar needs less detail in its light.
const FAR_SPLIT_GAIN: f32 = 6.0 * SPLIT_GAIN;
/// A brick's edges are split at most once for this many sample points, and a few times more. That
/// bounds the mesh's size before it is built, far above what real models reach.
const POINTS_PER_SPLIT: f32 = 4.0;
const SPARE_SPLITS: usize = 8;
/// Sample points between two chances to pause.
const CHECKPOINT_INTERVAL: u32 = 512;
const CHECKPOINT_INTERVAL_WITH_LAMPS: u32 = 32;

/// Which of a model's levels is being made.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Detail {
    Nearest,
    Farther,
}

/// The most points that a brick's light is sampled at, beside one for each vertex.
pub fn max_points(kept: Kept, settings: &ModelSettings) -> f32 {
    kept.area * DENSITY * effort(settings) + kept.triangles as f32 * points_per_triangle(settings)
}

/// The most vertices that the light adds to a brick. Each comes with up to two triangles.
pub fn max_splits(kept: Kept, settings: &ModelSettings) -> usize {
    (max_points(kept, settings) / POINTS_PER_SPLIT) as usize + SPARE_SPLITS
}

fn effort(settings: &ModelSettings) -> f32 {
    settings.ao_samples as f32 / DEFAULT_AO_SAMPLES
}

fn points_per_triangle(settings: &ModelSettings) -> f32 {
    (effort(settings) - 1.0).max(0.0)
}

/// Lights one brick's patches. Each takes up the sequence of points where the one before left it.
pub struct Sampler<'a> {
    surroundings: &'a Surroundings<'a>,
    supervisor: &'a dyn Supervisor,
    /// The brick's origin, which a patch's offsets are relative to.
    anchor: Vec3,
    mirrored: bool,
    /// The design of a brick that is scaled up, which gets no more points than at its own size.
    enlarged: Option<&'a Design>,
    splits_left: usize,
    /// How far away a brick still shades this one.
    reach: f32,
    points_per_square_unit: f32,
    /// Above the default effort, small triangles get more points too.
    points_per_triangle: f32,
    /// [`SPLIT_GAIN`] as a sum over samples.
    split_gain: f32,
    /// The latest point's place in the sequences of points and fans.
    sequence: u32,
    fit: LightFit,
    lamps: Option<&'a Lamps<'a>>,
    /// With lamps, their light at each of the patch's samples.
    sampled_glow: Vec<Vec3>,
}

/// The rays from one point, and how far along each is stopped.
struct Fan {
    rays: [Ray; FAN],
    hits: [Option<f32>; FAN],
}

impl<'a> Sampler<'a> {
    pub fn new(
        brick: &'a Brick,
        kept: Kept,
        surroundings: &'a Surroundings<'a>,
        detail: Detail,
        settings: &ModelSettings,
        supervisor: &'a dyn Supervisor,
    ) -> Self {
        let density = DENSITY * effort(settings);
        let gain_over_area = match detail {
            Detail::Nearest => SPLIT_GAIN,
            Detail::Farther => FAR_SPLIT_GAIN,
        };
        Self {
            surroundings,
            supervisor,
            anchor: brick.placement.translation,
            mirrored: brick.is_mirrored(),
            enlarged: brick.is_enlarged().then_some(&brick.design),
            splits_left: max_splits(kept, settings),
            reach: settings.ao_distance,
            points_per_square_unit: density,
            points_per_triangle: points_per_triangle(settings),
            // With fewer points their noise is what a split would follow, so the bar does not drop
            // with them.
            split_gain: gain_over_area * density.max(DENSITY),
            sequence: brick.sequence_start(),
            fit: LightFit::default(),
            lamps: None,
            sampled_glow: Vec::new(),
        }
    }

    pub fn lit_by(self, lamps: Option<&'a Lamps<'a>>) -> Self {
        Self { lamps, ..self }
    }

    /// Gives the patch's vertices their light, and may split its edges. Its triangles are those of
    /// `sightings`, in that order.
    pub fn light(&mut self, patch: &mut LitPatch, sightings: &[Sighting]) {
        self.sampled_glow.clear();
        let split_gain = match self.sample(patch, sightings) {
            Ok(()) => self.split_gain,
            // A cancelled job's results are thrown away, so no split is worth its time.
            Err(Cancelled) => f32::INFINITY,
        };

        self.fit
            .fit(patch, split_gain, self.splits_left, self.supervisor);
        if self.sampled_glow.iter().any(|glow| *glow != Vec3::ZERO) {
            lamps::fit_glow(
                patch,
                &self.sampled_glow,
                &mut self.fit,
                split_gain,
                self.splits_left,
                self.supervisor,
            );
        }
        self.splits_left -= patch.midpoints.len();
    }

    fn sample(&mut self, patch: &mut LitPatch, sightings: &[Sighting]) -> Result<(), Cancelled> {
        let mut has_sample = vec![false; patch.offsets.len()];
        // Starting with a half rounds the total to the nearest.
        let mut points_owed = 0.5;
        // A patch's first triangle always has a point.
        let mut waiting_triangles = SMALL_TRIANGLES_PER_POINT;
        for (triangle, sighting) in sightings.iter().enumerate() {
            let corners = patch.triangles[triangle].map(|vertex| vertex as usize);
            let facet = Facet::new(corners.map(|vertex| patch.offsets[vertex]), self.mirrored);
            let mut area = facet.area;
            if let Some(design) = self.enlarged {
                area = area.min(design.area_of(design.triangles[sighting.triangle()]));
            }
            // Triangles too small for a point of their own save up for one.
            let points_for_area = (area * self.points_per_square_unit).min(MAX_POINTS);
            points_owed += points_for_area + self.points_per_triangle;
            let mut point_count = points_owed as usize;
            points_owed = points_owed.fract();
            if point_count == 0 {
                let lacks_sample = corners.iter().any(|&vertex| !has_sample[vertex]);
                waiting_triangles += u32::from(lacks_sample);
                if waiting_triangles < SMALL_TRIANGLES_PER_POINT {
                    continue;
                }
                point_count = 1;
            }
            waiting_triangles = 0;
            for number in 0..point_count {
                self.advance()?;
                // The first point is known to be in view, so even a sliver between bricks has one
                // that counts.
                let is_sighted_point = number == 0;
                let point = if is_sighted_point {
                    sighting.point()
                } else {
                    sequences::triangle_point(self.sequence)
                };
                let fan = self.cast_fan(&facet, point);
                if is_sighted_point || self.starts_in_view(&fan) {
                    let sample = Sample::new(triangle, point, fan.open_share());
                    patch.samples.push(sample);
                    self.sample_lamps(&facet, point)?;
                }
            }
            for vertex in corners {
                has_sample[vertex] = true;
            }
        }
        Ok(())
    }

    #[inline]
    fn sample_lamps(&mut self, facet: &Facet, point: Vec2) -> Result<(), Cancelled> {
        let Some(lamps) = self.lamps else {
            return Ok(());
        };
        if self.sequence.is_multiple_of(CHECKPOINT_INTERVAL_WITH_LAMPS) {
            self.supervisor.checkpoint()?;
        }
        let all = &self.surroundings.scene;
        let glow = lamps.light_at(self.anchor, facet, point, self.sequence, all);
        self.sampled_glow.push(glow);
        Ok(())
    }

    fn advance(&mut self) -> Result<(), Cancelled> {
        self.sequence = self.sequence.wrapping_add(1);
        if self.sequence.is_multiple_of(CHECKPOINT_INTERVAL) {
            self.supervisor.checkpoint()?;
        }
        Ok(())
    }

    #[inline]
    fn cast_fan(&self, facet: &Facet, point: Vec2) -> Fan {
        let offset = facet.point(point);
        let rays = sequences::fan(self.sequence).map(|direction| Ray {
            anchor: self.anchor,
            offset,
            direction: facet.frame * direction,
        });
        let mut hits = [None; FAN];
        for (distance, ray) in hits.iter_mut().zip(&rays) {
            let hit = self.surroundings.scene.any_hit(ray, self.reach);
            *distance = hit.map(|hit| hit.distance);
        }
        Fan { rays, hits }
    }

    /// Whether some ray is not stopped, or passes through open air before it is.
    fn starts_in_view(&self, fan: &Fan) -> bool {
        if fan.hits.contains(&None) {
            return true;
        }
        let Surroundings { scene, air } = self.surroundings;
        let distances = fan.hits.iter().flatten();
        let mut stopped_rays = fan.rays.iter().zip(distances);
        stopped_rays.any(|(ray, &distance)| air.is_reached_by(ray, distance, scene))
    }
}

impl Fan {
    /// The share of rays that nothing stops within reach.
    fn open_share(&self) -> f32 {
        let open_rays = self.hits.iter().filter(|hit| hit.is_none()).count();
        open_rays as f32 / FAN as f32
    }
}
