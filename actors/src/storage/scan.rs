//! When the output folder is counted, and how far a count has come. Time is an argument.

use std::collections::HashSet;
use std::time::{Duration, Instant};

use super::layout::Bucket;
use crate::item::Folder;

/// The folder is counted again this often, for what an operator did to it.
const INTERVAL: Duration = Duration::from_secs(3600);
/// And this often while another server uses it too.
const INTERVAL_WITH_PEER: Duration = Duration::from_secs(10);
/// But a scan is followed by at least this many times its own length without one.
const REST_FACTOR: u32 = 50;

#[derive(Default)]
pub struct Scan {
    is_running: bool,
    uncounted: Vec<Bucket>,
    /// Indexed items that the running scan has yet to find.
    unseen: HashSet<Folder>,
    last_start: Option<Instant>,
    /// `None` until the first scan is done.
    last_length: Option<Duration>,
    peer_seen_at: Option<Instant>,
    /// Whether the index has been found wrong since the last scan began.
    is_outdated: bool,
    lock_lost_at: Option<Instant>,
}

impl Scan {
    pub fn is_running(&self) -> bool {
        self.is_running
    }

    pub fn has_finished_once(&self) -> bool {
        self.last_length.is_some()
    }

    pub fn note_live_peer(&mut self, now: Instant) {
        self.peer_seen_at = Some(now);
    }

    pub fn note_missing_item(&mut self) {
        self.is_outdated = true;
    }

    /// Has the next scan begin at once, unless the lock keeps getting lost. Returns whether it
    /// does.
    pub fn note_lost_lock(&mut self, now: Instant) -> bool {
        self.is_outdated = true;
        let before = self.lock_lost_at.replace(now);
        let is_news = before.is_none_or(|time| now - time > INTERVAL_WITH_PEER);
        if is_news {
            self.last_start = None;
        }
        is_news
    }

    pub fn is_due(&self, now: Instant) -> bool {
        if self.is_running {
            return false;
        }
        let (Some(start), Some(length)) = (self.last_start, self.last_length) else {
            return true;
        };
        let is_shared = self.peer_seen_at.is_some_and(|seen_at| seen_at > start);
        let interval = if self.is_outdated {
            REST_FACTOR * length
        } else if is_shared {
            INTERVAL_WITH_PEER.max(REST_FACTOR * length)
        } else {
            INTERVAL
        };
        now - start > interval
    }

    pub fn start(&mut self, now: Instant, buckets: Vec<Bucket>, indexed: HashSet<Folder>) {
        self.is_running = true;
        self.is_outdated = false;
        self.uncounted = buckets;
        self.unseen = indexed;
        self.last_start = Some(now);
    }

    pub fn next_bucket(&mut self) -> Option<Bucket> {
        self.uncounted.pop()
    }

    pub fn mark_seen(&mut self, item: Folder) {
        self.unseen.remove(&item);
    }

    /// Ends the running scan if no bucket is left, and then returns the indexed items that it did
    /// not find.
    pub fn finish_if_done(&mut self, now: Instant) -> HashSet<Folder> {
        if !self.is_running || !self.uncounted.is_empty() {
            return HashSet::new();
        }
        self.is_running = false;
        self.last_length = Some(now - self.last_start.unwrap_or(now));
        std::mem::take(&mut self.unseen)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SECOND: Duration = Duration::from_secs(1);

    #[test]
    fn a_scan_names_what_is_gone_and_comes_again_sooner_beside_another_server() {
        let start = Instant::now();
        let kept = Folder::Picture(1);
        let gone = Folder::Picture(2);
        let mut scan = Scan::default();
        assert!(scan.is_due(start));

        scan.start(start, Vec::new(), HashSet::from([kept, gone]));
        scan.mark_seen(kept);
        assert!(!scan.has_finished_once());
        assert_eq!(scan.finish_if_done(start + SECOND), HashSet::from([gone]));
        assert!(!scan.is_due(start + 3599 * SECOND));
        assert!(scan.is_due(start + 3601 * SECOND));

        scan.note_live_peer(start + 2 * SECOND);
        assert!(!scan.is_due(start + 49 * SECOND));
        assert!(scan.is_due(start + 51 * SECOND));
    }
}
