//! Counting the rows and weighing the backlog, for the status, as often as that is cheap.

use std::time::{Duration, Instant};

use actix::{Handler, Message};
use tokio::sync::Notify;

use super::queries::Queries;
use super::queue::backlog_gate;
use super::{DbPoller, PollerParts};

/// A count is followed by this many times its own length without, within the bounds below.
const REST_FACTOR: u32 = 100;
const SHORTEST_REST: Duration = Duration::from_secs(1);
const LONGEST_REST: Duration = Duration::from_secs(30);

pub async fn count_rows(queries: &Queries) {
    let mut pacing = Pacing::default();
    loop {
        let start = Instant::now();
        let mut rest = SHORTEST_REST;
        if let Ok(counts) = queries.vital_query(async |db| db.counts().await).await {
            queries.publish_counts(counts);
            rest = pacing.rest_after(start.elapsed());
        }
        queries.sleep_unless_rows_are_reset(rest).await;
    }
}

/// Somebody is looking at the status, so its backlog should be brought up to date. That may read
/// every pending row, and so is not done unasked.
#[derive(Message)]
#[rtype(result = "()")]
pub struct WeighBacklog;

impl Handler<WeighBacklog> for DbPoller {
    type Result = ();

    fn handle(&mut self, _: WeighBacklog, _: &mut Self::Context) {
        self.backlog_is_wanted.notify_one();
    }
}

pub async fn weigh_backlog(parts: &PollerParts, queries: &Queries, is_wanted: &Notify) {
    let mut pacing = Pacing::default();
    loop {
        is_wanted.notified().await;
        let start = Instant::now();
        let gate = backlog_gate(parts);
        // The count reports a database that fails.
        if let Ok(backlog) = queries.query(async |db| db.backlog(gate).await).await {
            queries.publish_backlog(backlog);
        }
        let rest = pacing.rest_after(start.elapsed());
        queries.sleep_unless_rows_are_reset(rest).await;
    }
}

#[derive(Default)]
struct Pacing {
    last_length: Duration,
}

impl Pacing {
    /// One slow count may only have waited for a lock, or for the end of an outage. It takes two in
    /// a row to show that counting is costly.
    fn rest_after(&mut self, length: Duration) -> Duration {
        let cost = length.min(self.last_length);
        self.last_length = length;
        (cost * REST_FACTOR).clamp(SHORTEST_REST, LONGEST_REST)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_count_that_waited_out_an_outage_does_not_delay_the_next() {
        let mut pacing = Pacing::default();
        let lengths = [2, 9000, 2, 50, 50, 9000, 9000].map(Duration::from_millis);
        let rests = lengths.map(|length| pacing.rest_after(length).as_secs());
        assert_eq!(rests, [1, 1, 1, 1, 5, 5, 30]);
    }
}
