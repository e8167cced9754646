//! The pass through what is stored, which removes what belongs to rows that are gone, and tells
//! Storage who owns the rest.
//!
//! A table is empty for a while when a dump is restored. So a row counts as gone only when it has
//! been missing at every pass for the grace period.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use actix::MailboxError;
use sea_orm::DbErr;
use tokio::time::sleep;

use super::{STEP_INTERVAL, Sweeper};
use crate::db::{Column, Db};
use crate::item::{Folder, Item, Kind, Owner};
use crate::poller::pacing::{Pace, Pacing};
use crate::poller::queries::Queries;
use crate::poller::{PollerParts, machines};
use crate::storage::{
    FolderFilter, ForgetBuilds, ListBuilds, ListFolders, NoteOwners, RemoveOrphans, list_page,
};

const PACE: Pace = Pace {
    rest_factor: 50,
    shortest_rest: Duration::from_secs(20),
    longest_rest: Duration::from_secs(600),
};

/// Since when each row has been missing.
type MissingRows = HashMap<Item, Instant>;

pub async fn sweep_for_ever(parts: &PollerParts, queries: &Queries) -> Result<(), MailboxError> {
    let sweeper = &parts.sweeper;
    let mut missing_before = MissingRows::new();
    let mut pacing = Pacing::new(PACE);
    loop {
        let start = Instant::now();
        let minutes = sweeper.settings.current().live.deleted_row_grace_minutes;
        let mut pass = Pass {
            parts,
            sweeper,
            queries,
            grace: Duration::from_secs_f32(60.0 * minutes),
            missing_before,
            missing: MissingRows::new(),
            newly_missing: 0,
        };
        pass.sweep_folders().await?;
        sweeper.note_owners.do_send(NoteOwners::NoMore);
        pass.sweep_builds().await?;
        if pass.newly_missing > 0 && !pass.grace.is_zero() {
            tracing::info!(
                "Stored items whose rows are gone: {}. They are removed unless the rows are back \
                 within {minutes} minutes (deleted_row_grace_minutes)",
                pass.newly_missing
            );
        }
        missing_before = pass.missing;
        sleep(pacing.rest_after(start.elapsed())).await;
    }
}

struct Pass<'a> {
    parts: &'a PollerParts,
    sweeper: &'a Sweeper,
    queries: &'a Queries,
    grace: Duration,
    missing_before: MissingRows,
    missing: MissingRows,
    newly_missing: usize,
}

impl Pass<'_> {
    async fn sweep_folders(&mut self) -> Result<(), MailboxError> {
        let mut next = Some(ListFolders {
            filter: FolderFilter::WithOwnRow,
            after: None,
        });
        while let Some(request) = next {
            sleep(STEP_INTERVAL).await;
            let page = list_page(&self.sweeper.list_folders, request).await?;
            let orphans = self.gone_for_good(&page.folders).await;
            let orphans: Vec<Folder> = orphans.into_iter().map(Folder::from).collect();
            let removal = RemoveOrphans(orphans);
            let removed = self.sweeper.remove_orphans.send(removal).await?;
            // After a failure, the next pass finds them again.
            let _ = machines::withdraw(self.parts, self.queries, &removed).await;
            next = page.next;
        }
        Ok(())
    }

    async fn sweep_builds(&mut self) -> Result<(), MailboxError> {
        let mut gone_ids = Vec::new();
        let mut after = i64::MIN;
        loop {
            let ids = self.sweeper.list_builds.send(ListBuilds { after }).await?;
            let Some(&last) = ids.last() else {
                return self
                    .sweeper
                    .forget_builds
                    .send(ForgetBuilds(gone_ids))
                    .await;
            };
            let builds: Vec<Item> = ids.into_iter().map(|id| Kind::Modular.item(id)).collect();
            let gone = self.gone_for_good(&builds).await;
            gone_ids.extend(gone.iter().map(|build| build.id));
            after = last;
            sleep(STEP_INTERVAL).await;
        }
    }

    /// Those of the rows that have been missing for the whole grace period.
    async fn gone_for_good(&mut self, rows: &[Item]) -> Vec<Item> {
        if rows.is_empty() {
            return Vec::new();
        }
        let Found {
            mut missing,
            owners,
        } = self
            .queries
            .persistent_query(async |db| look_for(db, rows).await)
            .await;
        self.sweeper.note_owners.do_send(NoteOwners::Some(owners));
        for &row in &missing {
            let since = self.missing_before.get(&row).copied();
            if since.is_none() {
                self.newly_missing += 1;
            }
            self.missing.insert(row, since.unwrap_or_else(Instant::now));
        }
        missing.retain(|row| self.missing[row].elapsed() >= self.grace);
        missing
    }
}

#[derive(Default)]
struct Found {
    missing: Vec<Item>,
    /// Of the models that are there.
    owners: Vec<(Item, Owner)>,
}

async fn look_for(db: &Db, items: &[Item]) -> Result<Found, DbErr> {
    let mut found = Found::default();
    for kind in Kind::ALL {
        // Without the table or its state, every row would seem to be gone.
        if !db.has_column(kind, Column::IsOptimized) {
            continue;
        }
        let of_kind = items.iter().filter(|item| item.kind == kind);
        let ids: Vec<i64> = of_kind.map(|item| item.id).collect();
        let rows = db.states(kind, &ids).await?;
        for id in ids {
            match rows.iter().find(|row| row.item.id == id) {
                None => found.missing.push(kind.item(id)),
                Some(row) if kind == Kind::Model => found.owners.push((row.item, row.owner)),
                Some(_) => {}
            }
        }
    }
    Ok(found)
}
