use glam::{Mat3, Vec3};
use proptest::prelude::*;
use ugc_core::geometry::Placement;
use ugc_core::random::Random;
use ugc_core::rays::hemisphere::Facet;
use ugc_core::rays::{Blockers, InstructionSet, Ray, Scene, TriangleTree};

use crate::requirements::seeded;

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

/// Woop, Benthin and Wald's test, one triangle at a time and without a tree.
fn scalar_hit(corners: [Vec3; 3], origin: Vec3, direction: Vec3) -> Option<f32> {
    let z = direction.abs().max_position();
    let (x, y, scale) = ((z + 1) % 3, (z + 2) % 3, 1.0 / direction[z]);
    let [a, b, c] = corners.map(|corner| corner - origin).map(|p| {
        Vec3::new(
            p[x] - p[z] * (direction[x] * scale),
            p[y] - p[z] * (direction[y] * scale),
            p[z],
        )
    });
    let edges = Vec3::new(
        c.x * b.y - c.y * b.x,
        a.x * c.y - a.y * c.x,
        b.x * a.y - b.y * a.x,
    );
    let distance =
        (edges.x * a.z + edges.y * b.z + edges.z * c.z) * scale / (edges.x + edges.y + edges.z);
    ((edges.min_element() >= 0.0 || edges.max_element() <= 0.0) && distance > 0.0)
        .then_some(distance)
}

fn vector(random: &mut Random, size: f32) -> Vec3 {
    Vec3::from_array([(); 3].map(|()| random.between(-size, size)))
}

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn every_instruction_set_gives_the_bits_of_the_scalar_reference(seed: u64, count in 1..200usize, copies in 1..12usize) {
        let random = &mut Random::new(seed);
        let triangles: Vec<[Vec3; 3]> = (0..count).map(|_| [vector(random, 2.0); 3].map(|centre| centre + vector(random, 0.8))).collect();
        let placements: Vec<Placement> = (0..copies).map(|_| Placement::from_axis_angle(vector(random, 1.0), random.between(0.0, 360.0), vector(random, 4.0))).collect();
        let tree = TriangleTree::new(&triangles);
        let scene = |set| Scene::new(placements.iter().map(|placement| (&tree, *placement))).with_instruction_set(set);
        let scenes: Vec<Scene> = instruction_sets().into_iter().map(scene).collect();
        let mut blockers: Vec<Blockers> = scenes.iter().map(Blockers::new).collect();
        for number in 0..150 {
            let (ray, reach) = (Ray { anchor: Vec3::ZERO, offset: vector(random, 5.0), direction: vector(random, 1.0) }, random.between(0.1, 20.0));
            let in_copy = |placement: &Placement| {
                let inverse = placement.linear.inverse();
                let (origin, direction) = (inverse * (ray.anchor - placement.translation + ray.offset), inverse * ray.direction);
                triangles.iter().filter_map(move |corners| scalar_hit(*corners, origin, direction))
            };
            let expected: Vec<f32> = placements.iter().flat_map(in_copy).filter(|distance| *distance < reach).collect();
            let found: Vec<Option<f32>> = scenes.iter().map(|scene| scene.any_hit(&ray, reach).map(|hit| hit.distance)).collect();
            prop_assert!(found.iter().all(|hit| *hit == found[0]));
            prop_assert!(found[0].map_or(expected.is_empty(), |distance| expected.contains(&distance)));

            let bundle = Facet::new([(); 3].map(|()| vector(random, 4.0)), false).bundle(number, Facet::points(number), 1.0, Vec3::ZERO);
            let known: Vec<_> = blockers.iter_mut().map(|blockers| (blockers.stop(&ray, reach), blockers.known_hits(&bundle, 2.0))).collect();
            prop_assert!(known.iter().all(|hits| *hits == known[0]));
        }
    }

    #[test]
    fn no_ray_slips_through_a_shared_edge_even_far_from_the_origin(seed: u64, far in prop_oneof![Just(0f32), Just(440.0), Just(50_000.0)]) {
        let random = &mut Random::new(seed);
        let corner = |x: u8, z: u8| Vec3::new(f32::from(x) * 0.8, 0.0, f32::from(z) * 0.8);
        let cell = |x, z| [[corner(x, z), corner(x + 1, z), corner(x + 1, z + 1)], [corner(x, z), corner(x + 1, z + 1), corner(x, z + 1)]];
        let floor = TriangleTree::new(&(0..8).flat_map(|x| (0..8).flat_map(move |z| cell(x, z))).collect::<Vec<_>>());
        let placement = Placement { linear: Mat3::IDENTITY, translation: Vec3::splat(far) };
        for scene in instruction_sets().into_iter().map(|set| Scene::new([(&floor, placement)].into_iter()).with_instruction_set(set)) {
            for number in 0..600u32 {
                let (x, z) = (1 + (number % 6) as u8, 1 + (number / 6 % 6) as u8);
                let along_edge = [corner(x, z), corner(x + 1, z), corner(x + 1, z + 1)][number as usize / 36 % 3];
                let target = corner(x, z).lerp(along_edge, random.unit());
                let direction = (if number % 2 == 0 { Vec3::ZERO } else { vector(random, 1.0) }).with_y(if number % 4 < 2 { 1.0 } else { -1.0 });
                let ray = Ray { anchor: placement.translation, offset: target - direction, direction };
                prop_assert!(scene.any_hit(&ray, 2.0).is_some(), "{ray:?}");
            }
        }
    }
}
