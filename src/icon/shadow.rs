//! The sun's shadows, from a depth map of the opaque surfaces.

use glam::{Mat3, Vec2, Vec3};

use super::camera::{Camera, direction, looking_from};
use super::framing::Part;
use super::raster::{self, Projection};
use crate::settings::IconSettings;
use crate::supervisor::{Cancelled, Pacer, Supervisor};

/// The map's side follows the icon's, up to a limit.
const TEXELS_PER_PIXEL: usize = 3;
const MAX_SIDE: usize = 1024;
/// The map's side over the model's radius: the whole model, and a border for the taps.
const RADII_IN_SIDE: f32 = 2.1;
/// Taps on two rings, in texels. Their spread is the shadows' softness.
const TAPS: [Vec2; 8] = [
    Vec2::new(0.9, 0.3),
    Vec2::new(-0.3, 0.9),
    Vec2::new(-0.9, -0.3),
    Vec2::new(0.3, -0.9),
    Vec2::new(1.0, 1.9),
    Vec2::new(-1.9, 1.0),
    Vec2::new(-1.0, -1.9),
    Vec2::new(1.9, -1.0),
];
/// In texels. Lifted by the taps' reach, a surface never shades itself however steeply the sun
/// strikes it.
const SURFACE_LIFT: f32 = 2.6;
/// In texels. What is nearer the sun by less than this casts no shadow.
const HEIGHT_TOLERANCE: f32 = 0.5;

pub struct ShadowMap {
    /// Towards the sun, in the model's space.
    pub sun: Vec3,
    centre: Vec3,
    /// Into texels, with Y down and Z towards the sun.
    to_map: Mat3,
    /// In model units.
    texel_size: f32,
    side: usize,
    /// Row by row, the greatest Z at each texel; 0 where nothing is.
    heights: Vec<f32>,
}

pub fn memory_bytes(settings: &IconSettings) -> usize {
    side(settings) * side(settings) * size_of::<f32>()
}

fn side(settings: &IconSettings) -> usize {
    (settings.icon_size as usize * TEXELS_PER_PIXEL).min(MAX_SIDE)
}

impl ShadowMap {
    pub fn new(
        parts: &[Part],
        camera: &Camera,
        settings: &IconSettings,
        supervisor: &dyn Supervisor,
    ) -> Result<Self, Cancelled> {
        let sun = camera.from_stage * direction(settings.icon_sun_yaw, settings.icon_sun_pitch);
        let side = side(settings);
        let texel_size = RADII_IN_SIDE * camera.radius / side as f32;
        let to_texels = Mat3::from_diagonal(Vec3::new(1.0, -1.0, 1.0) / texel_size);
        let mut map = Self {
            sun,
            centre: camera.centre,
            to_map: to_texels * looking_from(sun),
            texel_size,
            side,
            heights: vec![0.0; side * side],
        };
        if settings.icon_shadow_strength > 0.0 {
            let pacer = Pacer::new(supervisor, raster::TRIANGLES_BETWEEN_CHECKPOINTS);
            for part in parts.iter().filter(|part| !part.surface.transparent) {
                supervisor.checkpoint()?;
                map.draw_part(part, &pacer);
            }
        }
        Ok(map)
    }

    /// How much of the sun is hidden from a point on a surface, 0 to 1.
    pub fn hidden_share(&self, position: Vec3, normal: Vec3) -> f32 {
        let lifted = self.place(position + normal * (SURFACE_LIFT * self.texel_size));
        let mut hidden_taps = 0u8;
        for tap in TAPS {
            if self.height_at(lifted.truncate() + tap) > lifted.z + HEIGHT_TOLERANCE {
                hidden_taps += 1;
            }
        }
        f32::from(hidden_taps) / TAPS.len() as f32
    }

    fn draw_part(&mut self, part: &Part, pacer: &Pacer) {
        let projection = Projection::new(part, self.side, |position| self.place(position));
        let heights = &mut self.heights[..];
        projection.fill(&(0..self.side), pacer, |_, texel, height| {
            heights[texel] = heights[texel].max(height);
        });
    }

    /// In texels, with all of the model at positive coordinates.
    #[inline]
    fn place(&self, position: Vec3) -> Vec3 {
        self.to_map * (position - self.centre) + self.side as f32 / 2.0
    }

    #[inline]
    fn height_at(&self, place: Vec2) -> f32 {
        let column = (place.x as u32 as usize).min(self.side - 1);
        let row = (place.y as u32 as usize).min(self.side - 1);
        self.heights[row * self.side + column]
    }
}
