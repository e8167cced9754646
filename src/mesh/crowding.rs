//! Bricks that lie in the same place.
//!
//! A ray is tested against each brick whose box it meets, so a pile costs as the square of its
//! bricks. Exact copies are left out, and a model that is still too crowded is refused.

use std::collections::HashMap;

use glam::Vec3;

use super::{Assembly, Brick, hidden_faces};
use crate::errors::MakeError;
use crate::geometry::area_normal;
use crate::random::mix;
use crate::rays::Boxes;
use crate::supervisor::{Cancelled, Supervisor};

/// More copies than this change nothing that can be seen, even if they are glass.
const MAX_COPIES: usize = 4;

/// Rays from each brick that stand for all its others.
const PROBES: usize = 4;
/// About as far as a ray from a hidden face goes.
const PROBE_REACH: f32 = 1.0;
/// The box of a long part at an angle is mostly air. A ray that meets it, but not the box that
/// turns with the part, is turned away at about this fraction of the cost.
const COST_OF_A_NEAR_MISS: f64 = 1.0 / 64.0;
/// On top of `max_brick_crowding`, any model may take this many tests of a ray against a box, which
/// is about a second of work.
const FREE_TESTS: f64 = 3e7;

/// Leaves out each brick that has the design and the very placement of several before it.
pub fn leave_out_copies(
    assembly: &mut Assembly,
    supervisor: &dyn Supervisor,
) -> Result<(), Cancelled> {
    let count_before = assembly.bricks.len();
    // Players choose the keys, so this takes the standard hash, which they cannot make collide.
    let mut copies = HashMap::with_capacity(count_before);
    assembly.bricks.retain(|brick| {
        if brick.may_bend() || supervisor.checkpoint().is_err() {
            return true;
        }
        let axes = brick.placement.linear.to_cols_array().map(f32::to_bits);
        let origin = brick.placement.translation.to_array().map(f32::to_bits);
        let key = (brick.file_id, brick.transparent, axes, origin);
        let count = copies.entry(key).or_insert(0);
        *count += 1;
        *count <= MAX_COPIES
    });
    let left_out = count_before - assembly.bricks.len();
    if left_out > 0 {
        assembly.notes.push(format!(
            "left out {left_out} parts that each lie exactly on {MAX_COPIES} others of their design"
        ));
    }
    supervisor.checkpoint()
}

/// Fails if the bricks overlap so much that their rays would cost far more than their number says.
pub fn check_crowding(
    bricks: &[Brick],
    max_mean_boxes: u32,
    supervisor: &dyn Supervisor,
) -> Result<(), MakeError> {
    let boxes = Boxes::new(bricks.iter().map(Brick::bounds), supervisor);
    let rays_of = |brick: &Brick| f64::from(hidden_faces::survey_rays(&brick.design));
    let all_rays: f64 = bricks.iter().map(rays_of).sum();
    let allowed_tests = FREE_TESTS + f64::from(max_mean_boxes) * all_rays;

    let mut tests = 0.0;
    let mut most_boxes = 0;
    let mut most_crowded = 0;
    for brick in bricks {
        supervisor.checkpoint()?;
        let boxes_met = mean_boxes_met(brick, bricks, &boxes);
        tests += rays_of(brick) * boxes_met;
        if boxes_met as usize > most_boxes {
            most_boxes = boxes_met as usize;
            most_crowded = brick.index + 1;
        }
        if tests > allowed_tests {
            return Err(MakeError::Input(format!(
                "too many bricks lie in the same place: brick {most_crowded} is among about \
                 {most_boxes} others, and max_brick_crowding allows {max_mean_boxes} on average; \
                 move the bricks apart, remove those that overlap, or raise the setting"
            )));
        }
    }
    Ok(())
}

/// By rays that leave some of the brick's triangles at right angles.
fn mean_boxes_met(brick: &Brick, all_bricks: &[Brick], boxes: &Boxes) -> f64 {
    let design = &brick.design;
    let mut boxes_met = 0.0;
    for probe in 0..PROBES {
        let chance = mix((brick.index * PROBES + probe) as u64);
        let triangle = design.triangles[(chance % design.triangles.len() as u64) as usize];
        let corners = design.corners(triangle);
        let [a, b, c] = corners.map(|corner| brick.placement.linear * corner);
        let centre = (a + b + c) / 3.0 + brick.placement.translation;
        let direction = area_normal([a, b, c]).normalize_or_zero();
        boxes.visit_along(centre, direction, PROBE_REACH, |index| {
            if misses_own_box(&all_bricks[index], centre, direction) {
                boxes_met += COST_OF_A_NEAR_MISS;
            } else {
                boxes_met += 1.0;
            }
        });
    }
    boxes_met / PROBES as f64
}

/// Whether a probe passes the box that the brick has in its design's space.
fn misses_own_box(brick: &Brick, origin: Vec3, direction: Vec3) -> bool {
    let into_design = brick.placement.linear.inverse();
    let start = into_design * (origin - brick.placement.translation);
    let step = into_design * direction;
    let bounds = brick.design.bounds;
    let mut enters_at = 0.0_f32;
    let mut leaves_at = PROBE_REACH;
    for axis in 0..3 {
        let at_min = (bounds.min[axis] - start[axis]) / step[axis];
        let at_max = (bounds.max[axis] - start[axis]) / step[axis];
        // These leave out a value that is not a number, so a doubt counts as a hit.
        enters_at = enters_at.max(at_min.min(at_max));
        leaves_at = leaves_at.min(at_min.max(at_max));
    }
    enters_at > leaves_at
}
