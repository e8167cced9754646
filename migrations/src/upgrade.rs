//! What we add to DLU's database. Each step is skipped where its result exists, so any level can be upgraded.

use sea_orm::{ConnectionTrait, DatabaseConnection, DbBackend, DbErr};

use crate::Schema;
use crate::entities::lease;

/// Table, column, and its type in MySQL and in SQLite. These are exactly DLU's later definitions, so that its own
/// migration finds them in place.
const COLUMNS: [(&str, &str, &str, &str); 7] = [
    ("ugc", "processed_at", "BIGINT", "BIGINT"),
    ("ugc", "process_attempts", "INT", "INTEGER"),
    ("ugc", "process_error", "VARCHAR(1024)", "TEXT"),
    ("ugc_modular_build", "is_optimized", "INT", "INTEGER"),
    ("ugc_modular_build", "processed_at", "BIGINT", "BIGINT"),
    ("ugc_modular_build", "process_attempts", "INT", "INTEGER"),
    (
        "ugc_modular_build",
        "process_error",
        "VARCHAR(1024)",
        "TEXT",
    ),
];

/// The first two are DLU's. Ours let a poll read the head of the queue without sorting the backlog; each is made once
/// its columns exist.
const INDEXES: [(&str, &str, &[&str]); 7] = [
    ("ugc", "ugc_is_optimized", &["is_optimized"]),
    (
        "ugc_modular_build",
        "ugc_modular_build_is_optimized",
        &["is_optimized"],
    ),
    (
        "ugc",
        "ugc_server_queue",
        &["is_optimized", "process_attempts", "id"],
    ),
    ("ugc", "ugc_server_state", &["is_optimized", "id"]),
    ("ugc", "ugc_server_priority", &["is_optimized", "priority"]),
    (
        "ugc",
        "ugc_server_queued",
        &["is_optimized", "queued", "process_attempts", "id"],
    ),
    (
        "ugc_modular_build",
        "ugc_server_build_queue",
        &["is_optimized", "process_attempts", "ugc_id"],
    ),
];

/// Adds what is missing, and returns the schema as it then is.
pub async fn upgrade(database: &DatabaseConnection) -> Result<Schema, DbErr> {
    let backend = database.get_database_backend();
    let mut schema = Schema::inspect(database).await?;
    let mut last_step = None;
    while let Some(step) = next_step(&schema, backend) {
        if last_step.replace(step.clone()).as_ref() == Some(&step) {
            return Err(DbErr::Custom(format!(
                "the statement had no effect: {step}"
            )));
        }
        let result = database.execute_unprepared(&step).await;
        schema = Schema::inspect(database).await?;
        // A failure is none if another server or DLU itself got there first.
        if next_step(&schema, backend) == Some(step) {
            result?;
        }
    }
    Ok(schema)
}

fn next_step(schema: &Schema, backend: DbBackend) -> Option<String> {
    if !schema.has_table("ugc") {
        return None;
    }
    if let Some((table, column, mysql, sqlite)) = COLUMNS
        .iter()
        .find(|(table, column, ..)| schema.has_table(table) && !schema.has_column(table, column))
    {
        let (kind, default) = (
            if backend == DbBackend::Sqlite {
                sqlite
            } else {
                mysql
            },
            if *column == "process_error" {
                "''"
            } else {
                "0"
            },
        );
        return Some(format!(
            "ALTER TABLE {table} ADD COLUMN {column} {kind} NOT NULL DEFAULT {default}"
        ));
    }
    let is_due = |(table, index, columns): &&(&str, &str, &[&str])| {
        !schema.has_index(table, index)
            && columns
                .iter()
                .all(|column| schema.has_column(table, column))
    };
    if let Some((table, index, columns)) = INDEXES.iter().find(is_due) {
        return Some(format!(
            "CREATE INDEX {index} ON {table} ({})",
            columns.join(", ")
        ));
    }
    (!schema.has_table("ugc_server_leases")).then(|| {
        backend
            .build(&sea_orm::Schema::new(backend).create_table_from_entity(lease::Entity))
            .sql
    })
}
