//! Counting the rows and weighing the backlog, for the status, as often as that is cheap.

use std::time::{Duration, Instant};

use actix::{Handler, Message};
use tokio::sync::Notify;

use super::pacing::{Pace, Pacing};
use super::queries::Queries;
use super::queue::backlog_gate;
use super::{DbPoller, PollerParts};

const PACE: Pace = Pace {
    rest_factor: 100,
    shortest_rest: Duration::from_secs(1),
    longest_rest: Duration::from_secs(30),
};

pub async fn count_rows(queries: &Queries) {
    let mut pacing = Pacing::new(PACE);
    loop {
        let start = Instant::now();
        let mut rest = PACE.shortest_rest;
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
        self.wake_ups.backlog_is_wanted.notify_one();
    }
}

pub async fn weigh_backlog(parts: &PollerParts, queries: &Queries, is_wanted: &Notify) {
    let mut pacing = Pacing::new(PACE);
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
