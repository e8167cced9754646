//! What each actor publishes about itself.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use serde::Serialize;
use utoipa::ToSchema;

use super::{Machine, Pace};
use crate::item::{Kind, RowCounts};
use crate::messages::Task;
use crate::settings::LiveSettings;

const RECENT_RESULTS: usize = 50;
/// The workers count as throttled for this long after one of them slept.
const THROTTLED_FOR: Duration = Duration::from_secs(5);

/// The Scheduler's.
#[derive(Clone, Default)]
pub struct QueueStatus {
    /// Jobs that are running, and neither parked nor waiting for memory.
    pub active: usize,
    /// Jobs that the Scheduler knows of and that wait for a worker or for memory.
    pub queued: usize,
    /// The jobs that have started, oldest first.
    pub running: Vec<RunningJob>,
    pub pace: Pace,
    pub job_memory_bytes: u64,
    pub is_in_pause_hours: bool,
    /// The faults of the machine that hold work back, at most one for each kind of item.
    pub machine_faults: Vec<String>,
    /// When all work that is due last moved. `None` until the Scheduler has started.
    pub moved_at: Option<Instant>,
    pub totals: Totals,
    /// Newest first.
    pub recent: VecDeque<RecentResult>,
    /// The running deletion, or else the last.
    pub purge: Option<PurgeProgress>,
}

impl QueueStatus {
    pub fn add_recent(&mut self, result: RecentResult) {
        self.recent.push_front(result);
        self.recent.truncate(RECENT_RESULTS);
    }

    pub fn is_held(&self) -> bool {
        !self.machine_faults.is_empty()
    }

    pub fn is_stalled(&self, settings: &LiveSettings) -> bool {
        let limit = Duration::from_secs(settings.max_stall_seconds);
        self.moved_at.is_some_and(|time| time.elapsed() > limit)
    }
}

#[derive(Clone)]
pub struct RunningJob {
    pub task: Task,
    /// Empty unless the job has read a row whose character exists.
    pub owner: String,
    pub started: Instant,
    pub standstill: Option<Standstill>,
}

/// What a job that has started is waiting for.
#[derive(Clone, Copy, Serialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum Standstill {
    Memory,
    Worker,
}

/// Counted from the start of the process.
#[derive(Clone, Copy, Default)]
pub struct Totals {
    pub made: u64,
    /// Builds among those made whose combination already had its icon.
    pub reused: u64,
    pub failed: u64,
    pub empty: u64,
    /// Jobs that have drawn only an icon. They settle no row.
    pub icons_redrawn: u64,
    pub memory_waits: u64,
}

impl Totals {
    /// Results of any kind.
    pub fn settled(&self) -> u64 {
        self.made + self.failed + self.empty
    }
}

/// What became of one attempt at a row.
#[derive(Clone, Serialize, ToSchema)]
pub struct RecentResult {
    pub kind: Kind,
    /// As text, since ids pass what a JavaScript number holds.
    pub id: String,
    pub ok: bool,
    /// How long the job took, in milliseconds.
    pub ms: u64,
    /// The reason for a failure, or notes on a success.
    pub message: String,
    /// In Unix seconds.
    pub time: i64,
}

/// How far a deletion of stored files has come.
#[derive(Clone, Serialize, ToSchema)]
pub struct PurgeProgress {
    pub state: PurgeState,
    pub kind: Kind,
    /// Items looked at so far.
    pub checked: usize,
    /// Ids named in the request; 0 when it asked for all.
    pub total: usize,
    /// Folders removed so far.
    pub deleted: usize,
    /// Their size.
    pub bytes: u64,
    /// In Unix seconds.
    pub started: i64,
    /// In Unix seconds; 0 until then.
    pub finished: i64,
}

/// Files are being removed, then rows are being written, then all is done.
#[derive(Clone, Copy, Serialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum PurgeState {
    Running,
    Saving,
    Done,
}

/// Storage's.
#[derive(Clone, Copy, Default)]
pub struct StorageStatus {
    pub stored_bytes: u64,
    /// Items evicted since the start of the process.
    pub evicted: u64,
    /// Items found damaged since then.
    pub damaged: u64,
}

/// The DbPoller's.
#[derive(Clone, Default)]
pub struct DatabaseStatus {
    /// Whether the last queries of the queue were answered.
    pub is_up: bool,
    /// `None` until the rows have been counted.
    pub counts: Option<RowCounts>,
    pub backlog: Backlog,
    /// What is wrong although work goes on.
    pub problems: Vec<String>,
    /// By name, this one among them. Empty without an object store.
    pub machines: Vec<Machine>,
}

/// The Courier's.
#[derive(Clone, Default)]
pub struct StoreStatus {
    /// Why the object store could not be used when that was last tried.
    pub problem: Option<String>,
    /// Items, since the start of the process.
    pub fetched: u64,
    pub uploaded: u64,
}

/// What waits in the database.
#[derive(Clone, Copy, Default)]
pub struct Backlog {
    /// Pending models whose wait after a save is not over.
    pub just_saved: u64,
    /// Those that wait for a world to queue them.
    pub not_queued: u64,
    /// The size of the others' LXFML, as stored.
    pub mean_source_bytes: u64,
    /// Icons that are to be drawn again.
    pub icons: u64,
}

/// The master link's.
#[derive(Clone, Copy, Default)]
pub struct LinkStatus {
    pub is_linked: bool,
}

/// The worker pool's: how the CPU limit has slowed its jobs.
#[derive(Clone, Copy, Default)]
pub struct ThrottleStatus {
    pub last_sleep: Option<Instant>,
    pub total_sleep: Duration,
}

impl ThrottleStatus {
    pub fn is_throttled(&self) -> bool {
        self.last_sleep
            .is_some_and(|slept_at| slept_at.elapsed() < THROTTLED_FOR)
    }
}
