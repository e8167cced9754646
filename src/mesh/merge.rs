//! Merges flat rectangles that continue each other, where one blend gives the colour and light of both.

use glam::{Vec3, Vec4};
use rustc_hash::FxHashMap;

use crate::geometry::Shape;

/// How far a merge may move any shown colour: three steps of a byte.
const LIGHT_TOLERANCE: f32 = 3.0 / 255.0;
/// Between bricks' own colours. Bricks that differ visibly keep their seam.
const PAINT_TOLERANCE: f32 = 0.5 / 255.0;
const POSITION_TOLERANCE: f32 = 5e-4;
/// Smaller faces are details of one design, which never continue in the next brick.
const MIN_SIDE: f32 = 0.1;

#[derive(Clone, Copy)]
struct Rectangle {
    /// Counter-clockwise.
    corners: [u16; 4],
    /// The first of its two triangles.
    triangle: usize,
    /// How far merges have moved its colours so far.
    error: f32,
    merged: bool,
}

/// `shape` must have unlit colours and no texture coordinates.
pub fn merge_rectangles(shape: &mut Shape) {
    let mut rectangles: Vec<Option<Rectangle>> =
        find_rectangles(shape).into_iter().map(Some).collect();
    let key = |from: u16, to: u16| {
        let [from, to] = [from, to].map(|vertex| {
            (shape.positions[usize::from(vertex)] * 512.0 + 0.37)
                .floor()
                .as_ivec3()
        });
        (from, to)
    };
    let sides = |rectangle: Rectangle| {
        (0..4).map(move |side| {
            (
                side,
                rectangle.corners[side],
                rectangle.corners[(side + 1) % 4],
            )
        })
    };
    let mut by_side = FxHashMap::default();
    for (index, rectangle) in rectangles.iter().flatten().enumerate() {
        by_side.extend(
            sides(*rectangle)
                .map(|(_, from, to)| ((key(from, to), normal_key(shape, from)), index)),
        );
    }
    let mut dropped = Vec::new();
    for index in 0..rectangles.len() {
        while let Some(own) = rectangles[index] {
            let continuation = |(side, from, to): (usize, u16, u16)| {
                let other_index = *by_side
                    .get(&(key(to, from), normal_key(shape, from)))
                    .filter(|other| **other != index)?;
                let other = rectangles[other_index]?;
                let (other_side, ..) =
                    sides(other).find(|&(_, start, end)| key(start, end) == key(to, from))?;
                Some((
                    other_index,
                    other.triangle,
                    joined(shape, own, side, other, other_side)?,
                ))
            };
            let Some((other_index, other_triangle, both)) = sides(own).find_map(continuation)
            else {
                break;
            };
            (rectangles[index], rectangles[other_index]) = (Some(both), None);
            by_side.extend(
                sides(both).map(|(_, from, to)| ((key(from, to), normal_key(shape, from)), index)),
            );
            dropped.push(other_triangle);
        }
    }
    if dropped.is_empty() {
        return;
    }
    for Rectangle {
        corners: [a, b, c, d],
        triangle,
        ..
    } in rectangles
        .into_iter()
        .flatten()
        .filter(|rectangle| rectangle.merged)
    {
        shape.triangles[triangle..triangle + 2].copy_from_slice(&[[a, b, c], [a, c, d]]);
    }
    dropped
        .into_iter()
        .for_each(|triangle| shape.triangles[triangle..triangle + 2].fill([0; 3]));
    shape.triangles.retain(|corners| *corners != [0; 3]);
    drop_unused_vertices(shape);
}

fn normal_key(shape: &Shape, vertex: u16) -> glam::IVec3 {
    (shape.normals[usize::from(vertex)] * 256.0 + 256.37).as_ivec3()
}

/// Pairs of triangles that make a flat parallelogram and share no vertex with any other.
fn find_rectangles(shape: &Shape) -> Vec<Rectangle> {
    let mut uses = vec![0u8; shape.positions.len()];
    shape.triangles.as_flattened().iter().for_each(|&vertex| {
        uses[usize::from(vertex)] = uses[usize::from(vertex)].saturating_add(1)
    });
    let rectangle = |(triangle, pair): (usize, &[[u16; 3]])| {
        let alone = |corners: [u16; 3]| {
            corners
                .iter()
                .position(|&vertex| uses[usize::from(vertex)] == 1)
        };
        let (first, second) = (alone(pair[0])?, alone(pair[1])?);
        let (after, before) = (pair[0][(first + 1) % 3], pair[0][(first + 2) % 3]);
        let corners = [pair[0][first], after, pair[1][second], before];
        let [a, b, c, d] = corners.map(|vertex| shape.positions[usize::from(vertex)]);
        let is_rectangle = [pair[1][(second + 1) % 3], pair[1][(second + 2) % 3]]
            == [before, after]
            && [after, before]
                .iter()
                .all(|&vertex| uses[usize::from(vertex)] == 2)
            && (a + c).abs_diff_eq(b + d, POSITION_TOLERANCE)
            && a.distance_squared(b).min(a.distance_squared(d)) > MIN_SIDE * MIN_SIDE
            && corners
                .iter()
                .all(|&vertex| normal_key(shape, vertex) == normal_key(shape, after));
        is_rectangle.then_some(Rectangle {
            corners,
            triangle,
            error: 0.0,
            merged: false,
        })
    };
    shape
        .triangles
        .windows(2)
        .enumerate()
        .filter_map(rectangle)
        .collect()
}

fn joined(
    shape: &Shape,
    own: Rectangle,
    side: usize,
    other: Rectangle,
    other_side: usize,
) -> Option<Rectangle> {
    let turned = |rectangle: Rectangle, side: usize| {
        [0, 1, 2, 3].map(|step| usize::from(rectangle.corners[(side + step) % 4]))
    };
    // The shared side runs from a to b, and in the other rectangle from e to f, where e lies on b and f on a.
    let ([a, b, c, d], [e, f, g, h]) = (turned(own, side), turned(other, other_side));
    let position = |vertex: usize| -> Vec3 { shape.positions[vertex] };
    let along = position(d).distance(position(a)) / position(d).distance(position(g));
    let straight = |from, middle, to| {
        position(from)
            .lerp(position(to), along)
            .abs_diff_eq(position(middle), POSITION_TOLERANCE)
    };
    let same_paint = Vec4::from(shape.unlit_colors[d])
        .abs_diff_eq(shape.unlit_colors[g].into(), PAINT_TOLERANCE);

    let color = |vertex: usize| Vec4::from(shape.colors[vertex]);
    let off_blend = |(from, middle, to)| {
        (color(from).lerp(color(to), along) - color(middle))
            .abs()
            .max_element()
    };
    let seam = [(d, a, g), (d, f, g), (c, b, h), (c, e, h)]
        .into_iter()
        .map(off_blend)
        .fold(0.0, f32::max);
    // Where opposite corners do not balance, the colour in the middle depends on which diagonal is the edge.
    let twist = (color(d) + color(h) - color(c) - color(g))
        .abs()
        .max_element()
        / 4.0;
    let error = own.error.max(other.error) + seam + twist;
    let corners = [c, d, g, h].map(|vertex| vertex as u16);
    (along < 1.0
        && straight(d, a, g)
        && straight(c, b, h)
        && same_paint
        && error <= LIGHT_TOLERANCE)
        .then_some(Rectangle {
            corners,
            triangle: own.triangle,
            error,
            merged: true,
        })
}

/// Also puts the vertices in the order of their first use, which is how the GPU fetches them.
fn drop_unused_vertices(shape: &mut Shape) {
    fn reordered<T: Copy>(values: &[T], order: &[u16]) -> Vec<T> {
        order
            .iter()
            .map(|&vertex| values[usize::from(vertex)])
            .collect()
    }
    let (mut renumbered, mut order) = (
        vec![None; shape.positions.len()],
        Vec::with_capacity(shape.positions.len()),
    );
    for vertex in shape.triangles.as_flattened_mut() {
        *vertex = *renumbered[usize::from(*vertex)].get_or_insert_with(|| {
            order.push(*vertex);
            order.len() as u16 - 1
        });
    }
    shape.positions = reordered(&shape.positions, &order);
    shape.normals = reordered(&shape.normals, &order);
    shape.colors = reordered(&shape.colors, &order);
    shape.unlit_colors = reordered(&shape.unlit_colors, &order);
}
