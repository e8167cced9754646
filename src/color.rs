//! The sRGB transfer function, with the constants of IEC 61966-2-1.

use std::sync::LazyLock;

use glam::Vec3;

/// Near black the curve is a straight line with this slope.
const TOE_SLOPE: f32 = 12.92;
const TOE_END_ENCODED: f32 = 0.04045;
const TOE_END_LINEAR: f32 = 0.003_130_8;
/// Above that, `encoded = SCALE * linear ^ (1 / GAMMA) - OFFSET`.
const GAMMA: f32 = 2.4;
const SCALE: f32 = 1.055;
const OFFSET: f32 = 0.055;

/// Eight steps for each step of a byte.
const TABLE_STEPS: usize = 2047;

pub fn to_linear(encoded: f32) -> f32 {
    if encoded <= TOE_END_ENCODED {
        encoded / TOE_SLOPE
    } else {
        libm::powf((encoded + OFFSET) / SCALE, GAMMA)
    }
}

/// Clamps to 0..1 first.
pub fn to_srgb(linear: f32) -> f32 {
    if linear <= TOE_END_LINEAR {
        TOE_SLOPE * linear.max(0.0)
    } else if linear >= 1.0 {
        1.0
    } else {
        SCALE * libm::powf(linear, 1.0 / GAMMA) - OFFSET
    }
}

/// [`to_linear`] from a table, for inner loops; within a tenth of a byte step. Clamps to 0..1.
pub fn to_linear_quickly(encoded: Vec3) -> Vec3 {
    static TABLE: LazyLock<Vec<f32>> = LazyLock::new(|| {
        (0..=TABLE_STEPS)
            .map(|step| to_linear(step as f32 / TABLE_STEPS as f32))
            .collect()
    });
    let table = &*TABLE;
    encoded.map(|channel| {
        let nearest_step = (channel * TABLE_STEPS as f32 + 0.5) as usize;
        table[nearest_step.min(TABLE_STEPS)]
    })
}
