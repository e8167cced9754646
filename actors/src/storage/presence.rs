//! Which servers are using the output folder now.
//!
//! Each holds a lock on a file of its own there. The system drops the lock however the process
//! ends, so a dead server's leases and staging folders are known at once, with no heartbeat written
//! to the game's database.

use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};

use super::layout;

const FOLDER_NAME: &str = ".servers";

pub struct Presence {
    id: i64,
    folder: PathBuf,
    _locked: File,
}

/// What a look at the other servers' files has shown.
#[derive(Default)]
pub struct Peers {
    pub any_is_alive: bool,
    pub any_has_died: bool,
}

impl Presence {
    pub fn announce(output_folder: &Path) -> io::Result<Self> {
        let random = getrandom::u64().map_err(|error| io::Error::other(error.to_string()))?;
        // The id is not negative, because a minus sign separates the fields in folders' names.
        let id = (random >> 1) as i64;
        let folder = output_folder.join(FOLDER_NAME);
        let path = folder.join(id.to_string());
        fs::create_dir_all(&folder)?;
        loop {
            let file = File::create(&path)?;
            file.lock()?;
            // Another server may have taken the file for a dead one's before we locked it.
            if path.exists() {
                return Ok(Self {
                    id,
                    folder,
                    _locked: file,
                });
            }
        }
    }

    pub fn id(&self) -> i64 {
        self.id
    }

    /// When in doubt a server counts as alive, so that nothing of its own is taken from it.
    pub fn is_alive(&self, id: i64) -> bool {
        if id == self.id {
            return true;
        }
        match File::open(self.file_of(id)) {
            Ok(file) => file.try_lock_shared().is_err(),
            Err(error) => error.kind() != io::ErrorKind::NotFound,
        }
    }

    /// Looks at the other servers' files, and removes those of the dead.
    pub fn survey(&self) -> Peers {
        let own_file = self.file_of(self.id);
        let mut peers = Peers::default();
        for entry in layout::entries(&self.folder) {
            let path = entry.path();
            if path == own_file {
                continue;
            }
            let Ok(file) = File::open(&path) else {
                continue;
            };
            match file.try_lock_shared() {
                // The lock is held while the file goes, so that a server which is just starting
                // notices.
                Ok(()) => peers.any_has_died |= fs::remove_file(&path).is_ok(),
                Err(TryLockError::WouldBlock) => peers.any_is_alive = true,
                Err(TryLockError::Error(_)) => {}
            }
        }
        peers
    }

    pub fn withdraw(&self) {
        // If this fails, the next server removes the file.
        let _ = fs::remove_file(self.file_of(self.id));
    }

    fn file_of(&self, id: i64) -> PathBuf {
        self.folder.join(id.to_string())
    }
}
