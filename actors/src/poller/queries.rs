//! The one policy for queries: how long each may take, what is tried again, and when the database
//! counts as down.

use std::cell::{Cell, OnceCell};
use std::time::Duration;

use sea_orm::DbErr;
use tokio::sync::watch;
use tokio::time::{sleep, timeout};

use crate::db::Db;
use crate::item::RowCounts;
use crate::platform::stop::StopReceiver;
use crate::status::DatabaseStatus;

/// No query of ours takes long. One that does is on a connection that died without a word.
pub const QUERY_TIMEOUT: Duration = Duration::from_secs(30);
/// For work that goes through whole tables in many small queries.
pub const BULK_TIMEOUT: Duration = Duration::from_secs(600);
const RETRY_INTERVAL: Duration = Duration::from_millis(500);

#[derive(Debug, thiserror::Error)]
pub enum QueryError {
    /// It has not been ready once since the start, or the DbPoller is gone.
    #[error("the database does not answer")]
    NotReady,
    #[error("no answer in time")]
    TimedOut,
    #[error(transparent)]
    Failed(#[from] DbErr),
}

impl From<actix::MailboxError> for QueryError {
    fn from(error: actix::MailboxError) -> Self {
        match error {
            actix::MailboxError::Closed => Self::NotReady,
            actix::MailboxError::Timeout => Self::TimedOut,
        }
    }
}

pub struct Queries {
    /// Set once the database has our additions and the dashboard's settings are in force.
    db: OnceCell<Db>,
    is_up: Cell<bool>,
    status: watch::Sender<DatabaseStatus>,
    stop: StopReceiver,
}

impl Queries {
    pub fn new(status: watch::Sender<DatabaseStatus>, stop: StopReceiver) -> Self {
        Self {
            db: OnceCell::new(),
            is_up: Cell::new(false),
            status,
            stop,
        }
    }

    pub fn set_ready(&self, db: Db) {
        self.db.get_or_init(|| db);
        self.set_up(true);
    }

    pub fn is_ready(&self) -> bool {
        self.db.get().is_some()
    }

    pub async fn close(&self) {
        if let Some(db) = self.db.get() {
            db.clone().close().await;
        }
    }

    /// A query for somebody who reports its failure. The failure may be that request's own, so it
    /// says nothing about the database.
    pub async fn query<T>(
        &self,
        query: impl AsyncFnOnce(&Db) -> Result<T, DbErr>,
    ) -> Result<T, QueryError> {
        self.query_within(QUERY_TIMEOUT, query).await
    }

    /// A query that the queue depends on. Whether it succeeds is whether the database is up.
    pub async fn vital_query<T>(
        &self,
        query: impl AsyncFnOnce(&Db) -> Result<T, DbErr>,
    ) -> Result<T, QueryError> {
        let result = self.query(query).await;
        match &result {
            Ok(_) if !self.is_up.get() => tracing::info!("The database answers again"),
            // Stopping closes the connections under whatever query is running.
            Err(error) if self.is_up.get() && !self.stop.is_stopping() => tracing::warn!(
                "the database failed ({error}); stored files are still served, and work goes on \
                 when it is back"
            ),
            _ => {}
        }
        self.set_up(result.is_ok());
        result
    }

    /// A vital query that is tried until it succeeds.
    pub async fn persistent_query<T>(&self, query: impl AsyncFn(&Db) -> Result<T, DbErr>) -> T {
        loop {
            if let Ok(value) = self.vital_query(&query).await {
                return value;
            }
            sleep(RETRY_INTERVAL).await;
        }
    }

    pub fn publish_counts(&self, counts: RowCounts) {
        self.status
            .send_modify(|status| status.counts = Some(counts));
    }

    pub async fn query_within<T>(
        &self,
        time_limit: Duration,
        query: impl AsyncFnOnce(&Db) -> Result<T, DbErr>,
    ) -> Result<T, QueryError> {
        let db = self.db.get().ok_or(QueryError::NotReady)?;
        match timeout(time_limit, query(db)).await {
            Ok(result) => Ok(result?),
            Err(_) => Err(QueryError::TimedOut),
        }
    }

    fn set_up(&self, is_up: bool) {
        self.is_up.set(is_up);
        self.status.send_modify(|status| status.is_up = is_up);
    }
}
