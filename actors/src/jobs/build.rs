//! The icon of a car or rocket. All builds of the same modules share one, in their combination's
//! folder.

use ugc_core::formats::text;
use ugc_core::icon;
use ugc_core::make::{IconFiles, MakeError};
use ugc_core::modular::{self, Assembled, Combination};
use ugc_core::settings::IconSettings;
use ugc_core::supervisor::Supervisor;

use super::{IconOverrides, Job, JobError, presets};
use crate::game_client::GameClient;
use crate::item::{Kind, unix_seconds};
use crate::poller::{Claimed, Made, SetCombination};
use crate::storage::{Change, FileSet, FolderContents, Inspect, RememberBuild};
use crate::worker::{Done, Work, WorkError};

/// `modules` is the row's `ldf_config`.
pub(super) async fn make(job: &Job, claim: &Claimed, modules: &[u8]) -> Result<Made, JobError> {
    let build_id = claim.lease.item.id;
    let parsed = parse_modules(modules);
    let set_combination = SetCombination {
        build_id,
        combination_id: parsed.as_ref().ok().map(Combination::id),
    };
    job.database()
        .set_combination
        .send(set_combination)
        .await??;
    let combination = parsed?;

    let folder = Kind::Modular.item(combination.id());
    let contents = job.storage().inspect.send(Inspect(folder)).await?;
    let mut made = Made {
        folder,
        checksums: contents.checksums.clone(),
        stats: None,
        has_baked_light: false,
        cost: None,
        notes: Vec::new(),
    };
    if !has_usable_icon(&contents, claim) {
        let done = draw(job, combination.clone()).await?;
        made.cost = Some(job.cost(&done));
        made.notes = done.output.notes;
        let files = FileSet::of_combination(done.output.icon, &combination, done.output.build_type);
        made.checksums = files.checksums();
        job.store(folder, Change::Replace, files).await?;
    }

    let remember = RememberBuild {
        build_id,
        combination_id: folder.id,
    };
    job.storage().remember_build.send(remember).await?;
    Ok(made)
}

/// A build that was made before and is pending again has been reset: somebody wants a newer icon
/// than the one it had.
fn has_usable_icon(contents: &FolderContents, claim: &Claimed) -> bool {
    let Some(drawn_at) = contents.icon_drawn_at else {
        return false;
    };
    !contents.checksums.is_empty() && unix_seconds(drawn_at) > claim.processed_before
}

/// With the settings and the dashboard's presets as they are now.
pub(super) async fn draw(job: &Job, combination: Combination) -> Result<Done<BuildIcon>, JobError> {
    let presets = presets::read(job, presets::combination_target(&combination)).await?;
    let request = DrawBuild {
        combination,
        settings: job.settings().make.icon.clone(),
        overrides: IconOverrides::Presets(presets),
    };
    job.run_on_worker(request).await
}

pub(super) fn parse_modules(ldf_config: &[u8]) -> Result<Combination, MakeError> {
    Combination::parse(&text::decode(ldf_config))
}

pub struct DrawBuild {
    pub combination: Combination,
    pub settings: IconSettings,
    /// Which of them apply depends on the build's type, which only the client's database knows.
    pub overrides: IconOverrides,
}

pub struct BuildIcon {
    pub icon: IconFiles,
    pub build_type: i64,
    pub notes: Vec<String>,
}

impl Work for DrawBuild {
    type Output = BuildIcon;

    fn run(self, client: &GameClient, supervisor: &dyn Supervisor) -> Result<BuildIcon, WorkError> {
        let build = assemble(client, &self.combination)?;
        let targets = [
            presets::build_type_target(build.build_type),
            presets::combination_target(&self.combination),
        ];
        let mut settings = self.settings;
        let is_posed_by_settings = settings.use_modular_camera();
        let is_posed_by_overrides = self.overrides.apply(&mut settings, &targets);
        let is_posed = is_posed_by_settings || is_posed_by_overrides;

        let subject = modular::subject(&build, &settings, is_posed);
        let picture = icon::draw(&subject, &settings, supervisor)?;
        Ok(BuildIcon {
            icon: IconFiles::of(&picture, supervisor)?,
            build_type: build.build_type,
            notes: build.notes,
        })
    }
}

pub(super) fn assemble(
    client: &GameClient,
    combination: &Combination,
) -> Result<Assembled, WorkError> {
    let catalog = client.catalog()?;
    Ok(modular::assemble(
        client.library.client(),
        &catalog,
        combination,
    )?)
}
