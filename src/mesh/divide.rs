//! Gathers bricks' pieces into shapes within a NIF's limits.
//!
//! It halves along the longest side, as LU Toolbox does, so that each shape is compact and the
//! client can leave out those that are off screen.

use glam::Vec3;

use crate::geometry::{Bounds, Shape};
use crate::supervisor::{Pacer, Supervisor};

const COMPARISONS_BETWEEN_CHECKPOINTS: u32 = 4096;

/// Sets of pieces that each fit one shape, and none of which is empty. Each piece must fit alone.
pub fn divide(pieces: Vec<Shape>, supervisor: &dyn Supervisor) -> Vec<Vec<Shape>> {
    let located = pieces.into_iter().map(|shape| {
        // A job that is cancelled learns so when it joins the sets.
        let _ = supervisor.checkpoint();
        LocatedPiece {
            centre: shape.bounds().centre(),
            shape,
        }
    });
    let pacer = Pacer::new(supervisor, COMPARISONS_BETWEEN_CHECKPOINTS);
    let mut sets = Vec::new();
    halve_until_fitting(located.collect(), &mut sets, &pacer);
    sets
}

/// One shape of a set that [`divide`] gave, with vertices and triangles in the pieces' order.
pub fn join(pieces: Vec<Shape>) -> Shape {
    let triangle_count = pieces.iter().map(|piece| piece.triangles.len()).sum();
    let mut triangles = Vec::with_capacity(triangle_count);
    let mut first_vertex = 0;
    for piece in &pieces {
        let renumbered = |corners: &[u16; 3]| corners.map(|vertex| first_vertex + vertex);
        triangles.extend(piece.triangles.iter().map(renumbered));
        first_vertex += piece.positions.len() as u16;
    }
    Shape {
        positions: concatenate(&pieces, |piece| &piece.positions),
        normals: concatenate(&pieces, |piece| &piece.normals),
        colors: concatenate(&pieces, |piece| &piece.colors),
        unlit_colors: concatenate(&pieces, |piece| &piece.unlit_colors),
        uvs: concatenate(&pieces, |piece| &piece.uvs),
        triangles,
    }
}

struct LocatedPiece {
    centre: Vec3,
    shape: Shape,
}

fn halve_until_fitting(mut pieces: Vec<LocatedPiece>, sets: &mut Vec<Vec<Shape>>, pacer: &Pacer) {
    if pieces.is_empty() {
        return;
    }
    let vertices: usize = pieces.iter().map(|piece| piece.shape.positions.len()).sum();
    let triangles: usize = pieces.iter().map(|piece| piece.shape.triangles.len()).sum();
    if vertices <= Shape::LIMIT && triangles <= Shape::LIMIT {
        sets.push(pieces.into_iter().map(|piece| piece.shape).collect());
        return;
    }
    let axis = Bounds::of(pieces.iter().map(|piece| piece.centre)).longest_axis();
    pieces.sort_by(|a, b| {
        pacer.step();
        a.centre[axis].total_cmp(&b.centre[axis])
    });
    let middle = count_within(&pieces, vertices / 2).clamp(1, pieces.len() - 1);
    let upper_half = pieces.split_off(middle);
    pieces.shrink_to_fit();
    halve_until_fitting(pieces, sets, pacer);
    halve_until_fitting(upper_half, sets, pacer);
}

/// How many pieces, from the first on, together have no more than `max_vertices`.
fn count_within(pieces: &[LocatedPiece], max_vertices: usize) -> usize {
    let mut vertices = 0;
    for (index, piece) in pieces.iter().enumerate() {
        vertices += piece.shape.positions.len();
        if vertices > max_vertices {
            return index;
        }
    }
    pieces.len()
}

fn concatenate<T: Copy>(pieces: &[Shape], field: fn(&Shape) -> &[T]) -> Vec<T> {
    let slices: Vec<&[T]> = pieces.iter().map(field).collect();
    slices.concat()
}
