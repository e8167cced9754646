//! A job's side of the agreement on memory: it reserves before it spends.

use std::num::NonZero;
use std::sync::LazyLock;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize};
use std::thread;

use super::{Cancelled, Supervisor};

/// What every job may use without asking.
pub const BASE_JOB_BYTES: u64 = 10 << 20;
/// What a job holds whatever its input: settings, tables, an inflater, and lists of the client's
/// folders.
const FIXED_BYTES: u64 = 2 << 20;
/// Steps ask for multiples of this, so that one which grows bit by bit seldom asks.
const STEP_GRAIN: u64 = 4 << 20;
/// A job may have this many threads even on fewer cores.
const LEAST_MAX_THREADS: usize = 4;

/// The most threads that a job runs at once, each of which needs memory to work in.
pub fn max_threads() -> usize {
    static CORES: LazyLock<usize> =
        LazyLock::new(|| thread::available_parallelism().map_or(1, NonZero::get));
    CORES.max(LEAST_MAX_THREADS)
}

/// Stands between a job and its supervisor. It adds what the job holds to each request, leaves out
/// the requests that change nothing, and keeps the job within [`max_threads`].
pub struct Reservation<'a> {
    supervisor: &'a dyn Supervisor,
    /// What the job keeps until it ends.
    held: AtomicU64,
    reserved: AtomicU64,
    knows_its_peak: AtomicBool,
    is_cancelled: AtomicBool,
    helpers: AtomicUsize,
}

impl<'a> Reservation<'a> {
    pub fn new(supervisor: &'a dyn Supervisor) -> Self {
        Self {
            supervisor,
            held: AtomicU64::new(FIXED_BYTES),
            reserved: AtomicU64::new(BASE_JOB_BYTES),
            knows_its_peak: AtomicBool::new(false),
            is_cancelled: AtomicBool::new(false),
            helpers: AtomicUsize::new(0),
        }
    }

    /// Counts memory that the job keeps from now on into all later requests.
    pub fn hold(&self, bytes: usize) {
        self.held.fetch_add(bytes as u64, Relaxed);
    }

    /// Before a short step that needs `bytes` on top of what is held. Once the job has reserved for
    /// all the rest, that covers the step.
    pub fn for_step(&self, bytes: usize) -> Result<(), Cancelled> {
        let total = self.held.load(Relaxed) + bytes as u64;
        if total <= self.reserved.load(Relaxed) || self.knows_its_peak.load(Relaxed) {
            return Ok(());
        }
        let total = total.next_multiple_of(STEP_GRAIN);
        self.reserved.store(total, Relaxed);
        self.remember(self.supervisor.reserve_memory_for_step(total))
    }

    /// For all the rest of the job, which needs at most `bytes` on top of what is held. After the
    /// first call this can only lower the reservation.
    pub fn for_the_rest(&self, bytes: usize) -> Result<(), Cancelled> {
        let total = BASE_JOB_BYTES.max(self.held.load(Relaxed) + bytes as u64);
        let knew_its_peak = self.knows_its_peak.swap(true, Relaxed);
        if knew_its_peak && total >= self.reserved.load(Relaxed) {
            return Ok(());
        }
        self.reserved.store(total, Relaxed);
        self.remember(self.supervisor.reserve_memory(total))
    }

    /// Steps that cannot pass a cancellation on rely on the next checkpoint to repeat it.
    fn remember(&self, answer: Result<(), Cancelled>) -> Result<(), Cancelled> {
        if answer.is_err() {
            self.is_cancelled.store(true, Relaxed);
        }
        answer
    }
}

impl Supervisor for Reservation<'_> {
    fn checkpoint(&self) -> Result<(), Cancelled> {
        if self.is_cancelled.load(Relaxed) {
            return Err(Cancelled);
        }
        self.remember(self.supervisor.checkpoint())
    }

    fn borrow_helper(&self) -> bool {
        let threads_before = 1 + self.helpers.fetch_add(1, Relaxed);
        if threads_before < max_threads() && self.supervisor.borrow_helper() {
            return true;
        }
        self.helpers.fetch_sub(1, Relaxed);
        false
    }

    fn return_helper(&self) {
        self.supervisor.return_helper();
        self.helpers.fetch_sub(1, Relaxed);
    }

    fn helpers_recalled(&self) -> bool {
        self.supervisor.helpers_recalled()
    }
}
