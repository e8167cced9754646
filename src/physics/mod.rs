//! A model's collision: each design's boxes, placed as its bricks are, joined, and shared out among
//! bodies. The steps are [`placed_boxes`], [`join()`] and [`bodies`].

mod design_boxes;
mod join;

use std::collections::BTreeMap;

pub use join::join;

use crate::bricks::Library;
use crate::formats::brickdb::CollisionBox;
use crate::formats::hkx::Body;
use crate::geometry::Bounds;
use crate::mesh::Brick;

/// Within what the game's own files hold, and far within the reach of a MOPP's jumps.
const MAX_BOXES_IN_BODY: usize = 256;
const MAX_DESIGNS_IN_NOTE: usize = 20;

/// Every brick's boxes in model space, and a note if some designs' had to be made up.
pub fn placed_boxes(library: &Library, bricks: &[Brick]) -> (Vec<CollisionBox>, Option<String>) {
    let mut by_design = BTreeMap::new();
    let mut made_up_designs = Vec::new();
    let mut placed = Vec::new();
    for brick in bricks {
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
    (placed, note_on(&made_up_designs))
}

/// Compact bodies that together hold all boxes, and as few as can. The boxes are reordered.
pub fn bodies(boxes: &mut [CollisionBox]) -> Vec<Body> {
    if boxes.is_empty() {
        return Vec::new();
    }
    if boxes.len() <= MAX_BOXES_IN_BODY {
        return vec![Body::of(boxes)];
    }
    let centre = |collision: &CollisionBox| collision.placement.translation;
    let axis = Bounds::of(boxes.iter().map(centre)).longest_axis();
    boxes.sort_by(|a, b| centre(a)[axis].total_cmp(&centre(b)[axis]));
    let bodies_below = boxes.len().div_ceil(MAX_BOXES_IN_BODY) / 2;
    let (below, above) = boxes.split_at_mut(bodies_below * MAX_BOXES_IN_BODY);
    let mut all = bodies(below);
    all.extend(bodies(above));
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
    let named = made_up_designs.iter().take(MAX_DESIGNS_IN_NOTE);
    let ids: Vec<String> = named.map(u32::to_string).collect();
    Some(format!(
        "designs without usable collision got a box around their mesh: {}",
        ids.join(", ")
    ))
}
