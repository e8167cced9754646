//! Noticing that another file has taken the place of the SQLite database, as when a backup is put
//! back. An open connection would go on with the old one.
//!
//! The file is never opened here: closing it would release the locks that SQLite holds on it.

use std::fs::Metadata;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use sea_orm::{ConnectionTrait, DatabaseConnection, DbBackend, DbErr, Statement};
use tokio::fs::metadata;
use tokio::time::sleep;

/// A copy counts as finished when the file has not changed for this long.
const QUIET_TIME: Duration = Duration::from_millis(500);
/// A database that is in use may never be quiet.
const MAX_WAITS_FOR_QUIET: usize = 60;

#[derive(Clone)]
pub struct SqliteFile {
    path: PathBuf,
    /// As it was before the connections were opened.
    identity: Option<Identity>,
    /// Without a write-ahead log, SQLite itself notices a file that was copied over.
    uses_log: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
struct Identity {
    device: u64,
    inode: u64,
    /// Writing to the file sets this, and so does renaming it.
    changed_at: SystemTime,
}

impl SqliteFile {
    pub async fn as_it_is_now(path: PathBuf) -> Self {
        let identity = identity_at(&path).await;
        Self {
            path,
            identity,
            uses_log: false,
        }
    }

    pub async fn ask_for_journal_mode(&mut self, open: &DatabaseConnection) -> Result<(), DbErr> {
        let pragma = Statement::from_string(DbBackend::Sqlite, "PRAGMA journal_mode");
        if let Some(row) = open.query_one_raw(pragma).await? {
            self.uses_log = row.try_get_by_index::<String>(0)? == "wal";
        }
        Ok(())
    }

    /// A file that is gone counts too, and so does one that another was copied over.
    pub async fn is_replaced(&self) -> bool {
        let present = identity_at(&self.path).await;
        if present == self.identity {
            return false;
        }
        let (Some(present), Some(before)) = (present, self.identity) else {
            return true;
        };
        if (present.device, present.inode) != (before.device, before.inode) {
            return true;
        }
        // SQLite itself changes the file only by moving pages there from the log.
        self.uses_log && self.log().await.is_some_and(|log| log.len() == 0)
    }

    /// Waits for a copy that is under way to end.
    pub async fn wait_until_quiet(&self) {
        for _ in 0..MAX_WAITS_FOR_QUIET {
            let before = identity_at(&self.path).await;
            sleep(QUIET_TIME).await;
            if identity_at(&self.path).await == before {
                return;
            }
        }
    }

    /// Whether all that is in the write-ahead log was written before the file was replaced.
    pub async fn is_log_of_the_old_file(&self) -> bool {
        let Some(new_file) = identity_at(&self.path).await else {
            return true;
        };
        let written_at = self.log().await.and_then(|log| log.modified().ok());
        written_at.is_some_and(|time| time <= new_file.changed_at)
    }

    async fn log(&self) -> Option<Metadata> {
        let mut path = self.path.clone().into_os_string();
        path.push("-wal");
        metadata(path).await.ok()
    }
}

async fn identity_at(path: &Path) -> Option<Identity> {
    identity_of(metadata(path).await.ok()?)
}

#[cfg(unix)]
fn identity_of(file: Metadata) -> Option<Identity> {
    use std::os::unix::fs::MetadataExt;

    let since_epoch = Duration::new(file.ctime().max(0) as u64, file.ctime_nsec() as u32);
    Some(Identity {
        device: file.dev(),
        inode: file.ino(),
        changed_at: SystemTime::UNIX_EPOCH + since_epoch,
    })
}

/// Windows does not let a database that is open be replaced.
#[cfg(not(unix))]
fn identity_of(_file: Metadata) -> Option<Identity> {
    None
}
