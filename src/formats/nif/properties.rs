//! The property blocks that we write: how a shape is lit, blended and textured.

use glam::Vec3;
use image::RgbaImage;

use super::builder::{Builder, name_fields};
use super::texture::{self, REPEATS_IN_U, REPEATS_IN_V};
use super::{Link, NONE};
use crate::formats::bytes::Put;

/// Just low enough for the client to blend the shape; see [`super::LEAST_OPAQUE_ALPHA`].
const TRANSPARENT_ALPHA: f32 = 0.9999;
const GLOSSINESS: f32 = 4.0;
/// Blending is on, and mixes by the source's alpha.
const BLEND_FLAGS: u16 = 0x00ED;
/// Testing is on, and keeps what is at least the threshold.
const ALPHA_TEST_FLAGS: u16 = 0x1A00;
const ALPHA_TEST_THRESHOLD: u8 = 127;
const SPECULAR_OFF: u16 = 0;
/// Vertex colours stand in for the material's ambient and diffuse colours, and are lit.
const VERTEX_COLOR_FLAGS: u16 = 0x0028;

const APPLY_REPLACE: u16 = 0;
const APPLY_DECAL: u16 = 2;
/// The base map, and eight more that we leave empty.
const TEXTURE_SLOTS: usize = 9;
const TRILINEAR_FILTER: u16 = 0x0200;
/// The pixel layout, the use of mipmaps and the alpha format, each left to the renderer.
const DEFAULT_FORMAT_PREFERENCES: [u32; 3] = [6, 2, 3];
const MAYA_TRANSFORM_METHOD: u32 = 2;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Material {
    pub transparent: bool,
    pub emissive: f32,
    /// Cut out by the texture's alpha instead of blended.
    pub alpha_tested: bool,
}

pub struct Texturing<'a> {
    pub file_name: &'a str,
    /// Every level down to one pixel. Without any, the texture is the file of that name.
    pub mipmaps: &'a [RgbaImage],
    /// Laid over the vertex colour by its alpha, with a texture transform.
    pub decal: bool,
}

impl Builder<'_> {
    /// The four properties that the client wants on every shape.
    pub fn properties(&mut self, material: Material) -> Vec<Link> {
        vec![
            self.shared("NiMaterialProperty", material_fields(material)),
            self.shared("NiAlphaProperty", alpha_fields(material)),
            self.shared("NiSpecularProperty", flag_fields(SPECULAR_OFF)),
            self.shared("NiVertexColorProperty", flag_fields(VERTEX_COLOR_FLAGS)),
        ]
    }

    pub fn texturing(&mut self, texturing: &Texturing) -> Link {
        let source = self.source_texture(texturing);
        let apply_mode = if texturing.decal {
            APPLY_DECAL
        } else {
            APPLY_REPLACE
        };
        let mut fields = flag_fields(apply_mode);
        fields.put(TEXTURE_SLOTS as u32);
        fields.put(1u8); // It has a base map.
        fields.put(source);
        fields.put(REPEATS_IN_U | REPEATS_IN_V | TRILINEAR_FILTER);
        fields.put(u8::from(texturing.decal)); // Whether a transform follows.
        if texturing.decal {
            fields.put([0f32; 2]); // Translation.
            fields.put([1f32; 2]); // Scale.
            fields.put(0f32); // Rotation.
            fields.put(MAYA_TRANSFORM_METHOD);
            fields.put([0.5f32; 2]); // Centre.
        }
        fields.put([0u8; TEXTURE_SLOTS - 1]);
        fields.put(0u32); // The number of shader maps.
        self.shared("NiTexturingProperty", fields)
    }

    fn source_texture(&mut self, texturing: &Texturing) -> Link {
        let is_external = texturing.mipmaps.is_empty();
        let pixels = if is_external {
            NONE
        } else {
            self.shared(
                texture::RENDERER_DATA,
                texture::write_pixels(texturing.mipmaps),
            )
        };
        let mut fields = name_fields(NONE);
        fields.put(u8::from(is_external));
        fields.put(self.string(texturing.file_name));
        fields.put(pixels);
        fields.put(DEFAULT_FORMAT_PREFERENCES);
        fields.put(1u8); // It is static.
        fields.put(0u8); // It is not rendered to.
        fields.put(u8::from(!is_external)); // Whether the pixels are renderer data.
        self.shared("NiSourceTexture", fields)
    }
}

fn material_fields(material: Material) -> Vec<u8> {
    let alpha = if material.transparent {
        TRANSPARENT_ALPHA
    } else {
        1.0
    };
    let mut fields = name_fields(NONE);
    fields.put(Vec3::ONE); // Ambient.
    fields.put(Vec3::ONE); // Diffuse.
    fields.put(Vec3::ZERO); // Specular.
    fields.put(Vec3::splat(material.emissive));
    fields.put(GLOSSINESS);
    fields.put(alpha);
    fields
}

fn alpha_fields(material: Material) -> Vec<u8> {
    let mut fields = name_fields(NONE);
    if material.alpha_tested {
        fields.put(ALPHA_TEST_FLAGS).put(ALPHA_TEST_THRESHOLD);
    } else {
        fields.put(BLEND_FLAGS).put(0u8);
    }
    fields
}

fn flag_fields(flags: u16) -> Vec<u8> {
    let mut fields = name_fields(NONE);
    fields.put(flags);
    fields
}
