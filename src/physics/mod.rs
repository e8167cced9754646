//! A model's collision: each design's boxes, placed as its bricks are, joined, and shared out among
//! bodies. The steps are [`placed_boxes`], [`join()`] and [`bodies`].

mod design_boxes;
mod join;

use std::collections::BTreeMap;

pub use join::join;
pub(crate) use join::join_pausing;

use crate::bricks::Library;
use crate::formats::brickdb::CollisionBox;
use crate::formats::hkx::Body;
use crate::formats::text::list_ids;
use crate::geometry::Bounds;
use crate::mesh::Brick;
use crate::supervisor::{Cancelled, Pacer, Supervisor, Threads};

/// Within what the game's own files hold, and far within the reach of a MOPP's jumps.
const MAX_BOXES_IN_BODY: usize = 256;
/// Boxes or comparisons of two.
const STEPS_BETWEEN_CHECKPOINTS: u32 = 4096;

/// The most that [`placed_boxes`] gives for these bricks, whether or not they are bent by then.
pub(crate) fn count_boxes(
    library: &Library,
    bricks: &[Brick],
    supervisor: &dyn Supervisor,
) -> Result<usize, Cancelled> {
    let mut by_design = BTreeMap::new();
    let mut count = 0;
    for brick in bricks {
        supervisor.checkpoint()?;
        let rigid_count = *by_design.entry(brick.file_id).or_insert_with(|| {
            design_boxes::from_database(library, brick).map_or(1, |boxes| boxes.len())
        });
        count += if brick.may_bend() {
            rigid_count.max(brick.part.bones.len())
        } else {
            rigid_count
        };
    }
    Ok(count)
}

/// Every brick's boxes in model space, and a note if some designs' had to be made up.
pub fn placed_boxes(library: &Library, bricks: &[Brick]) -> (Vec<CollisionBox>, Option<String>) {
    placed_boxes_pausing(library, bricks, &Threads::new(1)).expect("plain threads never cancel")
}

pub(crate) fn placed_boxes_pausing(
    library: &Library,
    bricks: &[Brick],
    supervisor: &dyn Supervisor,
) -> Result<(Vec<CollisionBox>, Option<String>), Cancelled> {
    let mut by_design = BTreeMap::new();
    let mut made_up_designs = Vec::new();
    let mut placed = Vec::new();
    for brick in bricks {
        supervisor.checkpoint()?;
        if brick.bent {
            place(&design_boxes::along_bones(brick), brick, &mut placed);
            continue;
        }
        let boxes = by_design.entry(brick.file_id).or_insert_with(|| {
            if let Some(boxes) = design_boxes::from_database(library, brick) {
                return boxes;
            }
            made_up_designs.push(brick.file_id);
            vec![design_boxes::around_mesh(brick)]
        });
        place(boxes, brick, &mut placed);
    }
    placed.shrink_to_fit();
    Ok((placed, note_on(&made_up_designs)))
}

/// Compact bodies that together hold all boxes, and as few as can. The boxes are reordered.
pub fn bodies(boxes: &mut [CollisionBox]) -> Vec<Body> {
    bodies_pausing(boxes, &Threads::new(1))
}

pub(crate) fn bodies_pausing(boxes: &mut [CollisionBox], supervisor: &dyn Supervisor) -> Vec<Body> {
    // A job that is cancelled learns so at the next step.
    let _ = supervisor.checkpoint();
    if boxes.is_empty() {
        return Vec::new();
    }
    if boxes.len() <= MAX_BOXES_IN_BODY {
        return vec![Body::of(boxes)];
    }
    let centre = |collision: &CollisionBox| collision.placement.translation;
    let axis = Bounds::of(boxes.iter().map(centre)).longest_axis();
    let pacer = Pacer::new(supervisor, STEPS_BETWEEN_CHECKPOINTS);
    boxes.sort_by(|a, b| {
        pacer.step();
        centre(a)[axis].total_cmp(&centre(b)[axis])
    });
    let bodies_below = boxes.len().div_ceil(MAX_BOXES_IN_BODY) / 2;
    let (below, above) = boxes.split_at_mut(bodies_below * MAX_BOXES_IN_BODY);
    let mut all = bodies_pausing(below, supervisor);
    all.extend(bodies_pausing(above, supervisor));
    all
}

/// Adds boxes in the space of the brick's design to those in model space.
fn place(boxes: &[CollisionBox], brick: &Brick, placed: &mut Vec<CollisionBox>) {
    for in_design in boxes {
        placed.push(design_boxes::rigid(CollisionBox {
            placement: brick.placement.after(&in_design.placement),
            half_extents: in_design.half_extents,
        }));
    }
}

fn note_on(made_up_designs: &[u32]) -> Option<String> {
    if made_up_designs.is_empty() {
        return None;
    }
    let designs = list_ids(made_up_designs);
    Some(format!(
        "designs without usable collision got a box around their mesh: {designs}"
    ))
}
