//! One design at one level of detail, prepared once and shared by every brick of that design.

use std::ops::Range;
use std::sync::OnceLock;

use glam::{Mat3, Vec3};
use meshopt::{SimplifyOptions, VertexDataAdapter};

use super::Traceable;
use crate::formats::geometry::{BoneWeights, Surface};
use crate::geometry::{Bounds, Placement, area_normal, is_within, patch_labels, vertex_normals};

/// Twice the area below which a triangle has none.
const DEGENERATE: f32 = 1e-9;
/// A flex part whose bones carry a vertex further than this from its origin is not bent.
const MAX_BENT_COORDINATE: f32 = 1e4;

// The most memory that a design takes, with its `Traceable`.
const FIXED_BYTES: usize = 2048;
const BYTES_PER_VERTEX: usize = 48;
const BYTES_PER_WEIGHTED_VERTEX: usize = 80;
const BYTES_PER_TRIANGLE: usize = 130;
/// For the points that outline it.
const BYTES_PER_SQUARE_UNIT: f32 = 600.0;

pub struct Design {
    pub positions: Vec<Vec3>,
    /// Of unit length.
    pub normals: Vec<Vec3>,
    /// Patch by patch, each in the order that suits the GPU's vertex cache.
    pub triangles: Vec<[u32; 3]>,
    pub patches: Vec<Patch>,
    pub surface_count: usize,
    /// As in the client's files, those without area included.
    pub triangles_as_built: usize,
    pub bounds: Bounds,
    /// For each vertex of a flex design.
    pub weights: Vec<BoneWeights>,
    /// Of all triangles together.
    pub(crate) area: f32,
    /// The sides of all triangles together.
    pub(crate) outline: f32,
    surface_of_vertex: Vec<u8>,
    traceable: OnceLock<Traceable>,
}

/// Triangles that hang together by shared vertices. Designs are split at every hard edge, so a
/// patch is smooth.
#[derive(Clone, Debug)]
pub struct Patch {
    pub triangles: Range<usize>,
    /// Which of the part's materials colours it.
    pub surface: usize,
}

impl Design {
    pub fn new(surfaces: Vec<Surface>) -> Self {
        let mut design = Self::empty(surfaces.len());
        let is_flex = surfaces.iter().all(|surface| !surface.weights.is_empty());
        let mut triangles = Vec::new();
        for (number, surface) in surfaces.into_iter().enumerate() {
            let first_vertex = design.positions.len() as u32;
            let renumber = |corners: &[u32; 3]| corners.map(|corner| first_vertex + corner);
            triangles.extend(surface.triangles.iter().map(renumber));
            design.add_vertices(&surface, number as u8);
            if is_flex {
                design.weights.extend(surface.weights);
            }
        }
        design.with_triangles(triangles)
    }

    fn add_vertices(&mut self, surface: &Surface, number: u8) {
        let normals = if surface.normals.is_empty() {
            &vertex_normals(&surface.positions, surface.triangles.iter().copied())
        } else {
            &surface.normals
        };
        self.positions.extend(&surface.positions);
        self.normals
            .extend(normals.iter().map(|normal| normal.normalize_or(Vec3::Y)));
        self.surface_of_vertex.resize(self.positions.len(), number);
    }

    fn empty(surface_count: usize) -> Self {
        Self {
            positions: Vec::new(),
            normals: Vec::new(),
            triangles: Vec::new(),
            patches: Vec::new(),
            surface_count,
            triangles_as_built: 0,
            bounds: Bounds::EMPTY,
            weights: Vec::new(),
            area: 0.0,
            outline: 0.0,
            surface_of_vertex: Vec::new(),
            traceable: OnceLock::new(),
        }
    }

    /// Drops the triangles without area, and sorts the others into patches.
    fn with_triangles(mut self, mut triangles: Vec<[u32; 3]>) -> Self {
        self.triangles_as_built = triangles.len();
        triangles.retain(|&corners| area_normal(self.corners(corners)).length() > DEGENERATE);
        if !triangles.is_empty() {
            let indices = triangles.as_flattened_mut();
            meshopt::optimize_vertex_cache_in_place(indices, self.positions.len());
        }
        let labels = patch_labels(self.positions.len(), triangles.iter().copied());
        let label = |corners: &[u32; 3]| labels[corners[0] as usize] as usize;
        // The sort is stable, which keeps the cache's order within each patch.
        triangles.sort_by_key(label);
        let mut start = 0;
        for patch in triangles.chunk_by(|a, b| label(a) == label(b)) {
            let surface = self.surface_of_vertex[label(&patch[0])].into();
            self.patches.push(Patch {
                triangles: start..start + patch.len(),
                surface,
            });
            start += patch.len();
        }
        self.bounds = Bounds::of(triangles.iter().flat_map(|&corners| self.corners(corners)));
        for &vertices in &triangles {
            let [a, b, c] = self.corners(vertices);
            self.area += self.area_of(vertices);
            self.outline += a.distance(b) + b.distance(c) + c.distance(a);
        }
        self.triangles = triangles;
        self.free_spare_room();
        self
    }

    fn free_spare_room(&mut self) {
        self.positions.shrink_to_fit();
        self.normals.shrink_to_fit();
        self.triangles.shrink_to_fit();
        self.patches.shrink_to_fit();
    }

    fn with_vertices(&self, positions: Vec<Vec3>, normals: Vec<Vec3>) -> Self {
        Self {
            positions,
            normals,
            surface_of_vertex: self.surface_of_vertex.clone(),
            ..Self::empty(self.surface_count)
        }
    }

    /// A coarser level for a design that the client has none of. No point moves by more than
    /// `error` units.
    pub fn simplified(&self, error: f32) -> Self {
        let mut simplified = self.with_vertices(self.positions.clone(), self.normals.clone());
        simplified.weights = self.weights.clone();
        let fewer = self.fewer_triangles(error);
        simplified.with_triangles(fewer.unwrap_or_else(|| self.triangles.clone()))
    }

    /// `None` if simplifying would leave nothing.
    fn fewer_triangles(&self, error: f32) -> Option<Vec<[u32; 3]>> {
        if self.triangles.is_empty() {
            return None;
        }
        let position_bytes = bytemuck::cast_slice(&self.positions);
        let vertices = VertexDataAdapter::new(position_bytes, size_of::<Vec3>(), 0).ok()?;
        // Half at most go: a flex part needs the rings along it, however straight it lies at rest.
        let target_triangles = self.triangles.len() / 2;
        let indices = meshopt::simplify(
            self.triangles.as_flattened(),
            &vertices,
            target_triangles * 3,
            error,
            SimplifyOptions::ErrorAbsolute,
            None,
        );
        if indices.is_empty() {
            return None;
        }
        let (triangles, _) = indices.as_chunks();
        Some(triangles.to_vec())
    }

    /// A flex design with each bone moved by its entry in `moves`; `None` if its weights do not fit
    /// those.
    pub fn bent(&self, moves: &[Placement]) -> Option<Self> {
        let mut positions = Vec::with_capacity(self.weights.len());
        let mut normals = Vec::with_capacity(self.weights.len());
        let vertices = self.positions.iter().zip(&self.normals);
        for (weights, (&position, &normal)) in self.weights.iter().zip(vertices) {
            let placement = blend(weights, moves)?;
            let position = placement.apply(position);
            if !is_within(position, MAX_BENT_COORDINATE) {
                return None;
            }
            positions.push(position);
            normals.push((placement.linear * normal).normalize_or(Vec3::Y));
        }
        if positions.is_empty() {
            return None;
        }
        let mut bent = self
            .with_vertices(positions, normals)
            .with_triangles(self.triangles.clone());
        bent.triangles_as_built = self.triangles_as_built;
        Some(bent)
    }

    #[inline]
    pub fn corners(&self, triangle: [u32; 3]) -> [Vec3; 3] {
        triangle.map(|vertex| self.positions[vertex as usize])
    }

    #[inline]
    pub(crate) fn area_of(&self, triangle: [u32; 3]) -> f32 {
        area_normal(self.corners(triangle)).length() / 2.0
    }

    pub fn traceable(&self) -> &Traceable {
        self.traceable.get_or_init(|| Traceable::new(self))
    }

    /// At most, with its [`Traceable`].
    pub fn memory_bytes(&self) -> usize {
        self.memory_bytes_when_bent(1.0) + BYTES_PER_WEIGHTED_VERTEX * self.weights.len()
    }

    /// The same for a bent copy whose area is up to `growth` times this one's.
    pub(crate) fn memory_bytes_when_bent(&self, growth: f32) -> usize {
        FIXED_BYTES
            + BYTES_PER_VERTEX * self.positions.len()
            + BYTES_PER_TRIANGLE * self.triangles.len()
            + (BYTES_PER_SQUARE_UNIT * self.area * growth) as usize
    }
}

/// The weighted sum of a vertex's bones; `None` if one of them is not among `moves`.
fn blend(weights: &BoneWeights, moves: &[Placement]) -> Option<Placement> {
    let mut sum = Placement {
        linear: Mat3::ZERO,
        translation: Vec3::ZERO,
    };
    for &(bone, weight) in weights {
        let moved = moves.get(bone as usize)?;
        sum.linear += moved.linear * weight;
        sum.translation += moved.translation * weight;
    }
    Some(sum)
}
