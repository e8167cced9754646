//! What the camera sees at each sample: the nearest opaque triangle, and the glass in front of it.

use glam::{Vec2, Vec3};

use super::Surface;
use super::camera::Camera;
use super::framing::Part;
use super::raster;
use crate::geometry::area_normal;
use crate::supervisor::{Cancelled, Supervisor};

/// Behind this many faces of glass, more change too little to see.
pub const GLASS_LAYERS: usize = 4;

/// A triangle's number in [`View::triangles`] and its nearness; all zero where there is none.
pub type Fragment = (u32, f32);

pub struct View<'a> {
    pub camera: &'a Camera,
    parts: &'a [Part<'a>],
    /// Those that cover a sample, after one that stands for nothing.
    pub triangles: Vec<Triangle>,
    pub opaque: Vec<Fragment>,
    /// Nearest first. Empty without glass.
    pub glass: Vec<[Fragment; GLASS_LAYERS]>,
}

#[derive(Clone, Copy, Default)]
pub struct Triangle {
    part: u32,
    number: u16,
    patch: u16,
    pub normal: Vec3,
}

impl Triangle {
    pub fn is_same_patch(&self, other: &Self) -> bool {
        (self.part, self.patch) == (other.part, other.patch)
    }
}

/// A point on a surface.
pub struct Spot<'a> {
    pub surface: &'a Surface<'a>,
    pub vertices: [usize; 3],
    pub weights: Vec3,
    pub face_normal: Vec3,
}

impl<'a> View<'a> {
    pub fn new(
        parts: &'a [Part<'a>],
        camera: &'a Camera,
        supervisor: &dyn Supervisor,
    ) -> Result<Self, Cancelled> {
        let samples = camera.side * camera.side;
        let glass = vec![
            [(0, 0.0); GLASS_LAYERS];
            if parts.iter().any(|part| part.surface.transparent) {
                samples
            } else {
                0
            }
        ];
        let mut view = Self {
            camera,
            parts,
            triangles: vec![Triangle::default()],
            opaque: vec![(0, 0.0); samples],
            glass,
        };
        for transparent in [false, true] {
            for index in
                (0..parts.len()).filter(|&index| parts[index].surface.transparent == transparent)
            {
                supervisor.checkpoint()?;
                view.draw(index);
            }
        }
        Ok(view)
    }

    fn draw(&mut self, index: usize) {
        let Part { surface, patches } = &self.parts[index];
        let projected: Vec<Vec3> = surface
            .shape
            .positions
            .iter()
            .map(|position| self.camera.project(*position))
            .collect();
        for (number, vertices) in surface.shape.triangles.iter().enumerate() {
            let corners = vertices.map(|vertex| projected[usize::from(vertex)]);
            let faces_away = raster::signed_area(corners) >= 0.0;
            let Some(patch) =
                patches[usize::from(vertices[0])].filter(|_| surface.two_sided || !faces_away)
            else {
                continue;
            };
            let (id, mut shows) = (self.triangles.len() as u32, false);
            raster::fill(corners, self.camera.side, |sample, nearness| {
                if nearness <= self.opaque[sample].1 {
                    return;
                }
                if !surface.transparent {
                    (self.opaque[sample], shows) = ((id, nearness), true);
                } else if let Some(layer) = self.glass[sample]
                    .iter()
                    .position(|fragment| nearness > fragment.1)
                {
                    self.glass[sample][layer..].rotate_right(1);
                    (self.glass[sample][layer], shows) = ((id, nearness), true);
                }
            });
            if shows {
                let normal = area_normal(
                    vertices.map(|vertex| surface.shape.positions[usize::from(vertex)]),
                )
                .normalize_or(Vec3::Y);
                self.triangles.push(Triangle {
                    part: index as u32,
                    number: number as u16,
                    patch,
                    normal: if faces_away { -normal } else { normal },
                });
            }
        }
    }

    pub fn surface(&self, triangle: u32) -> &'a Surface<'a> {
        &self.parts[self.triangles[triangle as usize].part as usize].surface
    }

    /// The point of a triangle that shows at a place in the picture.
    pub fn spot(&self, triangle: u32, place: Vec2) -> Spot<'a> {
        let (surface, Triangle { number, normal, .. }) =
            (self.surface(triangle), self.triangles[triangle as usize]);
        let vertices = surface.shape.triangles[usize::from(number)].map(usize::from);
        let [a, b, c] = vertices.map(|vertex| self.camera.project(surface.shape.positions[vertex]));
        let facing = |from: Vec3, to: Vec3| {
            (from.truncate() - place)
                .perp_dot(to.truncate() - place)
                .abs()
        };
        let weights = Vec3::new(facing(b, c) * a.z, facing(c, a) * b.z, facing(a, b) * c.z) + 1e-20;
        Spot {
            surface,
            vertices,
            weights: weights / weights.element_sum(),
            face_normal: normal,
        }
    }
}
