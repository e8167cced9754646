//! `make-model` and `make-modular`: one server job's work, without the database.

use std::path::PathBuf;
use std::time::Instant;

use clap::Args;
use ugc_core::formats::checksum::Checksum;
use ugc_core::make;
use ugc_core::modular::Combination;
use ugc_core::stats::Stats;

use super::error::ModelError;
use super::files::{read_model, write_files};
use super::overrides::{Overrides, open_client};
use super::supervisor::CommandSupervisor;
use super::{CommandError, say};
use crate::db::IconPresets;
use crate::settings::{BACK_END_WORDS, Settings, back_end_notice};
use crate::storage::layout::FileSet;
use crate::worker::jobs::{self, Overlay};

#[derive(Args)]
pub struct ModelArguments {
    /// LXFML: plain, sd0, zlib or an .lxf
    file: PathBuf,
    #[command(flatten)]
    common: Common,
    /// The model's id, which seeds its colour variation
    #[arg(long, default_value_t = 0)]
    id: i64,
}

#[derive(Args)]
pub struct ModularArguments {
    /// The modules' LOTs, such as 1:4713+1:4714+1:4715
    modules: String,
    #[command(flatten)]
    common: Common,
}

#[derive(Args)]
struct Common {
    /// Where the files go; it is created
    folder: PathBuf,
    /// Back-end choices of DLU's own server; accepted and ignored
    #[arg(value_parser = back_end_word)]
    words: Vec<String>,
    #[command(flatten)]
    overrides: Overrides,
}

pub fn model(arguments: &ModelArguments) -> Result<(), CommandError> {
    let ModelArguments { file, common, id } = arguments;
    let settings = common.load_settings()?;
    let client = open_client(&settings)?;
    let supervisor = CommandSupervisor::new(settings.worker_count());

    let source = read_model(file, &settings.make.limits).map_err(|error| error.in_file(file))?;
    let model = make::model(&client.library, &source, *id, &settings.make, &supervisor)
        .map_err(|error| ModelError::Make(error).in_file(file))?;
    let summary = summary(&model.stats);
    let files = FileSet::of_model(model, Checksum::of(&source).md5);
    write_files(&common.folder, files.into_files())?;
    say(format!("Made {}: {summary}", common.folder.display()));
    Ok(())
}

pub fn modular(arguments: &ModularArguments) -> Result<(), CommandError> {
    let ModularArguments { modules, common } = arguments;
    let settings = common.load_settings()?;
    let client = open_client(&settings)?;
    let supervisor = CommandSupervisor::new(settings.worker_count());

    let start = Instant::now();
    let combination = Combination::parse(modules)?;
    let no_presets = Overlay::Presets(IconPresets::new());
    let icon = jobs::draw_build(
        &client,
        &combination,
        settings.make.icon,
        &no_presets,
        &supervisor,
    )?;
    let files = FileSet::of_combination(icon.files, &combination, icon.build_type);
    write_files(&common.folder, files.into_files())?;

    let summary = format!(
        "the icon of {}, in {} ms",
        combination.key(),
        start.elapsed().as_millis()
    );
    let summary = with_notes(summary, &icon.notes);
    say(format!("Made {}: {summary}", common.folder.display()));
    Ok(())
}

/// One line on a model that was made.
pub fn summary(stats: &Stats) -> String {
    let nearest = &stats.lods[0];
    let triangles_before = nearest.opaque_before + nearest.transparent;
    let triangles_after = nearest.opaque_after + nearest.transparent;
    let summary = format!(
        "{} bricks, {triangles_after} triangles from {triangles_before}, in {} ms",
        stats.bricks,
        stats.ms.total.0.as_millis()
    );
    with_notes(summary, &stats.remarks())
}

fn with_notes(mut line: String, notes: &[String]) -> String {
    for note in notes {
        line += "; ";
        line += note;
    }
    line
}

impl Common {
    fn load_settings(&self) -> Result<Settings, CommandError> {
        if !self.words.is_empty() {
            eprintln!("notice: {}", back_end_notice(&self.words.join(" ")));
        }
        self.overrides.load()
    }
}

#[derive(Debug, thiserror::Error)]
#[error("that is no back end of DLU's own server; a setting is given as --set key=value")]
struct UnknownBackEnd;

fn back_end_word(word: &str) -> Result<String, UnknownBackEnd> {
    if BACK_END_WORDS.contains(&word.to_ascii_lowercase().as_str()) {
        Ok(word.to_owned())
    } else {
        Err(UnknownBackEnd)
    }
}
