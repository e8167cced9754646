//! The Storage actor, which owns the output folder. It has a thread of its own, since disks block.
//!
//! It alone writes there, and jobs and sweeps ask it what is there. HTTP requests and the scrub
//! read the folder for themselves, through [`StoredFiles`], so that they wait on no mailbox and keep
//! no job waiting. So do the jobs of properties, which need more files than can be open at once.

mod blocks;
mod builds;
mod cache;
mod changes;
mod courier;
mod delta_pair;
mod disk;
mod file_set;
mod healing;
mod housekeeping;
mod index;
mod inspection;
pub mod integrity;
mod kept;
pub mod layout;
mod manifest;
mod presence;
mod reader;
mod scan;
mod scrub;
mod stored_mesh;
mod summary;
mod uses;
mod versions;

use std::collections::HashSet;
use std::io;
use std::path::PathBuf;
use std::sync::Mutex;
use std::thread;
use std::time::Instant;

use actix::{Actor, Addr, Recipient, SyncArbiter, SyncContext};
use tokio::sync::watch;

pub use blocks::{Block, BlockList, MergeBlocks, SetBlock, newer_blocks};
pub use cache::{DropStale, copied_record, read_folder};
pub use changes::{
    ForgetBuilds, MinimumAge, NoteOwners, RememberBuild, Remove, RemoveOrphans, Store, Stored,
};
pub use courier::{CheckStore, Courier, CourierParts, Upload};
pub use file_set::FileSet;
pub use housekeeping::Close;
pub use inspection::{
    FolderContents, FolderFilter, Inspect, ListBuilds, ListFolders, ListVersions, LookForServers,
    OpenMesh, ReadCounts, ReadStats, ReadWeight, list_all, list_page,
};
pub use presence::Sighting;
pub use reader::{FileError, FileVersion, OpenDelta, OpenFile, StoredFiles, inflated_size};
pub use scrub::Scrub;
pub use stored_mesh::StoredMesh;
pub use summary::Summary;
pub use uses::UseLog;
pub use versions::Change;

use self::blocks::Blocks;
use self::builds::Builds;
use self::disk::Disk;
use self::index::{Entry, Index};
use self::layout::Layout;
use self::presence::Presence;
use self::scan::Scan;
use crate::item::Folder;
use crate::messages::MakeAgain;
use crate::platform::lifeline::Lifeline;
use crate::status::StorageStatus;
use crate::store::Pointers;

/// The output folder, opened for this server but not yet in the actor's hands.
pub struct OutputFolder {
    layout: Layout,
    presence: Presence,
    builds: Builds,
    blocks: Blocks,
    uses: UseLog,
}

#[derive(Debug, thiserror::Error)]
#[error(
    "ugc_output_dir: cannot write in {}: {error}. Name a folder that this user may write",
    path.display()
)]
pub struct UnwritableFolder {
    path: PathBuf,
    error: io::Error,
}

impl OutputFolder {
    pub fn open(path: PathBuf) -> Result<Self, UnwritableFolder> {
        let presence = match Presence::announce(&path) {
            Ok(presence) => presence,
            Err(error) => return Err(UnwritableFolder { path, error }),
        };
        Ok(Self {
            presence,
            builds: Builds::load(&path),
            blocks: Blocks::load(&path),
            layout: Layout::new(path),
            uses: UseLog::default(),
        })
    }

    /// What other servers on this folder and database know this one by.
    pub fn server_id(&self) -> i64 {
        self.presence.id()
    }

    pub fn reader(&self) -> StoredFiles {
        StoredFiles::new(
            self.layout.clone(),
            self.builds.subscribe(),
            self.blocks.subscribe(),
        )
    }

    pub fn use_log(&self) -> UseLog {
        self.uses.clone()
    }
}

pub struct Storage {
    layout: Layout,
    disk: Disk,
    /// For what it knows of folders wherever they are kept. It fetches nothing.
    files: StoredFiles,
    index: Index,
    scan: Scan,
    /// `None` once the database has said who owns what was stored at the start.
    awaits_owners_since: Option<Instant>,
    /// The item that the last spot check looked for.
    spot_checked: Option<Folder>,
    presence: Presence,
    /// When the lock was first found missing. `None` while it is in place.
    lock_lost_at: Option<Instant>,
    builds: Builds,
    blocks: Blocks,
    uses: UseLog,
    /// Empty without an object store.
    pointers: watch::Receiver<Pointers>,
    /// Items whose damage has been logged and counted, until they are stored anew or gone.
    known_damaged: HashSet<Folder>,
    /// Copies of versions that no longer count, which the disk has refused to delete.
    undropped: HashSet<Folder>,
    make_again: Recipient<MakeAgain>,
    status: watch::Sender<StorageStatus>,
    is_closed: bool,
    _lifeline: Lifeline,
}

impl Actor for Storage {
    type Context = SyncContext<Self>;
}

impl Storage {
    /// `max_bytes` is 0 for no cap.
    pub fn start(
        folder: OutputFolder,
        max_bytes: u64,
        pointers: watch::Receiver<Pointers>,
        make_again: Recipient<MakeAgain>,
        status: watch::Sender<StorageStatus>,
        lifeline: Lifeline,
    ) -> Addr<Self> {
        let storage = Self {
            disk: Disk::new(folder.layout.clone(), folder.presence.id()),
            files: folder.reader().with_store(pointers.clone(), None),
            layout: folder.layout,
            index: Index::new(max_bytes),
            scan: Scan::default(),
            awaits_owners_since: Some(Instant::now()),
            spot_checked: None,
            presence: folder.presence,
            lock_lost_at: None,
            builds: folder.builds,
            blocks: folder.blocks,
            uses: folder.uses,
            pointers,
            known_damaged: HashSet::new(),
            undropped: HashSet::new(),
            make_again,
            status,
            is_closed: false,
            _lifeline: lifeline,
        };
        // actix wants a function that could make many, but there is one thread and no restart.
        let only_one = Mutex::new(Some(storage));
        let take_it = move || {
            let taken = only_one.lock().ok().and_then(|mut slot| slot.take());
            taken.expect("Storage is started once")
        };
        let named_thread = || thread::Builder::new().name("storage".into());
        let address = SyncArbiter::start_with_thread_builder(1, named_thread, take_it);
        actix::spawn(housekeeping::keep_asking(address.clone().recipient()));
        address
    }

    /// Brings the index up to date with the item's folder, and returns what is there.
    fn measure(&mut self, item: Folder) -> Option<Entry> {
        let owner = self.index.get(item).and_then(|known| known.owner);
        let entry = disk::measure(&self.layout.folder(item)).map(|found| Entry { owner, ..found });
        match entry {
            Some(_) => self.index.set(item, entry),
            None => self.forget(item),
        }
        self.scan.mark_seen(item);
        entry
    }

    /// For an item whose folder is gone.
    fn forget(&mut self, item: Folder) {
        self.index.set(item, None);
        self.known_damaged.remove(&item);
    }

    /// The index's entry, or the folder's if no scan has reached it yet.
    fn entry(&mut self, item: Folder) -> Option<Entry> {
        self.index.get(item).or_else(|| self.measure(item))
    }

    fn publish_size(&self) {
        let bytes = self.index.bytes();
        self.status
            .send_modify(|status| status.stored_bytes = bytes);
    }
}
