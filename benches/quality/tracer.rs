//! Ray tracing by the crate `obvhs`, which shares no code with the tracer that makes the meshes.

use std::time::Duration;

use glam::Vec3;
use obvhs::BvhBuildParams;
use obvhs::bvh2::Bvh2;
use obvhs::bvh2::builder::build_bvh2_from_tris;
use obvhs::ray::{Ray, RayHit};
use obvhs::triangle::Triangle;
use ugc_core::geometry::area_normal;

use crate::surface::{Surface, Vertex};

/// Nearer hits are ignored. A ray from a brick's corner starts in the plane of a neighbour's face.
const MIN_DISTANCE: f32 = 1e-4;

#[derive(Clone, Copy)]
pub struct Line {
    pub origin: Vec3,
    /// Of unit length.
    pub direction: Vec3,
}

pub struct Hit {
    pub distance: f32,
    /// The triangle's vertices, blended at that point.
    pub vertex: Vertex,
    pub face_normal: Vec3,
}

pub struct Tracer<'a> {
    surface: &'a Surface,
    tree: Bvh2,
    /// In the tree's order.
    triangles: Vec<Triangle>,
}

impl Line {
    pub fn at(&self, distance: f32) -> Vec3 {
        self.origin + self.direction * distance
    }

    fn to_ray(self, reach: f32) -> Ray {
        Ray::new(
            self.origin.into(),
            self.direction.into(),
            MIN_DISTANCE,
            reach,
        )
    }
}

impl<'a> Tracer<'a> {
    pub fn new(surface: &'a Surface) -> Self {
        let triangle_at = |index: usize| {
            let [v0, v1, v2] = surface.corners(index).map(Into::into);
            Triangle { v0, v1, v2 }
        };
        let unordered: Vec<Triangle> = (0..surface.triangles.len()).map(triangle_at).collect();
        let effort = BvhBuildParams::very_fast_build();
        let tree = build_bvh2_from_tris(&unordered, effort, &mut Duration::default());
        let order = tree.primitive_indices.iter();
        let triangles = order.map(|&index| unordered[index as usize]).collect();
        Self {
            surface,
            tree,
            triangles,
        }
    }

    /// What the line shows. It passes through back faces, which the client does not draw.
    pub fn look(&self, line: Line) -> Option<Hit> {
        let distance_to_front = |ray: &Ray, index: usize| {
            let triangle = &self.triangles[index];
            let normal = (triangle.v1 - triangle.v0).cross(triangle.v2 - triangle.v0);
            if normal.dot(ray.direction) < 0.0 {
                triangle.intersect(ray)
            } else {
                f32::INFINITY
            }
        };
        let ray = line.to_ray(f32::INFINITY);
        let mut nearest = RayHit::none();
        if !self.tree.ray_traverse(ray, &mut nearest, distance_to_front) {
            return None;
        }
        let triangle = self.tree.primitive_indices[nearest.primitive_id as usize];
        Some(self.hit_on(triangle as usize, line, nearest.t))
    }

    /// Whether neither side of any triangle is on the line within `reach`.
    pub fn is_clear(&self, line: Line, reach: f32) -> bool {
        let distance_to = |ray: &Ray, index: usize| self.triangles[index].intersect(ray);
        self.tree.ray_traverse_miss(line.to_ray(reach), distance_to)
    }

    fn hit_on(&self, triangle: usize, line: Line, distance: f32) -> Hit {
        let position = line.at(distance);
        let [a, b, c] = self.surface.corners(triangle);
        let opposite_areas = [[position, b, c], [a, position, c], [a, b, position]]
            .map(|corners| area_normal(corners).length() + f32::MIN_POSITIVE);
        let whole_area: f32 = opposite_areas.iter().sum();
        let mut normal = Vec3::ZERO;
        let mut color = Vec3::ZERO;
        for (&vertex, area) in self.surface.triangles[triangle].iter().zip(opposite_areas) {
            let vertex = self.surface.vertices[vertex];
            normal += vertex.normal * (area / whole_area);
            color += vertex.color * (area / whole_area);
        }
        Hit {
            distance,
            vertex: Vertex {
                position,
                normal: normal.normalize_or(Vec3::Y),
                color,
            },
            face_normal: area_normal([a, b, c]).normalize_or(Vec3::Y),
        }
    }
}
