//! One brick's visible triangles as small shapes: placed, painted and lit.

use super::glitter::{self, Projection};
use super::occlusion::Sampler;
use super::paint::Paint;
use super::placed_patch::PlacedPatch;
use super::shades::Shades;
use super::sight::Sighting;
use super::{Brick, groups};
use crate::bricks::Library;
use crate::geometry::{Finish, GROUPS, Shape};
use crate::settings::{FinishSettings, MakeSettings};

/// What a brick has of one group, or as much of that as fits one shape.
pub struct Piece {
    /// An index into [`GROUPS`].
    pub group: usize,
    /// Transparent ones have no unlit colours, since they are never lit.
    pub shape: Shape,
}

/// A brick and its paints.
pub struct BrickLook<'a> {
    brick: &'a Brick<'a>,
    /// By surface.
    shades: Vec<Shades>,
    seed: u64,
    settings: &'a FinishSettings,
}

/// A brick's pieces while they are being filled.
struct PieceList {
    pieces: Vec<Piece>,
    /// The room that a new piece starts with.
    expected_vertices: usize,
    transparent: bool,
}

impl<'a> BrickLook<'a> {
    pub fn new(
        library: &Library,
        model_id: i64,
        brick: &'a Brick<'a>,
        settings: &'a MakeSettings,
    ) -> Self {
        let shades = (0..brick.design.surface_count).map(|surface| {
            let paint = Paint::new(library, model_id, brick, surface, settings);
            Shades::new(paint, settings.model.ao_strength)
        });
        Self {
            brick,
            shades: shades.collect(),
            seed: brick.look_seed(model_id),
            settings: &settings.finishes,
        }
    }

    /// `sightings` are in the design's order. Without a `sampler` the pieces are unlit.
    pub fn pieces(mut self, sightings: &[Sighting], mut sampler: Option<Sampler>) -> Vec<Piece> {
        let mut list = PieceList::new(self.brick, sightings.len());
        let mut placed = PlacedPatch::new(self.brick);
        let mut remaining = sightings;
        for patch in &self.brick.design.patches {
            let is_in_patch = |sighting: &&Sighting| patch.triangles.contains(&sighting.triangle());
            let visible_count = remaining.iter().take_while(is_in_patch).count();
            if visible_count == 0 {
                continue;
            }
            let (visible, later) = remaining.split_at(visible_count);
            remaining = later;
            let shades = &mut self.shades[patch.surface];
            // What glows is not shaded.
            let patch_sampler = if shades.paint.finish == Finish::Glow {
                None
            } else {
                sampler.as_mut()
            };
            placed.load(visible, patch_sampler);
            list.append(&placed, shades);
        }
        let mut pieces = list.pieces;
        for piece in &mut pieces {
            free_spare_room(&mut piece.shape);
        }
        self.add_glitter(&mut pieces);
        pieces.shrink_to_fit();
        pieces
    }

    /// Gives glitter its texture coordinates and its sparkling twin.
    fn add_glitter(&self, pieces: &mut Vec<Piece>) {
        let is_glitter = |shades: &Shades| shades.paint.finish == Finish::Glitter;
        if !self.shades.iter().any(is_glitter) {
            return;
        }
        let flecks = Projection::new(self.seed, self.settings);
        let mut twins = Vec::new();
        for piece in pieces.iter_mut() {
            if GROUPS[piece.group].finish != Finish::Glitter {
                continue;
            }
            flecks.apply(&mut piece.shape);
            if groups::is_switched_on(Finish::Sparkle, self.settings) {
                let shape = glitter::sparkling_twin(&piece.shape, self.settings);
                let group = groups::sparkle_group();
                twins.push(Piece { group, shape });
            }
        }
        pieces.extend(twins);
    }
}

impl PieceList {
    fn new(brick: &Brick, visible_triangles: usize) -> Self {
        // Bricks have about five vertices for four triangles; the rest is for rounding and splits.
        let expected_vertices = visible_triangles.min(Shape::LIMIT) / 4 * 5 + 8;
        Self {
            pieces: Vec::new(),
            expected_vertices,
            transparent: brick.transparent,
        }
    }

    /// Adds a patch to the piece of its group, starting another piece whenever one is full.
    fn append(&mut self, patch: &PlacedPatch, shades: &mut Shades) {
        let transparent = self.transparent;
        let group = groups::group_index(shades.paint.finish, transparent);
        let vertex_count = patch.vertices.len();
        let triangles = &patch.lit.triangles;
        if vertex_count <= Shape::LIMIT && triangles.len() <= Shape::LIMIT {
            let shape = self.shape_with_room(group, vertex_count, triangles.len());
            let first = shape.positions.len() as u32;
            for vertex in 0..vertex_count {
                push_vertex(shape, patch, vertex, shades, transparent);
            }
            let renumbered = |corners: &[u32; 3]| corners.map(|vertex| (first + vertex) as u16);
            shape.triangles.extend(triangles.iter().map(renumbered));
            return;
        }
        // No real design has a patch this large, so it is not worth sharing its vertices.
        for corners in triangles {
            let shape = self.shape_with_room(group, corners.len(), 1);
            let first = shape.positions.len() as u16;
            for &vertex in corners {
                push_vertex(shape, patch, vertex as usize, shades, transparent);
            }
            shape.triangles.push([first, first + 1, first + 2]);
        }
    }

    /// The group's latest piece that can take that many more, or else a new one.
    fn shape_with_room(&mut self, group: usize, vertices: usize, triangles: usize) -> &mut Shape {
        let has_room = |piece: &Piece| {
            piece.group == group
                && piece.shape.positions.len() + vertices <= Shape::LIMIT
                && piece.shape.triangles.len() + triangles <= Shape::LIMIT
        };
        let index = match self.pieces.iter().rposition(has_room) {
            Some(index) => index,
            None => self.start_piece(group),
        };
        &mut self.pieces[index].shape
    }

    /// Returns its index.
    fn start_piece(&mut self, group: usize) -> usize {
        let shape = Shape {
            positions: Vec::with_capacity(self.expected_vertices),
            normals: Vec::with_capacity(self.expected_vertices),
            colors: Vec::with_capacity(self.expected_vertices),
            ..Shape::default()
        };
        self.pieces.push(Piece { group, shape });
        self.pieces.len() - 1
    }
}

/// All of a level's pieces are in memory at once.
fn free_spare_room(shape: &mut Shape) {
    shape.positions.shrink_to_fit();
    shape.normals.shrink_to_fit();
    shape.colors.shrink_to_fit();
    shape.unlit_colors.shrink_to_fit();
    shape.triangles.shrink_to_fit();
}

#[inline]
fn push_vertex(
    shape: &mut Shape,
    patch: &PlacedPatch,
    vertex: usize,
    shades: &mut Shades,
    transparent: bool,
) {
    let color = match (patch.lit.light.get(vertex), patch.lit.glow.get(vertex)) {
        (Some(&open), Some(&glow)) => shades.lit_with_glow(open, glow),
        (Some(&open), None) => shades.lit(open),
        (None, _) => shades.unlit,
    };
    shape.positions.push(patch.vertices[vertex].position);
    shape.normals.push(patch.vertices[vertex].normal);
    shape.colors.push(color);
    if !transparent {
        shape.unlit_colors.push(shades.unlit);
    }
}
