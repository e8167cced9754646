//! MOPP: the search tree over a body's boxes, stored as byte code over a grid of 256 cells a side.

use glam::Vec3;

use crate::geometry::Bounds;

const BOUND_X: u8 = 0x26;
const SHORT_SPLIT_X: u8 = 0x10;
const LONG_SPLIT_X: u8 = 0x23;
const FIRST_SMALL_LEAF: u8 = 0x30;
const BYTE_LEAF: u8 = 0x50;
const WORD_LEAF: u8 = 0x51;

#[derive(Clone, Debug, PartialEq)]
pub struct Mopp {
    pub origin: Vec3,
    /// A coordinate's cell is `(x - origin) * scale / 65536`.
    pub scale: f32,
    pub code: Vec<u8>,
}

/// The lowest and the highest cell on each axis.
type Span = [[u8; 2]; 3];

pub fn build(children: &[Bounds]) -> Mopp {
    let all = Bounds::around(children.iter().copied());
    let (origin, scale) = (all.min, 254.0 * 65536.0 / all.size().max_element());
    let cell = |coordinate: f32, axis: usize| {
        (f64::from(coordinate) - f64::from(origin[axis])) * f64::from(scale) / 65536.0
    };
    // A hundredth of a cell covers the rounding in whoever works the cells out again.
    let span = |child: &Bounds| {
        [0, 1, 2].map(|axis| {
            [
                (cell(child.min[axis], axis) - 0.01) as u8,
                (cell(child.max[axis], axis) + 1.01) as u8,
            ]
        })
    };
    let mut leaves: Vec<(u16, Span)> = (0..).zip(children.iter().map(span)).collect();
    Mopp {
        origin,
        scale,
        code: subtree(&mut leaves, None),
    }
}

fn subtree(leaves: &mut [(u16, Span)], known: Option<Span>) -> Vec<u8> {
    let span = span_of(leaves);
    let mut code = Vec::new();
    for axis in [2, 1, 0]
        .into_iter()
        .filter(|&axis| known.is_none_or(|known| known[axis] != span[axis]))
    {
        code.extend([BOUND_X + axis as u8, span[axis][0], span[axis][1]]);
    }
    if let [(child, _)] = *leaves {
        match child.to_be_bytes() {
            [0, low @ 0..32] => code.push(FIRST_SMALL_LEAF + low),
            [0, low] => code.extend([BYTE_LEAF, low]),
            [high, low] => code.extend([WORD_LEAF, high, low]),
        }
        return code;
    }

    let axis = (0..3)
        .max_by_key(|&axis| span[axis][1] - span[axis][0])
        .unwrap_or(0);
    leaves.sort_by_key(|(_, span)| u16::from(span[axis][0]) + u16::from(span[axis][1]));
    let (below, above) = leaves.split_at_mut(leaves.len() / 2);
    let (mut known_below, mut known_above) = (span, span);
    known_below[axis][1] = span_of(below)[axis][1];
    known_above[axis][0] = span_of(above)[axis][0];
    let (first, second) = (
        subtree(below, Some(known_below)),
        subtree(above, Some(known_above)),
    );
    let planes = [known_below[axis][1], known_above[axis][0]];
    match u16::try_from(first.len())
        .expect("a body holds few enough boxes for 16-bit jumps")
        .to_be_bytes()
    {
        [0, jump] => code.extend([SHORT_SPLIT_X + axis as u8, planes[0], planes[1], jump]),
        [high, low] => code.extend([
            LONG_SPLIT_X + axis as u8,
            planes[0],
            planes[1],
            0,
            0,
            high,
            low,
        ]),
    }
    [code, first, second].concat()
}

fn span_of(leaves: &[(u16, Span)]) -> Span {
    let widen = |all: Span, (_, span): &(u16, Span)| {
        [0, 1, 2].map(|axis| {
            [
                all[axis][0].min(span[axis][0]),
                all[axis][1].max(span[axis][1]),
            ]
        })
    };
    leaves.iter().fold([[u8::MAX, 0]; 3], widen)
}
