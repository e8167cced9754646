//! What the camera sees at each sample: the nearest opaque triangle, and the glass in front of it.
//!
//! A large picture is seen one band of rows at a time, so that it takes no more memory than a small
//! one.

use std::hint::select_unpredictable;
use std::mem;
use std::ops::Range;

use bytemuck::Zeroable;
use glam::{Vec2, Vec3};

use super::camera::Camera;
use super::creases;
use super::framing::Part;
use super::raster::{self, Projection, faces_away};
use super::spot::Spot;
use crate::geometry::area_normal;
use crate::supervisor::{Cancelled, Pacer, Supervisor};

/// Behind this many faces of glass, more change too little to see.
const GLASS_LAYERS: usize = 4;
/// Keeps the weights finite for a triangle that is seen edge on.
const MIN_WEIGHT: f32 = 1e-20;
/// An icon of the default size is one band.
const SAMPLES_IN_BAND: usize = 512 * 512;
/// The triangle of an empty [`Fragment`].
const NO_TRIANGLE: u32 = 0;

pub struct View<'a> {
    pub camera: &'a Camera,
    parts: &'a [Part<'a>],
    /// By part, the id of its first triangle. Its others follow.
    first_ids: Vec<u32>,
    /// By part, the rows that it can cover, once it has been drawn.
    rows_of_part: Vec<Range<usize>>,
    has_glass: bool,
    band: Range<usize>,
    /// The band, and the rows around it that its creases depend on.
    opaque_rows: Range<usize>,
    /// By sample of `opaque_rows`, row by row.
    opaque: Vec<Fragment>,
    /// By sample of the band, each nearest first. It is empty without glass.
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

pub struct Triangle {
    part: usize,
    vertices: [usize; 3],
    patch: Option<u16>,
}

/// The rows of samples in a band of a picture of that side.
pub fn band_height(side: usize) -> usize {
    (SAMPLES_IN_BAND / side).min(side)
}

/// The most that the buffers of a view take.
pub fn memory_bytes(side: usize, has_glass: bool) -> usize {
    let opaque_rows = (band_height(side) + 2 * creases::reach(side)).min(side);
    let glass_rows = if has_glass { band_height(side) } else { 0 };
    (opaque_rows + GLASS_LAYERS * glass_rows) * side * size_of::<Fragment>()
}

impl<'a> View<'a> {
    /// It shows nothing until a band is drawn.
    pub fn new(parts: &'a [Part<'a>], camera: &'a Camera) -> Self {
        let mut first_ids = Vec::with_capacity(parts.len());
        let mut next_id = NO_TRIANGLE + 1;
        for part in parts {
            first_ids.push(next_id);
            next_id += part.surface.shape.triangles.len() as u32;
        }
        Self {
            camera,
            parts,
            first_ids,
            rows_of_part: vec![0..camera.side; parts.len()],
            has_glass: parts.iter().any(|part| part.surface.transparent),
            band: 0..0,
            opaque_rows: 0..0,
            opaque: Vec::new(),
            glass: Vec::new(),
        }
    }

    /// Shows these rows of samples, in place of the band before.
    pub fn draw_band(
        &mut self,
        band: Range<usize>,
        supervisor: &dyn Supervisor,
    ) -> Result<(), Cancelled> {
        self.clear_for(band);
        let pacer = Pacer::new(supervisor, raster::TRIANGLES_BETWEEN_CHECKPOINTS);
        // Glass comes last, so that none behind an opaque surface takes up a layer.
        for transparent in [false, true] {
            for index in 0..self.parts.len() {
                let rows = &self.rows_of_part[index];
                let is_near =
                    rows.start < self.opaque_rows.end && self.opaque_rows.start < rows.end;
                if is_near && self.parts[index].surface.transparent == transparent {
                    supervisor.checkpoint()?;
                    self.draw_part(index, &pacer);
                }
            }
        }
        Ok(())
    }

    /// The sample must be within [`creases::reach`] of the band.
    #[inline]
    pub fn opaque_at(&self, sample: Sample) -> Fragment {
        self.opaque[self.index_in(&self.opaque_rows, sample)]
    }

    /// Nearest first, and then empty ones. The sample must be in the band.
    #[inline]
    pub fn glass_at(&self, sample: Sample) -> &[Fragment] {
        match self.glass.get(self.index_in(&self.band, sample)) {
            Some(layers) => layers,
            None => &[],
        }
    }

    /// `id` is that of a fragment which is not empty.
    #[inline]
    pub fn triangle(&self, id: u32) -> Triangle {
        let index = self.first_ids.partition_point(|&first| first <= id) - 1;
        let part = &self.parts[index];
        let vertices = part.surface.shape.triangles[(id - self.first_ids[index]) as usize];
        Triangle {
            part: index,
            vertices: vertices.map(usize::from),
            patch: part.shown_patch(vertices),
        }
    }

    /// Of the side that the camera sees.
    pub fn normal(&self, triangle: &Triangle) -> Vec3 {
        let surface = &self.parts[triangle.part].surface;
        let positions = &surface.shape.positions;
        let corners = triangle.vertices.map(|vertex| positions[vertex]);
        let front = area_normal(corners).normalize_or(Vec3::Y);
        if surface.two_sided && faces_away(corners.map(|corner| self.camera.project(corner))) {
            -front
        } else {
            front
        }
    }

    /// Of the opaque surface at a sample that has one.
    #[inline]
    pub fn position_at(&self, sample: Sample) -> Vec3 {
        let nearness = self.opaque_at(sample).nearness;
        self.camera.position_at(sample.corner() + 0.5, nearness)
    }

    /// The point of a triangle that shows at a sample.
    pub fn spot(&self, id: u32, sample: Sample) -> Spot<'a> {
        let triangle = self.triangle(id);
        let surface = &self.parts[triangle.part].surface;
        let shape = surface.shape;
        let vertices = triangle.vertices;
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
            face_normal: self.normal(&triangle),
        }
    }

    #[inline]
    fn index_in(&self, rows: &Range<usize>, sample: Sample) -> usize {
        (sample.row - rows.start) * self.camera.side + sample.column
    }

    fn clear_for(&mut self, band: Range<usize>) {
        let side = self.camera.side;
        let reach = creases::reach(side);
        self.opaque_rows = band.start.saturating_sub(reach)..side.min(band.end + reach);
        self.band = band;
        // The old buffers go before the new ones come.
        self.opaque = Vec::new();
        self.glass = Vec::new();
        self.opaque = bytemuck::zeroed_vec(self.opaque_rows.len() * side);
        if self.has_glass {
            self.glass = bytemuck::zeroed_vec(self.band.len() * side);
        }
    }

    fn draw_part(&mut self, index: usize, pacer: &Pacer) {
        let part = &self.parts[index];
        let camera = self.camera;
        let projection = Projection::new(part, camera.side, |position| camera.project(position));
        self.rows_of_part[index] = projection.rows();
        if part.surface.transparent {
            self.fill_glass(&projection, self.first_ids[index], pacer);
        } else {
            self.fill_opaque(&projection, self.first_ids[index], pacer);
        }
    }

    fn fill_opaque(&mut self, projection: &Projection, first_id: u32, pacer: &Pacer) {
        let opaque = &mut self.opaque[..];
        projection.fill(&self.opaque_rows, pacer, |index, sample, nearness| {
            let triangle = first_id + index;
            let new = Fragment { triangle, nearness };
            let old = opaque[sample];
            opaque[sample] = select_unpredictable(nearness > old.nearness, new, old);
        });
    }

    /// Where all layers are taken, the farthest drops out.
    fn fill_glass(&mut self, projection: &Projection, first_id: u32, pacer: &Pacer) {
        let side = self.camera.side;
        let opaque = &self.opaque[(self.band.start - self.opaque_rows.start) * side..];
        projection.fill(&self.band, pacer, |index, sample, nearness| {
            if nearness <= opaque[sample].nearness {
                return;
            }
            let triangle = first_id + index;
            let mut displaced = Fragment { triangle, nearness };
            for layer in &mut self.glass[sample] {
                if displaced.nearness > layer.nearness {
                    mem::swap(layer, &mut displaced);
                }
            }
        });
    }
}

impl Fragment {
    #[inline]
    pub fn is_empty(self) -> bool {
        self.triangle == NO_TRIANGLE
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
