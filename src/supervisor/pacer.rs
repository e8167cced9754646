//! Checkpoints for loops that cannot be left, such as a sort's.

use std::cell::Cell;

use super::Supervisor;

/// It only lets the job pause. A job that is cancelled meanwhile learns so at its next checkpoint.
pub struct Pacer<'a> {
    supervisor: &'a dyn Supervisor,
    interval: u32,
    steps: Cell<u32>,
}

impl<'a> Pacer<'a> {
    /// `interval` is the number of steps between two checkpoints.
    pub fn new(supervisor: &'a dyn Supervisor, interval: u32) -> Self {
        Self {
            supervisor,
            interval,
            steps: Cell::new(0),
        }
    }

    #[inline]
    pub fn step(&self) {
        self.steps.set(self.steps.get() + 1);
        if self.steps.get() == self.interval {
            self.steps.set(0);
            let _ = self.supervisor.checkpoint();
        }
    }
}
