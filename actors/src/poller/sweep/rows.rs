//! The pass through the rows. It finds LXFML that was rewritten without a reset, and fills in the
//! columns and tables that appeared after an item was made.

use std::collections::HashMap;
use std::time::Duration;

use actix::MailboxError;
use tokio::sync::watch;
use tokio::time::{Instant, sleep, sleep_until, timeout};

use super::{STEP_INTERVAL, Sweeper};
use crate::db::{Db, source};
use crate::item::{FileChecksum, Item, Kind, State};
use crate::messages::PollSoon;
use crate::poller::queries::Queries;
use crate::poller::{PollerParts, machines};
use crate::storage::{FolderContents, Inspect, ReadCounts, ReadWeight};

/// That makes at most 500 rows a second.
const ROWS_PER_STEP: usize = 25;
/// Reading every blob is costly, and DLU's migrations run when it starts, which is when we do.
const PASS_INTERVAL: Duration = Duration::from_secs(6 * 3600);
const CATCH_UP_INTERVAL: Duration = Duration::from_millis(500);

pub async fn sweep_for_ever(
    parts: &PollerParts,
    queries: &Queries,
    mut schema_changed: watch::Receiver<()>,
) -> Result<(), MailboxError> {
    // It reads every blob, which is for the machine beside the database to do.
    if !parts.settings.current().machines.role.serves() {
        return Ok(());
    }
    let pass = Pass {
        parts,
        sweeper: &parts.sweeper,
        queries,
    };
    loop {
        for kind in Kind::ALL {
            pass.sweep(kind).await?;
        }
        pass.forget_weights_without_rows().await;
        // Whichever comes first.
        let _ = timeout(PASS_INTERVAL, schema_changed.changed()).await;
    }
}

struct Pass<'a> {
    parts: &'a PollerParts,
    sweeper: &'a Sweeper,
    queries: &'a Queries,
}

/// The rows of `ugc_file_checksums` for one step's folders, by the folder's id. `None` where the
/// schema has no such table.
type RecordedChecksums = Option<HashMap<i64, Vec<FileChecksum>>>;

#[derive(PartialEq, Eq)]
enum Checksums {
    /// The table has them, or the schema has no such table.
    InOrder,
    /// Neither the table nor the folder has any. No world would tell a client of the item, so no
    /// request would ever come to have it made again.
    Lost,
}

impl Pass<'_> {
    async fn sweep(&self, kind: Kind) -> Result<(), MailboxError> {
        // A build needs its combination in any state, but a model has nothing to check until done.
        let state = match kind {
            Kind::Model => Some(State::Done),
            Kind::Modular => None,
        };
        let mut after = i64::MIN;
        loop {
            let next_step = Instant::now() + STEP_INTERVAL;
            let ids = self
                .queries
                .persistent_query(async |db| db.ids_after(kind, state, after, ROWS_PER_STEP).await)
                .await;
            let Some(&last) = ids.last() else {
                return Ok(());
            };
            let stale = match kind {
                Kind::Model => self.check_models(&ids).await?,
                Kind::Modular => self.check_builds(&ids).await?,
            };
            self.make_again(kind, &stale).await;
            after = last;
            sleep_until(next_step).await;
        }
    }

    /// Returns the ids of those that must be made again.
    async fn check_models(&self, ids: &[i64]) -> Result<Vec<i64>, MailboxError> {
        let recorded = self.recorded_checksums(Kind::Model, ids).await;
        self.catch_up().await;
        let lacking_counts = self
            .queries
            .persistent_query(async |db| db.models_lacking_counts(ids).await)
            .await;
        let lacking_weight = self
            .queries
            .persistent_query(async |db| db.models_lacking_weight(ids).await)
            .await;
        let mut stale = Vec::new();
        for &id in ids {
            let model = Kind::Model.item(id);
            if lacking_weight.contains(&id) {
                self.fill_in_weight(model).await?;
            }
            let contents = self.inspect(model).await?;
            if self.source_has_changed(model, &contents).await {
                tracing::info!(
                    "The LXFML of {model} has changed since it was made, so it is made again"
                );
                stale.push(id);
                continue;
            }
            let checksums = self.reconcile_checksums(model, contents, &recorded).await?;
            if checksums == Checksums::Lost {
                stale.push(id);
            } else if lacking_counts.contains(&id) {
                self.fill_in_counts(model).await?;
            }
        }
        Ok(stale)
    }

    /// Returns the ids of those that must be made again.
    async fn check_builds(&self, ids: &[i64]) -> Result<Vec<i64>, MailboxError> {
        let queries = self.queries;
        let builds = queries
            .persistent_query(async |db| db.states(Kind::Modular, ids).await)
            .await;
        let lacking_combination = queries
            .persistent_query(async |db| db.builds_lacking_combination(ids).await)
            .await;
        let combinations = builds.iter().filter_map(|build| build.combination);
        let folder_ids: Vec<i64> = combinations.map(|folder| folder.id).collect();
        let recorded = self.recorded_checksums(Kind::Modular, &folder_ids).await;
        self.catch_up().await;

        let mut stale = Vec::new();
        for build in builds {
            let id = build.item.id;
            if lacking_combination.contains(&id) {
                let combination_id = build.combination.map(|folder| folder.id);
                queries
                    .persistent_query(async |db| db.set_combination(id, combination_id).await)
                    .await;
            }
            if let Some(folder) = build.combination
                && build.state == State::Done
            {
                let contents = self.inspect(folder).await?;
                let checksums = self
                    .reconcile_checksums(folder, contents, &recorded)
                    .await?;
                if checksums == Checksums::Lost {
                    stale.push(id);
                }
            }
        }
        Ok(stale)
    }

    async fn inspect(&self, folder: Item) -> Result<FolderContents, MailboxError> {
        self.sweeper.inspect.send(Inspect(folder)).await
    }

    /// After reading rows, so that none is newer than what we know of its files.
    async fn catch_up(&self) {
        while machines::catch_up(self.parts, self.queries).await.is_err() {
            sleep(CATCH_UP_INTERVAL).await;
        }
    }

    async fn source_has_changed(&self, model: Item, contents: &FolderContents) -> bool {
        let Some(md5) = &contents.source_md5 else {
            return false;
        };
        let read = async |db: &Db| db.source(model).await;
        source::has_changed(self.queries.persistent_query(read).await, md5).await
    }

    async fn recorded_checksums(&self, kind: Kind, folder_ids: &[i64]) -> RecordedChecksums {
        self.queries
            .persistent_query(async |db| db.checksums(kind, folder_ids).await)
            .await
    }

    /// Makes the table of checksums agree with the folder.
    async fn reconcile_checksums(
        &self,
        folder: Item,
        contents: FolderContents,
        recorded: &RecordedChecksums,
    ) -> Result<Checksums, MailboxError> {
        let Some(recorded) = recorded else {
            return Ok(Checksums::InOrder);
        };
        let mut in_table = recorded.get(&folder.id).cloned().unwrap_or_default();
        // They were written with the pointer, and another machine may be replacing both.
        if self.parts.machines.is_some() && !in_table.is_empty() {
            return Ok(Checksums::InOrder);
        }
        let mut on_disk = contents.checksums;
        while !on_disk.iter().all(|checksum| in_table.contains(checksum)) {
            self.queries
                .persistent_query(async |db| db.store_checksums(folder, &on_disk).await)
                .await;
            in_table = on_disk;
            // A job may have replaced the files meanwhile.
            on_disk = self.inspect(folder).await?.checksums;
        }
        if in_table.is_empty() {
            return Ok(Checksums::Lost);
        }
        Ok(Checksums::InOrder)
    }

    async fn fill_in_counts(&self, model: Item) -> Result<(), MailboxError> {
        if let Some(counts) = self.sweeper.read_counts.send(ReadCounts(model)).await? {
            self.queries
                .persistent_query(async |db| db.set_counts(model.id, counts).await)
                .await;
        }
        Ok(())
    }

    async fn fill_in_weight(&self, model: Item) -> Result<(), MailboxError> {
        if let Some(weighed) = self.sweeper.read_weight.send(ReadWeight(model)).await? {
            self.queries
                .persistent_query(async |db| db.store_weight(model.into(), Ok(weighed)).await)
                .await;
        }
        Ok(())
    }

    async fn forget_weights_without_rows(&self) {
        let forget_some = async |db: &Db| db.forget_some_weights_without_rows().await;
        while self.queries.persistent_query(forget_some).await {
            sleep(STEP_INTERVAL).await;
        }
    }

    async fn make_again(&self, kind: Kind, ids: &[i64]) {
        if ids.is_empty() {
            return;
        }
        self.queries
            .persistent_query(async |db| db.reset(kind, ids, Some(State::Done)).await)
            .await;
        self.sweeper.poll_soon.do_send(PollSoon);
    }
}
