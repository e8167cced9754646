//! The light that a point should have, and how far a mesh's baked light is from that.

use std::f32::consts::TAU;

use glam::Vec3;
use ugc_core::color::to_linear;
use ugc_core::random::Random;
use ugc_core::settings::ModelSettings;

use crate::sight::SightLine;
use crate::tracer::{Hit, Line, Tracer};

/// Enough for the reference's own noise to be under 0.01.
const REFERENCE_RAYS: usize = 512;
/// Rays start this far above their surface, so that they do not meet it.
const LIFT: f32 = 0.001;
/// The golden ratio's fraction. Turning by it from ray to ray spreads any number of them evenly.
const TURN_PER_RAY: f32 = 0.618_034;
/// Linear. A darker paint tells nothing of the light on it.
const DARKEST_PAINT: f32 = 0.001;

/// The hemisphere over a point, as rays that each bring the same share of an even sky's light.
pub struct Sky {
    /// With Z along the normal.
    directions: Vec<Vec3>,
    /// What is further away casts no shade.
    reach: f32,
    random: Random,
}

/// The end of a sight line, and the share of the sky's light that gets there on the model as built.
pub struct LitPoint {
    sight: SightLine,
    light: f32,
}

impl Sky {
    pub fn new(rays: usize) -> Self {
        let direction_of = |ray: usize| {
            let squared_radius = (ray as f32 + 0.5) / rays as f32;
            let radius = squared_radius.sqrt();
            let (sine, cosine) = libm::sincosf(TAU * (ray as f32 * TURN_PER_RAY).fract());
            Vec3::new(
                radius * cosine,
                radius * sine,
                (1.0 - squared_radius).sqrt(),
            )
        };
        Self {
            directions: (0..rays).map(direction_of).collect(),
            reach: ModelSettings::default().ao_distance,
            random: Random::new(3),
        }
    }

    /// From 0 to 1. The rays are turned at random for each call.
    pub fn light_at(&mut self, mesh: &Tracer, position: Vec3, normal: Vec3) -> f32 {
        let (first, second) = normal.any_orthonormal_pair();
        let (sine, cosine) = libm::sincosf(TAU * self.random.unit());
        let across = first * cosine + second * sine;
        let along = normal.cross(across);
        let origin = position + normal * LIFT;
        let is_open = |local: &&Vec3| {
            let direction = across * local.x + along * local.y + normal * local.z;
            mesh.is_clear(Line { origin, direction }, self.reach)
        };
        self.directions.iter().filter(is_open).count() as f32 / self.directions.len() as f32
    }
}

/// At the ends of up to `count` of the lines, from all over the list.
pub fn lit_points(built: &Tracer, lines: &[SightLine], count: usize) -> Vec<LitPoint> {
    let mut sky = Sky::new(REFERENCE_RAYS);
    let step = (lines.len() / count).max(1);
    let mut points = Vec::new();
    for &sight in lines.iter().step_by(step).take(count) {
        let light = sky.light_at(built, sight.line.at(sight.length), sight.normal);
        points.push(LitPoint { sight, light });
    }
    points
}

/// The root mean square, as a share of full light. The baked light is what `lit` shows over what
/// `unlit` shows. Points at holes are left out, and without any other the result is `None`.
pub fn light_error(points: &[LitPoint], lit: &Tracer, unlit: &Tracer) -> Option<f64> {
    let mut squares = Vec::new();
    for point in points {
        let shown = point.sight.hit_in(lit).map(brightness);
        let paint = point.sight.hit_in(unlit).map(brightness);
        if let (Some(shown), Some(paint)) = (shown, paint)
            && paint >= DARKEST_PAINT
        {
            let error = f64::from(shown / paint - point.light);
            squares.push(error * error);
        }
    }
    if squares.is_empty() {
        return None;
    }
    Some((squares.iter().sum::<f64>() / squares.len() as f64).sqrt())
}

/// Linear.
fn brightness(hit: Hit) -> f32 {
    to_linear(hit.vertex.color.max_element())
}
