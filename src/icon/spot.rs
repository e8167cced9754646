//! A point on a surface, and what its triangle's vertices and its texture give there.

use std::ops::{Add, Mul};

use glam::{Vec2, Vec3, Vec4};
use image::{Rgba, RgbaImage};

use super::Surface;
use crate::color::to_linear_quickly;
use crate::geometry::unit_normal;

pub struct Spot<'a> {
    pub surface: &'a Surface<'a>,
    pub vertices: [usize; 3],
    /// Of the three vertices. They sum to one.
    pub weights: Vec3,
    /// Of the side of the triangle that the camera sees.
    pub face_normal: Vec3,
}

impl Spot<'_> {
    #[inline]
    pub fn position(&self) -> Vec3 {
        self.blend(|vertex| self.surface.shape.positions[vertex])
    }

    /// The smooth normal, of unit length and on the side that the camera sees.
    #[inline]
    pub fn normal(&self) -> Vec3 {
        // Rounding has changed their lengths, which reading a stored mesh undoes. An icon must be
        // the same either way.
        let blended = self.blend(|vertex| unit_normal(self.surface.shape.normals[vertex]));
        let normal = blended.normalize_or(self.face_normal);
        if normal.dot(self.face_normal) < 0.0 {
            -normal
        } else {
            normal
        }
    }

    /// Linear, with straight alpha.
    #[inline]
    pub fn color(&self) -> Vec4 {
        let shape = self.surface.shape;
        let vertex_color = self.blend(|vertex| Vec4::from(shape.colors[vertex]));
        let mut encoded = vertex_color.truncate();
        if let Some(texture) = self.surface.texture
            && !shape.uvs.is_empty()
        {
            let uv = self.blend(|vertex| shape.uvs[vertex]);
            let texel = nearest_texel(texture, uv, self.surface.wraps);
            encoded = encoded.lerp(texel.truncate(), texel.w);
        }
        to_linear_quickly(encoded).extend(vertex_color.w)
    }

    #[inline]
    fn blend<T>(&self, value_at: impl Fn(usize) -> T) -> T
    where
        T: Add<Output = T> + Mul<f32, Output = T>,
    {
        let [a, b, c] = self.vertices;
        value_at(a) * self.weights.x + value_at(b) * self.weights.y + value_at(c) * self.weights.z
    }
}

/// Channels from 0 to 1. Supersampling does the filtering.
fn nearest_texel(texture: &RgbaImage, uv: Vec2, [wraps_u, wraps_v]: [bool; 2]) -> Vec4 {
    let column = texel_index(uv.x, texture.width(), wraps_u);
    let row = texel_index(uv.y, texture.height(), wraps_v);
    let Rgba(channels) = *texture.get_pixel(column, row);
    Vec4::from_array(channels.map(f32::from)) / 255.0
}

fn texel_index(coordinate: f32, size: u32, wraps: bool) -> u32 {
    let coordinate = if wraps {
        coordinate.rem_euclid(1.0)
    } else {
        coordinate
    };
    ((coordinate * size as f32) as u32).min(size - 1)
}
