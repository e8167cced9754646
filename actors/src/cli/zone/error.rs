//! Why a `zone` command failed.

use std::io;
use std::path::{Path, PathBuf};

use sea_orm::DbErr;
use ugc_core::zones::LoadError;

use crate::cli::CommandError;
use crate::game_client::LocationProblem;
use crate::zone_access::MAX_EDITORS;
use crate::zones::ZoneError;

#[derive(Debug, thiserror::Error)]
pub enum ZoneCommandError {
    #[error(transparent)]
    Zone(ZoneError),
    /// The words of an error that is kept for the next query.
    #[error("{0}")]
    NoDatabase(String),
    #[error("the database failed: {0}; try again")]
    Query(DbErr),

    #[error("cannot read {path}: {source}")]
    Unreadable { path: PathBuf, source: io::Error },
    #[error(
        "{path} is neither a .luz nor a folder; name the zone's .luz, or the folder that has it"
    )]
    NotAZone { path: PathBuf },
    #[error("--client: {0}")]
    ClientArgument(LocationProblem),
    #[error(
        "{folder} has no {name}, which is that zone's index; check its id, and the file's name"
    )]
    LacksIndex { folder: PathBuf, name: String },
    #[error("--out: a map is a PNG, so let the name end in .png")]
    NotPng,
    #[error("{path} has no zone's files")]
    NoZone { path: PathBuf },
    #[error("{path} has several zones; name one .luz")]
    SeveralZones { path: PathBuf },
    #[error("{reason}, so there is nothing to compare it with; name an older copy with --from")]
    NothingToCompare { reason: String },
    #[error("zone {id} can only be found in a game client: {reason}")]
    NeedsClient { id: u32, reason: String },
    #[error("zones with errors: {count}")]
    HasErrors { count: usize },
    #[error("the set has errors, and nothing was changed")]
    Refused,
    #[error("--out: cannot write {file}: {source}")]
    Unwritable { file: PathBuf, source: io::Error },
    #[error("--out: {file} exists; name a new file")]
    Exists { file: PathBuf },

    #[error("{holder:?} holds the lock of zone {zone_id}; add --force to go on regardless")]
    Locked { zone_id: u32, holder: String },
    #[error(
        "zone {zone_id} has no backup that differs from its set; `zone clear` gives it the client's \
         files"
    )]
    NoBackup { zone_id: u32 },
    #[error("zone {zone_id} has no file that differs from the client's")]
    NothingToExport { zone_id: u32 },
    #[error("{path} is missing or has changed since it was published; publish or restore the zone")]
    DamagedSet { path: String },

    #[error("no account is named {name:?}; give the name that logs in, not a character's")]
    UnknownAccount { name: String },
    #[error("no key for zones has the id {id}; `zone key list` shows them")]
    UnknownKey { id: i64 },
    #[error("{name:?} is no editor of zone {zone_id}; `zone editor list` shows them")]
    NotAnEditor { zone_id: u32, name: String },
    #[error("zone {zone_id} has {MAX_EDITORS} editors, which is the most; remove one first")]
    TooManyEditors { zone_id: u32 },
}

impl ZoneCommandError {
    /// For `map_err`.
    pub fn reading(path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |source| Self::Unreadable {
            path: path.to_owned(),
            source,
        }
    }
}

impl From<ZoneError> for CommandError {
    fn from(error: ZoneError) -> Self {
        ZoneCommandError::Zone(error).into()
    }
}

impl From<LoadError> for CommandError {
    fn from(error: LoadError) -> Self {
        ZoneError::from(error).into()
    }
}
