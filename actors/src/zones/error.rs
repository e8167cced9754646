//! Why something could not be done with a zone.

use std::io;
use std::path::{Path, PathBuf};

use ugc_core::zones::LoadError;

use crate::game_client::{BadClientLocation, CatalogError};

#[derive(Debug, thiserror::Error)]
pub enum ZoneError {
    #[error(
        "zone_override_dir is not set, so zone publishing is off; name a new folder for it in \
         sharedconfig.ini"
    )]
    Off,
    #[error(transparent)]
    Client(#[from] BadClientLocation),
    #[error("client_location: its table of zones cannot be read: {0}")]
    NoZoneTable(#[from] CatalogError),
    #[error(
        "zone_override_dir: {} and the game client at {} overlap, and the client's files are never \
         written. Name a folder of its own, and let client_location name the real client",
        folder.display(),
        client.display()
    )]
    OverlapsClient { folder: PathBuf, client: PathBuf },
    #[error("the client has no zone {id} that can be edited; `UgcServer zone list` shows them")]
    UnknownZone { id: u32 },
    #[error("zone {zone_id} has no backup {id:?}; `UgcServer zone list {zone_id}` shows them")]
    UnknownBackup { zone_id: u32, id: String },
    #[error(transparent)]
    Load(#[from] LoadError),

    #[error(
        "zone_override_dir: {}: {source}; check its free space and permissions",
        path.display()
    )]
    Disk { path: PathBuf, source: io::Error },
    #[error("zone_override_dir: another program has been writing there for {seconds} s; try again")]
    Locked { seconds: u64 },
    #[error(
        "zone_override_dir: {} is a link, which could lead outside; make it a real folder",
        path.display()
    )]
    LeadsOutside { path: PathBuf },
    #[error(
        "zone_override_dir: {} is damaged ({reason}). Delete it, and the files that it lists",
        path.display()
    )]
    BadManifest { path: PathBuf, reason: String },
    #[error(
        "{path} of the backup {id} is missing or has changed, so that cannot be restored; name another"
    )]
    DamagedBackup { id: String, path: String },
    #[error(
        "the override folder has {path} already, from another zone's set or put there by hand; clear \
         that set, or move the file away"
    )]
    Occupied { path: String },
    #[error("somebody else has changed the zone meanwhile; look at that, and try again")]
    Superseded,
    #[error("it was cancelled while it was held")]
    Cancelled,

    #[error("another change to this zone is being received or applied; try again when it is done")]
    InProgress,
    #[error(
        "the master does not say how many players are in the zone, so nothing was changed. Try \
         again, or send ifPlayersPresent=move to change the files regardless"
    )]
    MasterUnavailable,
    #[error("this zone has no such change. The last 500 are known, until the server restarts")]
    UnknownChange,
    #[error("that change is not waiting for players to leave")]
    NotHeld,
}

impl ZoneError {
    /// For `map_err`.
    pub fn at(path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |source| Self::Disk {
            path: path.to_owned(),
            source,
        }
    }

    /// As the API names it.
    pub fn code(&self) -> &'static str {
        match self {
            Self::Off => "disabled",
            Self::UnknownZone { .. } => "unknown_zone",
            Self::UnknownBackup { .. } => "unknown_backup",
            Self::UnknownChange => "unknown_publish",
            Self::InProgress => "publish_in_progress",
            Self::NotHeld => "not_held",
            Self::Superseded => "superseded",
            Self::Cancelled => "cancelled",
            Self::Occupied { .. } => "path_in_use",
            Self::MasterUnavailable => "master_unavailable",
            Self::Client(_) | Self::NoZoneTable(_) | Self::Load(_) => "internal",
            Self::OverlapsClient { .. }
            | Self::Disk { .. }
            | Self::Locked { .. }
            | Self::LeadsOutside { .. }
            | Self::BadManifest { .. }
            | Self::DamagedBackup { .. } => "storage",
        }
    }
}
