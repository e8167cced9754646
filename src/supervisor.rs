//! How a job shares the machine: pauses, cancellation, memory and borrowed threads.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::thread;

pub use crate::errors::Cancelled;

/// Whoever runs a job. The defaults run it to its end on the calling thread.
pub trait Supervisor: Sync {
    /// Called every few milliseconds of work from each of the job's threads. It may sleep.
    fn checkpoint(&self) -> Result<(), Cancelled> {
        Ok(())
    }

    /// Called once the job knows its peak memory and before it spends it. It may wait.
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

struct Helper<'a>(&'a dyn Supervisor);

impl Drop for Helper<'_> {
    fn drop(&mut self) {
        self.0.return_helper();
    }
}

/// `task(0..count)` in index order, computed on this thread and on whatever helpers can be borrowed.
pub fn map<T: Send>(
    supervisor: &dyn Supervisor,
    count: usize,
    task: impl Fn(usize) -> T + Sync,
) -> Result<Vec<T>, Cancelled> {
    let (next, cancelled) = (AtomicUsize::new(0), AtomicBool::new(false));
    let step = |done: &mut Vec<(usize, T)>| {
        if supervisor.checkpoint().is_err() {
            cancelled.store(true, Relaxed);
            return false;
        }
        let index = next.fetch_add(1, Relaxed);
        if index < count {
            done.push((index, task(index)));
        }
        index < count
    };
    let mut done = Vec::with_capacity(count);
    thread::scope(|scope| {
        let mut helpers = Vec::new();
        loop {
            while next.load(Relaxed) + 1 < count
                && helpers.len() + 1 < count
                && supervisor.borrow_helper()
            {
                let (helper, step) = (Helper(supervisor), &step);
                let work = move || {
                    let (_helper, mut done) = (helper, Vec::new());
                    while !supervisor.helpers_recalled() && step(&mut done) {}
                    done
                };
                // A system that has no thread to give only makes the job slower.
                let Ok(handle) = thread::Builder::new()
                    .name("helper".into())
                    .spawn_scoped(scope, work)
                else {
                    break;
                };
                helpers.push(handle);
            }
            if !step(&mut done) {
                break;
            }
        }
        for helper in helpers {
            done.extend(
                helper
                    .join()
                    .unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
            );
        }
    });
    if cancelled.load(Relaxed) {
        return Err(Cancelled);
    }
    done.sort_unstable_by_key(|(index, _)| *index);
    Ok(done.into_iter().map(|(_, value)| value).collect())
}

/// [`map`] over owned items, each of which is freed as soon as its task is done.
pub fn map_items<I: Send, T: Send>(
    supervisor: &dyn Supervisor,
    items: Vec<I>,
    task: impl Fn(I) -> T + Sync,
) -> Result<Vec<T>, Cancelled> {
    let slots: Vec<_> = items
        .into_iter()
        .map(|item| std::sync::Mutex::new(Some(item)))
        .collect();
    map(supervisor, slots.len(), |index| {
        task(
            slots[index]
                .lock()
                .ok()
                .and_then(|mut slot| slot.take())
                .expect("each index is handed out once"),
        )
    })
}
