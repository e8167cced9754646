//! What Storage does unasked, in short turns: writing down uses, counting the folder, and evicting.

use std::time::{Duration, Instant, SystemTime};

use actix::{Handler, Message, Recipient};

use super::index::Entry;
use super::integrity::Depth;
use super::layout::Bucket;
use super::{Sighting, Storage, disk, layout};
use crate::item::{Folder, parse_id};
use crate::platform::faults;

/// How long one turn may keep a finished job waiting.
const TURN: Duration = Duration::from_millis(40);
const PAUSE_WHEN_DONE: Duration = Duration::from_millis(250);
/// Eviction waits no longer for the database, which may be down because the disk is full.
const OWNERS_TIMEOUT: Duration = Duration::from_secs(20);
/// Whoever is deleting the output folder gets this long to finish before it is made anew.
const LOCK_RENEWAL_DELAY: Duration = Duration::from_secs(1);

/// One turn. The answer is whether more is waiting.
#[derive(Message)]
#[rtype(result = "bool")]
pub struct KeepHouse;

/// The server is stopping: write down the last uses, and leave nothing behind.
#[derive(Message)]
#[rtype(result = "()")]
pub struct Close;

/// An actor on a thread of its own has no timers, so this stands in for one.
pub async fn keep_asking(storage: Recipient<KeepHouse>) {
    while let Ok(has_more) = storage.send(KeepHouse).await {
        if !has_more {
            tokio::time::sleep(PAUSE_WHEN_DONE).await;
        }
    }
}

impl Handler<KeepHouse> for Storage {
    type Result = bool;

    fn handle(&mut self, _: KeepHouse, _: &mut Self::Context) -> bool {
        faults::panic_if_asked("storage");
        if self.is_closed {
            return false;
        }
        let deadline = Instant::now() + TURN;
        self.record_uses();
        self.disk.retry_leftovers();
        self.retry_stale_folders();
        self.renew_lock_if_lost();
        self.check_one_item();
        self.start_scan_if_due();
        self.continue_scan(deadline);
        self.evict(deadline);
        self.publish_size();
        self.scan.is_running() || self.next_victim().is_some()
    }
}

impl Handler<Close> for Storage {
    type Result = ();

    fn handle(&mut self, _: Close, _: &mut Self::Context) {
        self.record_uses();
        self.disk.retry_leftovers();
        self.presence.withdraw();
        self.is_closed = true;
    }
}

impl Storage {
    pub(super) fn record_uses(&mut self) {
        let notes = self.uses.take();
        for (build_id, combination_id) in notes.combinations {
            self.remember_build(build_id, combination_id);
        }
        for item in notes.suspects {
            self.heal_if_damaged(item, Depth::Quick);
        }
        for (item, time) in notes.last_uses {
            let Some(entry) = self.entry(item) else {
                continue;
            };
            // If the disk refuses either, the order of use is still right until the next scan.
            if !entry.is_requested {
                let _ = self.disk.mark_requested(item);
            }
            let _ = self.disk.set_last_used(item, time);
            let used = Entry {
                last_used: time,
                is_requested: true,
                ..entry
            };
            self.index.set(item, Some(used));
        }
    }

    /// Evicts until the rest fits under the cap, or until the deadline.
    pub(super) fn evict(&mut self, deadline: Instant) {
        while let Some(victim) = self.next_victim() {
            if self.has_changed_on_disk(victim) {
                self.measure(victim);
                continue;
            }
            self.forget(victim);
            match self.disk.remove(victim) {
                Ok(()) => self.status.send_modify(|status| status.evicted += 1),
                Err(error) => tracing::warn!("cannot evict {victim}: {error}"),
            }
            if Instant::now() > deadline {
                return;
            }
        }
    }

    fn next_victim(&self) -> Option<Folder> {
        // Before the first scan is done, what is oldest is not known.
        if !self.scan.has_finished_once() {
            return None;
        }
        let since = self.awaits_owners_since;
        if since.is_some_and(|time| time.elapsed() < OWNERS_TIMEOUT) {
            return None;
        }
        self.index.victim(SystemTime::now())
    }

    /// Another server may have used or removed the item since we looked.
    fn has_changed_on_disk(&self, item: Folder) -> bool {
        let found = disk::measure(&self.layout.folder(item));
        match (found, self.index.get(item)) {
            (Some(found), Some(known)) => found.last_used > known.last_used,
            _ => true,
        }
    }

    fn renew_lock_if_lost(&mut self) {
        if !self.presence.is_lost() {
            self.lock_lost_at = None;
            return;
        }
        let lost_at = *self.lock_lost_at.get_or_insert_with(Instant::now);
        // While the folder cannot be written, the jobs report that.
        if lost_at.elapsed() < LOCK_RENEWAL_DELAY || self.presence.announce_again().is_err() {
            return;
        }
        self.lock_lost_at = None;
        if self.scan.note_lost_lock(Instant::now()) {
            tracing::warn!(
                "this server's lock in ugc_output_dir was gone, and is taken again. Either the \
                 folder was deleted or replaced, and what is missing is made again when asked \
                 for; or another server shares it on a file system without locks"
            );
        }
        self.blocks.save(self.presence.id());
        if let Err(error) = self.builds.rewrite() {
            tracing::warn!("cannot note the builds' combinations in the output folder: {error}");
        }
    }

    /// Looks for another item at each turn, so that much which was deleted by hand is soon missed.
    fn check_one_item(&mut self) {
        self.spot_checked = self.index.items_after(self.spot_checked).next();
        if let Some(item) = self.spot_checked
            && !self.layout.folder(item).exists()
        {
            self.scan.note_missing_item();
        }
    }

    fn start_scan_if_due(&mut self) {
        let now = Instant::now();
        let peers = self.presence.survey();
        if peers.any_is_alive {
            self.scan.note_live_peer(now);
        }
        // A server that has died may have left staging folders.
        if peers.any_has_died || self.scan.is_due(now) {
            let indexed = self.index.items_after(None).collect();
            self.scan
                .start(now, self.layout.buckets().collect(), indexed);
        }
    }

    fn continue_scan(&mut self, deadline: Instant) {
        while Instant::now() < deadline
            && let Some(bucket) = self.scan.next_bucket()
        {
            self.count_bucket(&bucket);
        }
        for gone in self.scan.finish_if_done(Instant::now()) {
            self.forget(gone);
        }
    }

    /// Measures the bucket's items, and sweeps up what dead servers left half done.
    fn count_bucket(&mut self, bucket: &Bucket) {
        for entry in layout::entries(&bucket.path) {
            let name = entry.file_name().to_string_lossy().into_owned();
            if let Some(id) = parse_id(&name) {
                self.measure((bucket.shelf)(id));
            } else if let Some(maker) = disk::maker_of_leftover(&name) {
                // None of our own is in use, since this thread is the one that would use it.
                if maker == self.presence.id() || self.presence.look_for(maker) != Sighting::Alive {
                    self.disk.discard(entry.path());
                }
            }
        }
    }
}
