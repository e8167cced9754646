//! Rounds numbers to steps too fine to see. Their low bits become zeros and more of them repeat,
//! which is what makes the download small.

use glam::{Vec3, Vec4};

use crate::geometry::Shape;

/// This only takes the noise of saved rotations out of the low bits. Steps eight times as coarse
/// would save 2% of the bytes, and move outlines enough to count as 30 holes in a million.
pub const NEAR_POSITION_STEPS: f32 = 131_072.0;
/// A normal turns by under a degree, and its length changes by under 1.5%.
pub const NEAR_NORMAL_STEPS: f32 = 64.0;
pub const NEAR_COLOR_STEPS: f32 = 256.0;

const FAR_NORMAL_STEPS: f32 = 16.0;
const FAR_COLOR_STEPS: f32 = 128.0;

const POSITION_STEPS_IN_PIXEL: f32 = 32.0;
/// Coarser steps would flatten plates, and take whole bricks away, however large the pixel is.
const MIN_STEPS_PER_UNIT: f32 = 16.0;

/// For a shape that was simplified for pixels of that size.
pub fn round_positions(shape: &mut Shape, pixel: f32) {
    let steps = steps_per_unit(POSITION_STEPS_IN_PIXEL, pixel);
    for position in &mut shape.positions {
        *position = snap(*position, steps);
    }
}

pub fn round_near_looks(shape: &mut Shape) {
    round_looks(shape, NEAR_NORMAL_STEPS, NEAR_COLOR_STEPS);
}

pub fn round_far_looks(shape: &mut Shape) {
    round_looks(shape, FAR_NORMAL_STEPS, FAR_COLOR_STEPS);
}

fn round_looks(shape: &mut Shape, normal_steps: f32, color_steps: f32) {
    for normal in &mut shape.normals {
        *normal = snap(*normal, normal_steps);
    }
    for color in &mut shape.colors {
        let unrounded = Vec4::from(*color);
        let rounded = snap(unrounded.truncate(), color_steps);
        *color = rounded.extend(unrounded.w).into();
    }
}

#[inline]
pub fn snap(vector: Vec3, steps_per_unit: f32) -> Vec3 {
    // Adding and taking away 1.5 times 2^52 rounds to a whole number without a call, and turns -0
    // into 0.
    const ROUNDER: f64 = 6_755_399_441_055_744.0;
    vector.map(|value| {
        let whole_steps = f64::from(value * steps_per_unit) + ROUNDER - ROUNDER;
        whole_steps as f32 / steps_per_unit
    })
}

/// The greatest power of two that has at most that many steps in a pixel, within reason.
pub fn steps_per_unit(steps_in_pixel: f32, pixel: f32) -> f32 {
    const EXPONENT_BITS: u32 = 0x7F80_0000;
    let steps = (steps_in_pixel / pixel).max(MIN_STEPS_PER_UNIT);
    f32::from_bits(steps.to_bits() & EXPONENT_BITS)
}
