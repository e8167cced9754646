//! The master's row, for the link and for the key of the admin routes.

use std::cell::{Cell, RefCell};
use std::time::{Duration, Instant};

use actix::{Handler, Message, ResponseFuture};
use tokio::time::timeout;

use super::queries::Queries;
use super::{DbPoller, QueryError};
use crate::db::Master;

/// After this long the row as last read is the answer.
const READ_TIMEOUT: Duration = Duration::from_secs(1);

/// The answer is `None` if there is no such row. It is an error only before the database has first
/// been ready.
#[derive(Message)]
#[rtype(result = "Result<Option<Master>, QueryError>")]
pub struct ReadMaster {
    /// If somebody asked within this time, the database is not asked again.
    pub max_age: Duration,
}

#[derive(Default)]
pub(super) struct MasterRow {
    last_read: RefCell<Option<Master>>,
    asked_at: Cell<Option<Instant>>,
}

impl MasterRow {
    async fn read(&self, queries: &Queries, max_age: Duration) -> Option<Master> {
        let asked_at = self.asked_at.get();
        if asked_at.is_none_or(|time| time.elapsed() >= max_age) {
            self.asked_at.set(Some(Instant::now()));
            let query = queries.query(async |db| db.master().await);
            if let Ok(Ok(row)) = timeout(READ_TIMEOUT, query).await {
                self.last_read.replace(row);
            }
        }
        self.last_read.borrow().clone()
    }
}

impl Handler<ReadMaster> for DbPoller {
    type Result = ResponseFuture<Result<Option<Master>, QueryError>>;

    fn handle(&mut self, message: ReadMaster, _: &mut Self::Context) -> Self::Result {
        let queries = self.queries.clone();
        let master = self.master.clone();
        Box::pin(async move {
            if !queries.is_ready() {
                return Err(QueryError::NotReady);
            }
            Ok(master.read(&queries, message.max_age).await)
        })
    }
}
