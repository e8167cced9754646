//! Counting what has happened lately, for each of many keys.

use std::collections::{HashMap, VecDeque};
use std::hash::Hash;
use std::time::{Duration, Instant};

/// Beyond this many, the key that was counted longest ago is forgotten.
const MAX_KEYS: usize = 10_000;

/// A sliding window.
pub struct Window<Key> {
    length: Duration,
    /// For each key, the oldest first.
    times: HashMap<Key, VecDeque<Instant>>,
}

impl<Key: Hash + Eq + Clone> Window<Key> {
    pub fn new(length: Duration) -> Self {
        Self {
            length,
            times: HashMap::new(),
        }
    }

    /// If the key has been counted `limit` times within the window, how long that goes on.
    pub fn wait_for(&mut self, key: &Key, limit: usize, now: Instant) -> Option<Duration> {
        let times = self.times.get_mut(key)?;
        times.retain(|&time| now - time < self.length);
        let decisive = times.get(times.len().checked_sub(limit)?)?;
        Some(self.length - (now - *decisive))
    }

    pub fn count(&mut self, key: Key, now: Instant) {
        if self.times.len() >= MAX_KEYS && !self.times.contains_key(&key) {
            let oldest = self.times.iter().min_by_key(|(_, times)| times.back());
            if let Some(oldest) = oldest.map(|(key, _)| key.clone()) {
                self.times.remove(&oldest);
            }
        }
        self.times.entry(key).or_default().push_back(now);
    }

    /// Counts the key unless it has reached the limit. The error says how long to wait.
    pub fn take(&mut self, key: Key, limit: usize, now: Instant) -> Result<(), Duration> {
        if let Some(wait) = self.wait_for(&key, limit, now) {
            return Err(wait);
        }
        self.count(key, now);
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn a_request_is_refused_just_when_the_window_is_full_and_for_as_long_as_it_says(
            gaps in proptest::collection::vec(0..40_u64, 1..60),
            limit in 1..5_usize,
        ) {
            let length = Duration::from_secs(60);
            let mut window = Window::new(length);
            let mut now = Instant::now();
            let mut taken: Vec<Instant> = Vec::new();
            for gap in gaps {
                now += Duration::from_secs(gap);
                taken.retain(|&time| now - time < length);
                match window.take("key", limit, now) {
                    Ok(()) => taken.push(now),
                    Err(wait) => {
                        prop_assert_eq!(taken.len(), limit);
                        prop_assert_eq!(now + wait, taken[0] + length);
                    }
                }
                prop_assert!(taken.len() <= limit);
            }
        }
    }

    #[test]
    fn it_keeps_a_bounded_number_of_keys() {
        let mut window = Window::new(Duration::MAX);
        for key in 0..=MAX_KEYS {
            window.count(key, Instant::now());
        }
        assert_eq!(window.times.len(), MAX_KEYS);
    }
}
