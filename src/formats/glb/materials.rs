//! The materials of a scene's meshes.

use std::sync::Arc;

use image::RgbaImage;

use super::document::{Decal, Material, Primitive, Surface};
use super::file::Arrays;
use crate::formats::nif::{self, TextureSource};
use crate::formats::png;
use crate::geometry::Finish;

const PLASTIC_ROUGHNESS: f64 = 0.25;

/// Meshes that look the same share a material, and materials share their pictures.
pub struct Materials<'a> {
    looks: Vec<Look>,
    /// By the index of their image.
    pictures: Vec<&'a Arc<RgbaImage>>,
}

#[derive(Clone, Copy, PartialEq)]
struct Look {
    transparent: bool,
    two_sided: bool,
    decal: Option<Decal>,
}

impl Default for Materials<'_> {
    fn default() -> Self {
        let plain = |transparent| Look {
            transparent,
            two_sided: false,
            decal: None,
        };
        Self {
            looks: vec![plain(false), plain(true)],
            pictures: Vec::new(),
        }
    }
}

impl<'a> Materials<'a> {
    /// Gives the mesh's primitive its material, and what that needs.
    pub fn dress(
        &mut self,
        primitive: &mut Primitive,
        mesh: &'a nif::Mesh,
        arrays: &mut Arrays<'a>,
    ) {
        let mut look = Look {
            transparent: mesh.transparent,
            two_sided: mesh.two_sided,
            decal: None,
        };
        if let Some(picture) = picture_of(mesh) {
            primitive.attributes.uvs = Some(arrays.add_uvs(&mesh.shape));
            look.decal = Some(Decal {
                decal_image: self.image_of(picture, arrays),
                decal_repeats: mesh.wraps,
            });
        }
        if !self.looks.contains(&look) {
            self.looks.push(look);
        }
        primitive.material = self
            .looks
            .iter()
            .take_while(|known| **known != look)
            .count();
    }

    pub fn into_list(self) -> Vec<Material> {
        let material = |look: Look| Material {
            double_sided: look.two_sided,
            extras: look.decal,
            ..plastic(look.transparent, None)
        };
        self.looks.into_iter().map(material).collect()
    }

    fn image_of(&mut self, picture: &'a Arc<RgbaImage>, arrays: &mut Arrays) -> usize {
        let mut known = self.pictures.iter();
        if let Some(index) = known.position(|known| Arc::ptr_eq(known, picture)) {
            return index;
        }
        self.pictures.push(picture);
        arrays.add_png(png::write(picture))
    }
}

/// The textures of glitter are left out, since they need the client's shaders.
fn picture_of(mesh: &nif::Mesh) -> Option<&Arc<RgbaImage>> {
    let Some(TextureSource::Embedded(picture)) = &mesh.texture else {
        return None;
    };
    let is_plastic = Finish::of_group(&mesh.name) == Finish::Plastic;
    (is_plastic && !mesh.shape.uvs.is_empty()).then_some(picture)
}

/// Without a `color` it takes the vertices'.
pub fn plastic(transparent: bool, color: Option<[f32; 4]>) -> Material {
    Material {
        name: if transparent { "Transparent" } else { "Opaque" },
        pbr_metallic_roughness: Surface {
            base_color_factor: color,
            metallic_factor: 0,
            roughness_factor: PLASTIC_ROUGHNESS,
        },
        alpha_mode: transparent.then_some("BLEND"),
        double_sided: false,
        extras: None,
    }
}
