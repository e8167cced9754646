//! Keeping the database's list of blocked models and Storage's in step, both ways.

use std::time::Duration;

use sea_orm::DbErr;
use tokio::time::timeout;

use super::PollerParts;
use super::queries::Queries;
use crate::db::Db;
use crate::storage::{MergeBlocks, newer_blocks};

/// Another server on the same database may have blocked a model.
const INTERVAL: Duration = Duration::from_secs(3);

pub async fn follow(parts: &PollerParts, queries: &Queries) {
    let mut own_list = parts.stored_files.block_list();
    loop {
        // Whichever comes first.
        let _ = timeout(INTERVAL, own_list.changed()).await;
        // The other queries report a database that fails.
        let _ = queries.query(async |db| exchange(parts, db).await).await;
    }
}

pub async fn exchange(parts: &PollerParts, db: &Db) -> Result<(), DbErr> {
    let Some(in_database) = db.blocks().await? else {
        return Ok(());
    };
    let own = parts.stored_files.block_list().borrow().clone();
    let news = newer_blocks(&in_database, &own);
    if !news.is_empty() {
        // If Storage has died, the process is stopping anyway.
        let _ = parts.merge_blocks.send(MergeBlocks(news)).await;
    }
    db.store_blocks(&newer_blocks(&own, &in_database)).await
}
