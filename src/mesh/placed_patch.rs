//! The visible triangles of one of a brick's patches, with their vertices in model space.

use glam::{Mat3, Vec3};

use super::Brick;
use super::lit_patch::LitPatch;
use super::occlusion::Sampler;
use super::rounding::{NEAR_NORMAL_STEPS, NEAR_POSITION_STEPS, snap};
use super::sight::Sighting;
use crate::bricks::Design;
use crate::geometry::Placement;

const NOT_PLACED: u32 = u32::MAX;

#[derive(Clone, Copy)]
pub struct Vertex {
    pub position: Vec3,
    pub normal: Vec3,
}

/// Holds each of one brick's patches in turn, and reuses its allocations.
pub struct PlacedPatch<'a> {
    pub vertices: Vec<Vertex>,
    /// The triangles, and the light of `vertices` if they have any.
    pub lit: LitPatch,
    design: &'a Design,
    placement: Placement,
    normal_matrix: Mat3,
    mirrored: bool,
    /// Each of the design's vertices' index in its patch. Patches share no vertices, so the table
    /// never needs clearing.
    index_in_patch: Vec<u32>,
}

impl<'a> PlacedPatch<'a> {
    pub fn new(brick: &'a Brick) -> Self {
        Self {
            vertices: Vec::new(),
            lit: LitPatch::default(),
            design: &brick.design,
            placement: brick.placement,
            normal_matrix: brick.placement.linear.inverse().transpose(),
            mirrored: brick.is_mirrored(),
            index_in_patch: vec![NOT_PLACED; brick.design.positions.len()],
        }
    }

    /// Becomes the triangles of `sightings`, which are all of one patch that has not been loaded
    /// before. They end up counter-clockwise from outside, and lit if there is a `sampler`.
    pub fn load(&mut self, sightings: &[Sighting], sampler: Option<&mut Sampler>) {
        self.vertices.clear();
        self.lit.clear();
        for sighting in sightings {
            let mut corners = self.design.triangles[sighting.triangle()];
            for vertex in &mut corners {
                *vertex = self.place_once(*vertex as usize);
            }
            self.lit.triangles.push(corners);
        }
        if let Some(sampler) = sampler {
            sampler.light(&mut self.lit, sightings);
            self.add_midpoints();
        }
        if self.mirrored {
            for corners in &mut self.lit.triangles {
                corners.swap(1, 2);
            }
        }
    }

    /// The index in the patch of one of the design's vertices.
    #[inline]
    fn place_once(&mut self, vertex: usize) -> u32 {
        if self.index_in_patch[vertex] == NOT_PLACED {
            self.index_in_patch[vertex] = self.vertices.len() as u32;
            let offset = self.placement.linear * self.design.positions[vertex];
            let normal = self.normal_matrix * self.design.normals[vertex];
            self.lit.offsets.push(offset);
            self.vertices.push(Vertex {
                position: snap(offset + self.placement.translation, NEAR_POSITION_STEPS),
                normal: snap(normal.normalize_or(Vec3::Y), NEAR_NORMAL_STEPS),
            });
        }
        self.index_in_patch[vertex]
    }

    /// They are not snapped: a midpoint must stay on the edge that the next patch still has whole.
    fn add_midpoints(&mut self) {
        for ends in &self.lit.midpoints {
            let [a, b] = ends.map(|vertex| self.vertices[vertex as usize]);
            let normal = if a.normal == b.normal {
                a.normal
            } else {
                (a.normal + b.normal).normalize_or(a.normal)
            };
            let position = a.position.midpoint(b.position);
            self.vertices.push(Vertex { position, normal });
        }
    }
}
