//! Read-only figures for `/status`, `/health`, `/metrics`, the console and the traffic report.
//!
//! Each actor publishes a snapshot of its own, and readers never wait for that actor. The figures
//! only describe: nothing that the server does depends on one.

mod gauges;
mod machines;
pub mod metrics;
mod pace;
mod report;
mod snapshots;
pub mod usage;

use tokio::sync::watch;

pub use machines::{LEASE_TIME, Machine, MachineReport, differences};
pub use pace::Pace;
pub use report::{Health, HealthReport, StatusReport};
pub use snapshots::{
    Backlog, DatabaseStatus, LinkStatus, PurgeProgress, PurgeState, QueueStatus, RecentResult,
    RunningJob, Standstill, StorageStatus, StoreStatus, ThrottleStatus, Totals,
};

use self::usage::ProcessUsage;
use crate::settings::SettingsReceiver;

/// The writing end of each snapshot. At the start they are handed out, each to its one owner.
#[derive(Default)]
pub struct Publishers {
    pub queue: watch::Sender<QueueStatus>,
    pub storage: watch::Sender<StorageStatus>,
    /// How many items the scrub has checked.
    pub scrubbed: watch::Sender<u64>,
    pub database: watch::Sender<DatabaseStatus>,
    pub store: watch::Sender<StoreStatus>,
    pub link: watch::Sender<LinkStatus>,
    pub throttle: watch::Sender<ThrottleStatus>,
    /// The nice value that the workers keep, while the system refuses them that of the setting.
    pub stuck_nice: watch::Sender<Option<i32>>,
    pub usage: watch::Sender<ProcessUsage>,
}

/// What is fixed at the start.
#[derive(Clone, Copy)]
pub struct Capacity {
    pub workers: usize,
    /// Fractional under a container's CPU quota.
    pub cores: f64,
}

/// Each method returns a copy, so that no reader can hold up a publisher.
#[derive(Clone)]
pub struct StatusReader {
    capacity: Capacity,
    settings: SettingsReceiver,
    queue: watch::Receiver<QueueStatus>,
    storage: watch::Receiver<StorageStatus>,
    scrubbed: watch::Receiver<u64>,
    database: watch::Receiver<DatabaseStatus>,
    store: watch::Receiver<StoreStatus>,
    link: watch::Receiver<LinkStatus>,
    throttle: watch::Receiver<ThrottleStatus>,
    stuck_nice: watch::Receiver<Option<i32>>,
    usage: watch::Receiver<ProcessUsage>,
}

impl StatusReader {
    pub fn new(publishers: &Publishers, settings: SettingsReceiver, capacity: Capacity) -> Self {
        Self {
            capacity,
            settings,
            queue: publishers.queue.subscribe(),
            storage: publishers.storage.subscribe(),
            scrubbed: publishers.scrubbed.subscribe(),
            database: publishers.database.subscribe(),
            store: publishers.store.subscribe(),
            link: publishers.link.subscribe(),
            throttle: publishers.throttle.subscribe(),
            stuck_nice: publishers.stuck_nice.subscribe(),
            usage: publishers.usage.subscribe(),
        }
    }

    pub fn queue(&self) -> QueueStatus {
        self.queue.borrow().clone()
    }

    /// Whether work that is due has stopped moving.
    pub fn is_stalled(&self) -> bool {
        let settings = self.settings.current();
        self.queue.borrow().is_stalled(&settings.live)
    }

    pub fn database(&self) -> DatabaseStatus {
        self.database.borrow().clone()
    }

    /// `None` without an object store.
    pub fn store(&self) -> Option<StoreStatus> {
        let has_store = self.settings.current().machines.has_store();
        has_store.then(|| self.store.borrow().clone())
    }

    pub fn live_bakers(&self) -> usize {
        let machines = &self.database.borrow().machines;
        machines.iter().filter(|one| one.is_live_baker()).count()
    }

    pub fn workers(&self) -> usize {
        self.capacity.workers
    }

    pub fn stuck_nice(&self) -> Option<i32> {
        *self.stuck_nice.borrow()
    }

    pub fn history(&self) -> usage::History {
        self.usage.borrow().history.clone()
    }

    /// The process's share of all cores, as `max_cpu_percent` counts it.
    pub fn percent_of_machine(&self) -> f64 {
        self.load().cpu_percent / self.capacity.cores
    }

    fn storage(&self) -> StorageStatus {
        *self.storage.borrow()
    }

    fn scrubbed(&self) -> u64 {
        *self.scrubbed.borrow()
    }

    fn link(&self) -> LinkStatus {
        *self.link.borrow()
    }

    fn throttle(&self) -> ThrottleStatus {
        *self.throttle.borrow()
    }

    fn load(&self) -> usage::Load {
        self.usage.borrow().load
    }
}
