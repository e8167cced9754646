//! Glitter: a texture of flecks on the brick, and a twin just above the brick whose texture the
//! client makes sparkle.

mod texture;

use std::array;
use std::f32::consts::TAU;

use glam::{Vec2, Vec3, Vec3Swizzles, Vec4};

pub(crate) use texture::memory_bytes;
pub use texture::texture;

use super::{divide, groups};
use crate::geometry::{Finish, GROUPS, Level, Shape, rotation};
use crate::random::Random;
use crate::settings::FinishSettings;
use crate::supervisor::{Cancelled, Supervisor};

/// How far the sparkling twin floats above the brick.
const SPARKLE_LIFT: f32 = 0.005;
/// The side of the sparkles' tile, in sparkles, at a `glitter_speed` of 1.
const SPARKLES_ALONG_TILE: f32 = 75.0;

/// Lays the flecks on a brick along whichever axis each vertex faces most.
pub(super) struct Projection {
    facing_x: PlaneMapping,
    facing_y: PlaneMapping,
    facing_z: PlaneMapping,
}

/// From a plane of the model into the texture.
struct PlaneMapping {
    /// As a complex number.
    turn_and_scale: Vec2,
    shift: Vec2,
}

impl Projection {
    /// With `glitter_random`, `brick_seed` turns and shifts the texture.
    pub fn new(brick_seed: u64, settings: &FinishSettings) -> Self {
        let tile_side = settings.glitter_size;
        let mut random = Random::new(brick_seed ^ Finish::Glitter as u64);
        let [facing_x, facing_y, facing_z] = array::from_fn(|_| {
            let mut turns = 0.0;
            let mut shift = Vec2::ZERO;
            if settings.glitter_random {
                turns = random.unit();
                shift = Vec2::new(random.unit(), random.unit());
            }
            PlaneMapping {
                turn_and_scale: rotation::unit_vector(turns * TAU) / tile_side,
                shift,
            }
        });
        Self {
            facing_x,
            facing_y,
            facing_z,
        }
    }

    /// Sets the shape's texture coordinates.
    pub fn apply(&self, shape: &mut Shape) {
        let vertices = shape.positions.iter().zip(&shape.normals);
        let uvs = vertices.map(|(position, normal)| self.uv(*position, *normal));
        shape.uvs = uvs.collect();
    }

    fn uv(&self, position: Vec3, normal: Vec3) -> Vec2 {
        match normal.abs().max_position() {
            0 => self.facing_x.uv(position.zy()),
            1 => self.facing_y.uv(position.xz()),
            _ => self.facing_z.uv(position.xy()),
        }
    }
}

impl PlaneMapping {
    fn uv(&self, in_plane: Vec2) -> Vec2 {
        self.turn_and_scale.rotate(in_plane) + self.shift
    }
}

/// A copy of a glitter shape just above it, tinted by its colours. The sparkles' texture is turned
/// and shifted with the flecks'.
pub(super) fn sparkling_twin(shape: &Shape, settings: &FinishSettings) -> Shape {
    let sparkle_color = |&brick_color: &[f32; 4]| {
        let brick_color = Vec4::from(brick_color).truncate();
        let tinted = Vec3::ONE.lerp(brick_color, settings.glitter_sparkle_tint / 100.0);
        let color = tinted * settings.glitter_sparkle_brightness / 100.0;
        color.extend(1.0).to_array()
    };
    let colors: Vec<_> = shape
        .colors_before_light()
        .iter()
        .map(sparkle_color)
        .collect();
    let vertices = shape.positions.iter().zip(&shape.normals);
    let lifted = vertices.map(|(position, normal)| position + normal * SPARKLE_LIFT);
    let uv_scale = settings.glitter_size / tile_side(Finish::Sparkle, settings);
    Shape {
        positions: lifted.collect(),
        normals: shape.normals.clone(),
        unlit_colors: colors.clone(),
        colors,
        uvs: shape.uvs.iter().map(|uv| uv * uv_scale).collect(),
        triangles: shape.triangles.clone(),
    }
}

/// Gives a level's glitter its sparkles, in as few shapes as hold them. The shapes are by group.
pub(super) fn add_sparkles(
    level: &mut [Vec<Shape>],
    settings: &FinishSettings,
    supervisor: &dyn Supervisor,
) -> Result<(), Cancelled> {
    let mut twins = Vec::new();
    for (kind, shapes) in GROUPS.iter().zip(&*level) {
        if kind.finish == Finish::Glitter {
            for shape in shapes {
                supervisor.checkpoint()?;
                twins.push(sparkling_twin(shape, settings));
            }
        }
    }
    for set in divide::divide(twins, supervisor) {
        supervisor.checkpoint()?;
        level[groups::sparkle_group()].push(divide::join(&set));
    }
    Ok(())
}

/// Whether there are sparkles, and they are as large as a pixel where the level starts.
pub(super) fn sparkles_show(level: &Level, settings: &FinishSettings) -> bool {
    groups::is_switched_on(Finish::Sparkle, settings)
        && settings.glitter_sparkle_size >= level.pixel()
}

/// Model units that one repeat of the texture spans. The client scrolls sparkles by repeats, so
/// more is faster.
fn tile_side(finish: Finish, settings: &FinishSettings) -> f32 {
    if finish == Finish::Sparkle {
        SPARKLES_ALONG_TILE * settings.glitter_sparkle_size * settings.glitter_speed
    } else {
        settings.glitter_size
    }
}
