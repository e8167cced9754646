//! Which tables, columns and indexes exist.

use std::collections::{BTreeMap, BTreeSet};

use sea_orm::{ConnectionTrait, DatabaseConnection, DbBackend, DbErr, Statement};

/// The tables that we use, as an SQL list. The rest of DLU's schema may change without concerning
/// us.
const TABLES: &str = "'ugc', 'ugc_modular_build', 'ugc_file_checksums', 'ugc_icon_settings', \
                      'ugc_process_runs', 'ugc_server_leases', 'ugc_server_redraws', 'servers', \
                      'server_config', 'charinfo', 'accounts', 'mail', 'properties', \
                      'properties_contents', 'ugc_server_weights', 'ugc_server_properties', \
                      'ugc_server_approvals', 'ugc_server_verdicts', 'ugc_server_blocks', \
                      'ugc_server_store', 'ugc_server_pointers', 'ugc_server_machines', \
                      'ugc_server_wants', 'zone_edit_locks', 'zone_editors', 'dashboard_api_keys', \
                      'audit_log', 'ugc_server_zone_locks', 'ugc_server_zone_editors', \
                      'ugc_server_api_keys', 'ugc_server_audit_log'";

/// Lower-case names of columns or of indexes, by table.
type NamesByTable = BTreeMap<String, BTreeSet<String>>;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Schema {
    columns: NamesByTable,
    indexes: NamesByTable,
    /// Differs after a restore, even one that brings the same tables back.
    generation: NamesByTable,
}

impl Schema {
    /// Asks the engine's catalogue. Selecting a column is no test, since SQLite reads an unknown
    /// name as a string.
    pub async fn inspect(database: &DatabaseConnection) -> Result<Self, DbErr> {
        let backend = database.get_database_backend();
        Ok(Self {
            columns: names_by_table(database, columns_query(backend)).await?,
            indexes: names_by_table(database, indexes_query(backend)).await?,
            generation: names_by_table(database, generation_query(backend)).await?,
        })
    }

    pub fn has_table(&self, table: &str) -> bool {
        self.columns.contains_key(table)
    }

    pub fn has_column(&self, table: &str, column: &str) -> bool {
        self.columns
            .get(table)
            .is_some_and(|columns| columns.contains(column))
    }

    pub(crate) fn has_index(&self, table: &str, index: &str) -> bool {
        self.indexes
            .get(table)
            .is_some_and(|indexes| indexes.contains(index))
    }
}

fn columns_query(backend: DbBackend) -> String {
    match backend {
        DbBackend::Sqlite => format!(
            "SELECT t.name, c.name FROM sqlite_master t, pragma_table_info(t.name) c \
             WHERE t.name IN ({TABLES})"
        ),
        _ => information_schema_query("columns", "column_name"),
    }
}

fn indexes_query(backend: DbBackend) -> String {
    match backend {
        DbBackend::Sqlite => format!(
            "SELECT tbl_name, name FROM sqlite_master \
             WHERE type = 'index' AND tbl_name IN ({TABLES})"
        ),
        _ => information_schema_query("statistics", "index_name"),
    }
}

fn generation_query(backend: DbBackend) -> String {
    match backend {
        DbBackend::Sqlite => {
            "SELECT 'all', CAST(schema_version AS TEXT) FROM pragma_schema_version".into()
        }
        _ => information_schema_query("tables", "COALESCE(create_time, 0)"),
    }
}

fn information_schema_query(view: &str, name_column: &str) -> String {
    format!(
        "SELECT CAST(table_name AS CHAR), CAST({name_column} AS CHAR) \
         FROM information_schema.{view} \
         WHERE table_schema = DATABASE() AND table_name IN ({TABLES})"
    )
}

/// `sql` selects a table's name and then a text about it, such as the name of a column.
async fn names_by_table(database: &DatabaseConnection, sql: String) -> Result<NamesByTable, DbErr> {
    let statement = Statement::from_string(database.get_database_backend(), sql);
    let mut names = NamesByTable::new();
    for row in database.query_all_raw(statement).await? {
        let table: String = row.try_get_by_index(0)?;
        let name: String = row.try_get_by_index(1)?;
        names.entry(table).or_default().insert(name.to_lowercase());
    }
    Ok(names)
}
