//! From a model's parts to its finished mesh and its physics file: the pipeline, as a list of verbs.

use super::Download;
use super::forecast::{Forecast, Product};
use super::job::Job;
use crate::errors::MakeError;
use crate::formats::lxfml::ReadModel;
use crate::mesh::{self, Assembly, Built, Mesh};
use crate::stats::{BudgetStats, LevelStats, SettingsUsed, Stats, Timings};

const STATS_VERSION: u32 = 1;

pub struct Baked {
    pub mesh: Mesh,
    pub hkx: Option<Download>,
    /// Without the times of the steps that follow.
    pub stats: Stats,
}

/// The job's reservation then covers the writing of all of a model's files too.
pub fn bake(
    job: &Job,
    read: &ReadModel,
    model_id: i64,
    mut ms: Timings,
) -> Result<Baked, MakeError> {
    let settings = job.settings;
    let mut levels = ms.build.time(|| job.place_levels(read))?;
    let mut notes = [read.notes.as_slice(), &levels[0].notes].concat();
    let mut boxes = 0;
    if settings.model.make_physics {
        match job.count_boxes(&levels[0].bricks) {
            Ok(count) => boxes = count,
            // The mesh is of use without it.
            Err(MakeError::Input(reason)) => notes.push(reason),
            Err(error) => return Err(error),
        }
    }
    ms.build.time(|| job.check_crowding(&levels[0]))?;
    let mut forecast = Forecast::new(job, &levels, Product::Files { boxes })?;
    job.reservation.for_the_rest(forecast.peak_bytes())?;

    ms.build.time(|| job.bend(&mut levels))?;
    notes.extend(levels[0].note_on_straight_flex_parts());
    if levels[0].bricks.iter().any(|brick| brick.bent) {
        ms.build.time(|| job.check_crowding(&levels[0]))?;
    }
    let surveys = ms
        .hidden_surfaces
        .time(|| job.find_visible_faces(&levels, &mut forecast))?;
    let Built {
        mesh,
        triangles_over_budget,
    } = ms
        .ambient_occlusion
        .time(|| job.build_mesh(surveys, model_id))?;
    let mut physics = None;
    if boxes > 0 {
        let file = ms.physics.time(|| job.physics(&levels[0].bricks))?;
        notes.extend(file.note.clone());
        physics = Some(file);
    }
    let lods = level_stats(&mesh, &levels);
    let budget =
        triangles_over_budget.map(|before| BudgetStats::new(before, &lods[0], &settings.model));
    notes.extend(budget.as_ref().map(BudgetStats::note));

    let stats = Stats {
        version: STATS_VERSION,
        bricks: read.model.parts.len(),
        whole_bricks: read.whole_bricks,
        missing_designs: levels[0].missing_designs.clone(),
        unknown_colors: mesh::unknown_colors(job.library, &levels[0].bricks, &settings.model),
        lods,
        budget,
        physics: physics.as_ref().map(|physics| physics.stats),
        ms,
        settings: SettingsUsed::new(&settings.model),
        notes,
    };
    Ok(Baked {
        mesh,
        hkx: physics.map(|physics| physics.hkx),
        stats,
    })
}

/// A simplified level is counted against the bricks of the last level that was made from bricks.
fn level_stats(mesh: &Mesh, assemblies: &[Assembly]) -> Vec<LevelStats> {
    let mut stats = Vec::new();
    for index in 0..mesh.levels.len() {
        let source = &assemblies[index.min(assemblies.len() - 1)];
        stats.push(LevelStats::new(mesh, index, &source.bricks));
    }
    stats
}
