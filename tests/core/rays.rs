use std::array;

use glam::Vec3;
use proptest::prelude::*;
use proptest::test_runner::TestCaseResult;
use ugc_core::geometry::Placement;
use ugc_core::random::Random;
use ugc_core::rays::hemisphere::{Bundle, Facet};
use ugc_core::rays::{Blockers, InstructionSet, Ray, Scene, TriangleTree};

use crate::requirements::seeded;

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn every_instruction_set_gives_the_bits_of_the_scalar_reference(
        seed: u64,
        count in 1..200usize,
        copies in 1..12usize,
    ) {
        let random = &mut Random::new(seed);
        let triangles: Vec<_> = (0..count).map(|_| random_triangle(random)).collect();
        let placements: Vec<_> = (0..copies).map(|_| random_placement(random)).collect();
        let tree = TriangleTree::new(&triangles);
        let scenes = scene_for_each_instruction_set(&tree, &placements);
        let mut blockers: Vec<Blockers> = scenes.iter().map(Blockers::new).collect();
        for number in 0..150 {
            let ray = random_ray(random);
            let reach = random.between(0.1, 20.0);
            let expected = scalar_hits(&triangles, &placements, &ray, reach);
            check_scenes(&scenes, &ray, reach, &expected)?;
            check_blockers(&mut blockers, &ray, reach, &random_bundle(random, number))?;
        }
    }

    #[test]
    fn no_ray_slips_through_a_shared_edge_even_far_from_the_origin(
        seed: u64,
        far in prop_oneof![Just(0f32), Just(440.0), Just(50_000.0)],
    ) {
        let random = &mut Random::new(seed);
        let floor = tiled_floor();
        let anchor = Vec3::splat(far);
        for scene in scene_for_each_instruction_set(&floor, &[Placement::at(anchor)]) {
            for number in 0..600 {
                let ray = ray_at_an_inner_edge(random, number, anchor);
                prop_assert!(scene.any_hit(&ray, 2.0).is_some(), "{ray:?}");
            }
        }
    }
}

#[test]
fn a_remembered_triangle_brings_the_other_half_of_its_parallelogram_and_no_more() {
    let [a, b, c] = [Vec3::ZERO, Vec3::X, Vec3::new(0.5, 0.0, 1.0)];
    let in_first_half = Vec3::new(0.4, 0.0, 0.2);
    let in_second_half = Vec3::new(1.2, 0.0, 0.8);
    let beyond = Vec3::new(1.45, 0.0, 0.8);
    let stops_rays_at = |fourth: Vec3, target: Vec3| {
        let tree = TriangleTree::new(&[[b, c, a], [c, b, fourth]]);
        let scene = Scene::new([(&tree, Placement::IDENTITY)].into_iter());
        let mut blockers = Blockers::new(&scene);
        let ray = Ray {
            anchor: Vec3::ZERO,
            offset: in_first_half + Vec3::Y,
            direction: Vec3::NEG_Y,
        };
        assert!(blockers.stop(&ray, 2.0));
        let bundle = Bundle {
            points: Facet::points(0),
            offsets: (target + Vec3::Y).to_array().map(|value| [value; 8]),
            directions: Vec3::NEG_Y.to_array().map(|value| [value; 8]),
        };
        blockers.known_hits(&bundle, 2.0) == [1.0; 8]
    };
    assert!(stops_rays_at(b + c, in_first_half));
    assert!(stops_rays_at(b + c, in_second_half));
    assert!(!stops_rays_at(b + c, beyond));
    assert!(!stops_rays_at(0.8 * (b + c), in_second_half));
}

/// All scenes find the same hit, and it is one of the `expected` distances.
fn check_scenes(scenes: &[Scene], ray: &Ray, reach: f32, expected: &[f32]) -> TestCaseResult {
    let distance_in = |scene: &Scene| scene.any_hit(ray, reach).map(|hit| hit.distance);
    let found = distance_in(&scenes[0]);
    for scene in scenes {
        prop_assert_eq!(distance_in(scene), found);
    }
    match found {
        Some(distance) => prop_assert!(expected.contains(&distance), "{distance}: {expected:?}"),
        None => prop_assert!(expected.is_empty(), "missed {expected:?}"),
    }
    Ok(())
}

/// All remember the same triangles, and stop the bundle's rays at the same distances.
fn check_blockers(all: &mut [Blockers], ray: &Ray, reach: f32, bundle: &Bundle) -> TestCaseResult {
    let (first, others) = all.split_first_mut().unwrap();
    let stopped = first.stop(ray, reach);
    let known_hits = first.known_hits(bundle, 2.0);
    for blockers in others {
        prop_assert_eq!(blockers.stop(ray, reach), stopped);
        prop_assert_eq!(blockers.known_hits(bundle, 2.0), known_hits);
    }
    Ok(())
}

/// Every one that this CPU has.
fn instruction_sets() -> Vec<InstructionSet> {
    let best = InstructionSet::new();
    #[cfg(target_arch = "x86_64")]
    let lesser = [
        best.as_sse2().map(InstructionSet::Sse2),
        best.as_sse4_2().map(InstructionSet::Sse4_2),
        best.as_avx2().map(InstructionSet::Avx2),
    ];
    #[cfg(not(target_arch = "x86_64"))]
    let lesser: [Option<InstructionSet>; 0] = [];
    lesser.into_iter().flatten().chain([best]).collect()
}

fn scene_for_each_instruction_set<'a>(
    tree: &'a TriangleTree,
    placements: &[Placement],
) -> Vec<Scene<'a>> {
    let mut scenes = Vec::new();
    for instruction_set in instruction_sets() {
        let copies = placements.iter().map(|placement| (tree, *placement));
        scenes.push(Scene::new(copies).with_instruction_set(instruction_set));
    }
    scenes
}

/// The distance of every hit within `reach`, found one triangle at a time and without a tree.
fn scalar_hits(
    triangles: &[[Vec3; 3]],
    placements: &[Placement],
    ray: &Ray,
    reach: f32,
) -> Vec<f32> {
    let mut distances = Vec::new();
    for placement in placements {
        let inverse = placement.linear.inverse();
        let origin = inverse * (ray.anchor - placement.translation + ray.offset);
        let direction = inverse * ray.direction;
        for corners in triangles {
            if let Some(distance) = scalar_hit(*corners, origin, direction)
                && distance < reach
            {
                distances.push(distance);
            }
        }
    }
    distances
}

/// Woop, Benthin and Wald's test.
fn scalar_hit(corners: [Vec3; 3], origin: Vec3, direction: Vec3) -> Option<f32> {
    let z = direction.abs().max_position();
    let x = (z + 1) % 3;
    let y = (z + 2) % 3;
    let scale = 1.0 / direction[z];
    let [a, b, c] = corners.map(|corner| {
        let relative = corner - origin;
        Vec3::new(
            relative[x] - relative[z] * (direction[x] * scale),
            relative[y] - relative[z] * (direction[y] * scale),
            relative[z],
        )
    });
    let edges = Vec3::new(
        c.x * b.y - c.y * b.x,
        a.x * c.y - a.y * c.x,
        b.x * a.y - b.y * a.x,
    );
    let is_inside = edges.min_element() >= 0.0 || edges.max_element() <= 0.0;
    let weighted_depth = edges.x * a.z + edges.y * b.z + edges.z * c.z;
    let distance = weighted_depth * scale / (edges.x + edges.y + edges.z);
    if is_inside && distance > 0.0 {
        Some(distance)
    } else {
        None
    }
}

/// Eight by eight squares of two triangles each.
fn tiled_floor() -> TriangleTree {
    let mut triangles = Vec::new();
    for x in 0..8 {
        for z in 0..8 {
            let first = floor_corner(x, z);
            let opposite = floor_corner(x + 1, z + 1);
            triangles.push([first, floor_corner(x + 1, z), opposite]);
            triangles.push([first, opposite, floor_corner(x, z + 1)]);
        }
    }
    TriangleTree::new(&triangles)
}

fn floor_corner(x: usize, z: usize) -> Vec3 {
    Vec3::new(x as f32 * 0.8, 0.0, z as f32 * 0.8)
}

/// As `number` counts up, the rays aim at a corner, a side and the diagonal of each of the floor's
/// six by six inner squares: straight and slanted, from below and from above.
fn ray_at_an_inner_edge(random: &mut Random, number: usize, anchor: Vec3) -> Ray {
    let x = 1 + number % 6;
    let z = 1 + number / 6 % 6;
    let edge_end = match number / 36 % 3 {
        0 => floor_corner(x, z),
        1 => floor_corner(x + 1, z),
        _ => floor_corner(x + 1, z + 1),
    };
    let target = floor_corner(x, z).lerp(edge_end, random.unit());
    let slant = if number.is_multiple_of(2) {
        Vec3::ZERO
    } else {
        random_vector(random, 1.0)
    };
    let rise = if number % 4 < 2 { 1.0 } else { -1.0 };
    let direction = slant.with_y(rise);
    Ray {
        anchor,
        offset: target - direction,
        direction,
    }
}

/// Each component is between `-size` and `size`.
pub fn random_vector(random: &mut Random, size: f32) -> Vec3 {
    Vec3::from_array(array::from_fn(|_| random.between(-size, size)))
}

fn random_triangle(random: &mut Random) -> [Vec3; 3] {
    let centre = random_vector(random, 2.0);
    array::from_fn(|_| centre + random_vector(random, 0.8))
}

fn random_placement(random: &mut Random) -> Placement {
    let axis = random_vector(random, 1.0);
    let degrees = random.between(0.0, 360.0);
    Placement::from_axis_angle(axis, degrees, random_vector(random, 4.0))
}

fn random_ray(random: &mut Random) -> Ray {
    Ray {
        anchor: Vec3::ZERO,
        offset: random_vector(random, 5.0),
        direction: random_vector(random, 1.0),
    }
}

fn random_bundle(random: &mut Random, number: u32) -> Bundle {
    let corners = array::from_fn(|_| random_vector(random, 4.0));
    let mirrored = false;
    Facet::new(corners, mirrored).bundle(number, Facet::points(number), 1.0, Vec3::ZERO)
}
