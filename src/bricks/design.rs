//! One design at one level of detail, prepared once and shared by every brick of that design.

use std::ops::Range;
use std::sync::OnceLock;

use glam::{Mat3, Vec3};
use meshopt::{SimplifyOptions, VertexDataAdapter};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::formats::geometry::{BoneWeights, Surface};
use crate::geometry::{Bounds, Placement, area_normal, patch_labels, vertex_normals};
use crate::rays::TriangleTree;

/// Twice the area below which a triangle has none.
const DEGENERATE: f32 = 1e-9;
/// The greatest gap in [`Traceable::outline_points`] along a triangle.
const POINT_SPACING: f32 = 0.28;
/// Enough for a baseplate; a flex part stretched further only has gaps, which keep more faces.
const MAX_POINTS_ALONG: usize = 200;

/// Triangles that hang together by shared vertices. Designs are split at every hard edge, so a patch is smooth.
#[derive(Clone, Debug)]
pub struct Patch {
    pub triangles: Range<usize>,
    /// Which of the part's materials colours it.
    pub surface: usize,
}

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
    surface_of_vertex: Vec<u8>,
    traceable: OnceLock<Traceable>,
}

/// What ray work needs of a design. Designs that are only ever transparent never have it made.
pub struct Traceable {
    pub tree: TriangleTree,
    /// Points that cover the surface, for marking the cells that a brick occupies.
    pub outline_points: Vec<Vec3>,
    /// Each vertex's corner, which it shares with all vertices at its position.
    corner_of_vertex: Vec<u32>,
    /// Where each corner's triangles start in `triangles_at_corners`.
    corner_starts: Vec<u32>,
    triangles_at_corners: Vec<u32>,
}

impl Design {
    pub fn new(surfaces: Vec<Surface>) -> Self {
        let mut design = Self::empty(surfaces.len());
        let is_flex = surfaces.iter().all(|surface| !surface.weights.is_empty());
        let mut triangles = Vec::new();
        for (number, mut surface) in surfaces.into_iter().enumerate() {
            if surface.normals.is_empty() {
                surface.normals =
                    vertex_normals(&surface.positions, surface.triangles.iter().copied());
            }
            let first = design.positions.len() as u32;
            triangles.extend(
                surface
                    .triangles
                    .iter()
                    .map(|corners| corners.map(|corner| first + corner)),
            );
            design.positions.extend(surface.positions);
            design.normals.extend(
                surface
                    .normals
                    .iter()
                    .map(|normal| normal.normalize_or(Vec3::Y)),
            );
            design
                .weights
                .extend(surface.weights.into_iter().filter(|_| is_flex));
            design
                .surface_of_vertex
                .resize(design.positions.len(), number as u8);
        }
        design.with_triangles(triangles)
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
            surface_of_vertex: Vec::new(),
            traceable: OnceLock::new(),
        }
    }

    fn with_triangles(mut self, mut triangles: Vec<[u32; 3]>) -> Self {
        self.triangles_as_built = triangles.len();
        triangles.retain(|&corners| area_normal(self.corners(corners)).length() > DEGENERATE);
        if !triangles.is_empty() {
            meshopt::optimize_vertex_cache_in_place(
                triangles.as_flattened_mut(),
                self.positions.len(),
            );
        }
        let labels = patch_labels(self.positions.len(), triangles.iter().copied());
        let label = |corners: &[u32; 3]| labels[corners[0] as usize] as usize;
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
        self.triangles = triangles;
        self
    }

    fn with_vertices(&self, positions: Vec<Vec3>, normals: Vec<Vec3>) -> Self {
        Self {
            positions,
            normals,
            surface_of_vertex: self.surface_of_vertex.clone(),
            ..Self::empty(self.surface_count)
        }
    }

    /// A coarser level for a design that the client has none of. No point moves by more than `error` units.
    pub fn simplified(&self, error: f32) -> Self {
        let mut simplified = self.with_vertices(self.positions.clone(), self.normals.clone());
        simplified.weights = self.weights.clone();
        let indices = self.triangles.as_flattened();
        let fewer = match VertexDataAdapter::new(
            bytemuck::cast_slice(&self.positions),
            size_of::<Vec3>(),
            0,
        ) {
            // Half at most: a flex part needs the rings along it, however straight it lies at rest.
            Ok(vertices) if !indices.is_empty() => meshopt::simplify(
                indices,
                &vertices,
                indices.len() / 6 * 3,
                error,
                SimplifyOptions::ErrorAbsolute,
                None,
            ),
            _ => Vec::new(),
        };
        simplified.with_triangles(if fewer.is_empty() {
            self.triangles.clone()
        } else {
            fewer.as_chunks().0.to_vec()
        })
    }

    /// A flex design with each bone moved by its entry in `moves`; `None` if its weights do not fit those.
    pub fn bent(&self, moves: &[Placement]) -> Option<Self> {
        let blend = |weights: &BoneWeights| {
            weights.iter().try_fold(
                Placement {
                    linear: Mat3::ZERO,
                    translation: Vec3::ZERO,
                },
                |sum, &(bone, weight)| {
                    let moved = moves.get(bone as usize)?;
                    Some(Placement {
                        linear: sum.linear + moved.linear * weight,
                        translation: sum.translation + moved.translation * weight,
                    })
                },
            )
        };
        let blends: Vec<Placement> = self.weights.iter().map(blend).collect::<Option<_>>()?;
        let positions: Vec<Vec3> = blends
            .iter()
            .zip(&self.positions)
            .map(|(blend, position)| blend.apply(*position))
            .collect();
        let normals = blends
            .iter()
            .zip(&self.normals)
            .map(|(blend, normal)| (blend.linear * *normal).normalize_or(Vec3::Y))
            .collect();
        let usable = !positions.is_empty()
            && positions
                .iter()
                .all(|position| position.abs().cmplt(Vec3::splat(1e4)).all());
        usable.then(|| Self {
            triangles_as_built: self.triangles_as_built,
            ..self
                .with_vertices(positions, normals)
                .with_triangles(self.triangles.clone())
        })
    }

    #[inline]
    pub fn corners(&self, triangle: [u32; 3]) -> [Vec3; 3] {
        triangle.map(|vertex| self.positions[vertex as usize])
    }

    pub fn traceable(&self) -> &Traceable {
        self.traceable.get_or_init(|| Traceable::new(self))
    }

    /// Roughly, with its [`Traceable`].
    pub fn memory_bytes(&self) -> usize {
        256 + 36 * self.positions.len() + 64 * self.weights.len() + 130 * self.triangles.len()
    }
}

impl Traceable {
    fn new(design: &Design) -> Self {
        let triangles: Vec<[Vec3; 3]> = design
            .triangles
            .iter()
            .map(|&corners| design.corners(corners))
            .collect();
        let mut corners =
            FxHashMap::with_capacity_and_hasher(design.positions.len(), Default::default());
        let corner = |position: &Vec3| {
            let next = corners.len() as u32;
            *corners
                .entry((*position * 1000.0 + 0.37).as_ivec3())
                .or_insert(next)
        };
        let corner_of_vertex: Vec<u32> = design.positions.iter().map(corner).collect();

        let corners_in_order = || {
            design
                .triangles
                .as_flattened()
                .iter()
                .map(|&vertex| corner_of_vertex[vertex as usize] as usize)
        };
        let mut corner_starts = vec![0u32; corners.len() + 1];
        corners_in_order().for_each(|corner| corner_starts[corner] += 1);
        for corner in 1..corner_starts.len() {
            corner_starts[corner] += corner_starts[corner - 1];
        }
        let mut triangles_at_corners = vec![0; design.triangles.len() * 3];
        for (index, corner) in corners_in_order().enumerate() {
            corner_starts[corner] -= 1;
            triangles_at_corners[corner_starts[corner] as usize] = index as u32 / 3;
        }
        let outline_points = outline_points(&triangles);
        Self {
            tree: TriangleTree::new(&triangles),
            outline_points,
            corner_of_vertex,
            corner_starts,
            triangles_at_corners,
        }
    }

    /// The triangles that touch the vertex's position, across hard edges too.
    #[inline]
    pub fn triangles_around(&self, vertex: u32) -> &[u32] {
        let corner = self.corner_of_vertex[vertex as usize] as usize;
        &self.triangles_at_corners
            [self.corner_starts[corner] as usize..self.corner_starts[corner + 1] as usize]
    }
}

fn outline_points(triangles: &[[Vec3; 3]]) -> Vec<Vec3> {
    let (mut cells, mut points) = (FxHashSet::default(), Vec::new());
    let steps = |length: f32| ((length / POINT_SPACING) as usize + 1).min(MAX_POINTS_ALONG);
    for &[a, b, c] in triangles {
        // Rows run parallel to the shortest side, so that a sliver costs no more than its length.
        let by_base = |x: &[Vec3; 3], y: &[Vec3; 3]| {
            x[1].distance_squared(x[2])
                .total_cmp(&y[1].distance_squared(y[2]))
        };
        let [tip, left, right] = [[a, b, c], [b, c, a], [c, a, b]]
            .into_iter()
            .min_by(by_base)
            .unwrap_or_default();
        let rows = steps(
            tip.distance_squared(left)
                .max(tip.distance_squared(right))
                .sqrt(),
        );
        for row in 0..rows {
            let along = (row as f32 + 0.5) / rows as f32;
            let (from, to) = (tip.lerp(left, along), tip.lerp(right, along));
            let columns = steps(from.distance(to));
            let row =
                (0..columns).map(|column| from.lerp(to, (column as f32 + 0.5) / columns as f32));
            points.extend(row.filter(|point| cells.insert((*point * 5.0 + 5000.37).as_ivec3())));
        }
    }
    points
}
