//! Against real bricks, models and game files, and the figures that other programs gave for them.

use std::fs;
use std::path::{Path, PathBuf};

use glam::Vec3;
use image::imageops::{self, FilterType};
use image::{Rgba, RgbaImage};
use ugc_core::fixtures::{self, Files, Kind};
use ugc_core::formats::brickdb::CollisionBox;
use ugc_core::formats::lxfml::{self, Model};
use ugc_core::formats::{dds, hkx, nif};
use ugc_core::geometry::Bounds;
use ugc_core::icon::{self, Subject};
use ugc_core::mesh::{self, Assembly, Brick};
use ugc_core::settings::{IconSettings, MakeSettings};
use ugc_core::supervisor::Threads;
use ugc_core::{make, physics};

use crate::hkx_reader;
use crate::icon::{decode, luma};
use crate::requirements::real_data;
use crate::support::{Bench, inflate, replace};

/// Sorted, and never empty.
fn files(folder: &Path, extension: &str) -> Vec<PathBuf> {
    let mut found = Vec::new();
    for entry in fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        if path.extension().is_some_and(|own| own == extension) {
            found.push(path);
        }
    }
    found.sort();
    assert!(!found.is_empty(), "{folder:?} holds no .{extension} file");
    found
}

fn read_model(path: &Path) -> Model {
    lxfml::read(&fs::read(path).unwrap(), 32 << 20).unwrap()
}

fn assemble<'a>(bench: &Bench, model: &'a Model) -> Assembly<'a> {
    let settings = MakeSettings::default();
    mesh::assemble(&bench.library, model, 0, &settings, &Threads::new(1)).unwrap()
}

#[test]
fn counts_and_bounds_agree_with_an_independent_reader() {
    let Some(data) = real_data() else { return };
    let bench = Bench::real(&data);
    let index = fs::read_to_string(data.join("models/index.tsv")).unwrap();
    for line in index.lines().skip(1) {
        let columns: Vec<&str> = line.split('\t').collect();
        let [file, _, _, parts, missing, triangles, min, max, flex_parts] = columns[..] else {
            panic!("the index has a row of another form: {line}")
        };
        let model = read_model(&data.join("models").join(file));
        assert_eq!(model.parts.len().to_string(), parts, "{file}");

        let built = assemble(&bench, &model);
        let missing: Vec<u32> = missing
            .split(',')
            .filter_map(|id| id.parse().ok())
            .collect();
        assert_eq!(built.missing_designs, missing, "{file}");

        let counts = built
            .bricks
            .iter()
            .map(|brick| brick.design.triangles_as_built);
        assert_eq!(counts.sum::<usize>().to_string(), triangles, "{file}");

        if flex_parts == "0" && parts != "0" {
            let bounds = exact_bounds(&built.bricks);
            assert!(
                bounds.min.abs_diff_eq(parse_point(min), 2e-3),
                "{file}: {bounds:?}"
            );
            assert!(
                bounds.max.abs_diff_eq(parse_point(max), 2e-3),
                "{file}: {bounds:?}"
            );
        }
    }
}

fn exact_bounds(bricks: &[Brick]) -> Bounds {
    let mut bounds = Bounds::EMPTY;
    for brick in bricks {
        for &position in &brick.design.positions {
            bounds = bounds.with(brick.placement.apply(position));
        }
    }
    bounds
}

fn parse_point(text: &str) -> Vec3 {
    let numbers: Vec<f32> = text.split(',').map(|word| word.parse().unwrap()).collect();
    Vec3::from_slice(&numbers)
}

#[test]
fn icons_have_lu_toolboxs_pose_and_the_games_brightness() {
    let Some(data) = real_data() else { return };
    let bench = Bench::real(&data);
    let mut lumas = Vec::new();
    for reference in files(&data.join("reference"), "png") {
        let name = Path::new(reference.file_name().unwrap()).with_extension("lxfml");
        let source = fs::read(data.join("models/bench").join(&name))
            .or_else(|_| fs::read(data.join("models/forms").join(&name)))
            .unwrap();
        let ours = decode(&bench.try_make(&source, "lods=0").unwrap().icon.png);
        let theirs = decode(&fs::read(&reference).unwrap());
        let overlap = overlap(&outline(&ours), &outline(&theirs));
        println!("{name:?}: overlap {overlap:.2}, luma {:.0}", luma(&ours));
        assert!(overlap >= 0.7, "{name:?} overlaps by {overlap}");
        lumas.push(luma(&ours));
    }
    let mean = lumas.iter().sum::<f32>() / lumas.len() as f32;
    assert!((100.0..=140.0).contains(&mean), "{lumas:?}");
}

fn is_covered(&Rgba([_, _, _, alpha]): &Rgba<u8>) -> bool {
    alpha > 127
}

/// The outline, cropped to its bounds and scaled to a fixed square.
fn outline(picture: &RgbaImage) -> Vec<bool> {
    let mut bounds = Bounds::EMPTY;
    for (x, y, pixel) in picture.enumerate_pixels() {
        if is_covered(pixel) {
            bounds = bounds.with(Vec3::new(x as f32, y as f32, 0.0));
        }
    }
    let corner = bounds.min.as_uvec3();
    let size = bounds.size().as_uvec3() + 1;
    let cropped = imageops::crop_imm(picture, corner.x, corner.y, size.x, size.y).to_image();
    let scaled = imageops::resize(&cropped, 96, 96, FilterType::Triangle);
    scaled.pixels().map(is_covered).collect()
}

/// What both outlines cover, over what either does.
fn overlap(ours: &[bool], theirs: &[bool]) -> f32 {
    let pairs = ours.iter().zip(theirs);
    let both = pairs.clone().filter(|&(&a, &b)| a && b).count();
    let either = pairs.filter(|&(&a, &b)| a || b).count();
    both as f32 / either as f32
}

#[test]
fn the_games_own_meshes_and_textures_read_and_draw() {
    let Some(data) = real_data() else { return };
    // The triangles of the nearest level, as PyFFI 2.2.3 counts them.
    let expected_triangles = [985, 546, 3733, 570, 1980, 880];
    let mut paths = files(&data.join("samples/game-models"), "nif");
    paths.extend(files(&data.join("samples/nif"), "nif"));
    assert_eq!(paths.len(), expected_triangles.len());
    for (path, expected) in paths.iter().zip(expected_triangles) {
        let scene = nif::read(&fs::read(path).unwrap(), 0).unwrap();
        let triangles: usize = scene
            .meshes
            .iter()
            .map(|mesh| mesh.shape.triangles.len())
            .sum();
        assert_eq!(triangles, expected, "{path:?}");
        assert!(scene.notes.is_empty(), "{path:?}: {:?}", scene.notes);

        let subject = Subject::of_stored_model(&scene);
        let picture = icon::draw(&subject, &IconSettings::default(), &Threads::new(1)).unwrap();
        let drawn = picture.pixels().filter(|pixel| pixel[3] > 0).count();
        assert!(drawn > 2000, "{path:?} covers {drawn} pixels");
    }
    for path in files(&data.join("samples/dds"), "dds") {
        let texture = dds::read(&fs::read(&path).unwrap()).unwrap();
        assert!(luma(&texture) > 20.0, "{path:?} is black");
    }
}

/// The game's models whose boxes can be compared with ours.
const COMPARABLE_PHYSICS: [&str; 6] = [
    "roses",
    "dynamiteplunger",
    "burger",
    "turtle",
    "gooble",
    "fountain",
];

fn read_physics_file(data: &Path, name: &str) -> Vec<u8> {
    fs::read(data.join(format!("hkx/{name}.hkx"))).unwrap()
}

#[test]
fn the_games_physics_files_rewrite_byte_for_byte_and_pass_our_tree_check() {
    let Some(data) = real_data() else { return };
    for name in COMPARABLE_PHYSICS.into_iter().chain(["cage"]) {
        let file = read_physics_file(&data, name);
        let bodies = hkx_reader::bodies(&file);
        for body in &bodies {
            hkx_reader::check_mopp(body);
        }
        let rewritten = hkx::write(&bodies);
        let first_difference = rewritten
            .iter()
            .zip(&file)
            .position(|(ours, theirs)| ours != theirs);
        assert_eq!(first_difference, None, "{name}");
        assert_eq!(rewritten.len(), file.len(), "{name}");
    }
}

#[test]
fn the_games_boxes_are_among_ours() {
    let Some(data) = real_data() else { return };
    let primitives = files(&data.join("hkx/Primitives"), "xml");
    let bench = Bench::with(|client| use_primitives(client, &primitives));
    for name in COMPARABLE_PHYSICS {
        let model = read_model(&data.join(format!("hkx/{name}.lxfml")));
        let bricks = assemble(&bench, &model).bricks;
        let (ours, _) = physics::placed_boxes(&bench.library, &bricks);
        let bodies = hkx_reader::bodies(&read_physics_file(&data, name));
        for real in hkx_reader::boxes(&bodies) {
            assert!(
                ours.iter().any(|own| is_same_box(own, &real)),
                "{name}: {real:?}"
            );
        }
    }
}

/// Only the collision is at hand for some of these designs, so each gets a large plate for a mesh.
fn use_primitives(client: &mut Files, primitives: &[PathBuf]) {
    let plate_id = fixtures::design_id(Kind::Plate, 8, 8);
    let plate_name = format!("brickprimitives/lod0/{plate_id}.g");
    let (_, plate) = client
        .iter()
        .find(|(name, _)| *name == plate_name)
        .cloned()
        .unwrap();
    let mut database = Files::new();
    for path in primitives {
        let id = path.file_stem().unwrap().display();
        client.push((format!("brickprimitives/lod0/{id}.g"), plate.clone()));
        database.push((format!("Primitives/{id}.xml"), fs::read(path).unwrap()));
    }
    replace(client, "brickdb.zip", Some(fixtures::zip(&database)));
}

fn is_same_box(a: &CollisionBox, b: &CollisionBox) -> bool {
    a.half_extents.abs_diff_eq(b.half_extents, 1e-4)
        && a.placement.linear.abs_diff_eq(b.placement.linear, 2e-3)
        && a.placement
            .translation
            .abs_diff_eq(b.placement.translation, 2e-3)
}

#[test]
fn every_bench_model_gets_sound_trees_and_a_bent_part_a_box_for_each_stretch() {
    let Some(data) = real_data() else { return };
    let bench = Bench::real(&data);
    let settings = MakeSettings::default();
    for path in files(&data.join("models/bench"), "lxfml") {
        let source = fs::read(path).unwrap();
        let file = make::physics(&bench.library, &source, &settings, &Threads::new(1)).unwrap();
        for body in hkx_reader::bodies(&inflate(&file.hkx.gzip)) {
            hkx_reader::check_mopp(&body);
        }
    }

    let model = read_model(&data.join("models/forms/ldd43-flex.lxfml"));
    let mut bent = assemble(&bench, &model).bricks;
    bent.retain(|brick| brick.bent);
    assert_eq!(bent.len(), 3);
    let (boxes, _) = physics::placed_boxes(&bench.library, &bent);
    assert!(boxes.len() > 30, "there are only {} boxes", boxes.len());
    for stretch in boxes {
        assert!(stretch.half_extents.max_element() < 1.0, "{stretch:?}");
    }
}
