//! `max_memory_mb`: which job gets the memory that it has asked for.
//!
//! A job learns its peak in steps, each of which takes memory too. If several jobs waited for more
//! while holding some, none might ever get it. So only one at a time may be growing, and the others
//! wait before they have spent anything.

use ugc_core::make::BASE_JOB_BYTES;

use super::{Limits, Rules, Running};
use crate::messages::{MemoryNeed, Task};

#[derive(Clone, Copy)]
pub struct MemoryRequest {
    pub task: Task,
    need: MemoryNeed,
}

impl Rules {
    /// The running job stands still until [`Rules::grant_memory`] names it.
    pub fn reserve_memory(&mut self, task: Task, need: MemoryNeed) {
        let Some(job) = self.job(task) else {
            return;
        };
        let request = MemoryRequest { task, need };
        // Those in line may be waiting for what this job holds.
        if job.is_growing || job.memory_bytes > BASE_JOB_BYTES {
            self.memory_requests.push_front(request);
        } else {
            self.memory_requests.push_back(request);
        }
    }

    /// The job that may now have the memory it asked for, if any.
    pub fn grant_memory(&mut self, limits: Limits) -> Option<Task> {
        let mut requests = self.memory_requests.iter();
        let index = match requests.position(|request| self.asks_for_less(request)) {
            Some(index) => index,
            None if self.fits(self.memory_requests.front()?, limits) => 0,
            None => return None,
        };
        let MemoryRequest { task, need } = self.memory_requests.remove(index)?;
        let job = self.job_mut(task)?;
        job.memory_bytes = need.bytes;
        job.is_growing = !need.is_peak;
        Some(task)
    }

    fn asks_for_less(&self, request: &MemoryRequest) -> bool {
        let held = self.job(request.task).map_or(0, |job| job.memory_bytes);
        request.need.is_peak && request.need.bytes <= held
    }

    /// A job that is larger than the limit fits once all others have ended or are waiting too.
    fn fits(&self, request: &MemoryRequest, limits: Limits) -> bool {
        let is_everyone_waiting = self.running.len() == self.memory_requests.len();
        if limits.memory_bytes == 0 || is_everyone_waiting {
            return true;
        }
        let others = || self.running.iter().filter(|job| job.task != request.task);
        if !request.need.is_peak && others().any(|job| job.is_growing) {
            return false;
        }
        let held_by_others: u64 = others().map(|job| self.memory_held_by(job)).sum();
        held_by_others + request.need.bytes <= limits.memory_bytes
    }

    /// While a job waits for memory nothing new starts, or small jobs would starve it.
    pub(super) fn has_memory_for_a_new_job(&self, limits: Limits) -> bool {
        if !self.memory_requests.is_empty() {
            return false;
        }
        if limits.memory_bytes == 0 || self.running.is_empty() {
            return true;
        }
        self.memory_bytes() + BASE_JOB_BYTES <= limits.memory_bytes
    }

    pub fn waits_for_memory(&self, task: Task) -> bool {
        let mut requests = self.memory_requests.iter();
        requests.any(|request| request.task == task)
    }

    /// What the running jobs have been granted, parked ones too.
    pub fn memory_bytes(&self) -> u64 {
        let jobs = self.running.iter();
        jobs.map(|job| self.memory_held_by(job)).sum()
    }

    /// A job that waits for more than its base memory has spent next to nothing of that.
    fn memory_held_by(&self, job: &Running) -> u64 {
        let mut requests = self.memory_requests.iter();
        let waits_for_more =
            requests.any(|request| request.task == job.task && !self.asks_for_less(request));
        if job.memory_bytes <= BASE_JOB_BYTES && waits_for_more {
            return 0;
        }
        job.memory_bytes
    }
}
