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
        files.nif.checksum.md5, "f7aae2bae587af1d74e2aadb5fdf1906",
        "model.nif"
    );
    assert_eq!(
        files.icon.dds.checksum.md5, "cb1e775e552aff55f22ae56e3a66a367",
        "icon.dds"
    );
    assert_eq!(
        Checksum::of(&files.icon.png).md5,
        "d8e42cbb0dbddd35e41e4688636ee724",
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
        icon.dds.checksum.md5, "819a4362fd2fdfde99468dbbdd0eb228",
        "icon.dds"
    );
    assert_eq!(
        Checksum::of(&icon.png).md5,
        "57ef6f24d5447b31d030bc78db6198f4",
        "icon.png"
    );
}

#[test]
fn a_recipe_follows_just_the_settings_that_decide_its_file() {
    let mut settings = MakeSettings::default();
    settings.model.make_physics = true;
    settings.limits.max_model_bricks = 5;
    settings.icon.modular_icon_yaw = 7.0;
    assert_eq!(settings.mesh_recipe(), "0dcc509a6f75849b");
    assert_eq!(settings.icon.recipe(false), "6f067f89cc14862c");

    settings.finishes.satin_whiten = 12.5;
    settings.icon.icon_size = 64;
    assert_eq!(settings.mesh_recipe(), "2a801e7db88c1107");
    assert_eq!(settings.icon.recipe(true), "14fbdf3a7d05edcb");
}
