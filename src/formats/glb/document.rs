//! The JSON chunk of a GLB file: as much of glTF's schema as we use. Objects refer to each other by
//! their positions in the document's lists.

use std::borrow::Cow;

use glam::Mat4;
use serde::Serialize;

use crate::geometry::{self, Placement};

#[derive(Serialize)]
pub struct Document {
    pub asset: Asset,
    /// The format forbids empty lists, so a model without triangles has none of this.
    #[serde(flatten)]
    pub content: Option<Content>,
}

#[derive(Serialize)]
pub struct Asset {
    pub version: &'static str,
    pub generator: &'static str,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Content {
    /// The one to show.
    pub scene: usize,
    pub scenes: Vec<Scene>,
    pub nodes: Vec<Node>,
    pub meshes: Vec<Mesh>,
    pub materials: Vec<Material>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub images: Vec<Image>,
    pub accessors: Vec<Accessor>,
    pub buffer_views: Vec<BufferView>,
    pub buffers: Vec<Buffer>,
}

#[derive(Serialize)]
pub struct Scene {
    pub nodes: Vec<usize>,
    pub extras: Extras,
}

/// What the console needs to know of a scene. Other readers ignore it.
#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Extras {
    /// The box around the model without the bricks that lie far from the rest, if there are any.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub main_build: Option<Bounds>,
    /// As `stats.json` counts them, which is with those that have no area.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub triangles_as_built: Option<usize>,
}

#[derive(Serialize)]
pub struct Node {
    pub name: Cow<'static, str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mesh: Option<usize>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub children: Vec<usize>,
    /// Column by column.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub matrix: Option<[f32; 16]>,
}

impl Node {
    pub fn new(name: impl Into<Cow<'static, str>>, mesh: Option<usize>) -> Self {
        Self {
            name: name.into(),
            mesh,
            children: Vec::new(),
            matrix: None,
        }
    }

    pub fn placed(name: impl Into<Cow<'static, str>>, mesh: usize, placement: &Placement) -> Self {
        let matrix = Mat4::from_mat3_translation(placement.linear, placement.translation);
        Self {
            matrix: Some(matrix.to_cols_array()),
            ..Self::new(name, Some(mesh))
        }
    }
}

#[derive(Serialize)]
pub struct Mesh {
    pub primitives: Vec<Primitive>,
}

/// One draw call.
#[derive(Clone, Copy, Serialize)]
pub struct Primitive {
    pub attributes: Attributes,
    /// An accessor.
    pub indices: usize,
    pub material: usize,
}

/// An accessor each.
#[derive(Clone, Copy, Serialize)]
pub struct Attributes {
    #[serde(rename = "POSITION")]
    pub positions: usize,
    #[serde(rename = "NORMAL")]
    pub normals: usize,
    #[serde(rename = "COLOR_0", skip_serializing_if = "Option::is_none")]
    pub colors: Option<usize>,
    #[serde(rename = "TEXCOORD_0", skip_serializing_if = "Option::is_none")]
    pub uvs: Option<usize>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Material {
    pub name: &'static str,
    pub pbr_metallic_roughness: Surface,
    /// Linear.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub emissive_factor: Option<[f32; 3]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub alpha_mode: Option<&'static str>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub double_sided: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub extras: Option<Decal>,
}

/// A picture that is laid over the vertex colours by its alpha, as the game does it. A texture of
/// glTF's own would be multiplied with them.
#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Decal {
    pub decal_image: usize,
    /// In U and in V.
    pub decal_repeats: [bool; 2],
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Image {
    pub buffer_view: usize,
    pub mime_type: &'static str,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Surface {
    /// Linear, with straight alpha.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub base_color_factor: Option<[f32; 4]>,
    /// 1 for metal, else 0.
    pub metallic_factor: u8,
    pub roughness_factor: f64,
}

/// How to read the array in a buffer view.
#[derive(Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Accessor {
    pub buffer_view: usize,
    pub component_type: u32,
    pub count: usize,
    #[serde(rename = "type")]
    pub element_type: &'static str,
    /// Positions must have them.
    #[serde(flatten)]
    pub bounds: Option<Bounds>,
}

/// They must equal the stored numbers exactly, which they do when written as doubles.
#[derive(Clone, Serialize)]
pub struct Bounds {
    pub min: [f64; 3],
    pub max: [f64; 3],
}

impl From<geometry::Bounds> for Bounds {
    fn from(bounds: geometry::Bounds) -> Self {
        Self {
            min: bounds.min.to_array().map(f64::from),
            max: bounds.max.to_array().map(f64::from),
        }
    }
}

#[derive(Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct BufferView {
    pub buffer: usize,
    pub byte_offset: usize,
    pub byte_length: usize,
    /// `None` for an image.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub target: Option<u32>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Buffer {
    pub byte_length: usize,
}
