//! The bodies of `/status` and `/health`. DLU's dashboard reads the names in `/status`.

use serde::Serialize;
use utoipa::ToSchema;

use super::{PurgeProgress, RecentResult, StatusReader};
use crate::platform::machine::MIB;

/// The CPU limit is given to four decimal places.
const MAX_CPUS_PRECISION: f64 = 1e4;

/// What the server is doing. Totals count from the start of the process.
#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct StatusReport {
    version: &'static str,
    /// Worker threads.
    workers: usize,
    /// Jobs that are running.
    active: usize,
    /// Jobs that wait in memory. More may wait in the database.
    queued: usize,
    /// Rows made.
    made: u64,
    /// Failed attempts.
    failed: u64,
    /// Items removed to stay within the storage cap.
    evicted: u64,
    /// Stored items whose files were read and checked.
    checked: u64,
    /// Stored items that were found damaged.
    damaged: u64,
    /// Builds among those made whose combination already had its icon.
    reused: u64,
    /// Models without bricks.
    empty: u64,
    stored_bytes: u64,
    /// 0 for no cap.
    max_storage_bytes: u64,
    /// The estimated memory of the running jobs.
    job_memory_bytes: u64,
    /// How often a job had to wait for memory.
    memory_waits: u64,
    usage: Usage,
    limits: Limits,
    database_up: bool,
    master_linked: bool,
    /// The last 50 results, newest first.
    recent: Vec<RecentResult>,
    purge: LastPurge,
    /// Left out without `object_store_url`.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    store: Option<StoreReport>,
}

#[derive(Serialize, ToSchema)]
struct StoreReport {
    /// Whether the object store could be used when that was last tried.
    up: bool,
    /// Items fetched from it.
    fetched: u64,
    /// Items written to it.
    uploaded: u64,
    /// The machines that are alive and bake.
    bakers: usize,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct Usage {
    /// 100 for each core in use.
    cpu_percent: u64,
    cores: u64,
    resident_bytes: u64,
    /// Whether the CPU limit slowed a job in the last 5 seconds.
    throttled: bool,
    /// How long jobs have slept for the CPU limit in all.
    throttled_ms: u64,
    /// Whether the time is within `pause_hours`.
    paused: bool,
}

/// 0 or empty stands for no limit.
#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct Limits {
    /// In cores.
    max_cpus: f64,
    max_memory_bytes: u64,
    nice: i32,
    pause_hours: String,
    max_model_bricks: u32,
}

/// The last deletion, or an empty object if there has been none.
#[derive(Serialize, ToSchema)]
#[serde(untagged)]
enum LastPurge {
    Some(PurgeProgress),
    None(NoPurge),
}

#[derive(Serialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct NoPurge {}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct HealthReport {
    pub status: Health,
    database_up: bool,
    /// Whether a fault of the machine, such as a full disk or a store that is down, holds work
    /// back.
    work_held: bool,
    /// Whether work that is due has not moved for `max_stall_seconds`, whatever the cause.
    work_stalled: bool,
    master_linked: bool,
}

/// A degraded server still serves its stored files, but makes no new ones or only some.
#[derive(Clone, Copy, Serialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum Health {
    Ok,
    Degraded,
    Stopping,
}

impl StatusReader {
    pub fn report(&self) -> StatusReport {
        let queue = self.queue();
        let storage = self.storage();
        StatusReport {
            version: env!("CARGO_PKG_VERSION"),
            workers: self.capacity.workers,
            active: queue.active,
            queued: queue.queued,
            made: queue.totals.made,
            failed: queue.totals.failed,
            evicted: storage.evicted,
            checked: self.scrubbed(),
            damaged: storage.damaged,
            reused: queue.totals.reused,
            empty: queue.totals.empty,
            stored_bytes: storage.stored_bytes,
            max_storage_bytes: self.settings.current().server.ugc_max_storage_mb * MIB,
            job_memory_bytes: queue.job_memory_bytes,
            memory_waits: queue.totals.memory_waits,
            usage: self.usage_report(queue.is_in_pause_hours),
            limits: self.limits_report(),
            database_up: self.database().is_up,
            master_linked: self.link().is_linked,
            recent: queue.recent.into(),
            purge: match queue.purge {
                Some(progress) => LastPurge::Some(progress),
                None => LastPurge::None(NoPurge {}),
            },
            store: self.store().map(|store| StoreReport {
                up: store.problem.is_none(),
                fetched: store.fetched,
                uploaded: store.uploaded,
                bakers: self.live_bakers(),
            }),
        }
    }

    fn usage_report(&self, paused: bool) -> Usage {
        let load = self.load();
        let throttle = self.throttle();
        Usage {
            cpu_percent: load.cpu_percent.round() as u64,
            cores: self.capacity.cores.ceil() as u64,
            resident_bytes: load.resident_bytes,
            throttled: throttle.is_throttled(),
            throttled_ms: throttle.total_sleep.as_millis() as u64,
            paused,
        }
    }

    fn limits_report(&self) -> Limits {
        let settings = self.settings.current();
        let max_cpus = settings.live.max_cpus(self.capacity.cores);
        let pause_hours = settings.live.pause_hours.map(|hours| hours.to_string());
        Limits {
            max_cpus: (max_cpus * MAX_CPUS_PRECISION).round() / MAX_CPUS_PRECISION,
            max_memory_bytes: settings.live.max_memory_mb * MIB,
            nice: self.stuck_nice().unwrap_or(settings.live.worker_nice),
            pause_hours: pause_hours.unwrap_or_default(),
            max_model_bricks: settings.make.limits.max_model_bricks,
        }
    }

    /// The status is ok or degraded. Whoever knows that the server is stopping says so instead.
    pub fn health(&self) -> HealthReport {
        let database_up = self.database().is_up;
        let is_store_down = self.store().is_some_and(|store| store.problem.is_some());
        let work_held = self.queue.borrow().is_held() || is_store_down;
        let work_stalled = self.is_stalled();
        let status = if database_up && !work_held && !work_stalled {
            Health::Ok
        } else {
            Health::Degraded
        };
        HealthReport {
            status,
            database_up,
            work_held,
            work_stalled,
            master_linked: self.link().is_linked,
        }
    }
}
