//! Gathers bricks' pieces into shapes within a NIF's limits, halving along the longest side as LU Toolbox does, so
//! that each shape is compact and the client can leave out those that are off screen.

use glam::Vec3;

use crate::geometry::{Bounds, Shape};

/// Sets of pieces that each fit one shape.
pub fn divide(pieces: Vec<Shape>) -> Vec<Vec<Shape>> {
    let mut sets = Vec::new();
    halve(
        pieces
            .into_iter()
            .map(|piece| (piece.bounds().centre(), piece))
            .collect(),
        &mut sets,
    );
    sets
}

fn halve(mut pieces: Vec<(Vec3, Shape)>, sets: &mut Vec<Vec<Shape>>) {
    let total =
        |count: fn(&Shape) -> usize| pieces.iter().map(|(_, piece)| count(piece)).sum::<usize>();
    let vertices = total(|piece| piece.positions.len());
    if vertices.max(total(|piece| piece.triangles.len())) <= Shape::LIMIT {
        sets.extend(
            (!pieces.is_empty()).then(|| pieces.into_iter().map(|(_, piece)| piece).collect()),
        );
        return;
    }
    let axis = Bounds::of(pieces.iter().map(|(centre, _)| *centre)).longest_axis();
    pieces.sort_by(|a, b| a.0[axis].total_cmp(&b.0[axis]));
    let mut below = 0;
    let fits_below = |(_, piece): &&(Vec3, Shape)| {
        below += piece.positions.len();
        below <= vertices / 2
    };
    let middle = pieces
        .iter()
        .take_while(fits_below)
        .count()
        .clamp(1, pieces.len() - 1);
    let above = pieces.split_off(middle);
    halve(pieces, sets);
    halve(above, sets);
}

pub fn join(pieces: Vec<Shape>) -> Shape {
    fn gather<T: Copy>(pieces: &[Shape], field: fn(&Shape) -> &Vec<T>) -> Vec<T> {
        pieces
            .iter()
            .map(|piece| &field(piece)[..])
            .collect::<Vec<_>>()
            .concat()
    }
    let mut triangles = Vec::with_capacity(pieces.iter().map(|piece| piece.triangles.len()).sum());
    let mut first = 0;
    for piece in &pieces {
        triangles.extend(
            piece
                .triangles
                .iter()
                .map(|corners| corners.map(|vertex| first + vertex)),
        );
        first += piece.positions.len() as u16;
    }
    Shape {
        positions: gather(&pieces, |piece| &piece.positions),
        normals: gather(&pieces, |piece| &piece.normals),
        colors: gather(&pieces, |piece| &piece.colors),
        unlit_colors: gather(&pieces, |piece| &piece.unlit_colors),
        uvs: gather(&pieces, |piece| &piece.uvs),
        triangles,
    }
}
