//! Whether a row's stored files are what the present settings would make, and what it takes to
//! bring them up to date. The console and `remake` share this.

use std::collections::BTreeSet;

use serde::Serialize;
use ugc_core::modular::Combination;
use ugc_core::settings::{IconSettings, MakeSettings};
use utoipa::ToSchema;

use super::build::{self, Look};
use super::{IconOverrides, presets};
use crate::item::{Item, Kind, State};
use crate::poller::{IconPresets, RowState};
use crate::storage::StoredFiles;

/// Its methods look at the disk.
pub struct Judge {
    files: StoredFiles,
    mesh_recipe: String,
    icon_settings: IconSettings,
    presets: IconOverrides,
}

/// How much of a stored item was made with other settings or by another version.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum Outdated {
    Icon,
    All,
}

#[derive(Clone, Copy)]
pub struct Verdict {
    pub row: Item,
    /// `None` if the row's files are gone.
    pub folder: Option<Item>,
    pub outdated: Option<Outdated>,
}

/// The work that some verdicts call for.
#[derive(Default)]
pub struct Plan {
    rows_to_make: Vec<Item>,
    /// Builds share their folders.
    folders_to_redraw: BTreeSet<Item>,
    /// The rows that get a new icon by that.
    pub redrawn_rows: u64,
}

impl Judge {
    pub fn new(files: StoredFiles, settings: &MakeSettings, presets: IconPresets) -> Self {
        Self {
            files,
            mesh_recipe: settings.mesh_recipe(),
            icon_settings: settings.icon.clone(),
            presets: IconOverrides::Presets(presets),
        }
    }

    pub fn judge(&self, row: &RowState) -> Verdict {
        let folder = row.folders().find(|&folder| self.files.is_kept(folder));
        Verdict {
            row: row.item,
            folder,
            outdated: folder.and_then(|folder| self.what_is_outdated(folder)),
        }
    }

    pub fn what_is_outdated(&self, folder: Item) -> Option<Outdated> {
        let stored = self.files.recipes(folder);
        // A build's folder that an early version of DLU's own server made does not name its modules.
        let Some(targets) = preset_targets(&self.files, folder) else {
            return Some(Outdated::All);
        };
        let icon_recipe = match folder.kind {
            Kind::Model if stored.mesh.as_ref() != Some(&self.mesh_recipe) => {
                return Some(Outdated::All);
            }
            Kind::Model => {
                let mut settings = self.icon_settings.clone();
                self.presets.apply(&mut settings, &targets);
                let is_posed = false;
                settings.recipe(is_posed)
            }
            Kind::Modular => Look::new(&self.icon_settings, &self.presets, &targets).recipe(),
        };
        (stored.icon != Some(icon_recipe)).then_some(Outdated::Icon)
    }

    /// Whether a preset of the dashboard's has a say in the folder's icon.
    pub fn has_preset(&self, folder: Item) -> bool {
        let targets = preset_targets(&self.files, folder).unwrap_or_default();
        self.presets.has_preset_for(&targets)
    }
}

/// The target of the preset that is for this folder alone.
pub fn own_preset_target(files: &StoredFiles, folder: Item) -> String {
    let mut targets = preset_targets(files, folder).unwrap_or_default();
    targets.pop().unwrap_or_default()
}

/// The weaker first.
fn preset_targets(files: &StoredFiles, folder: Item) -> Option<Vec<String>> {
    if folder.kind == Kind::Model {
        return Some(vec![presets::model_target(folder.id)]);
    }
    let file = files.combination_file(folder)?;
    let combination = Combination::from_key(&file.key).ok()?;
    Some(build::preset_targets(file.build_type, &combination).into())
}

impl Plan {
    fn make(&mut self, row: Item) {
        self.rows_to_make.push(row);
    }

    /// Whatever its recipes say, since the client's files may have changed. A build's own job would
    /// keep an icon whose recipe is the present one.
    pub fn make_from_scratch(&mut self, row: &RowState) {
        self.make(row.item);
        if row.state == State::Done {
            self.folders_to_redraw.extend(row.combination);
        }
    }

    /// The least that brings the row up to date, if it is outdated.
    pub fn update(&mut self, verdict: Verdict) {
        match verdict.outdated {
            Some(Outdated::All) => self.make(verdict.row),
            Some(Outdated::Icon) => self.redraw(verdict),
            None => {}
        }
    }

    /// If the row's files are gone.
    pub fn restore(&mut self, verdict: Verdict) {
        if verdict.folder.is_none() {
            self.make(verdict.row);
        }
    }

    /// A row without files has no icon to draw again.
    pub fn redraw(&mut self, verdict: Verdict) {
        let Some(folder) = verdict.folder else {
            return;
        };
        if folder.kind == Kind::Modular && verdict.outdated == Some(Outdated::All) {
            // Its icon is all that there is to make of a build.
            return self.make(verdict.row);
        }
        self.folders_to_redraw.insert(folder);
        self.redrawn_rows += 1;
    }

    pub fn ids_to_make(&self, kind: Kind) -> Vec<i64> {
        let of_kind = self.rows_to_make.iter().filter(|row| row.kind == kind);
        of_kind.map(|row| row.id).collect()
    }

    pub fn folders_to_redraw(&self) -> Vec<Item> {
        self.folders_to_redraw.iter().copied().collect()
    }
}
