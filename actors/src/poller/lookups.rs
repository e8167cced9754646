//! Requests for items that have no files. They are answered in batches, so a flood costs the database no more queries
//! than a trickle.

use std::collections::HashMap;
use std::time::Duration;

use sea_orm::DbErr;
use tokio::sync::mpsc::Receiver;

use super::{LookUp, watched};
use crate::db::Db;
use crate::item::{Item, Kind, State};
use crate::scheduler::{Task, Want};
use crate::shared::Shared;
use crate::storage::RememberBuild;

pub const MAX_WAITING: usize = 1024;
const BATCH: usize = 256;
const BATCH_SPACING: Duration = Duration::from_millis(20);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Availability {
    /// In this folder.
    Stored(Item),
    BeingMade,
    Absent,
}

pub async fn serve(shared: &Shared, db: &Db, mut waiting: Receiver<LookUp>) {
    let mut batch = Vec::new();
    while waiting.recv_many(&mut batch, BATCH).await > 0 {
        batch.retain(|lookup| !lookup.answer.is_closed());
        for kind in Kind::ALL {
            let lookups: Vec<LookUp> = batch
                .extract_if(.., |lookup| lookup.item.kind == kind)
                .collect();
            if !lookups.is_empty() {
                // A failure drops the answers, and the clients ask again.
                let _ = watched(shared, answer(shared, db, kind, lookups)).await;
            }
        }
        tokio::time::sleep(BATCH_SPACING).await;
    }
}

async fn answer(shared: &Shared, db: &Db, kind: Kind, lookups: Vec<LookUp>) -> Result<(), DbErr> {
    let ids: Vec<i64> = lookups.iter().map(|lookup| lookup.item.id).collect();
    let (mut answers, mut evicted, mut pending) = (HashMap::new(), Vec::new(), Vec::new());
    for row in db.states(kind, &ids).await? {
        let (id, state, combination) = (row.item.id, row.state, row.combination);
        // The disk is looked at after the row, so a job that ended in between is not taken for an eviction.
        let stored = row
            .folders()
            .find(|folder| shared.layout.is_stored(*folder));
        let availability = match (stored, state) {
            (Some(folder), _) => Availability::Stored(folder),
            (None, State::Failed | State::Empty) => Availability::Absent,
            (None, State::Done | State::Pending) => {
                if state == State::Done {
                    &mut evicted
                } else {
                    &mut pending
                }
                .push(id);
                Availability::BeingMade
            }
        };
        if let Some(folder) = stored.filter(|_| stored == combination) {
            shared.actors().storage.do_send(RememberBuild {
                build: id,
                combination: folder.id,
            });
        }
        answers.insert(id, availability);
    }
    let want = |ids: &[i64]| {
        ids.iter().for_each(|&id| {
            shared
                .actors()
                .scheduler
                .do_send(Want(Task::Make(kind.item(id))))
        })
    };
    want(&pending);
    for lookup in lookups {
        let _ = lookup.answer.send(
            answers
                .get(&lookup.item.id)
                .copied()
                .unwrap_or(Availability::Absent),
        );
    }
    db.reset(kind, &evicted, Some(State::Done)).await?;
    want(&evicted);
    if kind == Kind::Model {
        db.end_wait(&pending).await
    } else {
        Ok(())
    }
}
