//! The flat rectangles of a shape, and whether two of them can become one.
//!
//! Any parallelogram will do, though bricks have few that are not rectangles.

use std::array;

use glam::{IVec3, Vec3, Vec4};

use crate::geometry::Shape;

/// How far a merge may move any shown colour: three steps of a byte.
const LIGHT_TOLERANCE: f32 = 3.0 / 255.0;
/// Between bricks' own colours. Bricks that differ visibly keep their seam.
const PAINT_TOLERANCE: f32 = 0.5 / 255.0;
const POSITION_TOLERANCE: f32 = 5e-4;
/// Smaller faces are details of one design, which never continue in the next brick.
const MIN_SIDE: f32 = 0.1;
/// Positions and normals count as the same if they fall into one cell of these grids.
const POSITION_CELLS_PER_UNIT: f32 = 512.0;
const NORMAL_CELLS_PER_UNIT: f32 = 256.0;
/// Bricks' coordinates are round numbers. With the cells shifted by this odd share, those lie
/// within a cell and not on a border, where rounding would part them.
const CELL_SHIFT: f32 = 0.37;

/// Two consecutive triangles that share no vertex with any other.
#[derive(Clone, Copy)]
pub struct Rectangle {
    /// Counter-clockwise. Side `n` runs from corner `n` to the next.
    pub corners: [u16; 4],
    pub first_triangle: usize,
    /// How far merges have moved its colours so far.
    color_error: f32,
    /// Whether it has outgrown the triangles that the shape still has for it.
    pub is_merged: bool,
}

/// Where a side runs, from which end to which.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct SideCourse {
    from: IVec3,
    to: IVec3,
}

/// In the order of their triangles.
pub fn find_rectangles(shape: &Shape) -> Vec<Rectangle> {
    let mut triangles_at_vertex = vec![0u8; shape.positions.len()];
    for &vertex in shape.triangles.as_flattened() {
        let count = &mut triangles_at_vertex[usize::from(vertex)];
        *count = count.saturating_add(1);
    }
    let mut rectangles = Vec::new();
    for (first_triangle, pair) in shape.triangles.windows(2).enumerate() {
        if let Some(corners) = lone_quad(pair[0], pair[1], &triangles_at_vertex)
            && is_large_flat_parallelogram(shape, corners)
        {
            rectangles.push(Rectangle {
                corners,
                first_triangle,
                color_error: 0.0,
                is_merged: false,
            });
        }
    }
    rectangles
}

/// The outline of two triangles that share an edge with each other and no vertex with any other.
fn lone_quad(first: [u16; 3], second: [u16; 3], triangles_at_vertex: &[u8]) -> Option<[u16; 4]> {
    let triangles_at = |vertex: u16| triangles_at_vertex[usize::from(vertex)];
    let starting_at_tip = |corners: [u16; 3]| {
        let tip = corners
            .iter()
            .position(|&vertex| triangles_at(vertex) == 1)?;
        Some([corners[tip], corners[(tip + 1) % 3], corners[(tip + 2) % 3]])
    };
    let [first_tip, right, left] = starting_at_tip(first)?;
    let [second_tip, second_right, second_left] = starting_at_tip(second)?;
    let share_their_base = second_right == left && second_left == right;
    if share_their_base && triangles_at(right) == 2 && triangles_at(left) == 2 {
        Some([first_tip, right, second_tip, left])
    } else {
        None
    }
}

fn is_large_flat_parallelogram(shape: &Shape, corners: [u16; 4]) -> bool {
    let [a, b, c, d] = corners.map(|vertex| position(shape, vertex));
    if !(a + c).abs_diff_eq(b + d, POSITION_TOLERANCE) {
        return false;
    }
    let shortest_squared = a.distance_squared(b).min(a.distance_squared(d));
    let normal = normal_cell(shape, corners[0]);
    let has_that_normal = |&vertex: &u16| normal_cell(shape, vertex) == normal;
    shortest_squared > MIN_SIDE * MIN_SIDE && corners[1..].iter().all(has_that_normal)
}

impl Rectangle {
    pub fn side_course(&self, shape: &Shape, side: usize) -> SideCourse {
        SideCourse {
            from: position_cell(shape, self.corners[side]),
            to: position_cell(shape, self.corners[(side + 1) % 4]),
        }
    }

    /// The same for all rectangles that face the same way.
    pub fn facing(&self, shape: &Shape) -> IVec3 {
        normal_cell(shape, self.corners[0])
    }

    /// One rectangle for this and `other`, which meet at those sides. `None` unless they are in
    /// line, have the same paint, and one blend gives the light of both.
    pub fn joined(
        &self,
        shape: &Shape,
        side: usize,
        other: &Self,
        other_side: usize,
    ) -> Option<Self> {
        // d ---- a|f ---- g
        // |  self | other |
        // c ---- b|e ---- h
        let [a, b, c, d] = self.corners_from(side);
        let [e, f, g, h] = other.corners_from(other_side);
        let position = |vertex| position(shape, vertex);
        let seam_at = position(d).distance(position(a)) / position(d).distance(position(g));
        let is_straight = |from, seam, to| {
            let on_line = position(from).lerp(position(to), seam_at);
            on_line.abs_diff_eq(position(seam), POSITION_TOLERANCE)
        };
        let in_line = seam_at < 1.0 && is_straight(d, a, g) && is_straight(c, b, h);

        let paint = |vertex: u16| Vec4::from(shape.unlit_colors[usize::from(vertex)]);
        if !in_line || !paint(d).abs_diff_eq(paint(g), PAINT_TOLERANCE) {
            return None;
        }

        let color = |vertex: u16| Vec4::from(shape.colors[usize::from(vertex)]);
        let off_blend = |from, seam, to| {
            let blend = color(from).lerp(color(to), seam_at);
            (blend - color(seam)).abs().max_element()
        };
        let upper_error = off_blend(d, a, g).max(off_blend(d, f, g));
        let lower_error = off_blend(c, b, h).max(off_blend(c, e, h));
        // Where opposite corners do not balance, the colour in the middle depends on which diagonal
        // is the edge.
        let imbalance = color(d) + color(h) - color(c) - color(g);
        let twist_error = imbalance.abs().max_element() / 4.0;
        let earlier_error = self.color_error.max(other.color_error);
        let color_error = earlier_error + upper_error.max(lower_error) + twist_error;
        if color_error > LIGHT_TOLERANCE {
            return None;
        }
        Some(Self {
            corners: [c, d, g, h],
            first_triangle: self.first_triangle,
            color_error,
            is_merged: true,
        })
    }

    fn corners_from(&self, side: usize) -> [u16; 4] {
        array::from_fn(|step| self.corners[(side + step) % 4])
    }
}

impl SideCourse {
    /// As a neighbour that shares the side has it.
    pub fn reversed(self) -> Self {
        Self {
            from: self.to,
            to: self.from,
        }
    }
}

fn position(shape: &Shape, vertex: u16) -> Vec3 {
    shape.positions[usize::from(vertex)]
}

fn position_cell(shape: &Shape, vertex: u16) -> IVec3 {
    let in_cells = position(shape, vertex) * POSITION_CELLS_PER_UNIT + CELL_SHIFT;
    in_cells.floor().as_ivec3()
}

fn normal_cell(shape: &Shape, vertex: u16) -> IVec3 {
    // Shifted by a whole unit too, the numbers are positive, so the cast alone rounds down.
    const SHIFT: f32 = NORMAL_CELLS_PER_UNIT + CELL_SHIFT;
    (shape.normals[usize::from(vertex)] * NORMAL_CELLS_PER_UNIT + SHIFT).as_ivec3()
}
