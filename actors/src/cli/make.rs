//! `make-model` and `make-modular`: one server job's work, without the database.

use std::path::PathBuf;
use std::time::Instant;

use clap::Args;
use ugc_core::make::UnlitForm;
use ugc_core::modular::Combination;
use ugc_core::stats::Stats;

use super::error::ModelError;
use super::files::{read_model, write_files};
use super::overrides::{Overrides, open_client};
use super::supervisor::CommandSupervisor;
use super::{CommandError, say};
use crate::jobs::IconOverrides;
use crate::jobs::build::DrawBuild;
use crate::jobs::model::MakeModel;
use crate::poller::HashedSource;
use crate::settings::{BACK_END_WORDS, Settings, back_end_notice};
use crate::worker::Work;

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

    let bytes = read_model(file, &settings.make.limits).map_err(|error| error.in_file(file))?;
    let request = MakeModel {
        id: *id,
        source: HashedSource::new(bytes),
        settings: settings.make,
        // Only a server can read a delta.
        unlit_form: UnlitForm::Gzip,
    };
    let model = request
        .run(&client, &supervisor)
        .map_err(|error| ModelError::Work(error).in_file(file))?;
    write_files(&common.folder, model.files.into_files())?;
    let summary = summary(&model.stats);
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
    let request = DrawBuild {
        combination: combination.clone(),
        settings: settings.make.icon,
        overrides: IconOverrides::none(),
    };
    let drawn = request.run(&client, &supervisor)?;
    let notes = drawn.notes.clone();
    let files = drawn.into_files(&combination);
    write_files(&common.folder, files.into_files())?;

    let summary = format!(
        "the icon of {}, in {} ms",
        combination.key(),
        start.elapsed().as_millis()
    );
    let summary = with_notes(summary, &notes);
    say(format!("Made {}: {summary}", common.folder.display()));
    Ok(())
}

/// One line on a model that was made.
pub fn summary(stats: &Stats) -> String {
    let nearest = &stats.lods[0];
    let triangles_before = nearest.opaque_before + nearest.transparent;
    let triangles_after = nearest.opaque_after + nearest.transparent_after;
    let bricks = match stats.bricks {
        1 => "1 brick".to_owned(),
        count => format!("{count} bricks"),
    };
    let summary = format!(
        "{bricks}, {triangles_after} triangles from {triangles_before}, in {} ms",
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
