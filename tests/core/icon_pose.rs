//! Which models are turned in their icons, and what keeps them from it.

use glam::Vec3;
use image::RgbaImage;
use serde_json::{Map, Value, json};
use ugc_core::fixtures::Kind;
use ugc_core::fixtures::models::{self, Builder};
use ugc_core::formats::lxfml::Model;
use ugc_core::formats::nif::Scene;
use ugc_core::geometry::Placement;
use ugc_core::icon::{self, Subject};
use ugc_core::settings::{ICON_PARAMETERS, IconSettings, Section};
use ugc_core::supervisor::Threads;

use crate::icon::{decode, difference};
use crate::support::{Bench, bricks, settings};

const RED: u32 = 21;

#[test]
fn long_and_flat_models_fill_more_of_the_picture() {
    for (name, model, least_gain) in [
        ("beam along X", row(20, [2, 0, 0]), 1.3),
        ("beam along Z", row(20, [0, 0, 2]), 1.5),
        ("tower", row(30, [0, 3, 0]), 1.5),
        ("floor", floor(), 1.7),
        ("wall seen edge on", wall_towards_the_camera(), 2.0),
    ] {
        let scene = scene_of(&model);
        let fitted = fill(&draw(&scene, &IconSettings::default()));
        let unfitted = fill(&draw(&scene, &settings("icon_fit_pose=0").icon));
        assert!(
            fitted > least_gain * unfitted,
            "the {name} fills {fitted}, and {unfitted} in the default pose"
        );
    }
}

#[test]
fn a_beam_is_not_shown_from_its_end() {
    let beam = draw(&scene_of(&row(20, [2, 0, 0])), &IconSettings::default());
    assert!(fill(&beam) < 0.2, "it fills {}", fill(&beam));
}

#[test]
fn ordinary_models_keep_the_default_pose() {
    for (name, model) in [
        ("house", models::house()),
        ("tree", models::tree()),
        ("truck", models::truck()),
        ("brick", row(1, [0; 3])),
        ("short column", row(6, [0, 3, 0])),
    ] {
        let scene = scene_of(&model);
        let unfitted = draw(&scene, &settings("icon_fit_pose=0").icon);
        assert!(draw(&scene, &IconSettings::default()) == unfitted, "{name}");
    }
}

#[test]
fn a_stored_mesh_is_turned_as_when_it_was_made() {
    let bench = Bench::new();
    let made = decode(&bench.make(&floor(), "").icon.png);
    let stored = draw(&bench.scene(&floor(), ""), &IconSettings::default());
    assert!(difference(&made, &stored) < 0.02);
}

#[test]
fn an_angle_in_the_settings_or_in_a_preset_is_kept() {
    let scene = scene_of(&floor());
    for name in ["yaw", "pitch", "modelYaw", "modelPitch", "modelRoll"] {
        let (_, key) = ICON_PARAMETERS.iter().find(|pair| pair.0 == name).unwrap();
        let angle = default_of(key) + 1.0;
        let wanted = draw(
            &scene,
            &settings(&format!("{key}={angle} icon_fit_pose=0")).icon,
        );

        let by_setting = settings(&format!("{key}={angle}")).icon;
        assert!(draw(&scene, &by_setting) == wanted, "{key}");

        let mut by_preset = IconSettings::default();
        assert!(by_preset.overlay(&from_the_editor(name, angle)), "{name}");
        assert!(draw(&scene, &by_preset) == wanted, "{name}");
    }
}

#[test]
fn a_preset_that_puts_the_default_angle_back_is_a_pose() {
    let scene = scene_of(&floor());
    let mut posed = settings("icon_pitch=-30").icon;
    assert!(posed.overlay(&from_the_editor("pitch", default_of("icon_pitch"))));
    assert!(draw(&scene, &posed) == draw(&scene, &settings("icon_fit_pose=0").icon));
    assert_ne!(posed.recipe(false), IconSettings::default().recipe(false));
}

#[test]
fn a_preset_that_only_changes_the_light_is_no_pose() {
    let scene = scene_of(&floor());
    let mut brighter = IconSettings::default();
    assert!(!brighter.overlay(&from_the_editor("exposure", 3.0)));
    assert!(draw(&scene, &brighter) == draw(&scene, &settings("icon_exposure=3").icon));
}

/// All twenty parameters, at their defaults but for one.
fn from_the_editor(changed: &str, value: f32) -> Map<String, Value> {
    let mut preset = Map::new();
    for (name, key) in ICON_PARAMETERS {
        preset.insert(name.into(), json!(default_of(key)));
    }
    preset.insert(changed.into(), json!(value));
    preset
}

fn default_of(key: &str) -> f32 {
    let declarations = IconSettings::default().declarations();
    let declaration = declarations.iter().find(|known| known.key == key);
    declaration.unwrap().default.parse().unwrap()
}

/// Of 2x2 bricks, each that many studs and plates from the one before.
fn row(count: i32, step: [i32; 3]) -> Model {
    let place = |index: i32| (step.map(|along| along * index), RED);
    bricks(&(0..count).map(place).collect::<Vec<_>>())
}

fn floor() -> Model {
    let mut builder = Builder::default();
    for x in [0, 8, 16] {
        for z in [0, 8] {
            builder.put(Kind::Plate, [8, 8], [x, 0, z], RED);
        }
    }
    builder.model
}

fn wall_towards_the_camera() -> Model {
    let mut builder = Builder::default();
    for course in 0..10 {
        for z in [0, 8] {
            builder.put(Kind::Brick, [1, 8], [0, 3 * course, z], RED);
        }
    }
    let turn = Placement::from_axis_angle(Vec3::Y, default_of("icon_yaw"), Vec3::ZERO);
    for part in &mut builder.model.parts {
        part.bones[0] = turn.after(&part.bones[0]);
    }
    builder.model
}

fn scene_of(model: &Model) -> Scene {
    Bench::new().scene(model, "lods=0 bake_ao=0")
}

fn draw(scene: &Scene, settings: &IconSettings) -> RgbaImage {
    icon::draw(&Subject::of_stored_model(scene), settings, &Threads::new(1)).unwrap()
}

/// The share of the picture that is covered.
fn fill(picture: &RgbaImage) -> f32 {
    let covered: f32 = picture.pixels().map(|pixel| f32::from(pixel[3])).sum();
    covered / 255.0 / picture.pixels().len() as f32
}
