//! `export`: properties as a zip file. It needs no running server, and changes nothing.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::Arc;

use clap::{ArgGroup, Args};
use indicatif::{ProgressBar, ProgressStyle};
use tempfile::TempDir;
use ugc_core::supervisor::Supervisor;

use super::error::ExportCommandError;
use super::files::unfinished_file_beside;
use super::owners::owner_named;
use super::supervisor::CommandSupervisor;
use super::{CommandError, runtime, say};
use crate::db::{Db, in_time};
use crate::digest::Digest;
use crate::game_client::GameClient;
use crate::item::{Folder, Kind};
use crate::jobs::JobError;
use crate::jobs::export::{Export, Host};
use crate::platform::blocking;
use crate::poller::QueryError;
use crate::property::{Contents, Layout};
use crate::settings::Settings;
use crate::storage::{StoredFiles, layout};
use crate::store::{BlobStore, Files, StoreError};
use crate::worker::WorkError;

#[derive(Args)]
#[command(group = ArgGroup::new("which").required(true))]
pub struct Arguments {
    /// The id of a property
    #[arg(long, value_name = "ID", group = "which")]
    property: Option<i64>,
    /// A character, for all of its properties
    #[arg(long, value_name = "NAME", group = "which")]
    owner: Option<String>,
    /// The zip file to write; it must not exist
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
}

pub fn run(arguments: &Arguments) -> Result<(), CommandError> {
    let settings = Settings::load()?;
    let client = GameClient::open(&settings).map_err(CommandError::ClientOfSettings)?;
    runtime()?.block_on(async {
        let db = Db::open(&settings).await?;
        let result = export(&db, client, settings, arguments).await;
        db.close().await;
        result
    })?;
    Ok(())
}

async fn export(
    db: &Db,
    client: GameClient,
    settings: Settings,
    arguments: &Arguments,
) -> Result<(), ExportCommandError> {
    let file = arguments.out.clone();
    if file.exists() {
        return Err(ExportCommandError::Exists { file });
    }
    let ids = chosen_properties(db, arguments).await?;
    let unwritable = |source| ExportCommandError::Unwritable {
        file: file.clone(),
        source,
    };
    let unfinished = unfinished_file_beside(&file).map_err(unwritable)?;

    let settings = settings.with_dashboard_values(db.web_values().await?);
    let host = CommandHost {
        db,
        client: Arc::new(client),
        file: unfinished.as_file(),
        progress: progress_in_bytes(),
    };
    // The output folder is the server's to write, so meshes from a store get a folder of their own.
    let fetched = match BlobStore::open(&settings.machines)? {
        Some(store) => Some(fetch_meshes(db, &store, &ids).await?),
        None => None,
    };
    let stored_files = match &fetched {
        Some(folder) => StoredFiles::at(settings.output_folder()).with_folders_in(folder.path()),
        None => StoredFiles::at(settings.output_folder()),
    };
    let exported = Export::new(host, stored_files, settings.make)
        .run(&ids)
        .await?;
    unfinished
        .persist_noclobber(&file)
        .map_err(|error| unwritable(error.error))?;

    for property in exported {
        say(format!(
            "{}/  placed models: {}",
            property.folder, property.models
        ));
        for note in property.notes {
            say(format!("  {note}"));
        }
    }
    say(format!("Wrote {}", file.display()));
    Ok(())
}

async fn chosen_properties(db: &Db, arguments: &Arguments) -> Result<Vec<i64>, ExportCommandError> {
    if !db.has_property_tables() {
        return Err(ExportCommandError::NoTables);
    }
    if let Some(id) = arguments.property {
        let property = db.property(id).await?;
        return Ok(vec![
            property
                .ok_or(ExportCommandError::UnknownProperty { id })?
                .id,
        ]);
    }
    let name = arguments.owner.clone().unwrap_or_default();
    let owner = owner_named(db, &name).await?;
    let mut properties = db.properties().await?;
    properties.retain(|property| property.owner == owner);
    if properties.is_empty() {
        return Err(ExportCommandError::OwnsNothing { name });
    }
    Ok(properties.iter().map(|property| property.id).collect())
}

/// Lays those of the properties' models out as in an output folder.
async fn fetch_meshes(
    db: &Db,
    store: &BlobStore,
    property_ids: &[i64],
) -> Result<TempDir, ExportCommandError> {
    let mut folders = BTreeSet::new();
    for &id in property_ids {
        if let Some(contents) = db.contents(id).await? {
            let meshes = Layout::of(&contents.placed).meshes;
            folders.extend(meshes.iter().map(|mesh| mesh.folder));
        }
    }
    let pointers = db.all_pointers().await?;
    if pointers.identity.has_store() {
        store.check(pointers.identity).await?;
    }
    let temporary = TempDir::new().map_err(ExportCommandError::TemporaryFolder)?;
    let places = StoredFiles::at(temporary.path().to_owned());
    for folder in folders {
        let Some(digest) = pointers.record_of(folder) else {
            continue;
        };
        let files = match read_mesh(store, folder, digest).await {
            // The model is then exported as built, like any that is not stored.
            Err(StoreError::Damaged { .. }) => continue,
            read => read?,
        };
        let path = places.path_of(folder);
        for (name, content) in files {
            let written =
                fs::create_dir_all(&path).and_then(|()| fs::write(path.join(name), content));
            written.map_err(ExportCommandError::TemporaryFolder)?;
        }
    }
    Ok(temporary)
}

async fn read_mesh(store: &BlobStore, folder: Folder, digest: Digest) -> Result<Files, StoreError> {
    let mut record = store.read_record(folder, digest).await?;
    let forms = [layout::MESH.to_owned(), layout::gzipped(layout::MESH)];
    record.files.retain(|name, _| forms.contains(name));
    store.read_files(&record).await
}

fn progress_in_bytes() -> ProgressBar {
    let style = ProgressStyle::with_template("{bytes} written");
    ProgressBar::new_spinner().with_style(style.expect("the template is valid"))
}

struct CommandHost<'a> {
    db: &'a Db,
    client: Arc<GameClient>,
    file: &'a File,
    progress: ProgressBar,
}

impl Host for CommandHost<'_> {
    async fn contents(&self, property_id: i64) -> Result<Option<Contents>, JobError> {
        let contents = in_time(self.db.contents(property_id)).await;
        Ok(contents.map_err(QueryError::from)?)
    }

    async fn source(&self, model_id: i64) -> Result<Option<Vec<u8>>, JobError> {
        let source = in_time(self.db.source(Kind::Model.item(model_id))).await;
        Ok(source.map_err(QueryError::from)?)
    }

    async fn work<T: Send + 'static>(
        &self,
        step: impl FnOnce(&GameClient, &dyn Supervisor) -> Result<T, WorkError> + Send + 'static,
    ) -> Result<T, JobError> {
        let client = self.client.clone();
        Ok(blocking::run(move || step(&client, &CommandSupervisor::new(1))).await?)
    }

    async fn send(&self, bytes: Vec<u8>) -> io::Result<()> {
        self.progress.inc(bytes.len() as u64);
        let mut file = self.file;
        file.write_all(&bytes)
    }
}
