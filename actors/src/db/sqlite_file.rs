//! Noticing that another file has taken the place of the SQLite database, as when a backup is put
//! back. An open connection would go on with the old one.
//!
//! The file is never opened here: closing it would release the locks that SQLite holds on it.

use std::fs::Metadata;
use std::path::PathBuf;
use std::time::SystemTime;

use tokio::fs::metadata;

#[derive(Clone)]
pub struct SqliteFile {
    path: PathBuf,
    /// As it was before the connections were opened.
    identity: Option<Identity>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
struct Identity {
    device: u64,
    inode: u64,
}

impl SqliteFile {
    pub async fn as_it_is_now(path: PathBuf) -> Self {
        let identity = metadata(&path).await.ok().and_then(identity_of);
        Self { path, identity }
    }

    /// A file that is gone counts too.
    pub async fn is_replaced(&self) -> bool {
        metadata(&self.path).await.ok().and_then(identity_of) != self.identity
    }

    /// Whether all that is in the write-ahead log was written before the file was replaced.
    pub async fn is_log_of_the_old_file(&self) -> bool {
        let Ok(new_file) = metadata(&self.path).await else {
            return true;
        };
        let mut log_path = self.path.clone().into_os_string();
        log_path.push("-wal");
        let written_at = metadata(log_path).await.and_then(|log| log.modified());
        written_at.is_ok_and(|time| time <= put_in_place_at(&new_file))
    }
}

#[cfg(unix)]
fn identity_of(file: Metadata) -> Option<Identity> {
    use std::os::unix::fs::MetadataExt;

    Some(Identity {
        device: file.dev(),
        inode: file.ino(),
    })
}

/// Renaming a file sets its change time.
#[cfg(unix)]
fn put_in_place_at(file: &Metadata) -> SystemTime {
    use std::os::unix::fs::MetadataExt;
    use std::time::Duration;

    SystemTime::UNIX_EPOCH + Duration::new(file.ctime() as u64, file.ctime_nsec() as u32)
}

/// Windows does not let a database that is open be replaced.
#[cfg(not(unix))]
fn identity_of(_file: Metadata) -> Option<Identity> {
    None
}

#[cfg(not(unix))]
fn put_in_place_at(_file: &Metadata) -> SystemTime {
    SystemTime::UNIX_EPOCH
}
