//! Simple solids, split at every hard edge as real brick geometry is.

use std::f32::consts::TAU;

use glam::{Vec2, Vec3};

use crate::formats::geometry::Surface;
use crate::geometry::{Placement, area_normal, rotation};

/// A convex polygon, counter-clockwise from outside.
pub fn polygon(surface: &mut Surface, corners: &[Vec3]) {
    let (first, normal) = (
        surface.positions.len() as u32,
        area_normal([corners[0], corners[1], corners[2]]).normalize(),
    );
    surface.positions.extend(corners);
    surface.normals.extend(corners.iter().map(|_| normal));
    surface.triangles.extend(
        (2..corners.len() as u32).map(|corner| [first, first + corner - 1, first + corner]),
    );
}

/// A convex outline, counter-clockwise in (x, y), drawn out from `z[0]` to `z[1]`. Its first side is left open if
/// `open_first_side`; its faces point inwards if `z` descends.
pub fn prism(surface: &mut Surface, outline: &[[f32; 2]], z: [f32; 2], open_first_side: bool) {
    let at = |index: usize, z: f32| Vec2::from(outline[index % outline.len()]).extend(z);
    for side in usize::from(open_first_side)..outline.len() {
        polygon(
            surface,
            &[
                at(side, z[0]),
                at(side + 1, z[0]),
                at(side + 1, z[1]),
                at(side, z[1]),
            ],
        );
    }
    polygon(
        surface,
        &(0..outline.len())
            .map(|index| at(index, z[1]))
            .collect::<Vec<_>>(),
    );
    polygon(
        surface,
        &(0..outline.len())
            .rev()
            .map(|index| at(index, z[0]))
            .collect::<Vec<_>>(),
    );
}

pub fn cuboid(surface: &mut Surface, min: [f32; 3], max: [f32; 3]) {
    prism(
        surface,
        &[
            [min[0], min[1]],
            [max[0], min[1]],
            [max[0], max[1]],
            [min[0], max[1]],
        ],
        [min[2], max[2]],
        false,
    );
}

/// Turns a profile of (radius, y) points about the placement's Y axis. Going up, the profile faces outwards.
pub fn lathe(surface: &mut Surface, profile: &[[f32; 2]], sides: u32, placement: Placement) {
    let around = |side: u32, [radius, y]: [f32; 2]| {
        let turn = rotation::unit_vector(side as f32 / sides as f32 * TAU) * radius;
        Vec3::new(turn.x, y, -turn.y)
    };
    for ends in profile.windows(2) {
        let (from, to, first) = (ends[0], ends[1], surface.positions.len() as u32);
        if from[1] == to[1] && (from[0] == 0.0 || to[0] == 0.0) {
            let rim = |side: u32| {
                placement.apply(if to[0] == 0.0 {
                    around(side, from)
                } else {
                    around(sides - 1 - side, to)
                })
            };
            polygon(surface, &(0..sides).map(rim).collect::<Vec<_>>());
            continue;
        }
        for side in 0..sides {
            surface
                .positions
                .extend([from, to].map(|end| placement.apply(around(side, end))));
            surface.normals.extend(
                [placement.linear * around(side, [to[1] - from[1], from[0] - to[0]]).normalize();
                    2],
            );
            let (own, next) = (first + 2 * side, first + 2 * ((side + 1) % sides));
            surface.triangles.extend(
                [
                    (from[0] > 0.0, [own, next, next + 1]),
                    (to[0] > 0.0, [own, next + 1, own + 1]),
                ]
                .into_iter()
                .filter(|face| face.0)
                .map(|face| face.1),
            );
        }
    }
}
