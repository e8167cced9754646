//! The colour and finish of each surface of a brick, as LU Toolbox and DLU's own server choose them.

use glam::Vec3;

use super::{Brick, Finish};
use crate::bricks::Library;
use crate::bricks::palette::{self, Swatch};
use crate::color::to_srgb;
use crate::formats::lxfml::Part;
use crate::random::{self, mix};
use crate::settings::{FinishSettings, MakeSettings, ModelSettings};

/// The gamma in which LU Toolbox varies brightness.
const VARIATION_GAMMA: f32 = 2.224;

#[derive(Clone, Copy, Debug)]
pub struct Paint {
    pub finish: Finish,
    /// Linear.
    color: Vec3,
    alpha: f32,
    /// Linear; added in the bake.
    glow: Vec3,
}

impl Paint {
    pub fn unlit(&self) -> [f32; 4] {
        self.color.map(to_srgb).extend(self.alpha).into()
    }

    /// With `light` from 0 to 1. Rounded to twelve bits, which no display shows and which compress far better.
    pub fn lit(&self, light: f32) -> [f32; 4] {
        (self.color * light + self.glow)
            .map(|channel| (to_srgb(channel) * 4096.0).round() / 4096.0)
            .extend(self.alpha)
            .into()
    }
}

fn swatch(library: &Library, material: u32, settings: &ModelSettings) -> Swatch {
    let swatch = palette::swatch(material, settings.color_palette, library.material(material));
    Swatch {
        transparent: swatch.transparent || settings.transparent_colors.contains(&material),
        ..swatch
    }
}

/// A part is transparent only if all its surfaces are.
pub fn is_transparent(
    library: &Library,
    part: &Part,
    surface_count: usize,
    settings: &ModelSettings,
) -> bool {
    (0..surface_count).all(|surface| swatch(library, part.material(surface), settings).transparent)
}

pub fn paint(
    library: &Library,
    model_id: i64,
    brick: &Brick,
    surface: usize,
    settings: &MakeSettings,
) -> Paint {
    let (model, finishes) = (&settings.model, &settings.finishes);
    let material = brick.part.material(surface);
    let swatch = swatch(library, material, model);
    // Model, part and material alone decide, so that levels and remakes agree. The hash is that of DLU's server.
    let chance = random::unit(mix(
        mix(model_id as u64 ^ (brick.index as u64) << 32) ^ u64::from(material)
    ));
    let shift = (2.0 * chance - 1.0) * model.color_variation * swatch.variation / 200.0;
    let mut color = vary(swatch.color, shift) * (model.color_brightness / 100.0);
    let satin = finishes.satin_colors.contains(&material);
    if satin {
        color = color.lerp(Vec3::ONE, finishes.satin_whiten / 100.0);
    }
    let alpha = match (brick.transparent, satin) {
        (false, _) => 1.0,
        (true, true) => finishes.satin_opacity / 100.0,
        (true, false) => swatch
            .own_alpha
            .unwrap_or(model.transparent_opacity / 100.0),
    };
    let finish = match finish(library, material, finishes) {
        finish
            if finish.shader(finishes) == 0 || brick.transparent && finish != Finish::Glitter =>
        {
            Finish::Plastic
        }
        finish => finish,
    };
    Paint {
        finish,
        color,
        alpha,
        glow: swatch.glow.unwrap_or_default() * model.glow_strength,
    }
}

/// Moves the brightness and keeps hue and saturation.
fn vary(color: Vec3, shift: f32) -> Vec3 {
    if shift == 0.0 {
        return color;
    }
    let value = color.max_element();
    let shifted = libm::powf(value, 1.0 / VARIATION_GAMMA) + shift;
    let varied = libm::powf(shifted.clamp(0.0, 1.0), VARIATION_GAMMA);
    if value > 0.0 {
        color * (varied / value)
    } else {
        Vec3::splat(varied)
    }
}

fn finish(library: &Library, material: u32, settings: &FinishSettings) -> Finish {
    let kind = library
        .material(material)
        .map_or("", |material| material.kind.as_str());
    let has_type = |types: &[String]| types.iter().any(|listed| listed.eq_ignore_ascii_case(kind));
    let first_match = [
        (settings.glitter_colors.contains(&material), Finish::Glitter),
        (settings.brushed_colors.contains(&material), Finish::Brushed),
        (palette::glows(material), Finish::Glow),
        (has_type(&settings.metal_material_types), Finish::Metal),
        (has_type(&settings.brushed_material_types), Finish::Brushed),
        (has_type(&settings.glitter_material_types), Finish::Glitter),
    ];
    first_match
        .into_iter()
        .find(|(matches, _)| *matches)
        .map_or(Finish::Plastic, |(_, finish)| finish)
}
