//! What an icon shows: borrowed shapes, each with the way to draw it.

use glam::Mat3;
use image::RgbaImage;

use crate::formats::nif::{self, TextureSource};
use crate::geometry::{Finish, Group, Mesh, Shape};

pub struct Subject<'a> {
    pub surfaces: Vec<Surface<'a>>,
    /// Applied before the settings' own turn of the model.
    pub rotation: Mat3,
    /// Bricks get seams between them, loose ones far from the rest are left out of the picture, and
    /// a long or flat model of them may be turned.
    pub is_made_of_bricks: bool,
}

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

impl<'a> Subject<'a> {
    /// The nearest level of a model just made.
    pub fn of_mesh(mesh: &'a Mesh) -> Self {
        let mut surfaces = Vec::new();
        for group in &mesh.groups {
            for shape in &group.shapes[0] {
                surfaces.push(Surface::of_group(group, shape));
            }
        }
        Self::of_bricks(surfaces)
    }

    /// A model read back from its NIF.
    pub fn of_stored_model(scene: &'a nif::Scene) -> Self {
        let surface =
            |mesh: &'a nif::Mesh| Surface::of_nif_mesh(mesh, Finish::of_group(&mesh.name));
        Self::of_bricks(scene.meshes.iter().map(surface).collect())
    }

    fn of_bricks(mut surfaces: Vec<Surface<'a>>) -> Self {
        // Sparkles exist only in motion.
        surfaces.retain(|surface| surface.finish != Finish::Sparkle);
        Self {
            surfaces,
            rotation: Mat3::IDENTITY,
            is_made_of_bricks: true,
        }
    }
}

impl<'a> Surface<'a> {
    /// A texture that the mesh only names is not drawn.
    pub fn of_nif_mesh(mesh: &'a nif::Mesh, finish: Finish) -> Self {
        let texture = match &mesh.texture {
            Some(TextureSource::Embedded(picture)) => Some(picture.as_ref()),
            _ => None,
        };
        Self {
            shape: &mesh.shape,
            finish,
            transparent: mesh.transparent,
            two_sided: mesh.two_sided,
            emissive: mesh.emissive,
            texture,
            wraps: mesh.wraps,
        }
    }

    fn of_group(group: &'a Group, shape: &'a Shape) -> Self {
        Self {
            shape,
            finish: group.finish,
            transparent: group.transparent,
            two_sided: false,
            emissive: group.emissive,
            texture: group.texture.as_ref().map(|mipmaps| &mipmaps[0]),
            wraps: [true; 2],
        }
    }
}
