//! How large a brick's share of the mesh will be, counted before any of it is built.

use std::iter::Sum;
use std::ops::Add;

use super::far_levels::MAX_PERCENT_OF_FINER;
use super::sight::Sighting;
use super::{Brick, groups, occlusion, paint};
use crate::bricks::Library;
use crate::geometry::{Finish, Mesh, Shape};
use crate::settings::MakeSettings;

// In the NIF and in memory alike.
/// A position, a normal and a colour.
const VERTEX_BYTES: usize = 40;
const UV_BYTES: usize = 8;
const TRIANGLE_BYTES: usize = 6;

/// The blocks of a shape in the NIF, beside its arrays.
const SHAPE_FILE_BYTES: usize = 160;
/// Only in memory, and only for what is opaque.
const UNLIT_COLOR_BYTES: usize = 16;
/// A piece's places in the lists that it passes through.
const PIECE_BYTES: usize = 700;
/// What the NIF writer and the icon keep for each shape.
const SHAPE_BYTES: usize = 3000;

// What a thread needs while it searches or lights one brick.
const SCRATCH_BYTES_PER_TRIANGLE: usize = 400;
const SCRATCH_BYTES_PER_POINT: f32 = 120.0;
/// With the light of glowing bricks beside that of the sky.
const SCRATCH_BYTES_PER_POINT_WITH_GLOW: f32 = 180.0;

/// The triangles of a brick that go into the mesh.
#[derive(Clone, Copy)]
pub struct Kept {
    pub vertices: usize,
    pub triangles: usize,
    /// No less than what its light is sampled over.
    pub area: f32,
}

impl Kept {
    pub fn all(brick: &Brick) -> Self {
        Self {
            vertices: brick.design.positions.len(),
            triangles: brick.design.triangles.len(),
            area: brick.design.area * brick.max_area_growth(),
        }
    }

    pub(super) fn of(brick: &Brick, sightings: &[Sighting]) -> Self {
        let design = &brick.design;
        if sightings.len() == design.triangles.len() {
            return Self::all(brick);
        }
        let mut is_used = vec![false; design.positions.len()];
        let mut area = 0.0;
        for sighting in sightings {
            let corners = design.triangles[sighting.triangle()];
            area += design.area_of(corners);
            for vertex in corners {
                is_used[vertex as usize] = true;
            }
        }
        Self {
            vertices: is_used.iter().filter(|&&used| used).count(),
            triangles: sightings.len(),
            area: area * brick.max_area_growth(),
        }
    }
}

/// Of one brick or of several.
#[derive(Clone, Copy, Default)]
pub struct MeshSize {
    /// In the NIF, before the light adds vertices and before rectangles are merged.
    pub file_bytes: usize,
    /// These three allow for all that the light may add.
    pub max_file_bytes: usize,
    pub max_memory_bytes: usize,
    pub max_vertices: usize,
    /// The most that a thread needs while it works on any one of the bricks.
    pub scratch_bytes: usize,
    pub has_glitter: bool,
}

impl MeshSize {
    /// With its sparkling twin, if it has glitter.
    pub fn of(library: &Library, brick: &Brick, kept: Kept, settings: &MakeSettings) -> Self {
        if !paint::has_finish(library, brick, Finish::Glitter, &settings.finishes) {
            return Self::of_one_copy(brick, kept, brick.transparent, 0, settings);
        }
        let flecked = Self::of_one_copy(brick, kept, brick.transparent, UV_BYTES, settings);
        if !groups::is_switched_on(Finish::Sparkle, &settings.finishes) {
            return flecked;
        }
        let transparent = false;
        flecked + Self::of_one_copy(brick, kept, transparent, UV_BYTES, settings)
    }

    /// Of the next level, if that is simplified from this one.
    pub fn simplified(self) -> Self {
        let share = |count: usize| count / 100 * MAX_PERCENT_OF_FINER;
        Self {
            file_bytes: share(self.file_bytes),
            max_file_bytes: share(self.max_file_bytes),
            max_memory_bytes: share(self.max_memory_bytes),
            max_vertices: share(self.max_vertices),
            ..self
        }
    }

    fn of_one_copy(
        brick: &Brick,
        kept: Kept,
        transparent: bool,
        uv_bytes: usize,
        settings: &MakeSettings,
    ) -> Self {
        let design = &brick.design;
        let mut splits = 0;
        if settings.model.bake_ao && !brick.transparent {
            splits = occlusion::max_splits(kept, &settings.model);
        }
        let max_triangles = kept.triangles + 2 * splits;
        let mut max_vertices = kept.vertices + splits;
        // A patch that is too large for a shape shares no vertices.
        if max_vertices.max(max_triangles) > Shape::LIMIT {
            max_vertices = max_vertices.max(3 * max_triangles);
        }
        // Two pieces of a group are together too large for one shape.
        let pieces = design.surface_count + 2 * max_vertices / Shape::LIMIT;

        let vertex_bytes = VERTEX_BYTES + uv_bytes;
        let max_array_bytes = vertex_bytes * max_vertices + TRIANGLE_BYTES * max_triangles;
        let points = occlusion::max_points(kept, &settings.model);
        let bytes_per_point = if settings.bakes_glow() {
            SCRATCH_BYTES_PER_POINT_WITH_GLOW
        } else {
            SCRATCH_BYTES_PER_POINT
        };
        let mut size = Self {
            file_bytes: vertex_bytes * kept.vertices + TRIANGLE_BYTES * kept.triangles,
            max_file_bytes: max_array_bytes,
            max_memory_bytes: max_array_bytes + PIECE_BYTES * pieces,
            max_vertices,
            scratch_bytes: SCRATCH_BYTES_PER_TRIANGLE * design.triangles.len()
                + (bytes_per_point * points) as usize,
            has_glitter: uv_bytes > 0,
        };
        if transparent {
            size.file_bytes += SHAPE_FILE_BYTES;
            size.max_file_bytes += SHAPE_FILE_BYTES * pieces;
            size.max_memory_bytes += SHAPE_BYTES * pieces;
        } else {
            size.max_memory_bytes += UNLIT_COLOR_BYTES * max_vertices;
        }
        size
    }
}

/// Of a finished mesh, counted as [`MeshSize::file_bytes`] is.
pub fn file_bytes(mesh: &Mesh) -> usize {
    let mut bytes = 0;
    for group in &mesh.groups {
        for shape in group.shapes.iter().flatten() {
            bytes += VERTEX_BYTES * shape.positions.len() + UV_BYTES * shape.uvs.len();
            bytes += TRIANGLE_BYTES * shape.triangles.len() + SHAPE_FILE_BYTES;
        }
    }
    bytes
}

impl Add for MeshSize {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            file_bytes: self.file_bytes + other.file_bytes,
            max_file_bytes: self.max_file_bytes + other.max_file_bytes,
            max_memory_bytes: self.max_memory_bytes + other.max_memory_bytes,
            max_vertices: self.max_vertices + other.max_vertices,
            scratch_bytes: self.scratch_bytes.max(other.scratch_bytes),
            has_glitter: self.has_glitter || other.has_glitter,
        }
    }
}

impl Sum for MeshSize {
    fn sum<Sizes: Iterator<Item = Self>>(sizes: Sizes) -> Self {
        sizes.fold(Self::default(), Self::add)
    }
}
