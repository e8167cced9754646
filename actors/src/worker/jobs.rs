//! What workers do, for the server and the command line alike.

use std::path::Path;

use serde_json::{Map, Value};
use ugc_core::formats::{deflate, nif};
use ugc_core::icon::{self, Subject};
use ugc_core::make::{BASE_JOB_BYTES, IconFiles, MakeError};
use ugc_core::modular::{self, Assembled, Combination};
use ugc_core::settings::IconSettings;
use ugc_core::supervisor::Supervisor;

use crate::db::IconPresets;
use crate::game_client::GameClient;

/// Well above the mesh of any model within the limits.
pub const MAX_MESH_BYTES: usize = 2000 << 20;
/// A mesh as a file, as shapes, and as whatever is made of it.
const COPIES_OF_A_MESH: u64 = 3;

/// What is laid over the icon settings.
pub enum Overlay {
    /// The dashboard's stored presets.
    Presets(IconPresets),
    /// A preview's values, which stand in for them.
    Values(Map<String, Value>),
}

impl Overlay {
    /// `targets` are the presets to apply, in order. Returns whether any has a say in the pose.
    pub fn apply(&self, settings: &mut IconSettings, targets: &[String]) -> bool {
        match self {
            Self::Presets(presets) => targets
                .iter()
                .filter_map(|target| presets.get(target))
                .fold(false, |posed, preset| settings.overlay(preset) | posed),
            Self::Values(values) => settings.overlay(values),
        }
    }
}

pub fn model_target(id: i64) -> String {
    format!("model:{id}")
}

pub fn combination_target(combination: &Combination) -> String {
    format!("combo:{}", combination.key())
}

pub fn assemble(client: &GameClient, combination: &Combination) -> Result<Assembled, MakeError> {
    modular::assemble(
        client.library.client(),
        &*client.catalog().map_err(MakeError::Machine)?,
        combination,
    )
}

pub struct BuildIcon {
    pub files: IconFiles,
    pub build_type: i64,
    pub notes: Vec<String>,
}

pub fn draw_build(
    client: &GameClient,
    combination: &Combination,
    mut settings: IconSettings,
    overlay: &Overlay,
    supervisor: &dyn Supervisor,
) -> Result<BuildIcon, MakeError> {
    let build = assemble(client, combination)?;
    let targets = [
        format!("kind:build{}", build.build_type),
        combination_target(combination),
    ];
    let posed = settings.use_modular_camera() | overlay.apply(&mut settings, &targets);
    let picture = icon::draw(
        &modular::subject(&build, &settings, posed),
        &settings,
        supervisor,
    )?;
    Ok(BuildIcon {
        files: IconFiles::of(&picture, supervisor)?,
        build_type: build.build_type,
        notes: build.notes,
    })
}

/// The stored NIF of that name, which is gzipped unless DLU's own server left it plain.
pub fn read_stored_mesh(
    folder: &Path,
    name: &str,
    supervisor: &dyn Supervisor,
) -> Result<Vec<u8>, MakeError> {
    let unreadable = |error| MakeError::Input(format!("there is no stored {name} ({error})"));
    let Ok(gzipped) = std::fs::read(folder.join(format!("{name}.gz"))) else {
        return std::fs::read(folder.join(name)).map_err(unreadable);
    };
    let size = gzipped
        .last_chunk()
        .map_or(0, |trailer| u32::from_le_bytes(*trailer));
    supervisor.reserve_memory(BASE_JOB_BYTES + COPIES_OF_A_MESH * u64::from(size))?;
    Ok(deflate::gunzip(&gzipped, MAX_MESH_BYTES)?)
}

pub fn draw_stored_model(
    folder: &Path,
    settings: &IconSettings,
    supervisor: &dyn Supervisor,
) -> Result<IconFiles, MakeError> {
    let scene = nif::read(
        &read_stored_mesh(folder, crate::storage::layout::MESH, supervisor)?,
        0,
    )?;
    Ok(IconFiles::of(
        &icon::draw(&Subject::of_stored_model(&scene), settings, supervisor)?,
        supervisor,
    )?)
}
