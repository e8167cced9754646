//! Parking a long job at its next checkpoint, so that a requested one need not wait for its end.
//!
//! Nobody knows how long a job is before it has run. If the one that overtakes is long too, the two
//! take turns.

use std::time::{Duration, Instant};

use super::lanes::{Lane, Waiting};
use super::{Limits, Rules, Running};
use crate::messages::Task;

/// A job keeps its worker for this much CPU time.
const TURN: Duration = Duration::from_millis(500);
/// After this long a parked job is owed the next free worker, however many requests wait.
const PARKING_TIME: Duration = Duration::from_secs(1);
/// Each keeps a thread and its memory.
const MAX_PARKED: usize = 4;
/// An owner with this many jobs running overtakes no further, and so cannot use up the parking.
const MAX_JOBS_PER_OWNER: usize = 2;

impl Rules {
    /// Parks and resumes jobs. A worker that this leaves free is for [`Rules::start_next`].
    pub fn share_workers(&mut self, limits: Limits, now: Instant) {
        // A job that has got its memory may find that a parked one has taken its worker.
        while self.active() > limits.workers
            && let Some(job) = self.longest_on_its_worker()
        {
            self.park(job.task, now);
        }
        self.fill_free_workers(limits, now);

        let is_turn_over = |job: &&Running| job.time_on_its_worker() >= TURN;
        if self.active() == limits.workers
            && let Some(long) = self.longest_on_its_worker().filter(is_turn_over)
        {
            self.pass_worker_on(long.task, limits, now);
        }
    }

    fn fill_free_workers(&mut self, limits: Limits, now: Instant) {
        while self.active() < limits.workers
            && let Some(parked) = self.longest_parked()
        {
            if !parked.is_owed_a_worker(now) && self.next_to_overtake(limits, now).is_some() {
                return;
            }
            self.resume(parked.task);
        }
    }

    fn pass_worker_on(&mut self, from: Task, limits: Limits, now: Instant) {
        if self.parked() < MAX_PARKED && self.next_to_overtake(limits, now).is_some() {
            self.park(from, now);
        } else if let Some(parked) = self.longest_parked()
            && parked.is_owed_a_worker(now)
        {
            self.resume(parked.task);
            self.park(from, now);
        }
    }

    /// The requested task that may start although another job is parked or waits for memory.
    pub(super) fn next_to_overtake(&self, limits: Limits, now: Instant) -> Option<(Lane, Waiting)> {
        if !self.has_room_for_a_job(limits) || self.running.len() >= limits.workers + MAX_PARKED {
            return None;
        }
        let may_overtake = |waiting: &Waiting| {
            let of_its_party = self.running.iter().filter(|job| job.is_of_party(waiting));
            of_its_party.count() < MAX_JOBS_PER_OWNER && self.is_ready(waiting.task, limits, now)
        };
        Lane::REQUESTED.into_iter().find_map(|lane| {
            let waiting = self.lanes.next(lane, &self.turns, may_overtake)?;
            Some((lane, waiting))
        })
    }

    /// A growing job is left out, since others may be waiting for it to know its peak.
    fn longest_on_its_worker(&self) -> Option<&Running> {
        let parkable = self.active_jobs().filter(|job| !job.is_growing);
        parkable.max_by_key(|job| job.time_on_its_worker())
    }

    fn longest_parked(&self) -> Option<&Running> {
        self.parked_jobs().min_by_key(|job| job.parked_at)
    }

    fn park(&mut self, task: Task, now: Instant) {
        if let Some(job) = self.job_mut(task) {
            job.parked_at = Some(now);
        }
    }

    fn resume(&mut self, task: Task) {
        if let Some(job) = self.job_mut(task) {
            job.parked_at = None;
            job.cpu_time_at_resume = job.cpu_time;
        }
    }

    fn parked_jobs(&self) -> impl Iterator<Item = &Running> {
        self.running.iter().filter(|job| job.parked_at.is_some())
    }

    pub fn parked(&self) -> usize {
        self.parked_jobs().count()
    }

    pub fn is_parked(&self, task: Task) -> bool {
        self.parked_jobs().any(|job| job.task == task)
    }
}

impl Running {
    /// Tasks whose owners are not known go by their addresses.
    fn is_of_party(&self, waiting: &Waiting) -> bool {
        self.owner == waiting.owner && (self.owner.is_some() || self.address == waiting.address)
    }

    fn time_on_its_worker(&self) -> Duration {
        self.cpu_time - self.cpu_time_at_resume
    }

    fn is_owed_a_worker(&self, now: Instant) -> bool {
        self.parked_at
            .is_some_and(|parked_at| now - parked_at >= PARKING_TIME)
    }
}
