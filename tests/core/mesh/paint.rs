//! Colours, finishes and glitter.

use glam::Vec4;
use ugc_core::color::to_srgb;
use ugc_core::formats::nif::{self, TextureSource};

use super::{RED, first_mesh};
use crate::support::{Bench, bricks, inflate};

const OPAQUE_GLITTER: u32 = 341;

#[test]
fn colours_and_groups_follow_the_palette_and_the_settings() {
    let opaque = "S01_Opaque_Model";
    let alpha = "S01_Alpha_Model";
    let red_as_glass = "transparent_colors=21 transparent_opacity=20";
    check(21, "", opaque, [222, 0, 13, 255]);
    check(
        1,
        "shader_opaque=07",
        "S07_Opaque_Model",
        [244, 244, 244, 255],
    );
    check(41, "", alpha, [172, 0, 0, 150]);
    check(21, red_as_glass, alpha, [222, 0, 13, 51]);
    check(21, "color_palette=brickdb", opaque, [200, 20, 20, 255]);
    check(1, "color_brightness=50", opaque, [179, 179, 179, 255]);
    check(77_777, "", opaque, [18, 18, 18, 255]);
    check(9013, "", "S46_Glow_Model", [255, 25, 39, 255]);
    check(9013, "shader_glow=0", opaque, [255, 74, 105, 255]);
    check(309, "", "S88_Metal_Model", [206, 206, 206, 255]);
    check(
        309,
        "metal_material_types=none",
        opaque,
        [206, 206, 206, 255],
    );
    check(298, "", "S89_Brushed_Model", [140, 148, 148, 255]);
    check(341, "", "S21_Glitter_Model", [190, 40, 60, 255]);
    check(114, "", "S21_GlitterAlpha_Model", [225, 90, 165, 150]);
    check(362, "satin_whiten=100", alpha, [255, 255, 255, 191]);
}

/// One brick of that material is in `group`, and its brightest vertex has `color`.
#[track_caller]
fn check(material: u32, changes: &str, group: &str, color: [u8; 4]) {
    let model = bricks(&[([0; 3], material)]);
    let settings = format!("lods=0 color_variation=0 {changes}");
    let mesh = first_mesh(&Bench::new(), &model, &settings);
    let brightness = |color: &[f32; 4]| color.iter().sum::<f32>();
    let colors = mesh.shape.colors.into_iter();
    let brightest = colors.max_by(|a, b| brightness(a).total_cmp(&brightness(b)));
    let found = Vec4::from(brightest.unwrap()) * 255.0;
    let expected = Vec4::from(color.map(f32::from));
    assert_eq!(mesh.name, group, "{material} with {changes:?}");
    // `color` is rounded to a step of 1/255, and the file's to one of 1/256.
    assert!(
        found.abs_diff_eq(expected, 0.5 + 0.5 * 255.0 / 256.0),
        "{found} for {material} with {changes:?}"
    );
}

#[test]
fn variation_goes_by_model_part_and_material_and_is_the_same_at_every_level() {
    // The chances that DLU's own server draws for parts 0 and 1 of model 1.
    const FIRST_CHANCE: f32 = 0.198_650;
    const SECOND_CHANCE: f32 = 0.735_401;
    let model = bricks(&[([0; 3], RED), ([9, 0, 0], RED)]);
    let file = inflate(&Bench::new().make(&model, "bake_ao=0").nif.gzip);
    for (level, steps) in [(0, 256.0), (1, 128.0)] {
        let shape = nif::read(&file, level).unwrap().meshes.remove(0).shape;
        for (position, [red, ..]) in shape.positions.iter().zip(shape.colors) {
            let is_first_part = position.x < 5.0;
            let chance = if is_first_part {
                FIRST_CHANCE
            } else {
                SECOND_CHANCE
            };
            let expected = (to_srgb(varied_red(chance)) * steps).round() / steps;
            assert_eq!(red, expected, "at {position} of level {level}");
        }
    }
}

/// LU Toolbox's formula for the linear red of a red brick, at the default variation.
fn varied_red(chance: f32) -> f32 {
    const PALETTE_RED: f32 = 0.730_461;
    const PALETTE_VARIATION: f32 = 1.4;
    const COLOR_VARIATION: f32 = 5.0;
    const GAMMA: f32 = 2.224;
    let shift = (2.0 * chance - 1.0) * COLOR_VARIATION * PALETTE_VARIATION / 200.0;
    libm::powf(libm::powf(PALETTE_RED, 1.0 / GAMMA) + shift, GAMMA)
}

#[test]
fn glitter_has_a_texture_and_a_sparkling_twin() {
    let bench = Bench::new();
    let model = bricks(&[([0; 3], OPAQUE_GLITTER)]);
    let scene = bench.scene(&model, "");
    let [glitter, sparkle] = &scene.meshes[..] else {
        panic!("{} shapes instead of two", scene.meshes.len());
    };
    assert_eq!(sparkle.name, "S79_GlitterSparkle_Model");
    assert_eq!(texture_side(glitter), 128);
    assert_eq!(texture_side(sparkle), 256);
    for (below, above) in glitter.shape.positions.iter().zip(&sparkle.shape.positions) {
        let lift = below.distance(*above);
        assert!((lift - 0.005).abs() < 1e-4, "lifted by {lift} at {below}");
    }

    let without_sparkles = bench.scene(&model, "shader_glitter_sparkle=0");
    assert_eq!(without_sparkles.meshes.len(), 1);

    let plain = bench.make(&model, "").nif.checksum;
    for change in [
        "glitter_size=3",
        "glitter_density=9",
        "glitter_fleck_size=0.2",
        "glitter_fleck_opacity=9",
        "glitter_sparkle_size=0.3",
        "glitter_sparkle_amount=20",
        "glitter_sparkle_tint=90",
        "glitter_sparkle_brightness=50",
        "glitter_speed=2",
        "glitter_random=0",
    ] {
        assert_ne!(bench.make(&model, change).nif.checksum, plain, "{change}");
    }
}

fn texture_side(mesh: &nif::Mesh) -> u32 {
    let Some(TextureSource::Embedded(picture)) = &mesh.texture else {
        panic!("{} has no texture of its own", mesh.name);
    };
    picture.width()
}
