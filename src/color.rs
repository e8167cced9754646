//! The sRGB transfer function (IEC 61966-2-1).

use std::sync::LazyLock;

use glam::Vec3;

pub fn to_linear(encoded: f32) -> f32 {
    if encoded <= 0.04045 {
        encoded / 12.92
    } else {
        libm::powf((encoded + 0.055) / 1.055, 2.4)
    }
}

/// Clamps to 0..1 first.
pub fn to_srgb(linear: f32) -> f32 {
    match linear {
        ..=0.003_130_8 => 12.92 * linear.max(0.0),
        1.0.. => 1.0,
        _ => 1.055 * libm::powf(linear, 1.0 / 2.4) - 0.055,
    }
}

/// [`to_linear`] from a table, for inner loops; within a tenth of a byte step.
pub fn to_linear_quickly(encoded: Vec3) -> Vec3 {
    const STEPS: usize = 2047;
    static TABLE: LazyLock<Vec<f32>> = LazyLock::new(|| {
        (0..=STEPS)
            .map(|step| to_linear(step as f32 / STEPS as f32))
            .collect()
    });
    let table = &*TABLE;
    encoded.map(|channel| table[((channel * STEPS as f32 + 0.5) as usize).min(STEPS)])
}
