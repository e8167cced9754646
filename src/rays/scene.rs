//! Bricks as placed copies of their designs' trees, under one tree over their boxes.

use fearless_simd::{Level, Simd, dispatch};
use glam::{Mat3, Vec3};

use super::tree::Tree;
use super::triangles::{Pack, TriangleTree};
use crate::geometry::Placement;

/// A ray from `anchor + offset`. The two are never added where precision matters: with the anchor on the brick that
/// the ray leaves, a model far from the origin is traced as exactly as one that stands on it.
#[derive(Clone, Copy, Debug)]
pub struct Ray {
    pub anchor: Vec3,
    pub offset: Vec3,
    pub direction: Vec3,
}

#[derive(Clone, Copy)]
pub struct Hit<'a> {
    /// In lengths of the ray's direction.
    pub distance: f32,
    placement: &'a Placement,
    pack: &'a Pack,
    lane: usize,
}

impl Hit<'_> {
    /// The triangle's corners, relative to `anchor`.
    pub fn corners(&self, anchor: Vec3) -> [Vec3; 3] {
        self.pack
            .get(self.lane)
            .map(|corner| self.placement.linear * corner + (self.placement.translation - anchor))
    }
}

struct Instance<'a> {
    inverse: Mat3,
    placement: Placement,
    triangles: &'a TriangleTree,
}

pub struct Scene<'a> {
    instances: Vec<Instance<'a>>,
    tree: Tree,
    pub(super) instruction_set: Level,
}

impl<'a> Scene<'a> {
    /// Uses the best instruction set that this CPU has.
    pub fn new(placed: impl Iterator<Item = (&'a TriangleTree, Placement)>) -> Self {
        let instance = |(triangles, placement): (&'a TriangleTree, Placement)| Instance {
            inverse: placement.linear.inverse(),
            placement,
            triangles,
        };
        let instances: Vec<_> = placed
            .filter(|(triangles, _)| !triangles.bounds().is_empty())
            .map(instance)
            .collect();
        let bounds = |Instance {
                          placement,
                          triangles,
                          ..
                      }: &Instance| {
            triangles
                .bounds()
                .placed(placement)
                .grown(1e-4 + placement.translation.abs().max_element() * 4.0 * f32::EPSILON)
        };
        let tree = Tree::new(instances.iter().map(bounds), 1, |members| members[0]);
        Self {
            instances,
            tree,
            instruction_set: Level::new(),
        }
    }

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

    #[inline(always)]
    fn search<S: Simd>(&self, simd: S, ray: &Ray, reach: f32) -> Option<Hit<'_>> {
        self.tree.search(
            simd,
            ray.anchor + ray.offset,
            ray.direction,
            reach,
            #[inline(always)]
            |leaf| {
                let Instance {
                    inverse,
                    placement,
                    triangles,
                } = &self.instances[leaf as usize];
                let origin = *inverse * (ray.anchor - placement.translation + ray.offset);
                let (pack, lane, distance) =
                    triangles.any_hit(simd, origin, *inverse * ray.direction, reach)?;
                Some(Hit {
                    distance,
                    placement,
                    pack,
                    lane,
                })
            },
        )
    }
}
