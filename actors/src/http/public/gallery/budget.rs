//! What visitors may cost, in bytes a minute. Time is an argument.
//!
//! A minute's worth may be spent at once. The size of an answer is known only when it is made, so
//! the last one may run into debt, and the next waits until that is paid off.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use crate::messages::ClientAddress;

const MINUTE: Duration = Duration::from_secs(60);
/// So that one visitor leaves something for the others.
const SHARES: u64 = 2;
/// Any more addresses are bound only by the total.
const MAX_ADDRESSES: usize = 4096;

#[derive(Default)]
pub struct Budget {
    total: Account,
    by_address: HashMap<ClientAddress, Account>,
}

#[derive(Default)]
struct Account {
    /// When all that was spent will have been earned.
    settled_at: Option<Instant>,
}

impl Account {
    fn owed(&self, now: Instant) -> Duration {
        self.settled_at
            .map_or(Duration::ZERO, |time| time.saturating_duration_since(now))
    }

    fn pay(&mut self, bytes: u64, bytes_per_minute: u64, now: Instant) {
        let cost = MINUTE.mul_f64(bytes as f64 / bytes_per_minute as f64);
        self.settled_at = Some(now + self.owed(now) + cost);
    }
}

impl Budget {
    /// How long the address must wait. `None` if it may be served now.
    pub fn wait_for(&self, address: ClientAddress, now: Instant) -> Option<Duration> {
        let own = self
            .by_address
            .get(&address)
            .map(|account| account.owed(now));
        let owed = self.total.owed(now).max(own.unwrap_or_default());
        owed.checked_sub(MINUTE)
    }

    pub fn pay(&mut self, address: ClientAddress, bytes: u64, bytes_per_minute: u64, now: Instant) {
        self.total.pay(bytes, bytes_per_minute, now);
        if self.by_address.len() >= MAX_ADDRESSES {
            self.by_address
                .retain(|_, account| !account.owed(now).is_zero());
        }
        if self.by_address.len() < MAX_ADDRESSES || self.by_address.contains_key(&address) {
            let account = self.by_address.entry(address).or_default();
            account.pay(bytes, bytes_per_minute / SHARES, now);
        }
    }
}

#[cfg(test)]
mod tests {
    use std::net::IpAddr;

    use proptest::prelude::*;

    use super::*;

    const RATE: u64 = 6000;

    fn address(host: u8) -> ClientAddress {
        IpAddr::from([10, 0, 0, host]).into()
    }

    #[test]
    fn a_visitor_who_has_spent_its_half_waits_while_another_is_served() {
        let now = Instant::now();
        let mut budget = Budget::default();
        budget.pay(address(1), RATE / 2 + 500, RATE, now);
        assert_eq!(
            budget
                .wait_for(address(1), now)
                .unwrap()
                .as_secs_f32()
                .round(),
            10.0
        );
        assert_eq!(budget.wait_for(address(2), now), None);
        assert_eq!(
            budget.wait_for(address(1), now + Duration::from_secs(11)),
            None
        );
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn all_together_get_no_more_than_the_rate_and_one_minute_and_one_answer(
            requests in prop::collection::vec((0..9u8, 1..1000u64, 0..900u64), 0..400),
        ) {
            let start = Instant::now();
            let mut elapsed = Duration::ZERO;
            let mut budget = Budget::default();
            let mut sent = 0;
            for (host, bytes, pause_ms) in requests {
                elapsed += Duration::from_millis(pause_ms);
                if budget.wait_for(address(host), start + elapsed).is_none() {
                    budget.pay(address(host), bytes, RATE, start + elapsed);
                    sent += bytes;
                }
                let earned = RATE * elapsed.as_millis() as u64 / 60_000;
                prop_assert!(sent <= earned + RATE + 1000);
            }
        }
    }
}
