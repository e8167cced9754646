//! How long a standing duty rests, so that it takes a fixed share of the time whatever it costs.

use std::time::Duration;

#[derive(Clone, Copy)]
pub struct Pace {
    /// A pass is followed by this many times its own length without one, within the two bounds.
    pub rest_factor: u32,
    pub shortest_rest: Duration,
    pub longest_rest: Duration,
}

pub struct Pacing {
    pace: Pace,
    last_length: Duration,
}

impl Pacing {
    pub fn new(pace: Pace) -> Self {
        Self {
            pace,
            last_length: Duration::ZERO,
        }
    }

    /// One slow pass may only have waited for a lock, or for the end of an outage. It takes two in
    /// a row to show that passes are costly.
    pub fn rest_after(&mut self, length: Duration) -> Duration {
        let cost = length.min(self.last_length);
        self.last_length = length;
        (cost * self.pace.rest_factor).clamp(self.pace.shortest_rest, self.pace.longest_rest)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pass_that_waited_out_an_outage_does_not_delay_the_next() {
        let mut pacing = Pacing::new(Pace {
            rest_factor: 100,
            shortest_rest: Duration::from_secs(1),
            longest_rest: Duration::from_secs(30),
        });
        let lengths = [2, 9000, 2, 50, 50, 9000, 9000].map(Duration::from_millis);
        let rests = lengths.map(|length| pacing.rest_after(length).as_secs());
        assert_eq!(rests, [1, 1, 1, 1, 5, 5, 30]);
    }
}
