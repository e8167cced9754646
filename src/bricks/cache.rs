//! The designs in memory, bounded by their size. Those used longest ago go first.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use rustc_hash::FxHashMap;

use super::Lookup;
use crate::errors::ClientError;

const MAX_BYTES: usize = 96 << 20;
/// A full cache is trimmed well below its limit, so that it is not sorted again for each design.
const BYTES_AFTER_TRIMMING: usize = MAX_BYTES / 4 * 3;
/// What an entry without geometry counts as, so that unknown ids cannot pile up.
const EMPTY_ENTRY_BYTES: usize = 256;

#[derive(Default)]
pub struct Cache {
    contents: Mutex<Contents>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Key {
    pub design: u32,
    pub level: u8,
}

#[derive(Default)]
struct Contents {
    entries: FxHashMap<Key, Entry>,
    bytes: usize,
    /// Counts the lookups.
    clock: u64,
}

#[derive(Default)]
struct Entry {
    slot: Slot,
    /// 0 until the design has loaded.
    bytes: usize,
    last_used: u64,
}

/// Locked while the design loads, so that two jobs never load it twice.
type Slot = Arc<Mutex<Option<Lookup>>>;

impl Cache {
    /// `load` may ask the cache for other keys. Its errors are not kept.
    pub fn get_or_load(
        &self,
        key: Key,
        load: impl FnOnce() -> Result<Lookup, ClientError>,
    ) -> Result<Lookup, ClientError> {
        let slot = lock(&self.contents).use_slot(key);
        let mut slot = lock(&slot);
        if let Some(known) = &*slot {
            return Ok(known.clone());
        }
        let lookup = load()?;
        *slot = Some(lookup.clone());
        drop(slot);

        let bytes = match &lookup {
            Lookup::Found { design, .. } => design.memory_bytes(),
            Lookup::Unknown | Lookup::Damaged(_) => EMPTY_ENTRY_BYTES,
        };
        lock(&self.contents).count_loaded(key, bytes);
        Ok(lookup)
    }

    /// `None` unless the key is loaded.
    pub fn bytes_of(&self, key: Key) -> Option<usize> {
        let bytes = lock(&self.contents).entries.get(&key)?.bytes;
        (bytes > 0).then_some(bytes)
    }

    pub fn trim(&self, bytes: usize) {
        lock(&self.contents).trim(bytes);
    }

    /// Forgets the designs that are still loading too.
    pub fn clear(&self) {
        *lock(&self.contents) = Contents::default();
    }
}

impl Contents {
    fn use_slot(&mut self, key: Key) -> Slot {
        self.clock += 1;
        let entry = self.entries.entry(key).or_default();
        entry.last_used = self.clock;
        entry.slot.clone()
    }

    fn count_loaded(&mut self, key: Key, bytes: usize) {
        // While the design loaded, its entry may have been trimmed, and even loaded anew.
        if let Some(entry) = self.entries.get_mut(&key)
            && entry.bytes == 0
        {
            entry.bytes = bytes;
            self.bytes += bytes;
        }
        if self.bytes > MAX_BYTES {
            self.trim(BYTES_AFTER_TRIMMING);
        }
    }

    fn trim(&mut self, bytes: usize) {
        let mut oldest_first: Vec<(u64, Key)> = self
            .entries
            .iter()
            .map(|(key, entry)| (entry.last_used, *key))
            .collect();
        oldest_first.sort_unstable_by_key(|(last_used, _)| *last_used);
        for (_, key) in oldest_first {
            if self.bytes <= bytes {
                break;
            }
            if let Some(entry) = self.entries.remove(&key) {
                self.bytes -= entry.bytes;
            }
        }
    }
}

/// A job that panics while loading leaves an empty slot, which the next one fills.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
