//! Which vertices belong in the picture: a brick left lying far from the model must not shrink it
//! to a dot.

use glam::Vec3;

use super::{Subject, Surface};
use crate::geometry::{Bounds, patch_labels};
use crate::supervisor::{self, Cancelled, Pacer, Supervisor};

/// Gaps are looked for between this many slices of the model along each axis.
const SLICES: usize = 128;
/// Keeps the slices' scale finite for a flat model.
const MIN_SLICED_LENGTH: f32 = 1e-3;
/// Each round leaves out one loose group.
const MAX_ROUNDS: usize = 12;
/// A group is loose if it has less than this share of the rest's area, and is further from it than
/// that many of the rest's diagonals.
const LOOSE_SHARE: f32 = 0.15;
const LOOSE_GAP: f32 = 0.5;
/// Anything is loose from this many diagonals on, since both groups together would be two dots.
const HOPELESS_GAP: f32 = 6.0;
const PATCHES_BETWEEN_CHECKPOINTS: u32 = 65_536;

/// A surface, and how much of it is in the picture.
pub struct Part<'a> {
    pub surface: Surface<'a>,
    /// For each vertex the number of its patch, or `None` if that is left out.
    patch_of_vertex: Vec<Option<u16>>,
    /// By patch.
    patch_bounds: Vec<Bounds>,
}

/// One for each of the subject's surfaces.
pub fn parts_in_picture<'a>(
    subject: &Subject<'a>,
    supervisor: &dyn Supervisor,
) -> Result<Vec<Part<'a>>, Cancelled> {
    let mut parts = whole_parts(subject, supervisor)?;
    if subject.is_made_of_bricks
        && let Some(main_group) = main_build_among(patch_bounds(&parts), supervisor)?
    {
        for part in &mut parts {
            supervisor.checkpoint()?;
            part.keep_only_within(main_group);
        }
    }
    for part in &mut parts {
        // They are not needed again, and the renderer's buffers come next.
        part.patch_bounds = Vec::new();
    }
    Ok(parts)
}

/// The box around all that the icon of a model shows. `None` if it leaves nothing out.
pub fn main_build(
    subject: &Subject,
    supervisor: &dyn Supervisor,
) -> Result<Option<Bounds>, Cancelled> {
    let parts = whole_parts(subject, supervisor)?;
    main_build_among(patch_bounds(&parts), supervisor)
}

fn whole_parts<'a>(
    subject: &Subject<'a>,
    supervisor: &dyn Supervisor,
) -> Result<Vec<Part<'a>>, Cancelled> {
    supervisor::map(supervisor, subject.surfaces.len(), |index| {
        Part::whole(subject.surfaces[index])
    })
}

fn patch_bounds(parts: &[Part]) -> Vec<Bounds> {
    let by_part: Vec<&[Bounds]> = parts.iter().map(|part| &part.patch_bounds[..]).collect();
    by_part.concat()
}

impl<'a> Part<'a> {
    pub fn shown_positions(&self) -> impl Iterator<Item = Vec3> {
        let positions = self.surface.shape.positions.iter();
        positions
            .zip(&self.patch_of_vertex)
            .filter(|(_, patch)| patch.is_some())
            .map(|(position, _)| *position)
    }

    /// Their corners.
    pub fn shown_triangles(&self) -> impl Iterator<Item = [Vec3; 3]> {
        let shape = self.surface.shape;
        let position = |vertex: u16| shape.positions[usize::from(vertex)];
        let triangles = shape.triangles.iter();
        triangles
            .filter(|&&vertices| self.shown_patch(vertices).is_some())
            .map(move |&[a, b, c]| [position(a), position(b), position(c)])
    }

    /// The triangle's patch, or `None` if it is left out.
    #[inline]
    pub fn shown_patch(&self, triangle: [u16; 3]) -> Option<u16> {
        self.patch_of_vertex[usize::from(triangle[0])]
    }

    fn whole(surface: Surface<'a>) -> Self {
        let shape = surface.shape;
        let triangles = shape.triangles.iter().map(|corners| corners.map(u32::from));
        let first_vertices = patch_labels(shape.positions.len(), triangles);
        let mut patch_of_vertex: Vec<Option<u16>> = Vec::with_capacity(shape.positions.len());
        let mut patch_bounds = Vec::new();
        for (&first_vertex, &position) in first_vertices.iter().zip(&shape.positions) {
            // A patch's first vertex comes before all its others.
            let patch = if let Some(&Some(known)) = patch_of_vertex.get(first_vertex as usize) {
                usize::from(known)
            } else {
                patch_bounds.push(Bounds::EMPTY);
                patch_bounds.len() - 1
            };
            patch_of_vertex.push(Some(patch as u16));
            patch_bounds[patch] = patch_bounds[patch].with(position);
        }
        patch_bounds.shrink_to_fit();
        Self {
            surface,
            patch_of_vertex,
            patch_bounds,
        }
    }

    /// Leaves out each patch whose centre is outside `bounds`.
    fn keep_only_within(&mut self, bounds: Bounds) {
        for entry in &mut self.patch_of_vertex {
            if let Some(patch) = *entry
                && !bounds.contains(self.patch_bounds[usize::from(patch)].centre())
            {
                *entry = None;
            }
        }
    }
}

/// Some patches together.
#[derive(Clone, Copy)]
struct Cluster {
    bounds: Bounds,
    /// Half the surface area of the patches' boxes, as a measure of how much there is to see.
    area: f32,
}

impl Cluster {
    const EMPTY: Self = Self {
        bounds: Bounds::EMPTY,
        area: 0.0,
    };

    fn of_patch(bounds: Bounds) -> Self {
        let size = bounds.size();
        let area = size.x * size.y + size.y * size.z + size.z * size.x;
        Self { bounds, area }
    }

    fn plus(self, other: Self) -> Self {
        Self {
            bounds: self.bounds.union(other.bounds),
            area: self.area + other.area,
        }
    }
}

/// The box around those of a model's patches or bricks that are in no loose group. `None` if the
/// model has no loose groups.
pub fn main_build_among(
    mut patches: Vec<Bounds>,
    supervisor: &dyn Supervisor,
) -> Result<Option<Bounds>, Cancelled> {
    let whole = Bounds::around(patches.iter().copied());
    let pacer = Pacer::new(supervisor, PATCHES_BETWEEN_CHECKPOINTS);
    let mut kept = None;
    for _ in 0..MAX_ROUNDS {
        let all = kept.unwrap_or(whole);
        supervisor.checkpoint()?;
        let Some(smaller) =
            (0..3).find_map(|axis| without_loose_group(&patches, all, axis, &pacer))
        else {
            break;
        };
        patches.retain(|patch| smaller.contains(patch.centre()));
        kept = Some(smaller);
    }
    Ok(kept)
}

/// Looks for an empty slab across the axis with a loose group on one side, and returns the other
/// side's bounds.
fn without_loose_group(
    patches: &[Bounds],
    all: Bounds,
    axis: usize,
    pacer: &Pacer,
) -> Option<Bounds> {
    let slices = slice(patches, all, axis, pacer);
    let mut from_here_up = slices;
    for index in (0..SLICES - 1).rev() {
        from_here_up[index] = from_here_up[index].plus(from_here_up[index + 1]);
    }
    let mut below = slices[0];
    for index in 1..SLICES {
        if let Some(main) = main_side_if_other_is_loose(below, from_here_up[index], axis) {
            return Some(main.bounds);
        }
        below = below.plus(slices[index]);
    }
    None
}

/// Each patch goes into the slice where it begins.
fn slice(patches: &[Bounds], all: Bounds, axis: usize, pacer: &Pacer) -> [Cluster; SLICES] {
    let slices_per_unit = SLICES as f32 / all.size()[axis].max(MIN_SLICED_LENGTH);
    let mut slices = [Cluster::EMPTY; SLICES];
    for &patch in patches {
        pacer.step();
        let start = (patch.min[axis] - all.min[axis]) * slices_per_unit;
        let index = (start as usize).min(SLICES - 1);
        slices[index] = slices[index].plus(Cluster::of_patch(patch));
    }
    slices
}

fn main_side_if_other_is_loose(below: Cluster, above: Cluster, axis: usize) -> Option<Cluster> {
    let gap = above.bounds.min[axis] - below.bounds.max[axis];
    // One side is empty.
    if !gap.is_finite() {
        return None;
    }
    let (main, other) = if above.area > below.area {
        (above, below)
    } else {
        (below, above)
    };
    let gap_in_diagonals = gap / main.bounds.size().length();
    let is_small = other.area < LOOSE_SHARE * main.area;
    if gap_in_diagonals > HOPELESS_GAP || (is_small && gap_in_diagonals > LOOSE_GAP) {
        Some(main)
    } else {
        None
    }
}
