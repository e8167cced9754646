//! The baked light.

use ugc_core::color::to_linear;
use ugc_core::fixtures::{Kind, models};
use ugc_core::formats::nif;

use super::{WHITE, first_mesh};
use crate::support::{Bench, inflate, opaque_triangles};

#[test]
fn light_darkens_towards_a_wall_and_a_buried_corner_does_not_smear() {
    const TOWER_X: f32 = 2.8;
    let floor = floor_around_a_tower("");
    assert!(
        floor.len() > 4,
        "the floor is split where its light changes"
    );
    for vertex in &floor {
        let is_far = (vertex.x - TOWER_X).abs() > 3.0;
        let least_light = if is_far { 0.85 } else { 0.1 };
        assert!(vertex.light > least_light, "{vertex:?} of {floor:?}");
    }
    let has_shade = floor.iter().any(|vertex| vertex.light < 0.75);
    assert!(has_shade, "{floor:?}");

    for changes in ["bake_ao=0", "ao_strength=0", "ao_distance=0"] {
        for vertex in floor_around_a_tower(changes) {
            assert!(vertex.light > 0.99, "{vertex:?} with {changes}");
        }
    }
}

#[derive(Debug)]
struct FloorVertex {
    x: f32,
    /// From 0 to 1.
    light: f32,
}

/// The top of a long white tile, on which two bricks stand.
fn floor_around_a_tower(changes: &str) -> Vec<FloorVertex> {
    const TILE_HEIGHT: f32 = 0.32;
    const LINEAR_WHITE: f32 = 0.904_661;
    let mut builder = models::Builder::default();
    builder.put(Kind::Tile, [8, 2], [0; 3], WHITE);
    builder.put(Kind::Brick, [2, 2], [3, 1, 0], WHITE);
    builder.put(Kind::Brick, [2, 2], [3, 4, 0], WHITE);
    let settings = format!("lods=0 color_variation=0 {changes}");
    let shape = first_mesh(&Bench::new(), &builder.model, &settings).shape;

    let mut floor = Vec::new();
    for (vertex, position) in shape.positions.iter().enumerate() {
        let faces_up = shape.normals[vertex].y > 0.9;
        if faces_up && (position.y - TILE_HEIGHT).abs() < 1e-3 {
            let [red, ..] = shape.colors[vertex];
            floor.push(FloorVertex {
                x: position.x,
                light: to_linear(red) / LINEAR_WHITE,
            });
        }
    }
    floor
}

#[test]
fn the_unlit_twin_has_the_same_triangles_in_brighter_colours() {
    let made = Bench::new().make(&models::house(), "");
    let lit = nif::read(&inflate(&made.nif.gzip), 0).unwrap();
    let unlit = nif::read(&inflate(&made.unlit_nif), 0).unwrap();
    let same_triangles = opaque_triangles(&lit) == opaque_triangles(&unlit);
    assert!(same_triangles, "the triangles differ");
    assert!(total_green(&lit) < 0.9 * total_green(&unlit));
}

fn total_green(scene: &nif::Scene) -> f32 {
    let colors = &scene.meshes[0].shape.colors;
    colors.iter().map(|[_, green, ..]| green).sum()
}

const GLOWING_GREEN: u32 = 9016;
const GREY: u32 = 199;

/// By X, how much greener the top of a long grey tile is than red, in linear light. A glowing brick
/// stands on its first two studs, and with `has_wall` a wide wall on the next.
fn green_on_floor(changes: &str, has_wall: bool) -> Vec<(f32, f32)> {
    let mut builder = models::Builder::default();
    builder.put(Kind::Tile, [8, 2], [0; 3], GREY);
    builder.put(Kind::Tile, [8, 2], [8, 0, 0], GREY);
    builder.put(Kind::Brick, [2, 2], [0, 1, 0], GLOWING_GREEN);
    if has_wall {
        for height in [1, 4] {
            builder.put(Kind::Brick, [1, 8], [2, height, -3], GREY);
        }
    }
    let settings = format!("lods=0 color_variation=0 {changes}");
    let shape = first_mesh(&Bench::new(), &builder.model, &settings).shape;
    let mut floor = Vec::new();
    for (vertex, position) in shape.positions.iter().enumerate() {
        let [red, green, ..] = shape.colors[vertex].map(to_linear);
        if shape.normals[vertex].y > 0.9 && (position.y - 0.32).abs() < 1e-3 {
            floor.push((position.x, green - red));
        }
    }
    floor
}

#[test]
fn a_baked_glow_lights_what_is_near_and_in_sight_in_its_own_colour() {
    const TINT_OF_GREY: f32 = 0.03;
    let most_green = |floor: &[(f32, f32)], from: f32, to: f32| {
        let between = floor.iter().filter(|(x, _)| (from..to).contains(x));
        between.map(|&(_, green)| green).reduce(f32::max).unwrap()
    };
    let lit = green_on_floor("shader_glow=0", false);
    let near = most_green(&lit, 1.0, 2.5);
    let further = most_green(&lit, 3.0, 6.0);
    assert!(near > 0.1 && further < near / 2.0, "{lit:?}");
    assert!(most_green(&lit, 7.0, 13.0) < TINT_OF_GREY, "{lit:?}");

    let behind_a_wall = green_on_floor("shader_glow=0", true);
    assert!(
        most_green(&behind_a_wall, 2.4, 13.0) < TINT_OF_GREY,
        "{behind_a_wall:?}"
    );
    for changes in [
        "",
        "shader_glow=0 glow_strength=0",
        "shader_glow=0 bake_ao=0",
    ] {
        let unlit = green_on_floor(changes, false);
        assert!(most_green(&unlit, -1.0, 13.0) < TINT_OF_GREY, "{changes}");
    }
}
