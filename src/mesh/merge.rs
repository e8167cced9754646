//! Merges flat rectangles that continue each other, where one blend gives the colour and light of
//! both.

use glam::IVec3;
use rustc_hash::FxHashMap;

use super::rectangle::{Rectangle, SideCourse, find_rectangles};
use crate::geometry::Shape;

/// Marks a triangle for removal. No real one has the same vertex thrice.
const REMOVED: [u16; 3] = [0; 3];

/// `shape` must have unlit colours and no texture coordinates. It is left untouched if nothing
/// merges; otherwise its vertices are renumbered.
pub fn merge_rectangles(shape: &mut Shape) {
    let mut merger = Merger::new(shape);
    for index in 0..merger.rectangles.len() {
        merger.grow(index);
    }
    let Merger {
        rectangles,
        absorbed_triangles,
        ..
    } = merger;
    if absorbed_triangles.is_empty() {
        return;
    }
    for rectangle in rectangles.into_iter().flatten() {
        if rectangle.is_merged {
            let [a, b, c, d] = rectangle.corners;
            shape.triangles[rectangle.first_triangle] = [a, b, c];
            shape.triangles[rectangle.first_triangle + 1] = [a, c, d];
        }
    }
    for first_triangle in absorbed_triangles {
        shape.triangles[first_triangle] = REMOVED;
        shape.triangles[first_triangle + 1] = REMOVED;
    }
    shape.triangles.retain(|corners| *corners != REMOVED);
    drop_unused_vertices(shape);
}

struct Merger<'a> {
    shape: &'a Shape,
    /// `None` once another has absorbed it.
    rectangles: Vec<Option<Rectangle>>,
    /// The rectangle that last had each side. It may have grown past it or been absorbed since.
    by_side: FxHashMap<SideKey, usize>,
    /// The first triangle of each absorbed rectangle.
    absorbed_triangles: Vec<usize>,
}

#[derive(PartialEq, Eq, Hash)]
struct SideKey {
    course: SideCourse,
    facing: IVec3,
}

/// A neighbour that a rectangle can absorb.
struct Merge {
    neighbour: usize,
    neighbours_first_triangle: usize,
    joined: Rectangle,
}

impl<'a> Merger<'a> {
    fn new(shape: &'a Shape) -> Self {
        let found = find_rectangles(shape);
        let mut merger = Self {
            shape,
            rectangles: vec![None; found.len()],
            by_side: FxHashMap::default(),
            absorbed_triangles: Vec::new(),
        };
        for (index, rectangle) in found.into_iter().enumerate() {
            merger.set(index, rectangle);
        }
        merger
    }

    /// Lets a rectangle absorb neighbours for as long as it can.
    fn grow(&mut self, index: usize) {
        while let Some(merge) = self.next_merge(index) {
            self.set(index, merge.joined);
            self.rectangles[merge.neighbour] = None;
            let absorbed = merge.neighbours_first_triangle;
            self.absorbed_triangles.push(absorbed);
        }
    }

    fn set(&mut self, index: usize, rectangle: Rectangle) {
        self.rectangles[index] = Some(rectangle);
        let facing = rectangle.facing(self.shape);
        for side in 0..4 {
            let course = rectangle.side_course(self.shape, side);
            self.by_side.insert(SideKey { course, facing }, index);
        }
    }

    fn next_merge(&self, index: usize) -> Option<Merge> {
        let own = self.rectangles[index].as_ref()?;
        (0..4).find_map(|side| self.merge_across(index, own, side))
    }

    fn merge_across(&self, index: usize, own: &Rectangle, side: usize) -> Option<Merge> {
        let shape = self.shape;
        let wanted = SideKey {
            course: own.side_course(shape, side).reversed(),
            facing: own.facing(shape),
        };
        let neighbour = *self.by_side.get(&wanted)?;
        if neighbour == index {
            return None;
        }
        let other = self.rectangles[neighbour].as_ref()?;
        let other_side = (0..4).find(|&side| other.side_course(shape, side) == wanted.course)?;
        Some(Merge {
            neighbour,
            neighbours_first_triangle: other.first_triangle,
            joined: own.joined(shape, side, other, other_side)?,
        })
    }
}

/// Also puts the vertices in the order of their first use, which is how the GPU fetches them.
fn drop_unused_vertices(shape: &mut Shape) {
    let mut new_numbers = vec![None; shape.positions.len()];
    let mut order = Vec::with_capacity(shape.positions.len());
    for vertex in shape.triangles.as_flattened_mut() {
        let old_number = usize::from(*vertex);
        if let Some(new_number) = new_numbers[old_number] {
            *vertex = new_number;
        } else {
            let new_number = order.len() as u16;
            new_numbers[old_number] = Some(new_number);
            order.push(*vertex);
            *vertex = new_number;
        }
    }
    shape.positions = reordered(&shape.positions, &order);
    shape.normals = reordered(&shape.normals, &order);
    shape.colors = reordered(&shape.colors, &order);
    shape.unlit_colors = reordered(&shape.unlit_colors, &order);
}

fn reordered<T: Copy>(values: &[T], order: &[u16]) -> Vec<T> {
    let value_of = |&vertex: &u16| values[usize::from(vertex)];
    order.iter().map(value_of).collect()
}
