//! The collision boxes, and the HKX that holds them.

use std::array;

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

const RED: u32 = 21;
const STUD: f32 = 0.8;
/// The game saves a model where it stands, which is far from the origin.
const ON_A_PROPERTY: Vec3 = Vec3::new(0.0, 440.0, 0.0);

proptest! {
    #![proptest_config(seeded(48))]

    #[test]
    fn joining_changes_no_points_being_inside_or_outside(
        seed: u64,
        count in 2..80usize,
        angle in prop_oneof![Just(0f32), Just(45.0), 0f32..360.0],
    ) {
        let random = &mut Random::new(seed);
        let axis = Vec3::new(0.0, 1.0, (seed % 2) as f32);
        let whole = Placement::from_axis_angle(axis, angle, ON_A_PROPERTY);
        let boxes = scattered_boxes(random, count, whole);
        let joined = physics::join(&boxes);
        prop_assert!(joined.len() <= count);
        if count >= 60 {
            prop_assert!(joined.len() < count, "nothing was joined");
        }
        for _ in 0..1500 {
            let in_grid = Vec3::from_array(array::from_fn(|_| random.between(-0.2, 5.0)));
            let point = whole.apply(in_grid);
            prop_assert!(stays_solid(&boxes, &joined, point), "{point} was opened");
            prop_assert!(stays_solid(&joined, &boxes, point), "{point} was filled");
        }
    }

    #[test]
    fn every_tree_reaches_each_child_once_and_encloses_it(
        seed: u64,
        count in 1..700usize,
        angle in 0f32..360.0,
    ) {
        let whole = Placement::from_axis_angle(Vec3::ONE, angle, ON_A_PROPERTY);
        let mut boxes = scattered_boxes(&mut Random::new(seed), count, whole);
        let bodies = physics::bodies(&mut boxes);
        let children: usize = bodies.iter().map(|body| body.children.len()).sum();
        prop_assert_eq!(children, count);
        prop_assert_eq!(bodies.len(), count.div_ceil(256));
        let read_back = hkx_reader::bodies(&hkx::write(&bodies));
        prop_assert!(read_back == bodies, "the bodies read back differently");
        for body in &bodies {
            hkx_reader::check_mopp(body);
        }
    }
}

#[test]
fn a_wall_is_one_box() {
    let places: Vec<_> = (0..50)
        .map(|index| ([index % 10 * 2, index / 10 * 3, 0], RED))
        .collect();
    let collision = collision_of(&Bench::new(), &bricks(&places));
    assert_one_box(&collision.boxes, Vec3::new(7.99, 2.39, 0.79), "the wall");
}

#[test]
fn the_house_is_entered_by_its_door_and_not_through_its_wall() {
    let boxes = collision_of(&Bench::new(), &models::house()).boxes;
    assert!(can_walk_in(&boxes, 0.0), "the door is blocked");
    assert!(!can_walk_in(&boxes, 2.0), "the wall is open");
    let in_floor = models::HOUSE_ROOM - Vec3::new(0.4, 0.1, 0.4);
    assert!(is_solid(&boxes, in_floor, 0.0), "the room has a floor");
}

/// Whether a walker of two studs by four bricks, who steps over the doorstep's tile, gets from
/// there into the room on a path that is moved `aside` along the wall.
fn can_walk_in(boxes: &[CollisionBox], aside: f32) -> bool {
    for step in 0..=100 {
        let on_path = models::HOUSE_DOORSTEP.lerp(models::HOUSE_ROOM, step as f32 / 100.0);
        let feet = on_path + Vec3::X * aside;
        for height in [1.2, 2.2, 3.4] {
            if is_solid(boxes, feet + Vec3::Y * height, STUD) {
                return false;
            }
        }
    }
    true
}

#[test]
fn flawed_collision_gives_a_box_around_the_mesh_and_a_note() {
    let design = design_id(Kind::Brick, 2, 2);
    for flawed in [
        r#"<Box sX="NaN" sY="1" sZ="1"/>"#,
        r#"<Box sX="0" sY="0" sZ="0"/>"#,
        r#"<Box sX="1" sY="1" sZ="1" tx="1e30"/>"#,
        r#"<Tube radius="1"/>"#,
        "",
        "<Box",
    ] {
        let path = format!("Primitives/{design}.xml");
        let primitive = format!("<LEGOPrimitive><Collision>{flawed}</Collision></LEGOPrimitive>");
        let database = fixtures::zip(&vec![(path, primitive.into())]);
        let bench = Bench::with(|files| replace(files, "brickdb.zip", Some(database)));
        let Collision { boxes, notes } = collision_of(&bench, &bricks(&[([0; 3], RED)]));
        assert_one_box(&boxes, Vec3::new(0.79, 0.555, 0.79), flawed);
        assert!(notes[0].ends_with(&design.to_string()), "{notes:?}");
    }
}

struct Collision {
    boxes: Vec<CollisionBox>,
    notes: Vec<String>,
}

/// As read back from the model's HKX, whose trees and counts are checked on the way.
fn collision_of(bench: &Bench, model: &Model) -> Collision {
    let made = bench.make(model, "lods=0 make_physics=1");
    let bodies = hkx_reader::bodies(&inflate(&made.hkx.unwrap().gzip));
    for body in &bodies {
        hkx_reader::check_mopp(body);
    }
    let boxes = hkx_reader::boxes(&bodies);
    let stats = made.stats.physics.unwrap();
    assert_eq!(stats.bodies, bodies.len());
    assert_eq!(stats.boxes, boxes.len());
    Collision {
        boxes,
        notes: made.stats.notes,
    }
}

#[track_caller]
fn assert_one_box(boxes: &[CollisionBox], half_extents: Vec3, case: &str) {
    assert_eq!(boxes.len(), 1, "{case}: {boxes:?}");
    let has_that_size = boxes[0].half_extents.abs_diff_eq(half_extents, 1e-3);
    assert!(has_that_size, "{case}: {boxes:?}");
}

/// Whether the point is within `margin` of a box, along each of that box's axes.
fn is_solid(boxes: &[CollisionBox], point: Vec3, margin: f32) -> bool {
    boxes.iter().any(|collision| {
        let placement = collision.placement;
        let in_box = placement.linear.transpose() * (point - placement.translation);
        in_box.abs().cmple(collision.half_extents + margin).all()
    })
}

/// False only if the point is solid `before`, and clearly not `after`.
fn stays_solid(before: &[CollisionBox], after: &[CollisionBox], point: Vec3) -> bool {
    const TOLERANCE: f32 = 0.002;
    !is_solid(before, point, CONVEX_RADIUS) || is_solid(after, point, CONVEX_RADIUS + TOLERANCE)
}

/// Boxes on a stud grid, each turned by quarters, and the whole turned and moved.
fn scattered_boxes(random: &mut Random, count: usize, whole: Placement) -> Vec<CollisionBox> {
    // As in the brick database.
    const INSET: f32 = 0.01;
    let mut boxes = Vec::new();
    for _ in 0..count {
        let corner = whole_numbers_below(5, random);
        let size = whole_numbers_below(2, random) + 1.0;
        let degrees = whole_numbers_below(4, random) * 90.0;
        let centre = (corner + size / 2.0) * STUD;
        let tilt = Placement::from_axis_angle(Vec3::X, degrees.x, Vec3::ZERO);
        let in_grid = Placement::from_axis_angle(Vec3::Y, degrees.y, centre).after(&tilt);
        let own_size = (in_grid.linear.transpose() * size).abs();
        boxes.push(CollisionBox {
            placement: whole.after(&in_grid),
            half_extents: own_size * (STUD / 2.0) - INSET,
        });
    }
    boxes
}

fn whole_numbers_below(limit: u64, random: &mut Random) -> Vec3 {
    Vec3::from_array(array::from_fn(|_| (random.bits() % limit) as f32))
}
