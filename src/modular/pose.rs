//! How an assembled build stands in its icon.

use glam::{Mat3, Vec3};

use super::Assembled;
use crate::geometry::Finish;
use crate::icon::{self, Subject, Surface};
use crate::settings::IconSettings;

const ROCKET_BUILD_TYPE: i64 = 3;
/// Right, up and towards the camera. In the game's rocket icon the nose points to the upper left.
const NOSE: Vec3 = Vec3::new(-0.6, 0.8, 0.0);
/// The rocket's top is turned this way, so that both its cockpit and one side show.
const TOP: Vec3 = Vec3::new(0.48, 0.36, 0.8);

/// `posed_by_operator` switches the rockets' own pose off.
pub fn subject<'a>(
    build: &'a Assembled,
    settings: &IconSettings,
    posed_by_operator: bool,
) -> Subject<'a> {
    let has_own_pose = build.build_type == ROCKET_BUILD_TYPE && !posed_by_operator;
    let rotation = if has_own_pose {
        rocket_pose(build.axis, settings)
    } else {
        Mat3::IDENTITY
    };
    let meshes = build.meshes.iter();
    Subject {
        surfaces: meshes
            .map(|mesh| Surface::of_nif_mesh(mesh, Finish::Plastic))
            .collect(),
        rotation,
        is_made_of_bricks: false,
    }
}

/// Turns the rocket's axis to [`NOSE`] and its top to [`TOP`], wherever the camera is.
fn rocket_pose(axis: Vec3, settings: &IconSettings) -> Mat3 {
    let towards_camera = icon::direction(settings.icon_yaw, settings.icon_pitch);
    let from_picture = icon::looking_from(towards_camera).transpose();
    let top = if axis.y == 0.0 { Vec3::Y } else { Vec3::Z };
    from_picture * frame(NOSE, TOP) * frame(axis, top).transpose()
}

fn frame(forward: Vec3, top: Vec3) -> Mat3 {
    Mat3::from_cols(forward, top, forward.cross(top))
}
