//! The scrub: a thread that reads every stored file, at the start and once a day, and tells Storage
//! of those that seem damaged. Storage looks again, since it may have been swapping them.

use std::cell::Cell;
use std::io;
use std::thread;
use std::time::{Duration, Instant};

use actix::Recipient;
use tokio::sync::watch;

use super::StoredFiles;
use super::healing::Verify;
use super::integrity::{Check, Depth};
use crate::platform::faults;
use crate::platform::lifeline::Lifeline;

const PASS_INTERVAL: Duration = Duration::from_secs(24 * 3600);
const IDLE_STEP: Duration = Duration::from_secs(1);
/// After reading for this long it rests, so that it takes at most a fifth of a core or a disk.
const BURST: Duration = Duration::from_millis(10);
const REST_FACTOR: u32 = 4;
const LONGEST_REST: Duration = Duration::from_secs(1);

pub struct Scrub {
    pub stored_files: StoredFiles,
    pub verify: Recipient<Verify>,
    /// Sleeps a short while if the process is over `max_cpu_percent`, and returns whether it did.
    pub throttle: Box<dyn Fn() -> bool + Send>,
    /// How many items it has checked since the start.
    pub publisher: watch::Sender<u64>,
    pub lifeline: Lifeline,
}

impl Scrub {
    pub fn start(self) -> io::Result<()> {
        let builder = thread::Builder::new().name("scrub".into());
        builder.spawn(move || self.run())?;
        Ok(())
    }

    fn run(self) {
        let _lifeline = &self.lifeline;
        loop {
            self.check_all();
            let end = Instant::now();
            while end.elapsed() < PASS_INTERVAL {
                faults::panic_if_asked("scrub");
                thread::sleep(IDLE_STEP);
            }
        }
    }

    fn check_all(&self) {
        let burst_start = Cell::new(Instant::now());
        let pause = || self.rest_if_due(&burst_start);
        let mut checked = 0;
        let mut has_warned = false;
        for item in self.stored_files.all_folders() {
            let check = Check {
                folder: &self.stored_files.path_of(item),
                depth: Depth::Thorough,
                pause: &pause,
            };
            match check.damages() {
                Ok(damages) if damages.is_empty() => {}
                Ok(_) => self.verify.do_send(Verify(item)),
                // It has just been swapped or evicted.
                Err(error) if error.kind() == io::ErrorKind::NotFound => {}
                Err(_) if has_warned => {}
                Err(error) => {
                    has_warned = true;
                    tracing::warn!(
                        "cannot check the files of {item}: {error}. `UgcServer doctor --verify` \
                         lists all such items"
                    );
                }
            }
            pause();
            checked += 1;
            self.publisher.send_modify(|total| *total += 1);
        }
        if checked > 0 {
            tracing::info!("Checked the files of all {checked} stored items");
        }
    }

    fn rest_if_due(&self, burst_start: &Cell<Instant>) {
        let burst = burst_start.get().elapsed();
        if burst < BURST {
            return;
        }
        thread::sleep((REST_FACTOR * burst).min(LONGEST_REST));
        while (self.throttle)() {}
        burst_start.set(Instant::now());
    }
}
