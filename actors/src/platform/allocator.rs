//! Has the allocator return freed memory to the system at once while a large job runs.
//!
//! It usually keeps freed pages for a second, and a large job's peak is then a third higher. Never keeping them would
//! cost small jobs 7% more CPU in page faults.

use std::ffi::c_long;
use std::sync::{Mutex, OnceLock, PoisonError};

use mimalloc::sys::mi_option_purge_delay as PURGE_DELAY;
use ugc_core::supervisor::{Cancelled, Supervisor, Threads};

const LARGE_JOB_BYTES: u64 = 128 << 20;

/// How many large jobs are running, and the delay to go back to after the last.
static LARGE_JOBS: Mutex<(usize, c_long)> = Mutex::new((0, 0));

/// One for each job, dropped when the job ends.
#[derive(Default)]
pub struct Thrift {
    is_large: OnceLock<()>,
}

impl Thrift {
    pub fn expect_peak(&self, bytes: u64) {
        if bytes >= LARGE_JOB_BYTES && self.is_large.set(()).is_ok() {
            let (running, usual_delay) =
                &mut *LARGE_JOBS.lock().unwrap_or_else(PoisonError::into_inner);
            if *running == 0 {
                *usual_delay = mimalloc::option_get(PURGE_DELAY);
                mimalloc::option_set(PURGE_DELAY, 0);
            }
            *running += 1;
        }
    }
}

impl Drop for Thrift {
    fn drop(&mut self) {
        if self.is_large.get().is_some() {
            let (running, usual_delay) =
                &mut *LARGE_JOBS.lock().unwrap_or_else(PoisonError::into_inner);
            *running -= 1;
            if *running == 0 {
                mimalloc::option_set(PURGE_DELAY, *usual_delay);
            }
        }
    }
}

/// The supervisor of a job run from the command line.
pub struct ThriftyThreads(Threads, Thrift);

impl ThriftyThreads {
    pub fn new(count: usize) -> Self {
        Self(Threads::new(count), Thrift::default())
    }
}

impl Supervisor for ThriftyThreads {
    fn reserve_memory(&self, bytes: u64) -> Result<(), Cancelled> {
        self.1.expect_peak(bytes);
        Ok(())
    }

    fn borrow_helper(&self) -> bool {
        self.0.borrow_helper()
    }

    fn return_helper(&self) {
        self.0.return_helper();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pages_go_back_at_once_from_the_first_large_job_to_the_last() {
        let delay = || mimalloc::option_get(PURGE_DELAY);
        let (usual, [small, first, second]) = (delay(), <[Thrift; 3]>::default());
        assert!(usual > 0);
        small.expect_peak(LARGE_JOB_BYTES - 1);
        assert_eq!(delay(), usual);
        for job in [&first, &first, &second] {
            job.expect_peak(LARGE_JOB_BYTES);
        }
        drop(first);
        assert_eq!(delay(), 0);
        drop(second);
        assert_eq!(delay(), usual);
    }
}
