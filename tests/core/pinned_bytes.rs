//! The same input gives the same bytes, on every platform and in every version.
//!
//! A world hands out a file's MD5 before an evicted file is made again, so a change to any of these
//! hashes is a change that players' clients notice. It goes with a new algorithm version in
//! `settings/recipe.rs`.

use glam::Vec3;
use ugc_core::fixtures::{CARS, models};
use ugc_core::formats::checksum::Checksum;
use ugc_core::formats::lxfml::Model;
use ugc_core::geometry::Placement;
use ugc_core::make::IconFiles;
use ugc_core::settings::MakeSettings;
use ugc_core::supervisor::Threads;

use crate::modular;
use crate::support::Bench;

/// A truck at an odd angle beside the stand of finishes. Colour variation, glass, glitter and
/// rotation between them call every function whose last bit a platform could choose.
fn model() -> Model {
    let beside = Placement::from_axis_angle(Vec3::new(0.2, 1.0, 0.1), 33.0, Vec3::X * 9.0);
    let mut model = models::finishes();
    for mut part in models::truck().parts {
        part.bones[0] = beside.after(&part.bones[0]);
        model.parts.push(part);
    }
    model
}

#[test]
fn a_models_files_have_the_pinned_hashes() {
    let changes = "make_physics=1 icon_model_yaw=10 icon_model_pitch=5 icon_model_roll=-3";
    let files = Bench::new().make(&model(), changes);
    assert_eq!(
        files.nif.checksum.md5, "13a62906c6586c033767585fb1cea7dc",
        "model.nif"
    );
    assert_eq!(
        files.icon.dds.checksum.md5, "824cd6b85669fcc45209d8a132479f0f",
        "icon.dds"
    );
    assert_eq!(
        Checksum::of(&files.icon.png).md5,
        "dce2015f338abf592c1075ee17690c75",
        "icon.png"
    );
    assert_eq!(
        files.hkx.unwrap().checksum.md5,
        "d65261f1986899316a62faf0e4a641d6",
        "model.hkx"
    );
}

#[test]
fn a_cars_icon_has_the_pinned_hashes() {
    let car = modular::assemble(&Bench::new(), CARS[0]).unwrap();
    let icon = IconFiles::of(&modular::draw(&car), &Threads::new(1)).unwrap();
    assert_eq!(
        icon.dds.checksum.md5, "d197cb773bc0c2faf6ed9c2b9558b3a2",
        "icon.dds"
    );
    assert_eq!(
        Checksum::of(&icon.png).md5,
        "14d94153b069e4cb3a926bcec0c5b9aa",
        "icon.png"
    );
}

#[test]
fn a_recipe_follows_just_the_settings_that_decide_its_file() {
    let mut settings = MakeSettings::default();
    settings.model.make_physics = true;
    settings.limits.max_model_bricks = 5;
    settings.icon.modular_icon_yaw = 7.0;
    assert_eq!(settings.mesh_recipe(), "6f067f89cc14862c");
    assert_eq!(settings.icon.recipe(false), "6f067f89cc14862c");

    settings.finishes.satin_whiten = 12.5;
    settings.icon.icon_size = 64;
    assert_eq!(settings.mesh_recipe(), "48ce9b218f914787");
    assert_eq!(settings.icon.recipe(true), "14fbdf3a7d05edcb");
}
