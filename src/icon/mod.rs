//! The icon renderer: a software rasteriser with supersampling, soft shadows, seams and glass.
//!
//! A *sample* is a point of the supersampled picture, and *nearness* is one over the depth from the
//! camera, so that it blends linearly across the picture and zero is infinitely far.

mod camera;
mod creases;
mod framing;
mod raster;
mod resolve;
mod shading;
mod shadow;
mod spot;
mod subject;
mod view;

use image::RgbaImage;

pub(crate) use camera::{direction, looking_from};
pub use subject::{Subject, Surface};

use crate::settings::IconSettings;
use crate::supervisor::{Cancelled, Supervisor};
use camera::Camera;
use creases::Seams;
use shading::Shader;
use shadow::ShadowMap;
use view::View;

/// A square of `icon_size` pixels in sRGB with straight alpha, on a transparent background. A
/// subject without vertices gives an empty picture.
pub fn draw(
    subject: &Subject,
    settings: &IconSettings,
    supervisor: &dyn Supervisor,
) -> Result<RgbaImage, Cancelled> {
    let parts = framing::parts_in_picture(subject, supervisor)?;
    let Some(camera) = Camera::new(subject, &parts, settings, supervisor)? else {
        return Ok(RgbaImage::new(settings.icon_size, settings.icon_size));
    };
    let shadows = ShadowMap::new(&parts, &camera, settings, supervisor)?;
    let view = View::new(&parts, &camera, supervisor)?;
    let shader = Shader::new(&camera, &shadows, settings);
    let seams = Seams::new(subject, &camera);
    resolve::resolve(&view, &shader, &seams, settings, supervisor)
}
