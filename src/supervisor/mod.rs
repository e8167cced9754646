//! How a job shares the machine: pauses, cancellation, memory and borrowed threads.

mod pacer;
mod reservation;

use std::panic;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::{Mutex, PoisonError};
use std::thread::{self, Scope, ScopedJoinHandle};

pub(crate) use pacer::Pacer;
pub use reservation::BASE_JOB_BYTES;
pub(crate) use reservation::{Reservation, max_threads};

pub use crate::errors::Cancelled;

/// Whoever runs a job. The defaults run it to its end on the calling thread.
pub trait Supervisor: Sync {
    /// Called every few milliseconds of work from each of the job's threads. It may sleep.
    fn checkpoint(&self) -> Result<(), Cancelled> {
        Ok(())
    }

    /// Called before a short step, such as parsing, that the job must take to learn its peak
    /// memory. `bytes` is all that the job will hold during the step. It may wait.
    fn reserve_memory_for_step(&self, _bytes: u64) -> Result<(), Cancelled> {
        Ok(())
    }

    /// Called with the most that the job can need, before its long work. It may wait. A job that
    /// finds it will need less says so by calling this again; it never asks for more.
    fn reserve_memory(&self, _bytes: u64) -> Result<(), Cancelled> {
        Ok(())
    }

    /// Asks for one more thread. Each `true` is followed by one [`Supervisor::return_helper`].
    fn borrow_helper(&self) -> bool {
        false
    }

    /// Called on the borrowed thread as it ends.
    fn return_helper(&self) {}

    /// Whether borrowed threads should end early because their owner has work again.
    fn helpers_recalled(&self) -> bool {
        false
    }
}

/// A fixed number of threads and no other limits.
pub struct Threads {
    spare: AtomicUsize,
}

impl Threads {
    pub fn new(count: usize) -> Self {
        Self {
            spare: AtomicUsize::new(count.saturating_sub(1)),
        }
    }
}

impl Supervisor for Threads {
    fn borrow_helper(&self) -> bool {
        self.spare
            .fetch_update(Relaxed, Relaxed, |spare| spare.checked_sub(1))
            .is_ok()
    }

    fn return_helper(&self) {
        self.spare.fetch_add(1, Relaxed);
    }
}

/// `task(0..count)` in index order, computed on this thread and on whatever helpers can be
/// borrowed. A helper's panic is passed on to this thread.
pub fn map<T: Send>(
    supervisor: &dyn Supervisor,
    count: usize,
    task: impl Fn(usize) -> T + Sync,
) -> Result<Vec<T>, Cancelled> {
    let tasks = Tasks {
        supervisor,
        task,
        count,
        next: AtomicUsize::new(0),
        cancelled: AtomicBool::new(false),
    };
    let mut finished = thread::scope(|scope| tasks.run_all(scope));
    if tasks.cancelled.load(Relaxed) {
        return Err(Cancelled);
    }
    finished.sort_unstable_by_key(|task| task.index);
    Ok(finished.into_iter().map(|task| task.result).collect())
}

/// [`map`] over owned items, each of which is freed as soon as its task is done.
pub fn map_items<I: Send, T: Send>(
    supervisor: &dyn Supervisor,
    items: Vec<I>,
    task: impl Fn(I) -> T + Sync,
) -> Result<Vec<T>, Cancelled> {
    let slots: Vec<_> = items.into_iter().map(Some).map(Mutex::new).collect();
    map(supervisor, slots.len(), |index| {
        let item = slots[index]
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .take();
        task(item.expect("each index is handed out once"))
    })
}

/// The tasks of one [`map`], which threads take one at a time.
struct Tasks<'a, F> {
    supervisor: &'a dyn Supervisor,
    task: F,
    count: usize,
    next: AtomicUsize,
    cancelled: AtomicBool,
}

struct Finished<T> {
    index: usize,
    result: T,
}

impl<T: Send, F: Fn(usize) -> T + Sync> Tasks<'_, F> {
    /// Asks for helpers before each task of its own, since threads can fall free at any time.
    fn run_all<'scope>(&'scope self, scope: &'scope Scope<'scope, '_>) -> Vec<Finished<T>>
    where
        T: 'scope,
    {
        let mut finished = Vec::with_capacity(self.count);
        let mut helpers = Vec::new();
        loop {
            while self.has_work_for_another(helpers.len())
                && let Some(helper) = self.start_helper(scope)
            {
                helpers.push(helper);
            }
            match self.run_next() {
                Some(task) => finished.push(task),
                None => break,
            }
        }
        for helper in helpers {
            match helper.join() {
                Ok(theirs) => finished.extend(theirs),
                Err(payload) => panic::resume_unwind(payload),
            }
        }
        finished
    }

    fn has_work_for_another(&self, helpers: usize) -> bool {
        // The calling thread takes the next task itself.
        self.next.load(Relaxed) + 1 < self.count && helpers + 1 < self.count
    }

    fn start_helper<'scope>(
        &'scope self,
        scope: &'scope Scope<'scope, '_>,
    ) -> Option<ScopedJoinHandle<'scope, Vec<Finished<T>>>>
    where
        T: 'scope,
    {
        let loan = Loan::take(self.supervisor)?;
        let builder = thread::Builder::new().name("helper".into());
        // A system that has no thread to give only makes the job slower.
        builder.spawn_scoped(scope, move || self.help(loan)).ok()
    }

    fn help(&self, _loan: Loan) -> Vec<Finished<T>> {
        let mut finished = Vec::new();
        while !self.supervisor.helpers_recalled()
            && let Some(task) = self.run_next()
        {
            finished.push(task);
        }
        finished
    }

    /// `None` when no task is left, or the job is cancelled.
    fn run_next(&self) -> Option<Finished<T>> {
        if self.supervisor.checkpoint().is_err() {
            self.cancelled.store(true, Relaxed);
            return None;
        }
        let index = self.next.fetch_add(1, Relaxed);
        if index >= self.count {
            return None;
        }
        let result = (self.task)(index);
        Some(Finished { index, result })
    }
}

/// A borrowed thread. Dropping this returns it, so a panic returns it too.
struct Loan<'a> {
    lender: &'a dyn Supervisor,
}

impl<'a> Loan<'a> {
    fn take(lender: &'a dyn Supervisor) -> Option<Self> {
        if !lender.borrow_helper() {
            return None;
        }
        Some(Self { lender })
    }
}

impl Drop for Loan<'_> {
    fn drop(&mut self) {
        self.lender.return_helper();
    }
}
