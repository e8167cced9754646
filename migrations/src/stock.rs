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

const ACCOUNTS: &str = "CREATE TABLE accounts (
    id INT NOT NULL PRIMARY KEY,
    name VARCHAR(35) NOT NULL,
    gm_level INT UNSIGNED NOT NULL DEFAULT 0,
    locked BOOLEAN NOT NULL DEFAULT 0,
    banned BOOLEAN NOT NULL DEFAULT 0
)";

const PROPERTIES: &str = "CREATE TABLE properties (
    id BIGINT NOT NULL PRIMARY KEY,
    owner_id BIGINT NOT NULL,
    clone_id BIGINT UNSIGNED,
    zone_id INT NOT NULL,
    name TEXT NOT NULL,
    description TEXT NOT NULL,
    privacy_option INT NOT NULL,
    mod_approved BOOLEAN NOT NULL DEFAULT 0,
    rejection_reason TEXT NOT NULL,
    last_updated BIGINT NOT NULL DEFAULT 0
)";

const CONTENTS: &str = "CREATE TABLE properties_contents (
    id BIGINT NOT NULL PRIMARY KEY,
    property_id BIGINT NOT NULL,
    ugc_id BIGINT,
    lot INT NOT NULL,
    x FLOAT NOT NULL,
    y FLOAT NOT NULL,
    z FLOAT NOT NULL,
    rx FLOAT NOT NULL,
    ry FLOAT NOT NULL,
    rz FLOAT NOT NULL,
    rw FLOAT NOT NULL
)";

const MAIL_WITHOUT_ID: &str = "
    sender_id BIGINT NOT NULL,
    sender_name VARCHAR(35) NOT NULL DEFAULT '',
    receiver_id BIGINT NOT NULL,
    receiver_name VARCHAR(35) NOT NULL,
    time_sent BIGINT UNSIGNED NOT NULL,
    subject TEXT NOT NULL,
    body TEXT NOT NULL";

/// Those that only properties need.
pub async fn create_property_tables(database: &DatabaseConnection) -> Result<(), DbErr> {
    let counted_id = match database.get_database_backend() {
        DbBackend::Sqlite => "id INTEGER PRIMARY KEY",
        _ => "id INT AUTO_INCREMENT PRIMARY KEY",
    };
    let mail = format!("CREATE TABLE mail ({counted_id}, {MAIL_WITHOUT_ID})");
    for statement in [ACCOUNTS, PROPERTIES, CONTENTS, &mail] {
        database.execute_unprepared(statement).await?;
    }
    Ok(())
}
