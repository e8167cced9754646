//! The supervisor of jobs that are run from the command line.

use ugc_core::supervisor::{Cancelled, Supervisor, Threads};

use crate::platform::allocator::AllocatorTuning;

/// Lends a fixed number of threads and tunes the allocator. It limits neither CPU nor memory.
pub struct CommandSupervisor {
    threads: Threads,
    allocator: AllocatorTuning,
}

impl CommandSupervisor {
    pub fn new(thread_count: usize) -> Self {
        Self {
            threads: Threads::new(thread_count),
            allocator: AllocatorTuning::default(),
        }
    }
}

impl Supervisor for CommandSupervisor {
    fn reserve_memory(&self, bytes: u64) -> Result<(), Cancelled> {
        self.allocator.expect_peak(bytes);
        Ok(())
    }

    fn borrow_helper(&self) -> bool {
        self.threads.borrow_helper()
    }

    fn return_helper(&self) {
        self.threads.return_helper();
    }
}
