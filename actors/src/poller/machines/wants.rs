//! Passing what somebody waits for from the machine that was asked to all that may make it.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use actix::{Handler, Message};
use tokio::sync::mpsc;
use tokio::time::sleep;

use super::Machines;
use crate::db::Db;
use crate::messages::{SharedWant, Task, WantedElsewhere};
use crate::poller::queries::Queries;
use crate::poller::{DbPoller, PollerParts};

pub const MAX_UNSHARED: usize = 4096;
const MAX_BATCH: usize = 100;
const PAUSE_BETWEEN_BATCHES: Duration = Duration::from_millis(50);
const READ_INTERVAL: Duration = Duration::from_millis(500);
/// A client that is still waiting has asked again by then.
const LIFETIME: Duration = Duration::from_secs(15);

#[derive(Message)]
#[rtype(result = "()")]
pub struct ShareWants(pub Vec<SharedWant>);

impl Handler<ShareWants> for DbPoller {
    type Result = ();

    fn handle(&mut self, ShareWants(wants): ShareWants, _: &mut Self::Context) {
        for want in wants {
            // If too many are waiting it is dropped, and its client asks again.
            let _ = self.unshared_wants.try_send(want);
        }
    }
}

pub(super) async fn share(
    parts: &PollerParts,
    queries: &Queries,
    mut unshared: mpsc::Receiver<SharedWant>,
) {
    let mut batch = Vec::new();
    while unshared.recv_many(&mut batch, MAX_BATCH).await > 0 {
        let share = async |db: &Db| db.share_wants(parts.server_id, &batch).await;
        // After a failure the clients ask again.
        let _ = queries.query(share).await;
        batch.clear();
        sleep(PAUSE_BETWEEN_BATCHES).await;
    }
}

impl Machines {
    /// Fronts read them too, for when they step in, and so that old ones go while no baker runs.
    pub(super) async fn follow_wants(&self, parts: &PollerParts, queries: &Queries) {
        let mut known: HashMap<Task, i64> = HashMap::new();
        let mut tidied_at = Instant::now();
        loop {
            sleep(READ_INTERVAL).await;
            // The queue's queries report a database that fails.
            let Ok(rows) = queries.query(async |db| db.wants().await).await else {
                continue;
            };
            let known_before = std::mem::take(&mut known);
            let mut news = Vec::new();
            for row in &rows {
                let task = row.shared.want.task;
                let is_new = known_before.get(&task) != Some(&row.wanted_at);
                if is_new && row.machine_id != parts.server_id {
                    news.push(row.shared);
                }
                known.insert(task, row.wanted_at);
            }
            if !news.is_empty() {
                self.parts.wanted_elsewhere.do_send(WantedElsewhere(news));
            }
            if !rows.is_empty() && tidied_at.elapsed() > LIFETIME {
                let tidy = async |db: &Db| db.forget_wants_older_than(LIFETIME).await;
                let _ = queries.query(tidy).await;
                tidied_at = Instant::now();
            }
        }
    }
}
