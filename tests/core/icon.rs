//! The icon, and the measures of pictures that other tests use too.

use std::{env, fs};

use image::{Rgba, RgbaImage};
use serde_json::{Map, json};
use ugc_core::fixtures::Kind;
use ugc_core::fixtures::models::{self, Builder};
use ugc_core::formats::lxfml::Model;
use ugc_core::icon::{self, Subject};
use ugc_core::settings::{ICON_PARAMETERS, IconSettings};
use ugc_core::supervisor::Threads;

use crate::support::{Bench, bricks};

const WHITE: u32 = 1;
const RED: u32 = 21;
const BLACK: u32 = 26;
const CLEAR: u32 = 40;

#[test]
fn the_demo_models_look_as_reviewed() {
    assert_looks_like("house", &icon_of(&models::house()));
    assert_looks_like("tree", &icon_of(&models::tree()));
    assert_looks_like("truck", &icon_of(&models::truck()));
    assert_looks_like("finishes", &icon_of(&models::finishes()));
}

#[test]
fn white_bricks_keep_their_shape() {
    let model = bricks(&[([0; 3], WHITE), ([2, 0, 0], WHITE), ([0, 3, 0], WHITE)]);
    let picture = icon_of(&model);
    let mut greens: Vec<u8> = opaque_pixels(&picture).map(|[_, green, _]| green).collect();
    greens.sort_unstable();
    let percentile = |percent: usize| greens[greens.len() * percent / 100];
    assert!(percentile(97) < 254, "the bright faces are clipped");
    let contrast = percentile(95) - percentile(5);
    assert!(contrast > 40, "the faces differ by only {contrast}");
}

#[test]
fn black_bricks_show_on_a_dark_slot_and_keep_their_shape() {
    const DARK_SLOT: u8 = 30;
    let model = bricks(&[([0; 3], BLACK), ([2, 0, 0], BLACK), ([0, 3, 0], BLACK)]);
    // The second makes every colour pure black.
    for (changes, least_contrast) in [("lods=0", 18), ("lods=0 color_brightness=0", 10)] {
        let picture = decode(&Bench::new().make(&model, changes).icon.png);
        let mut greens: Vec<u8> = opaque_pixels(&picture).map(|[_, green, _]| green).collect();
        greens.sort_unstable();
        let percentile = |percent: usize| greens[greens.len() * percent / 100];
        let dark = percentile(15);
        let bright = percentile(95);
        assert!(dark >= DARK_SLOT + least_contrast, "{changes}: {dark}");
        assert!(bright - dark >= 12, "{changes}: from {dark} to {bright}");
        assert!(bright < 100, "{changes}: {bright} is not black");
    }
}

#[test]
fn a_brick_alone_has_no_seams() {
    for (kind, size) in [
        (Kind::Brick, [4, 2]),
        (Kind::Plate, [4, 4]),
        (Kind::Slope, [2, 2]),
        (Kind::Round, [1, 1]),
    ] {
        let mut builder = Builder::default();
        builder.put(kind, size, [0; 3], RED);
        for pitch in [19.54, 45.0, 70.0] {
            let pixels = pixels_on_seams(&builder.model, pitch);
            assert_eq!(pixels, 0, "{kind:?} from a pitch of {pitch}");
        }
    }
}

#[test]
fn bricks_that_meet_in_one_plane_have_a_seam() {
    for second in [[2, 0, 0], [0, 3, 0]] {
        let pixels = pixels_on_seams(&bricks(&[([0; 3], RED), (second, RED)]), 19.54);
        assert!(pixels > 40, "{pixels} with a brick at {second:?}");
    }
}

/// Those that change when the same shapes are not taken for bricks.
fn pixels_on_seams(model: &Model, pitch: f32) -> usize {
    let scene = Bench::new().scene(model, "lods=0");
    let settings = IconSettings {
        icon_pitch: pitch,
        icon_fit_pose: false,
        ..IconSettings::default()
    };
    let mut subject = Subject::of_stored_model(&scene);
    let with_seams = icon::draw(&subject, &settings, &Threads::new(1)).unwrap();
    subject.is_made_of_bricks = false;
    let without = icon::draw(&subject, &settings, &Threads::new(1)).unwrap();
    let pairs = with_seams.pixels().zip(without.pixels());
    pairs.filter(|(one, other)| one != other).count()
}

#[test]
fn a_far_loose_brick_does_not_shrink_the_model() {
    let alone = icon_of(&models::truck());
    for far in [[200, 0, 0], [-62_500, 9, 30_000]] {
        let mut model = models::truck();
        model.parts.extend(bricks(&[(far, RED)]).parts);
        let difference = difference(&icon_of(&model), &alone);
        assert!(difference < 0.5, "{difference} with a brick at {far:?}");
    }
}

#[test]
fn what_is_behind_glass_shows_and_glass_alone_is_drawn() {
    let behind_white = red_pixels_behind(WHITE);
    assert!(behind_white < 20, "{behind_white} red pixels");
    let behind_glass = red_pixels_behind(CLEAR);
    assert!(behind_glass > 300, "{behind_glass} red pixels");

    let glass = icon_of(&bricks(&[([0; 3], CLEAR)]));
    let alphas = glass.pixels().map(|&Rgba([.., alpha])| alpha);
    let translucent = alphas.filter(|alpha| (50..255).contains(alpha)).count();
    assert!(translucent > 5000, "{translucent} translucent pixels");
}

/// How much shows of a red brick that others of that colour cover on all the camera's sides.
fn red_pixels_behind(color: u32) -> usize {
    let picture = icon_of(&bricks(&[
        ([0; 3], RED),
        ([2, 0, 0], color),
        ([0, 0, 2], color),
        ([2, 0, 2], color),
        ([0, 3, 0], color),
    ]));
    let is_red = |&&Rgba([red, _, blue, _]): &&Rgba<u8>| red > blue.saturating_add(40);
    picture.pixels().filter(is_red).count()
}

#[test]
fn each_of_the_twenty_parameters_changes_the_picture_and_a_stored_mesh_draws_as_made() {
    let model = models::finishes();
    let scene = Bench::new().scene(&model, "");
    let subject = Subject::of_stored_model(&scene);
    let draw = |settings: &IconSettings| icon::draw(&subject, settings, &Threads::new(1)).unwrap();
    let plain = draw(&IconSettings::default());
    assert!(plain == icon_of(&model), "the stored mesh draws otherwise");

    for (name, _) in ICON_PARAMETERS {
        let mut preset = Map::new();
        // The first two are ignored, and the last is clamped to the end of its range.
        preset.insert("unknown".into(), json!(1));
        preset.insert("fill".into(), json!("text"));
        preset.insert(name.into(), json!(1e9));
        let mut settings = IconSettings::default();
        settings.overlay(&preset);
        assert!(difference(&plain, &draw(&settings)) > 0.1, "{name}");
    }
}

fn icon_of(model: &Model) -> RgbaImage {
    decode(&Bench::new().make(model, "lods=0").icon.png)
}

pub fn decode(png: &[u8]) -> RgbaImage {
    image::load_from_memory(png).unwrap().into_rgba8()
}

/// Holds the picture to one that somebody has looked at. `UGC_BLESS=1` replaces that one, but never
/// in CI.
pub fn assert_looks_like(name: &str, picture: &RgbaImage) {
    let path = format!("{}/tests/core/icons/{name}.png", env!("CARGO_MANIFEST_DIR"));
    if env::var_os("UGC_BLESS").is_some() && env::var_os("CI").is_none() {
        picture.save(&path).unwrap();
    }
    let reviewed = decode(&fs::read(path).unwrap());
    let difference = difference(picture, &reviewed);
    assert!(
        difference < 0.8,
        "the icon of {name} differs by {difference}"
    );
}

/// The mean difference of all channels, premultiplied, in steps of a byte.
pub fn difference(first: &RgbaImage, second: &RgbaImage) -> f32 {
    let channels = premultiplied_channels(first).zip(premultiplied_channels(second));
    let total: f32 = channels.map(|(a, b)| (a - b).abs()).sum();
    total / first.len() as f32
}

/// The mean brightness of the opaque pixels, 0 to 255, with the weights of ITU-R BT.709.
pub fn luma(picture: &RgbaImage) -> f32 {
    let mut lumas = Vec::new();
    for pixel in opaque_pixels(picture) {
        let [red, green, blue] = pixel.map(f32::from);
        lumas.push(0.2126 * red + 0.7152 * green + 0.0722 * blue);
    }
    lumas.iter().sum::<f32>() / lumas.len() as f32
}

fn premultiplied_channels(picture: &RgbaImage) -> impl Iterator<Item = f32> {
    picture
        .pixels()
        .flat_map(|&Rgba([red, green, blue, alpha])| {
            [red, green, blue, 255].map(|channel| f32::from(channel) * f32::from(alpha) / 255.0)
        })
}

/// Their red, green and blue.
fn opaque_pixels(picture: &RgbaImage) -> impl Iterator<Item = [u8; 3]> {
    picture.pixels().filter_map(|pixel| match *pixel {
        Rgba([red, green, blue, 255]) => Some([red, green, blue]),
        _ => None,
    })
}
