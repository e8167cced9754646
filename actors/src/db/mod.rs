//! The game database. We never write `lxfml` or `ldf_config`, and delete no row but our own leases.

mod browse;
mod checksums;
mod config;
mod connect;
mod leases;
mod queue;
mod results;

use std::sync::{Arc, PoisonError, RwLock};

use sea_orm::{
    ConnectionTrait, DatabaseConnection, DbBackend, DbErr, QueryResult, Statement, Value,
};
use ugc_migrations::Schema;

pub use browse::{Filter, Listed};
pub use config::{Master, Presets};
pub use connect::{OpenError, explain, open_sqlite};
pub use leases::{Claim, Claimed};
pub use queue::{Counts, Gate};
pub use results::{Cost, Made, Outcome};

use crate::item::Kind;
use crate::settings::{Engine, Settings};

#[derive(Clone)]
pub struct Db {
    reader: DatabaseConnection,
    writer: DatabaseConnection,
    schema: Arc<RwLock<Arc<Schema>>>,
}

impl Db {
    /// Connects and looks at the schema. Changes nothing.
    pub async fn open(settings: &Settings) -> Result<Self, OpenError> {
        let [reader, writer] = connect::open(settings).await?;
        let schema = Schema::inspect(&reader)
            .await
            .map_err(|error| explain(settings, &error))?;
        if !schema.has_table("ugc") {
            let (key, value) = match settings.shared.database_type {
                Engine::Sqlite => (
                    "sqlite_database_path",
                    settings
                        .path(&settings.shared.sqlite_database_path)
                        .display()
                        .to_string(),
                ),
                Engine::MySql => ("mysql_database", settings.shared.mysql_database.clone()),
            };
            return Err(OpenError::Misconfigured(format!(
                "{key}: {value} has no table ugc. Name DLU's game database, and run its master once so that it makes its tables"
            )));
        }
        Ok(Self {
            reader,
            writer,
            schema: Arc::new(RwLock::new(Arc::new(schema))),
        })
    }

    /// Adds what we need and is missing. Returns whether the schema is other than we last saw it.
    pub async fn upgrade(&self) -> Result<bool, DbErr> {
        let schema = Arc::new(ugc_migrations::upgrade(&self.writer).await?);
        let before = std::mem::replace(
            &mut *self.schema.write().unwrap_or_else(PoisonError::into_inner),
            schema.clone(),
        );
        Ok(before != schema)
    }

    pub async fn schema_has_changed(&self) -> Result<bool, DbErr> {
        Ok(Schema::inspect(&self.reader).await? != *self.schema())
    }

    pub fn schema(&self) -> Arc<Schema> {
        self.schema
            .read()
            .unwrap_or_else(PoisonError::into_inner)
            .clone()
    }

    /// Ends the connections in good order, which lets SQLite tidy its files.
    pub async fn close(self) {
        let _ = tokio::join!(self.reader.close(), self.writer.close());
    }

    /// The rights that the server needs and that no grant of the MySQL user names.
    pub async fn missing_rights(&self) -> Result<Vec<&'static str>, DbErr> {
        if self.is_sqlite() {
            return Ok(Vec::new());
        }
        let grants: Vec<String> = self
            .rows("SHOW GRANTS", [])
            .await?
            .iter()
            .map(|row| text_at(row, 0))
            .collect();
        let listed = grants
            .iter()
            .filter_map(|grant| grant.strip_prefix("GRANT ")?.split_once(" ON "));
        let granted: Vec<&str> = listed.flat_map(|(rights, _)| rights.split(", ")).collect();
        let for_first_start = ["ALTER", "CREATE", "INDEX"]
            .into_iter()
            .filter(|_| !self.schema().has_table("ugc_server_leases"));
        let needed = ["SELECT", "INSERT", "UPDATE", "DELETE"]
            .into_iter()
            .chain(for_first_start);
        Ok(needed
            .filter(|right| !granted.contains(right) && !granted.contains(&"ALL PRIVILEGES"))
            .collect())
    }

    pub fn has(&self, kind: Kind, column: &str) -> bool {
        self.schema().has_column(kind.table(), column)
    }

    fn statement(&self, sql: &str, values: impl IntoIterator<Item = Value>) -> Statement {
        Statement::from_sql_and_values(self.reader.get_database_backend(), sql, values)
    }

    /// A column as an `i64`, whether MySQL has it unsigned or as a boolean, or a SQLite row has text in it.
    fn integer(&self, column: &str) -> String {
        format!(
            "CAST({column} AS {})",
            if self.is_sqlite() {
                "INTEGER"
            } else {
                "SIGNED"
            }
        )
    }

    fn is_sqlite(&self) -> bool {
        self.reader.get_database_backend() == DbBackend::Sqlite
    }

    async fn rows(
        &self,
        sql: &str,
        values: impl IntoIterator<Item = Value>,
    ) -> Result<Vec<QueryResult>, DbErr> {
        self.reader.query_all_raw(self.statement(sql, values)).await
    }

    async fn integers<const N: usize>(
        &self,
        sql: &str,
        values: impl IntoIterator<Item = Value>,
    ) -> Result<Vec<[i64; N]>, DbErr> {
        Ok(self
            .rows(sql, values)
            .await?
            .iter()
            .map(|row| std::array::from_fn(|index| integer_at(row, index)))
            .collect())
    }

    /// An `UPDATE` of those of the columns that exist at this schema level. `condition` holds only our own numbers.
    fn update(
        &self,
        kind: Kind,
        columns: Vec<(&str, Value)>,
        condition: &str,
    ) -> Option<Statement> {
        let (names, values): (Vec<_>, Vec<_>) = columns
            .into_iter()
            .filter(|(column, _)| self.has(kind, column))
            .map(|(column, value)| (format!("{column} = ?"), value))
            .unzip();
        (!names.is_empty()).then(|| {
            self.statement(
                &format!(
                    "UPDATE {} SET {} WHERE {condition}",
                    kind.table(),
                    names.join(", ")
                ),
                values,
            )
        })
    }
}

/// Runs the statement, if any, and returns how many rows it matched.
async fn matched(
    connection: &impl ConnectionTrait,
    statement: Option<Statement>,
) -> Result<u64, DbErr> {
    match statement {
        Some(statement) => Ok(connection.execute_raw(statement).await?.rows_affected()),
        None => Ok(0),
    }
}

fn integer_at(row: &QueryResult, index: usize) -> i64 {
    row.try_get_by_index::<Option<i64>>(index)
        .ok()
        .flatten()
        .unwrap_or(0)
}

/// Text that need not be valid UTF-8; empty for null.
fn text_at(row: &QueryResult, index: usize) -> String {
    String::from_utf8_lossy(
        &row.try_get_by_index::<Option<Vec<u8>>>(index)
            .ok()
            .flatten()
            .unwrap_or_default(),
    )
    .into_owned()
}

/// For `IN (...)`; `ids` must not be empty.
fn id_list(ids: &[i64]) -> String {
    ids.iter().map(i64::to_string).collect::<Vec<_>>().join(",")
}
