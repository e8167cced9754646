//! What is stored, and what goes first when there is too much.
//!
//! A first backlog holds every model ever saved, most of which nobody will look at again. So items that have been
//! requested are kept apart, and while they take no more than four fifths of the cap, only the others are evicted.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Bound;

use crate::item::Item;

/// How long an item larger than the whole cap is kept after a request, in milliseconds: enough for the client that
/// asked to fetch it, without which it would be made again for ever.
const OVERSIZE_GRACE: i64 = 60_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Entry {
    pub bytes: u64,
    /// Unix milliseconds.
    pub last_used: i64,
    pub requested: bool,
}

#[derive(Default)]
struct Class {
    by_age: BTreeSet<(i64, Item)>,
    bytes: u64,
}

#[derive(Default)]
pub struct Index {
    /// 0 for none.
    cap: u64,
    entries: BTreeMap<Item, Entry>,
    unrequested: Class,
    requested: Class,
    /// Not counted against the cap, or one of them would push out everything else.
    oversize: Class,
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
        self.entries
            .range((
                cursor.map_or(Bound::Unbounded, Bound::Excluded),
                Bound::Unbounded,
            ))
            .map(|(item, _)| *item)
    }

    pub fn is_oversize(&self, bytes: u64) -> bool {
        self.cap != 0 && bytes > self.cap
    }

    /// Adds, replaces or, with `None`, removes.
    pub fn set(&mut self, item: Item, entry: Option<Entry>) {
        if let Some(old) = self.entries.remove(&item) {
            let class = self.class(old);
            class.by_age.remove(&(old.last_used, item));
            class.bytes -= old.bytes;
        }
        if let Some(new) = entry {
            self.entries.insert(item, new);
            let class = self.class(new);
            class.by_age.insert((new.last_used, item));
            class.bytes += new.bytes;
        }
    }

    fn class(&mut self, entry: Entry) -> &mut Class {
        match (self.is_oversize(entry.bytes), entry.requested) {
            (true, _) => &mut self.oversize,
            (false, true) => &mut self.requested,
            (false, false) => &mut self.unrequested,
        }
    }

    /// The item to evict next, if any must go.
    pub fn victim(&self, now: i64) -> Option<Item> {
        let is_spent = |(last_used, item): &&(i64, Item)| {
            !self.entries[item].requested || now - last_used > OVERSIZE_GRACE
        };
        if let Some((_, item)) = self.oversize.by_age.iter().find(is_spent) {
            return Some(*item);
        }
        if self.cap == 0 || self.unrequested.bytes + self.requested.bytes <= self.cap {
            return None;
        }
        // The item requested last is spared even beyond the share: its client is about to ask again.
        let beyond_share =
            self.requested.bytes > self.cap / 5 * 4 && self.requested.by_age.len() > 1;
        let candidates = self
            .unrequested
            .by_age
            .first()
            .into_iter()
            .chain(self.requested.by_age.first().filter(|_| beyond_share));
        candidates.min().map(|(_, item)| *item)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::item::Kind;

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn the_cap_holds_and_a_backlog_never_eats_the_protected_share(steps in prop::collection::vec((0..40i64, 1..400u64, any::<bool>()), 1..200)) {
            let mut index = Index::new(1000);
            for (now, (id, bytes, requested)) in (0..).zip(steps) {
                let newest = Kind::Model.item(id);
                index.set(newest, Some(Entry { bytes, last_used: now, requested }));
                while let Some(victim) = index.victim(now) {
                    let gone = index.get(victim).unwrap();
                    prop_assert!(!gone.requested || index.requested.bytes > 800 && victim != newest);
                    let mut peers = index.entries.values().filter(|entry| entry.requested == gone.requested);
                    prop_assert!(peers.all(|entry| entry.last_used >= gone.last_used));
                    index.set(victim, None);
                }
                prop_assert!(index.bytes() <= 1000);
                prop_assert_eq!(index.bytes(), index.entries.values().map(|entry| entry.bytes).sum::<u64>());
            }
        }
    }

    #[test]
    fn an_item_over_the_cap_stays_only_for_its_client_and_pushes_out_nothing() {
        let (mut index, small, large) =
            (Index::new(1000), Kind::Model.item(1), Kind::Model.item(2));
        index.set(
            small,
            Some(Entry {
                bytes: 900,
                last_used: 0,
                requested: false,
            }),
        );
        index.set(
            large,
            Some(Entry {
                bytes: 5000,
                last_used: 1,
                requested: false,
            }),
        );
        assert_eq!(index.victim(2), Some(large));
        index.set(
            large,
            Some(Entry {
                bytes: 5000,
                last_used: 1,
                requested: true,
            }),
        );
        assert_eq!(index.victim(OVERSIZE_GRACE), None);
        assert_eq!(index.victim(OVERSIZE_GRACE + 2), Some(large));
    }
}
