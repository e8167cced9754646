//! Which tables, columns and indexes exist.

use std::collections::BTreeSet;

use sea_orm::{ConnectionTrait, DatabaseConnection, DbBackend, DbErr, Statement};

const TABLES: &str = "'ugc', 'ugc_modular_build', 'ugc_file_checksums', 'ugc_icon_settings', 'ugc_process_runs', \
                      'ugc_server_leases', 'servers', 'server_config', 'charinfo'";

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Schema {
    columns: BTreeSet<(String, String)>,
    indexes: BTreeSet<(String, String)>,
}

impl Schema {
    /// Asks the engine's catalogue. Selecting a column is no test: SQLite reads an unknown name as a string.
    pub async fn inspect(database: &DatabaseConnection) -> Result<Self, DbErr> {
        let backend = database.get_database_backend();
        let catalogue = |view: &str, name: &str| {
            format!(
                "SELECT CAST(table_name AS CHAR), CAST({name} AS CHAR) FROM information_schema.{view} \
                 WHERE table_schema = DATABASE() AND table_name IN ({TABLES})"
            )
        };
        let (columns, indexes) = match backend {
            DbBackend::Sqlite => (
                format!(
                    "SELECT t.name, c.name FROM sqlite_master t, pragma_table_info(t.name) c WHERE t.name IN ({TABLES})"
                ),
                format!(
                    "SELECT tbl_name, name FROM sqlite_master WHERE type = 'index' AND tbl_name IN ({TABLES})"
                ),
            ),
            _ => (
                catalogue("columns", "column_name"),
                catalogue("statistics", "index_name"),
            ),
        };
        let pairs = async |sql: String| -> Result<BTreeSet<(String, String)>, DbErr> {
            let rows = database
                .query_all_raw(Statement::from_string(backend, sql))
                .await?;
            rows.iter()
                .map(|row| {
                    Ok((
                        row.try_get_by_index(0)?,
                        row.try_get_by_index::<String>(1)?.to_lowercase(),
                    ))
                })
                .collect()
        };
        Ok(Self {
            columns: pairs(columns).await?,
            indexes: pairs(indexes).await?,
        })
    }

    pub fn has_table(&self, table: &str) -> bool {
        self.columns.iter().any(|(own, _)| own == table)
    }

    pub fn has_column(&self, table: &str, column: &str) -> bool {
        self.columns
            .iter()
            .any(|own| own.0 == table && own.1 == column)
    }

    pub(crate) fn has_index(&self, table: &str, index: &str) -> bool {
        self.indexes
            .iter()
            .any(|own| own.0 == table && own.1 == index)
    }
}
