//! The tables of a stock DLU that we read, for the demo and the tests. We never create a real
//! game's database.

use sea_orm::{ConnectionTrait, DatabaseConnection, DbBackend, DbErr};

const CHARACTERS: &str = "CREATE TABLE charinfo (
    id BIGINT NOT NULL PRIMARY KEY,
    account_id INT NOT NULL,
    name VARCHAR(35) NOT NULL
)";

const MODELS_IN_SQLITE: &str = "CREATE TABLE ugc (
    id BIGINT NOT NULL PRIMARY KEY,
    account_id INT NOT NULL,
    character_id BIGINT NOT NULL,
    is_optimized INT NOT NULL DEFAULT 0,
    lxfml BLOB NOT NULL,
    bake_ao INT NOT NULL DEFAULT 0,
    filename TEXT NOT NULL DEFAULT ''
)";

const MODELS_IN_MYSQL: &str = "CREATE TABLE ugc (
    id BIGINT NOT NULL PRIMARY KEY,
    account_id INT NOT NULL,
    character_id BIGINT NOT NULL,
    is_optimized TINYINT(1) NOT NULL DEFAULT 0,
    lxfml MEDIUMBLOB NOT NULL,
    bake_ao TINYINT(1) NOT NULL DEFAULT 0,
    filename VARCHAR(255) NOT NULL DEFAULT ''
)";

const BUILDS: &str = "CREATE TABLE ugc_modular_build (
    ugc_id BIGINT NOT NULL PRIMARY KEY,
    character_id BIGINT NOT NULL,
    ldf_config VARCHAR(60) NOT NULL
)";

const SERVERS: &str = "CREATE TABLE servers (
    id INT NOT NULL PRIMARY KEY,
    name TEXT NOT NULL,
    ip TEXT NOT NULL,
    port INT NOT NULL,
    state INT NOT NULL DEFAULT 0,
    version INT NOT NULL DEFAULT 0,
    master_password TEXT
)";

pub async fn create_tables(database: &DatabaseConnection) -> Result<(), DbErr> {
    let models = match database.get_database_backend() {
        DbBackend::Sqlite => MODELS_IN_SQLITE,
        _ => MODELS_IN_MYSQL,
    };
    for statement in [CHARACTERS, models, BUILDS, SERVERS] {
        database.execute_unprepared(statement).await?;
    }
    Ok(())
}
