//! Counts the boxes along a ray, which is what tracing it can cost.

use fearless_simd::{Level, Simd, dispatch};
use glam::Vec3;

use super::tree::Tree;
use crate::geometry::Bounds;
use crate::supervisor::Supervisor;

pub struct Boxes {
    tree: Tree,
    instruction_set: Level,
}

impl Boxes {
    pub fn new(boxes: impl Iterator<Item = Bounds>, supervisor: &dyn Supervisor) -> Self {
        Self {
            tree: Tree::of_single_boxes(boxes, supervisor),
            instruction_set: Level::new(),
        }
    }

    /// `reach` is in lengths of `direction`.
    pub fn count_along(&self, origin: Vec3, direction: Vec3, reach: f32) -> usize {
        dispatch!(self.instruction_set, simd => self.count(simd, origin, direction, reach))
    }

    #[inline(always)]
    fn count<S: Simd>(&self, simd: S, origin: Vec3, direction: Vec3, reach: f32) -> usize {
        let mut count = 0;
        self.tree.search(
            simd,
            origin,
            direction,
            reach,
            #[inline(always)]
            |_| {
                count += 1;
                None::<()>
            },
        );
        count
    }
}
