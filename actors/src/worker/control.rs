//! What the Scheduler and a running job's threads tell each other without a message, since a job
//! looks every few milliseconds.

use std::sync::OnceLock;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::time::Duration;

#[derive(Default)]
pub struct JobControl {
    // The Scheduler writes these.
    is_parked: AtomicBool,
    is_cancelled: AtomicBool,
    // The job writes these.
    cpu_nanoseconds: AtomicU64,
    pub owner_name: OnceLock<String>,
}

impl JobControl {
    /// A parked job sleeps at its next checkpoint.
    pub fn set_parked(&self, is_parked: bool) {
        self.is_parked.store(is_parked, Relaxed);
    }

    pub(super) fn is_parked(&self) -> bool {
        self.is_parked.load(Relaxed)
    }

    /// The job stops at its next checkpoint.
    pub fn cancel(&self) {
        self.is_cancelled.store(true, Relaxed);
    }

    pub(super) fn is_cancelled(&self) -> bool {
        self.is_cancelled.load(Relaxed)
    }

    /// Of all the job's threads.
    pub fn cpu_time(&self) -> Duration {
        Duration::from_nanos(self.cpu_nanoseconds.load(Relaxed))
    }

    pub(super) fn add_cpu_time(&self, time: Duration) {
        self.cpu_nanoseconds
            .fetch_add(time.as_nanos() as u64, Relaxed);
    }
}
