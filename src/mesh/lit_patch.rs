//! What sampling, fitting and splitting work on: the visible part of one patch, and its light.

use glam::{Vec2, Vec3};

/// One is reused from patch to patch for its allocations.
#[derive(Default)]
pub struct LitPatch {
    /// The vertices, relative to the brick's origin.
    pub offsets: Vec<Vec3>,
    pub triangles: Vec<[u32; 3]>,
    pub samples: Vec<Sample>,
    /// For each vertex that a split added, in their order, the two that it lies halfway between.
    pub midpoints: Vec<[u32; 2]>,
    /// For each vertex, 0 to 1. It is empty until the patch is fitted.
    pub light: Vec<f32>,
    /// For each vertex, what glowing bricks add to that. It is empty if none shines on the patch.
    pub glow: Vec<Vec3>,
}

/// The light measured at one point.
#[derive(Clone, Copy)]
pub struct Sample {
    pub triangle: u32,
    /// Of the triangle's three corners. They sum to one.
    pub weights: Vec3,
    /// The share of rays from there that nothing stopped.
    pub open: f32,
}

impl LitPatch {
    pub fn clear(&mut self) {
        self.offsets.clear();
        self.triangles.clear();
        self.samples.clear();
        self.midpoints.clear();
        self.light.clear();
        self.glow.clear();
    }

    /// The light at a sample if the corners' light were blended linearly.
    #[inline]
    pub fn blended_light(&self, sample: &Sample) -> f32 {
        self.corner_light(sample).dot(sample.weights)
    }

    /// The light that the client shows at a sample. It blends sRGB colours, which is about the root
    /// of the light.
    #[inline]
    pub fn shown_light(&self, sample: &Sample) -> f32 {
        let root = self.corner_light(sample).map(f32::sqrt).dot(sample.weights);
        root * root
    }

    #[inline]
    pub fn distance_squared(&self, [from, to]: [u32; 2]) -> f32 {
        self.offsets[from as usize].distance_squared(self.offsets[to as usize])
    }

    #[inline]
    fn corner_light(&self, sample: &Sample) -> Vec3 {
        let corners = self.triangles[sample.triangle as usize];
        Vec3::from_array(corners.map(|vertex| self.light[vertex as usize]))
    }
}

impl Sample {
    /// `point` has the weights of the triangle's second and third corner.
    pub fn new(triangle: usize, point: Vec2, open: f32) -> Self {
        Self {
            triangle: triangle as u32,
            weights: Vec3::new(1.0 - point.x - point.y, point.x, point.y),
            open,
        }
    }
}

/// Of a value for each corner, those at the two ends of the edge opposite `corner`.
#[inline]
pub fn edge_opposite<T: Copy>(values: [T; 3], corner: usize) -> [T; 2] {
    [values[(corner + 1) % 3], values[(corner + 2) % 3]]
}
