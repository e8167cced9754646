//! `max_cpu_percent`: the whole process's CPU time is charged against a budget, and jobs sleep
//! while it is overdrawn.

use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use tokio::sync::watch;

use crate::platform::machine;
use crate::settings::LiveSettings;
use crate::status::ThrottleStatus;

/// Unused time is saved up for this long only, which is 3% of a three-second window.
const BURST_SECONDS: f64 = 0.1;
/// In CPU-seconds. Work that cannot pause, such as serving a flood, must not be paid off for
/// minutes afterwards.
const MAX_DEBT: f64 = 1.0;
/// A smaller debt is left to grow, since the system keeps short sleeps badly.
const SHORTEST_SLEEP: Duration = Duration::from_millis(4);
/// A job looks at least this often whether it should stop.
const LONGEST_SLEEP: Duration = Duration::from_millis(50);

pub struct Throttle {
    /// That the process may use in all, of which the setting is a share.
    cores: f64,
    budget: Mutex<Budget>,
    status: watch::Sender<ThrottleStatus>,
}

impl Throttle {
    pub fn new(cores: f64, status: watch::Sender<ThrottleStatus>) -> Self {
        Self {
            cores,
            budget: Mutex::default(),
            status,
        }
    }

    /// Sleeps a short while if the process is over its share. Returns whether it did.
    pub fn sleep_if_overdrawn(&self, settings: &LiveSettings) -> bool {
        let overdraft = self.overdraft(settings.max_cpus(self.cores));
        if overdraft < SHORTEST_SLEEP {
            return false;
        }
        let sleep = overdraft.min(LONGEST_SLEEP);
        std::thread::sleep(sleep);
        self.status.send_modify(|status| {
            status.last_sleep = Some(Instant::now());
            status.total_sleep += sleep;
        });
        true
    }

    /// `max_cpus` is 0 for no limit.
    fn overdraft(&self, max_cpus: f64) -> Duration {
        let mut budget = self.budget.lock().unwrap_or_else(PoisonError::into_inner);
        if max_cpus <= 0.0 {
            *budget = Budget::default();
            return Duration::ZERO;
        }
        let reading = Reading {
            time: Instant::now(),
            cpu_time: machine::process_cpu_time(),
        };
        budget.overdraft(reading, max_cpus)
    }
}

/// How much CPU time the process had used in all at some moment.
#[derive(Clone, Copy)]
struct Reading {
    time: Instant,
    cpu_time: Duration,
}

#[derive(Default)]
struct Budget {
    last_reading: Option<Reading>,
    /// In CPU-seconds; negative while overdrawn.
    balance: f64,
}

impl Budget {
    /// How long the process must sleep to be back within `max_cpus` cores.
    fn overdraft(&mut self, reading: Reading, max_cpus: f64) -> Duration {
        if let Some(last) = self.last_reading {
            let elapsed = reading.time.saturating_duration_since(last.time);
            let earned = elapsed.as_secs_f64() * max_cpus;
            let spent = reading.cpu_time.saturating_sub(last.cpu_time).as_secs_f64();
            let most_saved = BURST_SECONDS * max_cpus;
            self.balance = (self.balance + earned - spent).clamp(-MAX_DEBT, most_saved);
        }
        self.last_reading = Some(reading);
        let debt = (-self.balance).max(0.0);
        Duration::try_from_secs_f64(debt / max_cpus).unwrap_or(Duration::MAX)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    const WINDOW: Duration = Duration::from_secs(3);

    /// One thread that idles, and then works in steps and sleeps as long as it is told after each.
    fn simulate(max_cpus: f64, idle: Duration, step_milliseconds: &[u64]) -> Vec<Reading> {
        let mut budget = Budget::default();
        let mut now = Reading {
            time: Instant::now(),
            cpu_time: Duration::ZERO,
        };
        budget.overdraft(now, max_cpus);
        now.time += idle;

        let mut readings = Vec::new();
        for &milliseconds in step_milliseconds.iter().cycle().take(2000) {
            readings.push(now);
            now.time += Duration::from_millis(milliseconds);
            now.cpu_time += Duration::from_millis(milliseconds);
            now.time += budget.overdraft(now, max_cpus);
        }
        readings
    }

    /// The cores used in windows that start at some of the readings.
    fn cores_in_windows(readings: &[Reading]) -> Vec<f64> {
        let mut cores = Vec::new();
        for start in readings.iter().step_by(100) {
            let is_end = |reading: &&Reading| reading.time >= start.time + WINDOW;
            if let Some(end) = readings.iter().find(is_end) {
                let cpu_time = end.cpu_time - start.cpu_time;
                cores.push(cpu_time.div_duration_f64(end.time - start.time));
            }
        }
        cores
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn every_three_seconds_stay_near_the_cap(
            max_cpus in 0.1..0.95f64,
            idle_seconds in 0..60u64,
            steps in prop::collection::vec(1..10u64, 50),
        ) {
            let readings = simulate(max_cpus, Duration::from_secs(idle_seconds), &steps);
            let windows = cores_in_windows(&readings);
            prop_assert!(!windows.is_empty());
            for cores in windows {
                let share = cores / max_cpus;
                prop_assert!((0.95..1.08).contains(&share), "{share}");
            }
        }
    }
}
