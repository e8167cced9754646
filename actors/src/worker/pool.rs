//! The workers as the Scheduler and its jobs see them.

use std::sync::Arc;
use std::thread;

use actix::{Addr, SyncArbiter};
use ugc_core::supervisor::Cancelled;

use super::helpers::HelperBudget;
use super::{
    Done, FollowNiceSetting, Run, TrimMemory, Work, WorkError, Worker, WorkerParts,
    return_free_memory,
};
use crate::messages::Task;
use crate::platform::lifeline::Lifeline;

#[derive(Clone)]
pub struct WorkerPool {
    size: usize,
    workers: Addr<Worker>,
    helpers: Arc<HelperBudget>,
}

impl WorkerPool {
    /// Each worker gets a lifeline of its own from `new_lifeline`.
    pub fn start(
        size: usize,
        parts: WorkerParts,
        new_lifeline: impl Fn() -> Lifeline + Send + Sync + 'static,
    ) -> Self {
        let parts = Arc::new(parts);
        let helpers = Arc::new(HelperBudget::new(size));
        let helpers_for_workers = helpers.clone();
        let new_worker = move || Worker {
            parts: parts.clone(),
            helpers: helpers_for_workers.clone(),
            nice: 0,
            _lifeline: new_lifeline(),
        };
        let named_thread = || thread::Builder::new().name("worker".into());
        Self {
            size,
            workers: SyncArbiter::start_with_thread_builder(size, named_thread, new_worker),
            helpers,
        }
    }

    pub fn size(&self) -> usize {
        self.size
    }

    /// Has a worker do `work` as part of `task`, which the Scheduler must have started.
    pub async fn run<W: Work>(&self, task: Task, work: W) -> Result<Done<W::Output>, WorkError> {
        match self.workers.send(Run { task, work }).await {
            Ok(result) => result,
            // The worker has died, so the process is about to stop.
            Err(_) => Err(Cancelled.into()),
        }
    }

    /// Running jobs may borrow a thread in the place of each worker beyond these.
    pub fn set_busy(&self, busy: usize) {
        self.helpers
            .set_idle_workers(self.size.saturating_sub(busy));
    }

    /// Has the workers and the calling thread give back what memory they can. No job may be
    /// running.
    pub fn trim_memory(&self) {
        return_free_memory();
        for _ in 0..self.size {
            self.workers.do_send(TrimMemory);
        }
    }

    /// Has idle workers take up a changed `worker_nice` without waiting for their next job.
    pub fn follow_nice_setting(&self) {
        for _ in 0..self.size {
            self.workers.do_send(FollowNiceSetting);
        }
    }
}
