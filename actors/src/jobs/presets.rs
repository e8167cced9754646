//! The dashboard's icon presets, which lie over the icon settings. Each is for a target: one model,
//! one combination, or all builds of a type.

use serde_json::{Map, Value};
use ugc_core::modular::Combination;
use ugc_core::settings::IconSettings;

use super::{Job, JobError};
use crate::poller::{IconPresets, ReadIconPresets};

pub enum IconOverrides {
    /// The stored presets.
    Presets(IconPresets),
    /// A preview's parameters, which stand in for them.
    Values(Map<String, Value>),
}

impl IconOverrides {
    pub fn none() -> Self {
        Self::Presets(IconPresets::new())
    }

    /// Of the presets, those for `targets` are applied, and a later one beats an earlier. Returns
    /// whether an angle has ended up other than its setting.
    pub(super) fn apply(&self, settings: &mut IconSettings, targets: &[String]) -> bool {
        let presets = match self {
            Self::Presets(presets) => presets,
            Self::Values(values) => return settings.overlay(values),
        };
        let mut merged = Map::new();
        for preset in targets.iter().filter_map(|target| presets.get(target)) {
            let numbers = preset.iter().filter(|(_, value)| value.is_number());
            merged.extend(numbers.map(|(name, value)| (name.clone(), value.clone())));
        }
        settings.overlay(&merged)
    }

    pub(super) fn has_preset_for(&self, targets: &[String]) -> bool {
        let Self::Presets(presets) = self else {
            return false;
        };
        targets.iter().any(|target| presets.contains_key(target))
    }
}

pub(super) fn model_target(id: i64) -> String {
    format!("model:{id}")
}

pub(super) fn combination_target(combination: &Combination) -> String {
    format!("combo:{}", combination.key())
}

pub(super) fn build_type_target(build_type: i64) -> String {
    format!("kind:build{build_type}")
}

/// The target's own preset, and those of all build types.
pub(super) async fn read(job: &Job, target: String) -> Result<IconPresets, JobError> {
    let request = ReadIconPresets {
        target: Some(target),
    };
    Ok(job.database().read_icon_presets.send(request).await??)
}

/// The icon settings with the model's preset over them.
pub(super) async fn icon_settings_of_model(job: &Job, id: i64) -> Result<IconSettings, JobError> {
    let presets = IconOverrides::Presets(read(job, model_target(id)).await?);
    let mut settings = job.settings().make.icon.clone();
    presets.apply(&mut settings, &[model_target(id)]);
    Ok(settings)
}
