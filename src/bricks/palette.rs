//! What a material id looks like. The figures in `palette.txt` are those of Squareville's LU Toolbox.

use std::sync::LazyLock;

use glam::Vec3;
use rustc_hash::FxHashMap;

use crate::color::to_linear;
use crate::formats::brickdb::Material;
pub use crate::settings::PaletteChoice;

const BLACK: u32 = 26;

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
    let row = |line: &str| {
        let words: Vec<&str> = line.split_whitespace().collect();
        let number = |index: usize| {
            words[index]
                .parse::<f32>()
                .expect("the built-in palette holds numbers")
        };
        let color = |index: usize| Vec3::new(number(index), number(index + 1), number(index + 2));
        let (transparent, glow) = (
            words.get(5) == Some(&"transparent"),
            (words.get(5) == Some(&"glow")).then(|| color(6)),
        );
        (
            number(0) as u32,
            Swatch {
                color: color(1),
                variation: number(4),
                transparent,
                own_alpha: None,
                glow,
            },
        )
    };
    include_str!("palette.txt")
        .lines()
        .filter(|line| !line.starts_with('#'))
        .map(row)
        .collect()
});

/// From the chosen palette, else from the client's `material`, else black.
pub fn swatch(id: u32, choice: PaletteChoice, material: Option<&Material>) -> Swatch {
    let from_material = |&Material {
                             rgba: [red, green, blue, alpha],
                             ..
                         }: &Material| Swatch {
        color: Vec3::from_array(
            [red, green, blue].map(|channel| to_linear(f32::from(channel) / 255.0)),
        ),
        variation: 1.0,
        transparent: alpha < 255,
        own_alpha: (alpha < 255).then(|| f32::from(alpha) / 255.0),
        glow: None,
    };
    let listed = TOOLBOX
        .get(&id)
        .copied()
        .filter(|_| choice == PaletteChoice::LuToolbox);
    listed
        .or_else(|| material.map(from_material))
        .unwrap_or(TOOLBOX[&BLACK])
}

/// Whether the id glows, whichever palette gives its colour.
pub fn glows(id: u32) -> bool {
    TOOLBOX.get(&id).is_some_and(|swatch| swatch.glow.is_some())
}
