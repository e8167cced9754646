//! A supervisor that holds a job to what it has reserved.

use std::sync::Mutex;

use ugc_core::make::BASE_JOB_BYTES;
use ugc_core::supervisor::{Cancelled, Supervisor, Threads};

use crate::allocator;

const THREADS: usize = 4;

/// What a job that kept to the agreement did.
#[derive(Debug, Default)]
pub struct Audit {
    pub peak: usize,
    pub steps: usize,
    /// Each amount given to `reserve_memory`.
    pub reservations: Vec<usize>,
}

/// Runs `job`, and panics if its heap ever passes what it has reserved at that moment.
#[track_caller]
pub fn audit<T>(what: &str, job: impl FnOnce(&dyn Supervisor) -> T) -> (T, Audit) {
    let auditor = Auditor {
        threads: Threads::new(THREADS),
        baseline: allocator::in_use(),
        books: Mutex::new(Books {
            reserved: BASE_JOB_BYTES as usize,
            audit: Audit::default(),
            breaches: Vec::new(),
        }),
    };
    allocator::take_peak();
    let result = job(&auditor);
    let mut books = auditor.books.into_inner().unwrap();
    books.check_peak(auditor.baseline);
    assert!(books.breaches.is_empty(), "{what}: {:#?}", books.breaches);
    (result, books.audit)
}

struct Auditor {
    threads: Threads,
    /// What was in use before the job.
    baseline: usize,
    books: Mutex<Books>,
}

struct Books {
    reserved: usize,
    audit: Audit,
    breaches: Vec<String>,
}

impl Books {
    fn check_peak(&mut self, baseline: usize) {
        let peak = allocator::take_peak().saturating_sub(baseline);
        self.audit.peak = self.audit.peak.max(peak);
        if peak > self.reserved {
            let Self {
                reserved, audit, ..
            } = &self;
            let breach = format!("it used {peak} bytes of {reserved} after {audit:?}");
            self.breaches.push(breach);
        }
    }
}

impl Supervisor for Auditor {
    fn reserve_memory_for_step(&self, bytes: u64) -> Result<(), Cancelled> {
        let mut books = self.books.lock().unwrap();
        books.check_peak(self.baseline);
        if !books.audit.reservations.is_empty() || bytes <= BASE_JOB_BYTES {
            books
                .breaches
                .push(format!("a needless step of {bytes} bytes"));
        }
        books.audit.steps += 1;
        books.reserved = bytes as usize;
        Ok(())
    }

    fn reserve_memory(&self, bytes: u64) -> Result<(), Cancelled> {
        let bytes = bytes as usize;
        let mut books = self.books.lock().unwrap();
        books.check_peak(self.baseline);
        if !books.audit.reservations.is_empty() && bytes > books.reserved {
            books
                .breaches
                .push(format!("it raised its peak to {bytes} bytes"));
        }
        books.audit.reservations.push(bytes);
        books.reserved = bytes;
        Ok(())
    }

    fn borrow_helper(&self) -> bool {
        self.threads.borrow_helper()
    }

    fn return_helper(&self) {
        self.threads.return_helper();
    }
}
