//! A model's collision: each design's boxes, placed as its bricks are, joined, and shared out among bodies.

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

/// Every brick's boxes in model space, and a note if some designs' had to be made up.
pub fn placed_boxes(library: &Library, bricks: &[Brick]) -> (Vec<CollisionBox>, Option<String>) {
    let (mut by_design, mut made_up, mut placed) = (BTreeMap::new(), Vec::new(), Vec::new());
    for brick in bricks {
        let bent;
        let boxes = if brick.bent {
            bent = design_boxes::along_bones(brick);
            &bent
        } else {
            &*by_design.entry(brick.file_id).or_insert_with(|| {
                design_boxes::from_database(library, brick).unwrap_or_else(|| {
                    made_up.push(brick.file_id.to_string());
                    vec![design_boxes::around_mesh(brick)]
                })
            })
        };
        placed.extend(boxes.iter().map(|own| {
            design_boxes::rigid(CollisionBox {
                placement: brick.placement.after(&own.placement),
                ..*own
            })
        }));
    }
    let shown = made_up
        .iter()
        .take(20)
        .map(String::as_str)
        .collect::<Vec<_>>()
        .join(", ");
    (
        placed,
        (!made_up.is_empty()).then(|| {
            format!("designs without usable collision got a box around their mesh: {shown}")
        }),
    )
}

/// Compact bodies that together hold all boxes.
pub fn bodies(boxes: &mut [CollisionBox]) -> Vec<Body> {
    if boxes.len() <= MAX_BOXES_IN_BODY {
        return (!boxes.is_empty())
            .then(|| Body::of(boxes))
            .into_iter()
            .collect();
    }
    let axis = Bounds::of(boxes.iter().map(|found| found.placement.translation)).longest_axis();
    boxes.sort_by(|a, b| a.placement.translation[axis].total_cmp(&b.placement.translation[axis]));
    let (below, above) =
        boxes.split_at_mut(boxes.len().div_ceil(MAX_BOXES_IN_BODY) / 2 * MAX_BOXES_IN_BODY);
    [below, above].into_iter().flat_map(bodies).collect()
}
