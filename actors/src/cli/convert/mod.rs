//! `convert`: many model files to files that other tools open.

use std::collections::HashSet;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::time::Instant;

use clap::Args;
use indicatif::{ProgressBar, ProgressStyle};
use serde::Serialize;
use ugc_core::formats::{Malformed, deflate, glb, nif};
use ugc_core::make::{self, Download};
use ugc_core::settings::MakeSettings;
use ugc_core::stats::Stats;
use ugc_core::supervisor;

use super::error::ModelError;
use super::files::{create_folder, find_models, read_model, write_files};
use super::make::summary;
use super::overrides::{Overrides, open_client};
use super::supervisor::CommandSupervisor;
use super::{CommandError, say, say_json};
use crate::game_client::GameClient;
use crate::platform::logging::one_line;
use crate::platform::{crash, machine};
use crate::settings::Settings;
use crate::storage::layout;

const GLB_FILE: &str = "model.glb";

#[derive(Args)]
pub struct Arguments {
    /// Model files, or folders to search for .lxfml, .lxf and .sd0 files
    #[arg(required = true, value_name = "FILE_OR_FOLDER")]
    inputs: Vec<PathBuf>,
    /// Gets a folder for each model, named after its file
    #[arg(long, value_name = "FOLDER")]
    out: PathBuf,
    /// Also make the physics file, model.hkx
    #[arg(long)]
    hkx: bool,
    /// Print the results as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    overrides: Overrides,
}

pub fn run(arguments: &Arguments) -> Result<(), CommandError> {
    let mut settings = arguments.overrides.load()?;
    if arguments.hkx {
        settings.make.model.make_physics = true;
    }
    let converter = Converter {
        client: open_client(&settings)?,
        supervisor: CommandSupervisor::new(thread_count(&settings)),
        settings: settings.make,
    };

    let start = Instant::now();
    let tasks = plan(find_models(&arguments.inputs), &arguments.out);
    if tasks.is_empty() {
        return Err(CommandError::NoModelsFound);
    }
    create_folder(&arguments.out)?;

    let progress = progress_bar(tasks.len());
    let models = supervisor::map(&converter.supervisor, tasks.len(), |index| {
        let task = &tasks[index];
        let model = ModelReport::new(task, converter.convert_catching_panics(task));
        if !arguments.json {
            progress.suspend(|| model.print());
        }
        progress.inc(1);
        model
    });
    progress.finish_and_clear();

    let report = Report::new(models?, start);
    if arguments.json {
        say_json(&report);
    } else {
        report.print_totals();
    }
    if report.failed > 0 {
        return Err(CommandError::ModelsFailed {
            failed: report.failed,
            total: report.models.len(),
        });
    }
    Ok(())
}

/// Unlike the server, which leaves half the cores to the game, this takes all by default.
fn thread_count(settings: &Settings) -> usize {
    match settings.server.worker_threads {
        0 => machine::cores().ceil() as usize,
        count => count,
    }
}

fn progress_bar(model_count: usize) -> ProgressBar {
    let style = ProgressStyle::with_template("{wide_bar} {pos}/{len}, {eta} left")
        .expect("the template is well formed");
    ProgressBar::new(model_count as u64).with_style(style)
}

/// A model file, and the folder that its files go to.
struct Task {
    file: PathBuf,
    folder: PathBuf,
}

/// Gives each file a folder under `out` with its own name, numbered where two would meet on a file
/// system that ignores case.
fn plan(files: Vec<PathBuf>, out: &Path) -> Vec<Task> {
    let mut taken = HashSet::new();
    let mut tasks = Vec::new();
    for file in files {
        let stem = folder_name(&file);
        let mut name = stem.clone();
        let mut number = 1;
        while !taken.insert(name.to_lowercase()) {
            number += 1;
            name = format!("{stem}-{number}");
        }
        let folder = out.join(name);
        tasks.push(Task { file, folder });
    }
    tasks
}

fn folder_name(file: &Path) -> String {
    let stem = file.file_stem().unwrap_or_default().to_string_lossy();
    // Windows drops these from the end of a name, and `..` would lead out of the folder.
    match stem.trim_end_matches(['.', ' ']) {
        "" => "model".to_owned(),
        name => name.to_owned(),
    }
}

struct Converter {
    client: GameClient,
    settings: MakeSettings,
    supervisor: CommandSupervisor,
}

impl Converter {
    fn convert_catching_panics(&self, task: &Task) -> Result<Stats, ModelError> {
        match catch_unwind(AssertUnwindSafe(|| self.convert(task))) {
            Ok(result) => result,
            Err(panic) => Err(ModelError::Panicked {
                message: crash::panic_message(&*panic).to_owned(),
            }),
        }
    }

    fn convert(&self, task: &Task) -> Result<Stats, ModelError> {
        /// A file has no row, and so no id to seed its colour variation.
        const ID: i64 = 0;
        const NEAREST_LEVEL: usize = 0;
        let source = read_model(&task.file, &self.settings.limits)?;
        let library = &self.client.library;
        let model = make::model(library, &source, ID, &self.settings, &self.supervisor)?;
        // The source may be as large as a mesh, and is not needed beside the copies below.
        drop(source);

        let mesh = uncompressed(&model.nif)?;
        let glb = glb::write(&nif::read(&mesh, NEAREST_LEVEL)?);
        let mut files = vec![
            (GLB_FILE, glb),
            (layout::MESH, mesh),
            (layout::GAME_ICON, uncompressed(&model.icon.dds)?),
            (layout::ICON, model.icon.png),
            (layout::STATS, serde_json::to_vec_pretty(&model.stats)?),
        ];
        if let Some(hkx) = &model.hkx {
            files.push((layout::PHYSICS, uncompressed(hkx)?));
        }
        write_files(&task.folder, files)?;
        Ok(model.stats)
    }
}

fn uncompressed(download: &Download) -> Result<Vec<u8>, Malformed> {
    deflate::gunzip(&download.gzip, usize::MAX)
}

/// What `--json` prints.
#[derive(Serialize)]
struct Report {
    converted: usize,
    failed: usize,
    seconds: f64,
    /// In the order in which the files were found.
    models: Vec<ModelReport>,
}

impl Report {
    fn new(models: Vec<ModelReport>, start: Instant) -> Self {
        let converted = models.iter().filter(|model| model.ok).count();
        Self {
            converted,
            failed: models.len() - converted,
            seconds: start.elapsed().as_secs_f64(),
            models,
        }
    }

    fn print_totals(&self) {
        say(format!(
            "Converted {} of {} models in {:.1} s",
            self.converted,
            self.models.len(),
            self.seconds
        ));
    }
}

#[derive(Serialize)]
struct ModelReport {
    input: String,
    ok: bool,
    #[serde(flatten)]
    outcome: Outcome,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Outcome {
    Made { output: String, stats: Box<Stats> },
    Failed { error: String },
}

impl ModelReport {
    fn new(task: &Task, result: Result<Stats, ModelError>) -> Self {
        let ok = result.is_ok();
        let outcome = match result {
            Ok(stats) => Outcome::Made {
                output: task.folder.display().to_string(),
                stats: Box::new(stats),
            },
            Err(error) => Outcome::Failed {
                error: error.to_string(),
            },
        };
        Self {
            input: task.file.display().to_string(),
            ok,
            outcome,
        }
    }

    fn print(&self) {
        let input = &self.input;
        match &self.outcome {
            Outcome::Made { output, stats } => {
                let line = format!("{input}: made {output}: {}", summary(stats));
                say(one_line(&line));
            }
            Outcome::Failed { error } => {
                let line = format!("failed: {input}: {error}");
                eprintln!("{}", one_line(&line));
            }
        }
    }
}
