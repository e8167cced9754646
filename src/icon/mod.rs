//! The icon renderer: a software rasteriser with supersampling, soft shadows, seams and glass.

mod camera;
mod framing;
mod raster;
mod resolve;
mod shading;
mod shadow;
mod view;

use glam::Mat3;
use image::RgbaImage;

use crate::formats::nif::{self, TextureSource};
use crate::geometry::Shape;
use crate::mesh::{Finish, Mesh};
use crate::settings::IconSettings;
use crate::supervisor::{Cancelled, Supervisor};
pub(crate) use camera::{direction, looking_from};

/// A shape and how to draw it.
#[derive(Clone, Copy)]
pub struct Surface<'a> {
    pub shape: &'a Shape,
    pub finish: Finish,
    pub transparent: bool,
    pub two_sided: bool,
    pub emissive: f32,
    /// Laid over the vertex colour by its alpha.
    pub texture: Option<&'a RgbaImage>,
    /// Whether the texture repeats in U and in V.
    pub wraps: [bool; 2],
}

impl<'a> Surface<'a> {
    pub fn of_nif_mesh(mesh: &'a nif::Mesh, finish: Finish) -> Self {
        let nif::Mesh {
            ref shape,
            transparent,
            two_sided,
            emissive,
            wraps,
            ..
        } = *mesh;
        let texture = if let Some(TextureSource::Embedded(picture)) = &mesh.texture {
            Some(&**picture)
        } else {
            None
        };
        Self {
            shape,
            finish,
            transparent,
            two_sided,
            emissive,
            texture,
            wraps,
        }
    }
}

pub struct Subject<'a> {
    pub surfaces: Vec<Surface<'a>>,
    /// Applied before the settings' own turn of the model.
    pub rotation: Mat3,
    /// Bricks get seams between them, and loose ones far from the rest are left out of the picture.
    pub is_made_of_bricks: bool,
}

impl<'a> Subject<'a> {
    /// The nearest level of a model just made.
    pub fn of_mesh(mesh: &'a Mesh) -> Self {
        Self::of_bricks(mesh.groups.iter().flat_map(|group| {
            group.shapes[0].iter().map(|shape| Surface {
                shape,
                finish: group.finish,
                transparent: group.transparent,
                two_sided: false,
                emissive: group.emissive,
                texture: group.texture.as_ref().map(|mipmaps| &mipmaps[0]),
                wraps: [true; 2],
            })
        }))
    }

    /// A model read back from its NIF.
    pub fn of_stored_model(scene: &'a nif::Scene) -> Self {
        Self::of_bricks(
            scene
                .meshes
                .iter()
                .map(|mesh| Surface::of_nif_mesh(mesh, Finish::of_group(&mesh.name))),
        )
    }

    fn of_bricks(surfaces: impl Iterator<Item = Surface<'a>>) -> Self {
        // Sparkles exist only in motion.
        let surfaces = surfaces
            .filter(|surface| surface.finish != Finish::Sparkle)
            .collect();
        Self {
            surfaces,
            rotation: Mat3::IDENTITY,
            is_made_of_bricks: true,
        }
    }
}

/// sRGB with straight alpha, on a transparent background.
pub fn draw(
    subject: &Subject,
    settings: &IconSettings,
    supervisor: &dyn Supervisor,
) -> Result<RgbaImage, Cancelled> {
    let parts = framing::parts_in_picture(subject, supervisor)?;
    let Some(camera) = camera::Camera::new(subject, &parts, settings, supervisor)? else {
        return Ok(RgbaImage::new(settings.icon_size, settings.icon_size));
    };
    let shadows = shadow::ShadowMap::new(&parts, &camera, settings, supervisor)?;
    let view = view::View::new(&parts, &camera, supervisor)?;
    let shader = shading::Shader::new(&camera, &shadows, settings);
    resolve::resolve(
        &view,
        &shader,
        settings,
        subject.is_made_of_bricks,
        supervisor,
    )
}
