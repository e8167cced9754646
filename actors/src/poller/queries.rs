//! The one policy for queries: how long each may take, what is tried again, and when the database
//! counts as down.

use std::cell::{Cell, RefCell};
use std::time::{Duration, Instant};

use sea_orm::DbErr;
use tokio::sync::{Notify, RwLock, watch};
use tokio::time::{sleep, timeout};

use super::outage::{News, Outage};
use crate::db::{Db, OpenError, QUERY_TIMEOUT, is_lasting};
use crate::item::RowCounts;
use crate::platform::stop::StopReceiver;
use crate::settings::Settings;
use crate::status::{Backlog, DatabaseStatus, Machine};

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
    #[error("its file was replaced or removed")]
    FileReplaced,
    #[error("it has no table ugc, as while a dump is being restored")]
    NoModelsTable,
    #[error("it lacks our columns, which are added again once its tables have stopped changing")]
    NoAdditions,
    #[error(transparent)]
    Failed(#[from] DbErr),
}

impl QueryError {
    /// For a page, where the driver's own words would mean nothing.
    pub fn in_plain_words(&self) -> String {
        match self {
            Self::Failed(error) if is_lasting(error) => {
                "the game database has refused a query; the server's log says why".into()
            }
            Self::NotReady | Self::TimedOut | Self::Failed(_) => {
                "the game database does not answer; the server's log says why".into()
            }
            _ => format!("the game database cannot be used: {self}"),
        }
    }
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
    /// Set once the database has our additions and the dashboard's settings are in force. Each
    /// query holds the lock for reading.
    db: RwLock<Option<Db>>,
    is_ready: Cell<bool>,
    outage: RefCell<Outage>,
    rows_are_reset: Notify,
    status: watch::Sender<DatabaseStatus>,
    stop: StopReceiver,
}

impl Queries {
    pub fn new(status: watch::Sender<DatabaseStatus>, stop: StopReceiver) -> Self {
        Self {
            db: RwLock::default(),
            is_ready: Cell::new(false),
            outage: RefCell::default(),
            rows_are_reset: Notify::new(),
            status,
            stop,
        }
    }

    pub async fn set_ready(&self, db: Db) {
        *self.db.write().await = Some(db);
        self.is_ready.set(true);
        self.status.send_modify(|status| status.is_up = true);
    }

    pub fn is_ready(&self) -> bool {
        self.is_ready.get()
    }

    /// Stopping closes the connections under whatever query is running, which is worth no warning.
    pub fn is_stopping(&self) -> bool {
        self.stop.is_stopping()
    }

    pub async fn close(&self) {
        if let Some(db) = &*self.db.read().await {
            db.clone().close().await;
        }
    }

    /// Closes the connections and opens new ones. Returns `false`, having done nothing, while a
    /// query is running.
    pub async fn reconnect(&self, settings: &Settings) -> Result<bool, OpenError> {
        let Ok(mut held) = self.db.try_write() else {
            return Ok(false);
        };
        if let Some(db) = &mut *held {
            let is_replaced = db.is_file_replaced().await;
            db.clone().close().await;
            if is_replaced {
                db.wait_for_quiet_file().await;
            }
            *db = db.reconnect(settings).await?;
        }
        Ok(true)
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
        let result = self.query_on_whole_queue(query).await;
        let mut outage = self.outage.borrow_mut();
        let news = outage.note(result.is_ok(), Instant::now());
        match (news, &result) {
            (Some(News::Began), Err(error)) if !self.is_stopping() => tracing::warn!(
                "the database failed ({error}); stored files are still served, and work goes on \
                 when it is back"
            ),
            (Some(News::Ended), _) => tracing::info!("The database answers again"),
            _ => {}
        }
        self.status
            .send_modify(|status| status.is_up = outage.is_up());
        result
    }

    /// Without its tables, the queue would seem empty and every row gone.
    async fn query_on_whole_queue<T>(
        &self,
        query: impl AsyncFnOnce(&Db) -> Result<T, DbErr>,
    ) -> Result<T, QueryError> {
        let if_whole = async |db: &Db| {
            if !db.has_models_table() {
                return Ok(Err(QueryError::NoModelsTable));
            }
            if !db.has_our_additions() {
                return Ok(Err(QueryError::NoAdditions));
            }
            query(db).await.map(Ok)
        };
        self.query(if_whole).await?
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

    pub fn publish_backlog(&self, backlog: Backlog) {
        self.status.send_modify(|status| status.backlog = backlog);
    }

    /// Whoever has asked for that expects to see it in the counts.
    pub fn note_reset(&self) {
        self.rows_are_reset.notify_waiters();
    }

    pub async fn sleep_unless_rows_are_reset(&self, length: Duration) {
        // Whichever comes first.
        let _ = timeout(length, self.rows_are_reset.notified()).await;
    }

    pub fn publish_problems(&self, problems: Vec<String>) {
        self.status.send_modify(|status| status.problems = problems);
    }

    pub fn publish_machines(&self, machines: Vec<Machine>) {
        self.status.send_modify(|status| status.machines = machines);
    }

    /// For work that goes through whole tables in many small queries.
    pub async fn bulk_query<T>(
        &self,
        query: impl AsyncFnOnce(&Db) -> Result<T, DbErr>,
    ) -> Result<T, QueryError> {
        self.query_within(BULK_TIMEOUT, query).await
    }

    pub async fn query_within<T>(
        &self,
        time_limit: Duration,
        query: impl AsyncFnOnce(&Db) -> Result<T, DbErr>,
    ) -> Result<T, QueryError> {
        let attempt = async {
            let held = self.db.read().await;
            let db = held.as_ref().ok_or(QueryError::NotReady)?;
            // A write would go to the log that the old file shares with the new.
            if db.is_file_replaced().await {
                return Err(QueryError::FileReplaced);
            }
            Ok(query(db).await?)
        };
        let answer = timeout(time_limit, attempt).await;
        answer.unwrap_or(Err(QueryError::TimedOut))
    }
}
