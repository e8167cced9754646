//! Which vertices belong in the picture: a brick left lying far from the model must not shrink it to a dot.

use glam::Vec3;

use super::{Subject, Surface};
use crate::geometry::{Bounds, patch_labels};
use crate::supervisor::{self, Cancelled, Supervisor};

const BINS: usize = 128;
const MAX_ROUNDS: usize = 12;
/// A group is loose if it is less than this share of the rest and further from it than half the rest's diagonal.
const LOOSE_SHARE: f32 = 0.15;
/// Anything is loose from this many diagonals on, since both groups together would be two dots.
const HOPELESS_GAP: f32 = 6.0;

pub struct Part<'a> {
    pub surface: Surface<'a>,
    /// For each vertex its patch, or `None` if it is left out.
    pub patches: Vec<Option<u16>>,
}

impl Part<'_> {
    pub fn shown_positions(&self) -> impl Iterator<Item = Vec3> {
        self.surface
            .shape
            .positions
            .iter()
            .zip(&self.patches)
            .filter(|(_, patch)| patch.is_some())
            .map(|(position, _)| *position)
    }
}

pub fn parts_in_picture<'a>(
    subject: &Subject<'a>,
    supervisor: &dyn Supervisor,
) -> Result<Vec<Part<'a>>, Cancelled> {
    let labelled = supervisor::map(supervisor, subject.surfaces.len(), |index| {
        let shape = subject.surfaces[index].shape;
        let labels = patch_labels(
            shape.positions.len(),
            shape.triangles.iter().map(|corners| corners.map(u32::from)),
        );
        let (mut patches, mut boxes) = (Vec::with_capacity(labels.len()), Vec::new());
        for (vertex, (&label, &position)) in labels.iter().zip(&shape.positions).enumerate() {
            let patch = if label as usize == vertex {
                Some(boxes.len() as u16)
            } else {
                patches[label as usize]
            };
            boxes.resize(
                boxes.len() + usize::from(label as usize == vertex),
                Bounds::EMPTY,
            );
            patches.push(patch);
            let extent = &mut boxes[usize::from(patch.unwrap_or(0))];
            *extent = extent.with(position);
        }
        (
            Part {
                surface: subject.surfaces[index],
                patches,
            },
            boxes,
        )
    })?;
    let (mut parts, boxes): (Vec<Part>, Vec<Vec<Bounds>>) = labelled.into_iter().unzip();
    if subject.is_made_of_bricks
        && let Some(core) = core_bounds(boxes.concat())
    {
        for (part, boxes) in parts.iter_mut().zip(&boxes) {
            part.patches.iter_mut().for_each(|patch| {
                *patch = patch.filter(|&patch| core.contains(boxes[usize::from(patch)].centre()))
            });
        }
    }
    Ok(parts)
}

/// The bounds of the model without its loose groups, if it has any.
fn core_bounds(mut boxes: Vec<Bounds>) -> Option<Bounds> {
    let mut core = None;
    for _ in 0..MAX_ROUNDS {
        let all = core.unwrap_or_else(|| Bounds::around(boxes.iter().copied()));
        let Some(smaller) = (0..3).find_map(|axis| without_loose_group(&boxes, all, axis)) else {
            break;
        };
        boxes.retain(|extent| smaller.contains(extent.centre()));
        core = Some(smaller);
    }
    core
}

/// Looks for an empty slab across the axis with a loose group on one side, and returns the other side's bounds.
fn without_loose_group(boxes: &[Bounds], all: Bounds, axis: usize) -> Option<Bounds> {
    let scale = BINS as f32 / all.size()[axis].max(1e-3);
    let mut bins = [(Bounds::EMPTY, 0.0); BINS];
    let join = |a: (Bounds, f32), b: (Bounds, f32)| (a.0.union(b.0), a.1 + b.1);
    for extent in boxes {
        let (bin, size) = (
            &mut bins[(((extent.min[axis] - all.min[axis]) * scale) as usize).min(BINS - 1)],
            extent.size(),
        );
        *bin = join(
            *bin,
            (*extent, size.x * size.y + size.y * size.z + size.z * size.x),
        );
    }
    let mut above = bins;
    (0..BINS - 1)
        .rev()
        .for_each(|bin| above[bin] = join(above[bin], above[bin + 1]));
    let mut below = bins[0];
    for (bin, above) in bins.into_iter().zip(above).skip(1) {
        let gap = above.0.min[axis] - below.0.max[axis];
        let (main, other) = if above.1 > below.1 {
            (above, below)
        } else {
            (below, above)
        };
        let diagonals = gap / main.0.size().length();
        if gap.is_finite()
            && (diagonals > HOPELESS_GAP || diagonals > 0.5 && other.1 < LOOSE_SHARE * main.1)
        {
            return Some(main.0);
        }
        below = join(below, bin);
    }
    None
}
