//! The materials of a scene's meshes. All take their colour from the vertices.

use std::sync::Arc;

use glam::Vec3;
use image::RgbaImage;

use super::document::{Decal, Material, Primitive, Surface};
use super::file::Arrays;
use crate::color::to_linear;
use crate::formats::nif::{self, TextureSource};
use crate::formats::png;
use crate::geometry::Finish;

const PLASTIC_ROUGHNESS: f64 = 0.25;
const GLASS_ROUGHNESS: f64 = 0.1;
const METAL_ROUGHNESS: f64 = 0.2;
const BRUSHED_ROUGHNESS: f64 = 0.45;
/// Glowing bricks whose sRGB channels differ by no more share a material. That is more than the
/// usual variation of one colour.
const SAME_GLOW: f32 = 0.12;

/// Meshes that look the same share a material.
pub struct Materials {
    looks: Vec<Look>,
}

/// By the index of their image.
pub type Pictures<'a> = Vec<&'a Arc<RgbaImage>>;

#[derive(Clone, Copy, PartialEq)]
struct Look {
    substance: Substance,
    two_sided: bool,
    decal: Option<Decal>,
}

#[derive(Clone, Copy, PartialEq)]
enum Substance {
    Plastic,
    Glass,
    Metal,
    Brushed,
    /// In that sRGB colour. glTF does not tint a material's emission by the vertices.
    Glow(Vec3),
}

impl Default for Materials {
    fn default() -> Self {
        Self {
            looks: vec![Look::of(Substance::Plastic), Look::of(Substance::Glass)],
        }
    }
}

impl Materials {
    /// Adds the mesh's shape to `arrays`. Sparkles are left out, since they are nothing without
    /// the client's shader.
    pub fn dress<'a>(
        &mut self,
        mesh: &'a nif::Mesh,
        arrays: &mut Arrays<'a>,
        pictures: &mut Pictures<'a>,
    ) -> Vec<Primitive> {
        let substance = match Finish::of_group(&mesh.name) {
            Finish::Sparkle => return Vec::new(),
            _ if mesh.shape.triangles.is_empty() => return Vec::new(),
            _ if mesh.transparent => Substance::Glass,
            Finish::Glow if !mesh.shape.colors.is_empty() => return self.dress_glow(mesh, arrays),
            Finish::Metal => Substance::Metal,
            Finish::Brushed => Substance::Brushed,
            _ => Substance::Plastic,
        };
        let mut primitive = arrays.add_shape(&mesh.shape);
        let mut look = Look {
            two_sided: mesh.two_sided,
            ..Look::of(substance)
        };
        if let Some(picture) = picture_of(mesh) {
            primitive.attributes.uvs = Some(arrays.add_uvs(&mesh.shape));
            look.decal = Some(Decal {
                decal_image: image_of(picture, pictures, arrays),
                decal_repeats: mesh.wraps,
            });
        }
        primitive.material = self.index_of(look);
        vec![primitive]
    }

    /// A primitive for each colour, over the same vertices.
    fn dress_glow<'a>(&mut self, mesh: &'a nif::Mesh, arrays: &mut Arrays<'a>) -> Vec<Primitive> {
        let shape = &mesh.shape;
        let mut triangles_by_color: Vec<(Vec3, Vec<[u16; 3]>)> = Vec::new();
        for &triangle in &shape.triangles {
            let color = Vec3::from_slice(&shape.colors[usize::from(triangle[0])]);
            let color = color.clamp(Vec3::ZERO, Vec3::ONE);
            let mut known = triangles_by_color.iter_mut();
            match known.find(|(known, _)| known.abs_diff_eq(color, SAME_GLOW)) {
                Some((_, triangles)) => triangles.push(triangle),
                None => triangles_by_color.push((color, vec![triangle])),
            }
        }
        let attributes = arrays.add_vertices(shape);
        let mut primitives = Vec::new();
        for (color, triangles) in triangles_by_color {
            primitives.push(Primitive {
                attributes,
                indices: arrays.add_triangles(triangles),
                material: self.index_of(Look::of(Substance::Glow(color))),
            });
        }
        primitives
    }

    fn index_of(&mut self, look: Look) -> usize {
        if let Some(index) = self.looks.iter().position(|known| known.stands_for(look)) {
            return index;
        }
        self.looks.push(look);
        self.looks.len() - 1
    }

    pub fn into_list(self) -> Vec<Material> {
        self.looks.into_iter().map(Look::to_material).collect()
    }
}

impl Look {
    fn of(substance: Substance) -> Self {
        Self {
            substance,
            two_sided: false,
            decal: None,
        }
    }

    fn stands_for(self, other: Self) -> bool {
        match (self.substance, other.substance) {
            (Substance::Glow(one), Substance::Glow(other)) => one.abs_diff_eq(other, SAME_GLOW),
            _ => self == other,
        }
    }

    fn to_material(self) -> Material {
        let mut material = plastic(self.substance == Substance::Glass, None);
        material.double_sided = self.two_sided;
        material.extras = self.decal;
        let metal = |roughness_factor| Surface {
            base_color_factor: None,
            metallic_factor: 1,
            roughness_factor,
        };
        match self.substance {
            Substance::Plastic | Substance::Glass => {}
            Substance::Metal => {
                material.name = "Metal";
                material.pbr_metallic_roughness = metal(METAL_ROUGHNESS);
            }
            Substance::Brushed => {
                material.name = "Brushed";
                material.pbr_metallic_roughness = metal(BRUSHED_ROUGHNESS);
            }
            Substance::Glow(color) => {
                material.name = "Glow";
                material.emissive_factor = Some(color.map(to_linear).min(Vec3::ONE).into());
            }
        }
        material
    }
}

fn image_of<'a>(
    picture: &'a Arc<RgbaImage>,
    pictures: &mut Pictures<'a>,
    arrays: &mut Arrays,
) -> usize {
    if let Some(index) = pictures
        .iter()
        .position(|known| Arc::ptr_eq(known, picture))
    {
        return index;
    }
    pictures.push(picture);
    arrays.add_png(png::write(picture))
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
            roughness_factor: if transparent {
                GLASS_ROUGHNESS
            } else {
                PLASTIC_ROUGHNESS
            },
        },
        emissive_factor: None,
        alpha_mode: transparent.then_some("BLEND"),
        double_sided: false,
        extras: None,
    }
}
