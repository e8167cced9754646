//! Joins boxes that together form a larger box. Nothing else is joined, so openings stay open.

use glam::{DMat3, DVec3, Mat3, Vec3};
use rustc_hash::FxHashMap;

use crate::formats::brickdb::CollisionBox;
use crate::formats::hkx::CONVEX_RADIUS;
use crate::geometry::Placement;

/// Sides that round to the same multiple of this are flush.
const FLUSH: f64 = 0.002;
/// Neighbours' boxes are 0.02 apart, a gap that their convex radii fill.
const TOUCHING: f64 = 2.0 * CONVEX_RADIUS as f64 + FLUSH;
/// Rotations whose entries round to the same multiple of this are the same.
const PARALLEL: f32 = 0.001;

#[derive(Clone, Copy)]
struct Block {
    min: DVec3,
    max: DVec3,
    /// The box that this still is, unjoined.
    original: Option<usize>,
}

pub fn join(boxes: &[CollisionBox]) -> Vec<CollisionBox> {
    let (mut known, mut families) = (
        FxHashMap::default(),
        Vec::<(DMat3, DVec3, Vec<Block>)>::new(),
    );
    for (index, found) in boxes.iter().enumerate() {
        let frame = canonical(found.placement.linear);
        let key = frame
            .to_cols_array()
            .map(|entry| (entry / PARALLEL + 2000.5) as i32);
        let family = *known.entry(key).or_insert(families.len());
        let centre = found.placement.translation.as_dvec3();
        if family == families.len() {
            families.push((
                if frame.abs_diff_eq(Mat3::IDENTITY, PARALLEL / 2.0) {
                    DMat3::IDENTITY
                } else {
                    frame.as_dmat3()
                },
                centre,
                Vec::new(),
            ));
        }
        let (frame, origin, blocks) = &mut families[family];
        let into_frame = frame.transpose();
        let turn = (into_frame * found.placement.linear.as_dmat3())
            .to_cols_array()
            .map(|entry| f64::from(entry.abs() > 0.5));
        let (centre, half) = (
            into_frame * (centre - *origin),
            DMat3::from_cols_array(&turn) * found.half_extents.as_dvec3(),
        );
        blocks.push(Block {
            min: centre - half,
            max: centre + half,
            original: Some(index),
        });
    }

    let mut joined = Vec::new();
    for (frame, origin, mut blocks) in families {
        // Courses first and height last, which is how walls are built.
        let mut fruitless = 0;
        for axis in [0, 2, 1].into_iter().cycle() {
            fruitless = if join_along(&mut blocks, axis) {
                1
            } else {
                fruitless + 1
            };
            if fruitless == 3 {
                break;
            }
        }
        joined.extend(blocks.into_iter().map(|block| match block.original {
            Some(index) => boxes[index],
            None => CollisionBox {
                placement: Placement {
                    linear: frame.as_mat3(),
                    translation: (frame * block.min.midpoint(block.max) + origin).as_vec3(),
                },
                half_extents: ((block.max - block.min) / 2.0).as_vec3(),
            },
        }));
    }
    joined
}

/// One rotation for all 24 that give a box the same three directions.
fn canonical(linear: Mat3) -> Mat3 {
    // Lopsided, so that directions at 45 degrees do not tie.
    const LEANINGS: [Vec3; 2] = [
        Vec3::new(1.0, 0.0137, 0.0291),
        Vec3::new(0.0173, 1.0, 0.0319),
    ];
    let mut axes = [linear.x_axis, linear.y_axis, linear.z_axis];
    for (slot, leaning) in LEANINGS.into_iter().enumerate() {
        let nearest = (slot..3)
            .max_by(|&a, &b| {
                axes[a]
                    .dot(leaning)
                    .abs()
                    .total_cmp(&axes[b].dot(leaning).abs())
            })
            .unwrap_or(slot);
        axes.swap(slot, nearest);
        axes[slot] *= axes[slot].dot(leaning).signum();
    }
    Mat3::from_cols(axes[0], axes[1], axes[0].cross(axes[1]))
}

/// Joins blocks of one cross-section that touch or overlap along the axis. Returns whether any did.
fn join_along(blocks: &mut Vec<Block>, axis: usize) -> bool {
    let rounded = |coordinate: f64| (coordinate / FLUSH + 1e12 + 0.5) as i64;
    let section = |block: &Block| {
        [1, 2].map(|step| [block.min, block.max].map(|corner| rounded(corner[(axis + step) % 3])))
    };
    let before = blocks.len();
    blocks.sort_by_cached_key(|block| (section(block), rounded(block.min[axis])));
    blocks.dedup_by(|next, run| {
        let continues = section(next) == section(run) && next.min[axis] <= run.max[axis] + TOUCHING;
        if continues {
            (run.max[axis], run.original) = (run.max[axis].max(next.max[axis]), None);
        }
        continues
    });
    blocks.len() < before
}
