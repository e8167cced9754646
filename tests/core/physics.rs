use glam::Vec3;
use proptest::prelude::*;
use ugc_core::fixtures::{self, Kind, design_id, models};
use ugc_core::formats::brickdb::CollisionBox;
use ugc_core::formats::hkx::{self, CONVEX_RADIUS};
use ugc_core::formats::lxfml::Model;
use ugc_core::geometry::Placement;
use ugc_core::physics;
use ugc_core::random::Random;

use crate::hkx_reader;
use crate::requirements::seeded;
use crate::support::{Bench, bricks, inflate, replace};

fn is_solid(boxes: &[CollisionBox], point: Vec3, margin: f32) -> bool {
    boxes.iter().any(|found| {
        (found.placement.linear.transpose() * (point - found.placement.translation))
            .abs()
            .cmple(found.half_extents + margin)
            .all()
    })
}

fn collision_of(bench: &Bench, model: &Model) -> (Vec<CollisionBox>, Vec<String>) {
    let made = bench.make(model, "lods=0 make_physics=1");
    let bodies = hkx_reader::bodies(&inflate(&made.hkx.unwrap().gzip));
    bodies.iter().for_each(hkx_reader::check_mopp);
    let (boxes, stats) = (hkx_reader::boxes(&bodies), made.stats.physics.unwrap());
    assert_eq!((stats.bodies, stats.boxes), (bodies.len(), boxes.len()));
    (boxes, made.stats.notes)
}

/// Boxes on a stud grid, each turned by quarters, and the whole turned and moved.
fn scattered_boxes(random: &mut Random, count: usize, whole: Placement) -> Vec<CollisionBox> {
    let mut cells = |limit: u64| Vec3::from_array([(); 3].map(|()| (random.bits() % limit) as f32));
    let place = |_| {
        let (corner, size, quarters) = (cells(5), cells(2) + 1.0, cells(4) * 90.0);
        let turn = Placement::from_axis_angle(Vec3::Y, quarters.y, (corner + size / 2.0) * 0.8)
            .after(&Placement::from_axis_angle(Vec3::X, quarters.x, Vec3::ZERO));
        CollisionBox {
            placement: whole.after(&turn),
            half_extents: (turn.linear.transpose() * size).abs() * 0.4 - 0.01,
        }
    };
    (0..count).map(place).collect()
}

proptest! {
    #![proptest_config(seeded(48))]

    #[test]
    fn joining_changes_no_points_being_inside_or_outside(seed: u64, count in 2..80usize, angle in prop_oneof![Just(0f32), Just(45.0), 0f32..360.0]) {
        const TOLERANCE: f32 = 0.002;
        let (random, whole) = (&mut Random::new(seed), Placement::from_axis_angle(Vec3::new(0.0, 1.0, (seed % 2) as f32), angle, Vec3::Y * 440.0));
        let boxes = scattered_boxes(random, count, whole);
        let joined = physics::join(&boxes);
        prop_assert!(joined.len() <= count && (count < 60 || joined.len() < count));
        for _ in 0..1500 {
            let point = whole.apply(Vec3::from_array([(); 3].map(|()| random.between(-0.2, 5.0))));
            for (one, other) in [(&boxes, &joined), (&joined, &boxes)] {
                prop_assert!(!is_solid(one, point, CONVEX_RADIUS) || is_solid(other, point, CONVEX_RADIUS + TOLERANCE), "{point}");
            }
        }
    }

    #[test]
    fn every_tree_reaches_each_child_once_and_encloses_it(seed: u64, count in 1..700usize, angle in 0f32..360.0) {
        let bodies = physics::bodies(&mut scattered_boxes(&mut Random::new(seed), count, Placement::from_axis_angle(Vec3::ONE, angle, Vec3::Y * 440.0)));
        prop_assert_eq!(bodies.iter().map(|body| body.children.len()).sum::<usize>(), count);
        prop_assert!(bodies.len() == count.div_ceil(256) && hkx_reader::bodies(&hkx::write(&bodies)) == bodies);
        bodies.iter().for_each(hkx_reader::check_mopp);
    }
}

#[test]
fn a_wall_is_one_box() {
    let wall = bricks(
        &(0..50)
            .map(|index| ([index % 10 * 2, index / 10 * 3, 0], 21))
            .collect::<Vec<_>>(),
    );
    let (boxes, _) = collision_of(&Bench::new(), &wall);
    assert!(
        boxes.len() == 1
            && boxes[0]
                .half_extents
                .abs_diff_eq(Vec3::new(7.99, 2.39, 0.79), 1e-3),
        "{boxes:?}"
    );
}

#[test]
fn the_house_is_entered_by_its_door_and_not_through_its_wall() {
    let (boxes, _) = collision_of(&Bench::new(), &models::house());
    // A walker of two studs by four bricks, who steps over the doorstep's tile.
    let can_walk_in = |aside: f32| {
        let path = (0..=100).map(|step| {
            models::HOUSE_DOORSTEP.lerp(models::HOUSE_ROOM, step as f32 / 100.0) + Vec3::X * aside
        });
        path.flat_map(|feet| [1.2, 2.2, 3.4].map(|height| feet + Vec3::Y * height))
            .all(|point| !is_solid(&boxes, point, 0.8))
    };
    assert!(can_walk_in(0.0) && !can_walk_in(2.0));
    assert!(
        is_solid(&boxes, models::HOUSE_ROOM - Vec3::new(0.4, 0.1, 0.4), 0.0),
        "the room has a floor"
    );
}

#[test]
fn flawed_collision_gives_a_box_around_the_mesh_and_a_note() {
    let design = design_id(Kind::Brick, 2, 2);
    let flawed = [
        "<Box sX=\"NaN\" sY=\"1\" sZ=\"1\"/>",
        "<Box sX=\"0\" sY=\"0\" sZ=\"0\"/>",
        "<Box sX=\"1\" sY=\"1\" sZ=\"1\" tx=\"1e30\"/>",
        "<Tube radius=\"1\"/>",
        "",
        "<Box",
    ];
    for collision in flawed {
        let primitive =
            format!("<LEGOPrimitive><Collision>{collision}</Collision></LEGOPrimitive>");
        let bench = Bench::with(|files| {
            replace(
                files,
                "brickdb.zip",
                Some(fixtures::zip(&vec![(
                    format!("Primitives/{design}.xml"),
                    primitive.into(),
                )])),
            )
        });
        let (boxes, notes) = collision_of(&bench, &bricks(&[([0; 3], 21)]));
        assert!(
            boxes.len() == 1
                && boxes[0]
                    .half_extents
                    .abs_diff_eq(Vec3::new(0.79, 0.555, 0.79), 1e-3),
            "{collision}: {boxes:?}"
        );
        assert!(notes[0].ends_with(&design.to_string()));
    }
}
