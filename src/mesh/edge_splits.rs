//! Splits a patch's edges at their midpoints where that lets the light follow the samples better.
//!
//! A new midpoint can add any multiple of its hat function to the light: one at the midpoint, and
//! falling to zero at the other vertices. What that would gain is estimated by a linear regression
//! of the samples' errors on the hat.

use std::mem;

use super::lit_patch::{LitPatch, edge_opposite};

/// With fewer samples beside an edge, a split would only follow their noise.
pub const MIN_SPLIT_SAMPLES: usize = 6;
/// Shorter edges are never split: light that changes within half a stud is not worth triangles.
const MIN_SPLIT_LENGTH: f32 = 0.6;
/// Keeps the gain small where the hat is nearly the same at all samples.
const VARIANCE_FLOOR: f32 = 0.05;

/// Splits up to `max_splits` edges that gain more than `min_gain`, best first and no triangle
/// twice, and returns their number. The samples move to the halves that they lie in.
pub fn split_worthwhile_edges(patch: &mut LitPatch, min_gain: f32, max_splits: usize) -> usize {
    let mut sides = measure_long_sides(patch);
    sides.sort_by_key(|side| side.ends);
    let edges = rank_edges(&sides, min_gain);
    if edges.is_empty() {
        return 0;
    }
    let mut halvings = vec![None; patch.triangles.len()];
    let mut split_count = 0;
    for Edge { sides, .. } in edges {
        if split_count == max_splits {
            break;
        }
        if sides.iter().all(|side| halvings[side.triangle].is_none()) {
            split_edge(patch, sides, &mut halvings);
            split_count += 1;
        }
    }
    move_samples(patch, &halvings);
    split_count
}

/// An edge as one of its triangles sees it.
struct Side {
    /// The lower vertex first, so that all sides of one edge have the same.
    ends: [u32; 2],
    triangle: usize,
    opposite_corner: usize,
    /// Over that triangle's samples.
    sums: HatSums,
}

struct Edge<'a> {
    sides: &'a [Side],
    gain: f32,
}

#[derive(Clone, Copy, Default)]
struct HatSums {
    count: f32,
    error: f32,
    hat: f32,
    hat_squared: f32,
    hat_times_error: f32,
}

/// How a triangle was split. Each half has the midpoint in place of one end of the edge.
#[derive(Clone, Copy)]
struct Halving {
    /// The corner, 0 to 2, that the half at the triangle's old index still has.
    kept_corner: usize,
    /// The corner that only the new half still has.
    replaced_corner: usize,
    new_half: u32,
}

/// Every side that is long enough to split, with the sums over its triangle's samples.
fn measure_long_sides(patch: &LitPatch) -> Vec<Side> {
    let mut sides = Vec::new();
    // Where each triangle's sides start, and lastly where they all end.
    let mut starts = Vec::with_capacity(patch.triangles.len() + 1);
    for (triangle, corners) in patch.triangles.iter().enumerate() {
        starts.push(sides.len());
        for opposite_corner in 0..3 {
            let [a, b] = edge_opposite(*corners, opposite_corner);
            if patch.distance_squared([a, b]) > MIN_SPLIT_LENGTH * MIN_SPLIT_LENGTH {
                sides.push(Side {
                    ends: [a.min(b), a.max(b)],
                    triangle,
                    opposite_corner,
                    sums: HatSums::default(),
                });
            }
        }
    }
    starts.push(sides.len());

    for sample in &patch.samples {
        let triangle = sample.triangle as usize;
        let error = sample.open - patch.shown_light(sample);
        for side in &mut sides[starts[triangle]..starts[triangle + 1]] {
            let [a, b] = edge_opposite(sample.weights.to_array(), side.opposite_corner);
            let hat = 2.0 * a.min(b);
            side.sums = side.sums.plus(HatSums::of_sample(hat, error));
        }
    }
    sides
}

/// The edges that gain more than `min_gain`, best first. `sides` are sorted by their ends.
fn rank_edges(sides: &[Side], min_gain: f32) -> Vec<Edge<'_>> {
    let mut edges = Vec::new();
    for sides in sides.chunk_by(|a, b| a.ends == b.ends) {
        let sums = sides.iter().map(|side| side.sums);
        let gain = sums.fold(HatSums::default(), HatSums::plus).gain();
        if gain > min_gain {
            edges.push(Edge { sides, gain });
        }
    }
    edges.sort_by(|a, b| b.gain.total_cmp(&a.gain));
    edges
}

/// Halves each triangle along the edge, and notes how in `halvings`.
fn split_edge(patch: &mut LitPatch, sides: &[Side], halvings: &mut [Option<Halving>]) {
    let first_side = &sides[0];
    let first_triangle = patch.triangles[first_side.triangle];
    let ends = edge_opposite(first_triangle, first_side.opposite_corner);
    let midpoint = add_midpoint(patch, ends);
    for side in sides {
        let [kept_corner, replaced_corner] = edge_opposite([0, 1, 2], side.opposite_corner);
        let mut new_half = patch.triangles[side.triangle];
        new_half[kept_corner] = midpoint;
        patch.triangles[side.triangle][replaced_corner] = midpoint;
        halvings[side.triangle] = Some(Halving {
            kept_corner,
            replaced_corner,
            new_half: patch.triangles.len() as u32,
        });
        patch.triangles.push(new_half);
    }
}

/// Returns the new vertex.
fn add_midpoint(patch: &mut LitPatch, ends: [u32; 2]) -> u32 {
    let [a, b] = ends.map(|vertex| vertex as usize);
    let vertex = patch.offsets.len() as u32;
    let offset = patch.offsets[a].midpoint(patch.offsets[b]);
    let light = patch.light[a].midpoint(patch.light[b]);
    patch.midpoints.push(ends);
    patch.offsets.push(offset);
    patch.light.push(light);
    vertex
}

/// Gives each sample of a halved triangle its half, and its weights in that.
fn move_samples(patch: &mut LitPatch, halvings: &[Option<Halving>]) {
    for sample in &mut patch.samples {
        let Some(halving) = halvings[sample.triangle as usize] else {
            continue;
        };
        let mut end = halving.kept_corner;
        let mut midpoint = halving.replaced_corner;
        if sample.weights[midpoint] > sample.weights[end] {
            sample.triangle = halving.new_half;
            mem::swap(&mut end, &mut midpoint);
        }
        sample.weights[end] -= sample.weights[midpoint];
        sample.weights[midpoint] *= 2.0;
    }
}

impl HatSums {
    fn of_sample(hat: f32, error: f32) -> Self {
        Self {
            count: 1.0,
            error,
            hat,
            hat_squared: hat * hat,
            hat_times_error: hat * error,
        }
    }

    fn plus(self, other: Self) -> Self {
        Self {
            count: self.count + other.count,
            error: self.error + other.error,
            hat: self.hat + other.hat,
            hat_squared: self.hat_squared + other.hat_squared,
            hat_times_error: self.hat_times_error + other.hat_times_error,
        }
    }

    /// How much squared error a free midpoint takes away, beyond what a shift of the whole would.
    fn gain(self) -> f32 {
        if self.count < MIN_SPLIT_SAMPLES as f32 {
            return 0.0;
        }
        let covariance = self.hat_times_error - self.hat * self.error / self.count;
        let variance = self.hat_squared - self.hat * self.hat / self.count;
        covariance * covariance / (variance + VARIANCE_FLOOR)
    }
}
