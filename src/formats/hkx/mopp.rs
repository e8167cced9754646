//! MOPP: the search tree over a body's boxes, stored as byte code over a grid of 256 cells a side.

use glam::{U8Vec3, Vec3};

use crate::geometry::Bounds;

// The instructions for Y and Z follow the one for X.
const BOUND_X: u8 = 0x26;
const SHORT_SPLIT_X: u8 = 0x10;
const LONG_SPLIT_X: u8 = 0x23;
/// The first few children each have an instruction of their own.
const FIRST_SMALL_LEAF: u8 = 0x30;
const SMALL_LEAVES: u8 = 32;
const BYTE_LEAF: u8 = 0x50;
const WORD_LEAF: u8 = 0x51;

/// The body's longest side spans this many cells, which leaves room for rounding up.
const CELLS_ALONG: f32 = 254.0;
/// Coordinates are scaled to a fixed-point number with 16 bits below the cell.
const STEPS_PER_CELL: f32 = 65536.0;
/// A hundredth of a cell covers the rounding in whoever works the cells out again.
const CELL_MARGIN: f64 = 0.01;

#[derive(Clone, Debug, PartialEq)]
pub struct Mopp {
    pub origin: Vec3,
    /// A coordinate's cell is `(x - origin) * scale / 65536`.
    pub scale: f32,
    pub code: Vec<u8>,
}

/// The lowest and the highest cell on each axis.
#[derive(Clone, Copy)]
struct Span {
    low: U8Vec3,
    high: U8Vec3,
}

struct Leaf {
    child: u16,
    span: Span,
}

pub fn build(children: &[Bounds]) -> Mopp {
    let all = Bounds::around(children.iter().copied());
    let origin = all.min;
    let scale = CELLS_ALONG * STEPS_PER_CELL / all.size().max_element();
    let in_cells = |point: Vec3| {
        (point.as_dvec3() - origin.as_dvec3()) * f64::from(scale) / f64::from(STEPS_PER_CELL)
    };
    let mut leaves = Vec::with_capacity(children.len());
    for (child, bounds) in (0..).zip(children) {
        let span = Span {
            low: (in_cells(bounds.min) - CELL_MARGIN).as_u8vec3(),
            high: (in_cells(bounds.max) + (1.0 + CELL_MARGIN)).as_u8vec3(),
        };
        leaves.push(Leaf { child, span });
    }
    let code = subtree(&mut leaves, None);
    Mopp {
        origin,
        scale,
        code,
    }
}

/// `known` is the span that the instructions above have already narrowed the search to.
fn subtree(leaves: &mut [Leaf], known: Option<Span>) -> Vec<u8> {
    let span = Span::around(leaves);
    let mut code = Vec::new();
    for axis in [2, 1, 0] {
        if known.is_none_or(|known| known.along(axis) != span.along(axis)) {
            code.push(BOUND_X + axis as u8);
            code.extend(span.along(axis));
        }
    }
    if let [leaf] = leaves {
        put_leaf(&mut code, leaf.child);
    } else {
        put_split(&mut code, leaves, span);
    }
    code
}

fn put_leaf(code: &mut Vec<u8>, child: u16) {
    match child.to_be_bytes() {
        [0, low @ 0..SMALL_LEAVES] => code.push(FIRST_SMALL_LEAF + low),
        [0, low] => code.extend([BYTE_LEAF, low]),
        [high, low] => code.extend([WORD_LEAF, high, low]),
    }
}

/// Halves the leaves along the longest axis of their span.
fn put_split(code: &mut Vec<u8>, leaves: &mut [Leaf], span: Span) {
    let size = span.high - span.low;
    let axis = (0..3).max_by_key(|&axis| size[axis]).unwrap_or(0);
    leaves.sort_by_key(|leaf| u16::from(leaf.span.low[axis]) + u16::from(leaf.span.high[axis]));
    let (below, above) = leaves.split_at_mut(leaves.len() / 2);

    let top_of_below = Span::around(below).high[axis];
    let bottom_of_above = Span::around(above).low[axis];
    let mut known_below = span;
    known_below.high[axis] = top_of_below;
    let mut known_above = span;
    known_above.low[axis] = bottom_of_above;
    let code_below = subtree(below, Some(known_below));
    let code_above = subtree(above, Some(known_above));

    // The lower half follows at once, and the upper half is reached by jumping over it.
    let jump = u16::try_from(code_below.len());
    let jump = jump.expect("a body holds few enough boxes for 16-bit jumps");
    if let Ok(jump) = u8::try_from(jump) {
        code.extend([
            SHORT_SPLIT_X + axis as u8,
            top_of_below,
            bottom_of_above,
            jump,
        ]);
    } else {
        code.extend([LONG_SPLIT_X + axis as u8, top_of_below, bottom_of_above]);
        code.extend(0u16.to_be_bytes());
        code.extend(jump.to_be_bytes());
    }
    code.extend(code_below);
    code.extend(code_above);
}

impl Span {
    fn around(leaves: &[Leaf]) -> Self {
        let mut span = Self {
            low: U8Vec3::MAX,
            high: U8Vec3::MIN,
        };
        for leaf in leaves {
            span.low = span.low.min(leaf.span.low);
            span.high = span.high.max(leaf.span.high);
        }
        span
    }

    fn along(self, axis: usize) -> [u8; 2] {
        [self.low[axis], self.high[axis]]
    }
}
