//! The vertex colours of one paint, from dark to fully lit.

use glam::Vec3;

use super::paint::Paint;

/// Light is rounded to this many steps of its square root: too fine to see, and repeats compress
/// well.
const LIGHT_STEPS: usize = 32;

/// Colours are sRGB with straight alpha.
pub struct Shades {
    pub paint: Paint,
    pub unlit: [f32; 4],
    /// How dark full occlusion is, 0 to 1.
    occlusion_strength: f32,
    /// By step, each worked out when first wanted.
    lit: [Option<[f32; 4]>; LIGHT_STEPS + 1],
}

impl Shades {
    pub fn new(paint: Paint, occlusion_strength: f32) -> Self {
        Self {
            paint,
            unlit: paint.unlit(),
            occlusion_strength,
            lit: [None; LIGHT_STEPS + 1],
        }
    }

    /// The colour where a share of the sky from 0 to 1 is `open`.
    #[inline]
    pub fn lit(&mut self, open: f32) -> [f32; 4] {
        let light = self.skylight(open);
        let step = (light.sqrt() * LIGHT_STEPS as f32 + 0.5) as usize;
        *self.lit[step].get_or_insert_with(|| {
            let root = step as f32 / LIGHT_STEPS as f32;
            self.paint.lit(Vec3::splat(root * root))
        })
    }

    /// [`Shades::lit`] with the light of glowing bricks on top.
    pub fn lit_with_glow(&self, open: f32, glow: Vec3) -> [f32; 4] {
        self.paint.lit(self.skylight(open) + glow)
    }

    #[inline]
    fn skylight(&self, open: f32) -> f32 {
        1.0 - self.occlusion_strength * (1.0 - open)
    }
}
