//! The collision boxes of one design, in its own space.

use glam::{Mat3, Vec3};

use crate::bricks::Library;
use crate::formats::brickdb::CollisionBox;
use crate::geometry::{Bounds, Placement};
use crate::mesh::Brick;

/// The brick database's boxes are this much short of the brick on each side.
const INSET: f32 = 0.01;
const MIN_HALF_EXTENT: f32 = 0.005;
/// A box that reaches further than this beyond its design's mesh is a mistake.
const MAX_OVERHANG: f32 = 20.0;

/// `None` if the design's collision is missing, unreadable, degenerate or has shapes of unknown size.
pub fn from_database(library: &Library, brick: &Brick) -> Option<Vec<CollisionBox>> {
    let mut primitive = library.primitive(brick.file_id).ok()??;
    let sane = brick.design.bounds.grown(MAX_OVERHANG);
    let is_sane = |own: &CollisionBox| {
        let extent = Bounds::from_centre(Vec3::ZERO, own.half_extents).placed(&own.placement);
        own.placement.is_finite()
            && own.half_extents.is_finite()
            && sane.contains(extent.min)
            && sane.contains(extent.max)
    };
    let usable = !primitive.has_other_collision && primitive.collision.iter().all(is_sane);
    // A flat box among sound ones adds nothing, and is no reason to close the design's openings.
    primitive
        .collision
        .retain(|own| own.half_extents.min_element() > 0.0);
    (usable && !primitive.collision.is_empty()).then_some(primitive.collision)
}

pub fn around_mesh(brick: &Brick) -> CollisionBox {
    fitted(brick.design.bounds, Mat3::IDENTITY)
}

/// For a bent flex part, a box for each bone around the triangles nearest to it, turned as the bone is.
pub fn along_bones(brick: &Brick) -> Vec<CollisionBox> {
    let bones = &brick.part.bones;
    let frames: Vec<Mat3> = bones.iter().map(|bone| orthonormal(bone.linear)).collect();
    let mut extents = vec![Bounds::EMPTY; bones.len()];
    for triangle in &brick.design.triangles {
        let corners = brick.design.corners(*triangle);
        let middle = corners.iter().sum::<Vec3>() / 3.0 + brick.placement.translation;
        let distance = |bone: &usize| bones[*bone].translation.distance_squared(middle);
        let nearest = (0..bones.len())
            .min_by(|a, b| distance(a).total_cmp(&distance(b)))
            .unwrap_or(0);
        extents[nearest] = extents[nearest].union(Bounds::of(
            corners.map(|corner| frames[nearest].transpose() * corner),
        ));
    }
    extents
        .into_iter()
        .zip(frames)
        .filter(|(extent, _)| !extent.is_empty())
        .map(|(extent, frame)| fitted(extent, frame))
        .collect()
}

fn fitted(extent: Bounds, frame: Mat3) -> CollisionBox {
    let half_extents = (extent.size() / 2.0 - INSET).max(Vec3::splat(MIN_HALF_EXTENT));
    CollisionBox {
        placement: Placement {
            linear: frame,
            translation: frame * extent.centre(),
        },
        half_extents,
    }
}

/// Havok's transforms only turn and move, so a placement's scale goes into the extents and its mirroring is dropped.
pub fn rigid(found: CollisionBox) -> CollisionBox {
    let linear = found.placement.linear;
    let scale = Vec3::new(
        linear.x_axis.length(),
        linear.y_axis.length(),
        linear.z_axis.length(),
    );
    // Rounding in a saved rotation is no scale, and equal extents let boxes share one shape in the file.
    let half_extents = if scale.abs_diff_eq(Vec3::ONE, 1e-3) {
        found.half_extents
    } else {
        found.half_extents * scale
    };
    CollisionBox {
        placement: Placement {
            linear: orthonormal(linear),
            ..found.placement
        },
        half_extents,
    }
}

fn orthonormal(linear: Mat3) -> Mat3 {
    let x = linear.x_axis.normalize_or(Vec3::X);
    let y = linear
        .y_axis
        .reject_from_normalized(x)
        .normalize_or(x.any_orthonormal_vector());
    Mat3::from_cols(x, y, x.cross(y))
}
