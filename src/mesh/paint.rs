//! The colour and finish of each surface of a brick, as LU Toolbox and DLU's own server choose
//! them.

use std::collections::BTreeSet;

use glam::Vec3;

use super::rounding::{NEAR_COLOR_STEPS, snap};
use super::{Brick, groups};
use crate::bricks::Library;
use crate::bricks::palette::{self, Swatch};
use crate::color::to_srgb;
use crate::formats::lxfml::Part;
use crate::geometry::Finish;
use crate::random::{self, mix};
use crate::settings::{FinishSettings, MakeSettings, ModelSettings};

/// The gamma in which LU Toolbox varies brightness.
const VARIATION_GAMMA: f32 = 2.224;
/// `color_variation` is the whole range in percent, so half of it lies on each side.
const VARIATION_DIVISOR: f32 = 2.0 * 100.0;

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
    /// The paint of one of the brick's surfaces. It is the same at every level and in every remake.
    pub fn new(
        library: &Library,
        model_id: i64,
        brick: &Brick,
        surface: usize,
        settings: &MakeSettings,
    ) -> Self {
        let material = brick.part.material(surface);
        let swatch = swatch(library, material, &settings.model);
        let chance = random::unit(mix(brick.look_seed(model_id) ^ u64::from(material)));
        let is_satin = settings.finishes.satin_colors.contains(&material);
        let mut color = varied_color(&swatch, chance, &settings.model);
        if is_satin {
            color = color.lerp(Vec3::ONE, settings.finishes.satin_whiten / 100.0);
        }
        let alpha = if !brick.transparent {
            1.0
        } else if is_satin {
            settings.finishes.satin_opacity / 100.0
        } else {
            let usual_alpha = settings.model.transparent_opacity / 100.0;
            swatch.own_alpha.unwrap_or(usual_alpha)
        };
        Self {
            finish: finish(library, brick, material, &settings.finishes),
            color,
            alpha,
            glow: swatch.glow.unwrap_or_default() * settings.model.glow_strength,
        }
    }

    /// sRGB and straight alpha.
    pub fn unlit(&self) -> [f32; 4] {
        self.color.map(to_srgb).extend(self.alpha).to_array()
    }

    /// sRGB and straight alpha, in linear `light` of which the open sky gives 1.
    pub fn lit(&self, light: Vec3) -> [f32; 4] {
        let encoded = (self.color * light + self.glow).map(to_srgb);
        let rounded = snap(encoded, NEAR_COLOR_STEPS);
        rounded.extend(self.alpha).to_array()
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

pub fn has_finish(
    library: &Library,
    brick: &Brick,
    wanted: Finish,
    settings: &FinishSettings,
) -> bool {
    let mut materials = (0..brick.design.surface_count).map(|surface| brick.part.material(surface));
    materials.any(|material| finish(library, brick, material, settings) == wanted)
}

/// Linear. `None` unless the brick's first colour glows, and the bake shows that.
pub fn baked_glow(library: &Library, brick: &Brick, settings: &MakeSettings) -> Option<Vec3> {
    if !settings.bakes_glow() || brick.transparent {
        return None;
    }
    let glow = swatch(library, brick.part.material(0), &settings.model).glow?;
    Some(glow * settings.model.glow_strength)
}

/// The colours of the bricks' surfaces that are drawn in black for want of a better one, ascending.
pub fn unknown_colors(library: &Library, bricks: &[Brick], settings: &ModelSettings) -> Vec<u32> {
    let mut used = BTreeSet::new();
    for brick in bricks {
        used.extend((0..brick.design.surface_count).map(|surface| brick.part.material(surface)));
    }
    used.retain(|&id| !palette::knows(id, settings.color_palette, library.material(id)));
    Vec::from_iter(used)
}

fn swatch(library: &Library, material: u32, settings: &ModelSettings) -> Swatch {
    let mut swatch = palette::swatch(material, settings.color_palette, library.material(material));
    if settings.transparent_colors.contains(&material) {
        swatch.transparent = true;
    }
    swatch
}

/// Linear. A `chance` of 0 gives the darkest variation, and one of 1 the brightest.
fn varied_color(swatch: &Swatch, chance: f32, settings: &ModelSettings) -> Vec3 {
    let signed_chance = 2.0 * chance - 1.0;
    let shift = signed_chance * settings.color_variation * swatch.variation / VARIATION_DIVISOR;
    shift_brightness(swatch.color, shift) * (settings.color_brightness / 100.0)
}

/// Keeps hue and saturation.
fn shift_brightness(color: Vec3, shift: f32) -> Vec3 {
    if shift == 0.0 {
        return color;
    }
    let brightness = color.max_element();
    let shifted = libm::powf(brightness, 1.0 / VARIATION_GAMMA) + shift;
    let new_brightness = libm::powf(shifted.clamp(0.0, 1.0), VARIATION_GAMMA);
    if brightness > 0.0 {
        color * (new_brightness / brightness)
    } else {
        Vec3::splat(new_brightness)
    }
}

/// Plastic stands in for a finish that is switched off, or that glass cannot have.
fn finish(library: &Library, brick: &Brick, material: u32, settings: &FinishSettings) -> Finish {
    let finish = finish_of_material(library, material, settings);
    let suits_the_brick = !brick.transparent || finish == Finish::Glitter;
    if suits_the_brick && groups::is_switched_on(finish, settings) {
        finish
    } else {
        Finish::Plastic
    }
}

/// What is said of a colour's id goes before its type in `Materials.xml`.
fn finish_of_material(library: &Library, material: u32, settings: &FinishSettings) -> Finish {
    let known = library.material(material);
    let kind = known.map_or("", |known| known.kind.as_str());
    let has_type = |types: &[String]| types.iter().any(|listed| listed.eq_ignore_ascii_case(kind));
    if settings.glitter_colors.contains(&material) {
        Finish::Glitter
    } else if settings.brushed_colors.contains(&material) {
        Finish::Brushed
    } else if palette::glows(material) {
        Finish::Glow
    } else if has_type(&settings.metal_material_types) {
        Finish::Metal
    } else if has_type(&settings.brushed_material_types) {
        Finish::Brushed
    } else if has_type(&settings.glitter_material_types) {
        Finish::Glitter
    } else {
        Finish::Plastic
    }
}
