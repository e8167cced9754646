//! From linear light to the bytes of a pixel.

use glam::Vec4;
use image::Rgba;

use crate::color::to_srgb;

/// Above this, light is squeezed towards a ceiling just short of white, so that highlights keep
/// their shape.
const SHOULDER: f32 = 0.72;
const CEILING: f32 = 0.965;
/// The table goes by the root of the light, which is nearly sRGB, so each step is about a quarter
/// of a byte's.
const TABLE_STEPS: usize = 1023;

pub struct ToneCurve {
    bytes: [u8; TABLE_STEPS + 1],
}

impl ToneCurve {
    pub fn new(contrast: f32) -> Self {
        let byte_at = |step: usize| {
            let root = step as f32 / TABLE_STEPS as f32;
            to_byte(0.5 + (to_srgb(root * root) - 0.5) * contrast)
        };
        Self {
            bytes: std::array::from_fn(byte_at),
        }
    }

    /// Into sRGB with straight alpha.
    pub fn encode(&self, premultiplied: Vec4) -> Rgba<u8> {
        let alpha = to_byte(premultiplied.w);
        if alpha == 0 {
            return Rgba([0; 4]);
        }
        let straight = premultiplied.truncate() / premultiplied.w;
        let [red, green, blue] = straight.to_array().map(|light| self.byte_of(light));
        Rgba([red, green, blue, alpha])
    }

    #[inline]
    fn byte_of(&self, light: f32) -> u8 {
        let root = soften_highlight(light).sqrt();
        let nearest_step = (root * TABLE_STEPS as f32 + 0.5) as usize;
        self.bytes[nearest_step.min(TABLE_STEPS)]
    }
}

fn soften_highlight(light: f32) -> f32 {
    let excess = (light - SHOULDER).max(0.0);
    let squeezed_excess = excess / (1.0 + excess / (CEILING - SHOULDER));
    light - excess + squeezed_excess
}

/// Clamps to 0..1, and rounds to the nearest.
fn to_byte(value: f32) -> u8 {
    (value * 255.0 + 0.5) as u8
}
