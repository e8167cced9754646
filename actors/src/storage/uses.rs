//! What requests leave for Storage: which items were downloaded, which seemed damaged, and which
//! combination a build is.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::SystemTime;

use super::builds::Combinations;
use crate::item::Folder;

/// Of each sort. Storage empties the log several times a second.
const MAX_NOTES: usize = 65_536;

/// An inbox of Storage's that keeps only the latest note on each item. A message for each request
/// would let a flood fill the mailbox.
#[derive(Clone, Default)]
pub struct UseLog(Arc<Mutex<Notes>>);

#[derive(Default)]
pub(super) struct Notes {
    pub last_uses: HashMap<Folder, SystemTime>,
    pub suspects: HashSet<Folder>,
    pub combinations: Combinations,
}

impl UseLog {
    pub fn note_use(&self, folder: impl Into<Folder>) {
        let last_uses = &mut self.lock().last_uses;
        if last_uses.len() < MAX_NOTES {
            last_uses.insert(folder.into(), SystemTime::now());
        }
    }

    pub fn note_damage(&self, folder: impl Into<Folder>) {
        let suspects = &mut self.lock().suspects;
        if suspects.len() < MAX_NOTES {
            suspects.insert(folder.into());
        }
    }

    /// For a build that the database had to be asked about.
    pub fn note_combination(&self, build_id: i64, combination_id: i64) {
        let combinations = &mut self.lock().combinations;
        if combinations.len() < MAX_NOTES {
            combinations.insert(build_id, combination_id);
        }
    }

    pub(super) fn take(&self) -> Notes {
        std::mem::take(&mut self.lock())
    }

    fn lock(&self) -> MutexGuard<'_, Notes> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
