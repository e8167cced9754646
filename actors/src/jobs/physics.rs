//! Adding the physics file to a model that was made without one. Its row and its mesh stay as they
//! are.

use ugc_core::make::{self, PhysicsFile};
use ugc_core::settings::MakeSettings;
use ugc_core::supervisor::Supervisor;

use super::{Job, JobError};
use crate::game_client::GameClient;
use crate::item::{Item, Kind, State};
use crate::poller::{HashedSource, Reset, Rows};
use crate::storage::{Change, FileSet, Inspect, ReadStats, layout};
use crate::worker::{Work, WorkError};

pub async fn add(job: &Job, model_id: i64) -> Result<(), JobError> {
    let model = Kind::Model.item(model_id);
    job.check_store().await?;
    let target = job.target(model).await?;
    if !job.can_amend(&target) {
        // It may lie in the output folder of another machine, from before there was a store.
        make_all_again(job, model).await?;
        return Ok(());
    }
    let contents = job.storage().inspect.send(Inspect(model)).await?;
    if !contents.is_stored || contents.has_physics {
        return Ok(());
    }
    job.look_up_owner(model).await?;
    let source = job.read_source(model).await?.ok_or(JobError::RowIsGone)?;
    let source = HashedSource::in_background(source).await;
    let is_mesh_outdated = contents.source_md5.is_some_and(|md5| md5 != source.md5);
    if is_mesh_outdated && make_all_again(job, model).await? {
        return Ok(());
    }

    let request = MakePhysics {
        source: source.bytes,
        settings: job.settings().make.clone(),
    };
    let physics = job.run_on_worker(request).await?.output;

    let mut files = FileSet::default();
    files.add_download(layout::PHYSICS, physics.hkx);
    job.services.stored_files.fetch(model).await?;
    if let Some(mut stats) = job.storage().read_stats.send(ReadStats(model)).await? {
        stats.physics = Some(physics.stats);
        stats.notes.extend(physics.note);
        files.add_json(layout::STATS, &stats);
    }
    // If the model was evicted meanwhile, the next request has all of it made again.
    job.store(target, Change::Amend, files).await?;
    Ok(())
}

/// Returns whether the row was done, and is now pending.
pub(super) async fn make_all_again(job: &Job, model: Item) -> Result<bool, JobError> {
    let request = Reset {
        kind: model.kind,
        rows: Rows::WithIds(vec![model.id]),
        only_in: Some(State::Done),
        revives_deleted: false,
    };
    let rows_reset = job.database().reset.send(request).await??;
    Ok(rows_reset > 0)
}

struct MakePhysics {
    source: Vec<u8>,
    settings: MakeSettings,
}

impl Work for MakePhysics {
    type Output = PhysicsFile;

    fn run(
        self,
        client: &GameClient,
        supervisor: &dyn Supervisor,
    ) -> Result<PhysicsFile, WorkError> {
        Ok(make::physics(
            &client.library,
            &self.source,
            &self.settings,
            supervisor,
        )?)
    }
}
