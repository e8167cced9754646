//! Rotations that are the same on every platform. Angles are in radians.
//!
//! glam's own call the platform's sine and cosine, whose last bit varies. Its `libm` feature would
//! mend that, but also replaces the CPU's square root with a slower call.

use glam::{Mat3, Vec2, Vec3};

/// `axis` is of unit length.
pub fn about_axis(axis: Vec3, angle: f32) -> Mat3 {
    let (sine, cosine) = libm::sincosf(angle);
    let versine = 1.0 - cosine;
    let diagonal = axis * axis * versine + cosine;
    let skew = axis * sine;
    let xy = axis.x * axis.y * versine;
    let xz = axis.x * axis.z * versine;
    let yz = axis.y * axis.z * versine;
    Mat3::from_cols(
        Vec3::new(diagonal.x, xy + skew.z, xz - skew.y),
        Vec3::new(xy - skew.z, diagonal.y, yz + skew.x),
        Vec3::new(xz + skew.y, yz - skew.x, diagonal.z),
    )
}

pub fn about_x(angle: f32) -> Mat3 {
    let (sine, cosine) = libm::sincosf(angle);
    Mat3::from_cols(
        Vec3::X,
        Vec3::new(0.0, cosine, sine),
        Vec3::new(0.0, -sine, cosine),
    )
}

pub fn about_y(angle: f32) -> Mat3 {
    let (sine, cosine) = libm::sincosf(angle);
    Mat3::from_cols(
        Vec3::new(cosine, 0.0, -sine),
        Vec3::Y,
        Vec3::new(sine, 0.0, cosine),
    )
}

pub fn about_z(angle: f32) -> Mat3 {
    let (sine, cosine) = libm::sincosf(angle);
    Mat3::from_cols(
        Vec3::new(cosine, sine, 0.0),
        Vec3::new(-sine, cosine, 0.0),
        Vec3::Z,
    )
}

/// The point of the unit circle at that angle, counter-clockwise from +X.
pub fn unit_vector(angle: f32) -> Vec2 {
    let (sine, cosine) = libm::sincosf(angle);
    Vec2::new(cosine, sine)
}

#[cfg(test)]
#[expect(clippy::disallowed_methods, reason = "glam is the reference here")]
mod tests {
    use super::*;

    #[test]
    fn rotations_are_those_of_glam() {
        let axis = Vec3::new(1.0, -2.0, 3.0).normalize();
        for angle in [-2.5, 0.0, 0.7, 4.0] {
            for (ours, glams) in [
                (about_axis(axis, angle), Mat3::from_axis_angle(axis, angle)),
                (about_x(angle), Mat3::from_rotation_x(angle)),
                (about_y(angle), Mat3::from_rotation_y(angle)),
                (about_z(angle), Mat3::from_rotation_z(angle)),
            ] {
                assert!(ours.abs_diff_eq(glams, 1e-6), "{ours} is not {glams}");
            }
            assert!(unit_vector(angle).abs_diff_eq(Vec2::from_angle(angle), 1e-6));
        }
    }
}
