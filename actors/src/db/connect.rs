//! Opening connections to the game database, as the settings describe it.

use std::path::Path;
use std::time::Duration;

use sea_orm::sqlx::mysql::{MySqlConnectOptions, MySqlPoolOptions, MySqlSslMode};
use sea_orm::sqlx::sqlite::{SqliteConnectOptions, SqlitePoolOptions};
use sea_orm::sqlx::{Connection, MySqlConnection};
use sea_orm::{
    DatabaseConnection, DbErr, RuntimeErr, SqlxMySqlConnector, SqlxSqliteConnector, sqlx,
};
use tokio::time::timeout;

use super::OpenError;
use crate::settings::{Engine, SHARED_FILE, Settings, TlsMode};

pub const READERS: u32 = 3;
/// For a lock or a free connection. Nothing waits on a query but the task that tries it again, so
/// giving up early costs nothing.
const WAIT_TIMEOUT: Duration = Duration::from_secs(2);
/// SQLite's way of saying 512 KiB for each connection, a quarter of its default.
const SQLITE_CACHE_SIZE: &str = "-512";
/// A connection that we have thrown away may live on at the server, with a transaction that holds
/// rows of the game's. So the server is asked to end any of ours that is silent for 15 seconds. And
/// we wait for no lock so long that the query would time out first.
const MYSQL_SESSION: &str =
    "SET SESSION wait_timeout = 15, innodb_lock_wait_timeout = 10, lock_wait_timeout = 10";
/// The pool closes an idle connection within twice this time, which is before the server would.
const MYSQL_IDLE_TIMEOUT: Duration = Duration::from_secs(5);
const DEFAULT_MYSQL_PORT: &str = "3306";

pub async fn open_pool(
    settings: &Settings,
    connections: u32,
) -> Result<DatabaseConnection, OpenError> {
    if settings.shared.database_type == Engine::MySql {
        return log_in(settings, connections).await;
    }
    let path = settings.path(&settings.shared.sqlite_database_path);
    let metadata = tokio::fs::metadata(&path).await;
    if !metadata.is_ok_and(|metadata| metadata.is_file()) {
        return Err(OpenError::NoFile { path });
    }
    let opened = open_sqlite(&path, connections, |options| options).await;
    opened.map_err(|error| OpenError::explain(settings, error))
}

/// A stock DLU keeps the spaces around a password, and one with UGC support drops them. Either may
/// be the one that runs beside us.
async fn log_in(settings: &Settings, connections: u32) -> Result<DatabaseConnection, OpenError> {
    let open_with = async |password: &str| {
        let opened = open_mysql(mysql_options(settings, password)?, connections).await;
        opened.map_err(|error| OpenError::explain(settings, error))
    };
    let password = settings.shared.mysql_password.expose();
    if let Some(untrimmed) = settings.sources.untrimmed("mysql_password")
        && untrimmed != password
        && untrimmed.trim() == password
    {
        match open_with(untrimmed).await {
            Err(OpenError::LoginRefused { .. }) => {}
            other => return other,
        }
    }
    open_with(password).await
}

pub async fn open_sqlite(
    path: &Path,
    connections: u32,
    adjust: impl FnOnce(SqliteConnectOptions) -> SqliteConnectOptions,
) -> Result<DatabaseConnection, DbErr> {
    let options = SqliteConnectOptions::new()
        .filename(path)
        .busy_timeout(WAIT_TIMEOUT)
        // DLU never enforces foreign keys on SQLite, and its rows rely on that.
        .foreign_keys(false)
        .pragma("cache_size", SQLITE_CACHE_SIZE);
    let pool = SqlitePoolOptions::new()
        .max_connections(connections)
        // Whoever has the connection may be waiting for a lock.
        .acquire_timeout(2 * WAIT_TIMEOUT)
        .connect_with(adjust(options))
        .await
        .map_err(connection_error)?;
    Ok(SqlxSqliteConnector::from_sqlx_sqlite_pool(pool))
}

async fn open_mysql(
    options: MySqlConnectOptions,
    connections: u32,
) -> Result<DatabaseConnection, DbErr> {
    let pool = MySqlPoolOptions::new()
        .max_connections(connections)
        .acquire_timeout(WAIT_TIMEOUT)
        .idle_timeout(MYSQL_IDLE_TIMEOUT)
        .after_connect(|connection, _| Box::pin(set_up_session(connection)))
        .after_release(|connection, _| Box::pin(check_for_silence(connection)))
        .connect_with(options)
        .await
        .map_err(connection_error)?;
    Ok(SqlxMySqlConnector::from_sqlx_mysql_pool(pool))
}

async fn set_up_session(connection: &mut MySqlConnection) -> Result<(), sqlx::Error> {
    sqlx::query(MYSQL_SESSION).execute(connection).await?;
    Ok(())
}

/// When a query is given up, the pool would wait for the rest of its answer, for ever if the
/// connection has gone silent. An error here has it close the connection instead.
async fn check_for_silence(connection: &mut MySqlConnection) -> Result<bool, sqlx::Error> {
    let answer = timeout(WAIT_TIMEOUT, connection.ping()).await;
    answer.map_err(std::io::Error::from)??;
    Ok(true)
}

fn connection_error(error: sqlx::Error) -> DbErr {
    DbErr::Conn(RuntimeErr::SqlxError(error.into()))
}

fn mysql_options(settings: &Settings, password: &str) -> Result<MySqlConnectOptions, OpenError> {
    let shared = &settings.shared;
    let required = [
        ("mysql_host", &shared.mysql_host),
        ("mysql_database", &shared.mysql_database),
    ];
    for (setting, value) in required {
        if value.is_empty() {
            let ini_file = settings.sources.config_folder().join(SHARED_FILE);
            return Err(OpenError::EmptySetting { setting, ini_file });
        }
    }
    let ssl_mode = match settings.server.mysql_tls {
        TlsMode::Auto => MySqlSslMode::Preferred,
        TlsMode::On => MySqlSslMode::Required,
        TlsMode::Off => MySqlSslMode::Disabled,
    };
    let mut options = MySqlConnectOptions::new()
        .ssl_mode(ssl_mode)
        .username(&shared.mysql_username)
        .database(&shared.mysql_database);
    if !password.is_empty() {
        options = options.password(password);
    }
    with_address(options, &shared.mysql_host)
}

/// `mysql_host` is in any of the forms that DLU's own connector takes.
fn with_address(
    options: MySqlConnectOptions,
    mysql_host: &str,
) -> Result<MySqlConnectOptions, OpenError> {
    let bad_host = |problem| OpenError::BadHost {
        host: mysql_host.into(),
        problem,
    };
    let (scheme, address) = mysql_host.split_once("://").unwrap_or(("tcp", mysql_host));
    if scheme.eq_ignore_ascii_case("unix") {
        return Ok(options.socket(address));
    }
    if !scheme.eq_ignore_ascii_case("tcp") {
        return Err(bad_host("named pipes and other schemes are not supported"));
    }
    let address = address.split('/').next().unwrap_or_default();
    let (host, port) = match address.rsplit_once(':') {
        // The last colon of a bare IPv6 address does not begin a port.
        Some((host, port)) if !host.contains(':') || host.ends_with(']') => (host, port),
        _ => (address, DEFAULT_MYSQL_PORT),
    };
    let Ok(port) = port.parse() else {
        return Err(bad_host("the port is not a number"));
    };
    Ok(options.host(host.trim_matches(['[', ']'])).port(port))
}
