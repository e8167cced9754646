//! `max_cpu_percent`: the whole process's CPU time is charged against a budget, and jobs sleep while it is overdrawn.

use std::sync::Mutex;
use std::time::{Duration, Instant};

use crate::platform::machine;
use crate::shared::lock;

/// Unused time is saved up for this long only: 3% of a three-second window.
const BURST_SECONDS: f64 = 0.1;
/// In CPU seconds. Work that cannot pause, such as serving a flood, must not be paid off for minutes afterwards.
const MAX_DEBT: f64 = 1.0;
/// `/status` calls the workers throttled for this long after they slept.
const MEMORY: Duration = Duration::from_secs(5);

#[derive(Default)]
struct Budget {
    last: Option<(Instant, Duration)>,
    /// CPU seconds.
    balance: f64,
}

impl Budget {
    /// How long to sleep until the process, which has used `cpu` in all, is back within `cores`.
    fn overdraft(&mut self, now: Instant, cpu: Duration, cores: f64) -> Duration {
        if let Some((then, cpu_then)) = self.last.replace((now, cpu)) {
            let change = now.saturating_duration_since(then).as_secs_f64() * cores
                - cpu.saturating_sub(cpu_then).as_secs_f64();
            self.balance = (self.balance + change).clamp(-MAX_DEBT, BURST_SECONDS * cores);
        }
        Duration::try_from_secs_f64((-self.balance).max(0.0) / cores).unwrap_or(Duration::MAX)
    }
}

#[derive(Default)]
pub struct Throttle {
    budget: Mutex<Budget>,
    /// When a job last slept, and how long all have.
    slept: Mutex<(Option<Instant>, Duration)>,
}

impl Throttle {
    /// Sleeps a short while if the process is over `cores`, which is 0 for no limit. Returns whether it did.
    pub fn nap(&self, cores: f64) -> bool {
        const SHORTEST: Duration = Duration::from_millis(4);
        const LONGEST: Duration = Duration::from_millis(50);
        let overdraft = {
            let mut budget = lock(&self.budget);
            if cores <= 0.0 {
                *budget = Budget::default();
                return false;
            }
            budget
                .overdraft(Instant::now(), machine::process_cpu_time(), cores)
                .min(LONGEST)
        };
        if overdraft < SHORTEST {
            return false;
        }
        std::thread::sleep(overdraft);
        let mut slept = lock(&self.slept);
        *slept = (Some(Instant::now()), slept.1 + overdraft);
        true
    }

    /// Whether a job slept lately, and how long all have.
    pub fn report(&self) -> (bool, Duration) {
        let (last, total) = *lock(&self.slept);
        (last.is_some_and(|last| last.elapsed() < MEMORY), total)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn every_three_seconds_stay_near_the_cap(cores in 0.1..0.95f64, idle in 0..60u64, steps in prop::collection::vec(1..10u64, 50)) {
            let (mut budget, start) = (Budget::default(), Instant::now());
            budget.overdraft(start, Duration::ZERO, cores);
            let (mut now, mut cpu, mut samples) = (Duration::from_secs(idle), Duration::ZERO, Vec::new());
            for step in steps.iter().cycle().take(2000).map(|step| Duration::from_millis(*step)) {
                samples.push((now, cpu));
                (now, cpu) = (now + step, cpu + step);
                now += budget.overdraft(start + now, cpu, cores);
            }
            for &(from, cpu_from) in samples.iter().step_by(100) {
                if let Some((to, cpu_to)) = samples.iter().find(|(to, _)| *to >= from + Duration::from_secs(3)) {
                    let share = (*cpu_to - cpu_from).as_secs_f64() / (*to - from).as_secs_f64() / cores;
                    prop_assert!((0.95..1.08).contains(&share), "{share}");
                }
            }
        }
    }
}
