//! What is stored, and what goes first when there is too much. Time is an argument.
//!
//! A first backlog holds every model ever saved, most of which nobody will look at again. So items
//! that have been requested are kept apart, and while they take no more than four fifths of the
//! cap, only the others are evicted.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Bound;
use std::time::{Duration, SystemTime};

use crate::item::Item;

/// The share of the cap within which requested items are safe.
const PROTECTED_PERCENT: u64 = 80;
/// How long an item larger than the whole cap is kept after a request. That is enough for the
/// client which asked to fetch it; without that it would be made again for ever.
const OVERSIZE_GRACE: Duration = Duration::from_secs(60);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Entry {
    pub bytes: u64,
    pub last_used: SystemTime,
    pub is_requested: bool,
}

#[derive(Default)]
pub struct Index {
    /// In bytes; 0 for none.
    cap: u64,
    entries: BTreeMap<Item, Entry>,
    unrequested: Class,
    requested: Class,
    /// Not counted against the cap, or one of them would push out everything else.
    oversize: Class,
}

#[derive(Default)]
struct Class {
    oldest_first: BTreeSet<LastUse>,
    bytes: u64,
}

/// Ordered by time.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct LastUse {
    time: SystemTime,
    item: Item,
}

impl Index {
    pub fn new(cap: u64) -> Self {
        Self {
            cap,
            ..Self::default()
        }
    }

    pub fn bytes(&self) -> u64 {
        self.unrequested.bytes + self.requested.bytes + self.oversize.bytes
    }

    pub fn get(&self, item: Item) -> Option<Entry> {
        self.entries.get(&item).copied()
    }

    /// Ascending, from just after `cursor`.
    pub fn items_after(&self, cursor: Option<Item>) -> impl Iterator<Item = Item> {
        let start = cursor.map_or(Bound::Unbounded, Bound::Excluded);
        let entries = self.entries.range((start, Bound::Unbounded));
        entries.map(|(item, _)| *item)
    }

    pub fn is_oversize(&self, bytes: u64) -> bool {
        self.cap != 0 && bytes > self.cap
    }

    /// Adds or replaces the item's entry, or with `None` removes it.
    pub fn set(&mut self, item: Item, entry: Option<Entry>) {
        if let Some(old) = self.entries.remove(&item) {
            let time = old.last_used;
            let class = self.class_of(old);
            class.oldest_first.remove(&LastUse { time, item });
            class.bytes -= old.bytes;
        }
        if let Some(new) = entry {
            self.entries.insert(item, new);
            let time = new.last_used;
            let class = self.class_of(new);
            class.oldest_first.insert(LastUse { time, item });
            class.bytes += new.bytes;
        }
    }

    fn class_of(&mut self, entry: Entry) -> &mut Class {
        if self.is_oversize(entry.bytes) {
            &mut self.oversize
        } else if entry.is_requested {
            &mut self.requested
        } else {
            &mut self.unrequested
        }
    }

    /// The item to evict next, if any must go.
    pub fn victim(&self, now: SystemTime) -> Option<Item> {
        if let Some(item) = self.oversize_item_past_its_grace(now) {
            return Some(item);
        }
        if self.cap == 0 || self.unrequested.bytes + self.requested.bytes <= self.cap {
            return None;
        }
        let mut candidates = vec![self.unrequested.oldest_first.first()];
        let protected_bytes = self.cap / 100 * PROTECTED_PERCENT;
        // The item requested last is spared even beyond that: its client is about to ask again.
        if self.requested.bytes > protected_bytes && self.requested.oldest_first.len() > 1 {
            candidates.push(self.requested.oldest_first.first());
        }
        let oldest = candidates.into_iter().flatten().min()?;
        Some(oldest.item)
    }

    fn oversize_item_past_its_grace(&self, now: SystemTime) -> Option<Item> {
        for last_use in &self.oversize.oldest_first {
            let is_requested = self.entries[&last_use.item].is_requested;
            let unused_for = now.duration_since(last_use.time).unwrap_or_default();
            if !is_requested || unused_for > OVERSIZE_GRACE {
                return Some(last_use.item);
            }
        }
        None
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::item::Kind;

    const CAP: u64 = 1000;
    const PROTECTED: u64 = 800;

    fn at(milliseconds: u64) -> SystemTime {
        SystemTime::UNIX_EPOCH + Duration::from_millis(milliseconds)
    }

    /// An item's id, its size, and whether it was requested.
    fn stored_items() -> impl Strategy<Value = Vec<(i64, u64, bool)>> {
        prop::collection::vec((0..40i64, 1..400u64, any::<bool>()), 1..200)
    }

    fn evict_and_check(index: &mut Index, now: SystemTime, newest: Item) {
        while let Some(victim) = index.victim(now) {
            let gone = index.get(victim).unwrap();
            if gone.is_requested {
                assert!(index.requested.bytes > PROTECTED);
                assert_ne!(victim, newest);
            }
            for entry in index.entries.values() {
                if entry.is_requested == gone.is_requested {
                    assert!(entry.last_used >= gone.last_used);
                }
            }
            index.set(victim, None);
        }
        let actual_bytes: u64 = index.entries.values().map(|entry| entry.bytes).sum();
        assert_eq!(index.bytes(), actual_bytes);
        assert!(index.bytes() <= CAP);
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn the_cap_holds_and_a_backlog_never_eats_the_protected_share(items in stored_items()) {
            let mut index = Index::new(CAP);
            for (step, (id, bytes, is_requested)) in (0..).zip(items) {
                let newest = Kind::Model.item(id);
                let last_used = at(step);
                index.set(newest, Some(Entry { bytes, last_used, is_requested }));
                evict_and_check(&mut index, last_used, newest);
            }
        }
    }

    #[test]
    fn an_item_over_the_cap_stays_only_for_its_client_and_pushes_out_nothing() {
        let small = Kind::Model.item(1);
        let small_entry = Entry {
            bytes: 900,
            last_used: at(0),
            is_requested: false,
        };
        let large = Kind::Model.item(2);
        let mut large_entry = Entry {
            bytes: 5000,
            last_used: at(1),
            is_requested: false,
        };
        let mut index = Index::new(CAP);
        index.set(small, Some(small_entry));
        index.set(large, Some(large_entry));
        assert_eq!(index.victim(at(2)), Some(large));

        large_entry.is_requested = true;
        index.set(large, Some(large_entry));
        assert_eq!(index.victim(at(0) + OVERSIZE_GRACE), None);
        assert_eq!(index.victim(at(2) + OVERSIZE_GRACE), Some(large));
    }
}
