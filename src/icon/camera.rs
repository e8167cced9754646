//! LU Toolbox's pose with the framing of DLU's own server: the model's outline fills the picture, centred.

use glam::{Mat3, Vec2, Vec3};

use super::Subject;
use super::framing::Part;
use crate::geometry::{Bounds, rotation};
use crate::settings::IconSettings;
use crate::supervisor::{self, Cancelled, Supervisor};

/// Larger icons get fewer samples a pixel, which keeps the buffers at this side.
const MAX_SAMPLES_ALONG: usize = 2048;

/// The direction from the model towards a camera or light, for angles in degrees.
pub fn direction(yaw: f32, pitch: f32) -> Vec3 {
    let (yaw, pitch) = (yaw.to_radians(), pitch.to_radians());
    Vec3::new(
        libm::sinf(yaw) * libm::cosf(pitch),
        libm::sinf(pitch),
        libm::cosf(yaw) * libm::cosf(pitch),
    )
}

/// Rows: right, up and `towards`.
pub fn looking_from(towards: Vec3) -> Mat3 {
    let right = Vec3::Y.cross(towards).normalize_or(Vec3::X);
    Mat3::from_cols(right, towards.cross(right), towards).transpose()
}

/// The camera and lights are moved into the model's space, so that the model itself is never turned.
pub struct Camera {
    /// From the stage, where +Y is up, into the model's space.
    pub from_stage: Mat3,
    pub centre: Vec3,
    pub radius: f32,
    /// From the model's space to right, up and towards the eye.
    pub view: Mat3,
    pub distance: f32,
    pub samples_per_pixel_side: usize,
    /// The picture's side in samples.
    pub side: usize,
    scale: Vec2,
    shift: Vec2,
}

impl Camera {
    /// `None` when there is nothing to draw.
    pub fn new(
        subject: &Subject,
        parts: &[Part],
        settings: &IconSettings,
        supervisor: &dyn Supervisor,
    ) -> Result<Option<Self>, Cancelled> {
        let bounds_after = |transform: &(dyn Fn(Vec3) -> Vec3 + Sync)| {
            supervisor::map(supervisor, parts.len(), |index| {
                Bounds::of(parts[index].shown_positions().map(transform))
            })
            .map(Bounds::around)
        };
        let turn = rotation::about_y(settings.icon_model_yaw.to_radians())
            * rotation::about_x(settings.icon_model_pitch.to_radians())
            * rotation::about_z(settings.icon_model_roll.to_radians())
            * subject.rotation;
        let on_stage = bounds_after(&|position| turn * position)?;
        if on_stage.is_empty() {
            return Ok(None);
        }
        let radius = (on_stage.size().length() / 2.0).max(0.01);
        let samples_per_pixel_side = (MAX_SAMPLES_ALONG / settings.icon_size as usize).min(4);
        let mut camera = Self {
            from_stage: turn.transpose(),
            centre: turn.transpose() * on_stage.centre(),
            radius,
            view: looking_from(direction(settings.icon_yaw, settings.icon_pitch)) * turn,
            distance: radius / libm::sinf(settings.icon_fov.to_radians() / 2.0),
            samples_per_pixel_side,
            side: settings.icon_size as usize * samples_per_pixel_side,
            scale: Vec2::ONE,
            shift: Vec2::ZERO,
        };
        let outline = bounds_after(&|position| camera.project(position))?;
        let side = camera.side as f32;
        camera.scale = Vec2::new(side, -side)
            / (outline.size().truncate().max_element().max(1e-6) * settings.icon_margin);
        camera.shift = Vec2::new(0.5 + settings.icon_offset_x, 0.5 - settings.icon_offset_y) * side
            - outline.centre().truncate() * camera.scale;
        Ok(Some(camera))
    }

    /// The place in the picture in samples, Y down, and the nearness: one over the depth.
    #[inline]
    pub fn project(&self, position: Vec3) -> Vec3 {
        let seen = self.view * (position - self.centre);
        let nearness = 1.0 / (self.distance - seen.z);
        (seen.truncate() * nearness * self.scale + self.shift).extend(nearness)
    }

    /// How many samples one unit spans at the model's centre.
    pub fn samples_per_unit(&self) -> f32 {
        self.scale.x / self.distance
    }
}
