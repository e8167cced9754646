//! Slow passes that bring rows and files back into step: LXFML rewritten without a reset, columns and tables that
//! appeared after an item was made, and files whose row is gone.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use sea_orm::DbErr;
use serde_json::Value;
use tokio::sync::Notify;
use tokio::time::{sleep, timeout};
use ugc_core::formats::checksum::Checksum;

use super::persist;
use crate::db::{Column, Db};
use crate::item::{FileChecksum, Item, Kind, ModelCounts, State};
use crate::scheduler::Wake;
use crate::shared::Shared;
use crate::storage::layout::{self, Manifest};
use crate::storage::{List, Remove};

const ROWS_PER_STEP: usize = 25;
/// With the rows of a step, at most 500 a second.
const STEP: Duration = Duration::from_millis(50);
/// Reading every blob is the costly pass, and migrations run when DLU starts, as we do.
const ROW_PASS_INTERVAL: Duration = Duration::from_secs(6 * 3600);
const ORPHAN_PASS_INTERVAL: Duration = Duration::from_secs(20);
const ORPHANS_PER_STEP: usize = 500;
/// A folder that DLU's own server left is served as it is, even without a row, for as long as anybody asks for it.
const FOREIGN_ORPHAN_AGE: Duration = Duration::from_secs(7 * 86_400);

pub async fn rows(shared: &Shared, db: &Db, schema_changed: &Notify) {
    loop {
        for (kind, state) in [(Kind::Model, Some(State::Done)), (Kind::Modular, None)] {
            let mut cursor = i64::MIN;
            loop {
                let next_step = tokio::time::Instant::now() + STEP;
                let step = async || {
                    let ids = db.ids_after(kind, state, cursor, ROWS_PER_STEP).await?;
                    let Some(&last) = ids.last() else {
                        return Ok(None);
                    };
                    let stale = if kind == Kind::Model {
                        check_models(shared, db, &ids).await?
                    } else {
                        check_builds(shared, db, &ids).await?
                    };
                    if db.reset(kind, &stale, Some(State::Done)).await? > 0 {
                        shared.actors().scheduler.do_send(Wake);
                    }
                    Ok(Some(last))
                };
                let Some(last) = persist(shared, step).await else {
                    break;
                };
                cursor = last;
                tokio::time::sleep_until(next_step).await;
            }
        }
        let _ = timeout(ROW_PASS_INTERVAL, schema_changed.notified()).await;
    }
}

/// Returns those that must be made again.
async fn check_models(shared: &Shared, db: &Db, ids: &[i64]) -> Result<Vec<i64>, DbErr> {
    let (recorded, lacking_counts) = (
        db.checksums(Kind::Model, ids).await?,
        db.models_lacking_counts(ids).await?,
    );
    let mut stale = Vec::new();
    for item in ids.iter().map(|&id| Kind::Model.item(id)) {
        if let Some(md5) = shared
            .layout
            .read_json::<Manifest>(item, layout::MANIFEST)
            .and_then(|manifest| manifest.source_md5)
            && db
                .source(item)
                .await?
                .is_some_and(|source| Checksum::of(&source).md5 != md5)
        {
            tracing::info!(
                "The LXFML of {item} has changed since it was made, so it is made again"
            );
            stale.push(item.id);
        } else if !reconcile_checksums(shared, db, item, &recorded).await? {
            stale.push(item.id);
        } else if let Some(stats) = lacking_counts
            .contains(&item.id)
            .then(|| shared.layout.read_json::<Value>(item, layout::STATS))
            .flatten()
        {
            let number = |value: &Value| value.as_i64().unwrap_or(0).clamp(0, i32::MAX.into());
            let triangles = |opaque: &str| {
                number(&stats["lods"][0][opaque]) + number(&stats["lods"][0]["transparent"])
            };
            db.set_counts(
                item.id,
                ModelCounts {
                    bricks: number(&stats["bricks"]),
                    triangles: triangles("opaqueAfter"),
                    triangles_before: triangles("opaqueBefore"),
                },
            )
            .await?;
        }
    }
    Ok(stale)
}

async fn check_builds(shared: &Shared, db: &Db, ids: &[i64]) -> Result<Vec<i64>, DbErr> {
    let builds: Vec<_> = db
        .states(Kind::Modular, ids)
        .await?
        .into_iter()
        .map(|row| {
            (
                row.item.id,
                row.state,
                row.combination.map(|folder| folder.id),
            )
        })
        .collect();
    let combinations: Vec<i64> = builds.iter().filter_map(|build| build.2).collect();
    let (recorded, lacking) = (
        db.checksums(Kind::Modular, &combinations).await?,
        db.builds_lacking_combination(ids).await?,
    );
    let mut stale = Vec::new();
    for (id, state, combination) in builds {
        if lacking.contains(&id) {
            db.set_combination(id, combination).await?;
        }
        if let Some(combination) = combination.filter(|_| state == State::Done)
            && !reconcile_checksums(shared, db, Kind::Modular.item(combination), &recorded).await?
        {
            stale.push(id);
        }
    }
    Ok(stale)
}

/// Makes the table agree with the folder. `false` if neither has a checksum: no world would then ever tell a client of
/// the item, so no request would come to have it made again.
async fn reconcile_checksums(
    shared: &Shared,
    db: &Db,
    folder: Item,
    recorded: &HashMap<i64, Vec<FileChecksum>>,
) -> Result<bool, DbErr> {
    if !db.keeps_checksums() {
        return Ok(true);
    }
    let mut recorded = recorded.get(&folder.id).cloned().unwrap_or_default();
    // Read again after each write, in case a job replaced the files meanwhile.
    loop {
        let on_disk = shared.layout.checksums(folder);
        if on_disk.iter().all(|checksum| recorded.contains(checksum)) {
            return Ok(!recorded.is_empty());
        }
        db.store_checksums(folder, &on_disk).await?;
        recorded = on_disk;
    }
}

pub async fn orphans(shared: &Shared, db: &Db) {
    let storage = &shared.actors().storage;
    loop {
        let (start, mut after) = (Instant::now(), None);
        loop {
            sleep(STEP).await;
            let Ok(listed) = storage
                .send(List {
                    after,
                    limit: ORPHANS_PER_STEP,
                })
                .await
            else {
                return;
            };
            let Some(folders) = listed else { continue };
            let Some(&last) = folders.last() else { break };
            after = Some(last);
            let (ours, foreign): (Vec<_>, Vec<_>) =
                persist(shared, async || without_rows(shared, db, &folders).await)
                    .await
                    .into_iter()
                    .partition(|folder| {
                        shared
                            .layout
                            .folder(*folder)
                            .join(layout::MANIFEST)
                            .exists()
                    });
            for (items, unused_at_least) in [(ours, Duration::ZERO), (foreign, FOREIGN_ORPHAN_AGE)]
            {
                for (item, _) in storage
                    .send(Remove {
                        items,
                        unused_at_least,
                        ..Remove::default()
                    })
                    .await
                    .unwrap_or_default()
                {
                    tracing::debug!("Removed the files of {item}, whose row is gone");
                }
            }
        }
        sleep(ORPHAN_PASS_INTERVAL.max(start.elapsed() * 50)).await;
    }
}

async fn without_rows(shared: &Shared, db: &Db, folders: &[Item]) -> Result<Vec<Item>, DbErr> {
    // A combination's folder belongs to no one row, and goes only when it is evicted.
    let has_own_row = |folder: &&Item| {
        folder.kind == Kind::Model
            || !shared
                .layout
                .folder(**folder)
                .join(layout::COMBINATION)
                .exists()
    };
    let mut orphans = Vec::new();
    for kind in Kind::ALL
        .into_iter()
        .filter(|kind| db.has_column(*kind, Column::IsOptimized))
    {
        let ids: Vec<i64> = folders
            .iter()
            .filter(|folder| folder.kind == kind)
            .filter(has_own_row)
            .map(|folder| folder.id)
            .collect();
        let rows = db.states(kind, &ids).await?;
        orphans.extend(
            ids.into_iter()
                .filter(|id| rows.iter().all(|row| row.item.id != *id))
                .map(|id| kind.item(id)),
        );
    }
    Ok(orphans)
}
