//! Rays that leave a triangle into the hemisphere above it.
//!
//! A point of a triangle is given by two weights: those of its second and its third corner.

use glam::{Mat3, Vec2, Vec3};

use super::sequences::{self, FAN};

/// Rays start this far off the surface: clear of rounding, and inside any brick that lies flat
/// against it.
const LIFT: f32 = 0.002;
/// Keeps the weights finite where a triangle has next to no area.
const MAX_WEIGHT: f32 = 1e6;

/// A triangle as a place that rays leave from.
pub struct Facet {
    /// The first corner, lifted off the surface.
    corner: Vec3,
    /// From the first corner to the second and to the third.
    edges: [Vec3; 2],
    /// Takes +Z to the normal.
    pub frame: Mat3,
    pub area: f32,
}

/// Eight rays from one facet, each number in a row of its own for the vector units.
pub struct Bundle {
    /// The weights of the second and third corner.
    pub points: [[f32; FAN]; 2],
    pub offsets: [[f32; FAN]; 3],
    pub directions: [[f32; FAN]; 3],
}

/// One ray from a facet.
#[derive(Clone, Copy)]
pub(crate) struct FacetRay {
    /// The weights of the second and third corner.
    pub point: Vec2,
    /// That point, in the space of the facet's corners.
    pub offset: Vec3,
    pub direction: Vec3,
}

impl Facet {
    /// The front is where the corners run counter-clockwise, or clockwise if `mirrored`.
    #[inline]
    pub fn new([a, b, c]: [Vec3; 3], mirrored: bool) -> Self {
        let edges = [b - a, c - a];
        let (normal, doubled_area) = edges[0].cross(edges[1]).normalize_and_length();
        let normal = if mirrored { -normal } else { normal };
        let (tangent, bitangent) = normal.any_orthonormal_pair();
        Self {
            corner: a + normal * LIFT,
            edges,
            frame: Mat3::from_cols(tangent, bitangent, normal),
            area: doubled_area / 2.0,
        }
    }

    #[inline]
    pub(crate) fn normal(&self) -> Vec3 {
        self.frame.z_axis
    }

    /// Where a ray from the point with those weights starts.
    #[inline]
    pub fn point(&self, weights: Vec2) -> Vec3 {
        self.corner + self.edges[0] * weights.x + self.edges[1] * weights.y
    }

    /// The evenly spread points of the bundle with that number.
    #[inline]
    pub fn points(number: u32) -> [[f32; FAN]; 2] {
        *sequences::point_run(number)
    }

    /// Rays from `points`. Their directions are those of the bundle with that number, times
    /// `spread`, plus `lean`.
    #[inline]
    pub fn bundle(&self, number: u32, points: [[f32; FAN]; 2], spread: f32, lean: Vec3) -> Bundle {
        let [u, v] = &points;
        let [x, y, z] = sequences::direction_run(number);
        let frame = self.frame * spread;
        let mut bundle = Bundle {
            points,
            offsets: [[0.0; FAN]; 3],
            directions: [[0.0; FAN]; 3],
        };
        for axis in 0..3 {
            for lane in 0..FAN {
                bundle.offsets[axis][lane] = self.corner[axis]
                    + self.edges[0][axis] * u[lane]
                    + self.edges[1][axis] * v[lane];
                bundle.directions[axis][lane] = lean[axis]
                    + frame.x_axis[axis] * x[lane]
                    + frame.y_axis[axis] * y[lane]
                    + frame.z_axis[axis] * z[lane];
            }
        }
        bundle
    }

    /// The length of the side opposite each corner.
    pub fn side_lengths(&self) -> Vec3 {
        Vec3::new(
            self.edges[0].distance(self.edges[1]),
            self.edges[1].length(),
            self.edges[0].length(),
        )
    }

    /// The weights of a point of the triangle near `point`; exactly the nearest only where that
    /// lies inside.
    #[inline]
    pub fn nearest(&self, point: Vec3) -> Vec2 {
        let [to_second, to_third] = self.edges;
        let to_point = point - self.corner;
        let doubled_area = |from: Vec3, to: Vec3| from.cross(to).dot(self.normal());
        let part_areas = Vec2::new(
            doubled_area(to_point, to_third),
            doubled_area(to_second, to_point),
        );
        let in_plane = part_areas / doubled_area(to_second, to_third);
        let weights = in_plane.max(Vec2::ZERO).min(Vec2::splat(MAX_WEIGHT));
        weights / weights.element_sum().max(1.0)
    }
}

impl Bundle {
    #[inline]
    pub(crate) fn ray(&self, lane: usize) -> FacetRay {
        let vector = |[x, y, z]: &[[f32; FAN]; 3]| Vec3::new(x[lane], y[lane], z[lane]);
        let [u, v] = &self.points;
        FacetRay {
            point: Vec2::new(u[lane], v[lane]),
            offset: vector(&self.offsets),
            direction: vector(&self.directions),
        }
    }
}
