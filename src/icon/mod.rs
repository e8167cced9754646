//! The icon renderer: a software rasteriser with supersampling, soft shadows, seams and glass.
//!
//! A *sample* is a point of the supersampled picture, and *nearness* is one over the depth from the
//! camera, so that it blends linearly across the picture and zero is infinitely far.

mod camera;
mod creases;
mod framing;
mod pose;
mod raster;
mod resolve;
mod shading;
mod shadow;
mod spot;
mod subject;
mod tone;
mod view;

use image::RgbaImage;

pub(crate) use camera::{direction, looking_from};
pub(crate) use framing::{main_build, main_build_among};
pub use subject::{Subject, Surface};

use crate::settings::IconSettings;
use crate::supervisor::{Cancelled, Supervisor};
use camera::Camera;
use creases::Seams;
use framing::Part;
use pose::Pose;
use shading::Shader;
use shadow::ShadowMap;
use view::View;

/// For its patch's number, and twice for the bounds of a patch of three vertices.
const BYTES_PER_VERTEX: usize = 20;
/// For the pixels of one band, while they are gathered.
const BAND_PIXEL_BYTES: usize = 256 << 10;
const FIXED_BYTES: usize = BAND_PIXEL_BYTES + raster::MEMORY_BYTES + pose::MEMORY_BYTES;
/// The picture, and its PNG and DDS files while they grow.
const ENCODING_BYTES_PER_PIXEL: usize = 20;

/// The most memory that drawing a subject of that many vertices takes, and encoding the picture.
pub(crate) fn memory_bytes(settings: &IconSettings, vertices: usize, has_glass: bool) -> usize {
    let size = settings.icon_size as usize;
    let side = size * camera::samples_per_pixel_side(settings);
    let picture = size * size * size_of::<image::Rgba<u8>>();
    let drawing = picture + shadow::memory_bytes(settings) + view::memory_bytes(side, has_glass);
    let encoding = size * size * ENCODING_BYTES_PER_PIXEL;
    FIXED_BYTES + BYTES_PER_VERTEX * vertices + drawing.max(encoding)
}

/// [`memory_bytes`] whatever the settings and the subject's finishes.
pub(crate) fn max_memory_bytes(vertices: usize) -> usize {
    let largest = IconSettings {
        icon_size: IconSettings::MAX_SIZE,
        ..IconSettings::default()
    };
    let has_glass = true;
    memory_bytes(&largest, vertices, has_glass)
}

/// A square of `icon_size` pixels in sRGB with straight alpha, on a transparent background. A
/// subject without vertices gives an empty picture.
pub fn draw(
    subject: &Subject,
    settings: &IconSettings,
    supervisor: &dyn Supervisor,
) -> Result<RgbaImage, Cancelled> {
    let parts = framing::parts_in_picture(subject, supervisor)?;
    let mut pose = Pose {
        settings: settings.clone(),
        rotation: subject.rotation,
    };
    if subject.is_made_of_bricks && settings.leaves_pose_open() {
        pose = pose.fitted_to(&parts, supervisor)?;
    }
    let settings = &pose.settings;
    let Some(camera) = Camera::new(&pose, &parts, supervisor)? else {
        return Ok(RgbaImage::new(settings.icon_size, settings.icon_size));
    };
    render(
        subject,
        &parts,
        &camera,
        settings,
        settings.icon_size,
        supervisor,
    )
}

/// A picture of `icon_size` by `height` pixels, which is no higher than wide. The subject's first
/// `backdrop_surfaces` may run past its edges.
pub(crate) fn draw_landscape(
    subject: &Subject,
    backdrop_surfaces: usize,
    settings: &IconSettings,
    height: u32,
    supervisor: &dyn Supervisor,
) -> Result<RgbaImage, Cancelled> {
    let parts = framing::parts_in_picture(subject, supervisor)?;
    let pose = Pose {
        settings: settings.clone(),
        rotation: subject.rotation,
    };
    let Some(mut camera) = Camera::new(&pose, &parts, supervisor)? else {
        return Ok(RgbaImage::new(settings.icon_size, height));
    };
    camera.frame_landscape(
        &parts,
        &parts[backdrop_surfaces..],
        settings,
        height,
        supervisor,
    )?;
    render(subject, &parts, &camera, settings, height, supervisor)
}

/// The upper `height` rows of what the camera sees.
fn render(
    subject: &Subject,
    parts: &[Part],
    camera: &Camera,
    settings: &IconSettings,
    height: u32,
    supervisor: &dyn Supervisor,
) -> Result<RgbaImage, Cancelled> {
    let shadows = ShadowMap::new(parts, camera, settings, supervisor)?;
    let view = View::new(parts, camera);
    let shader = Shader::new(camera, &shadows, settings);
    let seams = Seams::new(subject, camera);
    resolve::resolve(view, &shader, &seams, settings, height, supervisor)
}
