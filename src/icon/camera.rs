//! LU Toolbox's pose with the framing of DLU's own server: the model's outline fills the picture,
//! centred.

use glam::{Mat3, Vec2, Vec3};

use super::framing::Part;
use super::pose::Pose;
use crate::geometry::{Bounds, rotation};
use crate::settings::IconSettings;
use crate::supervisor::{self, Cancelled, Supervisor};

/// A fourth makes drawing a quarter slower, and the picture looks the same.
const MAX_SAMPLES_PER_PIXEL_SIDE: usize = 3;
/// Larger icons get fewer samples a pixel, which keeps the picture at this side.
const MAX_SIDE: usize = 2048;
/// Closer in on a part of a landscape, the shadows would be blocks, since they span all of it.
const MAX_ZOOM: f32 = 4.0;
/// These keep the numbers finite for a subject that is a mere point.
const MIN_RADIUS: f32 = 0.01;
const MIN_OUTLINE_SIZE: f32 = 1e-6;

/// The camera and lights are moved into the model's space, so that the model itself is never
/// turned.
pub struct Camera {
    /// From the stage, where +Y is up, into the model's space.
    pub from_stage: Mat3,
    /// With `radius`, a sphere around all that is drawn.
    pub centre: Vec3,
    pub radius: f32,
    /// From the model's space to right, up and towards the eye.
    pub view: Mat3,
    /// From `centre` to the eye, at which the sphere just fills the field of view.
    pub distance: f32,
    pub samples_per_pixel_side: usize,
    /// The picture's side in samples.
    pub side: usize,
    /// With `shift`, from a plane one unit before the eye to samples.
    scale: Vec2,
    shift: Vec2,
}

impl Camera {
    /// `None` when there is nothing to draw.
    pub fn new(
        pose: &Pose,
        parts: &[Part],
        supervisor: &dyn Supervisor,
    ) -> Result<Option<Self>, Cancelled> {
        let settings = &pose.settings;
        let to_stage = Self::to_stage(pose);
        let on_stage = bounds_after(parts, |position| to_stage * position, supervisor)?;
        if on_stage.is_empty() {
            return Ok(None);
        }
        let mut camera = Self::unframed(to_stage, on_stage, settings);
        let outline = bounds_after(parts, |position| camera.project(position), supervisor)?;
        camera.frame(outline, settings);
        Ok(Some(camera))
    }

    /// The place in the picture in samples, with Y down, and the nearness as Z.
    #[inline]
    pub fn project(&self, position: Vec3) -> Vec3 {
        let seen = self.view * (position - self.centre);
        let nearness = 1.0 / (self.distance - seen.z);
        let place = seen.truncate() * nearness * self.scale + self.shift;
        place.extend(nearness)
    }

    /// The reverse of [`Camera::project`].
    #[inline]
    pub fn position_at(&self, place: Vec2, nearness: f32) -> Vec3 {
        let depth = 1.0 / nearness;
        let seen = ((place - self.shift) / self.scale * depth).extend(self.distance - depth);
        self.view.transpose() * seen + self.centre
    }

    /// How many samples one unit spans at the model's centre.
    pub fn samples_per_unit(&self) -> f32 {
        self.scale.x / self.distance
    }

    /// From the model's space onto the stage.
    pub fn to_stage(pose: &Pose) -> Mat3 {
        model_turn(&pose.settings) * pose.rotation
    }

    /// In its place, but projecting without scale or shift.
    pub fn unframed(to_stage: Mat3, on_stage: Bounds, settings: &IconSettings) -> Self {
        let radius = (on_stage.size().length() / 2.0).max(MIN_RADIUS);
        let half_field_of_view = settings.icon_fov.to_radians() / 2.0;
        let towards_eye = direction(settings.icon_yaw, settings.icon_pitch);
        let pixels = settings.icon_size as usize;
        let samples_per_pixel_side = samples_per_pixel_side(settings);
        let from_stage = to_stage.transpose();
        Self {
            from_stage,
            centre: from_stage * on_stage.centre(),
            radius,
            view: looking_from(towards_eye) * to_stage,
            distance: radius / libm::sinf(half_field_of_view),
            samples_per_pixel_side,
            side: pixels * samples_per_pixel_side,
            scale: Vec2::ONE,
            shift: Vec2::ZERO,
        }
    }

    /// Makes `focus` fill the picture's upper `height` rows of pixels, or `all` if it is empty.
    pub fn frame_landscape(
        &mut self,
        all: &[Part],
        focus: &[Part],
        settings: &IconSettings,
        height: u32,
        supervisor: &dyn Supervisor,
    ) -> Result<(), Cancelled> {
        let whole = bounds_after(all, |position| self.project(position), supervisor)?;
        let mut outline = bounds_after(focus, |position| self.project(position), supervisor)?;
        if outline.is_empty() {
            outline = whole;
        }
        let rows = height as usize * self.samples_per_pixel_side;
        let picture = Vec2::new(self.side as f32, rows as f32);
        let shown = outline.size().max(whole.size() / MAX_ZOOM).truncate() * settings.icon_margin;
        let zoom = (picture / shown.max(Vec2::splat(MIN_OUTLINE_SIZE))).min_element();
        self.scale *= zoom;
        self.shift = (self.shift - outline.centre().truncate()) * zoom + picture / 2.0;
        Ok(())
    }

    /// Makes `outline`, as the unframed camera projects it, fill the picture.
    fn frame(&mut self, outline: Bounds, settings: &IconSettings) {
        let side = self.side as f32;
        let outline_size = outline.size().truncate().max_element();
        let shown_size = outline_size.max(MIN_OUTLINE_SIZE) * settings.icon_margin;
        let middle = Vec2::new(0.5 + settings.icon_offset_x, 0.5 - settings.icon_offset_y) * side;
        self.scale = Vec2::new(side, -side) / shown_size;
        self.shift = middle - outline.centre().truncate() * self.scale;
    }
}

pub fn samples_per_pixel_side(settings: &IconSettings) -> usize {
    (MAX_SIDE / settings.icon_size as usize).min(MAX_SAMPLES_PER_PIXEL_SIDE)
}

/// The direction from the model towards a camera or light, for angles in degrees.
pub fn direction(yaw: f32, pitch: f32) -> Vec3 {
    let yaw = yaw.to_radians();
    let pitch = pitch.to_radians();
    Vec3::new(
        libm::sinf(yaw) * libm::cosf(pitch),
        libm::sinf(pitch),
        libm::cosf(yaw) * libm::cosf(pitch),
    )
}

/// The rotation whose rows are right, up and `towards`, which is of unit length.
pub fn looking_from(towards: Vec3) -> Mat3 {
    let right = Vec3::Y.cross(towards).normalize_or(Vec3::X);
    let up = towards.cross(right);
    Mat3::from_cols(right, up, towards).transpose()
}

fn model_turn(settings: &IconSettings) -> Mat3 {
    rotation::about_y(settings.icon_model_yaw.to_radians())
        * rotation::about_x(settings.icon_model_pitch.to_radians())
        * rotation::about_z(settings.icon_model_roll.to_radians())
}

/// The bounds of all vertices in the picture, after `transform`.
fn bounds_after(
    parts: &[Part],
    transform: impl Fn(Vec3) -> Vec3 + Sync,
    supervisor: &dyn Supervisor,
) -> Result<Bounds, Cancelled> {
    let by_part = supervisor::map(supervisor, parts.len(), |index| {
        Bounds::of(parts[index].shown_positions().map(&transform))
    })?;
    Ok(Bounds::around(by_part))
}
