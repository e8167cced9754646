//! Scan conversion. Triangles that share an edge cover each sample along it exactly once.
//!
//! Corners are in samples, with any value to blend as Z. A sample lies in the middle of its square.

use std::mem;
use std::ops::Range;

use glam::Vec3;

/// A triangle can cover the whole picture.
pub const TRIANGLES_BETWEEN_CHECKPOINTS: u32 = 64;

/// Twice the area on screen; negative for a triangle that faces the viewer, since Y points down.
#[inline]
pub fn signed_area([a, b, c]: [Vec3; 3]) -> f32 {
    (b.x - a.x) * (c.y - a.y) - (b.y - a.y) * (c.x - a.x)
}

/// Calls `cover` with the blended Z of each sample that the triangle covers in some `rows` of a
/// square grid, and with the sample's index in those rows.
#[inline]
pub fn fill(
    corners: [Vec3; 3],
    side: usize,
    rows: &Range<usize>,
    mut cover: impl FnMut(usize, f32),
) {
    let first_sample_from =
        |coordinate: f32| ((coordinate + 0.5) as i32).clamp(0, side as i32) as usize;
    let [a, b, c] = corners;
    let first_row = first_sample_from(a.y.min(b.y).min(c.y)).max(rows.start);
    let end_row = first_sample_from(a.y.max(b.y).max(c.y)).min(rows.end);
    // Most triangles of a large model fall between the samples.
    if first_row >= end_row
        || first_sample_from(a.x.min(b.x).min(c.x)) == first_sample_from(a.x.max(b.x).max(c.x))
    {
        return;
    }
    let [top, middle, bottom] = from_top_to_bottom(corners);
    let plane = (middle - top).cross(bottom - top);
    if plane.z == 0.0 {
        return;
    }
    let z_by_x = -plane.x / plane.z;
    let z_by_y = -plane.y / plane.z;
    let long_edge = Edge::new(top, bottom);
    let upper_edge = Edge::new(top, middle);
    let lower_edge = Edge::new(middle, bottom);
    let middle_row = first_sample_from(middle.y);
    for row in first_row..end_row {
        let y = row as f32 + 0.5;
        let one_end = long_edge.x_at(y);
        let other_end = if row < middle_row {
            upper_edge.x_at(y)
        } else {
            lower_edge.x_at(y)
        };
        let first_column = first_sample_from(one_end.min(other_end));
        let end_column = first_sample_from(one_end.max(other_end));
        let z_at_column_zero = top.z + (y - top.y) * z_by_y + (0.5 - top.x) * z_by_x;
        for column in first_column..end_column {
            let z = z_at_column_zero + column as f32 * z_by_x;
            cover((row - rows.start) * side + column, z);
        }
    }
}

/// Always from its upper end, so that both its triangles work out the same crossings.
struct Edge {
    upper_end: Vec3,
    x_by_y: f32,
}

impl Edge {
    #[inline]
    fn new(upper_end: Vec3, lower_end: Vec3) -> Self {
        let x_by_y = (lower_end.x - upper_end.x) / (lower_end.y - upper_end.y);
        Self { upper_end, x_by_y }
    }

    #[inline]
    fn x_at(&self, y: f32) -> f32 {
        self.upper_end.x + (y - self.upper_end.y) * self.x_by_y
    }
}

#[inline]
fn from_top_to_bottom([mut top, mut middle, mut bottom]: [Vec3; 3]) -> [Vec3; 3] {
    if top.y > middle.y {
        mem::swap(&mut top, &mut middle);
    }
    if middle.y > bottom.y {
        mem::swap(&mut middle, &mut bottom);
    }
    if top.y > middle.y {
        mem::swap(&mut top, &mut middle);
    }
    [top, middle, bottom]
}
