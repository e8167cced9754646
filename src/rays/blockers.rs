//! The triangles that stopped the latest rays from one brick, tried on eight rays at a time.
//!
//! Rays from a hidden face nearly all end on the same few walls, and trying those first saves the search. A ray that
//! slips between two of them only goes on to the full, watertight test.

use fearless_simd::{Simd, dispatch, f32x8, prelude::*};
use glam::{Mat3, Vec3};

use super::hemisphere::{Bundle, FAN};
use super::scene::{Ray, Scene};

const REMEMBERED: usize = 48;
/// Specks stop too few rays to be worth a place, and their planes are imprecise.
const MIN_NORMAL_SQUARED: f32 = 1e-6;

/// A triangle as three planes: the weights of two corners, and the height above it (Baldwin and Weber, 2016).
type Blocker = [[f32; 4]; 3];

/// Every ray given to one of these must have the same anchor.
pub struct Blockers<'a> {
    scene: &'a Scene<'a>,
    /// Those that stop rays drift to the front.
    known: Vec<Blocker>,
}

impl<'a> Blockers<'a> {
    pub fn new(scene: &'a Scene<'a>) -> Self {
        Self {
            scene,
            known: Vec::with_capacity(REMEMBERED),
        }
    }

    /// For each ray, how far along some remembered triangle stops it, or infinity. The search ends once all rays are
    /// stopped within `enough`.
    #[inline]
    pub fn known_hits(&mut self, rays: &Bundle, enough: f32) -> [f32; FAN] {
        dispatch!(self.scene.instruction_set, simd => self.search(simd, rays, enough))
    }

    #[inline(always)]
    fn search<S: Simd>(&mut self, simd: S, rays: &Bundle, enough: f32) -> [f32; FAN] {
        let (origin, direction) = (load(simd, &rays.offsets), load(simd, &rays.directions));
        let (mut nearest, mut stopped) = (f32x8::splat(simd, f32::INFINITY), 0);
        for index in 0..self.known.len() {
            let [u, v, height] = &self.known[index];
            let distance = -(dot(&origin, height) + height[3]) / dot(&direction, height);
            let point = [
                origin[0] + direction[0] * distance,
                origin[1] + direction[1] * distance,
                origin[2] + direction[2] * distance,
            ];
            let (u, v) = (dot(&point, u) + u[3], dot(&point, v) + v[3]);
            let hits = u.simd_ge(0.0)
                & v.simd_ge(0.0)
                & (u + v).simd_le(1.0)
                & distance.simd_gt(0.0)
                & distance.simd_lt(nearest);
            nearest = hits.select(distance, nearest);
            let now_stopped = nearest.simd_lt(enough).to_bitmask() as u8;
            if now_stopped != stopped {
                self.known.swap(index, index / 2);
                stopped = now_stopped;
                if stopped == u8::MAX {
                    break;
                }
            }
        }
        nearest.to_array()
    }

    /// Whether [`Scene::any_hit`] finds a triangle, which is then remembered.
    #[inline]
    pub fn stop(&mut self, ray: &Ray, reach: f32) -> bool {
        let Some(hit) = self.scene.any_hit(ray, reach) else {
            return false;
        };
        let [a, b, c] = hit.corners(ray.anchor);
        let normal = (b - a).cross(c - a);
        if normal.length_squared() > MIN_NORMAL_SQUARED {
            let rows = Mat3::from_cols((c - a).cross(normal), normal.cross(b - a), normal)
                / normal.length_squared();
            let plane = |row: Vec3| row.extend(-row.dot(a)).to_array();
            self.known.truncate(REMEMBERED - 1);
            self.known.insert(
                self.known.len() / 2,
                [rows.x_axis, rows.y_axis, rows.z_axis].map(plane),
            );
        }
        true
    }
}

#[inline(always)]
fn load<S: Simd>(simd: S, [x, y, z]: &[[f32; FAN]; 3]) -> [f32x8<S>; 3] {
    [
        f32x8::load_array_ref(simd, x),
        f32x8::load_array_ref(simd, y),
        f32x8::load_array_ref(simd, z),
    ]
}

#[inline(always)]
fn dot<S: Simd>(vectors: &[f32x8<S>; 3], plane: &[f32; 4]) -> f32x8<S> {
    vectors[0] * plane[0] + vectors[1] * plane[1] + vectors[2] * plane[2]
}
