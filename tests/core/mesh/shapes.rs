//! How triangles are gathered into levels and shapes.

use ugc_core::fixtures::{Kind, models};
use ugc_core::formats::lxfml::{self, Model};
use ugc_core::make;
use ugc_core::supervisor::Threads;

use super::{AS_BUILT, CLEAR, RED};
use crate::support::{Bench, area, bricks, opaque_triangles, settings};

const BLUE: u32 = 23;
const BLACK: u32 = 26;

#[test]
fn levels_get_lu_toolboxs_ranges_and_a_missing_one_is_simplified() {
    let mut builder = models::Builder::default();
    builder.put(Kind::Wheel, [3, 1], [0; 3], BLACK);
    let bench = Bench::with(|files| files.retain(|(name, _)| !name.contains("lod2")));
    let boundaries = |changes: &str| {
        let levels = bench.make(&builder.model, changes).stats.lods;
        let mut distances: Vec<i32> = levels.iter().map(|level| level.near as i32).collect();
        distances.push(levels.last().unwrap().far as i32);
        distances
    };
    assert_eq!(boundaries("lods=2"), [0, 10_000]);
    assert_eq!(boundaries("lods=0,2"), [0, 100, 10_000]);
    assert_eq!(boundaries("lods=3,1,2"), [0, 100, 280, 10_000]);

    let levels = bench.make(&builder.model, "lod_source=client").stats.lods;
    let near_triangles = levels[0].opaque_before;
    let far_triangles = levels[1].opaque_before;
    assert!(far_triangles < near_triangles * 3 / 4, "{levels:?}");
}

#[test]
fn coplanar_faces_merge_only_where_the_colour_allows() {
    check_tops_of_a_row([RED, RED], 2);
    check_tops_of_a_row([RED, BLUE], 12);
}

/// Six bricks in alternating colours have their whole top, in that many triangles.
#[track_caller]
fn check_tops_of_a_row(colors: [u32; 2], expected_triangles: usize) {
    const BRICK_HEIGHT: f32 = 0.96;
    let places: Vec<_> = (0..6)
        .map(|index| ([2 * index, 0, 0], colors[index as usize % 2]))
        .collect();
    let scene = Bench::new().scene(&bricks(&places), "lods=0 color_variation=0 bake_ao=0");
    let mut tops = opaque_triangles(&scene);
    let is_on_top = |height: f32| (height - BRICK_HEIGHT).abs() < 1e-3;
    tops.retain(|corners| corners.iter().all(|corner| is_on_top(corner.y)));
    assert_eq!(tops.len(), expected_triangles);
    assert_eq!((area(&tops) * 100.0).round(), 1536.0);
}

#[test]
fn large_meshes_are_divided_and_glass_is_a_shape_for_each_brick() {
    let bench = Bench::new();
    let opaque = bench.make(&field(RED), AS_BUILT).stats.lods.remove(0);
    assert!(opaque.vertices > 65_535, "{opaque:?}");
    assert_eq!(opaque.shapes, 2);
    assert_eq!(opaque.opaque_after, opaque.opaque_before);

    let glass_shapes = |changes: &str| bench.scene(&field(CLEAR), changes).meshes.len();
    assert_eq!(glass_shapes("lods=0"), 400);
    assert_eq!(glass_shapes("lods=0 combine_transparent=1"), 2);
}

/// Twenty by twenty bricks that do not touch.
fn field(color: u32) -> Model {
    let places: Vec<_> = (0..400)
        .map(|index| ([index % 20 * 3, 0, index / 20 * 3], color))
        .collect();
    bricks(&places)
}

#[test]
fn any_number_of_threads_gives_the_same_bytes() {
    let source = lxfml::write(&models::town(500));
    let settings = settings("make_physics=1");
    let make_with = |thread_count: usize| {
        let bench = Bench::new();
        let threads = Threads::new(thread_count);
        make::model(&bench.library, source.as_bytes(), 5, &settings, &threads).unwrap()
    };
    let alone = make_with(1);
    let shared = make_with(5);
    assert!(alone.nif.gzip == shared.nif.gzip, "the NIF");
    assert!(alone.unlit_nif == shared.unlit_nif, "the unlit NIF");
    assert!(alone.icon.png == shared.icon.png, "the PNG");
    assert!(alone.icon.dds.gzip == shared.icon.dds.gzip, "the DDS");
    assert!(
        alone.hkx.unwrap().gzip == shared.hkx.unwrap().gzip,
        "the HKX"
    );
}
