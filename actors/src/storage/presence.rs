//! Which servers are using the output folder now.
//!
//! Each holds a lock on a file of its own there. The system drops the lock however the process
//! ends, so a dead server's leases and staging folders are known at once, with no heartbeat written
//! to the game's database.

use std::collections::HashSet;
use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};

use super::layout;
use crate::platform::random;

const FOLDER_NAME: &str = ".servers";
/// Beyond this the list starts afresh.
const MAX_KNOWN_DEAD: usize = 1024;

pub struct Presence {
    id: i64,
    folder: PathBuf,
    locked: File,
    /// The servers whose files we have found without a lock, and removed.
    known_dead: HashSet<i64>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Sighting {
    Alive,
    Dead,
    /// It has no file here: it has stopped, or uses another folder.
    Absent,
}

/// What a look at the other servers' files has shown.
#[derive(Default)]
pub struct Peers {
    pub any_is_alive: bool,
    pub any_has_died: bool,
}

impl Presence {
    pub fn announce(output_folder: &Path) -> io::Result<Self> {
        let id = random::id();
        let folder = output_folder.join(FOLDER_NAME);
        Ok(Self {
            id,
            locked: create_and_lock(&folder, id)?,
            folder,
            known_dead: HashSet::new(),
        })
    }

    /// Whether another server would take this one for dead, as after the folder was deleted.
    pub fn is_lost(&self) -> bool {
        self.look_at_file_of(self.id) != Sighting::Alive
    }

    pub fn announce_again(&mut self) -> io::Result<()> {
        // If the file is only unreachable for now, its old lock would keep the new one waiting.
        let _ = self.locked.unlock();
        self.locked = create_and_lock(&self.folder, self.id)?;
        Ok(())
    }

    pub fn id(&self) -> i64 {
        self.id
    }

    pub fn look_for(&self, id: i64) -> Sighting {
        match self.look_at_file_of(id) {
            Sighting::Absent if self.known_dead.contains(&id) => Sighting::Dead,
            sighting => sighting,
        }
    }

    /// When in doubt a server counts as alive, so that nothing of its own is taken from it.
    fn look_at_file_of(&self, id: i64) -> Sighting {
        match File::open(self.file_of(id)) {
            Ok(file) if file.try_lock_shared().is_ok() => Sighting::Dead,
            Err(error) if error.kind() == io::ErrorKind::NotFound => Sighting::Absent,
            _ => Sighting::Alive,
        }
    }

    /// Looks at the other servers' files, and removes those of the dead.
    pub fn survey(&mut self) -> Peers {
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
                Ok(()) => {
                    peers.any_has_died |= fs::remove_file(&path).is_ok();
                    self.note_death(&entry.file_name().to_string_lossy());
                }
                Err(TryLockError::WouldBlock) => peers.any_is_alive = true,
                Err(TryLockError::Error(_)) => {}
            }
        }
        peers
    }

    fn note_death(&mut self, file_name: &str) {
        if self.known_dead.len() == MAX_KNOWN_DEAD {
            self.known_dead.clear();
        }
        self.known_dead.extend(file_name.parse::<i64>());
    }

    pub fn withdraw(&self) {
        // If this fails, the next server removes the file.
        let _ = fs::remove_file(self.file_of(self.id));
    }

    fn file_of(&self, id: i64) -> PathBuf {
        self.folder.join(id.to_string())
    }
}

fn create_and_lock(folder: &Path, id: i64) -> io::Result<File> {
    let path = folder.join(id.to_string());
    fs::create_dir_all(folder)?;
    loop {
        let file = File::create(&path)?;
        file.lock()?;
        // Another server may have taken the file for a dead one's before we locked it.
        if path.exists() {
            return Ok(file);
        }
    }
}
