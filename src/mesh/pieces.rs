//! One brick's visible triangles as small shapes: placed, painted and lit.

use glam::{Mat3, Vec3};

use super::glitter::{self, Projection};
use super::hidden_faces::Sighting;
use super::light_fit::LitPatch;
use super::occlusion::Sampler;
use super::paint::Paint;
use super::{Brick, Finish};
use crate::geometry::Shape;
use crate::settings::MakeSettings;

/// Light is rounded to this many steps of its square root: too fine to see, and repeats compress well.
const LIGHT_STEPS: usize = 48;
/// Positions and normals are rounded to these grids, which takes the noise of saved rotations out of their low bits.
const POSITION_GRID: f32 = 131_072.0;
const NORMAL_GRID: f32 = 16_384.0;
const UNUSED: u32 = u32::MAX;

/// A shape, and the index of the group that it belongs to.
pub type Piece = (usize, Shape);

pub struct BrickLook<'a> {
    pub brick: &'a Brick<'a>,
    /// By surface.
    pub paints: Vec<Paint>,
    pub model_id: i64,
    pub settings: &'a MakeSettings,
}

impl BrickLook<'_> {
    /// `sightings` are in the design's order. Without a `sampler` the pieces are unlit.
    pub fn pieces(&self, sightings: &[Sighting], mut sampler: Option<Sampler>) -> Vec<Piece> {
        let (design, placement) = (&*self.brick.design, &self.brick.placement);
        let (normal_matrix, mirrored) = (normal_matrix(placement.linear), self.brick.is_mirrored());
        let mut palettes: Vec<Shades> = self
            .paints
            .iter()
            .map(|paint| Shades::new(*paint, self.settings.model.ao_strength))
            .collect();
        let (mut pieces, mut patch, mut vertices) = (Vec::new(), LitPatch::default(), Vec::new());
        let mut in_patch = vec![UNUSED; design.positions.len()];
        let mut rest = sightings;
        for source in &design.patches {
            let visible = rest.split_off(
                ..rest
                    .iter()
                    .take_while(|seen| source.triangles.contains(&(seen.triangle as usize)))
                    .count(),
            );
            let Some(visible @ [_, ..]) = visible else {
                continue;
            };
            patch.clear();
            vertices.clear();
            for seen in visible {
                // Patches share no vertices, so the table never needs clearing.
                patch
                    .triangles
                    .push(design.triangles[seen.triangle as usize].map(|vertex| {
                        let vertex = vertex as usize;
                        if in_patch[vertex] == UNUSED {
                            in_patch[vertex] = vertices.len() as u32;
                            let offset = placement.linear * design.positions[vertex];
                            patch.offsets.push(offset);
                            vertices.push((
                                snap(offset + placement.translation, POSITION_GRID),
                                snap(
                                    (normal_matrix * design.normals[vertex]).normalize_or(Vec3::Y),
                                    NORMAL_GRID,
                                ),
                            ));
                        }
                        in_patch[vertex]
                    }));
            }

            let shades = &mut palettes[source.surface];
            if let Some(sampler) = sampler
                .as_mut()
                .filter(|_| shades.paint.finish != Finish::Glow)
            {
                sampler.light(&mut patch, visible);
            }
            for &[a, b] in &patch.midpoints {
                // Not snapped: the midpoint must stay on the edge that the next patch still has whole.
                let (a, b): ((Vec3, Vec3), (Vec3, Vec3)) =
                    (vertices[a as usize], vertices[b as usize]);
                vertices.push((
                    a.0.midpoint(b.0),
                    if a.1 == b.1 {
                        a.1
                    } else {
                        (a.1 + b.1).normalize_or(a.1)
                    },
                ));
            }
            if mirrored {
                patch
                    .triangles
                    .iter_mut()
                    .for_each(|corners| corners.swap(1, 2));
            }
            self.append(&mut pieces, &patch, &vertices, shades, sightings.len());
        }
        self.finish(pieces)
    }

    /// Adds a patch to the brick's piece of that group, starting another piece whenever one is full.
    fn append(
        &self,
        pieces: &mut Vec<Piece>,
        patch: &LitPatch,
        vertices: &[(Vec3, Vec3)],
        shades: &mut Shades,
        expected: usize,
    ) {
        let group = shades.paint.finish.group_index(self.brick.transparent);
        let mut push_vertex = |shape: &mut Shape, vertex: usize| {
            shape.positions.push(vertices[vertex].0);
            shape.normals.push(vertices[vertex].1);
            shape.colors.push(
                patch
                    .light
                    .get(vertex)
                    .map_or(shades.unlit, |light| shades.lit(*light)),
            );
            if !self.brick.transparent {
                shape.unlit_colors.push(shades.unlit);
            }
        };
        if vertices.len().max(patch.triangles.len()) <= Shape::LIMIT {
            let shape = piece_with_room(
                pieces,
                group,
                [vertices.len(), patch.triangles.len()],
                expected,
            );
            let first = shape.positions.len() as u32;
            (0..vertices.len()).for_each(|vertex| push_vertex(shape, vertex));
            shape.triangles.extend(
                patch
                    .triangles
                    .iter()
                    .map(|corners| corners.map(|vertex| (first + vertex) as u16)),
            );
        } else {
            // No real design has a patch this large, so it is not worth sharing its vertices.
            for corners in &patch.triangles {
                let shape = piece_with_room(pieces, group, [3, 1], expected);
                let first = shape.positions.len() as u16;
                corners
                    .iter()
                    .for_each(|&vertex| push_vertex(shape, vertex as usize));
                shape.triangles.push([first, first + 1, first + 2]);
            }
        }
    }

    /// Gives glitter its texture coordinates and its sparkling twin.
    fn finish(&self, mut pieces: Vec<Piece>) -> Vec<Piece> {
        let (settings, mut sparkles) = (&self.settings.finishes, Vec::new());
        let projection =
            |finish| Projection::new(finish, self.model_id, self.brick.index, settings);
        for (_, shape) in pieces
            .iter_mut()
            .filter(|(group, _)| super::GROUPS[*group].finish == Finish::Glitter)
        {
            projection(Finish::Glitter).apply(shape);
            if settings.shader_glitter_sparkle != 0 {
                let paint = self
                    .paints
                    .iter()
                    .find(|paint| paint.finish == Finish::Glitter)
                    .unwrap_or(&self.paints[0]);
                let mut twin = glitter::sparkling_twin(shape, paint.unlit(), settings);
                projection(Finish::Sparkle).apply(&mut twin);
                sparkles.push((Finish::Sparkle.group_index(false), twin));
            }
        }
        pieces.extend(sparkles);
        pieces
    }
}

fn piece_with_room(
    pieces: &mut Vec<Piece>,
    group: usize,
    [vertices, triangles]: [usize; 2],
    expected_triangles: usize,
) -> &mut Shape {
    let has_room = |shape: &Shape| {
        (shape.positions.len() + vertices).max(shape.triangles.len() + triangles) <= Shape::LIMIT
    };
    let index = pieces
        .iter()
        .rposition(|(own, shape)| *own == group && has_room(shape))
        .unwrap_or_else(|| {
            let room = expected_triangles.min(Shape::LIMIT) / 4 * 5 + 8;
            let (positions, normals, colors) = (
                Vec::with_capacity(room),
                Vec::with_capacity(room),
                Vec::with_capacity(room),
            );
            pieces.push((
                group,
                Shape {
                    positions,
                    normals,
                    colors,
                    ..Shape::default()
                },
            ));
            pieces.len() - 1
        });
    &mut pieces[index].1
}

fn normal_matrix(linear: Mat3) -> Mat3 {
    linear.inverse().transpose()
}

fn snap(vector: Vec3, grid: f32) -> Vec3 {
    // Adding and taking away 1.5 times 2^52 rounds to a whole number without a call, and turns -0 into 0.
    const ROUNDER: f64 = 6_755_399_441_055_744.0;
    vector.map(|value| (f64::from(value * grid) + ROUNDER - ROUNDER) as f32 / grid)
}

/// A paint in each step of light, worked out when first wanted.
struct Shades {
    paint: Paint,
    strength: f32,
    unlit: [f32; 4],
    lit: [Option<[f32; 4]>; LIGHT_STEPS + 1],
}

impl Shades {
    fn new(paint: Paint, strength: f32) -> Self {
        Self {
            paint,
            strength,
            unlit: paint.unlit(),
            lit: [None; LIGHT_STEPS + 1],
        }
    }

    fn lit(&mut self, open: f32) -> [f32; 4] {
        let step =
            ((1.0 - self.strength * (1.0 - open)).sqrt() * LIGHT_STEPS as f32 + 0.5) as usize;
        *self.lit[step].get_or_insert_with(|| {
            let root = step as f32 / LIGHT_STEPS as f32;
            self.paint.lit(root * root)
        })
    }
}
