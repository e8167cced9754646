//! What the camera sees at each sample: the nearest opaque triangle, and the glass in front of it.

use bytemuck::Zeroable;
use glam::{Vec2, Vec3};

use super::camera::Camera;
use super::framing::Part;
use super::raster;
use super::spot::Spot;
use crate::geometry::area_normal;
use crate::supervisor::{Cancelled, Supervisor};

/// Behind this many faces of glass, more change too little to see.
const GLASS_LAYERS: usize = 4;
/// Keeps the weights finite for a triangle that is seen edge on.
const MIN_WEIGHT: f32 = 1e-20;

pub struct View<'a> {
    pub camera: &'a Camera,
    parts: &'a [Part<'a>],
    /// Those that covered a sample when they were drawn, after one that stands for nothing.
    triangles: Vec<Triangle>,
    /// By sample, row by row.
    opaque: Vec<Fragment>,
    /// By sample, each nearest first. It is empty without glass.
    glass: Vec<[Fragment; GLASS_LAYERS]>,
}

/// A triangle at one sample. All zero means that there is none, so that the system need not give
/// memory to the parts of a buffer that nothing is drawn on.
#[derive(Clone, Copy, Zeroable)]
pub struct Fragment {
    /// The id that [`View::triangle`] and [`View::spot`] take.
    pub triangle: u32,
    pub nearness: f32,
}

/// A sample's place in the picture.
#[derive(Clone, Copy)]
pub struct Sample {
    pub column: usize,
    pub row: usize,
}

#[derive(Clone, Copy, Default)]
pub struct Triangle {
    part: u32,
    /// Its index in the part's shape.
    number: u16,
    patch: u16,
    /// Of the side that the camera sees.
    pub normal: Vec3,
}

impl<'a> View<'a> {
    pub fn new(
        parts: &'a [Part<'a>],
        camera: &'a Camera,
        supervisor: &dyn Supervisor,
    ) -> Result<Self, Cancelled> {
        let samples = camera.side * camera.side;
        let mut view = Self {
            camera,
            parts,
            triangles: vec![Triangle::default()],
            opaque: bytemuck::zeroed_vec(samples),
            glass: Vec::new(),
        };
        // Glass comes last, so that none behind an opaque surface takes up a layer.
        let (transparent, opaque): (Vec<usize>, Vec<usize>) =
            (0..parts.len()).partition(|&index| parts[index].surface.transparent);
        if !transparent.is_empty() {
            view.glass = bytemuck::zeroed_vec(samples);
        }
        for index in opaque.into_iter().chain(transparent) {
            supervisor.checkpoint()?;
            view.draw_part(index);
        }
        Ok(view)
    }

    #[inline]
    pub fn opaque_at(&self, sample: Sample) -> Fragment {
        self.opaque[self.index_of(sample)]
    }

    /// Nearest first, and then empty ones.
    #[inline]
    pub fn glass_at(&self, sample: Sample) -> &[Fragment] {
        match self.glass.get(self.index_of(sample)) {
            Some(layers) => layers,
            None => &[],
        }
    }

    /// That of an empty fragment has a zero normal.
    #[inline]
    pub fn triangle(&self, id: u32) -> &Triangle {
        &self.triangles[id as usize]
    }

    /// The point of a triangle that shows at a sample.
    pub fn spot(&self, id: u32, sample: Sample) -> Spot<'a> {
        let triangle = self.triangle(id);
        let surface = &self.parts[triangle.part as usize].surface;
        let shape = surface.shape;
        let vertices = shape.triangles[usize::from(triangle.number)].map(usize::from);
        let [a, b, c] = vertices.map(|vertex| self.camera.project(shape.positions[vertex]));
        let place = sample.corner() + 0.5;
        let area_with = |from: Vec3, to: Vec3| {
            let to_first = from.truncate() - place;
            let to_second = to.truncate() - place;
            to_first.perp_dot(to_second).abs()
        };
        // Times their corners' nearness, weights on the screen become weights on the surface.
        let on_screen = Vec3::new(area_with(b, c), area_with(c, a), area_with(a, b));
        let weights = on_screen * Vec3::new(a.z, b.z, c.z) + MIN_WEIGHT;
        Spot {
            surface,
            vertices,
            weights: weights / weights.element_sum(),
            face_normal: triangle.normal,
        }
    }

    #[inline]
    fn index_of(&self, sample: Sample) -> usize {
        sample.row * self.camera.side + sample.column
    }

    fn draw_part(&mut self, index: usize) {
        let part = &self.parts[index];
        let shape = part.surface.shape;
        let project = |position: &Vec3| self.camera.project(*position);
        let projected: Vec<Vec3> = shape.positions.iter().map(project).collect();
        for (number, &vertices) in shape.triangles.iter().enumerate() {
            let corners = vertices.map(|vertex| projected[usize::from(vertex)]);
            let faces_away = raster::signed_area(corners) >= 0.0;
            if faces_away && !part.surface.two_sided {
                continue;
            }
            let Some(patch) = part.shown_patch(vertices) else {
                continue;
            };
            let shows = if part.surface.transparent {
                self.fill_glass(corners)
            } else {
                self.fill_opaque(corners)
            };
            if shows {
                let in_model = vertices.map(|vertex| shape.positions[usize::from(vertex)]);
                let front = area_normal(in_model).normalize_or(Vec3::Y);
                self.triangles.push(Triangle {
                    part: index as u32,
                    number: number as u16,
                    patch,
                    normal: if faces_away { -front } else { front },
                });
            }
        }
    }

    /// Draws the triangle that will get the next id, and returns whether any sample took it.
    #[inline]
    fn fill_opaque(&mut self, corners: [Vec3; 3]) -> bool {
        let triangle = self.triangles.len() as u32;
        let mut shows = false;
        raster::fill(corners, self.camera.side, |sample, nearness| {
            if nearness <= self.opaque[sample].nearness {
                return;
            }
            self.opaque[sample] = Fragment { triangle, nearness };
            shows = true;
        });
        shows
    }

    /// As [`View::fill_opaque`]. Where all layers are taken, the farthest drops out.
    fn fill_glass(&mut self, corners: [Vec3; 3]) -> bool {
        let triangle = self.triangles.len() as u32;
        let mut shows = false;
        raster::fill(corners, self.camera.side, |sample, nearness| {
            if nearness <= self.opaque[sample].nearness {
                return;
            }
            let layers = &mut self.glass[sample];
            if let Some(layer) = layers.iter().position(|other| nearness > other.nearness) {
                layers[layer..].rotate_right(1);
                layers[layer] = Fragment { triangle, nearness };
                shows = true;
            }
        });
        shows
    }
}

impl Fragment {
    #[inline]
    pub fn is_empty(self) -> bool {
        self.triangle == 0
    }
}

impl Sample {
    /// The upper left corner of its square.
    #[inline]
    pub fn corner(self) -> Vec2 {
        Vec2::new(self.column as f32, self.row as f32)
    }
}

impl Triangle {
    pub fn is_same_patch(&self, other: &Self) -> bool {
        self.part == other.part && self.patch == other.patch
    }
}
