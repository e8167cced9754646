//! What the DbPoller does for several machines, which share the database and an object store:
//! following the store's pointers, renewing this machine's leases, and passing requests on.

mod changes;
mod heartbeat;
mod pointers;
mod wants;

use std::collections::HashSet;

use actix::Recipient;
use tokio::sync::{mpsc, watch};

pub(super) use changes::withdraw;
pub use changes::{CatchUp, Publish, Withdraw};
pub use heartbeat::Bakers;
pub(super) use heartbeat::Heartbeat;
pub(super) use pointers::Follower;
pub(super) use wants::MAX_UNSHARED;
pub use wants::ShareWants;

use super::PollerParts;
use super::queries::Queries;
use crate::messages::{SharedWant, WantedElsewhere};
use crate::status::StatusReader;
use crate::storage::DropStale;
use crate::store::{BlobStore, Pointers};

/// What the DbPoller is given beyond [`PollerParts`], when there is an object store.
pub struct MachineParts {
    pub store: BlobStore,
    pub pointers: watch::Sender<Pointers>,
    pub bakers: watch::Sender<Bakers>,
    // For this machine's report.
    pub status: StatusReader,
    pub models_without_physics: watch::Receiver<HashSet<i64>>,
    /// The ids of models whose mesh has changed, for the master link to pass on.
    pub new_meshes: crossbeam_channel::Sender<i64>,
    // To Storage.
    pub drop_stale: Recipient<DropStale>,
    // To the Scheduler.
    pub wanted_elsewhere: Recipient<WantedElsewhere>,
}

/// The parts, with the state of the duties.
pub struct Machines {
    parts: MachineParts,
    pub(super) follower: Follower,
    pub(super) heartbeat: Heartbeat,
}

impl Machines {
    pub fn new(parts: MachineParts) -> Self {
        Self {
            parts,
            follower: Follower::default(),
            heartbeat: Heartbeat::default(),
        }
    }

    /// For the console.
    pub(super) fn problems(&self) -> Vec<String> {
        let mut problems = self.follower.problems();
        problems.extend(self.heartbeat.problems());
        problems
    }
}

pub(super) async fn do_duties(
    parts: &PollerParts,
    queries: &Queries,
    unshared_wants: mpsc::Receiver<SharedWant>,
    schema_changed: watch::Receiver<()>,
) {
    let Some(machines) = &parts.machines else {
        return;
    };
    tokio::join!(
        machines.join_store(queries),
        machines.follow_pointers(queries, schema_changed),
        machines.check_cache(parts),
        machines.beat(parts, queries),
        machines.follow_client(parts),
        wants::share(parts, queries, unshared_wants),
        machines.follow_wants(parts, queries),
    );
}

/// Afterwards this machine knows all that the object store had when this began. A row that is done
/// has its pointer, so whoever reads rows first and calls this next never takes one for evicted.
pub(super) async fn catch_up(
    parts: &PollerParts,
    queries: &Queries,
) -> Result<(), super::QueryError> {
    match &parts.machines {
        Some(machines) => machines.catch_up(queries).await,
        None => Ok(()),
    }
}
