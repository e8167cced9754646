//! What it costs to move a point, as a quadratic form of the move (Garland and Heckbert, 1997).
//!
//! A form is kept about the point's best position, so it has no linear or constant part, and single
//! precision holds however far from the origin the point is.

use std::ops::{Add, AddAssign};

use glam::Vec3;

/// A symmetric matrix.
#[derive(Clone, Copy, Default)]
pub struct Quadric {
    diagonal: Vec3,
    /// The entries YZ, ZX and XY.
    mixed: Vec3,
}

impl Quadric {
    /// `weight` times the square of the move along `direction`, in lengths of that.
    #[inline]
    pub fn along(direction: Vec3, weight: f32) -> Self {
        let Vec3 { x, y, z } = direction;
        Self {
            diagonal: direction * direction * weight,
            mixed: Vec3::new(y * z, z * x, x * y) * weight,
        }
    }

    /// Adds a share of its weight in every direction, so that each move costs something.
    #[inline]
    pub fn stiffened(self, share: f32) -> Self {
        Self {
            diagonal: self.diagonal + self.diagonal.element_sum() * share,
            mixed: self.mixed,
        }
    }

    #[inline]
    pub fn cost(&self, shift: Vec3) -> f32 {
        shift.dot(self.times(shift))
    }

    #[inline]
    pub fn times(&self, vector: Vec3) -> Vec3 {
        let Vec3 { x, y, z } = vector;
        let mixed = self.mixed;
        let first = Vec3::new(mixed.z * y, mixed.z * x, mixed.y * x);
        let second = Vec3::new(mixed.y * z, mixed.x * z, mixed.x * y);
        self.diagonal * vector + first + second
    }

    /// The vector that [`Quadric::times`] takes to `product`, or zero if there is no telling.
    #[inline]
    pub fn solve(&self, product: Vec3) -> Vec3 {
        let Vec3 {
            x: xx,
            y: yy,
            z: zz,
        } = self.diagonal;
        let Vec3 {
            x: yz,
            y: zx,
            z: xy,
        } = self.mixed;
        let cofactors = Self {
            diagonal: Vec3::new(yy * zz - yz * yz, zz * xx - zx * zx, xx * yy - xy * xy),
            mixed: Vec3::new(zx * xy - xx * yz, xy * yz - yy * zx, yz * zx - zz * xy),
        };
        let determinant =
            xx * cofactors.diagonal.x + xy * cofactors.mixed.z + zx * cofactors.mixed.y;
        if determinant > f32::MIN_POSITIVE {
            cofactors.times(product) / determinant
        } else {
            Vec3::ZERO
        }
    }
}

impl Add for Quadric {
    type Output = Self;

    #[inline]
    fn add(self, other: Self) -> Self {
        Self {
            diagonal: self.diagonal + other.diagonal,
            mixed: self.mixed + other.mixed,
        }
    }
}

impl AddAssign for Quadric {
    #[inline]
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}
