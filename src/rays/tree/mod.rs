//! A bounding volume hierarchy with eight children a node, built by binned surface area heuristic (Wald, 2007).

use std::ops::Range;

use fearless_simd::{f32x8, prelude::*};
use glam::{Vec3, Vec3A};

use crate::geometry::Bounds;

const WIDTH: usize = 8;
const LEAF: u32 = 1 << 31;
const BINS: usize = 8;
/// From this depth on splits are at the median, which bounds the depth and so the traversal's stack.
const MAX_HEURISTIC_DEPTH: usize = 9;
const STACK: usize = 128;

#[derive(Clone)]
#[repr(C, align(32))]
struct Node {
    /// Least X, greatest X, least Y and so on, of each child. Unused children are inside out.
    planes: [[f32; WIDTH]; 6],
    children: [u32; WIDTH],
}

pub struct Tree {
    nodes: Vec<Node>,
}

#[derive(Clone, Copy)]
struct Extent {
    min: Vec3A,
    max: Vec3A,
}

impl Extent {
    const EMPTY: Self = Self {
        min: Vec3A::INFINITY,
        max: Vec3A::NEG_INFINITY,
    };

    fn union(self, other: Self) -> Self {
        Self {
            min: self.min.min(other.min),
            max: self.max.max(other.max),
        }
    }

    fn half_area(self) -> f32 {
        let [x, y, z] = (self.max - self.min).to_array();
        x * y + y * z + z * x
    }

    fn doubled_centre(self) -> Vec3A {
        self.min + self.max
    }
}

type Item = (Extent, u32);

struct Builder<F> {
    items: Vec<Item>,
    nodes: Vec<Node>,
    leaf_size: usize,
    make_leaf: F,
}

impl Tree {
    /// `make_leaf` gets the indices of up to `leaf_size` boxes, and returns the number that a search will report.
    pub fn new(
        boxes: impl Iterator<Item = Bounds>,
        leaf_size: usize,
        make_leaf: impl FnMut(&[u32]) -> u32,
    ) -> Self {
        let items: Vec<Item> = boxes
            .map(|found| Extent {
                min: found.min.into(),
                max: found.max.into(),
            })
            .zip(0..)
            .collect();
        let mut builder = Builder {
            items,
            nodes: Vec::new(),
            leaf_size,
            make_leaf,
        };
        builder.node(0..builder.items.len(), 0);
        Self {
            nodes: builder.nodes,
        }
    }

    /// Offers `visit` each leaf whose box the ray meets within `reach`, until it returns something.
    #[inline(always)]
    pub fn search<S: Simd, T>(
        &self,
        simd: S,
        origin: Vec3,
        direction: Vec3,
        reach: f32,
        mut visit: impl FnMut(u32) -> Option<T>,
    ) -> Option<T> {
        // Never dividing by zero keeps NaN out, on which the instruction sets' minimum and maximum disagree.
        let inverse = direction
            .abs()
            .max(Vec3::splat(1e-18))
            .copysign(direction)
            .recip();
        let near = [
            usize::from(inverse.x < 0.0),
            2 + usize::from(inverse.y < 0.0),
            4 + usize::from(inverse.z < 0.0),
        ];
        let (mut stack, mut depth, mut node) = ([0u32; STACK], 0, &self.nodes[0]);
        loop {
            let (mut enter, mut leave) = (f32x8::splat(simd, 0.0), f32x8::splat(simd, reach));
            for axis in 0..3 {
                enter = enter.max(
                    (f32x8::load_array_ref(simd, &node.planes[near[axis]]) - origin[axis])
                        * inverse[axis],
                );
                leave = leave.min(
                    (f32x8::load_array_ref(simd, &node.planes[near[axis] ^ 1]) - origin[axis])
                        * inverse[axis],
                );
            }
            let mut met = enter.simd_le(leave).to_bitmask() as u8;
            while met != 0 {
                let child = node.children[met.trailing_zeros() as usize];
                met &= met - 1;
                if child & LEAF == 0 {
                    stack[depth] = child;
                    depth += 1;
                } else if let Some(found) = visit(child & !LEAF) {
                    return Some(found);
                }
            }
            depth = depth.checked_sub(1)?;
            node = &self.nodes[stack[depth] as usize];
        }
    }
}

impl<F: FnMut(&[u32]) -> u32> Builder<F> {
    fn node(&mut self, range: Range<usize>, depth: usize) -> u32 {
        let index = self.nodes.len();
        let inside_out = std::array::from_fn(|plane| {
            [if plane % 2 == 0 {
                f32::INFINITY
            } else {
                f32::NEG_INFINITY
            }; WIDTH]
        });
        self.nodes.push(Node {
            planes: inside_out,
            children: [0; WIDTH],
        });
        let by_heuristic = depth < MAX_HEURISTIC_DEPTH;
        let mut groups = Vec::with_capacity(WIDTH);
        groups.extend((!range.is_empty()).then(|| self.group(range)));
        while groups.len() < WIDTH {
            let weight = |(range, extent): &(Range<usize>, Extent)| {
                if by_heuristic {
                    extent.half_area()
                } else {
                    range.len() as f32
                }
            };
            let splittable =
                (0..groups.len()).filter(|&group| groups[group].0.len() > self.leaf_size);
            let Some(widest) =
                splittable.max_by(|&a, &b| weight(&groups[a]).total_cmp(&weight(&groups[b])))
            else {
                break;
            };
            let range = groups[widest].0.clone();
            let middle =
                range.start + split(&mut self.items[range.clone()], self.leaf_size, by_heuristic);
            groups[widest] = self.group(range.start..middle);
            groups.push(self.group(middle..range.end));
        }
        // Large triangles are the likeliest to end a search, so they go first: leaves are tried in order, and inner
        // nodes, which come off a stack, in reverse.
        let promise = |(range, extent): &(Range<usize>, Extent)| {
            if range.len() > self.leaf_size {
                extent.half_area() / range.len() as f32
            } else {
                -extent.half_area()
            }
        };
        groups.sort_by(|a, b| promise(a).total_cmp(&promise(b)));
        for (slot, (range, extent)) in groups.into_iter().enumerate() {
            self.nodes[index].children[slot] = if range.len() > self.leaf_size {
                self.node(range, depth + 1)
            } else {
                let mut members = [0; WIDTH];
                self.items[range.clone()]
                    .sort_by(|a, b| b.0.half_area().total_cmp(&a.0.half_area()));
                members
                    .iter_mut()
                    .zip(&self.items[range.clone()])
                    .for_each(|(member, item)| *member = item.1);
                LEAF | (self.make_leaf)(&members[..range.len()])
            };
            for axis in 0..3 {
                self.nodes[index].planes[2 * axis][slot] = extent.min[axis];
                self.nodes[index].planes[2 * axis + 1][slot] = extent.max[axis];
            }
        }
        index as u32
    }

    fn group(&self, range: Range<usize>) -> (Range<usize>, Extent) {
        (
            range.clone(),
            self.items[range]
                .iter()
                .fold(Extent::EMPTY, |all, item| all.union(item.0)),
        )
    }
}

/// Reorders the items into two groups, neither empty, and returns the size of the first.
fn split(items: &mut [Item], leaf_size: usize, by_heuristic: bool) -> usize {
    let centre = |item: &Item| Extent {
        min: item.0.doubled_centre(),
        max: item.0.doubled_centre(),
    };
    let centres = items.iter().map(centre).fold(Extent::EMPTY, Extent::union);
    let scale = (BINS as f32 - 0.01) / (centres.max - centres.min).max(Vec3A::splat(1e-6));
    let bins_of = |item: &Item| {
        ((item.0.doubled_centre() - centres.min) * scale)
            .to_array()
            .map(|bin| bin as u8 as usize % BINS)
    };

    let mut bins = [[(Extent::EMPTY, 0usize); BINS]; 3];
    for item in items.iter() {
        for (axis, bin) in bins_of(item).into_iter().enumerate() {
            bins[axis][bin] = (bins[axis][bin].0.union(item.0), bins[axis][bin].1 + 1);
        }
    }
    // A leaf costs the same however full it is.
    let cost =
        |(extent, count): (Extent, usize)| extent.half_area() * count.div_ceil(leaf_size) as f32;
    let join = |a: (Extent, usize), b: (Extent, usize)| (a.0.union(b.0), a.1 + b.1);
    let (mut best, mut best_cost) = (None, f32::INFINITY);
    for (axis, bins) in bins.iter().enumerate().filter(|_| by_heuristic) {
        let mut above = *bins;
        (0..BINS - 1)
            .rev()
            .for_each(|bin| above[bin] = join(above[bin], above[bin + 1]));
        let mut below = bins[0];
        for first_above in 1..BINS {
            if below.1 > 0
                && above[first_above].1 > 0
                && cost(below) + cost(above[first_above]) < best_cost
            {
                (best, best_cost) = (
                    Some((axis, first_above)),
                    cost(below) + cost(above[first_above]),
                );
            }
            below = join(below, bins[first_above]);
        }
    }
    let Some((axis, first_above)) = best else {
        let axis = (centres.max - centres.min).max_position();
        items.sort_by(|a, b| a.0.doubled_centre()[axis].total_cmp(&b.0.doubled_centre()[axis]));
        return items.len() / 2;
    };
    let mut below = 0;
    for index in 0..items.len() {
        let is_below = bins_of(&items[index])[axis] < first_above;
        items.swap(below, index);
        below += usize::from(is_below);
    }
    below
}
