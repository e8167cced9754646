//! Takes from the nearest level the triangles that make no difference even close up: those in the
//! middle of flat faces, and the finest details of what lies in the dark.

use super::simplify::{Goal, Weights, simplify};
use super::{exposure, rounding};
use crate::geometry::Shape;
use crate::supervisor::Supervisor;

/// This takes 6% of real models' triangles, for about 30 holes in a million. A quarter more would
/// take 2% more, and treble those holes.
const PIXEL: f32 = 0.0165;

/// No vertex moves. If the job is cancelled, the result is of no use.
pub fn trim(shape: &Shape, supervisor: &dyn Supervisor) -> Shape {
    let goal = Goal {
        pixel: PIXEL,
        weights: Weights::FOR_OUTLINES,
        min_triangles: shape.triangles.len() / 2,
        may_fold: false,
    };
    let exposure = exposure::from_nearby(shape);
    let mut trimmed = simplify(shape, &exposure, goal, supervisor).shape;
    rounding::round_near_looks(&mut trimmed);
    trimmed
}
