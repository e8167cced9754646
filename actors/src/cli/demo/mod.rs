//! `demo`: the real server on a generated client and database, on loopback.

mod narration;
mod properties;
mod samples;

use std::fs;
use std::path::{self, Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use clap::Args;
use ugc_core::fixtures;

use self::narration::Narration;
use super::error::{DemoError, WriteError};
use super::files::create_folder;
use super::overrides::{Overrides, open_client};
use super::{CommandError, runtime, say};
use crate::app;
use crate::platform::machine;
use crate::settings::{Override, Sources};

const DATABASE_FILE: &str = "demo.sqlite";
const MAX_WORKERS: usize = 8;

#[derive(Args)]
pub struct Arguments {
    /// Model files, or folders of them, in place of the generated ones; they need --client
    #[arg(requires = "client", value_name = "FILE_OR_FOLDER")]
    models: Vec<PathBuf>,
    /// Exit when everything is made, instead of serving until Ctrl-C
    #[arg(long)]
    once: bool,
    /// Work in this new or empty folder and keep it, instead of a temporary one
    #[arg(long, value_name = "FOLDER")]
    keep: Option<PathBuf>,
    #[command(flatten)]
    overrides: Overrides,
}

pub fn run(arguments: &Arguments) -> Result<(), CommandError> {
    let has_own_client = arguments.overrides.client.is_some();
    if has_own_client && arguments.models.is_empty() {
        return Err(DemoError::ClientWithoutModels.into());
    }
    let temporary =
        tempfile::TempDir::with_prefix("ugc-demo-").map_err(DemoError::NoTemporaryFolder)?;
    let home = create_home(arguments.keep.as_deref().unwrap_or(temporary.path()))?;
    if !has_own_client {
        fixtures::write_files(&home.join("res"), &fixtures::client_files())
            .map_err(|source| WriteError::new(&home, source))?;
    }
    let settings = arguments.overrides.apply(sources(&home))?;
    // The server would report a bad client too, but without naming `--client`.
    open_client(&settings)?;

    let (properties, samples) = if arguments.models.is_empty() {
        let samples = samples::generated();
        (properties::furnished(&samples), samples)
    } else {
        let samples = samples::from_files(&arguments.models, &settings.make.limits)?;
        (properties::showroom(&samples), samples)
    };
    let database = home.join(DATABASE_FILE);
    runtime()?
        .block_on(samples::create_database(&database, &samples, properties))
        .map_err(|source| DemoError::Database {
            folder: home,
            source,
        })?;

    let failures = Arc::new(AtomicUsize::new(0));
    let narration = Narration {
        samples,
        stops_when_done: arguments.once,
        failures: failures.clone(),
    };
    app::run(settings, |running| {
        actix::spawn(narration.run(running));
    })
    .map_err(CommandError::Server)?;

    match &arguments.keep {
        Some(folder) => say(format!("The files are in {}", folder.join("ugc").display())),
        None => say("The demo's files are removed; --keep <folder> keeps them."),
    }
    let failed = failures.load(Relaxed);
    if arguments.once && failed > 0 {
        return Err(DemoError::ItemsFailed { failed }.into());
    }
    Ok(())
}

/// Creates the folder that stands in for DLU's, and returns its absolute path.
fn create_home(folder: &Path) -> Result<PathBuf, CommandError> {
    let folder = path::absolute(folder).map_err(DemoError::NoAbsolutePath)?;
    let has_content = fs::read_dir(&folder).is_ok_and(|mut entries| entries.next().is_some());
    if has_content {
        return Err(DemoError::FolderNotEmpty { folder }.into());
    }
    create_folder(&folder)?;
    Ok(folder)
}

/// They hold neither ini files nor the environment, so that the demo touches no real install.
fn sources(home: &Path) -> Sources {
    let workers = (machine::cores().ceil() as usize).min(MAX_WORKERS);
    Sources {
        home: home.to_owned(),
        overrides: vec![
            Override::new("database_type", "sqlite"),
            Override::new("sqlite_database_path", DATABASE_FILE),
            Override::new("listen_ip", "127.0.0.1"),
            Override::new("port", "0"),
            Override::new("console_listen", "127.0.0.1:0"),
            Override::new("public_gallery", "1"),
            Override::new("master_link", "off"),
            Override::new("log_to_console", "0"),
            Override::new("worker_threads", &workers.to_string()),
        ],
        ..Sources::default()
    }
}
