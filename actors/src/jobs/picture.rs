//! The picture of a property, from the meshes that are stored. It never has a model made.

use std::cmp::Reverse;

use ugc_core::formats::{glb, png};
use ugc_core::make::MakeError;
use ugc_core::property::{Plot, Stage};
use ugc_core::supervisor::{Cancelled, Supervisor};

use super::holding::Holding;
use super::{Blame, Job, JobError, prebuilt, stored_mesh};
use crate::game_client::GameClient;
use crate::item::Folder;
use crate::platform::blocking;
use crate::poller::{ReadContents, SetDrawnKey};
use crate::property::{Contents, Layout, MeshUse};
use crate::storage::{Change, FileSet, StoredFiles};
use crate::worker::{Work, WorkError};

/// Does nothing if the stored picture is up to date.
pub async fn draw(job: &Job, property_id: i64) -> Result<(), JobError> {
    let database = job.database();
    let Some(contents) = database
        .read_contents
        .send(ReadContents(property_id))
        .await??
    else {
        return Ok(());
    };
    job.control
        .owner_name
        .get_or_init(|| contents.property.owner_name.clone());
    let set_drawn_key = |key| {
        database
            .set_drawn_key
            .send(SetDrawnKey { property_id, key })
    };
    // First, so that a picture which kills the process is not tried for ever.
    set_drawn_key(Some(contents.sums().picture_key)).await??;
    let result = draw_and_store(job, contents).await;
    if let Err(error) = &result
        && matches!(error.blame(), Blame::Machine | Blame::Nobody)
    {
        set_drawn_key(None).await??;
    }
    result
}

async fn draw_and_store(job: &Job, contents: Contents) -> Result<(), JobError> {
    let folder = Folder::Picture(contents.property.id);
    let recipe = contents.sums().picture_recipe();
    let target = job.target(folder).await?;
    let stored_files = job.services.stored_files.clone();
    let stored_recipe = blocking::run(move || stored_files.recipes(folder).icon).await;
    if stored_recipe.as_ref() == Some(&recipe) {
        return Ok(());
    }
    job.check_store().await?;
    let request = DrawPicture {
        contents,
        stored_files: job.services.stored_files.clone(),
    };
    let done = job.run_on_worker(request).await?;
    let Picture { png, ground } = done.output;
    let files = FileSet::of_picture(png, ground, recipe);
    job.store(target, Change::Replace, files).await?;
    tracing::debug!(
        "Drew {folder} in {} ms of CPU time",
        done.cpu_time.as_millis()
    );
    Ok(())
}

struct DrawPicture {
    contents: Contents,
    stored_files: StoredFiles,
}

struct Picture {
    png: Vec<u8>,
    /// As a GLB file, for the 3D view, which has no client to ask.
    ground: Option<Vec<u8>>,
}

impl Work for DrawPicture {
    type Output = Picture;

    fn run(self, client: &GameClient, supervisor: &dyn Supervisor) -> Result<Picture, WorkError> {
        let plot = plot_of(client, self.contents.property.zone, supervisor)?;
        let layout = Layout::of(&self.contents.placed);
        let mut meshes = Vec::new();
        for mesh in &layout.meshes {
            supervisor.checkpoint()?;
            let size = self.stored_files.mesh_size(mesh.folder);
            meshes.push((mesh, size.unwrap_or(0)));
        }
        // The largest comes first, since a job may only lower its reservation.
        meshes.sort_by_key(|&(_, size)| Reverse(size));

        let mut stage = new_stage(&meshes, &self.contents);
        let supervisor = &Holding {
            supervisor,
            bytes: stage.memory_bytes(),
        };
        let mut marked = layout.lost.clone();
        for (mesh, size) in meshes {
            match self.add_stored(&mut stage, mesh, size, supervisor) {
                Ok(()) => {}
                Err(WorkError::Make(MakeError::Cancelled(cancelled))) => {
                    return Err(cancelled.into());
                }
                Err(error @ WorkError::Store(_)) => return Err(error),
                // The scrub finds and reports a mesh that is damaged.
                Err(_) => marked.extend(&mesh.copies),
            }
        }
        for copy in marked {
            stage.add_marker(copy.marker);
        }
        Ok(Picture {
            png: png::write_compact(&stage.draw(plot.as_ref(), supervisor)?),
            ground: plot.map(|plot| glb::write(&plot.ground())),
        })
    }
}

impl DrawPicture {
    fn add_stored(
        &self,
        stage: &mut Stage,
        mesh: &MeshUse,
        size: u64,
        supervisor: &dyn Supervisor,
    ) -> Result<(), WorkError> {
        let nif = stored_mesh::read_from(&self.stored_files, mesh.folder, supervisor)?;
        Ok(stage.add_model(&nif, size, &mesh.placements(), supervisor)?)
    }
}

/// For meshes of these sizes.
pub(super) fn new_stage(meshes: &[(&MeshUse, u64)], contents: &Contents) -> Stage {
    let sizes = meshes
        .iter()
        .map(|(mesh, size)| size * mesh.copies.len() as u64);
    Stage::new(sizes.sum(), contents.placed.len())
}

/// `None` if the client has none for the zone, or has no database.
pub(super) fn plot_of(
    client: &GameClient,
    zone: i64,
    supervisor: &dyn Supervisor,
) -> Result<Option<Plot>, Cancelled> {
    match prebuilt::catalog(client, supervisor) {
        Ok(catalog) => Ok(catalog.plot(zone).cloned()),
        Err(MakeError::Cancelled(cancelled)) => Err(cancelled),
        Err(_) => Ok(None),
    }
}
