//! The colour of a point: glossy plastic, metal, glow or glass under a sky, a sun and a light at the camera.

use glam::{Vec2, Vec3, Vec4};
use image::RgbaImage;

use super::camera::Camera;
use super::shadow::ShadowMap;
use super::view::Spot;
use crate::color::to_linear_quickly;
use crate::mesh::Finish;
use crate::settings::IconSettings;

/// The game's icons are far brighter than their bricks' colours. Multiplying the light would clip white bricks to a
/// blank, so the colours are lifted instead: black by this factor, and white not at all.
const DARK_LIFT: f32 = 3.2;
/// What one unit of each light setting gives; with the defaults, the brightest face gets nearly full light.
const SKY: f32 = 0.30;
const FILL: f32 = 0.20;
const SUN: f32 = 0.42;
const GLOSS: f32 = 5.0;
const NEUTRAL_EXPOSURE: f32 = 2.6;

pub struct Shader<'a> {
    shadows: &'a ShadowMap,
    settings: &'a IconSettings,
    eye: Vec3,
    up: Vec3,
    /// A lamp above the camera's shoulder, seen only as a highlight.
    lamp: Vec3,
}

impl<'a> Shader<'a> {
    pub fn new(camera: &Camera, shadows: &'a ShadowMap, settings: &'a IconSettings) -> Self {
        let from_view = camera.view.transpose();
        let (eye, lamp) = (
            camera.centre + from_view.z_axis * camera.distance,
            from_view * Vec3::new(0.75, 0.35, 0.55).normalize(),
        );
        Self {
            shadows,
            settings,
            eye,
            up: camera.from_stage.y_axis,
            lamp,
        }
    }

    /// Linear colour, premultiplied by its alpha. `open` is how much of the sky reaches the point.
    pub fn shade(&self, spot: &Spot, open: f32) -> Vec4 {
        let (shape, settings, sun) = (spot.surface.shape, self.settings, self.shadows.sun);
        let ([a, b, c], weights) = (spot.vertices, spot.weights);
        let blend =
            |values: &[Vec3]| values[a] * weights.x + values[b] * weights.y + values[c] * weights.z;
        let position = blend(&shape.positions);
        let normal = blend(&shape.normals).normalize_or(spot.face_normal);
        let normal = if normal.dot(spot.face_normal) < 0.0 {
            -normal
        } else {
            normal
        };
        let (color, alpha) = color_at(spot);
        let lifted = color * (DARK_LIFT / (1.0 + (DARK_LIFT - 1.0) * color.max_element()));

        let to_eye = (self.eye - position).normalize();
        let (facing, sunward) = (normal.dot(to_eye).max(0.0), normal.dot(sun));
        let sunlit = if sunward > 0.0 {
            1.0 - settings.icon_shadow_strength
                * self.shadows.hidden_share(position, spot.face_normal)
        } else {
            0.0
        };
        let sky = settings.icon_world_light * (1.0 - settings.icon_ao_strength * (1.0 - open));
        let light = SKY * sky * (0.72 + 0.28 * normal.dot(self.up))
            + FILL * settings.icon_fill * facing
            + SUN * settings.icon_sun_light * sunward.max(0.0) * sunlit;

        // Schlick's stand-in for a power, squared to shorten its tail.
        let spot_of = |source: Vec3, sharpness: f32| {
            let cosine = normal.dot((source + to_eye).normalize_or_zero()).max(0.0);
            let spot = cosine / (sharpness * (1.0 - cosine).max(0.0) + cosine + 1e-6);
            spot * spot
        };
        let highlight = |sharpness: f32| {
            SUN * settings.icon_sun_light * sunlit * spot_of(sun, sharpness)
                + 1.5 * FILL * settings.icon_fill * spot_of(self.lamp, sharpness)
        };
        let skyward = (normal * (2.0 * facing) - to_eye).dot(self.up);
        let horizon = smoothstep(-0.45, 0.35, skyward);
        let (body, shine) = match spot.surface.finish {
            Finish::Metal => (
                lifted * (0.4 * light + sky * (0.04 + 0.6 * horizon) + 1.6 * highlight(90.0)),
                0.3 * highlight(90.0),
            ),
            Finish::Brushed => (
                lifted * (0.5 * light + sky * (0.2 + 0.16 * skyward) + 0.7 * highlight(12.0)),
                0.0,
            ),
            _ => {
                let grazing = 1.0 - facing;
                let squared = grazing * grazing;
                let fresnel = 0.04 + 0.3 * (grazing * (squared * squared));
                (
                    lifted * light,
                    GLOSS
                        * settings.icon_specular
                        * (0.55 * highlight(settings.icon_shininess)
                            + fresnel * sky * (0.12 + 0.5 * horizon)),
                )
            }
        };
        let exposure = settings.icon_exposure / NEUTRAL_EXPOSURE;
        let body = body * exposure;
        let body = if spot.surface.finish == Finish::Glow {
            body.lerp(lifted, spot.surface.emissive.clamp(0.0, 1.0))
        } else {
            body
        };
        // Glass is thinner than in the game, where one can move to see through it; and its reflections are not dimmed.
        let cover = if spot.surface.transparent {
            alpha * (0.45 + 0.55 * alpha)
        } else {
            1.0
        };
        let shine = shine * exposure;
        (body * cover + shine).extend((cover + shine).min(1.0))
    }
}

/// Linear colour and opacity.
fn color_at(spot: &Spot) -> (Vec3, f32) {
    let (shape, [a, b, c], weights) = (spot.surface.shape, spot.vertices, spot.weights);
    let color = Vec4::from(shape.colors[a]) * weights.x
        + Vec4::from(shape.colors[b]) * weights.y
        + Vec4::from(shape.colors[c]) * weights.z;
    let mut encoded = color.truncate();
    if let Some(texture) = spot.surface.texture.filter(|_| !shape.uvs.is_empty()) {
        let texel = texel(
            texture,
            shape.uvs[a] * weights.x + shape.uvs[b] * weights.y + shape.uvs[c] * weights.z,
            spot.surface.wraps,
        );
        encoded = encoded.lerp(texel.truncate(), texel.w);
    }
    (to_linear_quickly(encoded), color.w)
}

/// The nearest texel; supersampling does the filtering.
fn texel(texture: &RgbaImage, uv: Vec2, wraps: [bool; 2]) -> Vec4 {
    let along = |coordinate: f32, wraps: bool, size: u32| {
        ((if wraps {
            coordinate.rem_euclid(1.0)
        } else {
            coordinate
        } * size as f32) as u32)
            .min(size - 1)
    };
    Vec4::from_array(
        texture
            .get_pixel(
                along(uv.x, wraps[0], texture.width()),
                along(uv.y, wraps[1], texture.height()),
            )
            .0
            .map(f32::from),
    ) / 255.0
}

fn smoothstep(from: f32, to: f32, value: f32) -> f32 {
    let along = ((value - from) / (to - from)).clamp(0.0, 1.0);
    along * along * (3.0 - 2.0 * along)
}
