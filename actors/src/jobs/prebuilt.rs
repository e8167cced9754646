//! The files of a prebuilt model, from the LXFML that the client has for it. They are made once,
//! however many properties show it, and only our own pages use them.

use std::sync::Arc;

use ugc_core::make::{BASE_JOB_BYTES, MakeError, UnlitForm};
use ugc_core::property::{Catalog, NoBricks};
use ugc_core::settings::MakeSettings;
use ugc_core::supervisor::Supervisor;

use super::model::MakeModel;
use super::{Blame, Job, JobError};
use crate::game_client::GameClient;
use crate::item::Folder;
use crate::poller::{HashedSource, ReadRecordedWeight, RecordWeight};
use crate::storage::{Change, FileSet, StoredFiles};
use crate::worker::{Work, WorkError};

/// Does nothing if its files are stored and up to date.
pub async fn make(job: &Job, lot: i64) -> Result<(), JobError> {
    let folder = Folder::Prebuilt(lot);
    let target = job.target(folder).await?;
    let database = job.database();
    let weight = database
        .read_recorded_weight
        .send(ReadRecordedWeight(folder))
        .await??;
    let mut settings = job.settings().make.clone();
    settings.model.make_physics = false;
    let request = MakePrebuilt {
        lot,
        settings,
        stored_files: job.services.stored_files.clone(),
        is_weighed: weight.is_some(),
    };
    let files = match job.run_on_worker(request).await {
        Ok(done) => done.output,
        Err(error) if error.blame() == Blame::Item => {
            // The pages of its properties say so.
            tracing::debug!("{folder} cannot be made: {error}");
            let problem = error.to_string();
            return Ok(database
                .record_weight
                .send(RecordWeight::Failed { lot, problem })
                .await??);
        }
        Err(error) => return Err(error),
    };
    let Some(files) = files else {
        return Ok(());
    };
    let weighed = files.weigh();
    job.store(target, Change::Replace, files).await?;
    if let Some(mut weighed) = weighed {
        weighed.weight.download_bytes = 0;
        database
            .record_weight
            .send(RecordWeight::Made { lot, weighed })
            .await??;
    }
    tracing::debug!("Made {folder}");
    Ok(())
}

struct MakePrebuilt {
    lot: i64,
    settings: MakeSettings,
    stored_files: StoredFiles,
    is_weighed: bool,
}

impl Work for MakePrebuilt {
    type Output = Option<FileSet>;

    fn run(
        self,
        client: &GameClient,
        supervisor: &dyn Supervisor,
    ) -> Result<Option<FileSet>, WorkError> {
        let source = HashedSource::new(lxfml(client, self.lot, supervisor)?);
        let stored = self.stored_files.recipes(Folder::Prebuilt(self.lot));
        let is_up_to_date = stored.source_md5.as_ref() == Some(&source.md5)
            && stored.mesh == Some(self.settings.mesh_recipe());
        if is_up_to_date && self.is_weighed {
            return Ok(None);
        }
        let request = MakeModel {
            id: self.lot,
            source,
            settings: self.settings,
            unlit_form: UnlitForm::Delta,
        };
        Ok(Some(request.run(client, supervisor)?.files))
    }
}

pub(super) fn lxfml(
    client: &GameClient,
    lot: i64,
    supervisor: &dyn Supervisor,
) -> Result<Vec<u8>, MakeError> {
    let catalog = catalog(client, supervisor)?;
    let found = match u32::try_from(lot) {
        Ok(lot) => catalog.lxfml(client.library.client(), lot),
        Err(_) => Err(NoBricks::UnknownLot),
    };
    found.map_err(|error| match error {
        NoBricks::Client(error) => error.into(),
        other => MakeError::Input(other.to_string()),
    })
}

/// A client without its database still serves brick-built models, so that is no fault of the
/// machine here.
pub(super) fn catalog(
    client: &GameClient,
    supervisor: &dyn Supervisor,
) -> Result<Arc<Catalog>, MakeError> {
    if let Some(bytes) = client.bytes_to_load_property_catalog() {
        supervisor.reserve_memory_for_step(BASE_JOB_BYTES + bytes)?;
    }
    let catalog = client.property_catalog();
    catalog.map_err(|error| MakeError::Input(error.to_string()))
}
