//! Finds the boxes along a ray, which decide what tracing it can cost.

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

    /// Calls `visit` with the index of each. `reach` is in lengths of `direction`.
    pub fn visit_along(&self, origin: Vec3, direction: Vec3, reach: f32, visit: impl FnMut(usize)) {
        dispatch!(self.instruction_set, simd => self.visit(simd, origin, direction, reach, visit));
    }

    #[inline(always)]
    fn visit<S: Simd>(
        &self,
        simd: S,
        origin: Vec3,
        direction: Vec3,
        reach: f32,
        mut visit: impl FnMut(usize),
    ) {
        self.tree.search(
            simd,
            origin,
            direction,
            reach,
            #[inline(always)]
            |index| {
                visit(index as usize);
                None::<()>
            },
        );
    }
}
