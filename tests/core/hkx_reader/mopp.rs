//! Walks every branch of a body's MOPP code, the game's own as well as ours.

use glam::Vec3;
use ugc_core::formats::hkx::{Body, CONVEX_RADIUS, mopp::Mopp};
use ugc_core::geometry::Bounds;

use super::placement;

/// A MOPP's scale counts in this many parts of a cell.
const SCALE_PER_CELL: f32 = 65536.0;

// The opcodes. Each for X is followed by the same for Y and for Z.
const RESCALE_BY_2: u8 = 0x01;
const RESCALE_BY_8: u8 = 0x03;
const JUMP: u8 = 0x06;
const ADD_BYTE_TO_CHILDREN: u8 = 0x09;
const ADD_WORD_TO_CHILDREN: u8 = 0x0A;
const SPLIT_X: u8 = 0x10;
const SPLIT_Z: u8 = 0x12;
const FIRST_DIAGONAL_SPLIT: u8 = 0x13;
const LAST_DIAGONAL_SPLIT: u8 = 0x1C;
const ONE_PLANE_SPLIT_X: u8 = 0x20;
const ONE_PLANE_SPLIT_Z: u8 = 0x22;
const LONG_SPLIT_X: u8 = 0x23;
const LONG_SPLIT_Z: u8 = 0x25;
const BOUND_X: u8 = 0x26;
const BOUND_Z: u8 = 0x28;
const FIRST_SMALL_LEAF: u8 = 0x30;
const LAST_SMALL_LEAF: u8 = 0x4F;
const BYTE_LEAF: u8 = 0x50;
const WORD_LEAF: u8 = 0x51;

/// Panics unless the tree reaches each child once, in a region that encloses it.
pub fn check_mopp(body: &Body) {
    let mut leaves = leaves(&body.mopp);
    leaves.sort_by_key(|leaf| leaf.child);
    let reached: Vec<usize> = leaves.iter().map(|leaf| leaf.child).collect();
    assert_eq!(reached, Vec::from_iter(0..body.children.len()));
    for (child, Leaf { region, .. }) in body.children.iter().zip(leaves) {
        let extent = Bounds::from_centre(Vec3::ZERO, child.half_extents)
            .placed(&placement(&child.transform))
            .grown(CONVEX_RADIUS - 1e-4);
        for corner in [extent.min, extent.max] {
            assert!(
                region.contains(corner),
                "{extent:?} is not within {region:?}"
            );
        }
    }
}

struct Leaf {
    child: usize,
    /// Only a query that touches this gets to the child.
    region: Bounds,
}

/// One path through the code, as far as it has come.
#[derive(Clone, Copy)]
struct Walk<'a> {
    /// From its next opcode on.
    code: &'a [u8],
    origin: Vec3,
    cell_size: f32,
    /// Added to the number in a leaf.
    first_child: usize,
    region: Bounds,
}

/// What one opcode leads to.
enum Step<'a> {
    On(Walk<'a>),
    Fork(Walk<'a>, Walk<'a>),
    Child(usize),
}

fn leaves(mopp: &Mopp) -> Vec<Leaf> {
    let everywhere = Bounds {
        min: Vec3::NEG_INFINITY,
        max: Vec3::INFINITY,
    };
    let mut walks = vec![Walk {
        code: &mopp.code,
        origin: mopp.origin,
        cell_size: SCALE_PER_CELL / mopp.scale,
        first_child: 0,
        region: everywhere,
    }];
    let mut leaves = Vec::new();
    while let Some(walk) = walks.pop() {
        match walk.step() {
            Step::On(next) => walks.push(next),
            Step::Fork(first, second) => walks.extend([first, second]),
            Step::Child(number) => leaves.push(Leaf {
                child: walk.first_child + number,
                region: walk.region,
            }),
        }
    }
    leaves
}

impl<'a> Walk<'a> {
    /// Jumps count from the end of their instruction.
    fn step(self) -> Step<'a> {
        let opcode = self.code[0];
        let after = |first_opcode: u8| usize::from(opcode - first_opcode);
        match opcode {
            RESCALE_BY_2..=RESCALE_BY_8 => Step::On(self.rescaled(opcode).skip(4)),
            JUMP => Step::On(self.skip(3 + self.word(1))),
            ADD_BYTE_TO_CHILDREN => Step::On(self.with_children_from(self.byte(1)).skip(2)),
            ADD_WORD_TO_CHILDREN => Step::On(self.with_children_from(self.word(1)).skip(3)),
            SPLIT_X..=SPLIT_Z => {
                let axis = after(SPLIT_X);
                let below = self.below(axis, self.byte(1));
                let above = self.above(axis, self.byte(2));
                Step::Fork(below.skip(4), above.skip(4 + self.byte(3)))
            }
            // These cut no box from the region, so both sides keep it whole.
            FIRST_DIAGONAL_SPLIT..=LAST_DIAGONAL_SPLIT => {
                Step::Fork(self.skip(4), self.skip(4 + self.byte(3)))
            }
            ONE_PLANE_SPLIT_X..=ONE_PLANE_SPLIT_Z => {
                let axis = after(ONE_PLANE_SPLIT_X);
                let below = self.below(axis, self.byte(1) + 1);
                let above = self.above(axis, self.byte(1));
                Step::Fork(below.skip(3), above.skip(3 + self.byte(2)))
            }
            LONG_SPLIT_X..=LONG_SPLIT_Z => {
                let axis = after(LONG_SPLIT_X);
                let below = self.below(axis, self.byte(1));
                let above = self.above(axis, self.byte(2));
                Step::Fork(below.skip(7 + self.word(3)), above.skip(7 + self.word(5)))
            }
            BOUND_X..=BOUND_Z => {
                let axis = after(BOUND_X);
                let between = self.above(axis, self.byte(1)).below(axis, self.byte(2));
                Step::On(between.skip(3))
            }
            FIRST_SMALL_LEAF..=LAST_SMALL_LEAF => Step::Child(after(FIRST_SMALL_LEAF)),
            BYTE_LEAF => Step::Child(self.byte(1)),
            WORD_LEAF => Step::Child(self.word(1)),
            _ => panic!("opcode {opcode:#x}"),
        }
    }

    /// The operand that far after the opcode.
    fn byte(&self, offset: usize) -> usize {
        usize::from(self.code[offset])
    }

    /// Two of those, with the high byte first.
    fn word(&self, offset: usize) -> usize {
        self.byte(offset) << 8 | self.byte(offset + 1)
    }

    fn skip(mut self, bytes: usize) -> Self {
        self.code = &self.code[bytes..];
        self
    }

    /// Moves the origin to the cell that the operands name, and halves the cells that many times.
    fn rescaled(mut self, halvings: u8) -> Self {
        let cell = Vec3::from_array([1, 2, 3].map(|offset| self.byte(offset) as f32));
        self.origin += cell * self.cell_size;
        self.cell_size /= (1 << halvings) as f32;
        self
    }

    fn with_children_from(mut self, offset: usize) -> Self {
        self.first_child += offset;
        self
    }

    fn below(mut self, axis: usize, cell: usize) -> Self {
        self.region.max[axis] = self.region.max[axis].min(self.plane(axis, cell));
        self
    }

    fn above(mut self, axis: usize, cell: usize) -> Self {
        self.region.min[axis] = self.region.min[axis].max(self.plane(axis, cell));
        self
    }

    fn plane(&self, axis: usize, cell: usize) -> f32 {
        self.origin[axis] + cell as f32 * self.cell_size
    }
}
