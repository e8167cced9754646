//! The messages that have Storage change what is stored.

use std::io;
use std::path::Path;
use std::time::{Duration, Instant, SystemTime};

use actix::{Handler, Message};

use super::{Change, FileSet, Storage, layout};
use crate::item::{Folder, Item, Owner};
use crate::store::Pointer;

/// How long a new item may wait for older ones to make room. Housekeeping evicts the rest.
pub(super) const EVICTION_TIME: Duration = Duration::from_millis(400);
/// A folder that DLU's own server left is served even without a row, for as long as anybody asks
/// for it.
const FOREIGN_ORPHAN_AGE: Duration = Duration::from_secs(7 * 24 * 3600);

/// Puts files in an item's folder, in one step. They are on the disk when the answer comes.
#[derive(Message)]
#[rtype(result = "io::Result<Stored>")]
pub struct Store {
    pub folder: Folder,
    pub change: Change,
    pub files: FileSet,
    /// Whether a client is waiting for them, which spares the item from eviction by a backlog.
    pub is_requested: bool,
    /// `None` leaves it as it is known. A combination has none.
    pub owner: Option<Owner>,
}

/// Whose stored models these are. It is kept only in memory, since the database knows.
#[derive(Message)]
#[rtype(result = "()")]
pub enum NoteOwners {
    Some(Vec<(Item, Owner)>),
    /// All that were stored at the start have been named.
    NoMore,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stored {
    Written,
    /// The files were to be added to an item that has been evicted or deleted meanwhile.
    NothingToAmend,
}

/// Removes those of the items that are old enough. The answer also has those that are old enough but
/// only in the object store, from which the sender withdraws them all.
#[derive(Message)]
#[rtype(result = "Vec<Removed>")]
pub struct Remove {
    pub items: Vec<Item>,
    pub minimum_age: MinimumAge,
}

/// The default lets every item pass.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct MinimumAge {
    pub since_made: Duration,
    pub since_used: Duration,
}

pub struct Removed {
    pub item: Item,
    pub bytes: u64,
}

/// Removes folders whose rows are gone. The answer is those that have not been spared.
#[derive(Message)]
#[rtype(result = "Vec<Folder>")]
pub struct RemoveOrphans(pub Vec<Folder>);

/// Notes which combination a build is, so that its icon can be served without the database.
#[derive(Message)]
#[rtype(result = "()")]
pub struct RememberBuild {
    pub build_id: i64,
    pub combination_id: i64,
}

/// Drops the notes on builds whose rows are gone.
#[derive(Message)]
#[rtype(result = "()")]
pub struct ForgetBuilds(pub Vec<i64>);

impl Handler<Store> for Storage {
    type Result = io::Result<Stored>;

    fn handle(&mut self, message: Store, _: &mut Self::Context) -> Self::Result {
        let item = message.folder;
        if message.change == Change::Amend && !self.layout.is_stored(item) {
            return Ok(Stored::NothingToAmend);
        }
        self.record_uses();
        let before = self.entry(item);
        let mut files = message.files;
        if message.is_requested || before.is_some_and(|entry| entry.is_requested) {
            files.mark_requested();
        }
        let written = self.disk.write(item, message.change, files);

        if written.is_ok() && message.change == Change::Replace {
            self.known_damaged.remove(&item);
        }

        let last_used = match before {
            // Redrawing an icon is no use of the item, and must not save it from eviction.
            Some(before) if message.change == Change::Amend && !message.is_requested => {
                before.last_used
            }
            // By our own clock, since that of a file server may run ahead.
            _ => SystemTime::now(),
        };
        // If the disk refuses, the item only stays a little longer than it should.
        let _ = self.disk.set_last_used(item, last_used);
        if let Some(entry) = self.measure(item)
            && self.index.is_oversize(entry.bytes)
        {
            tracing::warn!(
                "{item} takes {} KiB, more than all of ugc_max_storage_mb, so it is kept only \
                 while it is being downloaded",
                entry.bytes / 1024
            );
        }
        if let Some(owner) = message.owner {
            self.index.set_owner(item, owner);
        }
        self.evict(Instant::now() + EVICTION_TIME);
        self.publish_size();
        written.map(|()| Stored::Written)
    }
}

impl Handler<NoteOwners> for Storage {
    type Result = ();

    fn handle(&mut self, message: NoteOwners, _: &mut Self::Context) {
        let NoteOwners::Some(owners) = message else {
            self.awaits_owners_since = None;
            return;
        };
        for (item, owner) in owners {
            self.index.set_owner(item.into(), owner);
        }
    }
}

impl Handler<Remove> for Storage {
    type Result = Vec<Removed>;

    fn handle(&mut self, message: Remove, _: &mut Self::Context) -> Self::Result {
        self.record_uses();
        let mut removed = Vec::new();
        for item in message.items {
            let bytes = self.remove_if_older(item.into(), message.minimum_age);
            removed.extend(bytes.map(|bytes| Removed { item, bytes }));
        }
        self.publish_size();
        removed
    }
}

impl Handler<RemoveOrphans> for Storage {
    type Result = Vec<Folder>;

    fn handle(&mut self, message: RemoveOrphans, _: &mut Self::Context) -> Self::Result {
        self.record_uses();
        let mut removed = Vec::new();
        for item in message.0 {
            let mut minimum_age = MinimumAge::default();
            if self.layout.is_stored(item) && !self.layout.has_file(item, layout::MANIFEST) {
                minimum_age.since_used = FOREIGN_ORPHAN_AGE;
            }
            if self.remove_if_older(item, minimum_age).is_some() {
                tracing::info!("Removed the files of {item}, whose row is gone");
                removed.push(item);
            }
        }
        self.publish_size();
        removed
    }
}

impl Handler<RememberBuild> for Storage {
    type Result = ();

    fn handle(&mut self, message: RememberBuild, _: &mut Self::Context) {
        self.remember_build(message.build_id, message.combination_id);
    }
}

impl Handler<ForgetBuilds> for Storage {
    type Result = ();

    fn handle(&mut self, ForgetBuilds(ids): ForgetBuilds, _: &mut Self::Context) {
        if let Err(error) = self.builds.forget(&ids) {
            // The next pass tries again, and the jobs report a disk that cannot be written.
            tracing::debug!("cannot rewrite the list of builds in the output folder: {error}");
        }
    }
}

impl Storage {
    pub(super) fn remember_build(&mut self, build_id: i64, combination_id: i64) {
        if let Err(error) = self.builds.remember(build_id, combination_id) {
            tracing::warn!(
                "cannot note the combination of build {build_id} in the output folder: {error}"
            );
        }
    }

    /// Returns the bytes that it has freed.
    fn remove_if_older(&mut self, item: Folder, minimum_age: MinimumAge) -> Option<u64> {
        let published = self.pointers.borrow().get(item).map(Pointer::time);
        let age_in_store = published.map(|time| time.elapsed().unwrap_or_default());
        let Some(entry) = self.measure(item) else {
            let is_old_enough = age_in_store? >= minimum_age.since_made.max(minimum_age.since_used);
            return is_old_enough.then_some(0);
        };
        let folder = self.layout.folder(item);
        let since_made = age_in_store.unwrap_or_else(|| age(&folder.join(layout::ICON)));
        let is_too_new = since_made < minimum_age.since_made;
        let is_in_use = age(&folder) < minimum_age.since_used;
        if is_too_new || is_in_use {
            return None;
        }
        if let Err(error) = self.disk.remove(item) {
            tracing::warn!("cannot delete the files of {item}: {error}");
            return None;
        }
        self.forget(item);
        Some(entry.bytes)
    }
}

/// What is missing counts as old, and what lies in the future as new.
fn age(path: &Path) -> Duration {
    match layout::modified(path) {
        Some(time) => time.elapsed().unwrap_or_default(),
        None => Duration::MAX,
    }
}
