//! How fast work goes while there is any, and so how long a backlog will take.
//!
//! Work is measured in bytes of LXFML as stored, which grow with a model's bricks as its time does.

use std::time::Duration;

/// What any item costs for its icon and its files, in those bytes: about 80 ms, where a byte of a
/// real model takes 25 µs.
const BYTES_PER_ITEM: f64 = 3000.0;
/// After this much work a result counts under half, so that the pace follows a new limit.
const MEMORY: Duration = Duration::from_secs(120);
/// The first results say little, since their jobs also read the client's bricks. It takes this many
/// to give a pace, or this much work.
const RESULTS_FOR_A_PACE: u64 = 5;
const SECONDS_FOR_A_PACE: f64 = 10.0;

#[derive(Clone, Copy, Default)]
pub struct Pace {
    results: u64,
    bytes: f64,
    seconds: f64,
    /// Work on results that are still to come.
    since_last_result: Duration,
}

impl Pace {
    /// Only time in which a row was being made counts, so idle time and pauses do not.
    pub fn add_busy_time(&mut self, time: Duration) {
        self.since_last_result += time;
    }

    /// For time that went into waiting for a database or a disk that has failed.
    pub fn forget_work_under_way(&mut self) {
        self.since_last_result = Duration::ZERO;
    }

    /// `source_bytes` is 0 for an item whose size did not decide its time.
    pub fn add_result(&mut self, source_bytes: u64) {
        let time = std::mem::take(&mut self.since_last_result);
        let fading = MEMORY.div_duration_f64(MEMORY + time);
        self.results += 1;
        self.bytes = self.bytes * fading + BYTES_PER_ITEM + source_bytes as f64;
        self.seconds = self.seconds * fading + time.as_secs_f64();
    }

    /// For that many items, the running ones among them. `None` until there is a pace.
    pub fn seconds_for(&self, items: u64, source_bytes: u64) -> Option<u64> {
        if self.results < RESULTS_FOR_A_PACE && self.seconds < SECONDS_FOR_A_PACE {
            return None;
        }
        let bytes = items as f64 * BYTES_PER_ITEM + source_bytes as f64;
        let seconds = bytes / self.bytes * self.seconds - self.since_last_result.as_secs_f64();
        // Work that has overrun its estimate is not about to end, but will likely overrun as much
        // again.
        Some(seconds.abs().round().max(1.0) as u64)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SECOND: Duration = Duration::from_secs(1);

    #[test]
    fn a_backlog_is_weighed_by_size_less_the_work_under_way() {
        let mut pace = Pace::default();
        for _ in 0..5 {
            assert_eq!(pace.seconds_for(3, 30_000), None);
            pace.add_busy_time(SECOND);
            pace.add_result(7_000);
        }
        assert_eq!(pace.seconds_for(36, 36 * 7_000), Some(36));
        assert_eq!(pace.seconds_for(2, 2 * 97_000), Some(20));

        pace.add_busy_time(8 * SECOND);
        assert_eq!(pace.seconds_for(2, 2 * 97_000), Some(12));
        pace.add_busy_time(12 * SECOND);
        assert_eq!(pace.seconds_for(2, 2 * 97_000), Some(1));
        pace.add_busy_time(60 * SECOND);
        assert_eq!(pace.seconds_for(2, 2 * 97_000), Some(60));
    }

    #[test]
    fn one_long_job_gives_a_pace_and_an_outage_is_no_part_of_it() {
        let mut pace = Pace::default();
        pace.add_busy_time(30 * SECOND);
        pace.forget_work_under_way();
        pace.add_busy_time(20 * SECOND);
        pace.add_result(7_000);
        assert_eq!(pace.seconds_for(2, 2 * 7_000), Some(40));
    }

    #[test]
    fn the_pace_follows_a_new_limit() {
        let mut pace = Pace::default();
        for time in [SECOND, 4 * SECOND] {
            for _ in 0..300 {
                pace.add_busy_time(time);
                pace.add_result(0);
            }
        }
        assert_eq!(pace.seconds_for(100, 0), Some(400));
    }
}
