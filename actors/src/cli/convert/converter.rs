//! One model's file to the files in its folder.

use std::fs;
use std::panic::{AssertUnwindSafe, catch_unwind};

use serde_json::Value;
use ugc_core::make::{self, PropFiles, PropOptions};
use ugc_core::settings::MakeSettings;
use ugc_core::stats::Stats;

use super::Choices;
use super::folders::{Task, has_stats_file};
use super::record::{Record, md5_of};
use crate::cli::error::ModelError;
use crate::cli::files::{read_model, write_files};
use crate::cli::supervisor::CommandSupervisor;
use crate::game_client::GameClient;
use crate::platform::crash;
use crate::storage::layout;

/// A file's usual name, and what follows the model's name with `--named`.
struct FileName(&'static str, &'static str);

const MESH: FileName = FileName(layout::MESH, ".nif");
const GLB: FileName = FileName("model.glb", ".glb");
const PHYSICS: FileName = FileName(layout::PHYSICS, ".hkx");
const ICON: FileName = FileName(layout::ICON, ".png");
const GAME_ICON: FileName = FileName(layout::GAME_ICON, ".dds");
const PICTURE: FileName = FileName("picture.png", ".picture.png");
const STATS: FileName = FileName(layout::STATS, ".stats.json");

pub struct Converter {
    pub client: GameClient,
    pub settings: MakeSettings,
    pub supervisor: CommandSupervisor,
    pub choices: Choices,
    pub skips_up_to_date: bool,
}

pub enum Converted {
    Now(Box<Stats>),
    /// With the stats that its folder has.
    Earlier(Value),
}

impl Converter {
    pub fn convert_catching_panics(&self, task: &Task) -> Result<Converted, ModelError> {
        match catch_unwind(AssertUnwindSafe(|| self.convert(task))) {
            Ok(result) => result,
            Err(panic) => Err(ModelError::Panicked {
                message: crash::panic_message(&*panic).to_owned(),
            }),
        }
    }

    fn convert(&self, task: &Task) -> Result<Converted, ModelError> {
        let source = read_model(&task.file, &self.settings.limits)?;
        let earlier = Record::read(&task.folder);
        // Such a folder is from before there were records, and the user has been told.
        let is_taken_over = earlier.is_none() && has_stats_file(&task.folder);
        let earlier = earlier.unwrap_or_default();
        let mut record = Record {
            source: task.source.clone(),
            source_md5: md5_of(&source),
            ..Record::default()
        };
        let recipe = self.recipe(task);
        let is_same = earlier.source_md5 == record.source_md5 && earlier.recipe == recipe;
        if self.skips_up_to_date
            && is_same
            && earlier.has_all_files(&task.folder)
            && let Some(stats) = self.stored_stats(task)
        {
            if earlier.source != record.source {
                let source = record.source;
                Record { source, ..earlier }.write(&task.folder)?;
            }
            return Ok(Converted::Earlier(stats));
        }

        let options = self.options(task);
        let library = &self.client.library;
        let prop = make::prop(library, &source, &self.settings, &options, &self.supervisor)?;
        let stats = Box::new(prop.stats.clone());
        let files = self.files_of(prop, task)?;
        record.files.extend(
            files
                .iter()
                .map(|(name, content)| (name.clone(), content.len() as u64)),
        );

        if !is_taken_over && let Some(file) = earlier.find_file_in_way_of(&record, &task.folder) {
            return Err(ModelError::InTheWay { file });
        }

        // The recipe comes last, so that a run which is stopped leaves nothing that seems whole.
        earlier.remove_files_not_in(&record, &task.folder);
        record.write(&task.folder)?;
        write_files(&task.folder, files)?;
        Record { recipe, ..record }.write(&task.folder)?;
        Ok(Converted::Now(stats))
    }

    fn options(&self, task: &Task) -> PropOptions {
        let mut options = PropOptions::default();
        options.name = self.choices.named.then(|| task.name.clone());
        options.stands_on_origin = self.choices.on_origin;
        options.keeps_groups = self.choices.groups;
        options.picture_size = self.choices.picture;
        options
    }

    fn recipe(&self, task: &Task) -> String {
        let is_posed = false;
        let res = self.client.library.client().res();
        let ingredients = (
            env!("CARGO_PKG_VERSION"),
            res.canonicalize().ok(),
            self.settings.mesh_recipe(),
            self.settings.icon.recipe(is_posed),
            self.settings.model.make_physics,
            self.options(task),
        );
        md5_of(format!("{ingredients:?}").as_bytes())
    }

    fn stored_stats(&self, task: &Task) -> Option<Value> {
        let json = fs::read(task.folder.join(self.name_of(STATS, task))).ok()?;
        serde_json::from_slice(&json).ok()
    }

    /// Contents with their names.
    fn files_of(&self, prop: PropFiles, task: &Task) -> Result<Vec<(String, Vec<u8>)>, ModelError> {
        let contents = [
            (MESH, Some(prop.nif)),
            (GLB, Some(prop.glb)),
            (PHYSICS, prop.hkx),
            (ICON, Some(prop.icon_png)),
            (GAME_ICON, Some(prop.icon_dds)),
            (PICTURE, prop.picture_png),
            (STATS, Some(serde_json::to_vec_pretty(&prop.stats)?)),
        ];
        let named = |(name, content): (FileName, Option<Vec<u8>>)| {
            Some((self.name_of(name, task), content?))
        };
        Ok(contents.into_iter().filter_map(named).collect())
    }

    fn name_of(&self, FileName(usual, ending): FileName, task: &Task) -> String {
        if self.choices.named {
            format!("{}{ending}", task.name)
        } else {
            usual.to_owned()
        }
    }
}
