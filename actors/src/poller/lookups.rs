//! Requests for items whose files were not found. They are answered in batches, so that a flood
//! costs the database no more queries than a trickle.

use std::collections::HashMap;
use std::time::Duration;

use actix::{Handler, Message};
use tokio::sync::{mpsc, oneshot};

use super::queries::{Queries, QueryError};
use super::{DbPoller, PollerParts, machines};
use crate::db::RowState;
use crate::item::{Item, Kind, State};
use crate::messages::{ClientAddress, Task, Want};
use crate::platform::blocking;
use crate::storage::StoredFiles;

pub(super) const MAX_WAITING: usize = 1024;
const MAX_BATCH: usize = 256;
const PAUSE_BETWEEN_BATCHES: Duration = Duration::from_millis(20);

/// Asks what became of a row's files, and has them made if they should exist. If `answer` is
/// dropped, nothing is known.
#[derive(Message)]
#[rtype(result = "()")]
pub struct LookUp {
    pub item: Item,
    /// Of the client that asks.
    pub address: ClientAddress,
    /// Whether the file that it wants is damaged or missing, although the item is stored.
    pub is_damaged: bool,
    pub answer: oneshot::Sender<Availability>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Availability {
    /// In the output folder, or in the object store.
    Stored {
        folder: Item,
    },
    BeingMade,
    /// The row has failed, is empty or does not exist.
    Absent,
}

impl Handler<LookUp> for DbPoller {
    type Result = ();

    fn handle(&mut self, lookup: LookUp, _: &mut Self::Context) {
        // If too many are waiting it is dropped, and its client asks again.
        let _ = self.waiting_lookups.try_send(lookup);
    }
}

pub(super) async fn answer_in_batches(
    parts: &PollerParts,
    queries: &Queries,
    mut waiting: mpsc::Receiver<LookUp>,
) {
    let mut batch = Vec::new();
    while waiting.recv_many(&mut batch, MAX_BATCH).await > 0 {
        batch.retain(|lookup| !lookup.answer.is_closed());
        for kind in Kind::ALL {
            let of_kind = batch.extract_if(.., |lookup| lookup.item.kind == kind);
            let lookups: Vec<LookUp> = of_kind.collect();
            if !lookups.is_empty() {
                // A failure drops the answers, and the clients ask again.
                let _ = answer(parts, queries, kind, lookups).await;
            }
        }
        tokio::time::sleep(PAUSE_BETWEEN_BATCHES).await;
    }
}

async fn answer(
    parts: &PollerParts,
    queries: &Queries,
    kind: Kind,
    lookups: Vec<LookUp>,
) -> Result<(), QueryError> {
    let ids: Vec<i64> = lookups.iter().map(|lookup| lookup.item.id).collect();
    let rows = queries
        .vital_query(async |db| db.states(kind, &ids).await)
        .await?;
    machines::catch_up(parts, queries).await?;
    // The disk is looked at after the rows, so that a job which ended in between is not taken for
    // an eviction.
    let files = parts.stored_files.clone();
    let wants = wants_of(&lookups, &rows);
    let of_damaged_files = lookups.iter().filter(|lookup| lookup.is_damaged);
    let damaged: Vec<Item> = of_damaged_files.map(|lookup| lookup.item).collect();
    let findings = blocking::run(move || find_files(&files, &rows, &damaged)).await;

    for (&build_id, &combination_id) in &findings.stored_combinations {
        parts.use_log.note_combination(build_id, combination_id);
    }
    send_wants(parts, &wants, &findings.pending);
    for LookUp { item, answer, .. } in lookups {
        let availability = findings.availability.get(&item.id).copied();
        // Its request may have ended meanwhile.
        let _ = answer.send(availability.unwrap_or(Availability::Absent));
    }

    // The writes come after the answers, since they may have to wait for a lock.
    if !findings.evicted.is_empty() {
        queries
            .vital_query(async |db| db.reset(kind, &findings.evicted, Some(State::Done)).await)
            .await?;
        send_wants(parts, &wants, &findings.evicted);
    }
    if kind == Kind::Model && !findings.pending.is_empty() {
        queries
            .vital_query(async |db| db.end_wait(&findings.pending).await)
            .await?;
    }
    Ok(())
}

#[derive(Default)]
struct Findings {
    /// By the row's id.
    availability: HashMap<i64, Availability>,
    /// The ids of rows that are done, but whose files are gone.
    evicted: Vec<i64>,
    /// The ids of rows that have no files yet.
    pending: Vec<i64>,
    /// The ids of the combinations that were found, by their builds' ids.
    stored_combinations: HashMap<i64, i64>,
}

fn find_files(files: &StoredFiles, rows: &[RowState], damaged: &[Item]) -> Findings {
    let mut findings = Findings::default();
    for row in rows {
        let id = row.item.id;
        let stored = row.folders().find(|&folder| files.is_kept(folder));
        let availability = match (stored, row.state) {
            (Some(folder), _) if !damaged.contains(&row.item) => Availability::Stored { folder },
            (_, State::Failed | State::Empty) => Availability::Absent,
            // Storage has it made again, once it has seen the damage for itself.
            (Some(_), State::Done) => Availability::BeingMade,
            (None, State::Done) => {
                findings.evicted.push(id);
                Availability::BeingMade
            }
            (_, State::Pending) => {
                findings.pending.push(id);
                Availability::BeingMade
            }
        };
        findings.availability.insert(id, availability);
        if let Some(combination) = row.combination
            && stored == Some(combination)
        {
            findings.stored_combinations.insert(id, combination.id);
        }
    }
    findings
}

/// What to tell the Scheduler of each look-up, should its row need making.
fn wants_of(lookups: &[LookUp], rows: &[RowState]) -> Vec<Want> {
    let mut wants = Vec::new();
    for lookup in lookups {
        let row = rows.iter().find(|row| row.item == lookup.item);
        wants.push(Want {
            task: Task::Make(lookup.item),
            owner: row.map(|row| row.owner),
            address: Some(lookup.address),
        });
    }
    wants
}

fn send_wants(parts: &PollerParts, wants: &[Want], ids: &[i64]) {
    for want in wants {
        if want.task.item().is_some_and(|item| ids.contains(&item.id)) {
            parts.want.do_send(*want);
        }
    }
}
