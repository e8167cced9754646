//! What ray work needs of a design.

use glam::{IVec3, Vec3};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::Design;
use crate::rays::TriangleTree;

/// Vertices in the same cell of this grid count as being at the same position.
const CORNER_CELLS_PER_UNIT: f32 = 1000.0;
/// Designs have round coordinates, which this shift keeps away from the borders between cells.
const CORNER_GRID_SHIFT: f32 = 0.37;

/// The greatest gap in [`Traceable::outline_points`] along a triangle.
const POINT_SPACING: f32 = 0.28;
/// Enough for a baseplate. A flex part stretched further only has gaps, which keep more faces.
const MAX_POINTS_ALONG: usize = 200;
/// One outline point is kept in each cell of this grid.
const OUTLINE_CELLS_PER_UNIT: f32 = 5.0;
/// This shift also makes coordinates positive, so that truncating them rounds them all down.
const OUTLINE_GRID_SHIFT: f32 = 5000.37;

/// Designs that are only ever transparent never have this made.
pub struct Traceable {
    pub tree: TriangleTree,
    /// Points that cover the surface, for marking the cells that a brick occupies.
    pub outline_points: Vec<Vec3>,
    corners: Corners,
}

impl Traceable {
    pub(super) fn new(design: &Design) -> Self {
        let triangles: Vec<[Vec3; 3]> = design
            .triangles
            .iter()
            .map(|&vertices| design.corners(vertices))
            .collect();
        Self {
            corners: Corners::new(design),
            outline_points: outline_points(&triangles),
            tree: TriangleTree::new(&triangles),
        }
    }

    /// The triangles that touch the vertex's position, across hard edges too.
    #[inline]
    pub fn triangles_around(&self, vertex: u32) -> &[u32] {
        let Corners {
            corner_of_vertex,
            starts,
            triangles,
        } = &self.corners;
        let corner = corner_of_vertex[vertex as usize] as usize;
        &triangles[starts[corner] as usize..starts[corner + 1] as usize]
    }
}

/// The triangles at each corner. A corner stands for all vertices at one position.
struct Corners {
    corner_of_vertex: Vec<u32>,
    /// Where each corner's run starts in `triangles`, and then where the last one ends.
    starts: Vec<u32>,
    triangles: Vec<u32>,
}

impl Corners {
    fn new(design: &Design) -> Self {
        let vertex_count = design.positions.len();
        let mut corner_of_cell = FxHashMap::with_capacity_and_hasher(vertex_count, FxBuildHasher);
        let mut corner_of_vertex = Vec::with_capacity(vertex_count);
        for &position in &design.positions {
            let cell = (position * CORNER_CELLS_PER_UNIT + CORNER_GRID_SHIFT).as_ivec3();
            let next_corner = corner_of_cell.len() as u32;
            corner_of_vertex.push(*corner_of_cell.entry(cell).or_insert(next_corner));
        }

        // A counting sort. Each entry first becomes the end of its run, and filling the run from
        // the back leaves it at the start.
        let vertices = design.triangles.as_flattened();
        let mut starts = vec![0u32; corner_of_cell.len() + 1];
        for &vertex in vertices {
            starts[corner_of_vertex[vertex as usize] as usize] += 1;
        }
        for corner in 1..starts.len() {
            starts[corner] += starts[corner - 1];
        }
        let mut triangles = vec![0; vertices.len()];
        for (index, &vertex) in vertices.iter().enumerate() {
            let start = &mut starts[corner_of_vertex[vertex as usize] as usize];
            *start -= 1;
            triangles[*start as usize] = index as u32 / 3;
        }
        Self {
            corner_of_vertex,
            starts,
            triangles,
        }
    }
}

fn outline_points(triangles: &[[Vec3; 3]]) -> Vec<Vec3> {
    let mut taken_cells: FxHashSet<IVec3> = FxHashSet::default();
    let mut points = Vec::new();
    for &triangle in triangles {
        // Rows run parallel to the shortest side, so that a sliver costs no more than its length.
        let [tip, left, right] = shortest_side_last(triangle);
        let longest_squared = tip.distance_squared(left).max(tip.distance_squared(right));
        for down in fractions_along(longest_squared.sqrt()) {
            let row_start = tip.lerp(left, down);
            let row_end = tip.lerp(right, down);
            for across in fractions_along(row_start.distance(row_end)) {
                let point = row_start.lerp(row_end, across);
                let cell = (point * OUTLINE_CELLS_PER_UNIT + OUTLINE_GRID_SHIFT).as_ivec3();
                if taken_cells.insert(cell) {
                    points.push(point);
                }
            }
        }
    }
    points.shrink_to_fit();
    points
}

/// The same triangle, starting from the corner that faces its shortest side.
fn shortest_side_last([a, b, c]: [Vec3; 3]) -> [Vec3; 3] {
    let last_side = |[_, left, right]: [Vec3; 3]| left.distance_squared(right);
    let mut best = [a, b, c];
    for turned in [[b, c, a], [c, a, b]] {
        if last_side(turned) < last_side(best) {
            best = turned;
        }
    }
    best
}

/// Where points lie on a line of that length, each as a share of it.
fn fractions_along(length: f32) -> impl Iterator<Item = f32> {
    let count = ((length / POINT_SPACING) as usize + 1).min(MAX_POINTS_ALONG);
    (0..count).map(move |index| (index as f32 + 0.5) / count as f32)
}
