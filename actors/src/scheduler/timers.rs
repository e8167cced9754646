//! When to poll, and when idle workers give their memory back. Time is an argument.

use std::time::{Duration, Instant};

/// The least time between two polls, even in a hurry.
const SHORTEST_POLL_INTERVAL: Duration = Duration::from_millis(100);
/// Memory is given back after each of these, because the allocator lets go of it in stages.
const TRIM_AFTER: [Duration; 2] = [Duration::from_secs(1), Duration::from_secs(3)];

#[derive(Default)]
pub struct PollTimer {
    is_polling: bool,
    is_in_a_hurry: bool,
    last_end: Option<Instant>,
}

impl PollTimer {
    /// Has the next poll come before its interval is up.
    pub fn hurry(&mut self) {
        self.is_in_a_hurry = true;
    }

    /// Returns whether a poll should start now. If so, it counts as running.
    pub fn start_if_due(&mut self, usual_interval: Duration, now: Instant) -> bool {
        let interval = if self.is_in_a_hurry {
            SHORTEST_POLL_INTERVAL
        } else {
            usual_interval
        };
        let is_too_soon = self.last_end.is_some_and(|end| now - end < interval);
        if self.is_polling || is_too_soon {
            return false;
        }
        self.is_polling = true;
        self.is_in_a_hurry = false;
        true
    }

    pub fn is_polling(&self) -> bool {
        self.is_polling
    }

    pub fn finish(&mut self, now: Instant) {
        self.is_polling = false;
        self.last_end = Some(now);
    }
}

#[derive(Default)]
pub struct IdleTimer {
    /// `None` until a job has run.
    last_job_end: Option<Instant>,
    trims_since: usize,
}

impl IdleTimer {
    pub fn restart(&mut self, now: Instant) {
        self.last_job_end = Some(now);
        self.trims_since = 0;
    }

    /// Returns whether a trim is due. If so, it counts as done.
    pub fn start_trim_if_due(&mut self, now: Instant) -> bool {
        let (Some(end), Some(&wait)) = (self.last_job_end, TRIM_AFTER.get(self.trims_since)) else {
            return false;
        };
        if now - end <= wait {
            return false;
        }
        self.trims_since += 1;
        true
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const INTERVAL: Duration = Duration::from_secs(2);

    fn after(start: Instant, milliseconds: u64) -> Instant {
        start + Duration::from_millis(milliseconds)
    }

    #[test]
    fn polls_never_overlap_and_a_hurry_shortens_one_wait() {
        let start = Instant::now();
        let mut timer = PollTimer::default();
        assert!(timer.start_if_due(INTERVAL, start));
        timer.hurry();
        assert!(!timer.start_if_due(INTERVAL, after(start, 5000)));

        timer.finish(after(start, 5000));
        assert!(!timer.start_if_due(INTERVAL, after(start, 5099)));
        assert!(timer.start_if_due(INTERVAL, after(start, 5100)));

        timer.finish(after(start, 6000));
        assert!(!timer.start_if_due(INTERVAL, after(start, 7999)));
        assert!(timer.start_if_due(INTERVAL, after(start, 8000)));
    }

    #[test]
    fn memory_is_trimmed_twice_after_the_last_job() {
        let start = Instant::now();
        let mut timer = IdleTimer::default();
        assert!(!timer.start_trim_if_due(after(start, 9000)));

        timer.restart(start);
        let mut trims = Vec::new();
        for milliseconds in (0..9000).step_by(100) {
            if timer.start_trim_if_due(after(start, milliseconds)) {
                trims.push(milliseconds);
            }
        }
        assert_eq!(trims, [1100, 3100]);
    }
}
