//! Deleting stored files at the dashboard's request. It takes no worker, and pauses other jobs.

use std::collections::{HashMap, HashSet};
use std::time::Duration;

use actix::{Message, Recipient};

use super::JobError;
use crate::item::{Item, Kind};
use crate::messages::{Pause, PauseReason, Resume};
use crate::poller::{DELETED_FOR_GOOD, ListIds, MarkFailed, ReadStates, Reset, Rows, Withdraw};
use crate::storage::{FolderFilter, ListFolders, MinimumAge, Remove, list_all};

/// Items in one message to Storage or to the DbPoller, so that neither is held up for long.
const ITEMS_PER_STEP: usize = 200;
/// By then a connection that failed has been thrown away.
const PAUSE_BEFORE_SECOND_TRY: Duration = Duration::from_secs(3);

pub struct Purge {
    pub kind: Kind,
    pub rows: Rows,
    pub minimum_age: MinimumAge,
    pub afterwards: Afterwards,
}

impl Purge {
    /// 0 when it is of all rows.
    pub fn ids_named(&self) -> usize {
        match &self.rows {
            Rows::All => 0,
            Rows::WithIds(ids) => ids.len(),
        }
    }
}

/// What becomes of the rows whose files are deleted.
#[derive(Clone, Copy)]
pub enum Afterwards {
    /// They stay done, and are made again when a client asks.
    MakeOnDemand,
    MakeNow,
    /// They are marked failed.
    NeverMake,
}

/// What a purge is given.
#[derive(Clone)]
pub struct Purger {
    // To the Scheduler.
    pub pause: Recipient<Pause>,
    pub resume: Recipient<Resume>,
    pub list_busy_items: Recipient<ListBusyItems>,
    pub report: Recipient<PurgeEvent>,
    // To Storage.
    pub list_folders: Recipient<ListFolders>,
    pub remove: Recipient<Remove>,
    // To the DbPoller.
    pub list_ids: Recipient<ListIds>,
    pub read_states: Recipient<ReadStates>,
    pub reset: Recipient<Reset>,
    pub mark_failed: Recipient<MarkFailed>,
    pub withdraw: Recipient<Withdraw>,
}

/// To the Scheduler: which rows and folders have a job that is running or not yet recorded.
#[derive(Message)]
#[rtype(result = "Vec<Item>")]
pub struct ListBusyItems;

/// To the Scheduler: how far the purge has come.
#[derive(Message)]
#[rtype(result = "()")]
pub enum PurgeEvent {
    StepDone {
        items_checked: usize,
        folders_deleted: usize,
        bytes_deleted: u64,
    },
    WritingRows,
}

/// An item to delete: a row with the folders that may hold its files, or a folder by itself.
struct Target {
    item: Item,
    folders: Vec<Item>,
}

#[derive(Default)]
struct Deletion {
    removed_folders: HashSet<Item>,
    /// Targets that were left alone, because a job was working on them.
    skipped: HashSet<Item>,
}

impl Purger {
    pub async fn run(&self, purge: &Purge) -> Result<(), JobError> {
        self.pause.send(Pause(PauseReason::Purge)).await?;
        let result = self.run_while_paused(purge).await;
        self.resume.send(Resume(PauseReason::Purge)).await?;
        result
    }

    async fn run_while_paused(&self, purge: &Purge) -> Result<(), JobError> {
        let targets = match &purge.rows {
            Rows::All => self.all_stored_folders(purge.kind).await?,
            Rows::WithIds(ids) => self.targets_of_rows(purge.kind, ids).await?,
        };
        let deletion = self.delete(&targets, purge.minimum_age).await?;

        self.report.send(PurgeEvent::WritingRows).await?;
        // The files are gone, so their rows are worth a second try.
        if self.write_rows(purge, &targets, &deletion).await.is_ok() {
            return Ok(());
        }
        tokio::time::sleep(PAUSE_BEFORE_SECOND_TRY).await;
        self.write_rows(purge, &targets, &deletion).await
    }

    async fn write_rows(
        &self,
        purge: &Purge,
        targets: &[Target],
        deletion: &Deletion,
    ) -> Result<(), JobError> {
        match (purge.afterwards, &purge.rows) {
            (Afterwards::MakeOnDemand, _) => Ok(()),
            (Afterwards::MakeNow, Rows::All) => self.make_again(purge.kind, Rows::All).await,
            (Afterwards::MakeNow, Rows::WithIds(_)) => {
                let ids = deletion.affected_ids(purge, targets);
                self.make_again(purge.kind, Rows::WithIds(ids)).await
            }
            (Afterwards::NeverMake, Rows::All) => self.mark_failed_all(purge, deletion).await,
            (Afterwards::NeverMake, Rows::WithIds(_)) => {
                let ids = deletion.affected_ids(purge, targets);
                self.mark_failed(purge.kind, ids).await
            }
        }
    }

    async fn all_stored_folders(&self, kind: Kind) -> Result<Vec<Target>, JobError> {
        let folders = list_all(&self.list_folders, FolderFilter::OfKind(kind)).await?;
        let targets = folders.into_iter().map(|folder| Target {
            item: folder,
            folders: vec![folder],
        });
        Ok(targets.collect())
    }

    /// An id without a row is a target too, since its folder may still be there.
    async fn targets_of_rows(&self, kind: Kind, ids: &[i64]) -> Result<Vec<Target>, JobError> {
        let combinations = match kind {
            Kind::Model => HashMap::new(),
            Kind::Modular => self.combinations_of_builds(ids).await?,
        };
        let mut targets = Vec::new();
        for &id in ids {
            let item = kind.item(id);
            let folders = item.folders(combinations.get(&id).copied()).collect();
            targets.push(Target { item, folders });
        }
        Ok(targets)
    }

    /// The id of each build's combination, by the build's id.
    async fn combinations_of_builds(&self, ids: &[i64]) -> Result<HashMap<i64, i64>, JobError> {
        let mut combinations = HashMap::new();
        for step in ids.chunks(ITEMS_PER_STEP) {
            let request = ReadStates {
                kind: Kind::Modular,
                ids: step.to_vec(),
            };
            for build in self.read_states.send(request).await?? {
                if let Some(folder) = build.combination {
                    combinations.insert(build.item.id, folder.id);
                }
            }
        }
        Ok(combinations)
    }

    async fn delete(
        &self,
        targets: &[Target],
        minimum_age: MinimumAge,
    ) -> Result<Deletion, JobError> {
        let mut deletion = Deletion::default();
        for step in targets.chunks(ITEMS_PER_STEP) {
            let busy = self.list_busy_items.send(ListBusyItems).await?;
            let mut items = Vec::new();
            for target in step {
                if busy.contains(&target.item) {
                    deletion.skipped.insert(target.item);
                } else {
                    items.extend(&target.folders);
                }
            }
            let removed = self.remove.send(Remove { items, minimum_age }).await?;
            let folders = removed.iter().map(|folder| folder.item.into());
            self.withdraw.send(Withdraw(folders.collect())).await??;
            let progress = PurgeEvent::StepDone {
                items_checked: step.len(),
                folders_deleted: removed.len(),
                bytes_deleted: removed.iter().map(|folder| folder.bytes).sum(),
            };
            self.report.send(progress).await?;
            let removed_folders = removed.iter().map(|folder| folder.item);
            deletion.removed_folders.extend(removed_folders);
        }
        Ok(deletion)
    }

    async fn make_again(&self, kind: Kind, rows: Rows) -> Result<(), JobError> {
        let request = Reset {
            kind,
            rows,
            only_in: None,
            // It is the dashboard that deleted them, and now it asks for all.
            revives_deleted: true,
        };
        self.reset.send(request).await??;
        Ok(())
    }

    async fn mark_failed(&self, kind: Kind, ids: Vec<i64>) -> Result<(), JobError> {
        let reason = DELETED_FOR_GOOD;
        let own_folders = ids.iter().map(|&id| kind.item(id).into()).collect();
        self.mark_failed
            .send(MarkFailed { kind, ids, reason })
            .await??;
        // Other machines are not paused, and may have made one again since it was deleted.
        Ok(self.withdraw.send(Withdraw(own_folders)).await??)
    }

    /// Goes through all rows, since a combination's folder does not say which builds share it.
    async fn mark_failed_all(&self, purge: &Purge, deletion: &Deletion) -> Result<(), JobError> {
        let kind = purge.kind;
        let limit = ITEMS_PER_STEP;
        let mut after = i64::MIN;
        loop {
            let ids = self.list_ids.send(ListIds { kind, after, limit }).await??;
            let Some(&last) = ids.last() else {
                return Ok(());
            };
            let targets = self.targets_of_rows(kind, &ids).await?;
            self.mark_failed(kind, deletion.affected_ids(purge, &targets))
                .await?;
            after = last;
        }
    }
}

impl Deletion {
    /// The rows among the targets to which [`Purge::afterwards`] applies.
    fn affected_ids(&self, purge: &Purge, targets: &[Target]) -> Vec<i64> {
        // A row that was asked for by its id and nothing else counts even if it had no files.
        let is_named_outright =
            matches!(purge.rows, Rows::WithIds(_)) && purge.minimum_age == MinimumAge::default();
        let mut ids = Vec::new();
        for target in targets {
            let was_removed = |folder| self.removed_folders.contains(folder);
            let is_affected = is_named_outright || target.folders.iter().any(was_removed);
            if is_affected && !self.skipped.contains(&target.item) {
                ids.push(target.item.id);
            }
        }
        ids
    }
}
