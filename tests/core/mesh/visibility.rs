//! Which faces are removed.

use glam::Vec3;
use ugc_core::fixtures::models;
use ugc_core::formats::lxfml::Model;
use ugc_core::geometry::area_normal;
use ugc_core::random::Random;

use super::{AS_BUILT, CLEAR, RED, WHITE};
use crate::rays::random_vector;
use crate::support::{Bench, area, bricks, depths, opaque_triangles};

#[test]
fn nothing_that_can_be_seen_from_the_room_or_from_outside_is_removed() {
    let bench = Bench::new();
    let built = opaque_triangles(&bench.scene(&models::house(), AS_BUILT));
    let made = opaque_triangles(&bench.scene(&models::house(), "lods=0"));
    assert!(area(&made) < 0.7 * area(&built), "too little was removed");

    let mut random = Random::new(1);
    let directions: Vec<Vec3> = (0..20_000)
        .map(|_| random_vector(&mut random, 1.0).normalize())
        .collect();
    for eye in [
        models::HOUSE_ROOM + 2.0 * Vec3::Y,
        Vec3::new(2.5, 4.5, 3.5),
        Vec3::new(6.0, 8.0, 5.0),
        models::HOUSE_DOORSTEP + Vec3::Y,
        Vec3::new(5.0, -2.0, 5.0),
    ] {
        let before = depths(&built, eye, &directions);
        let after = depths(&made, eye, &directions);
        let changes = before.iter().zip(after).map(|(old, new)| (old - new).abs());
        let holes = changes.filter(|&change| change > 0.05).count();
        assert!(holes <= 6, "{holes} holes seen from {eye}");
    }
}

#[test]
fn a_sealed_room_goes_but_one_behind_glass_stays() {
    let bench = Bench::new();
    let middle = Vec3::new(3.6, 2.4, 3.6);
    let towards_far_wall = Vec3::new(1.0, 0.01, 0.7);
    let depth_with = |window: u32| {
        let triangles = opaque_triangles(&bench.scene(&hollow_cube(window), "lods=0"));
        depths(&triangles, middle, &[towards_far_wall])[0]
    };
    let behind_glass = depth_with(CLEAR);
    assert!((behind_glass - 2.4).abs() < 1e-3, "{behind_glass}");
    let sealed = depth_with(WHITE);
    assert!(sealed > 3.9, "{sealed}");
}

/// Five white bricks a side, but for one of the `window` colour in the middle of a wall.
fn hollow_cube(window: u32) -> Model {
    let mut places = Vec::new();
    for z in 0..5 {
        for y in 0..5 {
            for x in 0..5 {
                let cell = [x, y, z];
                if cell.contains(&0) || cell.contains(&4) {
                    let color = if cell == [0, 2, 2] { window } else { WHITE };
                    places.push(([2 * x, 3 * y, 2 * z], color));
                }
            }
        }
    }
    bricks(&places)
}

#[test]
fn the_ground_plane_takes_the_underside_wherever_the_model_stands() {
    let bench = Bench::new();
    let model = bricks(&[([0, 1400, 0], RED)]);
    let count_facing_down = |changes: &str| {
        let triangles = opaque_triangles(&bench.scene(&model, changes));
        let normals = triangles.into_iter().map(area_normal);
        normals.filter(|normal| normal.y < -1e-4).count()
    };
    assert!(
        count_facing_down("") > 0,
        "the underside is gone by default"
    );
    assert_eq!(count_facing_down("hsr_ground_plane=1"), 0);
}
