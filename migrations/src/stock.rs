//! The tables of a stock DLU that we read, for the demo and the tests. A real game's database is never created by us.

use sea_orm::{ConnectionTrait, DatabaseConnection, DbBackend, DbErr};

pub async fn create_tables(database: &DatabaseConnection) -> Result<(), DbErr> {
    let (flag, blob, text) = match database.get_database_backend() {
        DbBackend::Sqlite => ("INT", "BLOB", "TEXT"),
        _ => ("TINYINT(1)", "MEDIUMBLOB", "VARCHAR(255)"),
    };
    for table in [
        "charinfo (id BIGINT NOT NULL PRIMARY KEY, account_id INT NOT NULL, name VARCHAR(35) NOT NULL)",
        &format!(
            "ugc (id BIGINT NOT NULL PRIMARY KEY, account_id INT NOT NULL, character_id BIGINT NOT NULL, \
             is_optimized {flag} NOT NULL DEFAULT 0, lxfml {blob} NOT NULL, bake_ao {flag} NOT NULL DEFAULT 0, \
             filename {text} NOT NULL DEFAULT '')"
        ),
        "ugc_modular_build (ugc_id BIGINT NOT NULL PRIMARY KEY, character_id BIGINT NOT NULL, ldf_config VARCHAR(60) NOT NULL)",
        "servers (id INT NOT NULL PRIMARY KEY, name TEXT NOT NULL, ip TEXT NOT NULL, port INT NOT NULL, \
         state INT NOT NULL DEFAULT 0, version INT NOT NULL DEFAULT 0, master_password TEXT)",
    ] {
        database
            .execute_unprepared(&format!("CREATE TABLE {table}"))
            .await?;
    }
    Ok(())
}
