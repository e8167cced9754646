//! What a material id looks like.
//!
//! The figures in `palette.txt` are those of Squareville's LU Toolbox.

use std::fmt::Debug;
use std::str::FromStr;
use std::sync::LazyLock;

use glam::Vec3;
use rustc_hash::FxHashMap;

use crate::color::to_linear;
use crate::formats::brickdb::Material;
use crate::formats::lxfml::BLACK;
pub use crate::settings::PaletteChoice;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Swatch {
    /// Linear RGB.
    pub color: Vec3,
    /// This colour's factor on `color_variation`.
    pub variation: f32,
    pub transparent: bool,
    /// From `Materials.xml`, where the colour is and its alpha is below 255.
    pub own_alpha: Option<f32>,
    /// Linear RGB.
    pub glow: Option<Vec3>,
}

static TOOLBOX: LazyLock<FxHashMap<u32, Swatch>> = LazyLock::new(|| {
    let lines = include_str!("palette.txt").lines();
    lines
        .filter(|line| !line.starts_with('#'))
        .map(parse_row)
        .collect()
});

/// From the chosen palette, else from the client's `material`, else black.
pub fn swatch(id: u32, choice: PaletteChoice, material: Option<&Material>) -> Swatch {
    if choice == PaletteChoice::LuToolbox
        && let Some(listed) = TOOLBOX.get(&id)
    {
        return *listed;
    }
    match material {
        Some(material) => swatch_of_material(material),
        None => TOOLBOX[&BLACK],
    }
}

/// Whether [`swatch`] gives the id's own colour.
pub(crate) fn knows(id: u32, choice: PaletteChoice, material: Option<&Material>) -> bool {
    let is_listed = choice == PaletteChoice::LuToolbox && TOOLBOX.contains_key(&id);
    is_listed || material.is_some() || id == BLACK
}

/// Whether the id glows, whichever palette gives its colour.
pub fn glows(id: u32) -> bool {
    TOOLBOX.get(&id).is_some_and(|swatch| swatch.glow.is_some())
}

fn swatch_of_material(material: &Material) -> Swatch {
    let [red, green, blue, alpha] = material.rgba.map(|channel| f32::from(channel) / 255.0);
    let transparent = alpha < 1.0;
    Swatch {
        color: Vec3::new(red, green, blue).map(to_linear),
        variation: 1.0,
        transparent,
        own_alpha: if transparent { Some(alpha) } else { None },
        glow: None,
    }
}

/// One line of `palette.txt`: the id and its swatch.
fn parse_row(line: &str) -> (u32, Swatch) {
    let words: Vec<&str> = line.split_whitespace().collect();
    let [id, red, green, blue, variation, ref rest @ ..] = words[..] else {
        panic!("the built-in palette has a short row: {line}");
    };
    let glow = match *rest {
        ["glow", red, green, blue] => Some(parse_color([red, green, blue])),
        _ => None,
    };
    let swatch = Swatch {
        color: parse_color([red, green, blue]),
        variation: parse_number(variation),
        transparent: rest == ["transparent"],
        own_alpha: None,
        glow,
    };
    (parse_number(id), swatch)
}

fn parse_color(channels: [&str; 3]) -> Vec3 {
    Vec3::from_array(channels.map(parse_number))
}

fn parse_number<T: FromStr<Err: Debug>>(word: &str) -> T {
    word.parse().expect("the built-in palette holds numbers")
}
