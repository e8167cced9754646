//! Against real bricks, models and game files, and the figures that other programs gave for them.

use std::fs;
use std::path::{Path, PathBuf};

use glam::Vec3;
use image::{RgbaImage, imageops};
use ugc_core::fixtures;
use ugc_core::formats::{dds, hkx, lxfml, nif};
use ugc_core::geometry::Bounds;
use ugc_core::icon::Subject;
use ugc_core::settings::{IconSettings, MakeSettings};
use ugc_core::supervisor::Threads;
use ugc_core::{mesh, physics};

use crate::icon::{decode, luma};
use crate::requirements::real_data;
use crate::support::{Bench, inflate};
use crate::{hkx_reader, support};

fn files(folder: &Path, extension: &str) -> Vec<PathBuf> {
    let mut found: Vec<PathBuf> = fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .filter(|path| path.extension().is_some_and(|own| own == extension))
        .collect();
    found.sort();
    assert!(!found.is_empty(), "{folder:?}");
    found
}

fn read_model(path: &Path) -> lxfml::Model {
    lxfml::read(&fs::read(path).unwrap(), 32 << 20).unwrap()
}

#[test]
fn counts_and_bounds_agree_with_an_independent_reader() {
    let Some(data) = real_data() else { return };
    let bench = Bench::real(&data);
    for line in fs::read_to_string(data.join("models/index.tsv"))
        .unwrap()
        .lines()
        .skip(1)
    {
        let [file, _, _, parts, missing, triangles, min, max, flex] =
            line.split('\t').collect::<Vec<_>>()[..]
        else {
            panic!("{line}")
        };
        let model = read_model(&data.join("models").join(file));
        let built = mesh::assemble(
            &bench.library,
            &model,
            0,
            &MakeSettings::default(),
            &Threads::new(1),
        )
        .unwrap();
        let listed: Vec<u32> = missing
            .split(',')
            .filter_map(|design| design.parse().ok())
            .collect();
        assert_eq!(model.parts.len().to_string(), parts, "{file}");
        assert_eq!(built.missing_designs, listed, "{file}");
        assert_eq!(
            built
                .bricks
                .iter()
                .map(|brick| brick.design.triangles_as_built)
                .sum::<usize>()
                .to_string(),
            triangles,
            "{file}"
        );
        if flex == "0" && parts != "0" {
            let bounds = Bounds::of(built.bricks.iter().flat_map(|brick| {
                brick
                    .design
                    .positions
                    .iter()
                    .map(|position| brick.placement.apply(*position))
            }));
            let corner = |text: &str| {
                Vec3::from_slice(
                    &text
                        .split(',')
                        .map(|number| number.parse().unwrap())
                        .collect::<Vec<f32>>(),
                )
            };
            assert!(
                bounds.min.abs_diff_eq(corner(min), 2e-3)
                    && bounds.max.abs_diff_eq(corner(max), 2e-3),
                "{file}: {bounds:?}"
            );
        }
    }
}

/// The outline, cropped to its bounds and scaled to a fixed square.
fn outline(picture: &RgbaImage) -> Vec<bool> {
    let bounds = Bounds::of(
        picture
            .enumerate_pixels()
            .filter(|(_, _, pixel)| pixel[3] > 127)
            .map(|(x, y, _)| Vec3::new(x as f32, y as f32, 0.0)),
    );
    let cropped = imageops::crop_imm(
        picture,
        bounds.min.x as u32,
        bounds.min.y as u32,
        bounds.size().x as u32 + 1,
        bounds.size().y as u32 + 1,
    )
    .to_image();
    imageops::resize(&cropped, 96, 96, imageops::FilterType::Triangle)
        .pixels()
        .map(|pixel| pixel[3] > 127)
        .collect()
}

#[test]
fn icons_have_lu_toolboxs_pose_and_the_games_brightness() {
    let Some(data) = real_data() else { return };
    let (bench, mut lumas) = (Bench::real(&data), Vec::new());
    for reference in files(&data.join("reference"), "png") {
        let name = Path::new(reference.file_name().unwrap()).with_extension("lxfml");
        let source = ["bench", "forms"]
            .iter()
            .find_map(|folder| fs::read(data.join("models").join(folder).join(&name)).ok())
            .unwrap();
        let ours = decode(&bench.try_make(&source, "lods=0").unwrap().icon.png);
        let pairs: Vec<(bool, bool)> = outline(&ours)
            .into_iter()
            .zip(outline(&decode(&fs::read(&reference).unwrap())))
            .collect();
        let overlap = pairs.iter().filter(|(a, b)| a & b).count() as f32
            / pairs.iter().filter(|(a, b)| a | b).count() as f32;
        println!("{name:?}: overlap {overlap:.2}, luma {:.0}", luma(&ours));
        assert!(overlap >= 0.7, "{name:?} overlaps by {overlap}");
        lumas.push(luma(&ours));
    }
    let mean = lumas.iter().sum::<f32>() / lumas.len() as f32;
    assert!((100.0..=140.0).contains(&mean), "{lumas:?}");
}

#[test]
fn the_games_own_meshes_and_textures_read_and_draw() {
    let Some(data) = real_data() else { return };
    // The triangles of the nearest level, as PyFFI 2.2.3 counts them.
    let expected = [985, 546, 3733, 570, 1980, 880];
    let paths = [
        files(&data.join("samples/game-models"), "nif"),
        files(&data.join("samples/nif"), "nif"),
    ]
    .concat();
    assert_eq!(paths.len(), expected.len());
    for (path, triangles) in paths.iter().zip(expected) {
        let scene = nif::read(&fs::read(path).unwrap(), 0).unwrap();
        assert_eq!(
            (
                scene
                    .meshes
                    .iter()
                    .map(|mesh| mesh.shape.triangles.len())
                    .sum::<usize>(),
                &scene.notes[..]
            ),
            (triangles, &[][..]),
            "{path:?}"
        );
        let picture = ugc_core::icon::draw(
            &Subject::of_stored_model(&scene),
            &IconSettings::default(),
            &Threads::new(1),
        )
        .unwrap();
        assert!(
            picture.pixels().filter(|pixel| pixel[3] > 0).count() > 2000,
            "{path:?}"
        );
    }
    for path in files(&data.join("samples/dds"), "dds") {
        assert!(
            luma(&dds::read(&fs::read(&path).unwrap()).unwrap()) > 20.0,
            "{path:?}"
        );
    }
}

const REFERENCE_PHYSICS: [&str; 7] = [
    "roses",
    "dynamiteplunger",
    "burger",
    "turtle",
    "gooble",
    "fountain",
    "cage",
];

#[test]
fn the_games_physics_files_rewrite_byte_for_byte_and_pass_our_tree_check() {
    let Some(data) = real_data() else { return };
    for name in REFERENCE_PHYSICS {
        let file = fs::read(data.join(format!("hkx/{name}.hkx"))).unwrap();
        let bodies = hkx_reader::bodies(&file);
        bodies.iter().for_each(hkx_reader::check_mopp);
        let rewritten = hkx::write(&bodies);
        assert_eq!(
            (
                rewritten
                    .iter()
                    .zip(&file)
                    .position(|(ours, theirs)| ours != theirs),
                rewritten.len()
            ),
            (None, file.len()),
            "{name}"
        );
    }
}

#[test]
fn the_games_boxes_are_among_ours() {
    let Some(data) = real_data() else { return };
    let primitives = files(&data.join("hkx/Primitives"), "xml");
    // Only the collision is at hand for some of these designs, so each gets a large plate for its mesh.
    let bench = Bench::with(|client| {
        let plate = format!(
            "brickprimitives/lod0/{}.g",
            fixtures::design_id(fixtures::Kind::Plate, 8, 8)
        );
        let plate = client
            .iter()
            .find(|(name, _)| *name == plate)
            .unwrap()
            .1
            .clone();
        client.extend(primitives.iter().map(|path| {
            (
                format!(
                    "brickprimitives/lod0/{}.g",
                    path.file_stem().unwrap().display()
                ),
                plate.clone(),
            )
        }));
        let entries = primitives
            .iter()
            .map(|path| {
                (
                    format!("Primitives/{}", path.file_name().unwrap().display()),
                    fs::read(path).unwrap(),
                )
            })
            .collect();
        support::replace(client, "brickdb.zip", Some(fixtures::zip(&entries)));
    });
    for name in &REFERENCE_PHYSICS[..6] {
        let model = read_model(&data.join(format!("hkx/{name}.lxfml")));
        let (ours, _) = physics::placed_boxes(
            &bench.library,
            &mesh::assemble(
                &bench.library,
                &model,
                0,
                &MakeSettings::default(),
                &Threads::new(1),
            )
            .unwrap()
            .bricks,
        );
        for real in hkx_reader::boxes(&hkx_reader::bodies(
            &fs::read(data.join(format!("hkx/{name}.hkx"))).unwrap(),
        )) {
            let is_among_ours = ours.iter().any(|own| {
                own.half_extents.abs_diff_eq(real.half_extents, 1e-4)
                    && own
                        .placement
                        .linear
                        .abs_diff_eq(real.placement.linear, 2e-3)
                    && own
                        .placement
                        .translation
                        .abs_diff_eq(real.placement.translation, 2e-3)
            });
            assert!(is_among_ours, "{name}: {real:?}");
        }
    }
}

#[test]
fn every_bench_model_gets_sound_trees_and_a_bent_part_a_box_for_each_stretch() {
    let Some(data) = real_data() else { return };
    let (bench, threads) = (Bench::real(&data), Threads::new(1));
    for path in files(&data.join("models/bench"), "lxfml") {
        let file = ugc_core::make::physics(
            &bench.library,
            &fs::read(path).unwrap(),
            &MakeSettings::default(),
            &threads,
        )
        .unwrap();
        hkx_reader::bodies(&inflate(&file.hkx.gzip))
            .iter()
            .for_each(hkx_reader::check_mopp);
    }
    let model = read_model(&data.join("models/forms/ldd43-flex.lxfml"));
    let mut bent = mesh::assemble(
        &bench.library,
        &model,
        0,
        &MakeSettings::default(),
        &threads,
    )
    .unwrap()
    .bricks;
    bent.retain(|brick| brick.bent);
    let (boxes, _) = physics::placed_boxes(&bench.library, &bent);
    assert!(
        bent.len() == 3
            && boxes.len() > 30
            && boxes
                .iter()
                .all(|found| found.half_extents.max_element() < 1.0),
        "{}",
        boxes.len()
    );
}
