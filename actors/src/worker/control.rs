//! The supervisor of one job: where the server's limits reach into the core's long loops.

use std::cell::Cell;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

use crossbeam_channel::RecvTimeoutError;
use ugc_core::supervisor::{Cancelled, Supervisor};

use crate::platform::allocator::AllocatorTuning;
use crate::platform::machine;
use crate::scheduler::{Reserve, Task};
use crate::shared::{Shared, Stop};

/// Reading the CPU clocks costs a system call, so most checkpoints skip it.
const CHECK_INTERVAL: Duration = Duration::from_millis(2);
/// After this many naps in a row a job takes one step anyway, so that other load over the limit cannot stop it for good.
const MAX_NAPS: usize = 100;

thread_local! {
    /// When this thread last checked, and its CPU time then.
    static LAST_CHECK: Cell<(Option<Instant>, Duration)> = const { Cell::new((None, Duration::ZERO)) };
}

pub struct JobControl {
    pub shared: Arc<Shared>,
    pub task: Task,
    cpu_limit: Duration,
    cpu_nanoseconds: AtomicU64,
    memory_bytes: AtomicU64,
    overran: AtomicBool,
    allocator: AllocatorTuning,
}

impl JobControl {
    pub fn new(shared: Arc<Shared>, task: Task) -> Self {
        Self {
            cpu_limit: Duration::from_secs_f32(shared.settings().live.max_job_cpu_seconds),
            shared,
            task,
            cpu_nanoseconds: AtomicU64::new(0),
            memory_bytes: AtomicU64::new(ugc_core::make::BASE_JOB_BYTES),
            overran: AtomicBool::new(false),
            allocator: AllocatorTuning::default(),
        }
    }

    /// Runs the job on this thread, counting its CPU time.
    pub(super) fn account<T>(&self, job: impl FnOnce() -> T) -> T {
        LAST_CHECK.set((None, machine::thread_cpu_time()));
        let result = job();
        self.charge();
        result
    }

    /// Of all the job's threads.
    pub fn cpu_time(&self) -> Duration {
        Duration::from_nanos(self.cpu_nanoseconds.load(Relaxed))
    }

    pub fn memory_bytes(&self) -> u64 {
        self.memory_bytes.load(Relaxed)
    }

    /// The limit, if passing it is why the job was stopped.
    pub fn overrun(&self) -> Option<Duration> {
        self.overran.load(Relaxed).then_some(self.cpu_limit)
    }

    fn charge(&self) {
        let cpu = machine::thread_cpu_time();
        let (_, before) = LAST_CHECK.replace((Some(Instant::now()), cpu));
        self.cpu_nanoseconds
            .fetch_add(cpu.saturating_sub(before).as_nanos() as u64, Relaxed);
    }

    fn go_on(&self) -> Result<(), Cancelled> {
        let abandoned = self
            .shared
            .stop
            .borrow()
            .as_ref()
            .is_some_and(|stop| *stop != Stop::Retire);
        if abandoned || self.overran.load(Relaxed) {
            Err(Cancelled)
        } else {
            Ok(())
        }
    }
}

impl Supervisor for JobControl {
    fn checkpoint(&self) -> Result<(), Cancelled> {
        if LAST_CHECK
            .get()
            .0
            .is_none_or(|last| last.elapsed() >= CHECK_INTERVAL)
        {
            for _ in 0..MAX_NAPS {
                if self.go_on().is_err() || !self.shared.throttle.nap(self.shared.max_cpus()) {
                    break;
                }
            }
            self.charge();
            self.overran
                .fetch_or(self.cpu_time() > self.cpu_limit, Relaxed);
        }
        // Once a job is told to stop it is told so every time, which lets the core cut a step short.
        self.go_on()
    }

    fn reserve_memory(&self, bytes: u64) -> Result<(), Cancelled> {
        self.memory_bytes.store(bytes, Relaxed);
        self.allocator.expect_peak(bytes);
        let (granted, grant) = crossbeam_channel::bounded(1);
        self.shared.actors().scheduler.do_send(Reserve {
            task: self.task,
            bytes,
            granted,
        });
        loop {
            match grant.recv_timeout(Duration::from_millis(50)) {
                Err(RecvTimeoutError::Timeout) => self.go_on()?,
                answer => return answer.map_err(|_| Cancelled),
            }
        }
    }

    fn borrow_helper(&self) -> bool {
        let pool = &self.shared.pool;
        pool.lent
            .fetch_update(Relaxed, Relaxed, |lent| {
                (lent < pool.idle.load(Relaxed)).then_some(lent + 1)
            })
            .is_ok()
    }

    fn return_helper(&self) {
        self.charge();
        self.shared.pool.lent.fetch_sub(1, Relaxed);
    }

    fn helpers_recalled(&self) -> bool {
        self.shared.pool.lent.load(Relaxed) > self.shared.pool.idle.load(Relaxed)
    }
}
