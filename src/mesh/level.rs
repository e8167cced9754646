//! One level of detail, in two steps: a survey of what is visible, which needs little memory and tells how much the
//! rest will, and then the shapes.

use glam::Vec2;

use super::hidden_faces::{self, Sighting};
use super::occlusion::Sampler;
use super::open_air::OpenAir;
use super::pieces::BrickLook;
use super::{Brick, GROUPS, divide, merge, paint};
use crate::bricks::Library;
use crate::geometry::{Bounds, GroupKind, Shape};
use crate::random::mix;
use crate::rays::Scene;
use crate::settings::{MakeSettings, ModelSettings};
use crate::supervisor::{self, Cancelled, Supervisor};

/// The values of `hsr_resolution` and `ao_samples` that mean our own effort.
const DEFAULT_HSR_RESOLUTION: f32 = 1024.0;
const DEFAULT_AO_SAMPLES: f32 = 64.0;

pub struct Survey<'a> {
    bricks: &'a [Brick<'a>],
    /// Of the opaque bricks; transparent ones hide and shade nothing. `None` when no rays are wanted.
    surroundings: Option<(Scene<'a>, OpenAir)>,
    /// By brick.
    sightings: Vec<Vec<Sighting>>,
}

pub fn survey<'a>(
    bricks: &'a [Brick<'a>],
    settings: &ModelSettings,
    supervisor: &dyn Supervisor,
) -> Result<Survey<'a>, Cancelled> {
    let mut surroundings = None;
    if settings.remove_hidden_faces || settings.bake_ao {
        let opaque: Vec<&Brick> = bricks.iter().filter(|brick| !brick.transparent).collect();
        let trees = supervisor::map(supervisor, opaque.len(), |index| {
            &opaque[index].design.traceable().tree
        })?;
        let scene = Scene::new(
            trees
                .into_iter()
                .zip(opaque.iter().map(|brick| brick.placement)),
        );
        // The game saves a model where it stands, so its ground is under its lowest brick and not at zero.
        let floor = settings
            .hsr_ground_plane
            .then(|| Bounds::around(bricks.iter().map(Brick::bounds)).min.y);
        let air = OpenAir::new(&opaque, &scene, floor, supervisor)?;
        surroundings = Some((scene, air));
    }
    let effort = settings.hsr_resolution as f32 / DEFAULT_HSR_RESOLUTION;
    let sightings = supervisor::map(supervisor, bricks.len(), |index| {
        match (&bricks[index], &surroundings) {
            (brick, Some((scene, air))) if settings.remove_hidden_faces && !brick.transparent => {
                hidden_faces::visible_triangles(brick, scene, air, effort, supervisor)
            }
            (brick, _) => (0..brick.design.triangles.len())
                .map(|triangle| Sighting::new(triangle, Vec2::splat(1.0 / 3.0)))
                .collect(),
        }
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

    /// The level's shapes by group. Only the nearest level keeps its unlit colours.
    pub fn into_shapes(
        self,
        library: &Library,
        model_id: i64,
        is_nearest: bool,
        settings: &MakeSettings,
        supervisor: &dyn Supervisor,
    ) -> Result<Vec<Vec<Shape>>, Cancelled> {
        let Self {
            bricks,
            surroundings,
            sightings,
        } = self;
        let pieces = supervisor::map_items(
            supervisor,
            bricks.iter().zip(sightings).collect(),
            |(brick, sightings)| {
                let paints = (0..brick.design.surface_count)
                    .map(|surface| paint::paint(library, model_id, brick, surface, settings))
                    .collect();
                let sampler = surroundings
                    .as_ref()
                    .filter(|_| settings.model.bake_ao && !brick.transparent)
                    .map(|(scene, air)| Sampler {
                        scene,
                        air,
                        supervisor,
                        anchor: brick.placement.translation,
                        mirrored: brick.is_mirrored(),
                        reach: settings.model.ao_distance,
                        effort: settings.model.ao_samples as f32 / DEFAULT_AO_SAMPLES,
                        coarseness: if is_nearest { 1.0 } else { 4.0 },
                        sequence: mix(brick.index as u64) as u32 >> 8,
                    });
                BrickLook {
                    brick,
                    paints,
                    model_id,
                    settings,
                }
                .pieces(&sightings, sampler)
            },
        )?;

        let mut groups = vec![Vec::new(); GROUPS.len()];
        pieces
            .into_iter()
            .flatten()
            .for_each(|(group, piece)| groups[group].push(piece));
        let finish = |(pieces, GroupKind { transparent, .. }): (Vec<Shape>, GroupKind)| {
            // The client sorts whole shapes, so glass blends in the right order only with a shape for each brick.
            if transparent && !settings.model.combine_transparent {
                return Ok(pieces);
            }
            supervisor::map_items(supervisor, divide::divide(pieces), |set| {
                let mut shape = divide::join(set);
                if !transparent && shape.uvs.is_empty() {
                    merge::merge_rectangles(&mut shape);
                }
                if !is_nearest {
                    shape.unlit_colors = Vec::new();
                }
                shape
            })
        };
        groups.into_iter().zip(GROUPS).map(finish).collect()
    }
}
