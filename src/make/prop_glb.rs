//! A prop's GLB. It is the NIF's nearest level, unless that has lost something that the GLB keeps:
//! the model's groups, or metal whose shader is switched off for the game's sake.

use std::mem;

use super::job::Job;
use super::prop::{MODEL_ID, write_nif};
use crate::errors::MakeError;
use crate::formats::glb::{self, Branch, Extras};
use crate::formats::lxfml::{Groups, ReadModel};
use crate::formats::nif;
use crate::geometry::{Finish, MODEL_NAME};
use crate::mesh::{self, Brick};
use crate::settings::{FinishSettings, MakeSettings};

const NEAREST_LEVEL: usize = 0;
/// The node of the whole model, which also holds the bricks that are in no group.
const ROOT: usize = 0;

/// `grouped_source` is the model's LXFML, if its groups are wanted.
pub fn write(
    job: &Job,
    read: &ReadModel,
    nif: &[u8],
    name: &str,
    grouped_source: Option<&[u8]>,
    notes: &mut Vec<String>,
) -> Result<Vec<u8>, MakeError> {
    let max_bytes = job.settings.limits.max_lxfml_bytes();
    let groups = grouped_source.map(|source| Groups::read(source, max_bytes));
    let mut groups = groups.transpose()?;
    if groups.take_if(|groups| groups.list.is_empty()).is_some() {
        notes.push("the LXFML has no groups, so the GLB has one node".into());
    }
    if let Some(count @ 1..) = groups.as_ref().map(|groups| groups.dangling_references) {
        notes.push(format!("members of groups that the model lacks: {count}"));
    }
    let scenes = scenes_of_nodes(job, read, nif, groups.as_ref())?;

    let mut branches = vec![Branch {
        name,
        parent: None,
        meshes: &scenes[ROOT].meshes,
    }];
    for (index, group) in groups.iter().flat_map(|groups| &groups.list).enumerate() {
        branches.push(Branch {
            name: &group.name,
            parent: Some(node_of(group.parent)),
            meshes: &scenes[node_of(Some(index))].meshes,
        });
    }
    Ok(glb::write_tree(
        &branches,
        Extras::default(),
        &job.reservation,
    )?)
}

fn node_of(group: Option<usize>) -> usize {
    group.map_or(ROOT, |index| index + 1)
}

/// Each group is made as if it stood alone, so that moving or hiding one leaves no holes and no
/// shadows in the others.
fn scenes_of_nodes(
    job: &Job,
    read: &ReadModel,
    nif: &[u8],
    groups: Option<&Groups>,
) -> Result<Vec<nif::Scene>, MakeError> {
    let mut settings = with_metal(job.settings);
    settings.model.lods.truncate(1);
    let mut levels = Job::new(job.library, &settings, &job.reservation).place_levels(read)?;
    let has_lost_metal = levels[0].bricks.iter().any(|brick| {
        let has = |finish, finishes| mesh::has_finish(job.library, brick, finish, finishes);
        let is_lost =
            |finish| has(finish, &settings.finishes) && !has(finish, &job.settings.finishes);
        is_lost(Finish::Metal) || is_lost(Finish::Brushed)
    });
    if groups.is_none() && !has_lost_metal {
        return Ok(vec![nif::read_pausing(
            nif,
            NEAREST_LEVEL,
            &job.reservation,
        )?]);
    }

    job.bend(&mut levels)?;
    let bricks = mem::take(&mut levels[0].bricks);
    let all_triangles = triangles_of(&bricks);
    let mut bricks_by_node: Vec<Vec<Brick>> = Vec::new();
    bricks_by_node.resize_with(1 + groups.map_or(0, |groups| groups.list.len()), Vec::new);
    for brick in bricks {
        let group = groups.and_then(|groups| groups.group_of(read.elements[brick.index]));
        bricks_by_node[node_of(group)].push(brick);
    }
    // Only the lowest group would stand on the ground.
    settings.model.hsr_ground_plane &= groups.is_none();

    let budget = u64::from(settings.model.max_mesh_triangles);
    let mut scenes = Vec::new();
    for bricks in bricks_by_node {
        let share_of_budget = (budget * triangles_of(&bricks)).div_ceil(all_triangles);
        settings.model.max_mesh_triangles = share_of_budget as u32;
        scenes.push(scene_of(
            &bricks,
            &Job::new(job.library, &settings, &job.reservation),
        )?);
    }
    Ok(scenes)
}

fn with_metal(settings: &MakeSettings) -> MakeSettings {
    let usual = FinishSettings::default();
    let mut settings = settings.clone();
    settings.finishes.shader_metal = usual.shader_metal;
    settings.finishes.shader_brushed = usual.shader_brushed;
    settings
}

fn triangles_of(bricks: &[Brick]) -> u64 {
    bricks
        .iter()
        .map(|brick| brick.design.triangles.len() as u64)
        .sum()
}

fn scene_of(bricks: &[Brick], job: &Job) -> Result<nif::Scene, MakeError> {
    if bricks.is_empty() {
        return Ok(nif::Scene::default());
    }
    let supervisor = &job.reservation;
    let survey = mesh::survey(bricks, &job.settings.model, supervisor)?;
    let mut mesh = job.build_mesh(vec![survey], MODEL_ID)?.mesh;
    let nif = write_nif(&mut mesh, MODEL_NAME, supervisor);
    Ok(nif::read_pausing(&nif, NEAREST_LEVEL, supervisor)?)
}
