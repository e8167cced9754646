//! Why a command failed. Each is printed after `error: `.

use std::io;
use std::path::{Path, PathBuf};

use sea_orm::DbErr;
use ugc_core::make::MakeError;
use ugc_core::supervisor::Cancelled;

use super::mirror::MirrorError;
use super::zone::ZoneCommandError;
use crate::app::ServeError;
use crate::db::OpenError;
use crate::game_client::BadClientLocation;
use crate::jobs::export::ExportError;
use crate::settings::SettingsError;
use crate::store::StoreError;
use crate::worker::WorkError;

#[derive(Debug, thiserror::Error)]
pub enum CommandError {
    #[error(transparent)]
    Settings(#[from] SettingsError),
    #[error("--client {folder}: {source}")]
    ClientArgument { folder: PathBuf, source: io::Error },
    #[error("{0}. Or pass --client")]
    Client(BadClientLocation),
    #[error(transparent)]
    ClientOfSettings(BadClientLocation),
    #[error(transparent)]
    Runtime(io::Error),
    #[error(transparent)]
    Server(ServeError),

    #[error("{file}: {source}")]
    Model { file: PathBuf, source: ModelError },
    /// A car or rocket could not be drawn.
    #[error(transparent)]
    Build(#[from] WorkError),
    #[error(transparent)]
    Modules(#[from] MakeError),
    #[error(transparent)]
    Write(#[from] WriteError),
    #[error(transparent)]
    Cancelled(#[from] Cancelled),
    #[error("found no .lxfml, .lxf or .sd0 file in the folders given")]
    NoModelsFound,
    #[error("{failed} of {total} models failed")]
    ModelsFailed { failed: usize, total: usize },

    #[error("the set-up has errors")]
    SetUpHasErrors,
    #[error(transparent)]
    Remake(#[from] RemakeError),
    #[error(transparent)]
    Export(#[from] ExportCommandError),
    #[error(transparent)]
    Upload(#[from] UploadError),
    #[error(transparent)]
    Mirror(#[from] MirrorError),
    #[error(transparent)]
    Zone(#[from] ZoneCommandError),
    #[error(transparent)]
    Demo(#[from] DemoError),
}

/// Why one model file gave no files. Whoever prints it names the file first.
#[derive(Debug, thiserror::Error)]
pub enum ModelError {
    #[error("cannot read it: {0}")]
    Unreadable(#[source] io::Error),
    #[error("it is larger than max_lxfml_mb ({max_lxfml_mb})")]
    TooLarge { max_lxfml_mb: u32 },
    #[error(transparent)]
    Make(#[from] MakeError),
    #[error(transparent)]
    Work(#[from] WorkError),
    #[error(transparent)]
    Stats(#[from] serde_json::Error),
    #[error(transparent)]
    Write(#[from] WriteError),
    #[error("{} was not made by this command; move it, or name another --out", file.display())]
    InTheWay { file: PathBuf },
    #[error("converting it crashed, which is a bug: {message}")]
    Panicked { message: String },
}

impl ModelError {
    pub fn in_file(self, file: &Path) -> CommandError {
        CommandError::Model {
            file: file.to_owned(),
            source: self,
        }
    }
}

#[derive(Debug, thiserror::Error)]
#[error("cannot write in {folder}: {source}")]
pub struct WriteError {
    folder: PathBuf,
    source: io::Error,
}

impl WriteError {
    pub fn new(folder: &Path, source: io::Error) -> Self {
        Self {
            folder: folder.to_owned(),
            source,
        }
    }
}

#[derive(Debug, thiserror::Error)]
pub enum RemakeError {
    #[error(transparent)]
    Open(#[from] OpenError),
    #[error("the database failed: {0}; try again")]
    Query(#[from] DbErr),
    #[error("no model, car or rocket that the server knows has the id {id}; nothing was reset")]
    UnknownId { id: i64 },
    #[error("the item {id} is not that character's; nothing was reset")]
    OtherOwners { id: i64 },
    #[error(
        "cannot read the output folder {folder}: {source}. Run this as the server's user, and once \
         the server has made that folder; nothing was reset"
    )]
    OutputFolder { folder: PathBuf, source: io::Error },
    #[error("{0}; nothing was reset")]
    Owner(#[from] OwnerError),
}

#[derive(Debug, thiserror::Error)]
pub enum OwnerError {
    #[error("the database failed: {0}")]
    Query(#[from] DbErr),
    #[error(
        "no character is named {name:?}{}",
        listed("; these have it in their names: ", similar)
    )]
    Unknown { name: String, similar: Vec<String> },
    #[error(
        "{name:?} could be any of these characters{}; give one name exactly",
        listed(": ", names)
    )]
    Ambiguous { name: String, names: Vec<String> },
}

#[derive(Debug, thiserror::Error)]
pub enum ExportCommandError {
    #[error(transparent)]
    Open(#[from] OpenError),
    #[error("the database failed: {0}; try again")]
    Query(#[from] DbErr),
    #[error(transparent)]
    Owner(#[from] OwnerError),
    #[error("the game database has no tables properties and properties_contents")]
    NoTables,
    #[error("no property has the id {id}; the console's page of each property gives its id")]
    UnknownProperty { id: i64 },
    #[error("{name:?} owns no property")]
    OwnsNothing { name: String },
    #[error("--out: {file} exists; name a new file")]
    Exists { file: PathBuf },
    #[error("--out: cannot write {file}: {source}")]
    Unwritable { file: PathBuf, source: io::Error },
    #[error("{0}; nothing was written")]
    Store(#[from] StoreError),
    #[error("cannot keep the meshes from the object store in a temporary folder: {0}")]
    TemporaryFolder(io::Error),
    #[error("{0}; nothing was written")]
    Export(#[from] ExportError),
}

#[derive(Debug, thiserror::Error)]
pub enum UploadError {
    #[error("object_store_url is not set, so there is no store to upload to")]
    NoStore,
    #[error(transparent)]
    Open(#[from] OpenError),
    #[error("the database failed: {0}; run this again, and it goes on where it was")]
    Query(#[from] DbErr),
    #[error(transparent)]
    Store(#[from] StoreError),
    #[error(
        "--new-store: items of the last store that this output folder lacks: {count}. They would \
         have to be made again. If object_store_url is right, stop the other machines and add \
         --force; nothing was changed"
    )]
    WouldForget { count: usize },
    #[error("items that were left out: {count}. The server makes a damaged one again")]
    LeftOut { count: u64 },
}

/// The first few names after an introduction, or nothing if there are none.
fn listed(introduction: &str, names: &[String]) -> String {
    const MAX_LISTED: usize = 10;
    if names.is_empty() {
        return String::new();
    }
    let quoted: Vec<String> = names
        .iter()
        .take(MAX_LISTED)
        .map(|name| format!("{name:?}"))
        .collect();
    format!("{introduction}{}", quoted.join(", "))
}

#[derive(Debug, thiserror::Error)]
pub enum DemoError {
    #[error(
        "the generated models are made of the demo's own bricks, which a real client lacks; name \
         some model files too"
    )]
    ClientWithoutModels,
    #[error("cannot make a temporary folder: {0}")]
    NoTemporaryFolder(#[source] io::Error),
    #[error(transparent)]
    NoAbsolutePath(io::Error),
    #[error("--keep: {folder} is not empty; name a new folder")]
    FolderNotEmpty { folder: PathBuf },
    #[error("cannot write in {folder}: {source}")]
    Database { folder: PathBuf, source: DbErr },
    #[error("{failed} items failed")]
    ItemsFailed { failed: usize },
}
