//! Scan conversion. Triangles that share an edge cover each sample along it exactly once.
//!
//! Places are in samples, with any value to blend as Z. A sample lies in the middle of its square.
//!
//! Most triangles of a model are hardly larger than a sample, so the time goes on branches that the
//! CPU cannot predict. That is why this file selects and counts where it could branch.

use std::hint::select_unpredictable;
use std::ops::Range;

use glam::Vec3;

use super::framing::Part;
use crate::geometry::Shape;
use crate::supervisor::Pacer;

/// A triangle can cover the whole picture.
pub const TRIANGLES_BETWEEN_CHECKPOINTS: u32 = 64;
/// The most that one [`Projection`] takes.
pub const MEMORY_BYTES: usize = Shape::LIMIT * size_of::<Corner>();
const TRIANGLES_IN_BATCH: usize = 256;
/// From here on an `f32` has no fraction. A sum with it is rounded, and is whole in its low bits.
const ROUNDER: f32 = (1 << (f32::MANTISSA_DIGITS - 1)) as f32;

/// A part's vertices on a square grid of samples, with Y down.
pub struct Projection<'a> {
    part: &'a Part<'a>,
    side: usize,
    corners: Vec<Corner>,
}

#[derive(Clone, Copy)]
struct Corner {
    place: Vec3,
    /// Of the first sample that lies to its right and below it.
    column: u16,
    row: u16,
}

/// Whether the triangle's back is seen.
#[inline]
pub fn faces_away([a, b, c]: [Vec3; 3]) -> bool {
    (b.x - a.x) * (c.y - a.y) >= (b.y - a.y) * (c.x - a.x)
}

impl<'a> Projection<'a> {
    pub fn new(part: &'a Part<'a>, side: usize, project: impl Fn(Vec3) -> Vec3) -> Self {
        let corner_of = |position: &Vec3| {
            let place = project(*position);
            Corner {
                place,
                column: first_sample_from(place.x, side),
                row: first_sample_from(place.y, side),
            }
        };
        let positions = &part.surface.shape.positions;
        Self {
            part,
            side,
            corners: positions.iter().map(corner_of).collect(),
        }
    }

    /// Those that it can cover.
    pub fn rows(&self) -> Range<usize> {
        let rows = self.corners.iter().map(|corner| usize::from(corner.row));
        let first = rows.clone().min().unwrap_or(0);
        let end = rows.max().unwrap_or(0);
        first..end
    }

    /// Calls `cover` for each sample in `rows` that a triangle covers: with the triangle's index,
    /// the sample's index in those rows, and the blended Z.
    pub fn fill(&self, rows: &Range<usize>, pacer: &Pacer, mut cover: impl FnMut(u32, usize, f32)) {
        let triangles = &self.part.surface.shape.triangles;
        let mut wanted = [0; TRIANGLES_IN_BATCH];
        for first in (0..triangles.len()).step_by(TRIANGLES_IN_BATCH) {
            let mut count = 0;
            for (index, &vertices) in (first..).zip(&triangles[first..]).take(TRIANGLES_IN_BATCH) {
                wanted[count] = index;
                count += usize::from(self.can_show(vertices));
            }
            for &index in &wanted[..count] {
                pacer.step();
                self.fill_triangle(triangles[index], rows, |sample, z| {
                    cover(index as u32, sample, z);
                });
            }
        }
    }

    /// Not if it falls between the samples, is seen from behind, or is left out of the picture.
    #[inline]
    fn can_show(&self, vertices: [u16; 3]) -> bool {
        let [a, b, c] = self.corners_of(vertices);
        let spans_a_row = (a.row != b.row) | (a.row != c.row);
        let spans_a_column = (a.column != b.column) | (a.column != c.column);
        let is_facing = self.part.surface.two_sided | !faces_away([a.place, b.place, c.place]);
        spans_a_row & spans_a_column & is_facing & self.part.shown_patch(vertices).is_some()
    }

    #[inline]
    fn fill_triangle(
        &self,
        vertices: [u16; 3],
        rows: &Range<usize>,
        mut cover: impl FnMut(usize, f32),
    ) {
        let [top, middle, bottom] = from_top_to_bottom(self.corners_of(vertices));
        let first_row = usize::from(top.row).max(rows.start);
        let middle_row = usize::from(middle.row);
        let end_row = usize::from(bottom.row).min(rows.end);
        let [top, middle, bottom] = [top.place, middle.place, bottom.place];
        let plane = (middle - top).cross(bottom - top);
        if plane.z == 0.0 {
            return;
        }
        let z_by_x = -plane.x / plane.z;
        let z_by_y = -plane.y / plane.z;
        let long_edge = Edge::new(top, bottom);
        let short_edges = [Edge::new(top, middle), Edge::new(middle, bottom)];
        for row in first_row..end_row {
            let y = row as f32 + 0.5;
            let short_edge = &short_edges[usize::from(row >= middle_row)];
            let one_end = first_sample_from(long_edge.x_at(y), self.side);
            let other_end = first_sample_from(short_edge.x_at(y), self.side);
            let z_at_column_zero = top.z + (y - top.y) * z_by_y + (0.5 - top.x) * z_by_x;
            let row_start = (row - rows.start) * self.side;
            for column in one_end.min(other_end)..one_end.max(other_end) {
                let z = z_at_column_zero + f32::from(column) * z_by_x;
                cover(row_start + usize::from(column), z);
            }
        }
    }

    #[inline]
    fn corners_of(&self, [a, b, c]: [u16; 3]) -> [&Corner; 3] {
        let corner = |vertex: u16| &self.corners[usize::from(vertex)];
        [corner(a), corner(b), corner(c)]
    }
}

/// From 0 to `side`, and 0 for NaN.
#[inline]
fn first_sample_from(coordinate: f32, side: usize) -> u16 {
    let end = f32::from(side as u16);
    let from_zero = if coordinate > 0.0 { coordinate } else { 0.0 };
    let within = if from_zero < end { from_zero } else { end };
    (within + ROUNDER).to_bits() as u16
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
fn from_top_to_bottom([a, b, c]: [&Corner; 3]) -> [&Corner; 3] {
    let [upper, lower] = upper_first(a, b);
    let [middle, bottom] = upper_first(lower, c);
    let [top, middle] = upper_first(upper, middle);
    [top, middle, bottom]
}

#[inline]
fn upper_first<'a>(one: &'a Corner, other: &'a Corner) -> [&'a Corner; 2] {
    let is_swapped = one.place.y > other.place.y;
    [
        select_unpredictable(is_swapped, other, one),
        select_unpredictable(is_swapped, one, other),
    ]
}
