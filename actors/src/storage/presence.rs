//! Which servers are using the output folder now.
//!
//! Each holds a lock on a file of its own there. The system drops the lock however the process ends, so a dead server's
//! leases and staging folders are known at once, with no heartbeat written to the game's database.

use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};

pub struct Presence {
    id: i64,
    folder: PathBuf,
    _locked: File,
}

impl Presence {
    pub fn announce(output_folder: &Path) -> io::Result<Self> {
        let (id, folder) = (
            (getrandom::u64().map_err(|error| io::Error::other(error.to_string()))? >> 1) as i64,
            output_folder.join(".servers"),
        );
        fs::create_dir_all(&folder)?;
        loop {
            let path = folder.join(id.to_string());
            let locked = File::create(&path)?;
            locked.lock()?;
            // Another server that was tidying up may have taken the file for a dead one's before we locked it.
            if path.exists() {
                return Ok(Self {
                    id,
                    folder,
                    _locked: locked,
                });
            }
        }
    }

    pub fn id(&self) -> i64 {
        self.id
    }

    /// When in doubt a server counts as alive, so that nothing of its own is taken from it.
    pub fn is_alive(&self, id: i64) -> bool {
        id == self.id
            || match File::open(self.folder.join(id.to_string())) {
                Ok(file) => file.try_lock_shared().is_err(),
                Err(error) => error.kind() != io::ErrorKind::NotFound,
            }
    }

    /// Removes the files of dead servers. Returns whether another one is alive, and whether any had died.
    pub(super) fn survey(&self) -> (bool, bool) {
        let (mut alive, mut died) = (false, false);
        for entry in fs::read_dir(&self.folder)
            .into_iter()
            .flatten()
            .flatten()
            .filter(|entry| entry.file_name() != *self.id.to_string())
        {
            // The lock is held while the file goes, so that a server that is just starting notices.
            match File::open(entry.path()).map(|file| (file.try_lock_shared(), file)) {
                Ok((Ok(()), _held)) => died |= fs::remove_file(entry.path()).is_ok(),
                Ok((Err(TryLockError::WouldBlock), _)) => alive = true,
                _ => {}
            }
        }
        (alive, died)
    }

    pub(super) fn withdraw(&self) {
        // If this fails, the next server removes the file.
        let _ = fs::remove_file(self.folder.join(self.id.to_string()));
    }
}
