//! `/admin/delete`: removes stored files in the background, and reports through `/status`.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use sea_orm::DbErr;
use serde::Deserialize;
use serde_json::{Value, json};

use super::admin::all_stored;
use crate::db::Db;
use crate::item::{Item, Kind, parse_id, unix_now};
use crate::scheduler::Wake;
use crate::shared::Shared;
use crate::status::Purge;
use crate::storage::Remove;

const STEP: usize = 200;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Request {
    kind: String,
    ids: Vec<Value>,
    all: bool,
    older_than_days: f64,
    unused_days: f64,
    after: String,
}

/// The answer to the request.
pub fn start(shared: &Arc<Shared>, request: Request) -> Value {
    let kind = if request.kind == "modular" {
        Kind::Modular
    } else {
        Kind::Model
    };
    let mut ids: Vec<i64> = request
        .ids
        .iter()
        .filter_map(|id| id.as_i64().or_else(|| parse_id(id.as_str()?.trim())))
        .filter(|_| !request.all)
        .collect();
    ids.sort_unstable();
    ids.dedup();
    let mut board = shared.board();
    let obstacle = if board.is_purging() {
        Some("another deletion is still running")
    } else if ids.is_empty() && !request.all {
        Some("nothing to delete: give ids, or all")
    } else {
        None
    };
    let queued = if obstacle.is_none() { ids.len() } else { 0 };
    if obstacle.is_none() {
        board.purge = Some(Purge {
            state: "running",
            kind,
            checked: 0,
            total: ids.len(),
            deleted: 0,
            bytes: 0,
            started: unix_now(),
            finished: 0,
        });
        let (runtime, shared) = (&shared.runtime, shared.clone());
        runtime.spawn(async move {
            if let Err(error) = run(&shared, kind, &ids, &request).await {
                tracing::warn!("a deletion from the dashboard stopped early, since the database failed: {error}");
            }
            progress(&shared, |purge| (purge.state, purge.finished) = ("done", unix_now()));
            shared.actors().scheduler.do_send(Wake);
        });
    }
    json!({ "success": true, "started": obstacle.is_none(), "queued": queued, "deleted": 0, "bytes": 0, "busy": 0, "notes": Vec::from_iter(obstacle) })
}

fn progress(shared: &Shared, change: impl FnOnce(&mut Purge)) {
    shared.board().purge.as_mut().map(change);
}

async fn run(shared: &Shared, kind: Kind, ids: &[i64], request: &Request) -> Result<(), DbErr> {
    let db = shared
        .db
        .get()
        .ok_or_else(|| DbErr::Custom("it is not connected".into()))?;
    let mut folders = Vec::new();
    if request.all {
        folders.extend(
            all_stored(shared)
                .await
                .unwrap_or_default()
                .into_iter()
                .filter(|folder| folder.kind == kind)
                .map(|folder| (folder.id, vec![folder])),
        );
    }
    for ids in ids.chunks(STEP) {
        folders.extend(folders_of_rows(db, kind, ids).await?);
    }

    let days =
        |days: f64| Duration::try_from_secs_f64(days.max(0.0) * 86_400.0).unwrap_or(Duration::MAX);
    let (made_at_least, unused_at_least) =
        (days(request.older_than_days), days(request.unused_days));
    let (mut removed, mut skipped) = (HashSet::new(), HashSet::new());
    for step in folders.chunks(STEP) {
        let busy = shared.board().busy.clone();
        let (working, idle): (Vec<_>, Vec<_>) = step
            .iter()
            .partition(|(id, _)| busy.contains(&kind.item(*id)));
        skipped.extend(working.iter().map(|(id, _)| *id));
        let items = idle
            .iter()
            .flat_map(|(_, folders)| folders)
            .copied()
            .collect();
        let gone = shared
            .actors()
            .storage
            .send(Remove {
                items,
                made_at_least,
                unused_at_least,
            })
            .await
            .unwrap_or_default();
        progress(shared, |purge| {
            purge.checked += step.len();
            purge.deleted += gone.len();
            purge.bytes += gone.iter().map(|(_, bytes)| bytes).sum::<u64>();
        });
        removed.extend(gone.into_iter().map(|(folder, _)| folder));
    }

    progress(shared, |purge| purge.state = "saving");
    let is_filtered = !made_at_least.is_zero() || !unused_at_least.is_zero();
    let is_affected = |(id, folders): &&(i64, Vec<Item>)| {
        !skipped.contains(id)
            && (!is_filtered && !request.all
                || folders.iter().any(|folder| removed.contains(folder)))
    };
    let affected = |rows: &[(i64, Vec<Item>)]| -> Vec<i64> {
        rows.iter().filter(is_affected).map(|(id, _)| *id).collect()
    };
    let give_up = async |ids: Vec<i64>| {
        db.give_up(
            kind,
            &ids,
            shared.settings().server.max_attempts,
            "Deleted from the dashboard",
        )
        .await
    };
    match (request.after.as_str(), request.all) {
        ("now", true) => drop(db.reset_all(kind, None).await?),
        ("now", false) => drop(db.reset(kind, &affected(&folders), None).await?),
        ("gone", false) => give_up(affected(&folders)).await?,
        ("gone", true) => {
            let mut ids = db.ids_after(kind, None, i64::MIN, STEP).await?;
            while let Some(&last) = ids.last() {
                give_up(affected(&folders_of_rows(db, kind, &ids).await?)).await?;
                ids = db.ids_after(kind, None, last, STEP).await?;
            }
        }
        _ => {}
    }
    Ok(())
}

/// Each row's id with the folders that may hold its files.
async fn folders_of_rows(db: &Db, kind: Kind, ids: &[i64]) -> Result<Vec<(i64, Vec<Item>)>, DbErr> {
    let builds = if kind == Kind::Modular {
        db.states(kind, ids).await?
    } else {
        Vec::new()
    };
    let combination = |id: i64| {
        Some(
            builds
                .iter()
                .find(|build| build.item.id == id)?
                .combination?
                .id,
        )
    };
    Ok(ids
        .iter()
        .map(|&id| {
            (
                id,
                combination(id)
                    .into_iter()
                    .chain([id])
                    .map(|folder| kind.item(folder))
                    .collect(),
            )
        })
        .collect())
}
