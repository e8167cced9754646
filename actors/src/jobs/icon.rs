//! Drawing a stored item's icon again. Its row and its mesh stay as they are.

use std::time::{Duration, Instant};

use ugc_core::formats::nif;
use ugc_core::icon::{self, Subject};
use ugc_core::make::IconFiles;
use ugc_core::modular::Combination;
use ugc_core::settings::IconSettings;
use ugc_core::supervisor::Supervisor;

use super::physics::make_all_again;
use super::{Blame, Job, JobError, Services, build, presets, stored_mesh};
use crate::game_client::GameClient;
use crate::item::{Item, Kind};
use crate::poller::{ForgetRedraw, RecordChecksums, RequestRedraws};
use crate::storage::{
    Change, FileSet, FolderFilter, Inspect, ReadStats, Stored, StoredMesh, layout, list_all,
};
use crate::worker::{Work, WorkError};

/// Whose icons are to be drawn again.
#[derive(Clone, Copy)]
pub enum Subjects {
    Models,
    /// By the client's number for the type.
    BuildsOfType(i64),
}

/// The stored folders of these subjects.
pub async fn folders_of(services: &Services, subjects: Subjects) -> Result<Vec<Item>, JobError> {
    let filter = match subjects {
        Subjects::Models => FolderFilter::OfKind(Kind::Model),
        Subjects::BuildsOfType(build_type) => FolderFilter::OfBuildType(build_type),
    };
    let list_folders = &services.storage.list_folders;
    Ok(list_all(list_folders, filter).await?)
}

pub async fn redraw(job: &Job, folder: Item) -> Result<(), JobError> {
    // First, so that an icon which kills the process is not tried for ever.
    let was_in_database = job
        .database()
        .forget_redraw
        .send(ForgetRedraw(folder))
        .await??;
    // All bakers see the same requests, and the one that deletes it draws the icon.
    if job.has_store() && !was_in_database {
        return Ok(());
    }
    let result = draw_and_store(job, folder).await;
    if let Err(error) = &result
        && matches!(error.blame(), Blame::Machine | Blame::Nobody)
        && was_in_database
    {
        let request = RequestRedraws(vec![folder]);
        job.database().request_redraws.send(request).await??;
    }
    result
}

async fn draw_and_store(job: &Job, folder: Item) -> Result<(), JobError> {
    job.check_store().await?;
    let target = job.target(folder).await?;
    if !job.can_amend(&target) {
        // It may lie in the output folder of another machine, from before there was a store.
        if folder.kind == Kind::Model {
            make_all_again(job, folder).await?;
        }
        return Ok(());
    }
    let contents = job.storage().inspect.send(Inspect(folder)).await?;
    if !contents.is_stored {
        return Ok(());
    }
    let files = match folder.kind {
        Kind::Model => {
            job.look_up_owner(folder).await?;
            let settings = presets::icon_settings_of_model(job, folder.id).await?;
            let drawn = draw_stored_model(job, folder, settings.clone()).await?;
            let mut files = FileSet::of_models_icon(drawn.icon, &settings);
            if let Some(mut stats) = job.storage().read_stats.send(ReadStats(folder)).await? {
                stats.set_icon_time(drawn.took);
                files.add_json(layout::STATS, &stats);
            }
            files
        }
        Kind::Modular => {
            let key = contents.combination.map(|file| file.key);
            let combination = Combination::from_key(&key.unwrap_or_default())?;
            let request = build::draw_request(job, combination.clone()).await?;
            let drawn = job.run_on_worker(request).await?.output;
            drawn.into_files(&combination)
        }
    };

    let checksums = files.checksums();
    let stored = job.store(target, Change::Amend, files).await?;
    // A store's checksums are written together with its pointer.
    if stored == Stored::NothingToAmend || job.has_store() {
        return Ok(());
    }
    job.free_worker();
    let record = RecordChecksums { folder, checksums };
    Ok(job.database().record_checksums.send(record).await?)
}

pub(super) async fn draw_stored_model(
    job: &Job,
    model: Item,
    settings: IconSettings,
) -> Result<DrawnIcon, JobError> {
    let mesh = stored_mesh::open(job, model, layout::MESH.into()).await?;
    let request = DrawStoredModel { mesh, settings };
    Ok(job.run_on_worker(request).await?.output)
}

struct DrawStoredModel {
    mesh: StoredMesh,
    settings: IconSettings,
}

pub(super) struct DrawnIcon {
    pub icon: IconFiles,
    /// For drawing and encoding, as `stats.json` counts it.
    took: Duration,
}

impl Work for DrawStoredModel {
    type Output = DrawnIcon;

    fn run(self, _: &GameClient, supervisor: &dyn Supervisor) -> Result<DrawnIcon, WorkError> {
        let nearest_level = 0;
        let file = stored_mesh::read(self.mesh, supervisor)?;
        let scene = nif::read_pausing(&file, nearest_level, supervisor)?;
        drop(file);
        let start = Instant::now();
        let subject = Subject::of_stored_model(&scene);
        let picture = icon::draw(&subject, &self.settings, supervisor)?;
        let icon = IconFiles::of(&picture, supervisor)?;
        let took = start.elapsed();
        Ok(DrawnIcon { icon, took })
    }
}
