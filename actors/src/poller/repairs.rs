//! Putting the rows of damaged items back in the queue, as soon as the database answers.

use actix::Handler;
use tokio::sync::mpsc;

use super::queries::Queries;
use super::{DbPoller, PollerParts};
use crate::item::{Item, Kind, State};
use crate::messages::{MakeAgain, PollSoon};

pub(super) const MAX_WAITING: usize = 16_384;

impl Handler<MakeAgain> for DbPoller {
    type Result = ();

    fn handle(&mut self, MakeAgain(row): MakeAgain, _: &mut Self::Context) {
        // If too many are waiting it is dropped, and comes again when a client asks for the item.
        let _ = self.waiting_repairs.try_send(row);
    }
}

pub(super) async fn reset_in_batches(
    parts: &PollerParts,
    queries: &Queries,
    mut waiting: mpsc::Receiver<Item>,
) {
    const MAX_BATCH: usize = 500;
    let mut batch = Vec::new();
    while waiting.recv_many(&mut batch, MAX_BATCH).await > 0 {
        let mut rows_reset = 0;
        for kind in Kind::ALL {
            let of_kind = batch.extract_if(.., |row| row.kind == kind);
            let ids: Vec<i64> = of_kind.map(|row| row.id).collect();
            rows_reset += queries
                .persistent_query(async |db| db.reset(kind, &ids, Some(State::Done)).await)
                .await;
        }
        if rows_reset > 0 {
            parts.poll_soon.do_send(PollSoon);
        }
    }
}
