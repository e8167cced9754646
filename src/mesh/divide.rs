//! Gathers bricks' pieces into shapes within a NIF's limits.
//!
//! It halves along the longest side, as LU Toolbox does, so that each shape is compact and the
//! client can leave out those that are off screen.

use std::borrow::Borrow;

use glam::Vec3;

use crate::geometry::{Bounds, Shape};
use crate::supervisor::{Pacer, Supervisor};

const COMPARISONS_BETWEEN_CHECKPOINTS: u32 = 4096;

/// Sets of pieces that each fit one shape, and none of which is empty. Each piece must fit alone.
pub fn divide<P: Borrow<Shape>>(pieces: Vec<P>, supervisor: &dyn Supervisor) -> Vec<Vec<P>> {
    let located = pieces.into_iter().map(|shape| {
        // A job that is cancelled learns so when it joins the sets.
        let _ = supervisor.checkpoint();
        LocatedPiece {
            centre: shape.borrow().bounds().centre(),
            shape,
        }
    });
    let pacer = Pacer::new(supervisor, COMPARISONS_BETWEEN_CHECKPOINTS);
    let mut sets = Vec::new();
    halve_until_fitting(located.collect(), &mut sets, &pacer);
    sets
}

/// One shape of a set that [`divide`] gave, with vertices and triangles in the pieces' order.
pub fn join<P: Borrow<Shape>>(pieces: &[P]) -> Shape {
    let pieces: Vec<&Shape> = pieces.iter().map(P::borrow).collect();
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

/// How many pieces, from the first on, together fit one shape.
pub fn count_fitting<'a>(pieces: impl Iterator<Item = &'a Shape>) -> usize {
    let mut vertices = 0;
    let mut triangles = 0;
    let fitting = pieces.take_while(|piece| {
        vertices += piece.positions.len();
        triangles += piece.triangles.len();
        vertices <= Shape::LIMIT && triangles <= Shape::LIMIT
    });
    fitting.count()
}

struct LocatedPiece<P> {
    centre: Vec3,
    shape: P,
}

fn halve_until_fitting<P: Borrow<Shape>>(
    mut pieces: Vec<LocatedPiece<P>>,
    sets: &mut Vec<Vec<P>>,
    pacer: &Pacer,
) {
    if pieces.is_empty() {
        return;
    }
    if count_fitting(pieces.iter().map(|piece| piece.shape.borrow())) == pieces.len() {
        sets.push(pieces.into_iter().map(|piece| piece.shape).collect());
        return;
    }
    let axis = Bounds::of(pieces.iter().map(|piece| piece.centre)).longest_axis();
    pieces.sort_by(|a, b| {
        pacer.step();
        a.centre[axis].total_cmp(&b.centre[axis])
    });
    let middle = count_in_first_half(&pieces).clamp(1, pieces.len() - 1);
    let upper_half = pieces.split_off(middle);
    pieces.shrink_to_fit();
    halve_until_fitting(pieces, sets, pacer);
    halve_until_fitting(upper_half, sets, pacer);
}

/// How many pieces, from the first on, together have no more than half of the vertices.
fn count_in_first_half<P: Borrow<Shape>>(pieces: &[LocatedPiece<P>]) -> usize {
    let counts = pieces
        .iter()
        .map(|piece| piece.shape.borrow().positions.len());
    let half = counts.clone().sum::<usize>() / 2;
    let mut vertices = 0;
    let within_half = counts.take_while(|count| {
        vertices += count;
        vertices <= half
    });
    within_half.count()
}

fn concatenate<T: Copy>(pieces: &[&Shape], field: fn(&Shape) -> &[T]) -> Vec<T> {
    let slices: Vec<&[T]> = pieces.iter().map(|piece| field(piece)).collect();
    slices.concat()
}
