//! The messages that move a row through the queue: polling, claiming, and recording the outcome.

use std::collections::HashSet;

use actix::{Handler, Message, ResponseFuture};
use sea_orm::DbErr;

use super::peers::{Peers, Sightings};
use super::queries::{Queries, QueryError};
use super::{DbPoller, PollerParts};
use crate::db::{Claim, ClaimRequest, Claimed, Db, DueRow, Gate, Holder, Lease, Outcome, Recorded};
use crate::item::{FileChecksum, Item, Kind};

/// Asks for the head of the queue.
#[derive(Message)]
#[rtype(result = "Result<Polled, QueryError>")]
pub struct Poll {
    /// The most rows wanted of each kind.
    pub limit: usize,
}

#[derive(Default)]
pub struct Polled {
    /// Rows whose server died while making them.
    pub interrupted: Vec<Item>,
    /// Those of one rank and owner are in the order in which they should be made.
    pub due: Vec<DueRow>,
    /// The kinds of which the limit may have left rows behind.
    pub kinds_with_more: HashSet<Kind>,
    /// Folders whose icons are to be drawn again.
    pub redraws: Vec<Item>,
}

#[derive(Message)]
#[rtype(result = "Result<Claim, QueryError>")]
pub struct ClaimRow {
    pub item: Item,
    /// Whether no other job will run beside this one.
    pub runs_alone: bool,
    /// Whether a client is waiting, which ends any wait after a save.
    pub is_requested: bool,
}

/// Ends a claim, and is tried until it succeeds.
#[derive(Message)]
#[rtype(result = "Recorded")]
pub struct RecordOutcome {
    pub claim: Claimed,
    pub outcome: Outcome,
    /// Of the LXFML that the outcome is of, if the job got as far as reading one.
    pub source_md5: Option<String>,
}

/// Ends a claim at no cost in attempts, because the job was stopped through no fault of the item's.
/// It is tried until it succeeds.
#[derive(Message)]
#[rtype(result = "()")]
pub struct AbandonClaim(pub Claimed);

/// For files that changed while their row did not. It is tried until it succeeds.
#[derive(Message)]
#[rtype(result = "()")]
pub struct RecordChecksums {
    pub folder: Item,
    pub checksums: Vec<FileChecksum>,
}

impl Handler<Poll> for DbPoller {
    type Result = ResponseFuture<Result<Polled, QueryError>>;

    fn handle(&mut self, message: Poll, _: &mut Self::Context) -> Self::Result {
        let parts = self.parts.clone();
        let queries = self.queries.clone();
        let peers = self.peers.clone();
        Box::pin(async move { poll(&parts, &queries, &peers, message.limit).await })
    }
}

async fn poll(
    parts: &PollerParts,
    queries: &Queries,
    peers: &Peers,
    limit: usize,
) -> Result<Polled, QueryError> {
    let leases = queries.vital_query(async |db| db.leases().await).await?;
    let sightings = look_for_owners(parts, queries, peers, &leases).await?;
    if parts.machines.is_none() {
        peers.note_poll(&leases, &sightings);
    }
    let mut interrupted = Vec::new();
    let mut taken = HashSet::new();
    for lease in leases {
        match peers.holder_of(lease, &sightings) {
            Holder::DeadServer { .. } => interrupted.push(lease.item),
            Holder::LiveServer => {
                taken.insert(lease.item);
            }
            Holder::Nobody | Holder::Ourselves => {}
        }
    }

    let limit = limit + taken.len();
    let gate = backlog_gate(parts);
    let mut polled = queries
        .vital_query(async |db| head_of_queue(db, gate, limit).await)
        .await?;
    polled.due.retain(|row| !taken.contains(&row.item));
    polled.interrupted = interrupted;
    Ok(polled)
}

async fn look_for_owners(
    parts: &PollerParts,
    queries: &Queries,
    peers: &Peers,
    leases: &[Lease],
) -> Result<Sightings, QueryError> {
    let mut sightings = peers.look_for_owners(leases).await;
    if let Some(machines) = &parts.machines
        && !sightings.is_empty()
    {
        let silences = queries.vital_query(async |db| db.silences().await).await?;
        sightings.go_by_renewals(&silences, &machines.heartbeat);
    }
    Ok(sightings)
}

async fn head_of_queue(db: &Db, gate: Gate, limit: usize) -> Result<Polled, DbErr> {
    let mut polled = Polled::default();
    for kind in Kind::ALL {
        let of_kind = db.due_rows(kind, gate, limit).await?;
        if of_kind.len() >= limit {
            polled.kinds_with_more.insert(kind);
        }
        polled.due.extend(of_kind);
    }
    polled.redraws = db.redraws(Some(limit as u64)).await?;
    Ok(polled)
}

impl Handler<ClaimRow> for DbPoller {
    type Result = ResponseFuture<Result<Claim, QueryError>>;

    fn handle(&mut self, message: ClaimRow, _: &mut Self::Context) -> Self::Result {
        let parts = self.parts.clone();
        let queries = self.queries.clone();
        let peers = self.peers.clone();
        Box::pin(async move { claim(&parts, &queries, &peers, message).await })
    }
}

async fn claim(
    parts: &PollerParts,
    queries: &Queries,
    peers: &Peers,
    message: ClaimRow,
) -> Result<Claim, QueryError> {
    let existing = queries
        .vital_query(async |db| db.lease(message.item).await)
        .await?;
    let sightings = look_for_owners(parts, queries, peers, existing.as_slice()).await?;
    let request = ClaimRequest {
        wanted: Lease {
            item: message.item,
            owner: parts.server_id,
            ran_alone: message.runs_alone,
        },
        existing,
        holder: match existing {
            Some(lease) => peers.holder_of(lease, &sightings),
            None => Holder::Nobody,
        },
        gate: if message.is_requested {
            Gate::Open
        } else {
            backlog_gate(parts)
        },
        max_attempts: parts.settings.current().server.max_attempts,
    };
    queries
        .vital_query(async |db| db.claim(&request).await)
        .await
}

pub(super) fn backlog_gate(parts: &PollerParts) -> Gate {
    if parts.settings.current().live.queue_on_property_save {
        Gate::Queued
    } else {
        Gate::Waited
    }
}

impl Handler<RecordOutcome> for DbPoller {
    type Result = ResponseFuture<Recorded>;

    fn handle(&mut self, message: RecordOutcome, _: &mut Self::Context) -> Self::Result {
        let queries = self.queries.clone();
        let peers = self.peers.clone();
        let max_attempts = self.parts.settings.current().server.max_attempts;
        let goes_by_locks = self.parts.machines.is_none();
        Box::pin(async move {
            let RecordOutcome { claim, outcome, .. } = &message;
            let md5 = message.source_md5.as_deref();
            let recorded = queries
                .persistent_query(async |db| db.record(claim, outcome, md5, max_attempts).await)
                .await;
            if let Recorded::TakenOver { by } = recorded
                && goes_by_locks
            {
                peers.note_takeover(by);
            }
            recorded
        })
    }
}

impl Handler<AbandonClaim> for DbPoller {
    type Result = ResponseFuture<()>;

    fn handle(&mut self, AbandonClaim(claim): AbandonClaim, _: &mut Self::Context) -> Self::Result {
        let queries = self.queries.clone();
        Box::pin(async move {
            queries
                .persistent_query(async |db| db.abandon(&claim).await)
                .await
        })
    }
}

impl Handler<RecordChecksums> for DbPoller {
    type Result = ResponseFuture<()>;

    fn handle(&mut self, message: RecordChecksums, _: &mut Self::Context) -> Self::Result {
        let RecordChecksums { folder, checksums } = message;
        let queries = self.queries.clone();
        Box::pin(async move {
            queries
                .persistent_query(async |db| db.store_checksums(folder, &checksums).await)
                .await
        })
    }
}
