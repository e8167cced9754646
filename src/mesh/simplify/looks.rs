//! The normals and colours of a shape's vertices, which are averaged as the vertices merge.

use glam::{Vec3, Vec4};

use super::Weights;
use crate::geometry::Shape;

/// Keeps means defined for a vertex that is in no triangle with an area.
const MIN_WEIGHT: f32 = 1e-9;

pub struct Looks {
    /// By vertex.
    looks: Vec<Look>,
    /// By vertex: itself, or the vertex that it was merged into.
    successors: Vec<u32>,
}

#[derive(Clone, Copy)]
pub struct Look {
    /// Not of unit length once vertices have merged.
    pub normal: Vec3,
    pub color: Vec3,
    /// The area in view that the vertex stands for.
    weight: f32,
}

impl Looks {
    pub fn of(shape: &Shape) -> Self {
        let vertices = shape.normals.iter().zip(&shape.colors);
        let looks = vertices.map(|(&normal, &color)| Look {
            normal,
            color: Vec4::from(color).truncate(),
            weight: MIN_WEIGHT,
        });
        Self {
            looks: looks.collect(),
            successors: (0..shape.positions.len() as u32).collect(),
        }
    }

    #[inline]
    pub fn add_weight(&mut self, vertex: u32, weight: f32) {
        self.looks[vertex as usize].weight += weight;
    }

    /// The vertex that this one has become.
    #[inline]
    pub fn current(&self, mut vertex: u32) -> u32 {
        while self.successors[vertex as usize] != vertex {
            vertex = self.successors[vertex as usize];
        }
        vertex
    }

    #[inline]
    pub fn get(&self, vertex: u32) -> Look {
        self.looks[self.current(vertex) as usize]
    }

    /// The squared distance of two vertices' colours.
    #[inline]
    pub fn color_contrast(&self, vertices: [u32; 2]) -> f32 {
        let [a, b] = vertices.map(|vertex| self.get(vertex));
        a.color.distance_squared(b.color)
    }

    /// What taking the mean of two vertices adds to the squared error of the colour, over area.
    #[inline]
    pub fn cost_of_merging(&self, vertices: [u32; 2], weights: &Weights) -> f32 {
        let [a, b] = vertices.map(|vertex| self.get(vertex));
        let colors = a.color.distance_squared(b.color);
        let normals = a.normal.distance_squared(b.normal);
        let contrast = weights.color * colors + weights.normal * normals;
        contrast * a.weight * b.weight / (a.weight + b.weight)
    }

    #[inline]
    pub fn merge(&mut self, vertices: [u32; 2]) {
        let [kept, gone] = vertices.map(|vertex| self.current(vertex));
        if kept == gone {
            return;
        }
        let other = self.looks[gone as usize];
        let own = &mut self.looks[kept as usize];
        own.weight += other.weight;
        let share = other.weight / own.weight;
        own.normal += (other.normal - own.normal) * share;
        own.color += (other.color - own.color) * share;
        self.successors[gone as usize] = kept;
    }
}
