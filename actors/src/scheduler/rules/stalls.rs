//! Whether the jobs that have started are moving.

use std::time::{Duration, Instant};

use super::Rules;
use crate::messages::Task;

impl Rules {
    /// `cpu_time` is all that the job has used so far. Returns whether that is more than before.
    pub fn note_cpu_time(&mut self, task: Task, cpu_time: Duration, now: Instant) -> bool {
        let is_held_back = self.is_parked(task) || self.waits_for_memory(task);
        let Some(job) = self.job_mut(task) else {
            return false;
        };
        let has_worked = cpu_time > job.cpu_time;
        if has_worked {
            job.cpu_time = cpu_time;
        }
        if has_worked || is_held_back {
            job.moved_at = now;
        }
        has_worked
    }

    /// Since when the job that has stood still longest has done so. `None` without jobs.
    pub fn oldest_standstill(&self) -> Option<Instant> {
        let of_running = self.running.iter().map(|job| job.moved_at);
        of_running.chain(self.unrecorded.values().copied()).min()
    }
}
