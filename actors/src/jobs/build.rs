//! The icon of a car or rocket. All builds of the same modules share one, in their combination's
//! folder.

use ugc_core::formats::{nif, text};
use ugc_core::icon;
use ugc_core::make::{BASE_JOB_BYTES, IconFiles, MakeError};
use ugc_core::modular::{self, Assembled, Combination};
use ugc_core::settings::IconSettings;
use ugc_core::supervisor::Supervisor;

use super::{IconOverrides, Job, JobError, presets};
use crate::game_client::GameClient;
use crate::item::Kind;
use crate::poller::{Claimed, Made, SetCombination};
use crate::storage::layout::CombinationFile;
use crate::storage::{Change, FileSet, FolderContents, Inspect, RememberBuild};
use crate::worker::{Work, WorkError};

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
    let target = job.target(folder).await?;
    let contents = job.storage().inspect.send(Inspect(folder)).await?;
    let mut made = Made {
        folder,
        checksums: contents.checksums.clone(),
        stats: None,
        weighed: None,
        has_baked_light: false,
        has_new_mesh: false,
        cost: None,
        notes: Vec::new(),
        version: None,
    };
    let request = draw_request(job, combination.clone()).await?;
    // Somebody who has one build made again may have changed the client's files for it.
    let is_redraw_asked_for = job.is_requested && claim.processed_before > 0;
    if is_redraw_asked_for || !request.is_met_by(&contents) || !job.can_amend(&target) {
        let done = job.run_on_worker(request).await?;
        made.cost = Some(job.cost(&done));
        made.notes = done.output.notes.clone();
        let files = done.output.into_files(&combination);
        made.checksums = files.checksums();
        job.store(target, Change::Replace, files).await?;
    }

    let remember = RememberBuild {
        build_id,
        combination_id: folder.id,
    };
    job.storage().remember_build.send(remember).await?;
    Ok(made)
}

/// With the settings and the dashboard's presets as they are now.
pub(super) async fn draw_request(
    job: &Job,
    combination: Combination,
) -> Result<DrawBuild, JobError> {
    let presets = presets::read(job, presets::combination_target(&combination)).await?;
    Ok(DrawBuild {
        combination,
        settings: job.settings().make.icon.clone(),
        overrides: IconOverrides::Presets(presets),
    })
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
    pub recipe: String,
    pub build_type: i64,
    pub notes: Vec<String>,
}

impl BuildIcon {
    pub fn into_files(self, combination: &Combination) -> FileSet {
        let description = CombinationFile {
            build_type: self.build_type,
            key: combination.key(),
            notes: self.notes,
        };
        FileSet::of_combination(self.icon, self.recipe, &description)
    }
}

/// How a build of one type is drawn.
pub(super) struct Look {
    settings: IconSettings,
    /// Whether the settings or the overrides say from which side.
    is_posed: bool,
}

impl Look {
    /// `targets` are those of [`preset_targets`].
    pub fn new(settings: &IconSettings, overrides: &IconOverrides, targets: &[String]) -> Self {
        let mut for_builds = settings.clone();
        let is_posed_by_settings = for_builds.use_modular_camera();
        let mut overridden = settings.clone();
        let is_posed_by_overrides = overrides.apply(&mut overridden, targets);
        // The dashboard's editor sends the angles of models' icons along, unchanged.
        if overridden.icon_yaw == settings.icon_yaw {
            overridden.icon_yaw = for_builds.icon_yaw;
        }
        if overridden.icon_pitch == settings.icon_pitch {
            overridden.icon_pitch = for_builds.icon_pitch;
        }
        Self {
            settings: overridden,
            is_posed: is_posed_by_settings || is_posed_by_overrides,
        }
    }

    pub fn recipe(&self) -> String {
        self.settings.recipe(self.is_posed)
    }
}

/// Of the presets that apply to a build, the weaker first.
pub(super) fn preset_targets(build_type: i64, combination: &Combination) -> [String; 2] {
    [
        presets::build_type_target(build_type),
        presets::combination_target(combination),
    ]
}

impl DrawBuild {
    fn look(&self, build_type: i64) -> Look {
        let targets = preset_targets(build_type, &self.combination);
        Look::new(&self.settings, &self.overrides, &targets)
    }

    /// Whether the stored icon is known to be the one that this would draw.
    fn is_met_by(&self, contents: &FolderContents) -> bool {
        let Some(stored) = &contents.combination else {
            return false;
        };
        let recipe = self.look(stored.build_type).recipe();
        contents.is_stored && !contents.checksums.is_empty() && contents.icon_recipe == Some(recipe)
    }
}

impl Work for DrawBuild {
    type Output = BuildIcon;

    fn run(self, client: &GameClient, supervisor: &dyn Supervisor) -> Result<BuildIcon, WorkError> {
        let build = assemble(client, &self.combination, supervisor)?;
        let look = self.look(build.build_type);
        let subject = modular::subject(&build, &look.settings, look.is_posed);
        let picture = icon::draw(&subject, &look.settings, supervisor)?;
        Ok(BuildIcon {
            icon: IconFiles::of(&picture, supervisor)?,
            recipe: look.recipe(),
            build_type: build.build_type,
            notes: build.notes,
        })
    }
}

/// The build as one NIF, turned as it is in the icon that the request would draw. The dashboard's
/// editor shows that through a camera of its own.
pub(super) struct BuildToNif(pub DrawBuild);

impl Work for BuildToNif {
    type Output = Vec<u8>;

    fn run(self, client: &GameClient, supervisor: &dyn Supervisor) -> Result<Vec<u8>, WorkError> {
        let Self(request) = self;
        let mut build = assemble(client, &request.combination, supervisor)?;
        let look = request.look(build.build_type);
        let rotation = modular::subject(&build, &look.settings, look.is_posed).rotation;
        for mesh in &mut build.meshes {
            let shape = &mut mesh.shape;
            for vector in shape.positions.iter_mut().chain(&mut shape.normals) {
                *vector = rotation * *vector;
            }
        }
        let shapes = build
            .meshes
            .iter()
            .map(|mesh| (&mesh.shape, mesh.transparent));
        Ok(nif::write_assembly(shapes))
    }
}

/// A car or rocket, with the memory reserved to draw it or to write it as a file.
pub(super) fn assemble(
    client: &GameClient,
    combination: &Combination,
    supervisor: &dyn Supervisor,
) -> Result<Assembled, WorkError> {
    if let Some(bytes) = client.bytes_to_load_catalog() {
        supervisor.reserve_memory_for_step(BASE_JOB_BYTES + bytes)?;
    }
    let catalog = client.catalog()?;
    let files = client.library.client();
    Ok(modular::assemble_reserving(
        files,
        &catalog,
        combination,
        supervisor,
    )?)
}
