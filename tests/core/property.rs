//! Properties: poses, the client's prebuilt models and plots, merged files, and the picture.

use std::fs;

use glam::{Mat3, Vec3};
use image::RgbaImage;
use proptest::prelude::*;
use serde_json::Value;
use tempfile::TempDir;
use ugc_core::client::Client;
use ugc_core::fixtures::{self, furniture, models};
use ugc_core::formats::glb::Assembly;
use ugc_core::formats::lxfml::{self, Merger};
use ugc_core::formats::{fdb, nif, sd0};
use ugc_core::geometry::{Bounds, Placement, area_normal};
use ugc_core::make;
use ugc_core::property::{Catalog, Flaw, NoBricks, Plot, SavedPose, Stage, marker};
use ugc_core::supervisor::Threads;

use crate::requirements::{real_data, seeded};
use crate::support::{Bench, bricks, inflate, settings};

const MAX_BYTES: usize = 32 << 20;
const RED: u32 = 21;
const BLUE: u32 = 23;

fn pose(position: [f64; 3], rotation: [f64; 4]) -> SavedPose {
    SavedPose { position, rotation }
}

fn catalog_of(client: &Client) -> Catalog {
    let database = client.read("cdclient.fdb").unwrap().unwrap();
    Catalog::read(|table, columns| fdb::select(&database, table, columns)).unwrap()
}

#[test]
fn a_model_is_turned_by_its_quaternion_of_any_length_and_then_moved() {
    let quarter_turn = pose([-24.0, 432.96, -72.0], [0.0, 3.0, 0.0, 3.0]);
    let placed = quarter_turn
        .placement()
        .unwrap()
        .apply(Vec3::new(6.4, 0.0, 4.8));
    assert!(
        placed.abs_diff_eq(Vec3::new(-19.2, 432.96, -78.4), 1e-4),
        "{placed}"
    );
    assert_eq!(quarter_turn.flaw(), None);
}

#[test]
fn a_useless_rotation_means_no_turn_and_a_useless_position_no_place() {
    for (rotation, flaw) in [
        ([0.0; 4], Flaw::ZeroRotation),
        ([0.0, f64::NAN, 0.0, 1.0], Flaw::RotationNotFinite),
        ([f64::MAX, 0.0, 0.0, 1.0], Flaw::RotationNotFinite),
    ] {
        let saved = pose([1.0, 2.0, 3.0], rotation);
        assert_eq!(saved.flaw(), Some(flaw));
        assert_eq!(
            saved.placement(),
            Some(Placement::at(Vec3::new(1.0, 2.0, 3.0)))
        );
    }
    for x in [f64::NAN, f64::INFINITY, -3e38] {
        let saved = pose([x, 0.0, 0.0], [0.0, 0.0, 0.0, 1.0]);
        assert_eq!(saved.flaw(), Some(Flaw::NoPosition));
        assert_eq!(saved.placement(), None);
    }
}

proptest! {
    #![proptest_config(seeded(256))]

    #[test]
    fn any_pose_gives_a_pure_turn_or_nothing(rotation in prop::array::uniform4(prop::num::f64::ANY)) {
        let linear = pose([0.0; 3], rotation).placement().unwrap().linear;
        prop_assert!((linear * linear.transpose()).abs_diff_eq(Mat3::IDENTITY, 1e-5));
        prop_assert!(linear.determinant() > 0.0);
    }

    #[test]
    fn any_outline_gives_a_ground_of_finite_numbers(path in "(-?[0-9]{1,2} |nan |1e30 |x ){0,24}") {
        for mesh in Plot::parse(&path).map(|plot| plot.ground()).unwrap_or_default().meshes {
            prop_assert!(mesh.shape.normals.iter().all(|normal| normal.is_normalized()));
            prop_assert!(mesh.shape.positions.iter().all(|position| position.is_finite()));
        }
    }
}

/// Positive if the triangles enclose a space and face out of it.
fn volume(scene: &nif::Scene) -> f32 {
    let shape = &scene.meshes[0].shape;
    let middle = shape.bounds().centre();
    let corner = |vertex: u16| shape.positions[usize::from(vertex)] - middle;
    let cones = shape.triangles.iter().map(|triangle| {
        let corners = triangle.map(corner);
        area_normal(corners).dot(corners[0]) / 6.0
    });
    cones.sum()
}

#[test]
fn the_ground_has_the_outline_and_lies_just_under_the_models_whichever_way_it_runs() {
    let corners = [
        "0 433.3 0",
        "4 433.3 0",
        "4 433.3 2",
        "2 433.3 2",
        "2 433.3 4",
        "0 433.3 4",
    ];
    let backwards: Vec<&str> = corners.into_iter().rev().collect();
    for path in [corners.join(" "), backwards.join("  \r\n")] {
        let ground = Plot::parse(&path).unwrap().ground();
        let shape = &ground.meshes[0].shape;
        assert!((shape.bounds().max.y - 432.94).abs() < 1e-3);
        // An area of 12 and a thickness of 1.5, less the cone on the underside, which is not drawn.
        assert!(
            (volume(&ground) - (18.0 - 3.0)).abs() < 1e-2,
            "{}",
            volume(&ground)
        );
    }
    assert!(volume(&marker()) > 0.0);
    for path in ["", "1 2 3", "0 0 0 1 0 0 1 0", "0 0 0 1 0 0 one 0 1"] {
        assert_eq!(Plot::parse(path), None, "{path}");
    }
}

#[test]
fn prebuilt_models_are_found_in_a_loose_and_in_a_packed_client() {
    let mut files = fixtures::client_files();
    // Another model of the same name, which lies further from the mesh.
    files.push(("brickmodels/tree.lxfml".into(), b"<LXFML/>".into()));
    for files in [fixtures::packed(&files), files] {
        let folder = TempDir::new().unwrap();
        fixtures::write_files(folder.path(), &files).unwrap();
        let client = Client::open(folder.path()).unwrap();
        let catalog = catalog_of(&client);

        let parts_of = |lot| {
            let source = catalog.lxfml(&client, lot).unwrap();
            lxfml::read(&source, MAX_BYTES).unwrap().parts.len()
        };
        assert_eq!(parts_of(furniture::TREE), models::tree().parts.len());
        assert_eq!(
            [furniture::LAMP, furniture::BENCH, furniture::FENCE].map(parts_of),
            [8, 4, 6]
        );
        let statue = catalog.lxfml(&client, furniture::STATUE).unwrap_err();
        assert!(statue.to_string().contains("statue.lxfml"), "{statue}");
        assert!(matches!(
            catalog.lxfml(&client, 1),
            Err(NoBricks::UnknownLot)
        ));
        assert!(catalog.plot(1150).is_some());
        assert!(catalog.plot(1151).is_none());
    }
}

fn merge(models: &[(&[u8], Placement)]) -> String {
    let mut merger = Merger::default();
    let mut document = Merger::HEAD.to_owned();
    for (blob, placement) in models {
        document += &merger
            .add(blob, MAX_BYTES, placement, &Threads::new(1))
            .unwrap();
    }
    document + Merger::TAIL
}

#[test]
fn merging_moves_every_bone_and_keeps_bricks_whole_with_their_decorations() {
    let hinge = r#"<LXFML><Bricks><Brick refID="0" designID="73983">
        <Part refID="0" designID="2429" materials="21" decoration='a"b'>
          <Bone refID="0" transformation="1,0,0,0,1,0,0,0,1,1,0,0"/></Part>
        <Part refID="1" designID="2430" materials="23,1">
          <Bone refID="1" transformation="1,0,0,0,1,0,0,0,1,2,0,0"/></Part>
        </Brick></Bricks></LXFML>"#;
    let version_4 = r#"<LXFML><Scene><Model><Group tx="5">
        <Part designID="3001" materialID="24" ty="1"/></Group></Model></Scene></LXFML>"#;
    let half_turn = pose([0.0, 400.0, 0.0], [0.0, 1.0, 0.0, 0.0])
        .placement()
        .unwrap();
    let merged = merge(&[
        (&sd0::write(hinge.as_bytes()), half_turn),
        (hinge.as_bytes(), Placement::IDENTITY),
        (version_4.as_bytes(), half_turn),
    ]);

    let parts = lxfml::read(merged.as_bytes(), MAX_BYTES).unwrap().parts;
    let found: Vec<_> = parts
        .iter()
        .map(|part| {
            (
                part.design,
                part.material(0),
                part.bones[0].translation.to_array(),
            )
        })
        .collect();
    let expected = [
        (2429, 21, [-1.0, 400.0, 0.0]),
        (2430, 23, [-2.0, 400.0, 0.0]),
        (2429, 21, [1.0, 0.0, 0.0]),
        (2430, 23, [2.0, 0.0, 0.0]),
        (3001, 24, [-5.0, 401.0, 0.0]),
    ];
    assert_eq!(found, expected);
    assert!(
        merged.contains(r#"<Brick refID="1" designID="73983"><Part refID="2""#),
        "{merged}"
    );
    assert!(merged.contains(r#"decoration="a&quot;b""#), "{merged}");
}

#[test]
fn an_assembled_file_is_as_long_as_its_head_says_and_has_each_mesh_once() {
    let bench = Bench::new();
    let scenes = [models::truck(), models::finishes()].map(|model| bench.scene(&model, ""));
    let mut assembly = Assembly::default();
    for scene in &scenes {
        let mesh = assembly.add_mesh(scene).unwrap();
        assembly.add_node("here".into(), mesh, &Placement::IDENTITY);
        assembly.add_node("there".into(), mesh, &Placement::at(Vec3::X));
    }
    assert!(assembly.add_mesh(&nif::Scene::default()).is_err());
    let mut file = assembly.into_head(&Threads::new(1)).unwrap();
    let head_bytes = file.len();
    for scene in &scenes {
        file.extend(Assembly::content_of(scene, &Threads::new(1)).unwrap());
    }

    assert_eq!(file[8..12], (file.len() as u32).to_le_bytes());
    let json: Value = serde_json::from_slice(&file[20..head_bytes - 8]).unwrap();
    assert_eq!(json["nodes"].as_array().unwrap().len(), 4);
    assert_eq!(json["meshes"].as_array().unwrap().len(), 2);
    let number = |value: &Value| value.as_u64().unwrap() as usize;
    let accessor = number(&json["meshes"][1]["primitives"][0]["attributes"]["POSITION"]);
    let view = number(&json["accessors"][accessor]["bufferView"]);
    let start = head_bytes + number(&json["bufferViews"][view]["byteOffset"]);
    let positions: &[u8] = bytemuck::cast_slice(&scenes[1].meshes[0].shape.positions);
    assert!(file[start..].starts_with(positions));
}

/// A brick of that colour at each place.
fn picture(bench: &Bench, groups: &[(u32, &[Vec3])], plot: Option<&Plot>) -> RgbaImage {
    const BYTES_OF_A_BRICK: u64 = 100_000;
    let copies: usize = groups.iter().map(|(_, places)| places.len()).sum();
    let mut stage = Stage::new(copies as u64 * BYTES_OF_A_BRICK, 0);
    for &(color, places) in groups {
        let nif = inflate(&bench.make(&bricks(&[([0; 3], color)]), "").nif.gzip);
        let placements: Vec<Placement> = places.iter().copied().map(Placement::at).collect();
        stage
            .add_model(&nif, BYTES_OF_A_BRICK, &placements, &Threads::new(1))
            .unwrap();
    }
    assert!(stage.memory_bytes() < 110 << 20);
    stage.draw(plot, &Threads::new(1)).unwrap()
}

/// The columns of the pixels in which one channel outweighs the others.
fn columns_of(picture: &RgbaImage, channel: usize) -> Vec<u32> {
    let outweighs = |color: [u8; 4]| {
        let others = (0..3)
            .filter(|&other| other != channel)
            .map(|other| color[other]);
        color[3] == 255 && color[channel].saturating_sub(25) > others.max().unwrap()
    };
    let pixels = picture.enumerate_pixels();
    pixels
        .filter(|(_, _, color)| outweighs(color.0))
        .map(|(x, _, _)| x)
        .collect()
}

#[test]
fn the_picture_shows_each_model_in_its_place_on_the_ground_and_leaves_strays_out() {
    let bench = Bench::new();
    let catalog = catalog_of(bench.library.client());
    let left = Vec3::new(-6.0, furniture::GROUND, 0.0);
    let right = Vec3::new(6.0, furniture::GROUND, 0.0);
    let shown = picture(
        &bench,
        &[(RED, &[left]), (BLUE, &[right])],
        catalog.plot(1150),
    );
    let [red, green, blue] = [0, 1, 2].map(|channel| columns_of(&shown, channel));
    assert_eq!(shown.dimensions(), (Stage::WIDTH, Stage::HEIGHT));
    assert!(red.len() > 2000 && red.iter().all(|&x| x < Stage::WIDTH / 2));
    assert!(blue.len() > 2000 && blue.iter().all(|&x| x > Stage::WIDTH / 2));
    assert!(green.len() > 100_000, "{}", green.len());

    let with_stray = [(RED, &[left, Vec3::ZERO][..]), (BLUE, &[right])];
    assert!(picture(&bench, &with_stray, catalog.plot(1150)) == shown);
    assert!(columns_of(&picture(&bench, &[], catalog.plot(1150)), 1).len() > 100_000);
    assert!(
        picture(&bench, &[], None)
            .pixels()
            .all(|pixel| pixel[3] == 0)
    );
}

#[test]
fn twenty_thousand_models_all_show_within_the_same_memory() {
    let grid = |x: f32| -> Vec<Vec3> {
        let place = |index: u32| Vec3::new(x + (index % 100) as f32, 0.0, (index / 100) as f32);
        (0..10_000).map(place).collect()
    };
    let shown = picture(
        &Bench::new(),
        &[(RED, &grid(0.0)), (BLUE, &grid(100.0))],
        None,
    );
    assert!(columns_of(&shown, 0).len() > 30_000);
    assert!(columns_of(&shown, 2).len() > 30_000);
}

#[test]
fn the_sample_property_has_the_bounds_that_an_independent_reader_gives() {
    let Some(data) = real_data() else { return };
    let bench = Bench::real(&data);
    let read = |name: &str| fs::read_to_string(data.join("samples/property").join(name)).unwrap();
    let (contents, expected) = (read("contents.csv"), read("expected.tsv"));
    let bounds_of = |source: &[u8], placement: Placement| {
        let nif = make::as_built(&bench.library, source, 1, &settings(""), &Threads::new(1));
        let meshes = nif::read(&nif.unwrap(), 0).unwrap().meshes;
        let points = meshes.iter().flat_map(|mesh| &mesh.shape.positions);
        Bounds::of(points.map(|&point| placement.apply(point)))
    };

    let mut compared = 0;
    for (row, wanted) in contents.lines().zip(expected.lines()).skip(1) {
        let row: Vec<&str> = row.split(',').collect();
        let wanted: Vec<&str> = wanted.split('\t').collect();
        let Ok(source) = fs::read(data.join(row[18])) else {
            continue;
        };
        let number = |index: usize| row[index].parse().unwrap();
        let placement = pose([4, 5, 6].map(number), [7, 8, 9, 10].map(number))
            .placement()
            .unwrap();
        let corner =
            |indices: [usize; 3]| Vec3::from(indices.map(|at| wanted[at].parse().unwrap()));

        let merged = merge(&[(&source, placement)]);
        for found in [
            bounds_of(&source, placement),
            bounds_of(merged.as_bytes(), Placement::IDENTITY),
        ] {
            assert!(
                found.min.abs_diff_eq(corner([2, 3, 4]), 0.003),
                "{wanted:?}: {found:?}"
            );
            assert!(
                found.max.abs_diff_eq(corner([5, 6, 7]), 0.003),
                "{wanted:?}: {found:?}"
            );
        }
        compared += 1;
    }
    assert_eq!(compared, 10);
}
