//! What holds each point of a shape in its place before any has moved.
//!
//! A line in a picture that moves by less than a pixel adds a squared error of its length, times
//! the move squared, over the pixel's width. So planes count by the length of their triangles'
//! sides, and not by their area as is usual.

use glam::Vec3;

use super::looks::Looks;
use super::net::{Corner, Edge, Net};
use super::quadric::Quadric;
use super::{Goal, Weights};
use crate::geometry::area_normal;
use crate::supervisor::Pacer;

pub struct InitialCosts {
    /// By point.
    pub quadrics: Vec<Quadric>,
    /// By triangle.
    pub face_normals: Vec<Vec3>,
    pub edges: Vec<Edge>,
}

/// Also gives each of `looks` its weight.
pub fn measure(
    net: &Net,
    looks: &mut Looks,
    exposure: &[f32],
    goal: &Goal,
    pacer: &Pacer,
) -> InitialCosts {
    let weights = &goal.weights;
    let mut start = InitialCosts {
        quadrics: vec![Quadric::default(); net.positions.len()],
        face_normals: vec![Vec3::ZERO; exposure.len()],
        edges: Vec::with_capacity(2 * exposure.len()),
    };
    for (triangle, corners) in net.triangles() {
        pacer.step();
        let [a, b, c] = corners.map(|corner| net.position(corner));
        let (normal, doubled_area) = area_normal([a, b, c]).normalize_and_length();
        start.face_normals[triangle] = normal;
        let lengths = [a.distance(b), b.distance(c), c.distance(a)];
        let outline: f32 = lengths.iter().sum();
        let in_view = exposure[triangle].max(weights.min_exposure);
        let weight = in_view / goal.pixel;
        let plane = Quadric::along(normal, weight * weights.plane * outline);

        for (side, length) in lengths.into_iter().enumerate() {
            let from = corners[side];
            let to = corners[(side + 1) % 3];
            start.quadrics[from.point as usize] += plane;
            looks.add_weight(from.vertex, in_view * doubled_area / 6.0);

            let across = net.side_from_to(to.point, from.point);
            if across.is_none() || from.point < to.point {
                start.edges.push([from.point, to.point]);
            }
            let contrast = contrast_across(looks, [from, to], across, weights);
            if contrast > 0.0 {
                let outwards = (net.position(to) - net.position(from))
                    .cross(normal)
                    .normalize_or_zero();
                let fence = Quadric::along(outwards, weight * contrast * length);
                start.quadrics[from.point as usize] += fence;
                start.quadrics[to.point as usize] += fence;
            }
        }
    }
    for quadric in &mut start.quadrics {
        *quadric = quadric.stiffened(weights.stiffness);
    }
    start
}

/// The squared difference of what is seen on the two sides of an edge. `across` is the same edge
/// in the triangle beyond it, where it runs the other way.
#[inline]
fn contrast_across(
    looks: &Looks,
    [from, to]: [Corner; 2],
    across: Option<[Corner; 2]>,
    weights: &Weights,
) -> f32 {
    let Some([other_to, other_from]) = across else {
        return weights.border;
    };
    if from.vertex == other_from.vertex && to.vertex == other_to.vertex {
        return 0.0;
    }
    let at_start = looks.color_contrast([from.vertex, other_from.vertex]);
    let at_end = looks.color_contrast([to.vertex, other_to.vertex]);
    weights.seam + weights.seam_contrast * (at_start + at_end)
}
