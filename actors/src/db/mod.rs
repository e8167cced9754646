//! The SQL for the game database. In a running server only the DbPoller holds a [`Db`].
//!
//! We never write `lxfml` or `ldf_config`, and delete no row but our own leases.

mod backfill;
mod browse;
mod checksums;
mod claim;
mod claim_rules;
mod connect;
mod dashboard;
mod due;
mod leases;
mod master;
mod open_error;
mod queue;
mod requeue;
mod results;
mod rights;
mod table;
#[cfg(test)]
mod tests;
mod values;

use std::sync::{Arc, Once, PoisonError, RwLock};

use sea_orm::sea_query::SelectStatement;
use sea_orm::{
    ConnectionTrait, DatabaseConnection, DatabaseTransaction, DbErr, FromQueryResult,
    SqliteTransactionMode, TransactionOptions, TransactionTrait,
};
use ugc_migrations::Schema;

pub use browse::{ListedRow, RowFilter};
pub use claim::{Claim, ClaimRequest, Claimed};
pub use claim_rules::Holder;
pub use connect::open_sqlite;
pub use dashboard::IconPresets;
pub use due::{DueRow, Gate, Rank};
pub use leases::Lease;
pub use master::Master;
pub use open_error::OpenError;
pub use queue::RowState;
pub use results::{Cost, Made, Outcome};
pub use table::Column;

use self::table::QueueTable;
use crate::item::Kind;
use crate::settings::Settings;

#[derive(Clone)]
pub struct Db {
    reader: DatabaseConnection,
    /// A connection of its own, so that a write which waits for a lock holds up no read.
    writer: DatabaseConnection,
    /// As last seen. DLU may migrate its database while we run.
    schema: Arc<RwLock<Arc<Schema>>>,
}

impl Db {
    /// Connects and looks at the schema. Changes nothing.
    pub async fn open(settings: &Settings) -> Result<Self, OpenError> {
        let reader = connect::open_pool(settings, connect::READERS).await?;
        let writer = connect::open_pool(settings, 1).await?;
        let schema = Schema::inspect(&reader)
            .await
            .map_err(|error| OpenError::explain(settings, error))?;
        if !schema.has_table("ugc") {
            return Err(OpenError::not_a_game_database(settings));
        }
        Ok(Self {
            reader,
            writer,
            schema: Arc::new(RwLock::new(Arc::new(schema))),
        })
    }

    /// Ends the connections in good order, which lets SQLite tidy its files.
    pub async fn close(self) {
        // A connection that cannot be closed is gone already.
        let _ = tokio::join!(self.reader.close(), self.writer.close());
    }

    /// Adds the columns, indexes and tables that we need and that are missing.
    pub async fn upgrade(&self) -> Result<(), DbErr> {
        let upgraded = ugc_migrations::upgrade(&self.writer).await?;
        let mut schema = self.schema.write().unwrap_or_else(PoisonError::into_inner);
        *schema = Arc::new(upgraded);
        Ok(())
    }

    /// Takes up what DLU's migrations have changed since we last looked. Returns whether the schema
    /// is now another.
    pub async fn follow_schema(&self) -> Result<bool, DbErr> {
        let before = self.schema();
        if Schema::inspect(&self.reader).await? == *before {
            return Ok(false);
        }
        self.upgrade().await?;
        Ok(self.schema() != before)
    }

    pub fn has_column(&self, kind: Kind, column: Column) -> bool {
        self.table(kind).has(column)
    }

    fn schema(&self) -> Arc<Schema> {
        let schema = self.schema.read().unwrap_or_else(PoisonError::into_inner);
        schema.clone()
    }

    fn table(&self, kind: Kind) -> QueueTable {
        QueueTable::new(kind, self.reader.get_database_backend(), self.schema())
    }

    /// Fails on a value that does not fit its field.
    async fn select<Row: FromQueryResult>(
        &self,
        query: &SelectStatement,
    ) -> Result<Vec<Row>, DbErr> {
        let rows = self.reader.query_all(query).await?;
        rows.iter()
            .map(|row| Row::from_query_result(row, ""))
            .collect()
    }

    /// For a query over a whole table, which one odd row must not stop for good. A row that does
    /// not decode is reported and left out.
    async fn select_readable<Row: FromQueryResult>(
        &self,
        query: &SelectStatement,
    ) -> Result<Vec<Row>, DbErr> {
        static WARNING: Once = Once::new();
        let mut readable = Vec::new();
        for row in self.reader.query_all(query).await? {
            match Row::from_query_result(&row, "") {
                Ok(row) => readable.push(row),
                // The same query comes again every few seconds.
                Err(error) => WARNING.call_once(|| {
                    tracing::warn!(
                        "a row of the game database cannot be read, and is left out until it is \
                         mended or deleted: {error}"
                    );
                }),
            }
        }
        Ok(readable)
    }

    /// For a query that selects nothing but a column named `id`.
    async fn select_ids(&self, query: &SelectStatement) -> Result<Vec<i64>, DbErr> {
        #[derive(FromQueryResult)]
        struct Row {
            id: i64,
        }

        let rows = self.select_readable::<Row>(query).await?;
        Ok(rows.into_iter().map(|row| row.id).collect())
    }

    async fn begin(&self) -> Result<DatabaseTransaction, DbErr> {
        // A SQLite transaction that reads first fails at once if another writer gets between.
        let options = TransactionOptions {
            sqlite_transaction_mode: Some(SqliteTransactionMode::Immediate),
            ..Default::default()
        };
        self.writer.begin_with_options(options).await
    }
}
