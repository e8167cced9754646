//! Rays against triangles, by the watertight test of Woop, Benthin and Wald (2013).

use fearless_simd::{f32x8, prelude::*};
use glam::Vec3;

use super::tree::Tree;
use crate::geometry::Bounds;

pub const LANES: usize = 8;
/// Boxes are this much larger than their triangles, so that rounding in the box test loses no hit.
const BOX_MARGIN: f32 = 1e-4;

/// Eight triangles, by corner, then axis, then lane.
#[derive(Clone, Default)]
#[repr(C, align(32))]
pub struct Pack([[[f32; LANES]; 3]; 3]);

/// A ray in the space where it runs along the third of `axes`.
pub struct ShearedRay {
    axes: [usize; 3],
    origin: [f32; 3],
    shear: [f32; 3],
}

impl ShearedRay {
    #[inline(always)]
    pub fn new(origin: Vec3, direction: Vec3) -> Self {
        let size = direction.abs();
        let along_y = usize::from(size.y > size.x);
        let axes = [[1, 2, 0], [2, 0, 1], [0, 1, 2]][if size.z > size.x.max(size.y) {
            2
        } else {
            along_y
        }];
        let (origin, direction) = (origin.to_array(), direction.to_array());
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

impl Pack {
    pub fn set(&mut self, lane: usize, corners: [Vec3; 3]) {
        for (stored, corner) in self.0.iter_mut().zip(corners) {
            (0..3).for_each(|axis| stored[axis][lane] = corner[axis]);
        }
    }

    pub fn get(&self, lane: usize) -> [Vec3; 3] {
        self.0
            .each_ref()
            .map(|corner| Vec3::new(corner[0][lane], corner[1][lane], corner[2][lane]))
    }

    #[inline(always)]
    fn sheared<S: Simd>(&self, simd: S, corner: usize, ray: &ShearedRay) -> [f32x8<S>; 3] {
        let x = f32x8::load_array_ref(simd, &self.0[corner][ray.axes[0]]) - ray.origin[0];
        let y = f32x8::load_array_ref(simd, &self.0[corner][ray.axes[1]]) - ray.origin[1];
        let z = f32x8::load_array_ref(simd, &self.0[corner][ray.axes[2]]) - ray.origin[2];
        [x - z * ray.shear[0], y - z * ray.shear[1], z]
    }

    /// The first lane that the ray hits, from either side, and how far along.
    #[inline(always)]
    pub fn hit<S: Simd>(&self, simd: S, ray: &ShearedRay, reach: f32) -> Option<(usize, f32)> {
        let ([ax, ay, az], [bx, by, bz], [cx, cy, cz]) = (
            self.sheared(simd, 0, ray),
            self.sheared(simd, 1, ray),
            self.sheared(simd, 2, ray),
        );
        // Two triangles compute their shared edge from the same products, so a ray is never outside both.
        let (u, v, w) = (cx * by - cy * bx, ax * cy - ay * cx, bx * ay - by * ax);
        let inside = u.min(v).min(w).simd_ge(0.0) | u.max(v).max(w).simd_le(0.0);
        // A triangle without area, such as an unused lane, divides zero by zero and fails both comparisons.
        let distance = (u * az + v * bz + w * cz) * ray.shear[2] / (u + v + w);
        let hits = (inside & distance.simd_gt(0.0) & distance.simd_lt(reach)).to_bitmask() as u8;
        if hits == 0 {
            return None;
        }
        let lane = hits.trailing_zeros() as usize;
        Some((lane, distance.to_array()[lane]))
    }
}

/// One design's triangles.
pub struct TriangleTree {
    tree: Tree,
    packs: Vec<Pack>,
    bounds: Bounds,
}

impl TriangleTree {
    pub fn new(triangles: &[[Vec3; 3]]) -> Self {
        let boxes = || {
            triangles
                .iter()
                .map(|corners| Bounds::of(*corners).grown(BOX_MARGIN))
        };
        let mut packs = Vec::with_capacity(triangles.len() / 5 + 1);
        let tree = Tree::new(boxes(), LANES, |members| {
            let mut pack = Pack::default();
            members
                .iter()
                .enumerate()
                .for_each(|(lane, &member)| pack.set(lane, triangles[member as usize]));
            packs.push(pack);
            packs.len() as u32 - 1
        });
        Self {
            tree,
            packs,
            bounds: Bounds::around(boxes()),
        }
    }

    pub(super) fn bounds(&self) -> Bounds {
        self.bounds
    }

    /// Some triangle that the ray hits: its pack, its lane, and how far along.
    #[inline(always)]
    pub(super) fn any_hit<S: Simd>(
        &self,
        simd: S,
        origin: Vec3,
        direction: Vec3,
        reach: f32,
    ) -> Option<(&Pack, usize, f32)> {
        let ray = ShearedRay::new(origin, direction);
        self.tree.search(
            simd,
            origin,
            direction,
            reach,
            #[inline(always)]
            |leaf| {
                let pack = &self.packs[leaf as usize];
                let (lane, distance) = pack.hit(simd, &ray, reach)?;
                Some((pack, lane, distance))
            },
        )
    }
}
