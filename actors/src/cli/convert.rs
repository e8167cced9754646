//! `convert`: many model files to files that other tools open.

use std::collections::HashSet;
use std::fs;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::time::Instant;

use clap::Args;
use indicatif::{ProgressBar, ProgressStyle};
use serde_json::json;
use ugc_core::formats::{deflate, glb, nif};
use ugc_core::make::{self, Download};
use ugc_core::settings::MakeSettings;
use ugc_core::stats::Stats;
use ugc_core::supervisor;

use super::make::{open_client, read_model, summary, write_files};
use super::supervisor::CommandSupervisor;
use super::{Overrides, say};
use crate::game_client::GameClient;
use crate::platform::logging::one_line;
use crate::platform::{crash, machine};
use crate::storage::layout;

const EXTENSIONS: [&str; 3] = ["lxfml", "lxf", "sd0"];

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

pub fn run(arguments: &Arguments) -> Result<(), String> {
    let mut settings = arguments.overrides.load()?;
    settings.make.model.make_physics |= arguments.hkx;
    let (client, start) = (open_client(&settings)?, Instant::now());
    let files = find_models(&arguments.inputs);
    if files.is_empty() {
        return Err("found no .lxfml, .lxf or .sd0 file in the folders given".into());
    }
    write_files(&arguments.out, &[])?;
    let folders: Vec<PathBuf> = unique_names(&files)
        .into_iter()
        .map(|name| arguments.out.join(name))
        .collect();

    let bar = ProgressBar::new(files.len() as u64).with_style(
        ProgressStyle::with_template("{wide_bar} {pos}/{len}, {eta} left")
            .map_err(|error| error.to_string())?,
    );
    let threads = CommandSupervisor::new(if settings.server.worker_threads == 0 {
        machine::cores().ceil() as usize
    } else {
        settings.server.worker_threads
    });
    let results = supervisor::map(&threads, files.len(), |index| {
        let converted = catch_unwind(AssertUnwindSafe(|| {
            convert(
                &client,
                &settings.make,
                &files[index],
                &folders[index],
                &threads,
            )
        }));
        let result = converted.unwrap_or_else(|panic| {
            Err(format!(
                "converting it crashed, which is a bug: {}",
                crash::panic_message(&*panic)
            ))
        });
        let line = |text: String| one_line(&format!("{}: {text}", files[index].display()));
        match &result {
            _ if arguments.json => {}
            Ok(stats) => bar.suspend(|| {
                say(line(format!(
                    "made {}: {}",
                    folders[index].display(),
                    summary(stats)
                )))
            }),
            Err(reason) => bar.suspend(|| eprintln!("failed: {}", line(reason.clone()))),
        }
        bar.inc(1);
        result
    });
    bar.finish_and_clear();

    let results = results.map_err(|error| error.to_string())?;
    let failed = results.iter().filter(|result| result.is_err()).count();
    let (converted, seconds) = (results.len() - failed, start.elapsed().as_secs_f64());
    if arguments.json {
        let describe = |(index, result): (usize, &Result<Stats, String>)| match result {
            Ok(stats) => {
                json!({ "input": files[index].to_string_lossy(), "ok": true, "output": folders[index].to_string_lossy(), "stats": stats })
            }
            Err(reason) => {
                json!({ "input": files[index].to_string_lossy(), "ok": false, "error": reason })
            }
        };
        say(
            json!({ "converted": converted, "failed": failed, "seconds": seconds, "models": Vec::from_iter(results.iter().enumerate().map(describe)) }),
        );
    } else {
        say(format_args!(
            "Converted {converted} of {} models in {seconds:.1} s",
            results.len()
        ));
    }
    if failed == 0 {
        Ok(())
    } else {
        Err(format!("{failed} of {} models failed", results.len()))
    }
}

fn convert(
    client: &GameClient,
    settings: &MakeSettings,
    file: &Path,
    folder: &Path,
    threads: &CommandSupervisor,
) -> Result<Stats, String> {
    let model = make::model(
        &client.library,
        &read_model(file, &settings.limits)?,
        0,
        settings,
        threads,
    )
    .map_err(|error| error.to_string())?;
    let plain =
        |download: &Download| deflate::gunzip(&download.gzip, usize::MAX).map_err(|error| error.0);
    let mesh = plain(&model.nif)?;
    let mut files = vec![
        (
            "model.glb".to_owned(),
            glb::write(&nif::read(&mesh, 0).map_err(|error| error.0)?),
        ),
        (layout::MESH.into(), mesh),
        (layout::GAME_ICON.into(), plain(&model.icon.dds)?),
        (layout::ICON.into(), model.icon.png),
        (
            layout::STATS.into(),
            serde_json::to_vec_pretty(&model.stats).map_err(|error| error.to_string())?,
        ),
    ];
    files.extend(
        model
            .hkx
            .as_ref()
            .map(plain)
            .transpose()?
            .map(|hkx| (layout::PHYSICS.into(), hkx)),
    );
    write_files(folder, &files).map(|()| model.stats)
}

/// Each file once, in a fixed order. What cannot be read is listed too, so that it is reported.
pub fn find_models(inputs: &[PathBuf]) -> Vec<PathBuf> {
    let (mut files, mut seen) = (Vec::new(), HashSet::new());
    let mut stack: Vec<PathBuf> = inputs.iter().rev().cloned().collect();
    while let Some(path) = stack.pop() {
        // This also ends loops of links.
        if !seen.insert(path.canonicalize().unwrap_or_else(|_| path.clone())) {
            continue;
        }
        let Ok(entries) = fs::read_dir(&path) else {
            files.push(path);
            continue;
        };
        let is_model = |path: &Path| {
            path.extension().is_some_and(|extension| {
                EXTENSIONS
                    .iter()
                    .any(|known| extension.eq_ignore_ascii_case(known))
            })
        };
        let visible = entries
            .flatten()
            .filter(|entry| !entry.file_name().to_string_lossy().starts_with('.'));
        let mut children: Vec<PathBuf> = visible
            .map(|entry| entry.path())
            .filter(|path| path.is_dir() || is_model(path))
            .collect();
        children.sort_unstable();
        stack.extend(children.into_iter().rev());
    }
    files
}

/// The files' names without extension, numbered where they would meet on a file system that ignores case.
fn unique_names(files: &[PathBuf]) -> Vec<String> {
    let stem = |file: &PathBuf| {
        let stem = file.file_stem().unwrap_or_default().to_string_lossy();
        Some(stem.trim_end_matches(['.', ' ']))
            .filter(|stem| !stem.is_empty())
            .unwrap_or("model")
            .to_owned()
    };
    let mut taken = HashSet::new();
    let free_name = |stem: String| {
        (1..)
            .map(|number| {
                if number == 1 {
                    stem.clone()
                } else {
                    format!("{stem}-{number}")
                }
            })
            .find(|name| taken.insert(name.to_lowercase()))
    };
    files.iter().map(stem).filter_map(free_name).collect()
}
