//! The workers as the Scheduler and its jobs see them.

use std::cell::Cell;
use std::rc::Rc;
use std::sync::Arc;
use std::thread;

use actix::{Addr, SyncArbiter};
use tokio::sync::oneshot;
use ugc_core::supervisor::Cancelled;

use super::helpers::HelperBudget;
use super::{
    Done, FollowNiceSetting, JobControl, Run, TrimMemory, Work, WorkError, Worker, WorkerParts,
    return_free_memory,
};
use crate::messages::Task;
use crate::platform::lifeline::Lifeline;
use crate::platform::machine;

#[derive(Clone)]
pub struct WorkerPool {
    size: usize,
    workers: Addr<Worker>,
    /// How many of them have a job, which may be parked.
    occupied: Rc<Cell<usize>>,
    parts: Arc<WorkerParts>,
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
        let parts_for_workers = parts.clone();
        let helpers_for_workers = helpers.clone();
        let new_worker = move || Worker {
            parts: parts_for_workers.clone(),
            helpers: helpers_for_workers.clone(),
            nice: 0,
            granted_nice: 0,
            _lifeline: new_lifeline(),
        };
        Self {
            size,
            workers: SyncArbiter::start_with_thread_builder(size, worker_thread, new_worker),
            occupied: Rc::default(),
            parts,
            helpers,
        }
    }

    pub fn size(&self) -> usize {
        self.size
    }

    /// Has a worker do `work` as part of `task`, which the Scheduler must have started.
    pub async fn run<W: Work>(
        &self,
        task: Task,
        control: Arc<JobControl>,
        work: W,
    ) -> Result<Done<W::Output>, WorkError> {
        let run = Run {
            task,
            control,
            work,
        };
        if self.occupied.get() == self.size {
            return self.run_on_a_new_thread(run).await;
        }
        self.occupied.update(|count| count + 1);
        let answer = self.workers.send(run).await;
        self.occupied.update(|count| count - 1);
        // If the worker has died, the process is about to stop.
        answer.unwrap_or(Err(Cancelled.into()))
    }

    /// A parked job keeps its worker's thread, so the job that overtakes it needs another.
    async fn run_on_a_new_thread<W: Work>(
        &self,
        run: Run<W>,
    ) -> Result<Done<W::Output>, WorkError> {
        let parts = self.parts.clone();
        let helpers = self.helpers.clone();
        let (answer, answered) = oneshot::channel();
        let work = move || {
            // The workers report a value that the system refuses.
            let _ = machine::set_thread_nice(parts.settings.current().live.worker_nice);
            // Nobody listens once the process is stopping.
            let _ = answer.send(run.on_this_thread(&parts, &helpers));
        };
        worker_thread().spawn(work).map_err(WorkError::NoThread)?;
        answered.await.unwrap_or(Err(Cancelled.into()))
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

fn worker_thread() -> thread::Builder {
    thread::Builder::new().name("worker".into())
}
