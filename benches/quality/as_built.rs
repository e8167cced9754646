//! The model as the player built it: every triangle of every brick, straight from the client's
//! designs. None of the steps that are being judged has touched it.

use glam::Vec3;
use ugc_core::bricks::{Library, palette};
use ugc_core::color::to_srgb;
use ugc_core::formats::lxfml::Model;
use ugc_core::make::MakeError;
use ugc_core::mesh::{self, Brick};
use ugc_core::settings::MakeSettings;
use ugc_core::supervisor::Threads;

use crate::surface::{Surface, Vertex};

#[derive(Default)]
pub struct AsBuilt {
    pub opaque: Surface,
    pub glass: Surface,
}

impl AsBuilt {
    /// With the client's designs of that level of detail.
    pub fn new(
        library: &Library,
        model: &Model,
        level: u8,
        settings: &MakeSettings,
    ) -> Result<Self, MakeError> {
        let color_of = |material: u32| {
            let choice = settings.model.color_palette;
            let swatch = palette::swatch(material, choice, library.material(material));
            swatch.color.map(to_srgb)
        };
        let mut built = Self::default();
        for brick in mesh::assemble(library, model, level, settings, &Threads::new(1))?.bricks {
            if brick.transparent {
                add_brick(&mut built.glass, &brick, color_of);
            } else {
                add_brick(&mut built.opaque, &brick, color_of);
            }
        }
        Ok(built)
    }

    pub fn move_by(&mut self, shift: Vec3) {
        self.opaque.move_by(shift);
        self.glass.move_by(shift);
    }
}

fn add_brick(surface: &mut Surface, brick: &Brick, color_of: impl Fn(u32) -> Vec3) {
    let design = &brick.design;
    let first = surface.vertices.len();
    let to_normal = brick.placement.linear.inverse().transpose();
    for (&position, &normal) in design.positions.iter().zip(&design.normals) {
        surface.vertices.push(Vertex {
            position: brick.placement.apply(position),
            normal: (to_normal * normal).normalize_or(Vec3::Y),
            color: Vec3::ZERO,
        });
    }
    for patch in &design.patches {
        let color = color_of(brick.part.material(patch.surface));
        for corners in &design.triangles[patch.triangles.clone()] {
            let mut corners = corners.map(|vertex| first + vertex as usize);
            if brick.is_mirrored() {
                corners.reverse();
            }
            for vertex in corners {
                surface.vertices[vertex].color = color;
            }
            surface.triangles.push(corners);
        }
    }
}
