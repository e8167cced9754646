//! Reads a packfile back by following its fixups, and walks MOPP code. It shares nothing with the writer.

use std::collections::HashMap;

use glam::{Mat4, Vec3, Vec4};
use ugc_core::formats::brickdb::CollisionBox;
use ugc_core::formats::hkx::{Body, CONVEX_RADIUS, Child, mopp::Mopp};
use ugc_core::geometry::{Bounds, Placement};

pub fn bodies(file: &[u8]) -> Vec<Body> {
    let word_in = |bytes: &[u8], at: usize| {
        u32::from_le_bytes(bytes[at..at + 4].try_into().unwrap()) as usize
    };
    let [start, local, global, virtuals] =
        [0, 1, 2, 3].map(|index| word_in(file, 0x40 + 2 * 0x30 + 0x14 + 4 * index));
    let data = &file[start..];
    let word = |at: usize| word_in(data, at);
    let mut pointers: HashMap<usize, usize> = (local..global)
        .step_by(8)
        .map(|at| (word(at), word(at + 4)))
        .collect();
    pointers.extend(
        (global..virtuals - 11)
            .step_by(12)
            .map(|at| (word(at), word(at + 8))),
    );
    let float = |at: usize| f32::from_bits(word(at) as u32);
    let lanes = |at: usize| [0, 4, 8, 12].map(|lane| float(at + lane));
    let (vector, transform) = (
        |at| Vec4::from(lanes(at)).truncate(),
        |at: usize| [0, 16, 32, 48].map(|row| lanes(at + row)),
    );
    let array =
        |field: usize, stride: usize| (pointers[&field]..).step_by(stride).take(word(field + 4));

    let system = pointers[&pointers[&(pointers[&(pointers[&0] + 8)] + 0x0C)]];
    let body = |at: usize| {
        let tree = pointers[&(at + 0x10)];
        let (code, list) = (pointers[&(tree + 0x14)], pointers[&(tree + 0x34)]);
        let child = |shape: usize| Child {
            transform: transform(shape + 0x20),
            half_extents: vector(pointers[&(shape + 0x18)] + 0x20),
        };
        Body {
            transform: transform(at + 0xF0),
            rotation: lanes(at + 0x150),
            allowed_penetration: float(at + 0x5C),
            radius: float(at + 0x190),
            half_extents: vector(list + 0x30),
            centre: vector(list + 0x40),
            mopp: Mopp {
                origin: vector(code + 0x10),
                scale: float(code + 0x1C),
                code: array(code + 0x20, 1).map(|at| data[at]).collect(),
            },
            children: array(list + 0x18, 0x10)
                .map(|entry| child(pointers[&entry]))
                .collect(),
        }
    };
    array(system + 8, 4)
        .map(|entry| body(pointers[&entry]))
        .collect()
}

fn placement(transform: &[[f32; 4]; 4]) -> Placement {
    let matrix = Mat4::from_cols_array_2d(transform);
    Placement {
        linear: glam::Mat3::from_mat4(matrix),
        translation: matrix.w_axis.truncate(),
    }
}

/// In model space.
pub fn boxes(bodies: &[Body]) -> Vec<CollisionBox> {
    let placed = |body: &Body, child: &Child| CollisionBox {
        placement: placement(&body.transform).after(&placement(&child.transform)),
        half_extents: child.half_extents,
    };
    bodies
        .iter()
        .flat_map(|body| body.children.iter().map(move |child| placed(body, child)))
        .collect()
}

#[derive(Clone, Copy)]
struct Walk {
    at: usize,
    origin: Vec3,
    cell: f32,
    first_child: usize,
    within: Bounds,
}

/// Panics unless the tree reaches each child once, in a region that encloses it.
pub fn check_mopp(body: &Body) {
    let (code, mut reached) = (&body.mopp.code, Vec::new());
    let everywhere = Bounds {
        min: Vec3::NEG_INFINITY,
        max: Vec3::INFINITY,
    };
    let mut walks = vec![Walk {
        at: 0,
        origin: body.mopp.origin,
        cell: 65536.0 / body.mopp.scale,
        first_child: 0,
        within: everywhere,
    }];
    while let Some(walk) = walks.pop() {
        let (opcode, byte) = (usize::from(code[walk.at]), |offset: usize| {
            usize::from(code[walk.at + offset])
        });
        let word = |offset: usize| byte(offset) << 8 | byte(offset + 1);
        let on = |length: usize| Walk {
            at: walk.at + length,
            ..walk
        };
        let cut = |mut next: Walk, axis: usize, [low, high]: [Option<usize>; 2]| {
            let plane = |cell: usize| walk.origin[axis] + cell as f32 * walk.cell;
            next.within.min[axis] = low.map_or(next.within.min[axis], |low| {
                plane(low).max(next.within.min[axis])
            });
            next.within.max[axis] = high.map_or(next.within.max[axis], |high| {
                plane(high).min(next.within.max[axis])
            });
            next
        };
        let split = |axis: usize, below: usize, above: usize, [first, second]: [usize; 2]| {
            [
                cut(on(first), axis, [None, Some(below)]),
                cut(on(second), axis, [Some(above), None]),
            ]
        };
        match opcode {
            0x01..=0x03 => {
                let origin = walk.origin
                    + Vec3::from_array([1, 2, 3].map(|offset| byte(offset) as f32)) * walk.cell;
                walks.push(Walk {
                    origin,
                    cell: walk.cell / (1 << opcode) as f32,
                    ..on(4)
                });
            }
            0x06 => walks.push(on(3 + word(1))),
            0x09 => walks.push(Walk {
                first_child: walk.first_child + byte(1),
                ..on(2)
            }),
            0x0A => walks.push(Walk {
                first_child: walk.first_child + word(1),
                ..on(3)
            }),
            0x10..=0x12 => walks.extend(split(opcode - 0x10, byte(1), byte(2), [4, 4 + byte(3)])),
            0x13..=0x1C => walks.extend([on(4), on(4 + byte(3))]),
            0x20..=0x22 => {
                walks.extend(split(opcode - 0x20, byte(1) + 1, byte(1), [3, 3 + byte(2)]))
            }
            0x23..=0x25 => walks.extend(split(
                opcode - 0x23,
                byte(1),
                byte(2),
                [7 + word(3), 7 + word(5)],
            )),
            0x26..=0x28 => walks.push(cut(on(3), opcode - 0x26, [Some(byte(1)), Some(byte(2))])),
            0x30..=0x4F => reached.push((walk.first_child + opcode - 0x30, walk.within)),
            0x50 => reached.push((walk.first_child + byte(1), walk.within)),
            0x51 => reached.push((walk.first_child + word(1), walk.within)),
            _ => panic!("opcode {opcode:#x}"),
        }
    }
    reached.sort_by_key(|(child, _)| *child);
    assert_eq!(
        reached.iter().map(|(child, _)| *child).collect::<Vec<_>>(),
        (0..body.children.len()).collect::<Vec<_>>()
    );
    for (child, (_, within)) in body.children.iter().zip(reached) {
        let extent = Bounds::from_centre(Vec3::ZERO, child.half_extents)
            .placed(&placement(&child.transform))
            .grown(CONVEX_RADIUS - 1e-4);
        assert!(
            within.contains(extent.min) && within.contains(extent.max),
            "{extent:?} is not within {within:?}"
        );
    }
}
