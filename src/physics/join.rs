//! Joins boxes that together form a larger box. Nothing else is joined, so openings stay open.

use std::cmp::Ordering;

use glam::{DMat3, DVec3, Mat3, Vec3};
use rustc_hash::FxHashMap;

use super::STEPS_BETWEEN_CHECKPOINTS;
use crate::formats::brickdb::CollisionBox;
use crate::formats::hkx::CONVEX_RADIUS;
use crate::geometry::Placement;
use crate::supervisor::{Pacer, Supervisor, Threads};

/// Sides that round to the same multiple of this are flush.
const FLUSH: f64 = 0.002;
/// Neighbours' boxes are 0.02 apart, a gap that their convex radii fill.
const TOUCHING: f64 = 2.0 * CONVEX_RADIUS as f64 + FLUSH;
/// Rotations whose entries round to the same multiple of this are the same.
const PARALLEL: f32 = 0.001;
/// These make any number of such multiples positive, so that a cast rounds them all the same way.
const COORDINATE_BIAS: f64 = 1e12;
const ROTATION_BIAS: f32 = 2000.0;
/// Courses first and height last, which is how walls are built.
const AXIS_ORDER: [usize; 3] = [0, 2, 1];
/// Nearly X and nearly Y. They are lopsided, so that directions at 45 degrees do not tie.
const LEANINGS: [Vec3; 2] = [
    Vec3::new(1.0, 0.0137, 0.0291),
    Vec3::new(0.0173, 1.0, 0.0319),
];

/// The boxes must be only turned and moved. One that joins no other comes back exactly as it was.
pub fn join(boxes: &[CollisionBox]) -> Vec<CollisionBox> {
    join_pausing(boxes, &Threads::new(1))
}

pub fn join_pausing(boxes: &[CollisionBox], supervisor: &dyn Supervisor) -> Vec<CollisionBox> {
    let pacer = Pacer::new(supervisor, STEPS_BETWEEN_CHECKPOINTS);
    let mut joined = Vec::with_capacity(boxes.len());
    for mut family in families(boxes, &pacer) {
        join_blocks(&mut family.blocks, &pacer);
        for block in &family.blocks {
            pacer.step();
            joined.push(match block.original {
                Some(index) => boxes[index],
                None => family.to_box(block),
            });
        }
    }
    joined
}

/// Boxes whose edges are parallel, in a space where those are the axes.
struct Family {
    /// From that space into the model's.
    frame: DMat3,
    /// The centre of its first box.
    origin: DVec3,
    blocks: Vec<Block>,
}

/// A box in its family's space.
#[derive(Clone, Copy)]
struct Block {
    min: DVec3,
    max: DVec3,
    /// The index of the box that this still is, unjoined.
    original: Option<usize>,
}

/// In the order of their first boxes.
fn families(boxes: &[CollisionBox], pacer: &Pacer) -> Vec<Family> {
    let mut families = Vec::new();
    let mut index_by_frame = FxHashMap::default();
    for (index, collision) in boxes.iter().enumerate() {
        pacer.step();
        let frame = canonical_frame(collision.placement.linear);
        let rounded = |entry: f32| (entry / PARALLEL + (ROTATION_BIAS + 0.5)) as i32;
        let key = frame.to_cols_array().map(rounded);
        let family = *index_by_frame.entry(key).or_insert(families.len());
        if family == families.len() {
            families.push(Family::new(frame, collision.placement.translation));
        }
        families[family].add(index, collision);
    }
    families
}

impl Family {
    fn new(frame: Mat3, origin: Vec3) -> Self {
        // Most bricks are square to the model, apart from rounding that joined boxes would magnify.
        let frame = if frame.abs_diff_eq(Mat3::IDENTITY, PARALLEL / 2.0) {
            DMat3::IDENTITY
        } else {
            frame.as_dmat3()
        };
        Self {
            frame,
            origin: origin.as_dvec3(),
            blocks: Vec::with_capacity(1),
        }
    }

    fn add(&mut self, index: usize, collision: &CollisionBox) {
        let into_frame = self.frame.transpose();
        let centre = into_frame * (collision.placement.translation.as_dvec3() - self.origin);
        // The box is turned by quarters against the frame, which only reorders its extents.
        let turn = (into_frame * collision.placement.linear.as_dmat3()).to_cols_array();
        let reordering = DMat3::from_cols_array(&turn.map(|entry| f64::from(entry.abs() > 0.5)));
        let half_extents = reordering * collision.half_extents.as_dvec3();
        self.blocks.push(Block {
            min: centre - half_extents,
            max: centre + half_extents,
            original: Some(index),
        });
    }

    fn to_box(&self, block: &Block) -> CollisionBox {
        let centre = self.frame * block.min.midpoint(block.max) + self.origin;
        CollisionBox {
            placement: Placement {
                linear: self.frame.as_mat3(),
                translation: centre.as_vec3(),
            },
            half_extents: ((block.max - block.min) / 2.0).as_vec3(),
        }
    }
}

/// One rotation for all 24 that give a box the same three directions.
fn canonical_frame(linear: Mat3) -> Mat3 {
    let mut axes = [linear.x_axis, linear.y_axis, linear.z_axis];
    for (slot, leaning) in LEANINGS.into_iter().enumerate() {
        let alignment = |index: usize| axes[index].dot(leaning).abs();
        let nearest = (slot..axes.len())
            .max_by(|&a, &b| alignment(a).total_cmp(&alignment(b)))
            .unwrap_or(slot);
        axes.swap(slot, nearest);
        axes[slot] *= axes[slot].dot(leaning).signum();
    }
    let [x, y, _] = axes;
    Mat3::from_cols(x, y, x.cross(y))
}

/// Joins along each axis in turn, until none has anything left to join.
fn join_blocks(blocks: &mut Vec<Block>, pacer: &Pacer) {
    let mut finished_axes = 0;
    for axis in AXIS_ORDER.into_iter().cycle() {
        let count_before = blocks.len();
        join_along(blocks, axis, pacer);
        // New blocks may fit others along the other two axes.
        if blocks.len() < count_before {
            finished_axes = 0;
        }
        finished_axes += 1;
        if finished_axes == AXIS_ORDER.len() {
            return;
        }
    }
}

/// Joins blocks of one cross-section that touch or overlap along the axis.
fn join_along(blocks: &mut Vec<Block>, axis: usize, pacer: &Pacer) {
    blocks.sort_by_cached_key(|block| {
        pacer.step();
        SortKey {
            cross_section: block.cross_section(axis),
            start: flush_step(block.min[axis]),
            pacer,
        }
    });
    blocks.dedup_by(|next, run| {
        pacer.step();
        run.absorb(next, axis)
    });
}

/// Comparing two is a step of the pacer, since sorting a large model's takes long.
struct SortKey<'a> {
    cross_section: [i64; 4],
    start: i64,
    pacer: &'a Pacer<'a>,
}

impl Ord for SortKey<'_> {
    fn cmp(&self, other: &Self) -> Ordering {
        self.pacer.step();
        (self.cross_section, self.start).cmp(&(other.cross_section, other.start))
    }
}

impl PartialOrd for SortKey<'_> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for SortKey<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for SortKey<'_> {}

impl Block {
    /// Its sides along the other two axes. Blocks that are flush on all four have the same.
    fn cross_section(&self, axis: usize) -> [i64; 4] {
        let second = (axis + 1) % 3;
        let third = (axis + 2) % 3;
        [
            flush_step(self.min[second]),
            flush_step(self.max[second]),
            flush_step(self.min[third]),
            flush_step(self.max[third]),
        ]
    }

    /// Grows over `next`, which starts no earlier, if that continues it. Returns whether it did.
    fn absorb(&mut self, next: &Self, axis: usize) -> bool {
        let continues = next.cross_section(axis) == self.cross_section(axis)
            && next.min[axis] <= self.max[axis] + TOUCHING;
        if continues {
            self.max[axis] = self.max[axis].max(next.max[axis]);
            self.original = None;
        }
        continues
    }
}

fn flush_step(coordinate: f64) -> i64 {
    (coordinate / FLUSH + COORDINATE_BIAS + 0.5) as i64
}
