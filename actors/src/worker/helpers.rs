//! A job may start a thread in the place of each idle worker. That thread ends as soon as the
//! worker has a job of its own.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

pub struct HelperBudget {
    idle_workers: AtomicUsize,
    lent: AtomicUsize,
}

impl HelperBudget {
    pub fn new(idle_workers: usize) -> Self {
        Self {
            idle_workers: AtomicUsize::new(idle_workers),
            lent: AtomicUsize::new(0),
        }
    }

    pub fn set_idle_workers(&self, count: usize) {
        self.idle_workers.store(count, Relaxed);
    }

    /// Returns whether there was one to lend.
    pub fn lend(&self) -> bool {
        let one_more = |lent| {
            let has_spare = lent < self.idle_workers.load(Relaxed);
            has_spare.then_some(lent + 1)
        };
        self.lent.fetch_update(Relaxed, Relaxed, one_more).is_ok()
    }

    pub fn take_back(&self) {
        self.lent.fetch_sub(1, Relaxed);
    }

    pub fn is_overdrawn(&self) -> bool {
        self.lent.load(Relaxed) > self.idle_workers.load(Relaxed)
    }
}
