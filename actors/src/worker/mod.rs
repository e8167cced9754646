//! The workers: threads in a `SyncArbiter` that do the heavy part of each job. The Scheduler starts
//! one job for each idle worker, so their mailbox never holds a queue of jobs.

mod control;
mod helpers;
mod pool;
mod supervisor;
mod throttle;

use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::Duration;

use actix::{Actor, Handler, Message, Recipient, SyncContext};
use tokio::sync::watch;
use ugc_core::formats::Malformed;
use ugc_core::make::MakeError;
use ugc_core::supervisor::{Cancelled, Supervisor};

pub use control::JobControl;
pub use pool::WorkerPool;
pub use throttle::Throttle;

use self::helpers::HelperBudget;
use self::supervisor::JobSupervisor;
use crate::game_client::{CatalogError, GameClient};
use crate::messages::{ReserveMemory, Task};
use crate::platform::lifeline::Lifeline;
use crate::platform::stop::StopReceiver;
use crate::platform::{crash, faults, machine};
use crate::settings::SettingsReceiver;
use crate::store::StoreError;

/// What the brick library keeps while there is no work.
const IDLE_LIBRARY_BYTES: usize = 4 << 20;
/// Workers share one mailbox. One that lingers over a message that was sent once for each leaves
/// the other copies to the other workers.
const LINGER: Duration = Duration::from_millis(20);
const STALL_STEP: Duration = Duration::from_millis(10);

/// A request for a worker. It holds all of its input, and may use nothing else but the game client.
pub trait Work: Send + 'static {
    type Output: Send + 'static;

    fn run(
        self,
        client: &GameClient,
        supervisor: &dyn Supervisor,
    ) -> Result<Self::Output, WorkError>;
}

pub struct Done<Output> {
    pub output: Output,
    /// Of all the job's threads.
    pub cpu_time: Duration,
    /// The job's own estimate of its peak.
    pub memory_bytes: u64,
}

#[derive(Debug, thiserror::Error)]
pub enum WorkError {
    #[error(transparent)]
    Make(#[from] MakeError),
    #[error(transparent)]
    Catalog(#[from] CatalogError),
    #[error("cannot read the stored mesh: {0}")]
    UnreadableMesh(io::Error),
    #[error(transparent)]
    Store(#[from] StoreError),
    #[error("the job crashed, which is a bug in the server: {message}")]
    Panicked { message: String },
    #[error("the job needed more than max_job_cpu_seconds ({})", limit.as_secs_f32())]
    OverCpuLimit { limit: Duration },
    #[error("the system has no thread for the job: {0}")]
    NoThread(io::Error),
}

impl From<Malformed> for WorkError {
    fn from(error: Malformed) -> Self {
        Self::Make(error.into())
    }
}

impl From<Cancelled> for WorkError {
    fn from(error: Cancelled) -> Self {
        Self::Make(error.into())
    }
}

/// What the workers are given. They share all of it with each other.
pub struct WorkerParts {
    pub client: GameClient,
    pub throttle: Arc<Throttle>,
    pub settings: SettingsReceiver,
    pub stop: StopReceiver,
    pub reserve_memory: Recipient<ReserveMemory>,
    /// The nice value that they keep, while the system refuses them that of the setting.
    pub stuck_nice: watch::Sender<Option<i32>>,
}

struct Worker {
    parts: Arc<WorkerParts>,
    helpers: Arc<HelperBudget>,
    /// The nice value that this thread has asked for last, and the last that it was given.
    nice: i32,
    granted_nice: i32,
    _lifeline: Lifeline,
}

impl Actor for Worker {
    type Context = SyncContext<Self>;

    fn started(&mut self, _: &mut Self::Context) {
        self.follow_nice_setting();
    }
}

impl Worker {
    fn follow_nice_setting(&mut self) {
        let wanted = self.parts.settings.current().live.worker_nice;
        if self.nice == wanted {
            return;
        }
        self.nice = wanted;
        match machine::set_thread_nice(wanted) {
            Ok(()) => self.granted_nice = wanted,
            Err(error) => tracing::warn!(
                "worker_nice = {wanted}: {error}; only root may raise a thread's priority, so it \
                 stays {} until the server is restarted",
                self.granted_nice
            ),
        }
        let is_stuck = self.granted_nice != wanted;
        self.parts
            .stuck_nice
            .send_replace(is_stuck.then_some(self.granted_nice));
    }
}

struct Run<W> {
    task: Task,
    control: Arc<JobControl>,
    work: W,
}

impl<W: Work> Message for Run<W> {
    type Result = Result<Done<W::Output>, WorkError>;
}

impl<W: Work> Handler<Run<W>> for Worker {
    type Result = Result<Done<W::Output>, WorkError>;

    fn handle(&mut self, run: Run<W>, _: &mut Self::Context) -> Self::Result {
        faults::panic_if_asked("worker");
        self.follow_nice_setting();
        run.on_this_thread(&self.parts, &self.helpers)
    }
}

impl<W: Work> Run<W> {
    fn on_this_thread(
        self,
        parts: &WorkerParts,
        helpers: &HelperBudget,
    ) -> Result<Done<W::Output>, WorkError> {
        let Self {
            task,
            control,
            work,
        } = self;
        let supervisor = JobSupervisor::start(parts, helpers, task, &control);
        // A panic that left this function would take the thread out of the pool for good.
        let caught = catch_unwind(AssertUnwindSafe(|| {
            meet_injected_faults(task, &supervisor)?;
            parts.client.follow_changes();
            work.run(&parts.client, &supervisor)
        }));
        supervisor.charge_this_thread();
        return_free_memory();

        let result = caught.map_err(|panic| WorkError::Panicked {
            message: crash::panic_message(&*panic).to_owned(),
        })?;
        if let Err(WorkError::Make(MakeError::Cancelled(_))) = result
            && let Some(limit) = supervisor.passed_cpu_limit()
        {
            return Err(WorkError::OverCpuLimit { limit });
        }
        Ok(Done {
            output: result?,
            cpu_time: control.cpu_time(),
            memory_bytes: supervisor.memory_bytes(),
        })
    }
}

/// Gives memory back to the system while no job is running. Sent once for each worker.
#[derive(Message)]
#[rtype(result = "()")]
struct TrimMemory;

impl Handler<TrimMemory> for Worker {
    type Result = ();

    fn handle(&mut self, _: TrimMemory, _: &mut Self::Context) {
        self.parts.client.library.trim(IDLE_LIBRARY_BYTES);
        std::thread::sleep(LINGER);
        return_free_memory();
    }
}

/// Sent once for each worker. One that misses it takes the setting up at its next job.
#[derive(Message)]
#[rtype(result = "()")]
struct FollowNiceSetting;

impl Handler<FollowNiceSetting> for Worker {
    type Result = ();

    fn handle(&mut self, _: FollowNiceSetting, _: &mut Self::Context) {
        self.follow_nice_setting();
        std::thread::sleep(LINGER);
    }
}

/// The allocator keeps a heap for each thread, and this concerns only the caller's.
fn return_free_memory() {
    let is_forced = true;
    mimalloc::collect(is_forced);
}

fn meet_injected_faults(task: Task, supervisor: &JobSupervisor) -> Result<(), Cancelled> {
    let Some(item) = task.item() else {
        let subject = if task.is_view() { "view" } else { "property" };
        return stall_if_asked(subject, supervisor);
    };
    stall_if_asked(&item.id.to_string(), supervisor)?;
    while faults::is_active("spin", item.id) {
        supervisor.checkpoint()?;
    }
    while faults::is_active("freeze", item.id) {
        std::thread::sleep(STALL_STEP);
    }
    if faults::is_active("abort", item.id) {
        std::process::abort();
    }
    faults::panic_if_asked(item.id);
    Ok(())
}

fn stall_if_asked(subject: &str, supervisor: &JobSupervisor) -> Result<(), Cancelled> {
    if faults::is_active("stall", subject) {
        tracing::debug!("stalled by an injected fault: {subject}");
    }
    while faults::is_active("stall", subject) {
        supervisor.checkpoint()?;
        std::thread::sleep(STALL_STEP);
    }
    Ok(())
}
