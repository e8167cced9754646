//! The boxes that a tree is built from.

use glam::Vec3A;

use crate::geometry::Bounds;

/// [`Bounds`] in vector registers, since building a tree is mostly taking unions.
#[derive(Clone, Copy)]
pub struct Extent {
    pub min: Vec3A,
    pub max: Vec3A,
}

/// One of the caller's boxes.
pub struct Item {
    pub extent: Extent,
    /// Its position among those that the caller gave.
    pub index: u32,
}

impl Extent {
    pub const EMPTY: Self = Self {
        min: Vec3A::INFINITY,
        max: Vec3A::NEG_INFINITY,
    };

    pub fn of(bounds: Bounds) -> Self {
        Self {
            min: bounds.min.into(),
            max: bounds.max.into(),
        }
    }

    pub fn at(point: Vec3A) -> Self {
        Self {
            min: point,
            max: point,
        }
    }

    pub fn union(self, other: Self) -> Self {
        Self {
            min: self.min.min(other.min),
            max: self.max.max(other.max),
        }
    }

    pub fn size(self) -> Vec3A {
        self.max - self.min
    }

    /// In proportion to the chance that a ray meets the box.
    pub fn half_area(self) -> f32 {
        let [x, y, z] = self.size().to_array();
        x * y + y * z + z * x
    }

    /// Centres are only compared with each other, so they need no halving.
    pub fn doubled_centre(self) -> Vec3A {
        self.min + self.max
    }
}
