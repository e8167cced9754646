//! The DbPoller actor: the queue's side of the database. Every query runs as a future, never on the actor's loop.

mod lookups;
mod sweep;
mod upkeep;

use std::sync::Arc;
use std::time::Duration;

use actix::prelude::*;
use sea_orm::DbErr;
use tokio::sync::{Notify, mpsc, oneshot};
use ugc_core::formats::checksum::Checksum;

pub use lookups::Availability;
pub use upkeep::reload;

use crate::db::{Claim, ClaimRequest, Claimed, Db, Gate, Holder, Lease, Outcome};
use crate::item::{FileChecksum, Item, Kind};
use crate::shared::Shared;

/// No query of ours takes long; one that does is on a connection that died without a word.
const QUERY_PATIENCE: Duration = Duration::from_secs(30);
const RETRY_INTERVAL: Duration = Duration::from_millis(500);

/// `None` if the database does not answer.
#[derive(Message)]
#[rtype("Option<Polled>")]
pub struct Poll {
    /// Of each kind.
    pub limit: usize,
}

pub struct Polled {
    /// Their server died while making them.
    pub interrupted: Vec<Item>,
    pub due: Vec<Item>,
    pub has_more: [bool; 2],
}

#[derive(Message)]
#[rtype("Result<Claim, DbErr>")]
pub struct ClaimRow {
    pub item: Item,
    pub alone: bool,
    pub requested: bool,
}

/// Tried until it succeeds. Answers whether the row took the result.
#[derive(Message)]
#[rtype("bool")]
pub struct Record {
    pub claim: Claimed,
    pub outcome: Outcome,
    /// Of the LXFML that the outcome is of.
    pub source_md5: Option<String>,
}

/// Tried until it succeeds.
#[derive(Message)]
#[rtype("()")]
pub struct RecordChecksums {
    pub folder: Item,
    pub checksums: Vec<FileChecksum>,
}

/// A request found no files for this row. If `answer` is dropped, nothing is known.
#[derive(Message)]
#[rtype("()")]
pub struct LookUp {
    pub item: Item,
    pub answer: oneshot::Sender<Availability>,
}

pub struct DbPoller {
    shared: Arc<Shared>,
    /// The connection made at the start, if the database answered then.
    opened: Option<Db>,
    lookups: Option<mpsc::Sender<LookUp>>,
}

impl DbPoller {
    pub fn new(shared: Arc<Shared>, opened: Option<Db>) -> Self {
        Self {
            shared,
            opened,
            lookups: None,
        }
    }
}

impl Actor for DbPoller {
    type Context = Context<Self>;

    fn started(&mut self, context: &mut Context<Self>) {
        context.set_mailbox_capacity(lookups::MAX_WAITING);
        let (shared, opened, (sender, lookups)) = (
            self.shared.clone(),
            self.opened.take(),
            mpsc::channel(lookups::MAX_WAITING),
        );
        self.lookups = Some(sender);
        let duties = async move {
            let Some(db) = upkeep::connect(&shared, opened).await else {
                return;
            };
            let schema_changed = Notify::new();
            tokio::join!(
                lookups::serve(&shared, &db, lookups),
                upkeep::watch(&shared, &db, &schema_changed),
                upkeep::count(&shared, &db),
                sweep::rows(&shared, &db, &schema_changed),
                sweep::orphans(&shared, &db),
            );
        };
        context.spawn(duties.into_actor(self));
    }
}

/// Runs a query within the deadline, and notes whether the database is up.
async fn watched<T>(
    shared: &Shared,
    query: impl Future<Output = Result<T, DbErr>>,
) -> Result<T, DbErr> {
    let result = tokio::time::timeout(QUERY_PATIENCE, query)
        .await
        .unwrap_or_else(|_| Err(DbErr::Custom("no answer in time".into())));
    let was_up = std::mem::replace(&mut shared.board().database_is_up, result.is_ok());
    match (&result, was_up) {
        // Stopping closes the connections under whatever query is running.
        (Err(error), true) if !shared.is_stopping() => tracing::warn!(
            "the database failed ({error}); stored files are still served, and work goes on when it is back"
        ),
        (Ok(_), false) => tracing::info!("The database answers again"),
        _ => {}
    }
    result
}

async fn persist<T>(shared: &Shared, query: impl AsyncFn() -> Result<T, DbErr>) -> T {
    loop {
        match watched(shared, query()).await {
            Ok(value) => return value,
            Err(_) => tokio::time::sleep(RETRY_INTERVAL).await,
        }
    }
}

fn ready(shared: &Shared) -> &Db {
    shared
        .db
        .get()
        .expect("the Scheduler waits for the database")
}

fn gate(shared: &Shared) -> Gate {
    if shared.settings().live.queue_on_property_save {
        Gate::Queued
    } else {
        Gate::Waited
    }
}

async fn poll(shared: &Shared, limit: usize) -> Result<Polled, DbErr> {
    let (db, own) = (ready(shared), shared.presence.id());
    let (elsewhere, dead): (Vec<_>, Vec<_>) = db
        .leases()
        .await?
        .into_iter()
        .map(|lease| (lease.item, lease.owner))
        .filter(|(_, owner)| *owner != own)
        .partition(|(_, owner)| shared.presence.is_alive(*owner));
    let limit = limit + elsewhere.len();
    let (models, builds) = (
        db.due_rows(Kind::Model, gate(shared), limit).await?,
        db.due_rows(Kind::Modular, gate(shared), limit).await?,
    );
    let has_more = [models.len() == limit, builds.len() == limit];
    // What staff asked for goes first, then cars and rockets, which take a hundredth of a model's time.
    let (urgent, ordinary): (Vec<_>, Vec<_>) = models.into_iter().partition(|row| row.has_priority);
    let due = [urgent, builds, ordinary]
        .into_iter()
        .flatten()
        .map(|row| row.item)
        .filter(|item| elsewhere.iter().all(|(taken, _)| taken != item));
    Ok(Polled {
        due: due.collect(),
        interrupted: dead.into_iter().map(|(item, _)| item).collect(),
        has_more,
    })
}

impl Handler<Poll> for DbPoller {
    type Result = ResponseFuture<Option<Polled>>;

    fn handle(&mut self, Poll { limit }: Poll, _: &mut Context<Self>) -> Self::Result {
        let shared = self.shared.clone();
        Box::pin(async move { watched(&shared, poll(&shared, limit)).await.ok() })
    }
}

impl Handler<ClaimRow> for DbPoller {
    type Result = ResponseFuture<Result<Claim, DbErr>>;

    fn handle(
        &mut self,
        ClaimRow {
            item,
            alone,
            requested,
        }: ClaimRow,
        _: &mut Context<Self>,
    ) -> Self::Result {
        let shared = self.shared.clone();
        let (gate, max_attempts) = (
            if requested { Gate::Open } else { gate(&shared) },
            shared.settings().server.max_attempts,
        );
        Box::pin(async move {
            let claim = async {
                let db = ready(&shared);
                let owner = shared.presence.id();
                let existing = db.lease(item).await?;
                let holder = match existing {
                    None => Holder::Nobody,
                    Some(lease) if lease.owner == owner => Holder::Ourselves,
                    Some(lease) if shared.presence.is_alive(lease.owner) => Holder::LiveServer,
                    Some(Lease { ran_alone, .. }) => Holder::DeadServer { ran_alone },
                };
                let wanted = Lease {
                    item,
                    owner,
                    ran_alone: alone,
                };
                db.claim(&ClaimRequest {
                    wanted,
                    existing,
                    holder,
                    gate,
                    max_attempts,
                })
                .await
            };
            watched(&shared, claim).await
        })
    }
}

impl Handler<Record> for DbPoller {
    type Result = ResponseFuture<bool>;

    fn handle(
        &mut self,
        Record {
            claim,
            outcome,
            source_md5,
        }: Record,
        _: &mut Context<Self>,
    ) -> Self::Result {
        let shared = self.shared.clone();
        Box::pin(async move {
            let (db, max_attempts) = (ready(&shared), shared.settings().server.max_attempts);
            let record = async || {
                // A stock DLU's migrations rewrite LXFML without resetting the row.
                let source_changed = match source_md5
                    .as_ref()
                    .filter(|_| !matches!(outcome, Outcome::Abandoned))
                {
                    Some(md5) => db
                        .source(claim.lease.item)
                        .await?
                        .is_some_and(|source| Checksum::of(&source).md5 != *md5),
                    None => false,
                };
                let outcome = match outcome.clone() {
                    Outcome::Made(made) if source_changed => Outcome::Outdated { made: Some(made) },
                    _ if source_changed => Outcome::Outdated { made: None },
                    outcome => outcome,
                };
                db.record(&claim, &outcome, max_attempts).await
            };
            persist(&shared, record).await
        })
    }
}

impl Handler<RecordChecksums> for DbPoller {
    type Result = ResponseFuture<()>;

    fn handle(
        &mut self,
        RecordChecksums { folder, checksums }: RecordChecksums,
        _: &mut Context<Self>,
    ) -> Self::Result {
        let shared = self.shared.clone();
        Box::pin(async move {
            persist(&shared, async || {
                ready(&shared).store_checksums(folder, &checksums).await
            })
            .await
        })
    }
}

impl Handler<LookUp> for DbPoller {
    type Result = ();

    fn handle(&mut self, lookup: LookUp, _: &mut Context<Self>) {
        // Dropping it answers 408, and the client asks again.
        let _ = self
            .lookups
            .as_ref()
            .map(|waiting| waiting.try_send(lookup));
    }
}
