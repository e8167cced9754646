//! The triangles that stopped the latest rays from one brick, tried on eight rays at a time.
//!
//! Rays from a hidden face nearly all end on the same few walls, and trying those first saves the
//! search. A ray that slips between two of them only goes on to the full, watertight test.

use fearless_simd::{Simd, dispatch, f32x8, prelude::*};
use glam::{Mat3, Vec3};

use super::hemisphere::Bundle;
use super::scene::{Ray, Scene};
use super::sequences::FAN;
use crate::geometry::area_normal;

/// A bundle that gets through is tried on every one of these, so more is not always faster.
const MAX_REMEMBERED: usize = 48;
/// Specks stop too few rays to be worth a place, and their planes are imprecise.
const MIN_NORMAL_SQUARED: f32 = 1e-6;
/// One bit for each ray of a bundle.
const ALL_RAYS: u8 = u8::MAX;

/// Every ray given to one of these must have the same anchor.
pub struct Blockers<'a> {
    scene: &'a Scene<'a>,
    /// Those that stop rays drift to the front.
    known: Vec<Blocker>,
}

/// A triangle as three planes (Baldwin and Weber, 2016), relative to the rays' anchor.
#[derive(Clone, Copy)]
struct Blocker {
    second_corner_weight: Plane,
    third_corner_weight: Plane,
    height: Plane,
}

/// A value that changes evenly through space.
#[derive(Clone, Copy)]
struct Plane {
    gradient: Vec3,
    value_at_anchor: f32,
}

/// One vector for each ray of a bundle.
struct Vectors<S: Simd> {
    x: f32x8<S>,
    y: f32x8<S>,
    z: f32x8<S>,
}

impl<'a> Blockers<'a> {
    pub fn new(scene: &'a Scene<'a>) -> Self {
        Self {
            scene,
            known: Vec::with_capacity(MAX_REMEMBERED),
        }
    }

    /// For each ray, how far along some remembered triangle stops it, or infinity. The search ends
    /// once all rays are stopped within `enough`.
    #[inline]
    pub fn known_hits(&mut self, rays: &Bundle, enough: f32) -> [f32; FAN] {
        dispatch!(self.scene.instruction_set, simd => self.search(simd, rays, enough))
    }

    /// Whether [`Scene::any_hit`] finds a triangle, which is then remembered.
    #[inline]
    pub fn stop(&mut self, ray: &Ray, reach: f32) -> bool {
        let Some(hit) = self.scene.any_hit(ray, reach) else {
            return false;
        };
        if let Some(blocker) = Blocker::new(hit.corners(ray.anchor)) {
            // A newcomer starts in the middle, and the last in line makes room.
            self.known.truncate(MAX_REMEMBERED - 1);
            self.known.insert(self.known.len() / 2, blocker);
        }
        true
    }

    #[inline(always)]
    fn search<S: Simd>(&mut self, simd: S, rays: &Bundle, enough: f32) -> [f32; FAN] {
        let origins = Vectors::load(simd, &rays.offsets);
        let directions = Vectors::load(simd, &rays.directions);
        let mut nearest = f32x8::splat(simd, f32::INFINITY);
        let mut stopped = 0;
        for index in 0..self.known.len() {
            nearest = self.known[index].shorten(&origins, &directions, nearest);
            let now_stopped = nearest.simd_lt(enough).to_bitmask() as u8;
            if now_stopped != stopped {
                self.known.swap(index, index / 2);
                stopped = now_stopped;
                if stopped == ALL_RAYS {
                    break;
                }
            }
        }
        nearest.to_array()
    }
}

impl Blocker {
    /// `None` for a speck.
    #[inline]
    fn new([a, b, c]: [Vec3; 3]) -> Option<Self> {
        let normal = area_normal([a, b, c]);
        let is_large_enough = normal.length_squared() > MIN_NORMAL_SQUARED;
        if !is_large_enough {
            return None;
        }
        let unscaled = Mat3::from_cols((c - a).cross(normal), normal.cross(b - a), normal);
        let gradients = unscaled / normal.length_squared();
        Some(Self {
            second_corner_weight: Plane::through(a, gradients.x_axis),
            third_corner_weight: Plane::through(a, gradients.y_axis),
            height: Plane::through(a, gradients.z_axis),
        })
    }

    /// Each ray's length, cut short where the ray hits this triangle sooner.
    #[inline(always)]
    fn shorten<S: Simd>(
        &self,
        origins: &Vectors<S>,
        directions: &Vectors<S>,
        lengths: f32x8<S>,
    ) -> f32x8<S> {
        let distance = -self.height.value_at(origins) / directions.dot(self.height.gradient);
        let points = Vectors {
            x: origins.x + directions.x * distance,
            y: origins.y + directions.y * distance,
            z: origins.z + directions.z * distance,
        };
        let u = self.second_corner_weight.value_at(&points);
        let v = self.third_corner_weight.value_at(&points);
        let inside = u.simd_ge(0.0) & v.simd_ge(0.0) & (u + v).simd_le(1.0);
        let hits = inside & distance.simd_gt(0.0) & distance.simd_lt(lengths);
        hits.select(distance, lengths)
    }
}

impl Plane {
    /// The value is zero at `point`.
    #[inline]
    fn through(point: Vec3, gradient: Vec3) -> Self {
        Self {
            gradient,
            value_at_anchor: -gradient.dot(point),
        }
    }

    #[inline(always)]
    fn value_at<S: Simd>(&self, points: &Vectors<S>) -> f32x8<S> {
        points.dot(self.gradient) + self.value_at_anchor
    }
}

impl<S: Simd> Vectors<S> {
    #[inline(always)]
    fn load(simd: S, [x, y, z]: &[[f32; FAN]; 3]) -> Self {
        Self {
            x: f32x8::load_array_ref(simd, x),
            y: f32x8::load_array_ref(simd, y),
            z: f32x8::load_array_ref(simd, z),
        }
    }

    #[inline(always)]
    fn dot(&self, other: Vec3) -> f32x8<S> {
        self.x * other.x + self.y * other.y + self.z * other.z
    }
}
