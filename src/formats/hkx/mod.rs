//! Havok 7.1 binary packfiles of fixed bodies made of boxes, laid out like the game's own brick models.
//!
//! The layout was worked out from the game's files and open readers; nothing comes from the Havok SDK.

pub mod mopp;
mod packfile;

use glam::Vec3;

use super::brickdb::CollisionBox;
use crate::geometry::{Bounds, Placement};
pub use packfile::write;

/// Havok rounds every box out by this much. Brick boxes are 0.01 short on each side to make room for it.
pub const CONVEX_RADIUS: f32 = f32::from_bits(0x3C22_339C);

/// The images of the X, Y and Z axes, then the translation, each with a fourth lane.
pub type Transform = [[f32; 4]; 4];

/// All that varies in a rigid body and its shapes.
#[derive(Clone, Debug, PartialEq)]
pub struct Body {
    pub transform: Transform,
    /// The transform's rotation: x, y, z, w.
    pub rotation: [f32; 4],
    pub allowed_penetration: f32,
    pub radius: f32,
    pub half_extents: Vec3,
    pub centre: Vec3,
    pub mopp: mopp::Mopp,
    pub children: Vec<Child>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Child {
    pub transform: Transform,
    pub half_extents: Vec3,
}

impl Body {
    /// An unrotated body in the middle of `boxes`, which are in model space; there must be 1 to 1,000 of them.
    pub fn of(boxes: &[CollisionBox]) -> Self {
        let origin = Bounds::of(boxes.iter().map(|found| found.placement.translation)).centre();
        let local = |found: &CollisionBox| Placement {
            translation: found.placement.translation - origin,
            ..found.placement
        };
        let extent = |found: &CollisionBox| {
            Bounds::from_centre(Vec3::ZERO, found.half_extents)
                .placed(&local(found))
                .grown(CONVEX_RADIUS)
        };
        let extents: Vec<Bounds> = boxes.iter().map(extent).collect();
        let bounds = Bounds::around(extents.iter().copied());
        Self {
            transform: transform(&Placement::at(origin), 0.0),
            rotation: [0.0, 0.0, 0.0, 1.0],
            allowed_penetration: 0.1,
            radius: bounds.min.abs().max(bounds.max.abs()).length(),
            half_extents: bounds.size() / 2.0,
            centre: bounds.centre(),
            mopp: mopp::build(&extents),
            children: boxes
                .iter()
                .map(|found| Child {
                    transform: transform(&local(found), 1.0),
                    half_extents: found.half_extents,
                })
                .collect(),
        }
    }
}

fn transform(placement: &Placement, last_lane: f32) -> Transform {
    let axes = placement.linear;
    [
        axes.x_axis.extend(0.0),
        axes.y_axis.extend(0.0),
        axes.z_axis.extend(0.0),
        placement.translation.extend(last_lane),
    ]
    .map(Into::into)
}
