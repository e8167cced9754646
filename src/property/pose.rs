//! From a row of `properties_contents` to a placement. One rule serves every LOT and every age of
//! row: turn the model's own coordinates by the quaternion, and then add the position.

use glam::{DMat3, DQuat, DVec3};

use crate::geometry::Placement;

/// Beyond this, single precision cannot tell one side of a plate from the other.
const MAX_DISTANCE: f64 = 1_000_000.0;

/// As the row has it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SavedPose {
    pub position: [f64; 3],
    /// A quaternion with w last, of any length.
    pub rotation: [f64; 4],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flaw {
    /// DLU saved brick-built models so until October 2025.
    ZeroRotation,
    RotationNotFinite,
    /// It is not finite, or far outside any world.
    NoPosition,
}

impl SavedPose {
    /// `None` if the position is of no use. A rotation that is of no use means no turn.
    pub fn placement(&self) -> Option<Placement> {
        let rotation = match self.flaw() {
            Some(Flaw::NoPosition) => return None,
            Some(Flaw::ZeroRotation | Flaw::RotationNotFinite) => DQuat::IDENTITY,
            None => DQuat::from_array(self.rotation).normalize(),
        };
        Some(Placement {
            linear: DMat3::from_quat(rotation).as_mat3(),
            translation: DVec3::from(self.position).as_vec3(),
        })
    }

    pub fn flaw(&self) -> Option<Flaw> {
        let is_in_reach = |coordinate: &f64| coordinate.abs() < MAX_DISTANCE;
        let length_squared = DQuat::from_array(self.rotation).length_squared();
        if !self.position.iter().all(is_in_reach) {
            Some(Flaw::NoPosition)
        } else if !length_squared.is_finite() {
            Some(Flaw::RotationNotFinite)
        } else if length_squared < f64::MIN_POSITIVE {
            Some(Flaw::ZeroRotation)
        } else {
            None
        }
    }

    /// DLU once saved a brick-built model at the origin, with world coordinates in its LXFML.
    pub fn is_at_origin(&self) -> bool {
        self.position == [0.0; 3]
    }
}
