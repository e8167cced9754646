//! Renewing this machine's row, and reading those of the others.

use std::cell::{Cell, RefCell};
use std::collections::HashSet;
use std::time::{Duration, Instant};

use sea_orm::DbErr;
use sysinfo::System;
use tokio::time::{sleep, timeout};

use super::Machines;
use crate::db::Db;
use crate::game_client::fingerprint_of_bricks;
use crate::messages::Task;
use crate::platform::blocking;
use crate::poller::PollerParts;
use crate::poller::queries::Queries;
use crate::status::{LEASE_TIME, Machine, MachineReport, QueueStatus, differences};

const INTERVAL: Duration = Duration::from_secs(2);
/// A longer gap between our own renewals may have been an outage of the database, which has
/// silenced every machine.
const LONGEST_GAP: Duration = Duration::from_secs(15);
/// After such a gap, the others get this long to be heard again.
const TIME_TO_RETURN: Duration = Duration::from_secs(8);
/// The console lists a machine that has gone without a word for this long.
const FORGET_AFTER: Duration = Duration::from_secs(3600);
const CLIENT_INTERVAL: Duration = Duration::from_secs(15 * 60);
const MAX_REPORTED_WITHOUT_PHYSICS: usize = 256;
const MAX_REPORTED_CHARACTERS: usize = 500;

/// What a front goes by, of the machines that are alive and bake.
#[derive(Default)]
pub struct Bakers {
    /// Not the opposite of there being any: until the database has answered, neither is known.
    pub are_all_gone: bool,
    /// Whether one of them has no work, or gets on with it.
    pub is_any_moving: bool,
    pub without_physics: HashSet<i64>,
}

#[derive(Default)]
pub struct Heartbeat {
    /// The first and the last of our renewals that have no long gap between them.
    unbroken: Cell<Option<(Instant, Instant)>>,
    client: RefCell<String>,
    differences: RefCell<Vec<String>>,
}

impl Heartbeat {
    /// Whether a machine that has been silent for this long has lost its leases.
    pub fn has_expired(&self, silence: Duration) -> bool {
        let would_have_heard = self.unbroken.get().is_some_and(|(first, last)| {
            last - first >= TIME_TO_RETURN && last.elapsed() < LONGEST_GAP
        });
        silence >= LEASE_TIME && would_have_heard
    }

    fn note_renewal(&self, now: Instant) {
        let unbroken = self.unbroken.get();
        let unbroken = unbroken.filter(|&(_, last)| now - last < LONGEST_GAP);
        let first = unbroken.map_or(now, |(first, _)| first);
        self.unbroken.set(Some((first, now)));
    }

    pub(super) fn problems(&self) -> Vec<String> {
        self.differences.borrow().clone()
    }
}

impl Machines {
    pub(super) async fn beat(&self, parts: &PollerParts, queries: &Queries) {
        // A server that stops deletes its row, which must not come back.
        while !parts.stop.receiver().abandons_jobs() {
            let renew_and_read = async |db: &Db| {
                self.renew(parts, db).await?;
                read_machines(db, &self.heartbeat).await
            };
            // The queue's queries report a database that fails.
            if let Ok(machines) = queries.query(renew_and_read).await {
                self.take_note_of(&machines);
                queries.publish_machines(machines);
            }
            sleep(INTERVAL).await;
        }
    }

    /// It must have succeeded once before any row is claimed.
    pub(in crate::poller) async fn renew(&self, parts: &PollerParts, db: &Db) -> Result<(), DbErr> {
        db.renew_machine(parts.server_id, &self.report(parts))
            .await?;
        self.heartbeat.note_renewal(Instant::now());
        Ok(())
    }

    fn report(&self, parts: &PollerParts) -> MachineReport {
        let settings = parts.settings.current();
        let status = &self.parts.status;
        let queue = status.queue();
        let mut name = settings.machines.machine_name.clone();
        if name.is_empty() {
            name = System::host_name().unwrap_or_default();
        }
        let without_physics = self.parts.models_without_physics.borrow();
        let without_physics = without_physics.iter().take(MAX_REPORTED_WITHOUT_PHYSICS);
        let hold = self.follower.refusal().or_else(|| hold(&queue));
        MachineReport {
            name: shortened(&name),
            role: settings.machines.role,
            steps_in: settings.machines.serve_steps_in,
            version: env!("CARGO_PKG_VERSION").into(),
            settings: settings.of_making(),
            client: self.heartbeat.client.borrow().clone(),
            workers: status.workers(),
            made: queue.totals.made,
            jobs: queue.running.iter().map(|job| describe(job.task)).collect(),
            hold: hold.as_deref().map(shortened),
            is_stalled: status.is_stalled(),
            without_physics: without_physics.copied().collect(),
        }
    }

    fn take_note_of(&self, machines: &[Machine]) {
        let mut bakers = Bakers {
            are_all_gone: true,
            ..Bakers::default()
        };
        for baker in machines.iter().filter(|machine| machine.is_live_baker()) {
            bakers.are_all_gone = false;
            bakers.is_any_moving |= !baker.report.is_stalled;
            bakers.without_physics.extend(&baker.report.without_physics);
        }
        self.parts.bakers.send_replace(bakers);

        let found = differences(machines);
        let known = self.heartbeat.differences.replace(found.clone());
        for sentence in found.iter().filter(|sentence| !known.contains(sentence)) {
            tracing::warn!("{sentence}");
        }
    }

    /// Keeps the fingerprint of the game client up to date. A reload is a hint that it has changed.
    pub(super) async fn follow_client(&self, parts: &PollerParts) {
        let mut settings = parts.settings.clone();
        loop {
            let folder = settings.current_and_mark_seen().client_folder();
            let fingerprint = blocking::run(move || fingerprint_of_bricks(&folder)).await;
            self.heartbeat
                .client
                .replace(fingerprint.unwrap_or_default());
            // Whichever comes first.
            let _ = timeout(CLIENT_INTERVAL, settings.changed()).await;
        }
    }
}

/// By name, and without those that have come back under a new id.
async fn read_machines(db: &Db, heartbeat: &Heartbeat) -> Result<Vec<Machine>, DbErr> {
    let mut machines = db.machines().await?;
    for machine in &machines {
        if machine.silent_for > FORGET_AFTER && heartbeat.has_expired(machine.silent_for) {
            db.forget_machine(machine.id).await?;
        }
    }
    let alive = machines.iter().filter(|machine| machine.is_alive());
    let live_names: HashSet<String> = alive.map(|one| one.report.name.clone()).collect();
    machines.retain(|machine| machine.is_alive() || !live_names.contains(&machine.report.name));
    machines.sort_by_key(|machine| (machine.report.name.clone(), machine.id));
    Ok(machines)
}

fn hold(queue: &QueueStatus) -> Option<String> {
    if queue.is_in_pause_hours {
        return Some("paused by pause_hours".into());
    }
    queue.machine_faults.first().cloned()
}

fn describe(task: Task) -> String {
    match task {
        Task::Make(item) => item.to_string(),
        Task::Physics(id) => format!("the physics file of model {id}"),
        Task::Icon(folder) => format!("the icon of {folder}"),
        Task::Prebuilt(lot) => format!("prebuilt model {lot}"),
        Task::Picture(id) => format!("the picture of property {id}"),
        Task::View(_) => "a view for a page".into(),
    }
}

fn shortened(text: &str) -> String {
    text.chars().take(MAX_REPORTED_CHARACTERS).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nobody_has_expired_just_after_an_outage_that_silenced_all() {
        let renewed = |seconds_ago: &[u64]| {
            let heartbeat = Heartbeat::default();
            let now = Instant::now();
            for &seconds in seconds_ago {
                heartbeat.note_renewal(now - Duration::from_secs(seconds));
            }
            heartbeat
        };
        assert!(renewed(&[10, 5, 0]).has_expired(LEASE_TIME));
        assert!(!renewed(&[10, 5, 0]).has_expired(LEASE_TIME / 2));
        assert!(!renewed(&[40, 30, 2, 0]).has_expired(LEASE_TIME));
        assert!(!renewed(&[40, 30, 20]).has_expired(LEASE_TIME));
    }
}
