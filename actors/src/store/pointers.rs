//! Which record of each folder counts. The database decides that, and each machine follows it.

use std::collections::BTreeMap;
use std::ops::Bound;
use std::time::{Duration, Instant, SystemTime, UNIX_EPOCH};

use super::Identity;
use crate::digest::Digest;
use crate::item::Folder;

/// This machine's copy of them all.
#[derive(Default)]
pub struct Pointers {
    pub identity: Identity,
    /// Those of deleted folders stay, for the machines that have yet to hear of the deletion.
    pub by_folder: BTreeMap<Folder, Pointer>,
    /// The number of the latest change that is among them.
    pub last_change: i64,
    /// When the database was last asked. `None` until they have been read.
    pub read_at: Option<Instant>,
    /// The database's clock at that time, in Unix milliseconds.
    pub database_time: i64,
}

#[derive(Clone, Debug)]
pub struct Pointer {
    /// `None` if the folder has been deleted.
    pub record: Option<Digest>,
    /// Changes are numbered in the order in which they came into force.
    pub change: i64,
    /// The last change that gave a model another mesh than clients may have.
    pub mesh_change: i64,
    /// By the database's clock, in Unix milliseconds.
    pub changed_at: i64,
    /// What can be known of the folder without fetching it. It stays JSON, which takes less memory.
    pub summary: Box<[u8]>,
}

/// A record that is in the store, and does not count yet.
#[derive(Clone, Debug)]
pub struct NewVersion {
    pub folder: Folder,
    pub record: Digest,
    pub summary: Vec<u8>,
}

impl Pointer {
    pub fn time(&self) -> SystemTime {
        UNIX_EPOCH + Duration::from_millis(self.changed_at.max(0) as u64)
    }
}

impl Pointers {
    /// `None` unless the store has the folder.
    pub fn get(&self, folder: Folder) -> Option<&Pointer> {
        let pointer = self.by_folder.get(&folder);
        pointer.filter(|pointer| pointer.record.is_some())
    }

    pub fn record_of(&self, folder: Folder) -> Option<Digest> {
        self.by_folder.get(&folder)?.record
    }

    /// 0 for a folder that the store has never had.
    pub fn change_of(&self, folder: Folder) -> i64 {
        let pointer = self.by_folder.get(&folder);
        pointer.map_or(0, |pointer| pointer.change)
    }

    /// None if `earlier` had not been read, or was of another store.
    pub fn meshes_changed_since(&self, earlier: &Self) -> Vec<Folder> {
        if earlier.read_at.is_none() || earlier.identity != self.identity {
            return Vec::new();
        }
        let kept = self.after(None);
        let changed = kept.filter(|(folder, new)| new.mesh_change > earlier.change_of(*folder));
        changed.map(|(folder, _)| folder).collect()
    }

    /// Those that the store has, ascending.
    pub fn after(&self, folder: Option<Folder>) -> impl Iterator<Item = (Folder, &Pointer)> {
        let start = folder.map_or(Bound::Unbounded, Bound::Excluded);
        let later = self.by_folder.range((start, Bound::Unbounded));
        let kept = later.filter(|(_, pointer)| pointer.record.is_some());
        kept.map(|(&folder, pointer)| (folder, pointer))
    }
}
