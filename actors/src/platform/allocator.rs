//! Has the allocator return freed memory to the system at once while a large job runs.
//!
//! It usually keeps freed pages for a second, and a large job's peak is then a third higher. Never
//! keeping them would cost small jobs 7% more CPU in page faults.

use std::ffi::c_long;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, PoisonError};

use mimalloc::sys::mi_option_purge_delay as PURGE_DELAY;

/// Of a reservation, which is about twice what a job uses.
const LARGE_JOB_BYTES: u64 = 128 << 20;

/// One for each job, dropped when the job ends.
#[derive(Default)]
pub struct AllocatorTuning {
    is_large_job: AtomicBool,
}

impl AllocatorTuning {
    /// Says how much memory the job is about to use. The last word counts.
    pub fn expect_peak(&self, bytes: u64) {
        let is_large = bytes >= LARGE_JOB_BYTES;
        let was_large = self.is_large_job.swap(is_large, Relaxed);
        if is_large && !was_large {
            large_jobs().add_one();
        } else if was_large && !is_large {
            large_jobs().remove_one();
        }
    }
}

impl Drop for AllocatorTuning {
    fn drop(&mut self) {
        if self.is_large_job.load(Relaxed) {
            large_jobs().remove_one();
        }
    }
}

/// The allocator's options belong to the whole process, so the jobs are counted for all of it.
struct LargeJobs {
    running: usize,
    /// What to go back to after the last of them.
    usual_purge_delay: c_long,
}

fn large_jobs() -> MutexGuard<'static, LargeJobs> {
    static LARGE_JOBS: Mutex<LargeJobs> = Mutex::new(LargeJobs {
        running: 0,
        usual_purge_delay: 0,
    });
    LARGE_JOBS.lock().unwrap_or_else(PoisonError::into_inner)
}

impl LargeJobs {
    fn add_one(&mut self) {
        if self.running == 0 {
            self.usual_purge_delay = mimalloc::option_get(PURGE_DELAY);
            mimalloc::option_set(PURGE_DELAY, 0);
        }
        self.running += 1;
    }

    fn remove_one(&mut self) {
        self.running -= 1;
        if self.running == 0 {
            mimalloc::option_set(PURGE_DELAY, self.usual_purge_delay);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn purge_delay() -> c_long {
        mimalloc::option_get(PURGE_DELAY)
    }

    #[test]
    fn pages_go_back_at_once_from_the_first_large_job_to_the_last() {
        let usual = purge_delay();
        assert!(usual > 0);

        let small = AllocatorTuning::default();
        small.expect_peak(LARGE_JOB_BYTES - 1);
        assert_eq!(purge_delay(), usual);
        small.expect_peak(LARGE_JOB_BYTES);
        small.expect_peak(LARGE_JOB_BYTES - 1);
        assert_eq!(purge_delay(), usual);

        let first = AllocatorTuning::default();
        let second = AllocatorTuning::default();
        first.expect_peak(LARGE_JOB_BYTES);
        first.expect_peak(LARGE_JOB_BYTES);
        second.expect_peak(LARGE_JOB_BYTES);
        drop(first);
        assert_eq!(purge_delay(), 0);
        drop(second);
        assert_eq!(purge_delay(), usual);
    }
}
