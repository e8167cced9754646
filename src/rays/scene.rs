//! Bricks as placed copies of their designs' trees, under one tree over their boxes.

use fearless_simd::{Level, Simd, dispatch};
use glam::{Mat3, Vec3};

use super::tree::Tree;
use super::triangles::{PackedTriangle, TriangleTree};
use crate::geometry::{Bounds, Placement};
use crate::supervisor::{Supervisor, Threads};

/// A brick's box is this much larger than the brick, so that rounding in its test loses no hit.
const BOX_MARGIN: f32 = 1e-4;
/// Far from the origin coordinates are coarse, so the margin grows by this many of their steps.
const BOX_MARGIN_STEPS: f32 = 4.0;

/// All that a ray can hit. It borrows the designs' trees, so it costs little for each brick.
pub struct Scene<'a> {
    instances: Vec<Instance<'a>>,
    /// Each leaf is the index of one instance.
    tree: Tree,
    pub(super) instruction_set: Level,
}

/// A ray from `anchor + offset`. The two are never added where precision matters: with the anchor
/// on the brick that the ray leaves, a model far from the origin is traced as exactly as one that
/// stands on it.
#[derive(Clone, Copy, Debug)]
pub struct Ray {
    pub anchor: Vec3,
    pub offset: Vec3,
    /// Distances along the ray are in lengths of this.
    pub direction: Vec3,
}

#[derive(Clone, Copy)]
pub struct Hit<'a> {
    /// In lengths of the ray's direction.
    pub distance: f32,
    /// The brick's position among those of the scene that have any triangle.
    pub(crate) instance: u32,
    placement: &'a Placement,
    triangle: PackedTriangle<'a>,
}

struct Instance<'a> {
    /// The inverse of the placement's linear part.
    into_design: Mat3,
    placement: Placement,
    triangles: &'a TriangleTree,
}

impl<'a> Scene<'a> {
    /// Uses the best instruction set that this CPU has.
    pub fn new(placed: impl Iterator<Item = (&'a TriangleTree, Placement)>) -> Self {
        Self::new_pausing(placed, &Threads::new(1))
    }

    pub(crate) fn new_pausing(
        placed: impl Iterator<Item = (&'a TriangleTree, Placement)>,
        supervisor: &dyn Supervisor,
    ) -> Self {
        let instances: Vec<Instance> = placed
            .filter(|(triangles, _)| !triangles.bounds().is_empty())
            .map(|(triangles, placement)| Instance::new(triangles, placement))
            .collect();
        let boxes = instances.iter().map(Instance::bounds);
        let tree = Tree::of_single_boxes(boxes, supervisor);
        Self {
            instances,
            tree,
            instruction_set: Level::new(),
        }
    }

    /// The results stay the same, bit for bit.
    pub fn with_instruction_set(self, instruction_set: Level) -> Self {
        Self {
            instruction_set,
            ..self
        }
    }

    /// Some triangle, not always the nearest, that the ray meets from either side before `reach`.
    #[inline]
    pub fn any_hit(&self, ray: &Ray, reach: f32) -> Option<Hit<'_>> {
        dispatch!(self.instruction_set, simd => self.search(simd, ray, reach))
    }

    /// The first triangle that the ray meets before `reach`.
    pub(crate) fn nearest_hit(&self, ray: &Ray, reach: f32) -> Option<Hit<'_>> {
        let mut nearest = self.any_hit(ray, reach)?;
        while let Some(nearer) = self.any_hit(ray, nearest.distance.next_down()) {
            if nearer.distance >= nearest.distance {
                break;
            }
            nearest = nearer;
        }
        Some(nearest)
    }

    #[inline(always)]
    fn search<S: Simd>(&self, simd: S, ray: &Ray, reach: f32) -> Option<Hit<'_>> {
        self.tree.search(
            simd,
            ray.anchor + ray.offset,
            ray.direction,
            reach,
            #[inline(always)]
            |leaf| self.instances[leaf as usize].any_hit(simd, leaf, ray, reach),
        )
    }
}

impl<'a> Instance<'a> {
    fn new(triangles: &'a TriangleTree, placement: Placement) -> Self {
        Self {
            into_design: placement.linear.inverse(),
            placement,
            triangles,
        }
    }

    fn bounds(&self) -> Bounds {
        let largest_coordinate = self.placement.translation.abs().max_element();
        let margin = BOX_MARGIN + largest_coordinate * BOX_MARGIN_STEPS * f32::EPSILON;
        let placed = self.triangles.bounds().placed(&self.placement);
        placed.grown(margin)
    }

    #[inline(always)]
    fn any_hit<S: Simd>(&self, simd: S, index: u32, ray: &Ray, reach: f32) -> Option<Hit<'_>> {
        let origin = self.into_design * (ray.anchor - self.placement.translation + ray.offset);
        let direction = self.into_design * ray.direction;
        let hit = self.triangles.any_hit(simd, origin, direction, reach)?;
        Some(Hit {
            distance: hit.distance,
            instance: index,
            placement: &self.placement,
            triangle: hit.triangle,
        })
    }
}

impl Hit<'_> {
    /// The triangle's corners, relative to `anchor`.
    pub fn corners(&self, anchor: Vec3) -> [Vec3; 3] {
        let shift = self.placement.translation - anchor;
        let corners = self.triangle.corners();
        corners.map(|corner| self.placement.linear * corner + shift)
    }

    /// If the triangle is half of a parallelogram in its design, the corner that faces the other
    /// half.
    pub(super) fn tip_of_parallelogram(&self) -> Option<usize> {
        self.triangle.tip_of_parallelogram()
    }
}
