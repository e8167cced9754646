//! Havok 7.1 binary packfiles of fixed bodies made of boxes, like the game's own brick models.
//!
//! The layout was worked out from the game's files and open readers. Nothing comes from the Havok
//! SDK.

pub mod mopp;
mod objects;
mod packfile;

use glam::Vec3;

use super::brickdb::CollisionBox;
use crate::geometry::{Bounds, Placement};
pub use objects::write;
pub(crate) use objects::write_pausing;

/// Havok rounds every box out by this much, about 0.0099. Brick boxes are 0.01 short on each side
/// to make room for it.
pub const CONVEX_RADIUS: f32 = f32::from_bits(0x3C22_339C);
const ALLOWED_PENETRATION: f32 = 0.1;
const NO_ROTATION: [f32; 4] = [0.0, 0.0, 0.0, 1.0];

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
    /// An unrotated body in the middle of `boxes`, which are in model space. There must be 1 to
    /// 1,000 of them.
    pub fn of(boxes: &[CollisionBox]) -> Self {
        let origin = Bounds::of(boxes.iter().map(|each| each.placement.translation)).centre();
        let mut children = Vec::with_capacity(boxes.len());
        let mut extents = Vec::with_capacity(boxes.len());
        for &CollisionBox {
            mut placement,
            half_extents,
        } in boxes
        {
            placement.translation -= origin;
            let unplaced = Bounds::from_centre(Vec3::ZERO, half_extents);
            extents.push(unplaced.placed(&placement).grown(CONVEX_RADIUS));
            children.push(Child {
                transform: transform(&placement, 1.0),
                half_extents,
            });
        }
        let bounds = Bounds::around(extents.iter().copied());
        Self {
            transform: transform(&Placement::at(origin), 0.0),
            rotation: NO_ROTATION,
            allowed_penetration: ALLOWED_PENETRATION,
            radius: bounds.min.abs().max(bounds.max.abs()).length(),
            half_extents: bounds.size() / 2.0,
            centre: bounds.centre(),
            mopp: mopp::build(&extents),
            children,
        }
    }
}

/// In the game's files the translation's fourth lane is 0 for a body and 1 for a box.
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
