//! The supervisor of one job: where the server's limits reach into the core's long loops.

use std::cell::Cell;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::time::{Duration, Instant};

use crossbeam_channel::RecvTimeoutError;
use ugc_core::make::BASE_JOB_BYTES;
use ugc_core::supervisor::{Cancelled, Supervisor};

use super::helpers::HelperBudget;
use super::{JobControl, WorkerParts};
use crate::messages::{MemoryNeed, ReserveMemory, Task};
use crate::platform::allocator::AllocatorTuning;
use crate::platform::machine;

/// Reading the CPU clocks costs a system call, so most checkpoints skip it.
const CHECK_INTERVAL: Duration = Duration::from_millis(2);
/// After this many sleeps in a row a job takes one step anyway, so that other load over the CPU
/// limit cannot stop it for good.
const MAX_SLEEPS_IN_A_ROW: usize = 100;
/// How often a job that waits for memory looks whether it should stop instead.
const MEMORY_WAIT_STEP: Duration = Duration::from_millis(50);
/// How often a parked job looks whether it may go on.
const PARKED_STEP: Duration = Duration::from_millis(10);

thread_local! {
    /// When this thread was last charged. `None` makes its next checkpoint a full one.
    static CHARGED_AT: Cell<Option<Instant>> = const { Cell::new(None) };
    /// How much of this thread's CPU time has been charged to a job, or belongs to none.
    static CHARGED_CPU_TIME: Cell<Duration> = const { Cell::new(Duration::ZERO) };
}

pub struct JobSupervisor<'a> {
    parts: &'a WorkerParts,
    helpers: &'a HelperBudget,
    task: Task,
    cpu_limit: Duration,
    control: &'a JobControl,
    is_over_cpu_limit: AtomicBool,
    memory_bytes: AtomicU64,
    allocator: AllocatorTuning,
}

impl<'a> JobSupervisor<'a> {
    /// From now on this thread's CPU time counts as the job's.
    pub fn start(
        parts: &'a WorkerParts,
        helpers: &'a HelperBudget,
        task: Task,
        control: &'a JobControl,
    ) -> Self {
        CHARGED_AT.set(None);
        CHARGED_CPU_TIME.set(machine::thread_cpu_time());
        let cpu_seconds = parts.settings.current().live.max_job_cpu_seconds;
        Self {
            parts,
            helpers,
            task,
            cpu_limit: Duration::from_secs_f32(cpu_seconds),
            control,
            is_over_cpu_limit: AtomicBool::new(false),
            memory_bytes: AtomicU64::new(BASE_JOB_BYTES),
            allocator: AllocatorTuning::default(),
        }
    }

    /// Adds what the calling thread has used since it was last charged.
    pub fn charge_this_thread(&self) {
        let total = machine::thread_cpu_time();
        let uncharged = total.saturating_sub(CHARGED_CPU_TIME.get());
        self.control.add_cpu_time(uncharged);
        CHARGED_CPU_TIME.set(total);
        CHARGED_AT.set(Some(Instant::now()));
    }

    /// What the job reserved last, which is its best estimate of its peak.
    pub fn memory_bytes(&self) -> u64 {
        self.memory_bytes.load(Relaxed)
    }

    /// The limit, if passing it is why the job was stopped.
    pub fn passed_cpu_limit(&self) -> Option<Duration> {
        let has_passed = self.is_over_cpu_limit.load(Relaxed);
        has_passed.then_some(self.cpu_limit)
    }

    /// Once this is true it stays true, which lets the core cut a step short.
    fn must_stop(&self) -> bool {
        self.parts.stop.abandons_jobs()
            || self.control.is_cancelled()
            || self.is_over_cpu_limit.load(Relaxed)
    }

    fn sleep_while_parked(&self) {
        while self.control.is_parked() && !self.must_stop() {
            std::thread::sleep(PARKED_STEP);
        }
    }

    fn wait_for_memory(&self, need: MemoryNeed) -> Result<(), Cancelled> {
        self.memory_bytes.store(need.bytes, Relaxed);
        self.allocator.expect_peak(need.bytes);
        let (granted, grant) = crossbeam_channel::bounded(1);
        self.parts.reserve_memory.do_send(ReserveMemory {
            task: self.task,
            need,
            granted,
        });
        loop {
            match grant.recv_timeout(MEMORY_WAIT_STEP) {
                Ok(()) => return Ok(()),
                Err(RecvTimeoutError::Timeout) if !self.must_stop() => {}
                Err(_) => return Err(Cancelled),
            }
        }
    }

    fn sleep_while_over_cpu_share(&self) {
        for _ in 0..MAX_SLEEPS_IN_A_ROW {
            if self.must_stop() {
                return;
            }
            let settings = self.parts.settings.current();
            let has_slept = self.parts.throttle.sleep_if_overdrawn(&settings.live);
            if !has_slept {
                return;
            }
        }
    }
}

impl Supervisor for JobSupervisor<'_> {
    fn checkpoint(&self) -> Result<(), Cancelled> {
        let charged_at = CHARGED_AT.get();
        if charged_at.is_none_or(|time| time.elapsed() >= CHECK_INTERVAL) {
            self.sleep_while_parked();
            self.sleep_while_over_cpu_share();
            self.charge_this_thread();
            if self.control.cpu_time() > self.cpu_limit {
                self.is_over_cpu_limit.store(true, Relaxed);
            }
        }
        if self.must_stop() {
            return Err(Cancelled);
        }
        Ok(())
    }

    fn reserve_memory_for_step(&self, bytes: u64) -> Result<(), Cancelled> {
        let is_peak = false;
        self.wait_for_memory(MemoryNeed { bytes, is_peak })
    }

    fn reserve_memory(&self, bytes: u64) -> Result<(), Cancelled> {
        let is_peak = true;
        self.wait_for_memory(MemoryNeed { bytes, is_peak })
    }

    fn borrow_helper(&self) -> bool {
        self.helpers.lend()
    }

    fn return_helper(&self) {
        self.charge_this_thread();
        self.helpers.take_back();
    }

    fn helpers_recalled(&self) -> bool {
        self.helpers.is_overdrawn()
    }
}
