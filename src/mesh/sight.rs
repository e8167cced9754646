//! Whether a ray from a brick is a line of sight: one that reaches open air before any triangle.

use glam::{Vec2, Vec3};

use super::Brick;
use super::open_air::{OpenAir, Surroundings, Walk};
use crate::rays::hemisphere::{Bundle, FacetRay};
use crate::rays::{Blockers, Ray};

/// A line of sight has room for a camera only if it is free for this long.
const CAMERA_ROOM: f32 = 1.6;
/// Most rays end within this, so the grid is not walked further until a ray is known to get there.
const NEAR: f32 = 2.5;
/// A sighting stores its weights as 16-bit fractions, since there is one for each visible triangle.
const WEIGHT_SCALE: f32 = u16::MAX as f32;

/// A visible triangle, and a point of it that is in view.
#[derive(Clone, Copy)]
pub struct Sighting {
    triangle: u32,
    point: [u16; 2],
}

/// Tests the rays of one brick. It learns what stops them, so the order of the rays matters.
pub struct SightTest<'a> {
    /// The brick's origin, which the rays' offsets are relative to.
    anchor: Vec3,
    air: &'a OpenAir,
    blockers: Blockers<'a>,
}

impl Sighting {
    pub fn new(triangle: usize, point: Vec2) -> Self {
        let scaled = (point * WEIGHT_SCALE).to_array();
        Self {
            triangle: triangle as u32,
            point: scaled.map(|weight| weight as u16),
        }
    }

    /// Its index in the brick's design.
    pub fn triangle(self) -> usize {
        self.triangle as usize
    }

    /// The weights of the triangle's second and third corner.
    pub fn point(self) -> Vec2 {
        Vec2::from_array(self.point.map(f32::from)) / WEIGHT_SCALE
    }
}

impl<'a> SightTest<'a> {
    pub fn new(brick: &Brick, surroundings: &'a Surroundings<'a>) -> Self {
        Self {
            anchor: brick.placement.translation,
            air: &surroundings.air,
            blockers: Blockers::new(&surroundings.scene),
        }
    }

    /// The first of the bundle's rays that is a line of sight.
    #[inline]
    pub fn first_in_bundle(&mut self, bundle: &Bundle) -> Option<FacetRay> {
        let known_ends = self.blockers.known_hits(bundle, NEAR);
        // One bit for each ray that is left, which spares a branch for each of the others.
        let mut lanes = 0u8;
        for (lane, &known_end) in known_ends.iter().enumerate() {
            lanes |= u8::from(known_end >= CAMERA_ROOM) << lane;
        }
        while lanes != 0 {
            let lane = lanes.trailing_zeros() as usize;
            lanes &= lanes - 1;
            let ray = bundle.ray(lane);
            if self.reaches_open_air(&ray, known_ends[lane]) {
                return Some(ray);
            }
        }
        None
    }

    pub fn is_line_of_sight(&mut self, ray: &FacetRay) -> bool {
        self.reaches_open_air(ray, f32::INFINITY)
    }

    /// The ray is stopped by `known_end` at the latest, which is infinite if nothing is known.
    fn reaches_open_air(&mut self, ray: &FacetRay, known_end: f32) -> bool {
        let ray = Ray {
            anchor: self.anchor,
            offset: ray.offset,
            direction: ray.direction,
        };
        let Some(distance) = self.distance_to_open_air(&ray, known_end) else {
            return false;
        };
        !self.blockers.stop(&ray, distance)
    }

    /// `None` if the ray is found to end first. With `Some` it still may.
    fn distance_to_open_air(&mut self, ray: &Ray, known_end: f32) -> Option<f32> {
        let is_end_known = known_end.is_finite();
        let reach = if is_end_known { known_end } else { NEAR };
        let mut walk = self.air.follow_sight(ray, reach);
        if matches!(walk, Walk::Unfinished) && !is_end_known && !self.blockers.stop(ray, reach) {
            walk = self.air.follow_sight(ray, f32::INFINITY);
        }
        match walk {
            Walk::Open(distance) => Some(distance),
            Walk::Closed | Walk::Unfinished => None,
        }
    }
}
