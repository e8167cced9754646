//! Builds a tree from the top down: a node's boxes are split in two again and again, until there is
//! a group for each child.

use std::ops::Range;

use super::extent::{Extent, Item};
use super::split::{SplitRule, split};
use super::{LEAF_FLAG, Node, WIDTH};
use crate::geometry::Bounds;

/// From this depth on splits are at the median, which bounds the depth and so a search's stack.
const MAX_HEURISTIC_DEPTH: usize = 9;

/// The nodes of [`super::Tree::new`], with the root first.
pub fn nodes(
    boxes: impl Iterator<Item = Bounds>,
    leaf_size: usize,
    make_leaf: impl FnMut(&[u32]) -> u32,
) -> Vec<Node> {
    let items = boxes.zip(0..).map(|(bounds, index)| Item {
        extent: Extent::of(bounds),
        index,
    });
    let mut builder = Builder {
        items: items.collect(),
        nodes: Vec::new(),
        leaf_size,
        make_leaf,
    };
    builder.add_node(0..builder.items.len(), 0);
    builder.nodes.shrink_to_fit();
    builder.nodes
}

struct Builder<F> {
    /// Reordered as the build goes, so that each group is one range.
    items: Vec<Item>,
    nodes: Vec<Node>,
    leaf_size: usize,
    make_leaf: F,
}

/// The items that become one child of a node.
struct Group {
    items: Range<usize>,
    extent: Extent,
}

impl<F: FnMut(&[u32]) -> u32> Builder<F> {
    /// Adds a node for those items and all nodes below it, and returns its index.
    fn add_node(&mut self, items: Range<usize>, depth: usize) -> u32 {
        let index = self.nodes.len();
        self.nodes.push(Node::CHILDLESS);
        let rule = if depth < MAX_HEURISTIC_DEPTH {
            SplitRule::SurfaceArea
        } else {
            SplitRule::Median
        };
        let mut groups = self.divide(items, rule);
        groups.sort_by(|a, b| self.slot_order(a).total_cmp(&self.slot_order(b)));
        for (slot, group) in groups.into_iter().enumerate() {
            let child = if self.fits_a_leaf(&group) {
                LEAF_FLAG | self.add_leaf(group.items)
            } else {
                self.add_node(group.items, depth + 1)
            };
            self.nodes[index].set_child(slot, child, group.extent);
        }
        index as u32
    }

    fn add_leaf(&mut self, items: Range<usize>) -> u32 {
        let items = &mut self.items[items];
        items.sort_by(|a, b| b.extent.half_area().total_cmp(&a.extent.half_area()));
        let mut members = [0; WIDTH];
        for (member, item) in members.iter_mut().zip(items.iter()) {
            *member = item.index;
        }
        (self.make_leaf)(&members[..items.len()])
    }

    /// Up to [`WIDTH`] groups, none of them empty.
    fn divide(&mut self, items: Range<usize>, rule: SplitRule) -> Vec<Group> {
        let mut groups = Vec::with_capacity(WIDTH);
        if !items.is_empty() {
            groups.push(self.group(items));
        }
        while groups.len() < WIDTH {
            let Some(largest) = self.next_to_split(&groups, rule) else {
                break;
            };
            let Range { start, end } = groups[largest].items;
            let middle = start + split(&mut self.items[start..end], self.leaf_size, rule);
            groups[largest] = self.group(start..middle);
            groups.push(self.group(middle..end));
        }
        groups
    }

    /// The index of the largest group that is too large for a leaf.
    fn next_to_split(&self, groups: &[Group], rule: SplitRule) -> Option<usize> {
        let size = |index: usize| match rule {
            SplitRule::SurfaceArea => groups[index].extent.half_area(),
            SplitRule::Median => groups[index].items.len() as f32,
        };
        (0..groups.len())
            .filter(|&index| !self.fits_a_leaf(&groups[index]))
            .max_by(|&a, &b| size(a).total_cmp(&size(b)))
    }

    /// Large triangles are the likeliest to end a search, so they go first: leaves are tried in
    /// order, and inner nodes, which come off a stack, in reverse.
    fn slot_order(&self, group: &Group) -> f32 {
        if self.fits_a_leaf(group) {
            -group.extent.half_area()
        } else {
            group.extent.half_area() / group.items.len() as f32
        }
    }

    fn fits_a_leaf(&self, group: &Group) -> bool {
        group.items.len() <= self.leaf_size
    }

    fn group(&self, items: Range<usize>) -> Group {
        let extents = self.items[items.clone()].iter().map(|item| item.extent);
        Group {
            extent: extents.fold(Extent::EMPTY, Extent::union),
            items,
        }
    }
}
