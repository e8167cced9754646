//! Far levels, and the budget of triangles.

use glam::{Vec3, Vec4};
use proptest::prelude::*;
use ugc_core::fixtures::{Kind, models};
use ugc_core::formats::lxfml::Model;
use ugc_core::formats::nif;
use ugc_core::geometry::{Bounds, Placement, area_normal};
use ugc_core::make::ModelFiles;
use ugc_core::random::Random;
use ugc_core::stats::LevelStats;

use super::{CLEAR, RED};
use crate::costly::{CLEAR_GLITTER, baseplates, scattered};
use crate::rays::random_vector;
use crate::requirements::seeded;
use crate::support::{Bench, bricks, depths, inflate, opaque_triangles};

const SPARKLES: &str = "S79_GlitterSparkle_Model";

fn level(files: &ModelFiles, index: usize) -> nif::Scene {
    nif::read(&inflate(&files.nif.gzip), index).unwrap()
}

fn triangles(level: &LevelStats) -> usize {
    level.groups.values().sum()
}

fn glass_shapes(scene: &nif::Scene) -> usize {
    scene.meshes.iter().filter(|mesh| mesh.transparent).count()
}

fn mosaic() -> Model {
    let mut builder = models::Builder::default();
    for index in 0..900 {
        let color = [1, 21, 23, 24, 26][(index * index / 7 % 5) as usize];
        builder.put(Kind::Tile, [1, 1], [index % 30, 0, index / 30], color);
    }
    builder.model
}

#[test]
fn every_level_is_cheaper_than_the_one_before() {
    let bench = Bench::new();
    let one_brick = bricks(&[([0; 3], RED)]);
    for model in [models::house(), models::finishes(), mosaic(), one_brick] {
        for changes in [
            "lods=0,1,2,3",
            "lods=0,3",
            "lods=0,1,2,3 lod_distance_1=1 lod_distance_2=2 lod_distance_3=3",
            "lods=0,2,3 remove_hidden_faces=0 bake_ao=0",
        ] {
            let levels = bench.make(&model, changes).stats.lods;
            let counts: Vec<usize> = levels.iter().map(triangles).collect();
            assert!(counts.is_sorted_by(|a, b| a > b), "{changes}: {counts:?}");
            let coarsest = &levels[levels.len() - 1];
            assert!(coarsest.opaque_after > 0, "{changes}: {coarsest:?}");
            let share = coarsest.opaque_after as f32 / levels[0].opaque_after as f32;
            assert!(share <= 0.15, "{changes}: {counts:?}");
        }
    }
}

#[test]
fn a_far_level_has_few_triangles_and_shows_the_same_surfaces() {
    let bench = Bench::new();
    for model in [models::house(), models::tree(), models::truck()] {
        let files = bench.make(&model, "");
        let [near, far] = [0, 1].map(|index| opaque_triangles(&level(&files, index)));
        assert!(far.len() < near.len() / 2, "{} {}", far.len(), near.len());
        let moved = share_of_sight_lines_moved(&near, &far, 0.3);
        assert!(moved < 0.04, "{moved}");
    }
}

/// Of lines from all around that meet `before`, those that end further than `tolerance` from there
/// on `after`.
fn share_of_sight_lines_moved(before: &[[Vec3; 3]], after: &[[Vec3; 3]], tolerance: f32) -> f32 {
    let bounds = Bounds::of(before.iter().flatten().copied());
    let mut random = Random::new(3);
    let mut lines = 0;
    let mut moved = 0;
    for _ in 0..12 {
        let eye = bounds.centre() + random_vector(&mut random, 1.0).normalize() * 100.0;
        let targets =
            (0..500).map(|_| bounds.centre() + random_vector(&mut random, 0.5) * bounds.size());
        let directions: Vec<Vec3> = targets.map(|target| (target - eye).normalize()).collect();
        let both =
            depths(before, eye, &directions)
                .into_iter()
                .zip(depths(after, eye, &directions));
        for (depth_before, depth_after) in both.filter(|(depth, _)| *depth < 200.0) {
            lines += 1;
            moved += usize::from((depth_before - depth_after).abs() > tolerance);
        }
    }
    assert!(lines > 500, "only {lines} lines meet the model");
    moved as f32 / lines as f32
}

#[test]
fn a_mosaic_keeps_its_picture_at_the_far_level() {
    let files = Bench::new().make(&mosaic(), "");
    let [near, far] = [0, 1].map(|index| level(&files, index));
    let mut wrong_tiles = 0;
    for index in 0..900 {
        // A little off the middle, where two triangles meet.
        let middle = Vec3::new((index % 30) as f32 + 0.1, 0.0, (index / 30) as f32) * 0.8;
        let is_same =
            color_from_above(&near, middle).abs_diff_eq(color_from_above(&far, middle), 0.1);
        wrong_tiles += usize::from(!is_same);
    }
    assert_eq!(wrong_tiles, 0);
}

/// Of a corner of the first triangle that faces up and lies over the point.
fn color_from_above(scene: &nif::Scene, point: Vec3) -> Vec4 {
    for shape in scene.meshes.iter().map(|mesh| &mesh.shape) {
        for vertices in &shape.triangles {
            let [a, b, c] = vertices.map(|vertex| shape.positions[usize::from(vertex)]);
            let sides = [[a, b], [b, c], [c, a]];
            if sides
                .iter()
                .all(|&[from, to]| area_normal([from, to, point]).y > 0.0)
            {
                return shape.colors[usize::from(vertices[0])].into();
            }
        }
    }
    panic!("nothing lies over {point}")
}

#[test]
fn a_room_keeps_its_detail_only_if_a_camera_can_be_in_it_at_that_level() {
    let house = models::house();
    let mut with_far_brick = house.clone();
    let far_away = Placement::at(Vec3::X * 300.0);
    let mut brick = house.parts[0].clone();
    brick.bones[0] = far_away.after(&brick.bones[0]);
    with_far_brick.parts.push(brick);

    let bench = Bench::new();
    let floor_triangles = |model: &Model| {
        let far = opaque_triangles(&level(&bench.make(model, "bake_ao=0"), 1));
        let is_in_room = |corners: &&[Vec3; 3]| corners[0].distance(models::HOUSE_ROOM) < 2.0;
        far.iter().filter(is_in_room).count()
    };
    let seen_from_outside = floor_triangles(&house);
    let seen_from_within = floor_triangles(&with_far_brick);
    assert!(
        seen_from_within > 2 * seen_from_outside,
        "{seen_from_within} {seen_from_outside}"
    );
}

#[test]
fn levels_switch_by_the_distance_from_the_model_even_if_its_origin_is_elsewhere() {
    let bench = Bench::new();
    let has_switching_point = |height: f32, point: [f32; 3]| {
        let mut model = bricks(&[([0; 3], RED)]);
        model.parts[0].bones[0].translation.y += height;
        let file = inflate(&bench.make(&model, "").nif.gzip);
        // The point comes before the number of ranges and the ranges.
        let ranges = [2, 0, 100f32.to_bits(), 100f32.to_bits()]
            .map(u32::to_le_bytes)
            .concat();
        let at = file
            .windows(ranges.len())
            .position(|bytes| bytes == ranges)
            .unwrap();
        let found: Vec3 = bytemuck::pod_read_unaligned(&file[at - 12..at]);
        assert!(found.abs_diff_eq(point.into(), 0.1), "{found}");
    };
    has_switching_point(0.0, [0.0; 3]);
    has_switching_point(433.0, [0.4, 433.57, 0.4]);
}

#[test]
fn the_clients_own_bricks_can_make_each_level() {
    let bench = Bench::new();
    let house = models::house();
    let levels = bench
        .make(&house, "lod_source=client lods=0,2,3")
        .stats
        .lods;
    let level_2_alone = bench
        .make(&house, "lods=2 remove_hidden_faces=0")
        .stats
        .lods;
    assert_eq!(levels[1].opaque_before, level_2_alone[0].opaque_before);
    assert!(levels[1].opaque_before < levels[0].opaque_before);
    // The client has no level 3.
    assert!(levels[2].opaque_after * 100 <= levels[0].opaque_after * 15);

    let simplified = bench.make(&house, "").stats.lods;
    assert_eq!(simplified[1].opaque_before, simplified[0].opaque_before);
    assert!(simplified[1].opaque_after < levels[1].opaque_after);
}

#[test]
fn glass_is_a_shape_for_each_brick_nearby_and_few_shapes_from_afar() {
    let bench = Bench::new();
    for changes in ["", "lod_source=client"] {
        let files = bench.make(&scattered(300, CLEAR, 30.0), changes);
        assert_eq!(glass_shapes(&level(&files, 0)), 300);
        assert_eq!(glass_shapes(&level(&files, 1)), 1);
    }
    // So close, nothing could go unseen, and three quarters would fill more than eight shapes.
    let files = bench.make(&baseplates(200, CLEAR), "lod_distance_2=1");
    let vertices = files.stats.lods[0].vertices;
    assert!(vertices > 12 * 65_535, "{vertices}");
    assert!((1..=8).contains(&glass_shapes(&level(&files, 1))));
}

#[test]
fn sparkles_are_left_out_where_they_are_smaller_than_a_pixel() {
    let bench = Bench::new();
    let model = bricks(&[([0; 3], CLEAR_GLITTER), ([3, 0, 0], CLEAR_GLITTER)]);
    let levels_with_sparkles = |changes: &str| {
        let levels = bench.make(&model, changes).stats.lods.into_iter();
        let sparkling = levels.filter(|level| level.groups.contains_key(SPARKLES));
        sparkling.map(|level| level.lod).collect::<Vec<_>>()
    };
    assert_eq!(levels_with_sparkles("lods=0,1,2,3"), [0, 1]);
    assert_eq!(levels_with_sparkles("lods=0,1,2 lod_source=client"), [0, 1]);
    assert_eq!(
        levels_with_sparkles("lods=0,2,3 glitter_sparkle_size=0.2"),
        [0, 2]
    );

    let far = level(&bench.make(&model, "lods=0,1"), 1);
    let [glitter, sparkles] = &far.meshes[..] else {
        panic!("there are {} shapes", far.meshes.len())
    };
    assert_eq!(sparkles.shape.triangles, glitter.shape.triangles);
    assert_eq!(sparkles.shape.uvs.len(), sparkles.shape.positions.len());
}

#[test]
fn a_model_over_its_budget_is_simplified_and_says_so() {
    let bench = Bench::new();
    let house = models::house();
    let whole = bench.make(&house, "");
    assert!(whole.stats.budget.is_none());
    let count = triangles(&whole.stats.lods[0]);

    let just_fitting = bench.make(&house, &format!("max_mesh_triangles={count}"));
    assert!(just_fitting.nif.gzip == whole.nif.gzip);
    assert!(just_fitting.stats.budget.is_none());

    let half = count / 2;
    let halved = bench.make(&house, &format!("max_mesh_triangles={half}"));
    let budget = halved.stats.budget.unwrap();
    let near = level(&halved, 0);
    let in_file: usize = near
        .meshes
        .iter()
        .map(|mesh| mesh.shape.triangles.len())
        .sum();
    assert_eq!(
        (budget.triangles_before, budget.triangles_after),
        (count, in_file)
    );
    assert!((half * 7 / 10..=half).contains(&in_file), "{budget:?}");
    assert_eq!(
        halved.stats.notes,
        [format!(
            "simplified from {count} to {in_file} triangles to fit max_mesh_triangles ({half})"
        )]
    );
    assert_eq!(glass_shapes(&near), glass_shapes(&level(&whole, 0)));
    let unlit = nif::read(&inflate(&halved.unlit_nif), 0).unwrap();
    assert_eq!(opaque_triangles(&unlit), opaque_triangles(&near));

    let before = opaque_triangles(&level(&whole, 0));
    let moved = share_of_sight_lines_moved(&before, &opaque_triangles(&near), 0.2);
    assert!(moved < 0.02, "{moved}");
}

#[test]
fn a_budget_adds_no_draw_calls() {
    let bench = Bench::new();
    let glitter = scattered(30, CLEAR_GLITTER, 30.0);
    let whole = bench.make(&glitter, "").stats.lods.remove(0);
    let budget = format!("max_mesh_triangles={}", triangles(&whole) / 2);
    let fitted = bench.make(&glitter, &budget).stats.lods.remove(0);
    assert!(fitted.groups.contains_key(SPARKLES));
    assert_eq!(fitted.shapes, whole.shapes);
}

#[test]
fn the_least_budget_keeps_the_bulk_of_a_model_and_not_its_windows() {
    let stats = Bench::new()
        .make(&models::house(), "max_mesh_triangles=1")
        .stats;
    assert!(stats.lods[0].opaque_after > 0, "{stats:?}");
}

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn any_budget_is_met_with_sound_shapes_at_every_level(
        budget in prop_oneof![1..100usize, 100..6000usize],
        brick_count in 1..40usize,
        side in prop_oneof![Just(2.0f32), Just(30.0), Just(5000.0)],
        color in prop_oneof![Just(RED), Just(CLEAR), Just(CLEAR_GLITTER)],
        source in prop_oneof![Just("simplified"), Just("client")],
    ) {
        let model = scattered(brick_count, color, side);
        let changes = format!("max_mesh_triangles={budget} lods=0,1,3 lod_source={source}");
        let files = Bench::new().make(&model, &changes);
        for (index, stats) in files.stats.lods.iter().enumerate() {
            prop_assert!(triangles(stats) <= budget.max(12), "{stats:?}");
            prop_assert!(triangles(stats) > 0, "{stats:?}");
            for shape in level(&files, index).meshes.into_iter().map(|mesh| mesh.shape) {
                prop_assert!(shape.positions.iter().all(|position| position.is_finite()));
                prop_assert!(shape.normals.iter().all(|normal| (normal.length() - 1.0).abs() < 0.06));
                prop_assert!(shape.colors.as_flattened().iter().all(|value| (0.0..=1.0).contains(value)));
            }
        }
    }
}
