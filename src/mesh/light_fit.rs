//! The vertex light whose blend across the triangles comes closest to the samples, by least
//! squares. Where no three corners can follow the samples, edges are split and the fit is repeated.

use glam::Vec3;

use super::edge_splits::{self, MIN_SPLIT_SAMPLES};
use super::lit_patch::{LitPatch, edge_opposite};
use crate::supervisor::Supervisor;

/// Stopping early is deliberate: a corner that the samples say little about stays near its
/// surroundings.
const SOLVER_STEPS: usize = 8;
const MAX_SPLIT_ROUNDS: usize = 10;
/// Vertices much closer than this share their light, which takes the noise off studs and other
/// small curves.
const SMOOTHING_DISTANCE: f32 = 0.2;
/// The pull along a short edge, in samples.
const SHORT_EDGE_PULL: f32 = 0.5;
/// The pull along any edge, in samples, so that a vertex without samples still has an equation.
const MIN_PULL: f32 = 0.01;
/// What the patch's mean counts for in a vertex's first guess, in samples.
const MEAN_WEIGHT: f32 = 0.02;
/// A step divides by these multiples of a vertex's sample weights and of its pulls. They are large
/// enough that the steps converge.
const WEIGHT_DAMPING: f32 = 0.75;
const PULL_DAMPING: f32 = 1.5;

/// The normal equations of one patch. One is reused from patch to patch for its allocations.
#[derive(Default)]
pub struct LightFit {
    /// By vertex.
    equations: Vec<Equation>,
    /// For each triangle, how strongly the ends of the edge opposite each corner are tied.
    couplings: Vec<Vec3>,
}

/// One vertex's row of the normal equations.
#[derive(Clone, Copy, Default)]
struct Equation {
    /// The sum of the samples' weights at this vertex.
    weight: f32,
    /// The sum of the samples' light, each times its weight.
    target: f32,
    /// The part of a step's divisor that comes from the pulls.
    damping: f32,
    residual: f32,
}

impl LightFit {
    /// Sets the patch's light, splitting each edge that takes more than `split_gain` off the
    /// samples' summed squared error, up to `max_splits`. The patch must have no light yet.
    pub fn fit(
        &mut self,
        patch: &mut LitPatch,
        split_gain: f32,
        max_splits: usize,
        supervisor: &dyn Supervisor,
    ) {
        self.solve(patch);
        if patch.samples.len() < MIN_SPLIT_SAMPLES {
            return;
        }
        for _ in 0..MAX_SPLIT_ROUNDS {
            let splits_left = max_splits - patch.midpoints.len();
            let split_count = edge_splits::split_worthwhile_edges(patch, split_gain, splits_left);
            // Even without a split, a second pass makes up for the client's way of blending.
            self.solve(patch);
            if split_count == 0 || supervisor.checkpoint().is_err() {
                break;
            }
        }
    }

    /// Damped Jacobi steps from the present light, or from local means if there is none.
    fn solve(&mut self, patch: &mut LitPatch) {
        self.reset(patch);
        self.add_samples(patch);
        self.add_smoothing(patch);
        if patch.light.is_empty() {
            self.guess_local_means(patch);
        }
        for _ in 0..SOLVER_STEPS {
            self.update_residuals(patch);
            self.step(&mut patch.light);
        }
    }

    fn reset(&mut self, patch: &LitPatch) {
        let vertex_count = patch.offsets.len();
        self.equations.clear();
        self.equations.resize(vertex_count, Equation::default());
        self.couplings.clear();
        self.couplings.resize(patch.triangles.len(), Vec3::ZERO);
    }

    fn add_samples(&mut self, patch: &LitPatch) {
        for sample in &patch.samples {
            // The equations blend linearly, so each sample is raised by what the client's blend
            // loses there.
            let lost = if patch.light.is_empty() {
                0.0
            } else {
                patch.blended_light(sample) - patch.shown_light(sample)
            };
            let triangle = sample.triangle as usize;
            let [a, b, c] = sample.weights.to_array();
            self.couplings[triangle] += Vec3::new(b * c, c * a, a * b);
            for (vertex, weight) in patch.triangles[triangle].into_iter().zip([a, b, c]) {
                let equation = &mut self.equations[vertex as usize];
                equation.weight += weight;
                equation.target += weight * (sample.open + lost);
            }
        }
    }

    /// Pulls the ends of each edge towards the same light, the more the shorter it is.
    fn add_smoothing(&mut self, patch: &LitPatch) {
        for (corners, coupling) in patch.triangles.iter().zip(&mut self.couplings) {
            for corner in 0..3 {
                let ends = edge_opposite(*corners, corner);
                let relative_length_squared =
                    patch.distance_squared(ends) / (SMOOTHING_DISTANCE * SMOOTHING_DISTANCE);
                let pull = MIN_PULL + SHORT_EDGE_PULL / (1.0 + relative_length_squared);
                coupling[corner] -= pull;
                for vertex in ends {
                    self.equations[vertex as usize].damping += PULL_DAMPING * pull;
                }
            }
        }
    }

    fn guess_local_means(&self, patch: &mut LitPatch) {
        let total: f32 = patch.samples.iter().map(|sample| sample.open).sum();
        let mean = total / patch.samples.len().max(1) as f32;
        let local_mean = |equation: &Equation| {
            (equation.target + MEAN_WEIGHT * mean) / (equation.weight + MEAN_WEIGHT)
        };
        patch.light.extend(self.equations.iter().map(local_mean));
    }

    fn update_residuals(&mut self, patch: &LitPatch) {
        let light = &patch.light;
        for (equation, light) in self.equations.iter_mut().zip(light) {
            equation.residual = equation.target - equation.weight * light;
        }
        for (corners, coupling) in patch.triangles.iter().zip(&self.couplings) {
            let [a, b, c] = corners.map(|vertex| vertex as usize);
            let along_bc = coupling.x * (light[b] - light[c]);
            let along_ca = coupling.y * (light[c] - light[a]);
            let along_ab = coupling.z * (light[a] - light[b]);
            self.equations[a].residual += along_ab - along_ca;
            self.equations[b].residual += along_bc - along_ab;
            self.equations[c].residual += along_ca - along_bc;
        }
    }

    fn step(&self, light: &mut [f32]) {
        for (equation, light) in self.equations.iter().zip(light) {
            let divisor = WEIGHT_DAMPING * equation.weight + equation.damping;
            *light = (*light + equation.residual / divisor).clamp(0.0, 1.0);
        }
    }
}
