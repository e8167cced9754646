//! `convert`: many model files to files that other tools open.

mod converter;
mod folders;
mod record;
mod report;

use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::time::Instant;

use clap::{Args, ValueEnum, value_parser};
use indicatif::{ProgressBar, ProgressStyle};
use ugc_core::make::PropOptions;
use ugc_core::supervisor;

use self::converter::Converter;
use self::report::{ModelReport, Report};
use super::files::{create_folder, find_models};
use super::overrides::{Overrides, open_client};
use super::supervisor::CommandSupervisor;
use super::{CommandError, say_json};
use crate::platform::machine;
use crate::settings::Settings;

const PICTURE_SIZES: RangeInclusive<i64> = 16..=PropOptions::MAX_PICTURE_SIZE as i64;

#[derive(Args)]
pub struct Arguments {
    /// Model files, or folders to search for .lxfml, .lxf and .sd0 files
    #[arg(required = true, value_name = "FILE_OR_FOLDER")]
    inputs: Vec<PathBuf>,
    /// Gets a folder for each model, named after its file
    #[arg(long, value_name = "FOLDER")]
    out: PathBuf,
    /// Repeat the subfolders of the given folders under --out
    #[arg(long)]
    mirror: bool,
    /// Skip each model whose file, settings and options are the same as last time
    #[arg(long)]
    skip_up_to_date: bool,
    /// Settings for a purpose; --set goes over them
    #[arg(long, value_enum, ignore_case = true)]
    preset: Option<Preset>,
    /// Also make the physics file, model.hkx
    #[arg(long)]
    hkx: bool,
    #[command(flatten)]
    choices: Choices,
    /// Print the results as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    overrides: Overrides,
}

/// What changes a model's files, beside the settings.
#[derive(Args, Clone, Copy, Debug)]
struct Choices {
    /// Name the files and the nodes in them after the model's file
    #[arg(long)]
    named: bool,
    /// Move the model so that the middle of its underside is at the origin
    #[arg(long)]
    on_origin: bool,
    /// Give the GLB a node for each group in the LXFML
    #[arg(long)]
    groups: bool,
    /// Also draw picture.png, a square of this many pixels
    #[arg(long, value_name = "PIXELS", value_parser = value_parser!(u32).range(PICTURE_SIZES))]
    picture: Option<u32>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Preset {
    /// Like the game's own props: three levels that switch at 50 and 120, and no metal shader
    Game,
}

impl Preset {
    fn settings(self) -> &'static [(&'static str, &'static str)] {
        match self {
            Self::Game => &[
                ("lods", "0,1,2"),
                ("lod_distance_0", "0"),
                ("lod_distance_1", "50"),
                ("lod_distance_2", "120"),
                ("shader_metal", "0"),
                ("shader_brushed", "0"),
            ],
        }
    }
}

pub fn run(arguments: &Arguments) -> Result<(), CommandError> {
    let preset = arguments.preset.map_or(&[][..], Preset::settings);
    let mut settings = arguments.overrides.load_over(preset)?;
    if arguments.hkx {
        settings.make.model.make_physics = true;
    }
    let converter = Converter {
        client: open_client(&settings)?,
        supervisor: CommandSupervisor::new(thread_count(&settings)),
        settings: settings.make,
        choices: arguments.choices,
        skips_up_to_date: arguments.skip_up_to_date,
    };

    let start = Instant::now();
    let files = find_models(&arguments.inputs);
    if files.is_empty() {
        return Err(CommandError::NoModelsFound);
    }
    create_folder(&arguments.out)?;
    let mirrored = if arguments.mirror {
        &arguments.inputs[..]
    } else {
        &[]
    };
    let tasks = folders::plan(files, &arguments.out, mirrored, &converter.settings.limits);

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
    report.into_result()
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
