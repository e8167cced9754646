//! When the database counts as down, and when that is worth a line in the log. Time is an argument.
//!
//! A lasting fault may fail one query while others succeed, so one success does not end an outage.

use std::time::{Duration, Instant};

/// The database counts as up at the first success this long after the last failure.
const UP_AFTER: Duration = Duration::from_secs(1);
/// The log waits longer than a failed query ever waits for its next try.
const OVER_AFTER: Duration = Duration::from_secs(15);

#[derive(Default)]
pub struct Outage {
    /// `None` outside an outage.
    last_failure: Option<Instant>,
    is_down: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum News {
    Began,
    Ended,
}

impl Outage {
    pub fn note(&mut self, has_succeeded: bool, now: Instant) -> Option<News> {
        if !has_succeeded {
            self.is_down = true;
            return match self.last_failure.replace(now) {
                Some(_) => None,
                None => Some(News::Began),
            };
        }
        let time_since_failure = now - self.last_failure?;
        self.is_down = time_since_failure < UP_AFTER;
        if time_since_failure < OVER_AFTER {
            return None;
        }
        self.last_failure = None;
        Some(News::Ended)
    }

    pub fn is_up(&self) -> bool {
        !self.is_down
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_query_that_keeps_failing_among_good_ones_is_one_outage() {
        let start = Instant::now();
        let mut outage = Outage::default();
        let mut news = Vec::new();
        for tenth in 0..600 {
            let has_failed = (100..300).contains(&tenth) && tenth % 5 == 0;
            let now = start + Duration::from_millis(100 * tenth);
            news.extend(outage.note(!has_failed, now).map(|news| (tenth, news)));
            assert_eq!(outage.is_up(), !(100..305).contains(&tenth), "{tenth}");
        }
        assert_eq!(news, [(100, News::Began), (445, News::Ended)]);
    }
}
