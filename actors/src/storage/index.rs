//! What is stored, and what goes first when there is too much. Time is an argument.
//!
//! A first backlog holds every model ever saved, most of which nobody will look at again. So items
//! that have been requested are kept apart, and while they take no more than four fifths of the
//! cap, only the others are evicted. Beyond that, an owner who has more than a share of that space
//! loses items before anybody else does.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::Bound;
use std::time::{Duration, SystemTime};

use crate::item::{Folder, Kind, Owner};

/// The share of the cap within which requested items are safe.
const PROTECTED_PERCENT: u64 = 80;
/// What one owner may keep of that space while others need it.
const OWNERS_PERCENT: u64 = 25;
/// A time further ahead than this was given by a clock that has been set back since.
const CLOCK_TOLERANCE: Duration = Duration::from_secs(2);
/// How long an item larger than the whole cap, or than its owner's share, is kept after a request.
/// That is enough for the client which asked to fetch it; without that it would be made again for
/// ever.
const OVERSIZE_GRACE: Duration = Duration::from_secs(60);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Entry {
    pub bytes: u64,
    pub last_used: SystemTime,
    /// The time of its newest file, which tells one version of the folder from another.
    pub changed_at: SystemTime,
    pub is_requested: bool,
    /// `None` for a combination, and until the database has said.
    pub owner: Option<Owner>,
}

#[derive(Default)]
pub struct Index {
    /// In bytes; 0 for none.
    cap: u64,
    entries: BTreeMap<Folder, Entry>,
    unrequested: Class,
    requested: Class,
    /// The same items again, where their owners are known.
    requested_by_owner: HashMap<Owner, Class>,
    /// Not counted against the cap, or one of them would push out everything else.
    oversize: Class,
}

#[derive(Default)]
struct Class {
    oldest_first: BTreeSet<LastUse>,
    bytes: u64,
}

impl Class {
    fn add(&mut self, item: Folder, entry: Entry) {
        let time = entry.last_used;
        self.oldest_first.insert(LastUse { time, item });
        self.bytes += entry.bytes;
    }

    fn remove(&mut self, item: Folder, entry: Entry) {
        let time = entry.last_used;
        self.oldest_first.remove(&LastUse { time, item });
        self.bytes -= entry.bytes;
    }

    /// What lies in the future was used before the clock was set back, and so is oldest.
    fn oldest(&self, now: SystemTime) -> Option<LastUse> {
        let start_of_future = LastUse {
            time: now + CLOCK_TOLERANCE,
            item: Folder::from(Kind::Model.item(i64::MIN)),
        };
        let in_future = self.oldest_first.range(start_of_future..).next();
        in_future.or(self.oldest_first.first()).copied()
    }
}

/// Ordered by time.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct LastUse {
    time: SystemTime,
    item: Folder,
}

impl LastUse {
    fn is_in_future(self, now: SystemTime) -> bool {
        self.time >= now + CLOCK_TOLERANCE
    }

    fn is_within_grace(self, now: SystemTime) -> bool {
        !self.is_in_future(now) && self.time + OVERSIZE_GRACE >= now
    }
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

    pub fn get(&self, item: Folder) -> Option<Entry> {
        self.entries.get(&item).copied()
    }

    /// Ascending, from just after `cursor`.
    pub fn items_after(&self, cursor: Option<Folder>) -> impl Iterator<Item = Folder> {
        let start = cursor.map_or(Bound::Unbounded, Bound::Excluded);
        let entries = self.entries.range((start, Bound::Unbounded));
        entries.map(|(item, _)| *item)
    }

    pub fn entries(&self) -> impl Iterator<Item = (Folder, &Entry)> {
        self.entries.iter().map(|(item, entry)| (*item, entry))
    }

    pub fn is_oversize(&self, bytes: u64) -> bool {
        self.cap != 0 && bytes > self.cap
    }

    /// Adds or replaces the item's entry, or with `None` removes it.
    pub fn set(&mut self, item: Folder, entry: Option<Entry>) {
        if let Some(old) = self.entries.remove(&item) {
            self.class_of(old).remove(item, old);
            if let Some(owner) = self.owner_charged_with(old)
                && let Some(class) = self.requested_by_owner.get_mut(&owner)
            {
                class.remove(item, old);
                if class.oldest_first.is_empty() {
                    self.requested_by_owner.remove(&owner);
                }
            }
        }
        if let Some(new) = entry {
            self.entries.insert(item, new);
            self.class_of(new).add(item, new);
            if let Some(owner) = self.owner_charged_with(new) {
                let class = self.requested_by_owner.entry(owner).or_default();
                class.add(item, new);
            }
        }
    }

    pub fn set_owner(&mut self, item: Folder, owner: Owner) {
        let owner = Some(owner);
        if let Some(entry) = self.get(item)
            && entry.owner != owner
        {
            self.set(item, Some(Entry { owner, ..entry }));
        }
    }

    fn owner_charged_with(&self, entry: Entry) -> Option<Owner> {
        if entry.is_requested && !self.is_oversize(entry.bytes) {
            entry.owner
        } else {
            None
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
    pub fn victim(&self, now: SystemTime) -> Option<Folder> {
        if let Some(item) = self.oversize_item_past_its_grace(now) {
            return Some(item);
        }
        let counted_bytes = self.unrequested.bytes + self.requested.bytes;
        if self.cap == 0 || counted_bytes <= self.cap {
            return None;
        }
        let unrequested = self.unrequested.oldest(now);
        if self.requested.bytes <= self.protected_bytes() {
            return Some(unrequested?.item);
        }

        if let Some(greedy) = self.owner_beyond_share()
            && let Some(oldest) = greedy.oldest(now)
        {
            if greedy.oldest_first.len() > 1 || !oldest.is_within_grace(now) {
                return Some(oldest.item);
            }
            // Its client is about to ask again, so it stays, but pushes out no requested item.
            if unrequested.is_some() || counted_bytes - greedy.bytes <= self.cap {
                return Some(unrequested?.item);
            }
        }
        let mut candidates = vec![unrequested];
        // The item requested last is spared, for the same reason.
        if self.requested.oldest_first.len() > 1 {
            candidates.push(self.requested.oldest(now));
        }
        let candidates = candidates.into_iter().flatten();
        let oldest = candidates.min_by_key(|last_use| (!last_use.is_in_future(now), *last_use))?;
        Some(oldest.item)
    }

    fn protected_bytes(&self) -> u64 {
        self.cap / 100 * PROTECTED_PERCENT
    }

    /// The requested items of the owner who has most, if that is too much and others have some too.
    fn owner_beyond_share(&self) -> Option<&Class> {
        let owners = self.requested_by_owner.iter();
        let (_, largest) = owners.max_by_key(|(owner, class)| (class.bytes, *owner))?;
        let share = self.protected_bytes() / 100 * OWNERS_PERCENT;
        (largest.bytes > share && largest.bytes < self.requested.bytes).then_some(largest)
    }

    fn oversize_item_past_its_grace(&self, now: SystemTime) -> Option<Folder> {
        for last_use in &self.oversize.oldest_first {
            let is_requested = self.entries[&last_use.item].is_requested;
            if !is_requested || !last_use.is_within_grace(now) {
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

    const CAP: u64 = 1000;
    const PROTECTED: u64 = 800;

    fn at(milliseconds: u64) -> SystemTime {
        SystemTime::UNIX_EPOCH + Duration::from_millis(milliseconds)
    }

    /// An item's id, its size, and whether it was requested.
    fn stored_items() -> impl Strategy<Value = Vec<(i64, u64, bool)>> {
        prop::collection::vec((0..40i64, 1..400u64, any::<bool>()), 1..200)
    }

    fn evict_and_check(index: &mut Index, now: SystemTime, newest: Folder) {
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
                let newest = Folder::from(Kind::Model.item(id));
                let last_used = at(step);
                index.set(newest, Some(Entry { bytes, last_used, changed_at: last_used, is_requested, owner: None }));
                evict_and_check(&mut index, last_used, newest);
            }
        }
    }

    fn store_requested(index: &mut Index, id: i64, owner: i64, bytes: u64, now: SystemTime) {
        let entry = Entry {
            changed_at: SystemTime::UNIX_EPOCH,
            bytes,
            last_used: now,
            is_requested: true,
            owner: Some(Owner(owner)),
        };
        index.set(Folder::from(Kind::Model.item(id)), Some(entry));
        while let Some(victim) = index.victim(now) {
            index.set(victim, None);
        }
    }

    fn stored_ids(index: &Index) -> Vec<i64> {
        index.items_after(None).map(|item| item.id()).collect()
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn no_models_of_one_owner_evict_others_who_stay_within_their_shares(
            sizes in prop::collection::vec(1..1000u64, 1..30),
        ) {
            let mut index = Index::new(CAP);
            for id in 1..=8 {
                store_requested(&mut index, id, id, 100, at(0));
            }
            for (step, bytes) in (1..).zip(sizes) {
                let id = 100 + step as i64;
                store_requested(&mut index, id, 100, bytes, at(step));
                let ids = stored_ids(&index);
                prop_assert_eq!(&ids[..8], [1, 2, 3, 4, 5, 6, 7, 8]);
                prop_assert_eq!(ids.last(), Some(&id));
                prop_assert!(index.bytes() <= CAP || ids.len() == 9);
            }
            if let Some(victim) = index.victim(at(100) + OVERSIZE_GRACE) {
                index.set(victim, None);
            }
            prop_assert!(index.bytes() <= CAP);
        }
    }

    #[test]
    fn an_owner_may_fill_the_space_that_nobody_else_needs() {
        let mut index = Index::new(CAP);
        for id in 1..=5 {
            store_requested(&mut index, id, 7, 300, at(id as u64));
        }
        assert_eq!(stored_ids(&index), [3, 4, 5]);
    }

    #[test]
    fn after_the_clock_is_set_back_the_items_from_before_go_first_and_in_their_order() {
        let mut index = Index::new(CAP);
        for id in 1..=3 {
            store_requested(&mut index, id, 7, 300, at(1_000_000 + id as u64));
        }
        store_requested(&mut index, 4, 7, 300, at(4));
        assert_eq!(stored_ids(&index), [2, 3, 4]);
        store_requested(&mut index, 5, 7, 300, at(5));
        assert_eq!(stored_ids(&index), [3, 4, 5]);
    }

    #[test]
    fn an_item_over_the_cap_stays_only_for_its_client_and_pushes_out_nothing() {
        let small = Folder::from(Kind::Model.item(1));
        let small_entry = Entry {
            changed_at: SystemTime::UNIX_EPOCH,
            bytes: 900,
            last_used: at(0),
            is_requested: false,
            owner: None,
        };
        let large = Folder::from(Kind::Model.item(2));
        let mut large_entry = Entry {
            changed_at: SystemTime::UNIX_EPOCH,
            bytes: 5000,
            last_used: at(1),
            is_requested: false,
            owner: None,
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
