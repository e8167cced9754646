//! Small geometric types that the formats, the mesh steps and the icon share.

mod mesh;
pub(crate) mod rotation;

use glam::{Mat3, Vec2, Vec3};

pub use mesh::{Finish, Group, Level, Mesh};
pub(crate) use mesh::{GROUPS, GroupKind, MODEL_NAME};

/// `linear * p + translation`.
///
/// It is built on glam's scalar types, whose results are the same on every CPU.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Placement {
    pub linear: Mat3,
    pub translation: Vec3,
}

impl Placement {
    pub const IDENTITY: Self = Self::at(Vec3::ZERO);

    pub const fn at(translation: Vec3) -> Self {
        Self {
            linear: Mat3::IDENTITY,
            translation,
        }
    }

    /// A zero axis means no rotation.
    pub fn from_axis_angle(axis: Vec3, degrees: f32, translation: Vec3) -> Self {
        let linear = match axis.try_normalize() {
            Some(axis) => rotation::about_axis(axis, degrees.to_radians()),
            None => Mat3::IDENTITY,
        };
        Self {
            linear,
            translation,
        }
    }

    pub fn apply(&self, point: Vec3) -> Vec3 {
        self.linear * point + self.translation
    }

    /// `inner` first, then `self`.
    pub fn after(&self, inner: &Self) -> Self {
        Self {
            linear: self.linear * inner.linear,
            translation: self.apply(inner.translation),
        }
    }

    pub fn inverse(&self) -> Self {
        let linear = self.linear.inverse();
        Self {
            linear,
            translation: -(linear * self.translation),
        }
    }

    pub fn is_finite(&self) -> bool {
        self.linear.is_finite() && self.translation.is_finite()
    }
}

/// An axis-aligned box.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bounds {
    pub min: Vec3,
    pub max: Vec3,
}

impl Bounds {
    pub const EMPTY: Self = Self {
        min: Vec3::INFINITY,
        max: Vec3::NEG_INFINITY,
    };

    pub fn of(points: impl IntoIterator<Item = Vec3>) -> Self {
        points.into_iter().fold(Self::EMPTY, Self::with)
    }

    pub fn around(boxes: impl IntoIterator<Item = Self>) -> Self {
        boxes.into_iter().fold(Self::EMPTY, Self::union)
    }

    pub fn from_centre(centre: Vec3, half: Vec3) -> Self {
        Self {
            min: centre - half,
            max: centre + half,
        }
    }

    pub fn with(self, point: Vec3) -> Self {
        Self {
            min: self.min.min(point),
            max: self.max.max(point),
        }
    }

    pub fn union(self, other: Self) -> Self {
        Self {
            min: self.min.min(other.min),
            max: self.max.max(other.max),
        }
    }

    pub fn grown(self, margin: f32) -> Self {
        Self {
            min: self.min - margin,
            max: self.max + margin,
        }
    }

    pub fn is_empty(&self) -> bool {
        self.min.x > self.max.x
    }

    pub fn contains(&self, point: Vec3) -> bool {
        point.cmpge(self.min).all() && point.cmple(self.max).all()
    }

    pub fn centre(&self) -> Vec3 {
        (self.min + self.max) * 0.5
    }

    pub fn size(&self) -> Vec3 {
        self.max - self.min
    }

    /// Ties go to X, then Y.
    pub fn longest_axis(&self) -> usize {
        self.size().max_position()
    }

    /// The bounds of this box once it is placed.
    pub fn placed(&self, placement: &Placement) -> Self {
        let centre = placement.apply(self.centre());
        let half = placement.linear.abs() * (self.size() * 0.5);
        Self::from_centre(centre, half)
    }
}

/// Triangles as one NIF shape holds them.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Shape {
    pub positions: Vec<Vec3>,
    pub normals: Vec<Vec3>,
    /// sRGB and straight alpha, 0..1.
    pub colors: Vec<[f32; 4]>,
    /// The colours before light was baked in. Empty where they are not needed or equal `colors`.
    pub unlit_colors: Vec<[f32; 4]>,
    /// Empty without a texture.
    pub uvs: Vec<Vec2>,
    /// Counter-clockwise seen from outside.
    pub triangles: Vec<[u16; 3]>,
}

impl Shape {
    /// A NIF shape stores its vertex count and its triangle count in 16 bits.
    pub const LIMIT: usize = 65_535;

    pub fn bounds(&self) -> Bounds {
        Bounds::of(self.positions.iter().copied())
    }

    pub(crate) fn colors_before_light(&self) -> &[[f32; 4]] {
        if self.unlit_colors.is_empty() {
            &self.colors
        } else {
            &self.unlit_colors
        }
    }
}

/// Labels each vertex with the lowest vertex of its patch, which is the triangles that hang
/// together by shared indices.
pub fn patch_labels(vertex_count: usize, triangles: impl Iterator<Item = [u32; 3]>) -> Vec<u32> {
    let mut parent: Vec<u32> = (0..vertex_count as u32).collect();
    for corners in triangles {
        let roots = corners.map(|vertex| find_root(&mut parent, vertex));
        let lowest = roots[0].min(roots[1]).min(roots[2]);
        for root in roots {
            parent[root as usize] = lowest;
        }
    }
    // A parent is never above its child, so one pass in order settles every label.
    for vertex in 0..vertex_count {
        parent[vertex] = parent[parent[vertex] as usize];
    }
    parent
}

/// Union-find's search, which halves the path as it goes.
#[inline]
fn find_root(parent: &mut [u32], mut vertex: u32) -> u32 {
    while parent[vertex as usize] != vertex {
        let grandparent = parent[parent[vertex as usize] as usize];
        parent[vertex as usize] = grandparent;
        vertex = grandparent;
    }
    vertex
}

/// Unit normals for a mesh that came without, weighted by the area of the faces around each vertex.
pub fn vertex_normals(positions: &[Vec3], triangles: impl Iterator<Item = [u32; 3]>) -> Vec<Vec3> {
    let mut normals = vec![Vec3::ZERO; positions.len()];
    for corners in triangles {
        let face_normal = area_normal(corners.map(|corner| positions[corner as usize]));
        for corner in corners {
            normals[corner as usize] += face_normal;
        }
    }
    for normal in &mut normals {
        *normal = normal.normalize_or(Vec3::Y);
    }
    normals
}

/// Whether each coordinate is nearer to 0 than `limit`, which NaN never is.
pub(crate) fn is_within(point: Vec3, limit: f32) -> bool {
    point.abs().cmplt(Vec3::splat(limit)).all()
}

/// The triangle's normal, as long as twice its area.
#[inline]
pub fn area_normal([a, b, c]: [Vec3; 3]) -> Vec3 {
    (b - a).cross(c - a)
}

/// Of unit length. One that is so already keeps its bits, so doing this twice changes nothing.
#[inline]
pub(crate) fn unit_normal(normal: Vec3) -> Vec3 {
    if normal.is_normalized() {
        normal
    } else {
        normal.normalize_or(Vec3::Y)
    }
}
