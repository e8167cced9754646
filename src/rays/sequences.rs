//! Fixed sequences of evenly spread points on a triangle, and of cosine-weighted directions.
//!
//! They take the place of random numbers: they cover a face with fewer rays, and they are the same
//! on every run. All come from Roberts's additive sequences (2018).

use std::array;
use std::f32::consts::TAU;
use std::sync::LazyLock;

use glam::{Vec2, Vec3};

use crate::geometry::rotation;

/// Rays in a bundle, and rays from one point in the light bake.
pub const FAN: usize = 8;

/// The tables' lengths are prime, so that directions and points never fall into step.
const DIRECTION_COUNT: usize = 2039;
const FAN_COUNT: usize = 251;
const POINT_RUN_COUNT: usize = 257;
const DIRECTION_RUN_COUNT: usize = 251;

/// The third and fourth step of the R4 sequence, as 32-bit fractions.
const DISC_AREA_STEP: u32 = 0xA0F2_EC75;
const DISC_TURN_STEP: u32 = 0x89E1_8285;
/// The steps of the R2 sequence, which is more even where two numbers are all there is.
const POINT_STEPS: [u32; 2] = [0xC13F_A9A9, 0x91E1_0DA5];
/// Each ray of a fan is this many eighths of a turn from the one before, which makes a lattice.
const FAN_TURN_STRIDE: usize = 3;

/// The weights of a triangle's second and third corner. Any run of indices is evenly spread.
#[inline]
pub fn triangle_point(index: u32) -> Vec2 {
    let in_square = Vec2::from_array(POINT_STEPS.map(|step| fraction(index, step)));
    if in_square.x + in_square.y > 1.0 {
        1.0 - in_square
    } else {
        in_square
    }
}

/// A unit direction about +Z. Any run of indices is evenly spread.
#[inline]
pub fn direction(index: usize) -> Vec3 {
    static TABLE: LazyLock<[Vec3; DIRECTION_COUNT]> = LazyLock::new(|| {
        array::from_fn(|index| {
            let area = fraction(index as u32, DISC_AREA_STEP);
            let turn = fraction(index as u32, DISC_TURN_STEP);
            above_disc(area, turn)
        })
    });
    TABLE[index % DIRECTION_COUNT]
}

/// Unit directions about +Z in a lattice over the hemisphere, shifted against the fan before.
#[inline]
pub fn fan(number: u32) -> &'static [Vec3; FAN] {
    static TABLE: LazyLock<[[Vec3; FAN]; FAN_COUNT]> =
        LazyLock::new(|| array::from_fn(|number| lattice(number as u32)));
    &TABLE[number as usize % FAN_COUNT]
}

/// Eight consecutive values of [`triangle_point`], with a row for each of the two weights.
#[inline]
pub(super) fn point_run(number: u32) -> &'static [[f32; FAN]; 2] {
    static TABLE: LazyLock<[[[f32; FAN]; 2]; POINT_RUN_COUNT]> = LazyLock::new(|| {
        array::from_fn(|run| rows(run, |index| triangle_point(index as u32).to_array()))
    });
    &TABLE[number as usize % POINT_RUN_COUNT]
}

/// Eight consecutive values of [`direction`], with a row for each axis.
#[inline]
pub(super) fn direction_run(number: u32) -> &'static [[f32; FAN]; 3] {
    static TABLE: LazyLock<[[[f32; FAN]; 3]; DIRECTION_RUN_COUNT]> =
        LazyLock::new(|| array::from_fn(|run| rows(run, |index| direction(index).to_array())));
    &TABLE[number as usize % DIRECTION_RUN_COUNT]
}

/// One run of a sequence of vectors, with a row for each of their components.
fn rows<const N: usize>(run: usize, sequence: fn(usize) -> [f32; N]) -> [[f32; FAN]; N] {
    array::from_fn(|component| array::from_fn(|lane| sequence(run * FAN + lane)[component]))
}

fn lattice(number: u32) -> [Vec3; FAN] {
    let area_shift = fraction(number, DISC_AREA_STEP);
    let turn_shift = fraction(number, DISC_TURN_STEP);
    array::from_fn(|ray| {
        let area = (ray as f32 + area_shift) / FAN as f32;
        let turn = turn_shift + (FAN_TURN_STRIDE * ray) as f32 / FAN as f32;
        above_disc(area, turn)
    })
}

/// The fractional part of `index` steps, to the 24 bits that an `f32` holds. It is never zero.
fn fraction(index: u32, step: u32) -> f32 {
    let top_bits = index.wrapping_mul(step) >> 8;
    (top_bits as f32 + 0.5) / (1 << 24) as f32
}

/// Lifts a point of the unit disc onto the hemisphere, which turns an even spread into a
/// cosine-weighted one. `area` is the share of the disc inside the point's circle.
fn above_disc(area: f32, turn: f32) -> Vec3 {
    let on_disc = rotation::unit_vector(turn * TAU) * area.sqrt();
    let height = (1.0 - area).max(0.0).sqrt();
    on_disc.extend(height)
}
