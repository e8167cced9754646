//! The triangles that stopped the latest rays from one brick, tried on eight rays at a time.
//!
//! Rays from a hidden face nearly all end on the same few walls, and trying those first saves the
//! search. A ray that slips between two of them only goes on to the full, watertight test.

use std::array;

use fearless_simd::{Simd, dispatch, f32x8, prelude::*};
use glam::{Mat3, Vec3};

use super::hemisphere::Bundle;
use super::scene::{Hit, Ray, Scene};
use super::sequences::FAN;
use crate::geometry::area_normal;

/// A bundle that gets through is tried on every one of these, so more is not always faster.
const MAX_REMEMBERED: usize = 48;
/// A power of two, which spares the search its bounds checks.
const SLOTS: usize = 64;
/// Specks stop too few rays to be worth a place, and their planes are imprecise.
const MIN_NORMAL_SQUARED: f32 = 1e-6;
/// This many are tried between two looks at whether any ray is left. A look is a branch that cannot
/// be predicted, and costs as much as several tries.
const TRIED_AT_ONCE: usize = 4;
/// One bit for each ray of a bundle.
const ALL_RAYS: u8 = u8::MAX;

/// Every ray given to one of these must have the same anchor.
pub struct Blockers<'a> {
    scene: &'a Scene<'a>,
    known: [Blocker; SLOTS],
    /// Indices into `known`, in the order in which they are tried. Those that stop rays drift to
    /// the front.
    order: [u8; SLOTS],
    /// How many at the start of `order` are in use.
    count: usize,
}

/// A triangle or a parallelogram as three planes (Baldwin and Weber, 2016), relative to the rays'
/// anchor. The default stops nothing.
#[derive(Clone, Copy, Default)]
struct Blocker {
    second_corner_weight: Plane,
    third_corner_weight: Plane,
    height: Plane,
    /// How much the lesser weight counts towards the limit of one on both: wholly in a triangle,
    /// and not at all in a parallelogram.
    lesser_weight_share: f32,
}

/// A value that changes evenly through space.
#[derive(Clone, Copy, Default)]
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
            known: [Blocker::default(); SLOTS],
            order: array::from_fn(|slot| slot as u8),
            count: 0,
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
        if let Some(blocker) = Blocker::new(&hit, ray.anchor) {
            self.remember(blocker);
        }
        true
    }

    /// A newcomer starts in the middle, and the last in line makes room.
    #[inline]
    fn remember(&mut self, blocker: Blocker) {
        let last = self.count.min(MAX_REMEMBERED - 1);
        self.known[usize::from(self.order[last])] = blocker;
        self.order[last / 2..=last].rotate_right(1);
        self.count = last + 1;
    }

    #[inline(always)]
    fn search<S: Simd>(&mut self, simd: S, rays: &Bundle, enough: f32) -> [f32; FAN] {
        let origins = Vectors::load(simd, &rays.offsets);
        let directions = Vectors::load(simd, &rays.directions);
        let mut nearest = f32x8::splat(simd, f32::INFINITY);
        let mut stopped = 0;
        // One bit for each place in the order whose blocker stopped a ray.
        let mut useful = 0u64;
        for first in (0..self.count).step_by(TRIED_AT_ONCE) {
            // The slow divisions all start before any of their results is needed.
            let mut distances = [nearest; TRIED_AT_ONCE];
            for (place, distance) in (first..).zip(&mut distances) {
                *distance = self.at(place).distance_to_plane(&origins, &directions);
            }
            for (place, distance) in (first..).zip(distances) {
                nearest = self
                    .at(place)
                    .shorten(&origins, &directions, distance, nearest);
                let now_stopped = nearest.simd_lt(enough).to_bitmask() as u8;
                useful |= u64::from(now_stopped != stopped) << place;
                stopped = now_stopped;
            }
            if stopped == ALL_RAYS {
                break;
            }
        }
        while useful != 0 {
            let place = useful.trailing_zeros() as usize;
            self.order.swap(place, place / 2);
            useful &= useful - 1;
        }
        nearest.to_array()
    }

    #[inline(always)]
    fn at(&self, place: usize) -> &Blocker {
        &self.known[usize::from(self.order[place % SLOTS]) % SLOTS]
    }
}

impl Blocker {
    /// `None` for a speck.
    #[inline]
    fn new(hit: &Hit, anchor: Vec3) -> Option<Self> {
        let corners = hit.corners(anchor);
        let tip = hit.tip_of_parallelogram();
        let first = tip.unwrap_or(0);
        let [a, b, c] = [first, first + 1, first + 2].map(|corner| corners[corner % 3]);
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
            lesser_weight_share: if tip.is_some() { 0.0 } else { 1.0 },
        })
    }

    #[inline(always)]
    fn distance_to_plane<S: Simd>(
        &self,
        origins: &Vectors<S>,
        directions: &Vectors<S>,
    ) -> f32x8<S> {
        -self.height.value_at(origins) / directions.dot(self.height.gradient)
    }

    /// Each ray's length, cut short where the ray hits this sooner. `distance` is to its plane.
    #[inline(always)]
    fn shorten<S: Simd>(
        &self,
        origins: &Vectors<S>,
        directions: &Vectors<S>,
        distance: f32x8<S>,
        lengths: f32x8<S>,
    ) -> f32x8<S> {
        let points = Vectors {
            x: origins.x + directions.x * distance,
            y: origins.y + directions.y * distance,
            z: origins.z + directions.z * distance,
        };
        let u = self.second_corner_weight.value_at(&points);
        let v = self.third_corner_weight.value_at(&points);
        // The instruction sets' minimum and maximum disagree on NaN, but a ray that gives one has
        // no distance that passes below.
        let lesser = u.min(v);
        let both = u.max(v) + lesser * self.lesser_weight_share;
        let inside = lesser.simd_ge(0.0) & both.simd_le(1.0);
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
