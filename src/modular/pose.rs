//! How an assembled build stands in its icon.

use glam::{Mat3, Vec3};

use super::Assembled;
use crate::icon::{self, Subject, Surface};
use crate::mesh::Finish;
use crate::settings::IconSettings;

const ROCKET_BUILD_TYPE: i64 = 3;
/// Right, up and towards the camera: in the game's own rocket icon the nose points to the upper left.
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
    Subject {
        surfaces: build
            .meshes
            .iter()
            .map(|mesh| Surface::of_nif_mesh(mesh, Finish::Plastic))
            .collect(),
        rotation: if has_own_pose {
            rocket_pose(build.axis, settings)
        } else {
            Mat3::IDENTITY
        },
        is_made_of_bricks: false,
    }
}

fn rocket_pose(axis: Vec3, settings: &IconSettings) -> Mat3 {
    let from_picture =
        icon::looking_from(icon::direction(settings.icon_yaw, settings.icon_pitch)).transpose();
    let top = if axis.y == 0.0 { Vec3::Y } else { Vec3::Z };
    let frame = |forward: Vec3, top: Vec3| Mat3::from_cols(forward, top, forward.cross(top));
    from_picture * frame(NOSE, TOP) * frame(axis, top).transpose()
}
