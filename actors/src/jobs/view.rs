//! Pictures and meshes for somebody who is waiting on an open request. Nothing is stored.

use serde_json::{Map, Value};
use ugc_core::formats::{glb, nif};
use ugc_core::make;
use ugc_core::modular::Combination;
use ugc_core::settings::MakeSettings;
use ugc_core::supervisor::Supervisor;

use super::build::{self, DrawBuild};
use super::{IconOverrides, Job, JobError, icon, stored_mesh};
use crate::game_client::GameClient;
use crate::item::Item;
use crate::storage::StoredMesh;
use crate::worker::{Work, WorkError};

pub enum View {
    /// A PNG of a stored model, with these icon parameters in place of its preset.
    ModelIcon {
        model: Item,
        parameters: Map<String, Value>,
    },
    /// A PNG of a car or rocket, with these icon parameters in place of its presets.
    BuildIcon {
        combination: Combination,
        parameters: Map<String, Value>,
    },
    /// A car or rocket as one NIF.
    BuildNif { combination: Combination },
    /// A car or rocket as glTF, from its row's `ldf_config`.
    BuildGlb { modules: Vec<u8> },
    /// One level of a stored NIF as glTF. Level 0 is the nearest that was made.
    StoredGlb {
        model: Item,
        file_name: String,
        level: usize,
    },
    /// A model with every face and no light, as glTF, from its row's `lxfml`.
    AsBuiltGlb { model: Item, source: Vec<u8> },
}

/// Returns the bytes of the file.
pub async fn show(job: &Job, view: View) -> Result<Vec<u8>, JobError> {
    let settings = &job.settings().make;
    match view {
        View::ModelIcon { model, parameters } => {
            let mut icon_settings = settings.icon.clone();
            icon_settings.overlay(&parameters);
            let icon = icon::draw_stored_model(job, model, icon_settings).await?;
            Ok(icon.png)
        }
        View::BuildIcon {
            combination,
            parameters,
        } => {
            let request = DrawBuild {
                combination,
                settings: settings.icon.clone(),
                overrides: IconOverrides::Values(parameters),
            };
            Ok(job.run_on_worker(request).await?.output.icon.png)
        }
        View::BuildNif { combination } => {
            Ok(job.run_on_worker(BuildToNif { combination }).await?.output)
        }
        View::BuildGlb { modules } => {
            let combination = build::parse_modules(&modules)?;
            Ok(job.run_on_worker(BuildToGlb { combination }).await?.output)
        }
        View::StoredGlb {
            model,
            file_name,
            level,
        } => {
            let mesh = stored_mesh::open(job, model, file_name).await?;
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
    }
}

struct BuildToNif {
    combination: Combination,
}

impl Work for BuildToNif {
    type Output = Vec<u8>;

    fn run(self, client: &GameClient, supervisor: &dyn Supervisor) -> Result<Vec<u8>, WorkError> {
        let meshes = build::assemble(client, &self.combination, supervisor)?.meshes;
        let shapes = meshes.iter().map(|mesh| (&mesh.shape, mesh.transparent));
        Ok(nif::write_assembly(shapes))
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
        let file = stored_mesh::read(self.mesh, supervisor)?;
        Ok(make::glb_of_nif(file, self.level, supervisor)?)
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
