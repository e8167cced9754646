//! One level of detail, in two steps: a survey of what is visible, which needs little memory and
//! tells how much the rest will, and then the shapes.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use super::hidden_faces;
use super::lamps::Lamps;
use super::occlusion::{Detail, Sampler};
use super::open_air::Surroundings;
use super::pieces::{BrickLook, Piece};
use super::sight::Sighting;
use super::size::Kept;
use super::{Brick, divide, merge, paint, trim};
use crate::bricks::Library;
use crate::geometry::{GROUPS, GroupKind, Shape};
use crate::rays::Scene;
use crate::settings::{MakeSettings, ModelSettings};
use crate::supervisor::{self, Cancelled, Supervisor};

/// The triangles of one level that are to be kept.
pub struct Survey<'a> {
    bricks: &'a [Brick<'a>],
    /// `None` when the settings want no rays.
    surroundings: Option<Surroundings<'a>>,
    /// By brick, and for each in its design's order.
    sightings: Vec<Vec<Sighting>>,
}

/// Transparent bricks keep all their triangles, and so do all without `remove_hidden_faces`.
pub fn survey<'a>(
    bricks: &'a [Brick<'a>],
    settings: &ModelSettings,
    supervisor: &dyn Supervisor,
) -> Result<Survey<'a>, Cancelled> {
    survey_while(bricks, settings, supervisor, &|_, _| true)
}

/// [`survey`], which tells `go_on` what each brick keeps, in any order. Once that returns false the
/// other bricks are skipped, and the result is of no use.
pub fn survey_while<'a>(
    bricks: &'a [Brick<'a>],
    settings: &ModelSettings,
    supervisor: &dyn Supervisor,
    go_on: &(dyn Fn(&Brick, Kept) -> bool + Sync),
) -> Result<Survey<'a>, Cancelled> {
    let is_given_up = AtomicBool::new(false);
    let surroundings = if settings.remove_hidden_faces || settings.bake_ao {
        Some(Surroundings::new(bricks, settings, supervisor)?)
    } else {
        None
    };
    let sightings = supervisor::map(supervisor, bricks.len(), |index| {
        if is_given_up.load(Relaxed) {
            return Vec::new();
        }
        let brick = &bricks[index];
        let sightings = if let Some(surroundings) = &surroundings
            && settings.remove_hidden_faces
            && !brick.transparent
        {
            hidden_faces::visible_triangles(brick, surroundings, settings, supervisor)
        } else {
            hidden_faces::all_triangles(brick)
        };
        if !go_on(brick, Kept::of(brick, &sightings)) {
            is_given_up.store(true, Relaxed);
        }
        sightings
    })?;
    Ok(Survey {
        bricks,
        surroundings,
        sightings,
    })
}

impl Survey<'_> {
    pub fn visible_triangles(&self) -> usize {
        self.sightings.iter().map(Vec::len).sum()
    }

    /// The level's shapes, for each of [`super::Mesh::groups`]. Only the nearest level keeps its
    /// unlit colours, and the others get coarser light.
    pub fn into_shapes(
        mut self,
        library: &Library,
        model_id: i64,
        is_nearest: bool,
        settings: &MakeSettings,
        supervisor: &dyn Supervisor,
    ) -> Result<Vec<Vec<Shape>>, Cancelled> {
        self.take_shapes(library, model_id, is_nearest, settings, supervisor)
    }

    /// The opaque bricks, if the settings want rays.
    pub(super) fn scene(&self) -> Option<&Scene<'_>> {
        let surroundings = self.surroundings.as_ref()?;
        Some(&surroundings.scene)
    }

    /// [`Survey::into_shapes`], after which only the scene is left.
    pub(super) fn take_shapes(
        &mut self,
        library: &Library,
        model_id: i64,
        is_nearest: bool,
        settings: &MakeSettings,
        supervisor: &dyn Supervisor,
    ) -> Result<Vec<Vec<Shape>>, Cancelled> {
        let detail = if is_nearest {
            Detail::Nearest
        } else {
            Detail::Farther
        };
        let pieces = self.take_pieces(library, model_id, detail, settings, supervisor)?;
        let mut shapes = Vec::new();
        for (kind, pieces) in GROUPS.iter().zip(sort_into_groups(pieces)) {
            shapes.push(gather(pieces, kind, detail, &settings.model, supervisor)?);
        }
        Ok(shapes)
    }

    /// By brick. Each brick's sightings are freed as soon as its pieces are made.
    fn take_pieces(
        &mut self,
        library: &Library,
        model_id: i64,
        detail: Detail,
        settings: &MakeSettings,
        supervisor: &dyn Supervisor,
    ) -> Result<Vec<Vec<Piece>>, Cancelled> {
        let sightings = std::mem::take(&mut self.sightings);
        let lamps = Lamps::among(self.bricks, library, settings, supervisor);
        let tasks = self.bricks.iter().zip(sightings).collect();
        supervisor::map_items(supervisor, tasks, |(brick, sightings)| {
            let model = &settings.model;
            let sampler = match &self.surroundings {
                Some(surroundings) if model.bake_ao && !brick.transparent => {
                    let kept = Kept::of(brick, &sightings);
                    let sampler =
                        Sampler::new(brick, kept, surroundings, detail, model, supervisor);
                    // A lamp's own glow outshines that of the others.
                    let is_lamp = paint::baked_glow(library, brick, settings).is_some();
                    Some(sampler.lit_by(lamps.as_ref().filter(|_| !is_lamp)))
                }
                _ => None,
            };
            BrickLook::new(library, model_id, brick, settings).pieces(&sightings, sampler)
        })
    }
}

/// For each of [`GROUPS`], its pieces in the bricks' order.
fn sort_into_groups(pieces_by_brick: Vec<Vec<Piece>>) -> Vec<Vec<Shape>> {
    let mut groups = vec![Vec::new(); GROUPS.len()];
    for piece in pieces_by_brick.into_iter().flatten() {
        groups[piece.group].push(piece.shape);
    }
    groups
}

/// Makes one group's shapes of its pieces.
fn gather(
    pieces: Vec<Shape>,
    kind: &GroupKind,
    detail: Detail,
    settings: &ModelSettings,
    supervisor: &dyn Supervisor,
) -> Result<Vec<Shape>, Cancelled> {
    // The client sorts whole shapes, so glass blends in the right order only with a shape for each
    // brick. From afar that order hardly shows, and each shape is a draw call.
    if kind.transparent && detail == Detail::Nearest && !settings.combine_transparent {
        return Ok(pieces);
    }
    supervisor::map_items(supervisor, divide::divide(pieces, supervisor), |set| {
        let mut shape = divide::join(&set);
        drop(set);
        if !kind.transparent && shape.uvs.is_empty() {
            merge::merge_rectangles(&mut shape);
            if settings.remove_hidden_faces && detail == Detail::Nearest {
                shape = trim::trim(&shape, supervisor);
            }
        }
        if detail != Detail::Nearest {
            shape.unlit_colors = Vec::new();
        }
        shape
    })
}
