//! The vertex light whose blend across the triangles comes closest to the samples, by least squares; and splits of
//! the edges where no three corners can follow them.

use glam::{Vec2, Vec3};

const SOLVER_STEPS: usize = 8;
const MAX_SPLIT_ROUNDS: usize = 10;
/// Shorter edges are never split: light that changes within half a stud is not worth triangles.
const MIN_SPLIT_LENGTH: f32 = 0.6;
const MIN_SPLIT_SAMPLES: f32 = 6.0;
/// Vertices much closer than this share their light, which takes the noise off studs and other small curves.
const SMOOTHING_DISTANCE: f32 = 0.12;
/// The pull along a short edge, in samples.
const SMOOTHING: f32 = 0.5;

#[derive(Clone, Copy)]
pub struct Sample {
    triangle: u32,
    weights: Vec3,
    open: f32,
}

impl Sample {
    pub fn new(triangle: usize, point: Vec2, open: f32) -> Self {
        Self {
            triangle: triangle as u32,
            weights: Vec3::new(1.0 - point.x - point.y, point.x, point.y),
            open,
        }
    }
}

/// The visible part of one patch. It is reused from patch to patch for its allocations.
#[derive(Default)]
pub struct LitPatch {
    /// Relative to the brick's origin.
    pub offsets: Vec<Vec3>,
    pub triangles: Vec<[u32; 3]>,
    pub samples: Vec<Sample>,
    /// For each vertex that a split added, the two that it lies halfway between.
    pub midpoints: Vec<[u32; 2]>,
    /// For each vertex, 0 to 1.
    pub light: Vec<f32>,
    equations: Vec<Equation>,
    /// For each triangle, how strongly the ends of the edge opposite each corner are tied.
    couplings: Vec<Coupling>,
}

/// One vertex's row of the normal equations.
#[derive(Clone, Copy, Default)]
struct Equation {
    /// The sum of the sample weights at this vertex, and of the weighted samples.
    mass: f32,
    target: f32,
    /// What a step divides by: large enough that steps never overshoot.
    damping: f32,
    residual: f32,
}

type Coupling = Vec3;

/// An edge as one of its triangles sees it, with sums over that triangle's samples of the midpoint's hat function.
struct EdgeSide {
    ends: [u32; 2],
    triangle: usize,
    opposite: usize,
    sums: HatSums,
}

#[derive(Clone, Copy, Default)]
struct HatSums {
    count: f32,
    error: f32,
    hat: f32,
    hat_squared: f32,
    hat_error: f32,
}

impl HatSums {
    fn plus(self, other: Self) -> Self {
        Self {
            count: self.count + other.count,
            error: self.error + other.error,
            hat: self.hat + other.hat,
            hat_squared: self.hat_squared + other.hat_squared,
            hat_error: self.hat_error + other.hat_error,
        }
    }

    /// How much squared error a free midpoint takes away, beyond what a shift of the whole would.
    fn gain(self) -> f32 {
        let covariance = self.hat_error - self.hat * self.error / self.count;
        let variance = self.hat_squared - self.hat * self.hat / self.count;
        if self.count < MIN_SPLIT_SAMPLES {
            0.0
        } else {
            covariance * covariance / (variance + 0.05)
        }
    }
}

impl LitPatch {
    pub fn clear(&mut self) {
        self.offsets.clear();
        self.triangles.clear();
        self.samples.clear();
        self.midpoints.clear();
        self.light.clear();
    }

    /// Sets `light`, splitting each edge that takes at least `split_gain` off the samples' summed squared error.
    pub fn fit(&mut self, split_gain: f32) {
        self.solve();
        for _ in 0..MAX_SPLIT_ROUNDS {
            if (self.samples.len() as f32) < MIN_SPLIT_SAMPLES {
                break;
            }
            let splits = self.worthwhile_splits(split_gain);
            let settled = splits.is_empty();
            self.split(&splits);
            self.solve();
            if settled {
                break;
            }
        }
    }

    fn corner_light(&self, triangle: u32) -> Vec3 {
        Vec3::from_array(
            self.triangles[triangle as usize].map(|vertex| self.light[vertex as usize]),
        )
    }

    /// The light that the client shows at a sample. It blends sRGB colours, which is about the root of the light.
    fn shown(&self, sample: &Sample) -> f32 {
        let root = self
            .corner_light(sample.triangle)
            .map(f32::sqrt)
            .dot(sample.weights);
        root * root
    }

    /// Damped Jacobi steps from the present light, or from local means at first. Stopping early is deliberate: a
    /// corner that the samples say little about stays near its surroundings.
    fn solve(&mut self) {
        let is_first = self.light.is_empty();
        self.equations.clear();
        self.equations
            .resize(self.offsets.len(), Equation::default());
        self.couplings.clear();
        self.couplings.resize(self.triangles.len(), Vec3::ZERO);
        for sample in &self.samples {
            // The equations blend linearly, so each sample is raised by what the client's blend loses there.
            let lost = if is_first {
                0.0
            } else {
                self.corner_light(sample.triangle).dot(sample.weights) - self.shown(sample)
            };
            let weights = sample.weights;
            self.couplings[sample.triangle as usize] += Vec3::new(
                weights.y * weights.z,
                weights.z * weights.x,
                weights.x * weights.y,
            );
            for (vertex, weight) in self.triangles[sample.triangle as usize]
                .into_iter()
                .zip(weights.to_array())
            {
                let equation = &mut self.equations[vertex as usize];
                equation.mass += weight;
                equation.target += weight * (sample.open + lost);
            }
        }
        for (corners, coupling) in self.triangles.iter().zip(&mut self.couplings) {
            for opposite in 0..3 {
                let [a, b] = edge(*corners, opposite).map(|vertex| vertex as usize);
                let length_squared = self.offsets[a].distance_squared(self.offsets[b]);
                let pull = 0.01
                    + SMOOTHING
                        / (1.0 + length_squared / (SMOOTHING_DISTANCE * SMOOTHING_DISTANCE));
                coupling[opposite] -= pull;
                self.equations[a].damping += 1.5 * pull;
                self.equations[b].damping += 1.5 * pull;
            }
        }
        if is_first {
            let mean = self.samples.iter().map(|sample| sample.open).sum::<f32>()
                / self.samples.len().max(1) as f32;
            self.light.extend(
                self.equations
                    .iter()
                    .map(|equation| (equation.target + 0.02 * mean) / (equation.mass + 0.02)),
            );
        }
        for _ in 0..SOLVER_STEPS {
            for (equation, light) in self.equations.iter_mut().zip(&self.light) {
                equation.residual = equation.target - equation.mass * light;
            }
            for (corners, coupling) in self.triangles.iter().zip(&self.couplings) {
                let [a, b, c] = corners.map(|vertex| vertex as usize);
                let flow = *coupling
                    * Vec3::new(
                        self.light[b] - self.light[c],
                        self.light[c] - self.light[a],
                        self.light[a] - self.light[b],
                    );
                self.equations[a].residual += flow.z - flow.y;
                self.equations[b].residual += flow.x - flow.z;
                self.equations[c].residual += flow.y - flow.x;
            }
            for (equation, light) in self.equations.iter().zip(&mut self.light) {
                *light = (*light + equation.residual / (0.75 * equation.mass + equation.damping))
                    .clamp(0.0, 1.0);
            }
        }
    }

    /// The sides of each edge to split, best first, with no triangle twice.
    fn worthwhile_splits(&self, split_gain: f32) -> Vec<Vec<(usize, usize)>> {
        let mut sides = Vec::new();
        let mut first_side = Vec::with_capacity(self.triangles.len() + 1);
        for (triangle, corners) in self.triangles.iter().enumerate() {
            first_side.push(sides.len());
            for opposite in 0..3 {
                let [a, b] = edge(*corners, opposite);
                if self.offsets[a as usize].distance_squared(self.offsets[b as usize])
                    > MIN_SPLIT_LENGTH * MIN_SPLIT_LENGTH
                {
                    sides.push(EdgeSide {
                        ends: [a.min(b), a.max(b)],
                        triangle,
                        opposite,
                        sums: HatSums::default(),
                    });
                }
            }
        }
        first_side.push(sides.len());
        for sample in &self.samples {
            let error = sample.open - self.shown(sample);
            for side in &mut sides
                [first_side[sample.triangle as usize]..first_side[sample.triangle as usize + 1]]
            {
                let [a, b] = edge(sample.weights.to_array(), side.opposite);
                let hat = 2.0 * a.min(b);
                side.sums = side.sums.plus(HatSums {
                    count: 1.0,
                    error,
                    hat,
                    hat_squared: hat * hat,
                    hat_error: hat * error,
                });
            }
        }

        sides.sort_by_key(|side| side.ends);
        let gain = |sides: &[EdgeSide]| {
            sides
                .iter()
                .fold(HatSums::default(), |sums, side| sums.plus(side.sums))
                .gain()
        };
        let mut edges: Vec<_> = sides
            .chunk_by(|a, b| a.ends == b.ends)
            .map(|sides| (gain(sides), sides))
            .filter(|(gain, _)| *gain > split_gain)
            .collect();
        edges.sort_by(|a, b| b.0.total_cmp(&a.0));
        let mut taken = vec![false; self.triangles.len()];
        edges.retain(|(_, sides)| {
            let free = sides.iter().all(|side| !taken[side.triangle]);
            sides.iter().for_each(|side| taken[side.triangle] |= free);
            free
        });
        edges
            .into_iter()
            .map(|(_, sides)| {
                sides
                    .iter()
                    .map(|side| (side.triangle, side.opposite))
                    .collect()
            })
            .collect()
    }

    fn split(&mut self, edges: &[Vec<(usize, usize)>]) {
        if edges.is_empty() {
            return;
        }
        let mut halves = vec![None; self.triangles.len()];
        for sides in edges {
            let ends = edge(self.triangles[sides[0].0], sides[0].1);
            let ([a, b], middle) = (
                ends.map(|vertex| vertex as usize),
                self.offsets.len() as u32,
            );
            self.midpoints.push(ends);
            self.offsets.push(self.offsets[a].midpoint(self.offsets[b]));
            self.light.push(self.light[a].midpoint(self.light[b]));
            for &(triangle, opposite) in sides {
                let [first, second] = edge([0, 1, 2], opposite);
                let mut other_half = self.triangles[triangle];
                (self.triangles[triangle][second], other_half[first]) = (middle, middle);
                halves[triangle] = Some((first, second, self.triangles.len() as u32));
                self.triangles.push(other_half);
            }
        }
        for sample in &mut self.samples {
            let Some((mut kept, mut moved, other_half)) = halves[sample.triangle as usize] else {
                continue;
            };
            if sample.weights[moved] > sample.weights[kept] {
                (kept, moved, sample.triangle) = (moved, kept, other_half);
            }
            sample.weights[kept] -= sample.weights[moved];
            sample.weights[moved] *= 2.0;
        }
    }
}

#[inline]
fn edge<T: Copy>(corners: [T; 3], opposite: usize) -> [T; 2] {
    [corners[(opposite + 1) % 3], corners[(opposite + 2) % 3]]
}
