//! The SQL for the game database. In a running server only the DbPoller holds a [`Db`].
//!
//! We never write `lxfml`, `ldf_config` or `properties_contents`. Of DLU's rows we delete only a zone's
//! lock or editor, when somebody asks for that.

mod api_keys;
mod backfill;
mod backlog;
mod blocks;
mod browse;
mod characters;
mod checksums;
mod claim;
mod claim_rules;
mod connect;
mod dashboard;
mod due;
mod leases;
mod machines;
mod master;
mod open_error;
mod optional;
mod pointers;
mod properties;
mod property_sums;
mod queue;
mod redraws;
mod requeue;
mod results;
mod rights;
pub mod source;
mod sqlite_file;
mod table;
#[cfg(test)]
mod tests;
mod values;
mod verdicts;
mod wants;
mod weights;
mod zones;

use std::sync::{Arc, Once, PoisonError, RwLock};
use std::time::Duration;

use sea_orm::sea_query::{Expr, SelectStatement};
use sea_orm::{
    ConnectionTrait, DatabaseConnection, DatabaseTransaction, DbBackend, DbErr, FromQueryResult,
    SqliteTransactionMode, TransactionOptions, TransactionTrait,
};
use ugc_migrations::Schema;

pub use api_keys::NewKey;
pub use browse::{ListedRow, RowFilter, RowPage};
pub use characters::{Character, folded};
pub use claim::{Claim, ClaimRequest, Claimed};
pub use claim_rules::Holder;
pub use connect::open_sqlite;
pub use dashboard::IconPresets;
pub use due::{DueRow, Gate, Rank};
pub use leases::Lease;
pub use master::Master;
pub use open_error::{OpenError, is_lasting};
pub use pointers::{Publication, StoreState};
pub use properties::Placing;
pub use property_sums::{NO_PROPERTY, StoredSums};
pub use queue::RowState;
pub use requeue::DELETED_FOR_GOOD;
pub use results::{Cost, Made, Outcome, Recorded};
pub use table::Column;
pub use verdicts::{Judged, Judgement};
pub use weights::{HeavyModel, Measure};

use self::optional::OptionalFaults;
use self::sqlite_file::SqliteFile;
use self::table::QueueTable;
use crate::item::Kind;
use crate::settings::{Engine, Settings};

/// No query of ours takes long. One that does is on a connection that died without a word.
pub const QUERY_TIMEOUT: Duration = Duration::from_secs(30);

#[derive(Clone)]
pub struct Db {
    reader: DatabaseConnection,
    /// A connection of its own, so that a write which waits for a lock holds up no read.
    writer: DatabaseConnection,
    /// As last seen. DLU may migrate its database while we run.
    schema: Arc<RwLock<Arc<Schema>>>,
    /// `None` for MySQL.
    file: Option<SqliteFile>,
    optional_faults: OptionalFaults,
    /// Whether the settings name an object store, which needs tables of its own.
    has_store: bool,
    /// The same for zone publishing.
    has_zones: bool,
}

impl Db {
    /// Connects and looks at the schema. Changes nothing.
    pub async fn open(settings: &Settings) -> Result<Self, OpenError> {
        let db = Self::connect(settings).await?;
        let schema = in_time(Schema::inspect(&db.reader))
            .await
            .map_err(|error| OpenError::explain(settings, error))?;
        db.set_schema(schema);
        if !db.has_models_table() {
            return Err(OpenError::not_a_game_database(settings));
        }
        Ok(db)
    }

    /// New connections in the place of these, which have been closed. What we know of the tables is
    /// kept.
    pub async fn reconnect(&self, settings: &Settings) -> Result<Self, OpenError> {
        Ok(Self {
            schema: self.schema.clone(),
            optional_faults: self.optional_faults.clone(),
            ..Self::connect(settings).await?
        })
    }

    async fn connect(settings: &Settings) -> Result<Self, OpenError> {
        let mut file = None;
        if settings.shared.database_type == Engine::Sqlite {
            let path = settings.path(&settings.shared.sqlite_database_path);
            file = Some(SqliteFile::as_it_is_now(path).await);
        }
        let reader = connect::open_pool(settings, connect::READERS).await?;
        if let Some(file) = &mut file {
            let asked = file.ask_for_journal_mode(&reader).await;
            asked.map_err(|error| OpenError::explain(settings, error))?;
        }
        Ok(Self {
            reader,
            writer: connect::open_pool(settings, 1).await?,
            schema: Arc::default(),
            file,
            optional_faults: OptionalFaults::default(),
            has_store: settings.machines.has_store(),
            has_zones: settings.zones.is_on(),
        })
    }

    /// Whether these connections are to a SQLite file that is no longer at its path.
    pub async fn is_file_replaced(&self) -> bool {
        match &self.file {
            Some(file) => file.is_replaced().await,
            None => false,
        }
    }

    pub async fn wait_for_quiet_file(&self) {
        if let Some(file) = &self.file {
            file.wait_until_quiet().await;
        }
    }

    /// Ends the connections in good order, which lets SQLite tidy its files.
    pub async fn close(self) {
        // SQLite would leave the log of a file that was replaced behind, and then apply it to the
        // new file, which ruins that.
        if let Some(file) = &self.file
            && file.is_replaced().await
            && file.is_log_of_the_old_file().await
        {
            let empty_the_log = "PRAGMA wal_checkpoint(TRUNCATE)";
            // It fails if the connections are closed already.
            let _ = self.reader.execute_unprepared(empty_the_log).await;
        }
        // A connection that cannot be closed is gone already.
        let _ = tokio::join!(self.reader.close(), self.writer.close());
    }

    /// Adds the columns, indexes and tables that we need and that are missing.
    pub async fn upgrade(&self) -> Result<(), DbErr> {
        self.set_schema(ugc_migrations::upgrade(&self.writer).await?);
        if self.has_store && self.has_models_table() {
            self.set_schema(ugc_migrations::upgrade_for_store(&self.writer).await?);
        }
        if self.has_zones && self.has_models_table() {
            self.upgrade_for_zones().await?;
        }
        Ok(())
    }

    /// Takes up what a migration or a restore has changed since we last looked. Returns whether
    /// anything has.
    pub async fn follow_schema(&self) -> Result<bool, DbErr> {
        let found = Schema::inspect(&self.reader).await?;
        let has_changed = found != *self.schema();
        self.set_schema(found);
        Ok(has_changed)
    }

    fn set_schema(&self, new: Schema) {
        let mut schema = self.schema.write().unwrap_or_else(PoisonError::into_inner);
        *schema = Arc::new(new);
    }

    pub fn has_models_table(&self) -> bool {
        self.table(Kind::Model).exists()
    }

    pub fn has_our_additions(&self) -> bool {
        let can_use_store = !self.has_store || self.has_tables_for_store();
        can_use_store
            && ugc_migrations::is_usable(&self.schema(), self.reader.get_database_backend())
    }

    pub fn has_tables_for_store(&self) -> bool {
        ugc_migrations::has_tables_for_store(&self.schema(), self.reader.get_database_backend())
    }

    pub fn has_all_our_tables(&self) -> bool {
        ugc_migrations::has_all_our_tables(&self.schema(), self.reader.get_database_backend())
    }

    pub fn has_column(&self, kind: Kind, column: Column) -> bool {
        self.table(kind).has(column)
    }

    /// A column of a table, which decodes as an `i64` whatever its type.
    fn integer(&self, table: &'static str, column: &'static str) -> Expr {
        let backend = self.reader.get_database_backend();
        table::cast_to_integer(Expr::col((table, column)), backend)
    }

    /// The database's clock, in Unix milliseconds. It is the one clock that all machines share.
    fn now(&self) -> Expr {
        Expr::cust(match self.reader.get_database_backend() {
            DbBackend::Sqlite => "CAST((julianday('now') - 2440587.5) * 86400000 AS INTEGER)",
            _ => "(TIMESTAMPDIFF(MICROSECOND, '1970-01-01', UTC_TIMESTAMP(3)) DIV 1000)",
        })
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
        Self::select_readable_on(&self.reader, query).await
    }

    /// [`Db::select_readable`], which may be within a transaction.
    async fn select_readable_on<Row: FromQueryResult>(
        connection: &impl ConnectionTrait,
        query: &SelectStatement,
    ) -> Result<Vec<Row>, DbErr> {
        static WARNING: Once = Once::new();
        let mut readable = Vec::new();
        for row in connection.query_all(query).await? {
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

/// For a query that has no other time limit, or one that would notice a dead connection too late.
pub async fn in_time<T>(query: impl Future<Output = Result<T, DbErr>>) -> Result<T, DbErr> {
    match tokio::time::timeout(QUERY_TIMEOUT, query).await {
        Ok(result) => result,
        Err(_) => Err(DbErr::Custom("no answer in time".into())),
    }
}
