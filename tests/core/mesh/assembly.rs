//! How parts get their geometry and their place.

use glam::{Mat3, Vec3};
use ugc_core::fixtures::{self, Kind, design_id, models};
use ugc_core::formats::geometry;
use ugc_core::formats::lxfml::{self, Model, Part};
use ugc_core::geometry::{Bounds, Placement, area_normal};
use ugc_core::make::MakeError;

use super::{AS_BUILT, CLEAR, RED, first_mesh};
use crate::support::{Bench, area, bricks, opaque_triangles, replace};

#[test]
fn a_mirrored_or_distant_brick_comes_out_like_any_other() {
    let bench = Bench::new();
    let plain_area = checked_area_of_a_stack(&bench, Placement::IDENTITY);
    let mirrored = Placement {
        linear: Mat3::from_diagonal(Vec3::new(-1.0, 1.0, 1.0)),
        translation: Vec3::ZERO,
    };
    let distant = Placement::at(Vec3::new(50_000.0, 0.0, 50_000.0));
    for placement in [mirrored, distant] {
        let ratio = checked_area_of_a_stack(&bench, placement) / plain_area;
        assert!((ratio - 1.0).abs() < 0.005, "{ratio} at {placement:?}");
    }
}

/// The area that is kept of two stacked bricks at `placement`, whose top must face up. A clear
/// brick stays behind near the origin.
fn checked_area_of_a_stack(bench: &Bench, placement: Placement) -> f32 {
    let mut model = bricks(&[([0; 3], RED), ([0, 3, 0], RED), ([-50, 0, 0], CLEAR)]);
    for part in &mut model.parts[..2] {
        part.bones[0] = placement.after(&part.bones[0]);
    }
    let mut triangles = opaque_triangles(&bench.scene(&model, "lods=0"));
    // The faces that lie on each other touch the air with their very edge, so it is by chance that
    // a ray finds one.
    let is_in_joint = |corner: &Vec3| (corner.y - 0.96).abs() < 0.01;
    triangles.retain(|corners| !corners.iter().all(is_in_joint));
    let height = |corners: &[Vec3; 3]| Bounds::of(*corners).min.y;
    let highest = triangles
        .iter()
        .max_by(|a, b| height(a).total_cmp(&height(b)));
    let normal = area_normal(*highest.unwrap());
    assert!(normal.y > 0.0, "the top faces down at {placement:?}");
    area(&triangles)
}

#[test]
fn an_alias_finds_its_design_and_a_flex_part_bends_by_its_bones() {
    let first_bone = Placement {
        linear: Mat3::from_cols(Vec3::Y, Vec3::NEG_X, Vec3::Z),
        translation: Vec3::X * 10.0,
    };
    let second_bone = Placement::at(Vec3::new(10.0, 5.0, 0.0));
    let part = Part {
        design: 8,
        materials: vec![RED],
        bones: vec![first_bone, second_bone],
    };
    let model = Model { parts: vec![part] };
    let shape = first_mesh(&client_with_a_flex_rod(), &model, AS_BUILT).shape;
    assert_near(shape.positions[0], Vec3::new(10.0, 0.5, 0.0));
    assert_near(shape.normals[0], Vec3::NEG_X);
    assert_near(shape.positions[2], Vec3::new(10.0, 2.0, 0.0));
}

#[test]
fn a_flex_part_that_its_bones_would_tear_apart_stays_straight() {
    let far_bone = Placement::at(Vec3::Y * 500.0);
    let part = Part {
        design: 7,
        materials: vec![RED],
        bones: vec![Placement::IDENTITY, far_bone],
    };
    let model = Model { parts: vec![part] };
    let shape = first_mesh(&client_with_a_flex_rod(), &model, AS_BUILT).shape;
    assert_near(shape.positions[2], Vec3::new(0.0, 0.0, 2.0));
}

/// Its one design is 7, also called 8: a triangle whose tip follows two bones by halves. Its files'
/// names are in upper case.
fn client_with_a_flex_rod() -> Bench {
    const PRIMITIVE: &str = r#"<LEGOPrimitive>
        <Annotation aliases="7;8"/>
        <Flex><Bone angle="90" ay="1" tz="1"/><Bone tz="2"/></Flex>
    </LEGOPrimitive>"#;
    let rod = geometry::Surface {
        positions: vec![
            Vec3::new(0.0, 0.0, 0.5),
            Vec3::new(0.0, 0.1, 0.5),
            Vec3::new(0.0, 0.0, 2.0),
        ],
        normals: vec![Vec3::Y; 3],
        triangles: vec![[0, 1, 2]],
        weights: vec![vec![(0, 1.0)], vec![(0, 1.0)], vec![(0, 0.5), (1, 0.5)]],
    };
    let database = fixtures::zip(&vec![("PRIMITIVES/7.XML".into(), PRIMITIVE.into())]);
    Bench::with(|files| {
        files.retain(|(name, _)| !name.starts_with("brickprimitives"));
        files.push(("BrickPrimitives/LOD0/7.G".into(), geometry::write(&rod)));
        replace(files, "brickdb.zip", Some(database));
    })
}

#[track_caller]
fn assert_near(found: Vec3, expected: Vec3) {
    let is_near = found.abs_diff_eq(expected, 1e-4);
    assert!(is_near, "{found} is not {expected}");
}

#[test]
fn unknown_and_damaged_designs_are_skipped_and_limits_are_named() {
    let unknown = 3001;
    let damaged = design_id(Kind::Tile, 1, 1);
    let damaged_file = format!("brickprimitives/lod0/{damaged}.g");
    let bench = Bench::with(|files| replace(files, &damaged_file, Some(b"10GB".into())));
    let mut model = bricks(&[([0; 3], RED), ([4, 0, 0], RED), ([8, 0, 0], RED)]);
    model.parts[1].design = unknown;
    model.parts[2].design = damaged;
    let stats = bench.make(&model, "").stats;
    assert_eq!(stats.bricks, 3);
    assert_eq!(stats.missing_designs, [unknown, damaged]);
    assert!(stats.notes[0].contains("is damaged"), "{:?}", stats.notes);

    let failure = |model: &Model, changes: &str| {
        let result = bench.try_make(lxfml::write(model).as_bytes(), changes);
        result.err().expect("the model should be refused")
    };
    assert_eq!(
        failure(&model, "max_model_bricks=2"),
        MakeError::Input("the model has 3 bricks, more than max_model_bricks (2)".into())
    );
    let too_detailed = failure(&models::tree(), "max_model_triangles=1000").to_string();
    assert!(
        too_detailed.ends_with("more than max_model_triangles (1000)"),
        "{too_detailed}"
    );
    let only_unknown = Model {
        parts: vec![model.parts[1].clone()],
    };
    assert_eq!(
        failure(&only_unknown, ""),
        MakeError::Input("the client has no geometry for any of the model's designs (3001)".into())
    );
    assert_eq!(failure(&Model::default(), ""), MakeError::NoBricks);
}
