//! The pass through the stored folders, which removes those whose rows are gone.

use std::time::{Duration, Instant};

use actix::MailboxError;
use sea_orm::DbErr;
use tokio::time::sleep;

use super::{STEP_INTERVAL, Sweeper};
use crate::db::{Column, Db};
use crate::item::{Item, Kind};
use crate::poller::queries::Queries;
use crate::storage::{FolderFilter, ListFolders, RemoveOrphans, list_page};

const PASS_INTERVAL: Duration = Duration::from_secs(20);
/// But a pass is followed by at least this many times its own length without one.
const REST_FACTOR: u32 = 50;

pub async fn sweep_for_ever(sweeper: &Sweeper, queries: &Queries) -> Result<(), MailboxError> {
    loop {
        let start = Instant::now();
        sweep(sweeper, queries).await?;
        sleep(PASS_INTERVAL.max(start.elapsed() * REST_FACTOR)).await;
    }
}

async fn sweep(sweeper: &Sweeper, queries: &Queries) -> Result<(), MailboxError> {
    let mut next = Some(ListFolders {
        filter: FolderFilter::WithOwnRow,
        after: None,
    });
    while let Some(request) = next {
        sleep(STEP_INTERVAL).await;
        let page = list_page(&sweeper.list_folders, request).await?;
        if !page.folders.is_empty() {
            let orphans = queries
                .persistent_query(async |db| without_rows(db, &page.folders).await)
                .await;
            sweeper.remove_orphans.send(RemoveOrphans(orphans)).await?;
        }
        next = page.next;
    }
    Ok(())
}

async fn without_rows(db: &Db, folders: &[Item]) -> Result<Vec<Item>, DbErr> {
    let mut orphans = Vec::new();
    for kind in Kind::ALL {
        // Without the table or its state, every row would seem to be gone.
        if !db.has_column(kind, Column::IsOptimized) {
            continue;
        }
        let of_kind = folders.iter().filter(|folder| folder.kind == kind);
        let ids: Vec<i64> = of_kind.map(|folder| folder.id).collect();
        let rows = db.states(kind, &ids).await?;
        for id in ids {
            if rows.iter().all(|row| row.item.id != id) {
                orphans.push(kind.item(id));
            }
        }
    }
    Ok(orphans)
}
