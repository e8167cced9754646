//! Pictures and meshes for somebody who is waiting on an open request. Nothing is stored.

use serde_json::{Map, Value};
use ugc_core::formats::{glb, nif};
use ugc_core::make;
use ugc_core::modular::Combination;
use ugc_core::settings::{IconSettings, MakeSettings};
use ugc_core::supervisor::Supervisor;

use super::build::{self, BuildToNif, DrawBuild};
use super::{IconOverrides, Job, JobError, icon, stored_mesh};
use crate::game_client::GameClient;
use crate::item::Item;
use crate::storage::StoredMesh;
use crate::worker::{Work, WorkError};

pub enum View {
    /// A PNG of a stored model.
    ModelIcon { model: Item, trial: IconTrial },
    /// A PNG of a car or rocket.
    BuildIcon {
        combination: Combination,
        trial: IconTrial,
    },
    /// A car or rocket as one NIF, turned as in its stored icon.
    BuildNif { combination: Combination },
    /// A car or rocket as glTF, from its row's `ldf_config`.
    BuildGlb { modules: Vec<u8> },
    /// One level of a stored NIF as glTF. Level 0 is the nearest that was made.
    StoredGlb { mesh: StoredMesh, level: usize },
    /// A model with every face and no light, as glTF, from its row's `lxfml`.
    AsBuiltGlb { model: Item, source: Vec<u8> },
    /// One step of an export, which hands its result over by itself.
    Step(Step),
}

pub type Step = Box<dyn FnOnce(&GameClient, &dyn Supervisor) -> Result<(), WorkError> + Send>;

impl Work for Step {
    type Output = ();

    fn run(self, client: &GameClient, supervisor: &dyn Supervisor) -> Result<(), WorkError> {
        self(client, supervisor)
    }
}

/// What an icon is drawn with. No preset applies.
pub enum IconTrial {
    /// The settings in force, with the dashboard's parameters over them.
    Parameters(Map<String, Value>),
    Settings(IconSettings),
}

impl IconTrial {
    fn over(self, in_force: &IconSettings) -> (IconSettings, IconOverrides) {
        match self {
            Self::Parameters(values) => (in_force.clone(), IconOverrides::Values(values)),
            Self::Settings(settings) => (settings, IconOverrides::none()),
        }
    }
}

/// Returns the bytes of the file.
pub async fn show(job: &Job, view: View) -> Result<Vec<u8>, JobError> {
    let settings = &job.settings().make;
    match view {
        View::ModelIcon { model, trial } => {
            let (mut icon_settings, overrides) = trial.over(&settings.icon);
            overrides.apply(&mut icon_settings, &[]);
            let drawn = icon::draw_stored_model(job, model, icon_settings).await?;
            Ok(drawn.icon.png)
        }
        View::BuildIcon { combination, trial } => {
            let (settings, overrides) = trial.over(&settings.icon);
            let request = DrawBuild {
                combination,
                settings,
                overrides,
            };
            Ok(job.run_on_worker(request).await?.output.icon.png)
        }
        View::BuildNif { combination } => {
            let request = BuildToNif(build::draw_request(job, combination).await?);
            Ok(job.run_on_worker(request).await?.output)
        }
        View::BuildGlb { modules } => {
            let combination = build::parse_modules(&modules)?;
            Ok(job.run_on_worker(BuildToGlb { combination }).await?.output)
        }
        View::StoredGlb { mesh, level } => {
            Ok(job.run_on_worker(StoredToGlb { mesh, level }).await?.output)
        }
        View::AsBuiltGlb { model, source } => {
            let request = SourceToGlb {
                model_id: model.id,
                source,
                settings: settings.clone(),
            };
            Ok(job.run_on_worker(request).await?.output)
        }
        View::Step(step) => {
            job.run_on_worker(step).await?;
            Ok(Vec::new())
        }
    }
}

struct BuildToGlb {
    combination: Combination,
}

impl Work for BuildToGlb {
    type Output = Vec<u8>;

    fn run(self, client: &GameClient, supervisor: &dyn Supervisor) -> Result<Vec<u8>, WorkError> {
        let scene = nif::Scene {
            meshes: build::assemble(client, &self.combination, supervisor)?.meshes,
            ..nif::Scene::default()
        };
        Ok(glb::write(&scene))
    }
}

struct StoredToGlb {
    mesh: StoredMesh,
    level: usize,
}

impl Work for StoredToGlb {
    type Output = Vec<u8>;

    fn run(self, _: &GameClient, supervisor: &dyn Supervisor) -> Result<Vec<u8>, WorkError> {
        stored_mesh::to_glb(self.mesh, self.level, supervisor)
    }
}

struct SourceToGlb {
    model_id: i64,
    source: Vec<u8>,
    settings: MakeSettings,
}

impl Work for SourceToGlb {
    type Output = Vec<u8>;

    fn run(self, client: &GameClient, supervisor: &dyn Supervisor) -> Result<Vec<u8>, WorkError> {
        Ok(make::as_built_glb(
            &client.library,
            &self.source,
            self.model_id,
            &self.settings,
            supervisor,
        )?)
    }
}
