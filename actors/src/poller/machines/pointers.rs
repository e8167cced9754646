//! Following which record counts for each folder, and keeping the cache to that.

use std::cell::{Cell, RefCell};
use std::time::{Duration, Instant};

use tokio::sync::{Mutex, Notify, watch};
use tokio::time::{sleep, timeout};

use super::Machines;
use crate::db::{Db, StoreState};
use crate::item::Folder;
use crate::platform::blocking;
use crate::poller::PollerParts;
use crate::poller::queries::{Queries, QueryError};
use crate::storage::{DropStale, StoredFiles, copied_record};
use crate::store::{Pointer, Pointers};

const INTERVAL: Duration = Duration::from_secs(1);
/// Storage may have to hash each of them, and must not keep a fetch waiting for long.
const FOLDERS_PER_CHECK: usize = 16;

#[derive(Default)]
pub struct Follower {
    /// Held from reading changes until the cache has followed them.
    turn: Mutex<()>,
    /// After a restore, the same numbers may stand for other changes.
    must_read_all: Cell<bool>,
    has_read_all: Notify,
    /// Why the database has no store yet.
    refusal: RefCell<Option<String>>,
    /// The folders here that the store has never had.
    only_here: RefCell<Vec<Folder>>,
}

impl Follower {
    pub(super) fn refusal(&self) -> Option<String> {
        self.refusal.borrow().clone()
    }

    pub(super) fn problems(&self) -> Vec<String> {
        let mut problems = Vec::from_iter(self.refusal());
        let count = self.only_here.borrow().len();
        if count > 0 {
            problems.push(format!(
                "ugc_output_dir has {count} items that the object store lacks, so other machines \
                 would make them again; run `UgcServer upload` here"
            ));
        }
        problems
    }
}

impl Machines {
    /// Ties the database to the store whenever it has none: at first, and after a restore.
    pub(super) async fn join_store(&self, queries: &Queries) {
        loop {
            let has_store = self.parts.pointers.borrow().identity.has_store();
            if !has_store {
                // The other queries report a database that fails.
                let _ = self.try_to_join(queries).await;
            } else {
                self.follower.refusal.take();
            }
            sleep(INTERVAL).await;
        }
    }

    pub(in crate::poller) async fn try_to_join(&self, queries: &Queries) -> Result<(), QueryError> {
        let identity = queries.vital_query(async |db| db.identify().await).await?;
        if !identity.has_store() {
            match self.parts.store.offer_to(identity.database).await {
                Ok(offered) => {
                    let accept = async |db: &Db| db.accept_store(offered).await;
                    queries.vital_query(accept).await?;
                    tracing::info!("This database had no object store, and one has been begun");
                }
                Err(error) => {
                    let last = self.follower.refusal.replace(Some(error.to_string()));
                    if last.is_none() {
                        tracing::warn!("{error}. Cached files are served meanwhile");
                    }
                }
            }
        }
        self.catch_up(queries).await
    }

    pub(super) async fn follow_pointers(
        &self,
        queries: &Queries,
        mut schema_changed: watch::Receiver<()>,
    ) {
        loop {
            // A vital query reports its own failure.
            let _ = self.catch_up(queries).await;
            if timeout(INTERVAL, schema_changed.changed()).await.is_ok() {
                self.follower.must_read_all.set(true);
            }
        }
    }

    pub(super) async fn catch_up(&self, queries: &Queries) -> Result<(), QueryError> {
        let _turn = self.follower.turn.lock().await;
        let asked_at = Instant::now();
        let state = queries
            .vital_query(async |db| db.store_state().await)
            .await?;
        if self.can_go_on_to(state) {
            self.follow_changes(queries, state.last_change).await?;
        } else {
            self.read_all(queries).await?;
        }
        self.parts.pointers.send_modify(|pointers| {
            pointers.read_at = Some(asked_at);
            pointers.database_time = state.now;
        });
        Ok(())
    }

    fn can_go_on_to(&self, state: StoreState) -> bool {
        let known = self.parts.pointers.borrow();
        known.read_at.is_some()
            && known.identity == state.identity()
            && known.last_change <= state.last_change
            && !self.follower.must_read_all.get()
    }

    async fn read_all(&self, queries: &Queries) -> Result<(), QueryError> {
        let read = async |db: &Db| {
            db.mend_change_counter().await?;
            db.all_pointers().await
        };
        // Before the read, during which the tables may change once more.
        self.follower.must_read_all.set(false);
        let all = queries.bulk_query(read).await;
        let all: Pointers = all.inspect_err(|_| self.follower.must_read_all.set(true))?;
        let new_meshes = all.meshes_changed_since(&self.parts.pointers.borrow());
        self.parts.pointers.send_replace(all);
        self.follower.has_read_all.notify_one();
        self.drop_stale_and_announce(new_meshes.clone(), new_meshes)
            .await
    }

    async fn follow_changes(&self, queries: &Queries, last: i64) -> Result<(), QueryError> {
        loop {
            let after = self.parts.pointers.borrow().last_change;
            if after >= last {
                return Ok(());
            }
            let (changed, reached) = queries
                .vital_query(async |db| db.pointers_between(after, last).await)
                .await?;
            self.apply(changed, reached).await?;
        }
    }

    async fn apply(&self, changed: Vec<(Folder, Pointer)>, reached: i64) -> Result<(), QueryError> {
        let folders = changed.iter().map(|&(folder, _)| folder).collect();
        let mut new_meshes = Vec::new();
        self.parts.pointers.send_modify(|pointers| {
            for (folder, pointer) in changed {
                if pointer.mesh_change > pointers.change_of(folder) {
                    new_meshes.push(folder);
                }
                pointers.by_folder.insert(folder, pointer);
            }
            pointers.last_change = reached;
        });
        let mut only_here = self.follower.only_here.take();
        only_here.retain(|&folder| self.parts.pointers.borrow().change_of(folder) == 0);
        self.follower.only_here.replace(only_here);
        self.drop_stale_and_announce(folders, new_meshes).await
    }

    async fn drop_stale_and_announce(
        &self,
        changed: Vec<Folder>,
        new_meshes: Vec<Folder>,
    ) -> Result<(), QueryError> {
        self.parts.drop_stale.send(DropStale(changed)).await?;
        // Only now, since worlds have their clients ask for the new mesh at once.
        for folder in new_meshes {
            // Without a link nobody takes them, and the channel fills up.
            let _ = self.parts.new_meshes.try_send(folder.id());
        }
        Ok(())
    }

    /// Looks through the whole cache for what has changed while this machine did not follow.
    pub(super) async fn check_cache(&self, parts: &PollerParts) {
        loop {
            self.follower.has_read_all.notified().await;
            let files = parts.stored_files.clone();
            let cache = blocking::run(move || sort_cache(&files)).await;
            // The marked ones are surely stale, while the others mostly are not.
            let doubtful = [cache.of_other_records, cache.unmarked].concat();
            for folders in doubtful.chunks(FOLDERS_PER_CHECK) {
                // If Storage has died, the process is stopping anyway.
                let _ = self
                    .parts
                    .drop_stale
                    .send(DropStale(folders.to_vec()))
                    .await;
            }
            let mut only_here = cache.only_here;
            only_here.retain(|&folder| parts.stored_files.pointer(folder).is_none());
            let before = self.follower.only_here.replace(only_here);
            if before.is_empty()
                && !self.follower.only_here.borrow().is_empty()
                && let Some(problem) = self.follower.problems().pop()
            {
                tracing::warn!("{problem}");
            }
        }
    }
}

/// The folders that are not known to be copies of the records that count.
#[derive(Default)]
struct SortedCache {
    of_other_records: Vec<Folder>,
    unmarked: Vec<Folder>,
    only_here: Vec<Folder>,
}

fn sort_cache(files: &StoredFiles) -> SortedCache {
    let mut cache = SortedCache::default();
    for folder in files.all_folders() {
        match (files.pointer(folder), copied_record(&files.path_of(folder))) {
            (None, _) => cache.only_here.push(folder),
            (Some(_), None) => cache.unmarked.push(folder),
            (Some(pointer), copied) if pointer.record != copied => {
                cache.of_other_records.push(folder);
            }
            (Some(_), Some(_)) => {}
        }
    }
    cache
}
