//! How much of each triangle is in view, from 0 to 1. The less is, the more it may be simplified.

use glam::{IVec3, Vec3};
use rustc_hash::FxHashMap;

use super::rounding::snap;
use crate::geometry::{Shape, area_normal};
use crate::rays::hemisphere::Facet;
use crate::rays::{Ray, Scene, sequences};
use crate::supervisor::{Pacer, Supervisor};

/// The light is measured with few rays, so none at all only means little.
const MIN_LIGHT: f32 = 0.015;

/// Triangles in one cell of this size that face the same way pool their rays.
const POOL_SIZE: f32 = 1.6;
/// Bricks have round coordinates, which this shift keeps away from the borders between cells.
const POOL_SHIFT: f32 = 0.37;
const RAYS_PER_TRIANGLE: f32 = 0.15;
const RAYS_PER_SQUARE_UNIT: f32 = 1.5;
/// Bounds the time that one huge triangle takes.
const MAX_RAYS_PER_TRIANGLE: f32 = 16.0;
/// Each pool counts one more ray in full light, of which this share gets out. A pool with few rays
/// is then never taken to be hidden.
const ASSUMED_ESCAPE: f32 = 0.3;
const TRIANGLES_BETWEEN_CHECKPOINTS: u32 = 2048;

/// For a camera that may be anywhere. It is the baked light, since what is shaded is also hard to
/// see.
pub fn from_nearby(shape: &Shape) -> Vec<f32> {
    let light = |vertices: &[u16; 3]| {
        let lit = brightness(&shape.colors, vertices);
        let unlit = brightness(shape.colors_before_light(), vertices);
        if lit >= unlit {
            return 1.0;
        }
        // An sRGB colour follows about the root of the light.
        let root = lit / unlit;
        (root * root).max(MIN_LIGHT)
    };
    shape.triangles.iter().map(light).collect()
}

fn brightness(colors: &[[f32; 4]], vertices: &[u16; 3]) -> f32 {
    let mut sum = 0.0;
    for &vertex in vertices {
        let [red, green, blue, _] = colors[usize::from(vertex)];
        sum += red + green + blue;
    }
    sum
}

/// For a camera that is far outside. It is the share of [`from_nearby`] that comes from beyond the
/// model, and not from within a room.
pub fn from_afar(shape: &Shape, scene: &Scene, supervisor: &dyn Supervisor) -> Vec<f32> {
    let pacer = Pacer::new(supervisor, TRIANGLES_BETWEEN_CHECKPOINTS);
    let lights = from_nearby(shape);
    let mut pools = Pools::default();
    let mut pool_of_triangle = Vec::with_capacity(lights.len());
    for (vertices, &light) in shape.triangles.iter().zip(&lights) {
        pacer.step();
        let corners = vertices.map(|vertex| shape.positions[usize::from(vertex)]);
        pool_of_triangle.push(pools.add(corners, light, scene));
    }
    let triangles = pool_of_triangle.into_iter().zip(lights);
    let exposure = |(pool, light): (usize, f32)| pools.pools[pool].escaping_share() * light;
    triangles.map(exposure).collect()
}

#[derive(Default)]
struct Pools {
    numbers: FxHashMap<PoolKey, usize>,
    pools: Vec<Pool>,
    /// The latest ray's place in the sequences of points and directions.
    sequence: u32,
}

#[derive(PartialEq, Eq, Hash)]
struct PoolKey {
    cell: IVec3,
    /// One of the six directions along the axes.
    facing: u32,
}

struct Pool {
    /// The sum, over its rays, of the light where they started.
    light: f32,
    escaped_rays: f32,
    /// The rays that its triangles were due and have not had.
    rays_owed: f32,
}

impl Pools {
    /// Casts the triangle's rays, and returns the number of its pool.
    #[inline]
    fn add(&mut self, corners: [Vec3; 3], light: f32, scene: &Scene) -> usize {
        let normal = area_normal(corners);
        let key = PoolKey::of(corners, normal);
        let number = *self.numbers.entry(key).or_insert(self.pools.len());
        if number == self.pools.len() {
            self.pools.push(Pool::NEW);
        }
        let pool = &mut self.pools[number];
        let rays_for_area = RAYS_PER_SQUARE_UNIT * normal.length() / 2.0;
        pool.rays_owed += RAYS_PER_TRIANGLE + rays_for_area.min(MAX_RAYS_PER_TRIANGLE);
        while pool.rays_owed >= 1.0 {
            self.sequence += 1;
            pool.rays_owed -= 1.0;
            pool.light += light;
            if escapes(corners, self.sequence, scene) {
                pool.escaped_rays += 1.0;
            }
        }
        number
    }
}

impl Pool {
    const NEW: Self = Self {
        light: 1.0,
        escaped_rays: ASSUMED_ESCAPE,
        rays_owed: 1.0,
    };

    fn escaping_share(&self) -> f32 {
        (self.escaped_rays / self.light).min(1.0)
    }
}

impl PoolKey {
    #[inline]
    fn of([a, b, c]: [Vec3; 3], normal: Vec3) -> Self {
        let centre = (a + b + c) / 3.0;
        let axis = normal.abs().max_position();
        Self {
            cell: snap(centre / POOL_SIZE + POOL_SHIFT, 1.0).as_ivec3(),
            facing: 2 * axis as u32 + u32::from(normal[axis] < 0.0),
        }
    }
}

fn escapes(corners: [Vec3; 3], sequence: u32, scene: &Scene) -> bool {
    let anchor = corners[0];
    let mirrored = false;
    let facet = Facet::new(corners.map(|corner| corner - anchor), mirrored);
    let ray = Ray {
        anchor,
        offset: facet.point(sequences::triangle_point(sequence)),
        direction: facet.frame * sequences::direction(sequence as usize),
    };
    scene.any_hit(&ray, f32::MAX).is_none()
}
