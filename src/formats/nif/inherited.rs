//! What an object in a NIF takes from its ancestors, and what that does to a shape.

use glam::{Vec3, Vec4};

use super::container::Container;
use super::texture::{self, BaseMap};
use super::{LEAST_OPAQUE_ALPHA, Link};
use crate::formats::{Malformed, malformed};
use crate::geometry::{Placement, Shape, is_within, unit_normal, vertex_normals};

/// In a vertex colour property's flags. With neither bit set, the colours are ignored.
const VERTEX_COLOR_SOURCE_MASK: u16 = 0x0030;
/// In a stencil property's flags.
const DRAW_BOTH_SIDES: u16 = 0x0C00;
/// A material's alpha from this on only switches blending on. It is left out of the colours, so that
/// our own glass is read back exactly as it was written.
const LEAST_SWITCHING_ALPHA: f32 = 0.999;
/// Far beyond any model, and small enough that areas and distances stay finite.
const MAX_COORDINATE: f32 = 1e8;

#[derive(Clone, Copy)]
pub struct Inherited {
    pub placement: Placement,
    pub shown: bool,
    /// With the material's alpha.
    pub diffuse: Vec4,
    pub emissive: f32,
    pub uses_vertex_colors: bool,
    pub two_sided: bool,
    pub base_map: Option<BaseMap>,
}

impl Inherited {
    pub const ROOT: Self = Self {
        placement: Placement::IDENTITY,
        shown: true,
        diffuse: Vec4::ONE,
        emissive: 0.0,
        uses_vertex_colors: true,
        two_sided: false,
        base_map: None,
    };

    pub fn apply_property(&mut self, file: &Container, link: Link) -> Result<(), Malformed> {
        let Some((kind, mut fields)) = file.block(link) else {
            return Ok(());
        };
        if !kind.ends_with("Property") {
            return Ok(());
        }
        file.name(&mut fields)?;
        match kind {
            "NiMaterialProperty" => {
                let [_ambient, diffuse, _specular, emissive] = fields.get::<[Vec3; 4]>()?;
                let [_glossiness, alpha] = fields.get::<[f32; 2]>()?;
                self.diffuse = diffuse.extend(alpha);
                self.emissive = emissive.x;
            }
            "NiVertexColorProperty" => {
                let flags: u16 = fields.get()?;
                self.uses_vertex_colors = flags & VERTEX_COLOR_SOURCE_MASK != 0;
            }
            "NiStencilProperty" => {
                let flags: u16 = fields.get()?;
                self.two_sided = flags & DRAW_BOTH_SIDES == DRAW_BOTH_SIDES;
            }
            "NiTexturingProperty" => self.base_map = texture::read_base_map(fields)?,
            _ => {}
        }
        Ok(())
    }

    /// The client goes by the material's alpha alone. Its opaque models carry vertex alphas that
    /// mean nothing.
    pub fn is_transparent(&self) -> bool {
        self.diffuse.w < LEAST_OPAQUE_ALPHA
    }

    /// Gives each vertex a colour that includes the material's.
    pub fn paint(&self, shape: &mut Shape) {
        if !self.uses_vertex_colors || shape.colors.is_empty() {
            shape.colors = vec![[1.0; 4]; shape.positions.len()];
        }
        let mut material = self.diffuse;
        if material.w >= LEAST_SWITCHING_ALPHA {
            material.w = 1.0;
        }
        for color in &mut shape.colors {
            let mut product = (Vec4::from(*color) * material).map(clamp_channel);
            if !self.is_transparent() {
                product.w = 1.0;
            }
            *color = product.into();
        }
    }

    /// Moves the shape into the root's space, and leaves it with normals of unit length.
    pub fn place(&self, shape: &mut Shape) -> Result<(), Malformed> {
        if shape.normals.is_empty() {
            let triangles = shape.triangles.iter().map(|corners| corners.map(u32::from));
            shape.normals = vertex_normals(&shape.positions, triangles);
        }
        if self.placement != Placement::IDENTITY {
            transform(shape, &self.placement);
        }
        for &position in &shape.positions {
            if !is_within(position, MAX_COORDINATE) {
                malformed!("a vertex is not finite or absurdly far out");
            }
        }
        for normal in &mut shape.normals {
            *normal = unit_normal(*normal);
        }
        Ok(())
    }
}

/// Unlike `f32::clamp`, this turns NaN into 0.
fn clamp_channel(channel: f32) -> f32 {
    if channel > 0.0 { channel.min(1.0) } else { 0.0 }
}

fn transform(shape: &mut Shape, placement: &Placement) {
    for position in &mut shape.positions {
        *position = placement.apply(*position);
    }
    for normal in &mut shape.normals {
        *normal = (placement.linear * *normal).normalize_or(Vec3::Y);
    }
    let is_mirrored = placement.linear.determinant() < 0.0;
    if is_mirrored {
        for corners in &mut shape.triangles {
            corners.swap(1, 2);
        }
    }
}
