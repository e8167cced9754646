//! Coloured triangles, of any number and from any source.

use glam::Vec3;
use rustc_hash::FxHashMap;
use ugc_core::formats::{Malformed, nif};
use ugc_core::geometry::{Bounds, Shape};

#[derive(Clone, Default)]
pub struct Surface {
    pub vertices: Vec<Vertex>,
    /// Counter-clockwise from the front.
    pub triangles: Vec<[usize; 3]>,
}

#[derive(Clone, Copy)]
pub struct Vertex {
    pub position: Vec3,
    pub normal: Vec3,
    /// sRGB, which is what the client blends.
    pub color: Vec3,
}

impl Surface {
    /// The opaque shapes of one level, where 0 is the nearest, with `origin` moved to zero.
    pub fn of_nif(file: &[u8], level: usize, origin: Vec3) -> Result<Self, Malformed> {
        let mut surface = Self::default();
        for mesh in nif::read(file, level)?.meshes {
            if !mesh.transparent {
                surface.add_shape(&mesh.shape);
            }
        }
        surface.move_by(-origin);
        Ok(surface)
    }

    fn add_shape(&mut self, shape: &Shape) {
        let first = self.vertices.len();
        for (index, &position) in shape.positions.iter().enumerate() {
            self.vertices.push(Vertex {
                position,
                normal: shape.normals[index],
                color: Vec3::from_slice(&shape.colors[index]),
            });
        }
        for corners in &shape.triangles {
            let corners = corners.map(|vertex| first + usize::from(vertex));
            self.triangles.push(corners);
        }
    }

    pub fn move_by(&mut self, shift: Vec3) {
        for vertex in &mut self.vertices {
            vertex.position += shift;
        }
    }

    pub fn bounds(&self) -> Bounds {
        Bounds::of(self.vertices.iter().map(|vertex| vertex.position))
    }

    pub fn corners(&self, triangle: usize) -> [Vec3; 3] {
        self.triangles[triangle].map(|vertex| self.vertices[vertex].position)
    }

    /// These triangles, and only the vertices that they use.
    pub fn part(&self, triangles: impl IntoIterator<Item = usize>) -> Self {
        let mut part = Self::default();
        let mut new_numbers = FxHashMap::default();
        for triangle in triangles {
            let corners = self.triangles[triangle].map(|vertex| {
                *new_numbers.entry(vertex).or_insert_with(|| {
                    part.vertices.push(self.vertices[vertex]);
                    part.vertices.len() - 1
                })
            });
            part.triangles.push(corners);
        }
        part
    }

    /// In pieces that a NIF can hold.
    pub fn to_shapes(&self) -> Vec<Shape> {
        const TRIANGLES_THAT_ALWAYS_FIT: usize = Shape::LIMIT / 3;
        let count = self.triangles.len();
        let mut shapes = Vec::new();
        for first in (0..count).step_by(TRIANGLES_THAT_ALWAYS_FIT) {
            let part = self.part(first..count.min(first + TRIANGLES_THAT_ALWAYS_FIT));
            let mut shape = Shape::default();
            for vertex in part.vertices {
                shape.positions.push(vertex.position);
                shape.normals.push(vertex.normal);
                shape.colors.push(vertex.color.extend(1.0).to_array());
            }
            for corners in part.triangles {
                shape.triangles.push(corners.map(|vertex| vertex as u16));
            }
            shapes.push(shape);
        }
        shapes
    }
}
