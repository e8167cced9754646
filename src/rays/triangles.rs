//! Rays against triangles, by the watertight test of Woop, Benthin and Wald (2013).

use fearless_simd::{f32x8, prelude::*};
use glam::Vec3;

use super::parallelograms::{self, Tip};
use super::tree::Tree;
use crate::geometry::Bounds;

const LANES: usize = 8;
/// Leaves are seldom full. This only sizes an allocation.
const TYPICAL_TRIANGLES_IN_PACK: usize = 5;
/// Boxes are this much larger than their triangles, so that rounding in the box test loses no hit.
const BOX_MARGIN: f32 = 1e-4;

/// One design's triangles.
pub struct TriangleTree {
    /// Each leaf is the index of one pack.
    tree: Tree,
    packs: Vec<Pack>,
    bounds: Bounds,
}

pub(super) struct TriangleHit<'a> {
    pub triangle: PackedTriangle<'a>,
    /// In lengths of the ray's direction.
    pub distance: f32,
}

/// Where a triangle is stored. Most callers never ask for its corners.
#[derive(Clone, Copy)]
pub(super) struct PackedTriangle<'a> {
    pack: &'a Pack,
    lane: usize,
}

/// Eight triangles.
#[derive(Clone, Default)]
#[repr(C, align(32))]
struct Pack {
    /// By corner, then axis, then lane.
    coordinates: [[[f32; LANES]; 3]; 3],
    /// By lane.
    tips: [Tip; LANES],
}

/// A ray in the space where it runs along the third of `axes`.
struct ShearedRay {
    axes: [usize; 3],
    origin: [f32; 3],
    shear: [f32; 3],
}

impl TriangleTree {
    pub fn new(triangles: &[[Vec3; 3]]) -> Self {
        let boxes = triangles
            .iter()
            .map(|corners| Bounds::of(*corners).grown(BOX_MARGIN));
        let tips = parallelograms::find_tips(triangles);
        let mut packs = Vec::with_capacity(triangles.len() / TYPICAL_TRIANGLES_IN_PACK + 1);
        let tree = Tree::new(boxes.clone(), LANES, |members| {
            let mut pack = Pack::default();
            for (lane, &member) in members.iter().enumerate() {
                pack.set(lane, triangles[member as usize]);
                pack.tips[lane] = tips[member as usize];
            }
            packs.push(pack);
            packs.len() as u32 - 1
        });
        packs.shrink_to_fit();
        Self {
            tree,
            packs,
            bounds: Bounds::around(boxes),
        }
    }

    pub(crate) fn bounds(&self) -> Bounds {
        self.bounds
    }

    /// Some triangle that the ray hits, from either side, before `reach`.
    #[inline(always)]
    pub(super) fn any_hit<S: Simd>(
        &self,
        simd: S,
        origin: Vec3,
        direction: Vec3,
        reach: f32,
    ) -> Option<TriangleHit<'_>> {
        let ray = ShearedRay::new(origin, direction);
        self.tree.search(
            simd,
            origin,
            direction,
            reach,
            #[inline(always)]
            |leaf| self.packs[leaf as usize].hit(simd, &ray, reach),
        )
    }
}

impl PackedTriangle<'_> {
    pub fn tip_of_parallelogram(self) -> Option<usize> {
        self.pack.tips[self.lane].map(usize::from)
    }

    pub fn corners(self) -> [Vec3; 3] {
        let lane = self.lane;
        let corners = self.pack.coordinates.each_ref();
        corners.map(|[x, y, z]| Vec3::new(x[lane], y[lane], z[lane]))
    }
}

impl Pack {
    fn set(&mut self, lane: usize, corners: [Vec3; 3]) {
        for (stored, corner) in self.coordinates.iter_mut().zip(corners) {
            for axis in 0..3 {
                stored[axis][lane] = corner[axis];
            }
        }
    }

    /// The first lane that the ray hits, from either side.
    #[inline(always)]
    fn hit<S: Simd>(&self, simd: S, ray: &ShearedRay, reach: f32) -> Option<TriangleHit<'_>> {
        let [ax, ay, az] = self.sheared(simd, 0, ray);
        let [bx, by, bz] = self.sheared(simd, 1, ray);
        let [cx, cy, cz] = self.sheared(simd, 2, ray);
        // Two triangles compute their shared edge from the same products, so a ray is never outside
        // both.
        let u = cx * by - cy * bx;
        let v = ax * cy - ay * cx;
        let w = bx * ay - by * ax;
        let inside = u.min(v).min(w).simd_ge(0.0) | u.max(v).max(w).simd_le(0.0);
        // A triangle without area, such as an unused lane, divides zero by zero and fails both
        // comparisons.
        let distance = (u * az + v * bz + w * cz) * ray.shear[2] / (u + v + w);
        let hits = (inside & distance.simd_gt(0.0) & distance.simd_lt(reach)).to_bitmask() as u8;
        if hits == 0 {
            return None;
        }
        let lane = hits.trailing_zeros() as usize;
        Some(TriangleHit {
            triangle: PackedTriangle { pack: self, lane },
            distance: distance.to_array()[lane],
        })
    }

    #[inline(always)]
    fn sheared<S: Simd>(&self, simd: S, corner: usize, ray: &ShearedRay) -> [f32x8<S>; 3] {
        let rows = &self.coordinates[corner];
        let x = f32x8::load_array_ref(simd, &rows[ray.axes[0]]) - ray.origin[0];
        let y = f32x8::load_array_ref(simd, &rows[ray.axes[1]]) - ray.origin[1];
        let z = f32x8::load_array_ref(simd, &rows[ray.axes[2]]) - ray.origin[2];
        [x - z * ray.shear[0], y - z * ray.shear[1], z]
    }
}

impl ShearedRay {
    #[inline(always)]
    fn new(origin: Vec3, direction: Vec3) -> Self {
        // A lookup is cheaper here than branches, which random rays would mispredict.
        const AXES_ENDING_IN: [[usize; 3]; 3] = [[1, 2, 0], [2, 0, 1], [0, 1, 2]];
        let size = direction.abs();
        let longer_of_x_and_y = usize::from(size.y > size.x);
        let longest_axis = if size.z > size.x.max(size.y) {
            2
        } else {
            longer_of_x_and_y
        };
        let axes = AXES_ENDING_IN[longest_axis];
        let origin = origin.to_array();
        let direction = direction.to_array();
        let scale = 1.0 / direction[axes[2]];
        Self {
            axes,
            origin: axes.map(|axis| origin[axis]),
            shear: [
                direction[axes[0]] * scale,
                direction[axes[1]] * scale,
                scale,
            ],
        }
    }
}
