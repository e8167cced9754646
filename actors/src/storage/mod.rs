//! The Storage actor, the only writer under the output folder. It has a thread of its own, since disks block.

mod builds;
mod disk;
mod index;
pub mod layout;
mod presence;

use std::collections::HashMap;
use std::fs;
use std::io;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use actix::{Actor, Handler, Message, SyncContext};

pub use builds::Builds;
pub use disk::Change;
pub use presence::Presence;

use self::disk::{Disk, unix_milliseconds};
use self::index::{Entry, Index};
use self::layout::FileSet;
use crate::item::{Item, Kind, parse_id};
use crate::platform::faults;
use crate::shared::{Shared, lock};

/// How long one turn of housekeeping may keep a finished job waiting.
const TURN: Duration = Duration::from_millis(40);
/// The folder is counted again this often, for what an operator did to it; or for what another server does.
const RESCAN_INTERVAL: Duration = Duration::from_secs(3600);
const RESCAN_INTERVAL_WITH_PEER: Duration = Duration::from_secs(10);

pub struct Storage {
    shared: Arc<Shared>,
    disk: Disk,
    index: Index,
    /// Buckets that the running scan has yet to count.
    unscanned: Vec<(Kind, PathBuf)>,
    /// Indexed items that the running scan has yet to find.
    unseen: std::collections::HashSet<Item>,
    scan_started: Option<Instant>,
    last_scan_took: Duration,
    /// Nothing is evicted before the first scan has shown what is oldest.
    has_scanned: bool,
    peer_seen_at: Option<Instant>,
}

#[derive(Message)]
#[rtype("io::Result<()>")]
pub struct Store {
    pub item: Item,
    pub change: Change,
    pub files: FileSet,
    pub requested: bool,
}

/// Removes those of the items that pass the filters, and returns them with their sizes.
#[derive(Message, Default)]
#[rtype("Vec<(Item, u64)>")]
pub struct Remove {
    pub items: Vec<Item>,
    pub made_at_least: Duration,
    pub unused_at_least: Duration,
}

/// The next stored items after a cursor, ascending; `None` until the first scan is done.
#[derive(Message)]
#[rtype("Option<Vec<Item>>")]
pub struct List {
    pub after: Option<Item>,
    pub limit: usize,
}

#[derive(Message)]
#[rtype("()")]
pub struct RememberBuild {
    pub build: i64,
    pub combination: i64,
}

/// One turn of housekeeping. Returns whether more is waiting.
#[derive(Message)]
#[rtype("bool")]
pub struct Tidy;

#[derive(Message)]
#[rtype("()")]
pub struct Close;

impl Actor for Storage {
    type Context = SyncContext<Self>;
}

impl Storage {
    pub fn new(shared: Arc<Shared>) -> Self {
        Self {
            disk: Disk::new(shared.layout.clone(), shared.presence.id()),
            index: Index::new(shared.settings().server.ugc_max_storage_mb << 20),
            shared,
            unscanned: Vec::new(),
            unseen: Default::default(),
            scan_started: None,
            last_scan_took: Duration::ZERO,
            has_scanned: false,
            peer_seen_at: None,
        }
    }

    fn refresh(&mut self, item: Item) -> Option<Entry> {
        let entry = disk::measure(&self.disk.layout.folder(item));
        self.index.set(item, entry);
        self.unseen.remove(&item);
        entry
    }

    fn record_uses(&mut self) {
        let uses: HashMap<Item, SystemTime> = std::mem::take(&mut lock(&self.shared.uses));
        for (item, time) in uses {
            let Some(entry) = self.index.get(item).or_else(|| self.refresh(item)) else {
                continue;
            };
            // If the disk refuses, the order of use is still right until the next scan.
            let _ = self.disk.touch(item, time, !entry.requested);
            self.index.set(
                item,
                Some(Entry {
                    last_used: unix_milliseconds(time),
                    requested: true,
                    ..entry
                }),
            );
        }
    }

    /// Returns whether it ran out of time.
    fn evict(&mut self, deadline: Instant) -> bool {
        while let Some(victim) = self
            .index
            .victim(unix_milliseconds(SystemTime::now()))
            .filter(|_| self.has_scanned)
        {
            // Another server may have used or removed it since we looked.
            let known = self.index.get(victim);
            let found = disk::measure(&self.disk.layout.folder(victim));
            if found
                .zip(known)
                .is_none_or(|(found, known)| found.last_used > known.last_used)
            {
                self.index.set(victim, found);
                continue;
            }
            self.index.set(victim, None);
            match self.disk.remove(victim) {
                Ok(()) => self.shared.board().totals.evicted += 1,
                Err(error) => tracing::warn!("cannot evict {victim}: {error}"),
            }
            if Instant::now() > deadline {
                return true;
            }
        }
        false
    }

    fn start_scan_if_due(&mut self) {
        let (peer_is_alive, peer_died) = self.shared.presence.survey();
        if peer_is_alive {
            self.peer_seen_at = Some(Instant::now());
        }
        let is_due = self.scan_started.is_none_or(|started| {
            let shared_since = self.peer_seen_at.is_some_and(|seen| seen > started);
            started.elapsed()
                > if shared_since {
                    RESCAN_INTERVAL_WITH_PEER.max(50 * self.last_scan_took)
                } else {
                    RESCAN_INTERVAL
                }
        });
        if peer_died || is_due && self.unscanned.is_empty() {
            let buckets = |kind| {
                fs::read_dir(self.disk.layout.kind_folder(kind))
                    .into_iter()
                    .flatten()
                    .flatten()
                    .map(move |entry| (kind, entry.path()))
            };
            self.unscanned = Kind::ALL.into_iter().flat_map(buckets).collect();
            self.unseen = self.index.items_after(None).collect();
            self.scan_started = Some(Instant::now());
        }
    }

    /// Counts buckets until the deadline, sweeping up what dead servers left half done.
    fn scan(&mut self, deadline: Instant) {
        while let Some((kind, bucket)) = self.unscanned.pop_if(|_| Instant::now() < deadline) {
            for entry in fs::read_dir(&bucket).into_iter().flatten().flatten() {
                let name = entry.file_name().to_string_lossy().into_owned();
                if let Some(id) = parse_id(&name) {
                    self.refresh(kind.item(id));
                } else if disk::maker_of_leftover(&name).is_some_and(|maker| {
                    maker == self.shared.presence.id() || !self.shared.presence.is_alive(maker)
                }) {
                    self.disk.discard(entry.path());
                }
            }
            self.last_scan_took = self
                .scan_started
                .map(|started| started.elapsed())
                .unwrap_or_default();
        }
        if self.unscanned.is_empty() {
            std::mem::take(&mut self.unseen)
                .into_iter()
                .for_each(|gone| self.index.set(gone, None));
            self.has_scanned = true;
        }
    }

    fn publish(&self) {
        self.shared.board().stored_bytes = self.index.bytes();
    }
}

impl Handler<Store> for Storage {
    type Result = io::Result<()>;

    fn handle(
        &mut self,
        Store {
            item,
            change,
            files,
            requested,
        }: Store,
        _: &mut Self::Context,
    ) -> io::Result<()> {
        self.record_uses();
        let before = self.index.get(item).or_else(|| self.refresh(item));
        let written = self.disk.write(
            item,
            change,
            files,
            requested || before.is_some_and(|entry| entry.requested),
        );
        // Redrawing an icon is no use of the item, and must not save it from eviction.
        if let Some(before) = before.filter(|_| change == Change::Amend && !requested) {
            let _ = self.disk.touch(
                item,
                SystemTime::UNIX_EPOCH + Duration::from_millis(before.last_used as u64),
                false,
            );
        }
        if let Some(entry) = self
            .refresh(item)
            .filter(|entry| self.index.is_oversize(entry.bytes))
        {
            tracing::warn!(
                "{item} takes {} KiB, more than all of ugc_max_storage_mb, so it is kept only while it is being downloaded",
                entry.bytes >> 10
            );
        }
        self.evict(Instant::now() + 10 * TURN);
        self.publish();
        written
    }
}

impl Handler<Remove> for Storage {
    type Result = Vec<(Item, u64)>;

    fn handle(&mut self, request: Remove, _: &mut Self::Context) -> Self::Result {
        self.record_uses();
        let mut removed = Vec::new();
        for item in request.items {
            let folder = self.disk.layout.folder(item);
            let age = |path: PathBuf| {
                path.metadata()
                    .and_then(|found| found.modified())
                    .map_or(Duration::MAX, |time| time.elapsed().unwrap_or_default())
            };
            let passes = age(folder.join(layout::ICON)) >= request.made_at_least
                && age(folder) >= request.unused_at_least;
            let Some(entry) = self.refresh(item).filter(|_| passes) else {
                continue;
            };
            match self.disk.remove(item) {
                Ok(()) => {
                    self.index.set(item, None);
                    removed.push((item, entry.bytes));
                }
                Err(error) => tracing::warn!("cannot delete the files of {item}: {error}"),
            }
        }
        self.publish();
        removed
    }
}

impl Handler<List> for Storage {
    type Result = Option<Vec<Item>>;

    fn handle(&mut self, List { after, limit }: List, _: &mut Self::Context) -> Self::Result {
        self.has_scanned
            .then(|| self.index.items_after(after).take(limit).collect())
    }
}

impl Handler<RememberBuild> for Storage {
    type Result = ();

    fn handle(
        &mut self,
        RememberBuild { build, combination }: RememberBuild,
        _: &mut Self::Context,
    ) {
        if let Err(error) = self.shared.builds.remember(build, combination) {
            tracing::warn!(
                "cannot note the combination of build {build} in the output folder: {error}"
            );
        }
    }
}

impl Handler<Tidy> for Storage {
    type Result = bool;

    fn handle(&mut self, _: Tidy, _: &mut Self::Context) -> bool {
        assert!(
            !faults::is_active("panic", "storage"),
            "a fault was injected"
        );
        let deadline = Instant::now() + TURN;
        self.record_uses();
        self.disk.retry_leftovers();
        self.start_scan_if_due();
        self.scan(deadline);
        let more_to_evict = self.evict(deadline);
        self.publish();
        more_to_evict || !self.unscanned.is_empty()
    }
}

impl Handler<Close> for Storage {
    type Result = ();

    fn handle(&mut self, _: Close, _: &mut Self::Context) {
        self.record_uses();
        self.disk.retry_leftovers();
        self.shared.presence.withdraw();
    }
}
