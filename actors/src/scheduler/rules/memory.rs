//! `max_memory_mb`: which job gets the memory that it has asked for.
//!
//! A job learns its peak in steps, each of which takes memory too. If several jobs waited for more
//! while holding some, none might ever get it. So only one at a time may be growing, and the others
//! wait before they have spent anything.
//!
//! The jobs that wait are served in order, or small ones would starve a large one. A requested job
//! may pass that line only while the first in it has to wait for older jobs anyway.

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
        let index = self.next_to_grant(limits)?;
        let MemoryRequest { task, need } = self.memory_requests.remove(index)?;
        if self.memory_requests.is_empty() {
            for job in &mut self.running {
                job.has_passed_the_line = false;
            }
        }
        let job = self.job_mut(task)?;
        job.memory_bytes = need.bytes;
        job.is_growing = !need.is_peak;
        Some(task)
    }

    /// The request's place in the line.
    fn next_to_grant(&self, limits: Limits) -> Option<usize> {
        let requests = || self.memory_requests.iter();
        if let Some(index) = requests().position(|request| self.asks_for_less(request)) {
            return Some(index);
        }
        // A job that is larger than the limit runs once all others have ended or are waiting too.
        let first = self.memory_requests.front()?;
        let is_everyone_waiting = self.running.len() == self.memory_requests.len();
        if is_everyone_waiting || self.fits(first, limits) {
            return Some(0);
        }
        if !self.may_line_be_passed(limits) {
            return None;
        }
        requests().position(|request| {
            let job = self.job(request.task);
            job.is_some_and(|job| job.has_passed_the_line) && self.fits(request, limits)
        })
    }

    fn may_line_be_passed(&self, limits: Limits) -> bool {
        let Some(first) = self.memory_requests.front() else {
            return true;
        };
        let is_older = |job: &&Running| job.task != first.task && !job.has_passed_the_line;
        let older_jobs = || self.running.iter().filter(is_older);
        let held: u64 = older_jobs().map(|job| self.memory_held_by(job)).sum();
        let is_one_under_way = older_jobs().any(|job| !self.waits_for_memory(job.task));
        is_one_under_way && held + first.need.bytes > limits.memory_bytes
    }

    fn asks_for_less(&self, request: &MemoryRequest) -> bool {
        let held = self.job(request.task).map_or(0, |job| job.memory_bytes);
        request.need.is_peak && request.need.bytes <= held
    }

    fn fits(&self, request: &MemoryRequest, limits: Limits) -> bool {
        if limits.memory_bytes == 0 {
            return true;
        }
        let others = || self.running.iter().filter(|job| job.task != request.task);
        if !request.need.is_peak && others().any(|job| job.is_growing) {
            return false;
        }
        let held_by_others: u64 = others().map(|job| self.memory_held_by(job)).sum();
        held_by_others + request.need.bytes <= limits.memory_bytes
    }

    pub(super) fn has_memory_for_a_new_job(&self, limits: Limits) -> bool {
        if !self.may_line_be_passed(limits) {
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
