//! The figures that the actors post and `/status`, `/metrics`, the console and the traffic report read.

pub mod metrics;

use std::collections::{HashSet, VecDeque};
use std::time::Instant;

use serde::Serialize;
use serde_json::{Value, json};
use sysinfo::{ProcessRefreshKind, ProcessesToUpdate, System};

use crate::item::{Item, Kind, RowCounts, unix_now};
use crate::platform::machine;
use crate::shared::Shared;

const RECENT_RESULTS: usize = 50;
const HISTORY_STEP_SECONDS: i64 = 5;
const HISTORY_STEPS: usize = 720;

#[derive(Default)]
pub struct Board {
    pub active: usize,
    pub queued: usize,
    /// Rows and folders with a job that is running or not yet recorded.
    pub busy: Vec<Item>,
    /// Those jobs, and any others that are running.
    pub in_flight: usize,
    pub job_memory_bytes: u64,
    pub stored_bytes: u64,
    pub cpu_percent: f64,
    pub resident_bytes: u64,
    pub totals: Totals,
    pub recent: VecDeque<Recent>,
    pub purge: Option<Purge>,
    /// `None` until the database has been counted.
    pub counts: Option<RowCounts>,
    pub database_is_up: bool,
    pub master_is_linked: bool,
    /// Why some work is being held back, for each kind.
    pub trouble: [Option<String>; 2],
    /// Models whose physics file could not be made, so that asking again gets a 404.
    pub without_physics: HashSet<i64>,
    /// Unix seconds with the rows settled by then, oldest first.
    pub history: VecDeque<(i64, u64)>,
}

#[derive(Clone, Copy, Default)]
pub struct Totals {
    pub made: u64,
    pub failed: u64,
    pub evicted: u64,
    pub reused: u64,
    pub empty: u64,
    pub memory_waits: u64,
}

impl Totals {
    /// Results of any kind.
    pub fn settled(&self) -> u64 {
        self.made + self.failed + self.empty
    }
}

#[derive(Clone, Serialize)]
pub struct Recent {
    pub kind: Kind,
    pub id: String,
    pub ok: bool,
    pub ms: u64,
    pub message: String,
    pub time: i64,
}

#[derive(Clone, Serialize)]
pub struct Purge {
    pub state: &'static str,
    pub kind: Kind,
    pub checked: usize,
    pub total: usize,
    pub deleted: usize,
    pub bytes: u64,
    pub started: i64,
    pub finished: i64,
}

impl Board {
    pub fn add_recent(&mut self, recent: Recent) {
        self.recent.push_front(recent);
        self.recent.truncate(RECENT_RESULTS);
    }

    pub fn is_purging(&self) -> bool {
        self.purge.as_ref().is_some_and(|purge| purge.finished == 0)
    }
}

/// The body of `/status`.
pub fn json(shared: &Shared) -> Value {
    let (settings, paused, max_cpus, (throttled, throttled_for)) = (
        shared.settings(),
        shared.is_paused(),
        shared.max_cpus(),
        shared.throttle.report(),
    );
    let (live, board) = (&settings.live, shared.board());
    json!({
        "version": env!("CARGO_PKG_VERSION"),
        "workers": shared.pool.size,
        "active": board.active,
        "queued": board.queued,
        "made": board.totals.made,
        "failed": board.totals.failed,
        "evicted": board.totals.evicted,
        "reused": board.totals.reused,
        "empty": board.totals.empty,
        "storedBytes": board.stored_bytes,
        "maxStorageBytes": settings.server.ugc_max_storage_mb << 20,
        "jobMemoryBytes": board.job_memory_bytes,
        "memoryWaits": board.totals.memory_waits,
        "usage": {
            "cpuPercent": board.cpu_percent.round() as u64,
            "cores": shared.cores.ceil() as u64,
            "residentBytes": board.resident_bytes,
            "throttled": throttled,
            "throttledMs": throttled_for.as_millis() as u64,
            "paused": paused,
        },
        "limits": {
            "maxCpus": (max_cpus * 1e4).round() / 1e4,
            "maxMemoryBytes": live.max_memory_mb << 20,
            "nice": live.worker_nice,
            "pauseHours": live.pause_hours.map(|hours| hours.to_string()).unwrap_or_default(),
            "maxModelBricks": settings.make.limits.max_model_bricks,
        },
        "databaseUp": board.database_is_up,
        "masterLinked": board.master_is_linked,
        "recent": board.recent,
        "purge": board.purge.as_ref().map_or(json!({}), |purge| json!(purge)),
    })
}

/// The traffic report's gauges, in the order and under the names of DLU's own server, each with its meaning.
pub fn gauges(shared: &Shared) -> [(&'static str, f64, &'static str); 12] {
    const MIB: f64 = (1 << 20) as f64;
    let (max_storage, throttled) = (
        shared.settings().server.ugc_max_storage_mb << 20,
        shared.throttle.report().0,
    );
    let board = shared.board();
    [
        ("workers_busy", board.active as f64, "Jobs running"),
        (
            "workers_queued",
            board.queued as f64,
            "Jobs waiting in memory",
        ),
        ("workers_threads", shared.pool.size as f64, "Worker threads"),
        (
            "ugc_made_total",
            board.totals.made as f64,
            "Items made since the start",
        ),
        (
            "ugc_failed_total",
            board.totals.failed as f64,
            "Failed attempts since the start",
        ),
        (
            "ugc_evicted_total",
            board.totals.evicted as f64,
            "Items evicted since the start",
        ),
        (
            "ugc_stored_bytes",
            board.stored_bytes as f64,
            "Size of the stored files",
        ),
        (
            "ugc_max_storage_bytes",
            max_storage as f64,
            "The cap on stored files, or 0",
        ),
        (
            "cpu_percent",
            board.cpu_percent,
            "CPU use of the process, 100 for each core",
        ),
        (
            "memory_mb",
            board.resident_bytes as f64 / MIB,
            "Resident memory in MiB",
        ),
        (
            "job_memory_mb",
            board.job_memory_bytes as f64 / MIB,
            "Estimated memory of the running jobs in MiB",
        ),
        (
            "throttled",
            u8::from(throttled).into(),
            "1 if the CPU limit slowed a job in the last 5 seconds",
        ),
    ]
}

/// Measures the process.
pub struct UsageSampler {
    system: Option<System>,
    last: (Instant, std::time::Duration),
}

impl UsageSampler {
    pub fn new() -> Self {
        Self {
            system: System::new().ok(),
            last: (Instant::now(), machine::process_cpu_time()),
        }
    }

    pub fn sample(&mut self, shared: &Shared) {
        let resident = self
            .system
            .as_mut()
            .zip(sysinfo::get_current_pid().ok())
            .and_then(|(system, pid)| {
                system.refresh_processes_specifics(
                    ProcessesToUpdate::Some(&[pid]),
                    false,
                    ProcessRefreshKind::nothing().with_memory(),
                );
                Some(system.process(pid)?.memory())
            });
        let now = (Instant::now(), machine::process_cpu_time());
        let (wall, cpu) = (now.0 - self.last.0, now.1.saturating_sub(self.last.1));
        self.last = now;

        let mut board = shared.board();
        board.resident_bytes = resident.unwrap_or(0);
        board.cpu_percent = 100.0 * cpu.as_secs_f64() / wall.as_secs_f64().max(0.1);
        if board
            .history
            .back()
            .is_none_or(|(time, _)| unix_now() - time >= HISTORY_STEP_SECONDS)
        {
            let settled = board.totals.settled();
            board.history.push_back((unix_now(), settled));
            let surplus = board.history.len().saturating_sub(HISTORY_STEPS);
            board.history.drain(..surplus);
        }
    }
}
