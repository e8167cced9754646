//! What we add to DLU's database. Each step is skipped where its result exists, so any schema level
//! can be upgraded.

use sea_orm::{ConnectionTrait, DatabaseConnection, DbBackend, DbErr, EntityTrait};

use crate::Schema;
use crate::entities::{
    approval, block, lease, machine, pointer, property_sum, redraw, store, verdict, want, weight,
};

const MODELS: &str = "ugc";
const BUILDS: &str = "ugc_modular_build";

struct NewColumn {
    tables: &'static [&'static str],
    name: &'static str,
    mysql_type: &'static str,
    sqlite_type: &'static str,
    default: &'static str,
}

/// These are exactly DLU's later definitions, so that its own migration finds them in place.
const COLUMNS: [NewColumn; 4] = [
    NewColumn {
        tables: &[BUILDS],
        name: "is_optimized",
        mysql_type: "INT",
        sqlite_type: "INTEGER",
        default: "0",
    },
    NewColumn {
        tables: &[MODELS, BUILDS],
        name: "processed_at",
        mysql_type: "BIGINT",
        sqlite_type: "BIGINT",
        default: "0",
    },
    NewColumn {
        tables: &[MODELS, BUILDS],
        name: "process_attempts",
        mysql_type: "INT",
        sqlite_type: "INTEGER",
        default: "0",
    },
    NewColumn {
        tables: &[MODELS, BUILDS],
        name: "process_error",
        mysql_type: "VARCHAR(1024)",
        sqlite_type: "TEXT",
        default: "''",
    },
];

struct NewIndex {
    table: &'static str,
    name: &'static str,
    columns: &'static [&'static str],
}

/// The first two are DLU's. Ours let a poll read the head of the queue without sorting the backlog,
/// and look past one owner's rows without reading them. Each is made once its columns exist.
const INDEXES: [NewIndex; 8] = [
    NewIndex {
        table: MODELS,
        name: "ugc_is_optimized",
        columns: &["is_optimized"],
    },
    NewIndex {
        table: BUILDS,
        name: "ugc_modular_build_is_optimized",
        columns: &["is_optimized"],
    },
    NewIndex {
        table: MODELS,
        name: "ugc_server_queue",
        columns: &["is_optimized", "process_attempts", "id"],
    },
    NewIndex {
        table: MODELS,
        name: "ugc_server_owners",
        columns: &["is_optimized", "process_attempts", "id", "character_id"],
    },
    NewIndex {
        table: MODELS,
        name: "ugc_server_state",
        columns: &["is_optimized", "id"],
    },
    NewIndex {
        table: MODELS,
        name: "ugc_server_priority",
        columns: &["is_optimized", "priority"],
    },
    NewIndex {
        table: MODELS,
        name: "ugc_server_queued",
        columns: &["is_optimized", "queued", "process_attempts", "id"],
    },
    NewIndex {
        table: BUILDS,
        name: "ugc_server_build_queue",
        columns: &["is_optimized", "process_attempts", "ugc_id"],
    },
];

/// Adds what is missing, and returns the schema as it then is.
pub async fn upgrade(database: &DatabaseConnection) -> Result<Schema, DbErr> {
    take_steps(database, next_step).await
}

/// The same for the tables that only a server with an object store uses.
pub async fn upgrade_for_store(database: &DatabaseConnection) -> Result<Schema, DbErr> {
    take_steps(database, next_step_for_store).await
}

pub(crate) async fn take_steps(
    database: &DatabaseConnection,
    next_step: fn(&Schema, DbBackend) -> Option<String>,
) -> Result<Schema, DbErr> {
    let backend = database.get_database_backend();
    let mut schema = Schema::inspect(database).await?;
    while let Some(step) = next_step(&schema, backend) {
        let result = database.execute_unprepared(&step).await;
        schema = Schema::inspect(database).await?;

        // A failure does not matter if another server, or DLU itself, got there first.
        let is_still_missing = next_step(&schema, backend).as_ref() == Some(&step);
        if is_still_missing {
            result?;
            let complaint = format!("the statement had no effect: {step}");
            return Err(DbErr::Custom(complaint));
        }
    }
    Ok(schema)
}

/// Whether the columns and the table that the queue needs are there. It works without the indexes,
/// and without our other tables.
pub fn is_usable(schema: &Schema, backend: DbBackend) -> bool {
    add_missing_column(schema, backend).is_none()
        && create_missing_table(schema, backend, lease::Entity).is_none()
}

/// The statement that adds the first thing which is missing.
fn next_step(schema: &Schema, backend: DbBackend) -> Option<String> {
    if !schema.has_table(MODELS) {
        return None;
    }
    add_missing_column(schema, backend)
        .or_else(|| create_missing_index(schema))
        .or_else(|| create_first_missing_table(schema, backend))
}

fn next_step_for_store(schema: &Schema, backend: DbBackend) -> Option<String> {
    create_missing_table(schema, backend, store::Entity)
        .or_else(|| create_missing_table(schema, backend, pointer::Entity))
        .or_else(|| create_missing_table(schema, backend, machine::Entity))
        .or_else(|| create_missing_table(schema, backend, want::Entity))
}

pub fn has_tables_for_store(schema: &Schema, backend: DbBackend) -> bool {
    next_step_for_store(schema, backend).is_none()
}

pub fn has_all_our_tables(schema: &Schema, backend: DbBackend) -> bool {
    create_first_missing_table(schema, backend).is_none()
}

fn create_first_missing_table(schema: &Schema, backend: DbBackend) -> Option<String> {
    create_missing_table(schema, backend, lease::Entity)
        .or_else(|| create_missing_table(schema, backend, redraw::Entity))
        .or_else(|| create_missing_table(schema, backend, weight::Entity))
        .or_else(|| create_missing_table(schema, backend, block::Entity))
        .or_else(|| create_missing_table(schema, backend, property_sum::Entity))
        .or_else(|| create_missing_table(schema, backend, approval::Entity))
        .or_else(|| create_missing_table(schema, backend, verdict::Entity))
}

fn add_missing_column(schema: &Schema, backend: DbBackend) -> Option<String> {
    for column in &COLUMNS {
        let NewColumn { name, default, .. } = column;
        let column_type = match backend {
            DbBackend::Sqlite => column.sqlite_type,
            _ => column.mysql_type,
        };
        for table in column.tables {
            if schema.has_table(table) && !schema.has_column(table, name) {
                return Some(format!(
                    "ALTER TABLE {table} ADD COLUMN {name} {column_type} NOT NULL DEFAULT {default}"
                ));
            }
        }
    }
    None
}

fn create_missing_index(schema: &Schema) -> Option<String> {
    for index in &INDEXES {
        let NewIndex { table, name, .. } = index;
        let has_column = |column: &&str| schema.has_column(table, column);
        if index.columns.iter().all(has_column) && !schema.has_index(table, name) {
            let columns = index.columns.join(", ");
            return Some(format!("CREATE INDEX {name} ON {table} ({columns})"));
        }
    }
    None
}

pub(crate) fn create_missing_table(
    schema: &Schema,
    backend: DbBackend,
    table: impl EntityTrait,
) -> Option<String> {
    if schema.has_table(table.table_name()) {
        return None;
    }
    let statement = sea_orm::Schema::new(backend).create_table_from_entity(table);
    Some(backend.build(&statement).sql)
}
