//! The sun's shadows, from a depth map of the opaque surfaces.

use glam::{Mat3, Vec3};

use super::camera::{Camera, direction, looking_from};
use super::framing::Part;
use super::raster;
use crate::settings::IconSettings;
use crate::supervisor::{Cancelled, Supervisor};

/// Taps on two rings, in texels. Their spread is the shadows' softness.
const TAPS: [[f32; 2]; 8] = [
    [0.9, 0.3],
    [-0.3, 0.9],
    [-0.9, -0.3],
    [0.3, -0.9],
    [1.0, 1.9],
    [-1.9, 1.0],
    [-1.0, -1.9],
    [1.9, -1.0],
];

pub struct ShadowMap {
    /// Towards the sun, in the model's space.
    pub sun: Vec3,
    centre: Vec3,
    /// Into texels, with Z towards the sun.
    to_map: Mat3,
    texel: f32,
    side: usize,
    /// 0 where nothing is.
    heights: Vec<f32>,
}

impl ShadowMap {
    pub fn new(
        parts: &[Part],
        camera: &Camera,
        settings: &IconSettings,
        supervisor: &dyn Supervisor,
    ) -> Result<Self, Cancelled> {
        let sun = camera.from_stage * direction(settings.icon_sun_yaw, settings.icon_sun_pitch);
        let side = (settings.icon_size as usize * 3).min(1024);
        let texel = 2.1 * camera.radius / side as f32;
        let mut map = Self {
            sun,
            centre: camera.centre,
            to_map: looking_from(sun) * (1.0 / texel),
            texel,
            side,
            heights: vec![0.0; side * side],
        };
        for part in parts
            .iter()
            .filter(|part| !part.surface.transparent && settings.icon_shadow_strength > 0.0)
        {
            supervisor.checkpoint()?;
            let placed: Vec<Vec3> = part
                .surface
                .shape
                .positions
                .iter()
                .map(|position| map.place(*position))
                .collect();
            for triangle in part
                .surface
                .shape
                .triangles
                .iter()
                .filter(|corners| part.patches[usize::from(corners[0])].is_some())
            {
                let corners = triangle.map(|vertex| placed[usize::from(vertex)]);
                // The map's Y points up, so faces towards the sun are the positive ones.
                if part.surface.two_sided || raster::signed_area(corners) > 0.0 {
                    raster::fill(corners, side, |texel, height| {
                        map.heights[texel] = map.heights[texel].max(height)
                    });
                }
            }
        }
        Ok(map)
    }

    #[inline]
    fn place(&self, position: Vec3) -> Vec3 {
        self.to_map * (position - self.centre) + self.side as f32 / 2.0
    }

    /// How much of the sun is hidden from a point on a surface, 0 to 1.
    pub fn hidden_share(&self, position: Vec3, normal: Vec3) -> f32 {
        // Lifted by the taps' reach, a surface never shades itself however steeply the sun strikes it.
        let at = self.place(position + normal * (2.6 * self.texel));
        let is_hidden = |[right, up]: &&[f32; 2]| {
            let [column, row] =
                [at.x + right, at.y + up].map(|texel| (texel as u32 as usize).min(self.side - 1));
            self.heights[row * self.side + column] > at.z + 0.5
        };
        TAPS.iter().filter(is_hidden).count() as f32 / TAPS.len() as f32
    }
}
