//! A shape's triangles as a net over points, in which an edge can be drawn together.
//!
//! A *point* is a position. At a hard edge several of the shape's vertices lie at one point, and
//! each keeps its own normal and colour when the point moves.

use glam::Vec3;
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::geometry::Shape;
use crate::mesh::rounding::snap;

/// Further vertices in a cell start another point, so that bricks piled on one spot cannot make the
/// lists of corners long.
const MAX_VERTICES_AT_POINT: u32 = 24;
const END_OF_LIST: u32 = u32::MAX;

/// Its two points.
pub type Edge = [u32; 2];

pub struct Net {
    /// By point.
    pub positions: Vec<Vec3>,
    /// Three for each triangle.
    corners: Vec<Corner>,
    /// By triangle.
    is_removed: Vec<bool>,
    /// Of those that are left.
    triangle_count: usize,
    /// By point: where the list of its corners starts.
    first_corners: Vec<u32>,
    /// By point: itself, or the point that it was drawn into.
    successors: Vec<u32>,
}

#[derive(Clone, Copy)]
pub struct Corner {
    pub point: u32,
    /// In the shape.
    pub vertex: u32,
    /// The next corner at the same point.
    next_at_point: u32,
}

/// A triangle, counter-clockwise from one of its corners.
#[derive(Clone, Copy)]
pub struct TriangleAtCorner {
    pub triangle: usize,
    pub own: Corner,
    pub next: Corner,
    pub previous: Corner,
}

impl TriangleAtCorner {
    #[inline]
    pub fn has_point(&self, point: u32) -> bool {
        self.next.point == point || self.previous.point == point
    }

    /// Clockwise from the same corner.
    #[inline]
    pub fn reversed(self) -> Self {
        Self {
            next: self.previous,
            previous: self.next,
            ..self
        }
    }
}

impl Net {
    /// Vertices are at one point if they round to the same.
    pub fn of(shape: &Shape, steps_per_unit: f32) -> Self {
        let (positions, point_of_vertex) = weld(&shape.positions, steps_per_unit);
        let mut net = Self {
            corners: Vec::with_capacity(3 * shape.triangles.len()),
            is_removed: Vec::with_capacity(shape.triangles.len()),
            triangle_count: 0,
            first_corners: vec![END_OF_LIST; positions.len()],
            successors: (0..positions.len() as u32).collect(),
            positions,
        };
        for vertices in &shape.triangles {
            let [a, b, c] = vertices.map(|vertex| point_of_vertex[usize::from(vertex)]);
            let is_speck = a == b || b == c || c == a;
            net.is_removed.push(is_speck);
            net.triangle_count += usize::from(!is_speck);
            for (&vertex, point) in vertices.iter().zip([a, b, c]) {
                let first = &mut net.first_corners[point as usize];
                let next_at_point = std::mem::replace(first, net.corners.len() as u32);
                net.corners.push(Corner {
                    point,
                    vertex: vertex.into(),
                    next_at_point,
                });
            }
        }
        net
    }

    pub fn triangle_count(&self) -> usize {
        self.triangle_count
    }

    /// Those that are left, in the shape's order, each with its index there.
    pub fn triangles(&self) -> impl Iterator<Item = (usize, &[Corner; 3])> {
        let (triangles, _) = self.corners.as_chunks();
        let numbered = triangles.iter().enumerate();
        numbered.filter(|&(triangle, _)| !self.is_removed[triangle])
    }

    #[inline]
    pub fn position(&self, corner: Corner) -> Vec3 {
        self.positions[corner.point as usize]
    }

    /// The triangles at a point, each from its corner there.
    #[inline]
    pub fn around(&self, point: u32) -> impl Iterator<Item = TriangleAtCorner> {
        let mut corner = self.first_corners[point as usize];
        std::iter::from_fn(move || {
            while corner != END_OF_LIST {
                let index = corner as usize;
                corner = self.corners[index].next_at_point;
                if !self.is_removed[index / 3] {
                    return Some(self.turned(index));
                }
            }
            None
        })
    }

    /// The ends of some triangle's side that runs from one point to the other.
    #[inline]
    pub fn side_from_to(&self, from: u32, to: u32) -> Option<[Corner; 2]> {
        let turned = self.around(from).find(|turned| turned.next.point == to)?;
        Some([turned.own, turned.next])
    }

    #[inline]
    fn turned(&self, corner: usize) -> TriangleAtCorner {
        let triangle = corner / 3;
        let first = 3 * triangle;
        TriangleAtCorner {
            triangle,
            own: self.corners[corner],
            next: self.corners[first + (corner + 1) % 3],
            previous: self.corners[first + (corner + 2) % 3],
        }
    }

    /// The point that this one has become.
    #[inline]
    pub fn current(&self, mut point: u32) -> u32 {
        while self.successors[point as usize] != point {
            point = self.successors[point as usize];
        }
        point
    }

    #[inline]
    pub fn remove(&mut self, triangle: usize) {
        self.is_removed[triangle] = true;
        self.triangle_count -= 1;
    }

    /// Gives `kept` the triangles of `gone`. Those that have both must have been removed.
    #[inline]
    pub fn join(&mut self, kept: u32, gone: u32) {
        let mut joined = END_OF_LIST;
        for point in [kept, gone] {
            let mut index = self.first_corners[point as usize];
            while index != END_OF_LIST {
                let corner = &mut self.corners[index as usize];
                let next = corner.next_at_point;
                if !self.is_removed[index as usize / 3] {
                    corner.point = kept;
                    corner.next_at_point = joined;
                    joined = index;
                }
                index = next;
            }
        }
        self.first_corners[kept as usize] = joined;
        self.first_corners[gone as usize] = END_OF_LIST;
        self.successors[gone as usize] = kept;
    }
}

/// The distinct points among the vertices, and each vertex's.
fn weld(vertices: &[Vec3], steps_per_unit: f32) -> (Vec<Vec3>, Vec<u32>) {
    let mut points = Vec::with_capacity(vertices.len());
    let mut cells: FxHashMap<[u32; 3], Cell> =
        FxHashMap::with_capacity_and_hasher(vertices.len(), FxBuildHasher);
    let mut point_of_vertex = Vec::with_capacity(vertices.len());
    for &position in vertices {
        let key = snap(position, steps_per_unit).to_array().map(f32::to_bits);
        let cell = cells.entry(key).or_default();
        if cell.vertices.is_multiple_of(MAX_VERTICES_AT_POINT) {
            cell.point = points.len() as u32;
            points.push(position);
        }
        cell.vertices += 1;
        point_of_vertex.push(cell.point);
    }
    (points, point_of_vertex)
}

#[derive(Default)]
struct Cell {
    point: u32,
    vertices: u32,
}
