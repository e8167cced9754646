//! Whether the other servers that hold leases are alive.
//!
//! Their locks in the output folder say so. But a server with another folder, or on a share without
//! locks, looks dead while it runs. It gives itself away by taking new leases, or one of ours.
//!
//! With an object store, each machine renews a row in the database, and that says so instead.

use std::cell::{Cell, RefCell};
use std::collections::{HashMap, HashSet};
use std::time::{Duration, Instant};

use actix::Recipient;

use super::machines::Heartbeat;
use crate::db::{Holder, Lease};
use crate::item::Item;
use crate::storage::{LookForServers, Sighting};

/// How long a poll or a claim waits to hear which other servers are alive.
const STORAGE_TIMEOUT: Duration = Duration::from_secs(2);
/// A server whose lock we cannot see counts as alive for this long after its last sign of life.
const TRUST: Duration = Duration::from_secs(15 * 60);
/// Beyond this the list starts afresh.
const MAX_SUSPECTS: usize = 256;
const PROBLEM: &str = "another UGC server is working on this database, and one of us cannot see \
    the other's lock. Give both the same ugc_output_dir, on a file system with locks, or stop one. \
    Until then some items are made twice, but none fails because of it";

pub struct Peers {
    own_id: i64,
    look_for_servers: Recipient<LookForServers>,
    /// The servers that held leases without a lock, by id.
    suspects: RefCell<HashMap<i64, Suspect>>,
    last_conflict: Cell<Option<Instant>>,
}

#[derive(Default)]
struct Suspect {
    /// What it held at the last poll. `None` after the first, at which it may only just have died.
    items: Option<HashSet<Item>>,
    last_sign_of_life: Option<Instant>,
}

/// What Storage found of the owners of some leases.
pub struct Sightings(HashMap<i64, Sighting>);

impl Sightings {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// `silences` are by the database's clock, for the machines that have a row there.
    pub fn go_by_renewals(&mut self, silences: &HashMap<i64, Duration>, heartbeat: &Heartbeat) {
        for (id, sighting) in &mut self.0 {
            // A lock that is gone from our own folder tells sooner, as after a restart.
            if let Some(&silence) = silences.get(id)
                && *sighting != Sighting::Dead
            {
                *sighting = if heartbeat.has_expired(silence) {
                    Sighting::Dead
                } else {
                    Sighting::Alive
                };
            }
        }
    }
}

impl Peers {
    pub fn new(own_id: i64, look_for_servers: Recipient<LookForServers>) -> Self {
        Self {
            own_id,
            look_for_servers,
            suspects: RefCell::default(),
            last_conflict: Cell::default(),
        }
    }

    pub async fn look_for_owners(&self, leases: &[Lease]) -> Sightings {
        let mut owners: HashSet<i64> = leases.iter().map(|lease| lease.owner).collect();
        owners.remove(&self.own_id);
        // A server that is on its own then never waits for Storage here.
        if owners.is_empty() {
            return Sightings(HashMap::new());
        }
        let request = self.look_for_servers.send(LookForServers(owners));
        Sightings(request.timeout(STORAGE_TIMEOUT).await.unwrap_or_default())
    }

    pub fn holder_of(&self, lease: Lease, sightings: &Sightings) -> Holder {
        if lease.owner == self.own_id {
            return Holder::Ourselves;
        }
        let suspects = self.suspects.borrow();
        let suspect = suspects.get(&lease.owner);
        let sign_of_life = suspect.and_then(|suspect| suspect.last_sign_of_life);
        match (sightings.0.get(&lease.owner), sign_of_life) {
            // When in doubt a server counts as alive, so that nothing of its own is taken from it.
            (Some(Sighting::Alive) | None, _) => Holder::LiveServer,
            (_, Some(time)) if time.elapsed() < TRUST => Holder::LiveServer,
            (Some(Sighting::Dead), None) => Holder::DeadServer {
                ran_alone: lease.ran_alone,
            },
            // Only a death that was seen is held against a model.
            _ => Holder::DeadServer { ran_alone: false },
        }
    }

    /// `leases` are all that there are.
    pub fn note_poll(&self, leases: &[Lease], sightings: &Sightings) {
        let mut suspects = self.suspects.borrow_mut();
        for (&id, suspect) in suspects.iter_mut() {
            let held = leases.iter().filter(|lease| lease.owner == id);
            let items: HashSet<Item> = held.map(|lease| lease.item).collect();
            let before = suspect.items.as_ref();
            let has_taken_more = before.is_some_and(|before| !items.is_subset(before));
            let is_unseen = sightings
                .0
                .get(&id)
                .is_some_and(|seen| *seen != Sighting::Alive);
            if has_taken_more && is_unseen {
                suspect.last_sign_of_life = Some(Instant::now());
                self.note_conflict();
            }
            suspect.items = Some(items);
        }
        if suspects.len() > MAX_SUSPECTS {
            suspects.clear();
        }
        for (&id, &sighting) in &sightings.0 {
            if sighting == Sighting::Alive {
                suspects.remove(&id);
            } else {
                suspects.entry(id).or_default();
            }
        }
    }

    /// Another server has taken a row that we were making.
    pub fn note_takeover(&self, by: Option<i64>) {
        if let Some(id) = by {
            let mut suspects = self.suspects.borrow_mut();
            suspects.entry(id).or_default().last_sign_of_life = Some(Instant::now());
        }
        self.note_conflict();
    }

    fn note_conflict(&self) {
        if self.problem().is_none() {
            tracing::warn!("{PROBLEM}");
        }
        self.last_conflict.set(Some(Instant::now()));
    }

    pub fn problem(&self) -> Option<String> {
        if self.last_conflict.get()?.elapsed() < TRUST {
            Some(PROBLEM.into())
        } else {
            None
        }
    }
}
