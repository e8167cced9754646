//! Reserving memory for a step of work that keeps something from the steps before.

use ugc_core::supervisor::{Cancelled, Supervisor};

/// Adds `bytes` to each of the step's reservations. It lends no threads, since no player waits.
pub struct Holding<'a> {
    pub supervisor: &'a dyn Supervisor,
    pub bytes: u64,
}

impl Supervisor for Holding<'_> {
    fn checkpoint(&self) -> Result<(), Cancelled> {
        self.supervisor.checkpoint()
    }

    fn reserve_memory_for_step(&self, bytes: u64) -> Result<(), Cancelled> {
        self.supervisor.reserve_memory_for_step(self.bytes + bytes)
    }

    fn reserve_memory(&self, bytes: u64) -> Result<(), Cancelled> {
        self.supervisor.reserve_memory(self.bytes + bytes)
    }
}
