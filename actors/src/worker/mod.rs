//! The workers: threads in a `SyncArbiter` that do the pure work. The Scheduler sends one job for each idle worker.

mod control;
pub mod jobs;
mod throttle;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use actix::{Actor, Handler, Message, SyncContext};
use ugc_core::make::MakeError;
use ugc_core::supervisor::Supervisor;

pub use control::JobControl;
pub use throttle::Throttle;

use crate::platform::{crash, faults, machine};
use crate::scheduler::Task;
use crate::shared::Shared;

/// What the brick library keeps while there is no work.
const IDLE_LIBRARY_BYTES: usize = 4 << 20;

/// A job may start a thread in the place of each idle worker.
pub struct WorkerPool {
    pub size: usize,
    idle: AtomicUsize,
    lent: AtomicUsize,
}

impl WorkerPool {
    pub fn new(size: usize) -> Self {
        Self {
            size,
            idle: AtomicUsize::new(size),
            lent: AtomicUsize::new(0),
        }
    }

    pub fn set_busy(&self, busy: usize) {
        self.idle.store(self.size.saturating_sub(busy), Relaxed);
    }
}

#[derive(Clone, Debug, thiserror::Error)]
pub enum JobError {
    #[error(transparent)]
    Make(#[from] MakeError),
    /// A panic, or too much time: perhaps the item's fault, perhaps not.
    #[error("{0}")]
    Broke(String),
}

pub type Job<T> = Box<dyn FnOnce(&JobControl) -> Result<T, MakeError> + Send>;

pub struct Work<T> {
    pub control: Arc<JobControl>,
    pub job: Job<T>,
}

impl<T: 'static> Message for Work<T> {
    type Result = Result<T, JobError>;
}

/// Gives memory back to the system and takes up a changed `worker_nice`. Sent once for each worker.
#[derive(Message)]
#[rtype("()")]
pub struct Rest;

pub struct Worker {
    shared: Arc<Shared>,
    nice: i32,
}

impl Actor for Worker {
    type Context = SyncContext<Self>;

    fn started(&mut self, _: &mut Self::Context) {
        self.apply_nice();
    }
}

impl Worker {
    pub fn new(shared: Arc<Shared>) -> Self {
        Self { shared, nice: 0 }
    }

    fn apply_nice(&mut self) {
        let wanted = self.shared.settings().live.worker_nice;
        if std::mem::replace(&mut self.nice, wanted) != wanted
            && let Err(error) = machine::set_thread_nice(wanted)
        {
            tracing::warn!(
                "worker_nice = {wanted}: {error}; only root may raise a thread's priority, so restart the server"
            );
        }
    }
}

impl<T: Send + 'static> Handler<Work<T>> for Worker {
    type Result = Result<T, JobError>;

    fn handle(&mut self, Work { control, job }: Work<T>, _: &mut Self::Context) -> Self::Result {
        self.apply_nice();
        // A panic that left this handler would take the thread out of the pool for good.
        let result = control.account(|| {
            catch_unwind(AssertUnwindSafe(|| {
                injected_faults(&control).and_then(|()| job(&control))
            }))
        });
        mimalloc::collect(true);
        match (result, control.overrun()) {
            (Err(panic), _) => Err(JobError::Broke(format!(
                "the job crashed, which is a bug in the server: {}",
                crash::panic_message(&*panic)
            ))),
            (Ok(Err(MakeError::Cancelled(_))), Some(limit)) => Err(JobError::Broke(format!(
                "the job needed more than max_job_cpu_seconds ({})",
                limit.as_secs_f32()
            ))),
            (Ok(result), _) => Ok(result?),
        }
    }
}

impl Handler<Rest> for Worker {
    type Result = ();

    fn handle(&mut self, _: Rest, _: &mut Self::Context) {
        self.apply_nice();
        if self.shared.board().in_flight == 0 {
            self.shared.client.library.trim(IDLE_LIBRARY_BYTES);
        }
        // Workers share one mailbox; lingering leaves the other copies of this message to the other workers.
        std::thread::sleep(Duration::from_millis(20));
        mimalloc::collect(true);
    }
}

fn injected_faults(control: &JobControl) -> Result<(), MakeError> {
    let Task::Make(item) = control.task else {
        return Ok(());
    };
    if faults::is_active("stall", item.id) {
        tracing::debug!("stalled by an injected fault: {}", item.id);
    }
    while faults::is_active("stall", item.id) {
        control.checkpoint()?;
        std::thread::sleep(Duration::from_millis(10));
    }
    if faults::is_active("abort", item.id) {
        std::process::abort();
    }
    assert!(!faults::is_active("panic", item.id), "a fault was injected");
    Ok(())
}
