use image::RgbaImage;
use serde_json::json;
use ugc_core::fixtures::models;
use ugc_core::formats::lxfml::Model;
use ugc_core::icon::{self, Subject};
use ugc_core::settings::{ICON_PARAMETERS, IconSettings};
use ugc_core::supervisor::Threads;

use crate::support::{Bench, bricks};

pub fn decode(png: &[u8]) -> RgbaImage {
    image::load_from_memory(png).unwrap().into_rgba8()
}

fn icon_of(model: &Model) -> RgbaImage {
    decode(&Bench::new().make(model, "lods=0").icon.png)
}

/// The mean difference of all channels, premultiplied, in steps of a byte.
pub fn difference(a: &RgbaImage, b: &RgbaImage) -> f32 {
    let shown = |pixel: &image::Rgba<u8>| {
        [pixel[0], pixel[1], pixel[2], 255]
            .map(|channel| f32::from(channel) * f32::from(pixel[3]) / 255.0)
    };
    a.pixels()
        .zip(b.pixels())
        .flat_map(|(a, b)| shown(a).into_iter().zip(shown(b)))
        .map(|(a, b)| (a - b).abs())
        .sum::<f32>()
        / a.len() as f32
}

pub fn luma(picture: &RgbaImage) -> f32 {
    let opaque: Vec<f32> = picture
        .pixels()
        .filter(|pixel| pixel[3] == 255)
        .map(|pixel| {
            0.2126 * f32::from(pixel[0])
                + 0.7152 * f32::from(pixel[1])
                + 0.0722 * f32::from(pixel[2])
        })
        .collect();
    opaque.iter().sum::<f32>() / opaque.len() as f32
}

/// Holds the picture to one that somebody has looked at. `UGC_BLESS=1` replaces that one, but never in CI.
pub fn assert_looks_like(name: &str, picture: &RgbaImage) {
    let path = format!("{}/tests/core/icons/{name}.png", env!("CARGO_MANIFEST_DIR"));
    if std::env::var_os("UGC_BLESS").is_some() && std::env::var_os("CI").is_none() {
        picture.save(&path).unwrap();
    }
    let difference = difference(picture, &decode(&std::fs::read(path).unwrap()));
    assert!(
        difference < 0.8,
        "the icon of {name} differs by {difference}"
    );
}

#[test]
fn the_demo_models_look_as_reviewed() {
    for (name, model) in [
        ("house", models::house()),
        ("tree", models::tree()),
        ("truck", models::truck()),
        ("finishes", models::finishes()),
    ] {
        assert_looks_like(name, &icon_of(&model));
    }
}

#[test]
fn white_bricks_keep_their_shape() {
    let picture = icon_of(&bricks(&[([0; 3], 1), ([2, 0, 0], 1), ([0, 3, 0], 1)]));
    let mut greens: Vec<u8> = picture
        .pixels()
        .filter(|pixel| pixel[3] == 255)
        .map(|pixel| pixel[1])
        .collect();
    greens.sort_unstable();
    assert!(
        greens[greens.len() * 97 / 100] < 254
            && greens[greens.len() * 95 / 100] - greens[greens.len() / 20] > 40
    );
}

#[test]
fn a_far_loose_brick_does_not_shrink_the_model() {
    for far in [[200, 0, 0], [-62_500, 9, 30_000]] {
        let mut model = models::truck();
        model.parts.extend(bricks(&[(far, 21)]).parts);
        assert!(
            difference(&icon_of(&model), &icon_of(&models::truck())) < 0.5,
            "{far:?}"
        );
    }
}

#[test]
fn what_is_behind_glass_shows_and_glass_alone_is_drawn() {
    let red_pixels = |picture: RgbaImage| {
        picture
            .pixels()
            .filter(|pixel| pixel[0] > pixel[2].saturating_add(40))
            .count()
    };
    let cased = |color| {
        icon_of(&bricks(&[
            ([0; 3], 21),
            ([2, 0, 0], color),
            ([0, 0, 2], color),
            ([2, 0, 2], color),
            ([0, 3, 0], color),
        ]))
    };
    assert!(
        red_pixels(cased(1)) < 20 && red_pixels(cased(40)) > 300,
        "{}",
        red_pixels(cased(40))
    );
    assert!(
        icon_of(&bricks(&[([0; 3], 40)]))
            .pixels()
            .filter(|pixel| (50..255).contains(&pixel[3]))
            .count()
            > 5000
    );
}

#[test]
fn each_of_the_twenty_parameters_changes_the_picture_and_a_stored_mesh_draws_as_made() {
    let (bench, model) = (Bench::new(), models::finishes());
    let scene = bench.scene(&model, "");
    let draw = |settings: &IconSettings| {
        icon::draw(
            &Subject::of_stored_model(&scene),
            settings,
            &Threads::new(1),
        )
        .unwrap()
    };
    let plain = draw(&IconSettings::default());
    assert!(difference(&plain, &icon_of(&model)) < 0.02);
    for (name, _) in ICON_PARAMETERS {
        let mut settings = IconSettings::default();
        // Clamped to the end of its range.
        settings.overlay(
            json!({ name: 1e9, "unknown": 1, "fill": if name == "fill" { json!(5) } else { json!("text") } })
                .as_object()
                .unwrap(),
        );
        assert!(difference(&plain, &draw(&settings)) > 0.1, "{name}");
    }
}
