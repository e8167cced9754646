//! The files of a brick-built model.

use ugc_core::make::{self, UnlitForm};
use ugc_core::settings::MakeSettings;
use ugc_core::stats::Stats;
use ugc_core::supervisor::Supervisor;

use super::{Job, JobError, presets};
use crate::game_client::GameClient;
use crate::item::{FileChecksum, Item, Kind};
use crate::poller::{Claimed, HashedSource, Made, ReadChecksums};
use crate::storage::{FileSet, Inspect, layout};
use crate::worker::{Work, WorkError};

pub(super) async fn make(
    job: &Job,
    claim: &Claimed,
    source: HashedSource,
) -> Result<Made, JobError> {
    let id = claim.lease.item.id;
    let mut settings = job.settings().make.clone();
    settings.icon = presets::icon_settings_of_model(job, id).await?;
    let has_baked_light = settings.model.bake_ao;
    let folder = Kind::Model.item(id);
    let target = job.target(folder).await?;
    let checksums_before = checksums_known_to_clients(job, folder).await?;

    let request = MakeModel {
        id,
        source,
        settings,
        unlit_form: UnlitForm::Delta,
    };
    let done = job.run_on_worker(request).await?;
    let cost = job.cost(&done);
    let StorableModel { files, stats } = done.output;
    job.services.metrics.observe_model_stages(&stats.ms);

    let checksums = files.checksums();
    let mut of_mesh = checksums.iter().filter(|new| new.file == layout::MESH);
    let has_new_mesh = of_mesh.any(|new| !checksums_before.contains(new));
    let weighed = files.weigh();
    let version = job.store_model(target, files, claim.owner).await?;
    Ok(Made {
        folder,
        checksums,
        notes: stats.remarks(),
        stats: Some(Box::new(stats)),
        weighed,
        has_baked_light,
        has_new_mesh,
        cost: Some(cost),
        version: version.map(Box::new),
    })
}

/// The database's outlast an eviction, and they are the ones that worlds have handed out.
async fn checksums_known_to_clients(job: &Job, model: Item) -> Result<Vec<FileChecksum>, JobError> {
    let request = ReadChecksums(model);
    match job.database().read_checksums.send(request).await?? {
        Some(checksums) => Ok(checksums),
        None => Ok(job.storage().inspect.send(Inspect(model)).await?.checksums),
    }
}

pub struct MakeModel {
    /// It seeds the colour variation.
    pub id: i64,
    pub source: HashedSource,
    pub settings: MakeSettings,
    pub unlit_form: UnlitForm,
}

pub struct StorableModel {
    pub files: FileSet,
    pub stats: Stats,
}

impl Work for MakeModel {
    type Output = StorableModel;

    fn run(
        self,
        client: &GameClient,
        supervisor: &dyn Supervisor,
    ) -> Result<StorableModel, WorkError> {
        let HashedSource { bytes, md5 } = self.source;
        let model = make::model_with_unlit_form(
            &client.library,
            &bytes,
            self.id,
            &self.settings,
            self.unlit_form,
            supervisor,
        )?;
        Ok(StorableModel {
            stats: model.stats.clone(),
            files: FileSet::of_model(model, self.unlit_form, md5, &self.settings),
        })
    }
}
