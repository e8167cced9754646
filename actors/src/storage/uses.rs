//! How Storage hears that an item was downloaded.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::SystemTime;

use crate::item::Item;

/// Storage empties the log several times a second.
const MAX_UNWRITTEN_USES: usize = 65_536;

/// An inbox of Storage's that keeps only the latest use of each folder. A message for each download
/// would flood the mailbox.
#[derive(Clone, Default)]
pub struct UseLog(Arc<Mutex<HashMap<Item, SystemTime>>>);

impl UseLog {
    pub fn note_use(&self, folder: Item) {
        let mut uses = self.lock();
        if uses.len() < MAX_UNWRITTEN_USES {
            uses.insert(folder, SystemTime::now());
        }
    }

    pub(super) fn take(&self) -> HashMap<Item, SystemTime> {
        std::mem::take(&mut self.lock())
    }

    fn lock(&self) -> MutexGuard<'_, HashMap<Item, SystemTime>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
