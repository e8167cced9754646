//! All of a mesh's levels: those that are made from bricks, and those simplified from the last.

use super::far_levels::{Source, far_levels};
use super::level::Survey;
use super::{budget, glitter, groups};
use crate::bricks::Library;
use crate::geometry::Mesh;
use crate::settings::{LodSource, MakeSettings, ModelSettings};
use crate::supervisor::{Cancelled, Supervisor};

/// The client has no bricks for level 3.
const COARSEST_LEVEL_OF_CLIENT: u8 = 2;

pub struct Built {
    pub mesh: Mesh,
    /// What the nearest level had at first, if that was more than `max_mesh_triangles`.
    pub triangles_over_budget: Option<usize>,
}

/// The numbers of the levels that need a [`Survey`]. The first always does.
pub fn levels_from_bricks(settings: &ModelSettings) -> &[u8] {
    let count = match settings.lod_source {
        LodSource::Simplified => 1,
        LodSource::Client => {
            let in_client = |level: &u8| *level <= COARSEST_LEVEL_OF_CLIENT;
            settings.lods.partition_point(in_client).max(1)
        }
    };
    &settings.lods[..count]
}

/// `surveys` are those of [`levels_from_bricks`].
pub fn build(
    surveys: Vec<Survey>,
    library: &Library,
    model_id: i64,
    settings: &MakeSettings,
    supervisor: &dyn Supervisor,
) -> Result<Built, Cancelled> {
    let finishes = &settings.finishes;
    let mut mesh = Mesh::new(settings);
    let mut surveys = surveys.into_iter();
    let mut survey = surveys.next().expect("there is always a first level");

    let mut nearest = survey.take_shapes(library, model_id, true, settings, supervisor)?;
    let triangles = budget::triangle_count(&nearest);
    let max_triangles = settings.model.max_mesh_triangles as usize;
    let is_over_budget = max_triangles != 0 && triangles > max_triangles;
    if is_over_budget {
        nearest = budget::fit_budget(nearest, max_triangles, finishes, supervisor)?;
    }
    let mut made = vec![nearest];

    // The client's bricks would make a far level dearer than a nearest one that was cut down.
    if !is_over_budget {
        for (next, level) in surveys.zip(&mesh.levels[1..]) {
            survey = next;
            let mut shapes = survey.take_shapes(library, model_id, false, settings, supervisor)?;
            if !glitter::sparkles_show(level, finishes) {
                shapes[groups::sparkle_group()].clear();
            }
            made.push(shapes);
        }
    }

    let source = Source {
        nearest: &made[0],
        finer: &made[made.len() - 1],
        scene: survey.scene(),
    };
    let simplified = far_levels(&source, &mesh.levels[made.len()..], finishes, supervisor)?;
    for shapes in made.into_iter().chain(simplified) {
        mesh.add_level(shapes, finishes);
    }
    Ok(Built {
        mesh,
        triangles_over_budget: is_over_budget.then_some(triangles),
    })
}
