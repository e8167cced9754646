//! A bounding volume hierarchy with eight children a node, and the search along a ray through it.

mod build;
mod extent;
mod split;

use fearless_simd::{f32x8, prelude::*};
use glam::Vec3;

use crate::geometry::Bounds;
use crate::supervisor::{Pacer, Supervisor};

/// Children in a node: as many boxes as one vector operation tests.
const WIDTH: usize = 8;
/// Set in a child that is a leaf's number and not a node's index.
const LEAF_FLAG: u32 = 1 << 31;
/// A search leaves at most seven nodes waiting for each level, and the builder bounds the depth.
const MAX_WAITING_NODES: usize = 128;
/// Never dividing by zero keeps NaN out, on which the instruction sets' minimum and maximum
/// disagree.
const MIN_DIRECTION_COMPONENT: f32 = 1e-18;
const LEAVES_BETWEEN_CHECKPOINTS: u32 = 512;

pub struct Tree {
    /// The root comes first, and exists even in a tree of no boxes.
    nodes: Vec<Node>,
}

#[derive(Clone)]
#[repr(C, align(32))]
struct Node {
    /// Least X, greatest X, least Y and so on, of each child. Unused children are inside out.
    planes: [[f32; WIDTH]; 6],
    children: [u32; WIDTH],
}

/// A ray as the box test wants it.
struct SlabRay {
    origin: Vec3,
    inverse_direction: Vec3,
    /// For each axis, the row of [`Node::planes`] through which the ray enters a box.
    entry_planes: [usize; 3],
    reach: f32,
}

impl Tree {
    /// `make_leaf` gets the indices of up to `leaf_size` boxes, largest first, and returns the
    /// number that a search will report for them. `leaf_size` is at most eight.
    pub fn new(
        boxes: impl Iterator<Item = Bounds>,
        leaf_size: usize,
        make_leaf: impl FnMut(&[u32]) -> u32,
    ) -> Self {
        Self {
            nodes: build::nodes(boxes, leaf_size, make_leaf),
        }
    }

    /// A tree with a leaf for each box, whose number is the box's index.
    pub fn of_single_boxes(
        boxes: impl Iterator<Item = Bounds>,
        supervisor: &dyn Supervisor,
    ) -> Self {
        let pacer = Pacer::new(supervisor, LEAVES_BETWEEN_CHECKPOINTS);
        Self::new(boxes, 1, |members| {
            pacer.step();
            members[0]
        })
    }

    /// Offers `visit` each leaf whose box the ray meets within `reach`, until it returns something.
    /// The leaves do not come in the order of their distance.
    #[inline(always)]
    pub fn search<S: Simd, T>(
        &self,
        simd: S,
        origin: Vec3,
        direction: Vec3,
        reach: f32,
        mut visit: impl FnMut(u32) -> Option<T>,
    ) -> Option<T> {
        let ray = SlabRay::new(origin, direction, reach);
        let mut waiting = [0u32; MAX_WAITING_NODES];
        let mut waiting_count = 0;
        let mut node = &self.nodes[0];
        loop {
            let mut met = node.children_met(simd, &ray);
            while met != 0 {
                let child = node.children[met.trailing_zeros() as usize];
                met &= met - 1;
                if child & LEAF_FLAG == 0 {
                    waiting[waiting_count] = child;
                    waiting_count += 1;
                } else if let Some(found) = visit(child & !LEAF_FLAG) {
                    return Some(found);
                }
            }
            if waiting_count == 0 {
                return None;
            }
            waiting_count -= 1;
            node = &self.nodes[waiting[waiting_count] as usize];
        }
    }
}

impl Node {
    const CHILDLESS: Self = {
        let least = [f32::INFINITY; WIDTH];
        let greatest = [f32::NEG_INFINITY; WIDTH];
        Self {
            planes: [least, greatest, least, greatest, least, greatest],
            children: [0; WIDTH],
        }
    };

    fn set_child(&mut self, slot: usize, child: u32, extent: extent::Extent) {
        self.children[slot] = child;
        for axis in 0..3 {
            self.planes[2 * axis][slot] = extent.min[axis];
            self.planes[2 * axis + 1][slot] = extent.max[axis];
        }
    }

    /// One bit for each child whose box the ray meets.
    #[inline(always)]
    fn children_met<S: Simd>(&self, simd: S, ray: &SlabRay) -> u8 {
        let mut enter = f32x8::splat(simd, 0.0);
        let mut leave = f32x8::splat(simd, ray.reach);
        for axis in 0..3 {
            let entry_plane = ray.entry_planes[axis];
            let exit_plane = entry_plane ^ 1;
            let entry = f32x8::load_array_ref(simd, &self.planes[entry_plane]);
            let exit = f32x8::load_array_ref(simd, &self.planes[exit_plane]);
            enter = enter.max((entry - ray.origin[axis]) * ray.inverse_direction[axis]);
            leave = leave.min((exit - ray.origin[axis]) * ray.inverse_direction[axis]);
        }
        enter.simd_le(leave).to_bitmask() as u8
    }
}

impl SlabRay {
    #[inline(always)]
    fn new(origin: Vec3, direction: Vec3, reach: f32) -> Self {
        let size = direction.abs().max(Vec3::splat(MIN_DIRECTION_COMPONENT));
        let inverse_direction = size.copysign(direction).recip();
        Self {
            origin,
            inverse_direction,
            entry_planes: [
                usize::from(inverse_direction.x < 0.0),
                2 + usize::from(inverse_direction.y < 0.0),
                4 + usize::from(inverse_direction.z < 0.0),
            ],
            reach,
        }
    }
}
