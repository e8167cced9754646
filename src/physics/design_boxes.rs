//! The collision boxes of one design, in its own space.

use glam::{Mat3, Vec3};

use crate::bricks::Library;
use crate::formats::brickdb::CollisionBox;
use crate::geometry::{Bounds, Placement};
use crate::mesh::Brick;

/// The brick database's boxes are this much short of the brick on each side.
const INSET: f32 = 0.01;
/// What a box around a flat mesh gets.
const MIN_HALF_EXTENT: f32 = 0.005;
/// A box that reaches further than this beyond its design's mesh is a mistake.
const MAX_OVERHANG: f32 = 20.0;
/// Rounding in a saved rotation is no scale, and equal extents let boxes share one shape in the
/// file.
const SCALE_TOLERANCE: f32 = 1e-3;

/// `None` if the design's collision is missing, unreadable, degenerate or has shapes of unknown
/// size.
pub fn from_database(library: &Library, brick: &Brick) -> Option<Vec<CollisionBox>> {
    let Ok(Some(primitive)) = library.primitive(brick.file_id) else {
        return None;
    };
    if primitive.has_other_collision {
        return None;
    }
    let mut boxes = primitive.collision;
    let plausible = brick.design.bounds.grown(MAX_OVERHANG);
    if !boxes.iter().all(|each| lies_within(each, plausible)) {
        return None;
    }
    // A flat box among sound ones adds nothing, and is no reason to close the design's openings.
    boxes.retain(|each| each.half_extents.min_element() > 0.0);
    if boxes.is_empty() {
        return None;
    }
    Some(boxes)
}

pub fn around_mesh(brick: &Brick) -> CollisionBox {
    fitted(brick.design.bounds, Mat3::IDENTITY)
}

/// For a bent flex part, a box for each bone around the triangles nearest to it, turned as the bone
/// is.
pub fn along_bones(brick: &Brick) -> Vec<CollisionBox> {
    let bones = &brick.part.bones;
    let frames: Vec<Mat3> = bones.iter().map(|bone| orthonormal(bone.linear)).collect();
    let mut extents = vec![Bounds::EMPTY; bones.len()];
    for triangle in &brick.design.triangles {
        let corners = brick.design.corners(*triangle);
        let middle = corners.iter().sum::<Vec3>() / 3.0 + brick.placement.translation;
        let bone = nearest_bone(bones, middle);
        let in_frame = corners.map(|corner| frames[bone].transpose() * corner);
        extents[bone] = extents[bone].union(Bounds::of(in_frame));
    }
    let mut boxes = Vec::new();
    for (extent, frame) in extents.into_iter().zip(frames) {
        if !extent.is_empty() {
            boxes.push(fitted(extent, frame));
        }
    }
    boxes
}

/// Havok's transforms only turn and move, so a placement's scale goes into the extents and its
/// mirroring is dropped.
pub fn rigid(mut collision: CollisionBox) -> CollisionBox {
    let linear = collision.placement.linear;
    let scale = Vec3::new(
        linear.x_axis.length(),
        linear.y_axis.length(),
        linear.z_axis.length(),
    );
    if !scale.abs_diff_eq(Vec3::ONE, SCALE_TOLERANCE) {
        collision.half_extents *= scale;
    }
    collision.placement.linear = orthonormal(linear);
    collision
}

fn lies_within(collision: &CollisionBox, bounds: Bounds) -> bool {
    if !collision.placement.is_finite() || !collision.half_extents.is_finite() {
        return false;
    }
    let unplaced = Bounds::from_centre(Vec3::ZERO, collision.half_extents);
    let extent = unplaced.placed(&collision.placement);
    bounds.contains(extent.min) && bounds.contains(extent.max)
}

/// The index of the first that is nearest.
fn nearest_bone(bones: &[Placement], point: Vec3) -> usize {
    let distance = |bone: usize| bones[bone].translation.distance_squared(point);
    (0..bones.len())
        .min_by(|&a, &b| distance(a).total_cmp(&distance(b)))
        .unwrap_or(0)
}

/// A box like the database's for `extent`, which is measured along the axes of `frame`.
fn fitted(extent: Bounds, frame: Mat3) -> CollisionBox {
    let half_extents = extent.size() / 2.0 - INSET;
    CollisionBox {
        placement: Placement {
            linear: frame,
            translation: frame * extent.centre(),
        },
        half_extents: half_extents.max(Vec3::splat(MIN_HALF_EXTENT)),
    }
}

/// The rotation that keeps the direction of X, and that of Y as far as it can.
fn orthonormal(linear: Mat3) -> Mat3 {
    let x = linear.x_axis.normalize_or(Vec3::X);
    let across_x = linear.y_axis.reject_from_normalized(x);
    let y = across_x.normalize_or(x.any_orthonormal_vector());
    Mat3::from_cols(x, y, x.cross(y))
}
