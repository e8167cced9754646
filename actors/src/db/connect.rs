//! Opening the game database, and telling a wrong setting from a server that is not up yet.

use std::path::Path;
use std::time::Duration;

use sea_orm::sqlx::mysql::{MySqlConnectOptions, MySqlDatabaseError, MySqlPoolOptions};
use sea_orm::sqlx::sqlite::{SqliteConnectOptions, SqlitePoolOptions};
use sea_orm::{
    DatabaseConnection, DbErr, RuntimeErr, SqlxMySqlConnector, SqlxSqliteConnector, sqlx,
};

use crate::settings::{Engine, Settings};

/// Nothing waits on a query but the task that tries it again, so giving up early costs nothing.
const PATIENCE: Duration = Duration::from_secs(2);
const READERS: u32 = 3;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum OpenError {
    /// Only the operator can mend it.
    #[error("{0}")]
    Misconfigured(String),
    #[error("{0}")]
    Unavailable(String),
}

pub async fn open_sqlite(
    path: &Path,
    connections: u32,
    adjust: impl FnOnce(SqliteConnectOptions) -> SqliteConnectOptions,
) -> Result<DatabaseConnection, DbErr> {
    // DLU never enforces foreign keys on SQLite, and its rows rely on that.
    let options = adjust(
        SqliteConnectOptions::new()
            .filename(path)
            .busy_timeout(PATIENCE)
            .foreign_keys(false)
            .pragma("cache_size", "-512"),
    );
    let pool = SqlitePoolOptions::new()
        .max_connections(connections)
        .acquire_timeout(2 * PATIENCE)
        .connect_with(options)
        .await;
    pool.map(SqlxSqliteConnector::from_sqlx_sqlite_pool)
        .map_err(connection_error)
}

/// Connections for reading, and one for writing: a write that waits for a lock then holds up no read.
pub async fn open(settings: &Settings) -> Result<[DatabaseConnection; 2], OpenError> {
    let shared = &settings.shared;
    if shared.database_type == Engine::Sqlite {
        let path = settings.path(&shared.sqlite_database_path);
        if !path.is_file() {
            return Err(OpenError::Misconfigured(format!(
                "sqlite_database_path: there is no file {}. Correct the setting, or run DLU's master once so that it creates the database",
                path.display()
            )));
        }
        let open = async |connections| {
            open_sqlite(&path, connections, |options| options)
                .await
                .map_err(|error| explain(settings, &error))
        };
        return Ok([open(READERS).await?, open(1).await?]);
    }
    let options = mysql_options(settings).map_err(OpenError::Misconfigured)?;
    let open = async |connections| {
        let pool = MySqlPoolOptions::new()
            .max_connections(connections)
            .acquire_timeout(PATIENCE)
            .connect_with(options.clone())
            .await;
        pool.map(SqlxMySqlConnector::from_sqlx_mysql_pool)
            .map_err(|error| explain(settings, &connection_error(error)))
    };
    Ok([open(READERS).await?, open(1).await?])
}

fn connection_error(error: sqlx::Error) -> DbErr {
    DbErr::Conn(RuntimeErr::SqlxError(error.into()))
}

fn mysql_options(settings: &Settings) -> Result<MySqlConnectOptions, String> {
    let shared = &settings.shared;
    if let Some(key) = [
        ("mysql_host", &shared.mysql_host),
        ("mysql_database", &shared.mysql_database),
    ]
    .into_iter()
    .find_map(|(key, value)| value.is_empty().then_some(key))
    {
        return Err(format!(
            "{key} is empty, and database_type is not sqlite. Set the mysql_* keys, or database_type=sqlite, in {}",
            settings
                .sources
                .config_folder()
                .join("sharedconfig.ini")
                .display()
        ));
    }
    let mut options = MySqlConnectOptions::new()
        .username(&shared.mysql_username)
        .database(&shared.mysql_database);
    if !shared.mysql_password.is_empty() {
        options = options.password(shared.mysql_password.expose());
    }
    let wrong = |problem: &str| {
        format!(
            "mysql_host = {:?}: {problem}; expected host, host:port, tcp://host:port or unix://path",
            shared.mysql_host
        )
    };
    let (scheme, address) = shared
        .mysql_host
        .split_once("://")
        .unwrap_or(("tcp", &shared.mysql_host));
    match scheme.to_ascii_lowercase().as_str() {
        "unix" => Ok(options.socket(address)),
        "tcp" => {
            let address = address.split('/').next().unwrap_or_default();
            // The colons of a bare IPv6 address are no port.
            let (host, port) = address
                .rsplit_once(':')
                .filter(|(host, _)| !host.contains(':') || host.ends_with(']'))
                .unwrap_or((address, "3306"));
            Ok(options.host(host.trim_matches(['[', ']'])).port(
                port.parse()
                    .map_err(|_| wrong("the port is not a number"))?,
            ))
        }
        _ => Err(wrong("named pipes and other schemes are not supported")),
    }
}

/// Names the setting behind an error that came before the first successful use of the database.
pub fn explain(settings: &Settings, error: &DbErr) -> OpenError {
    let shared = &settings.shared;
    let reported = match error {
        DbErr::Conn(RuntimeErr::SqlxError(error))
        | DbErr::Exec(RuntimeErr::SqlxError(error))
        | DbErr::Query(RuntimeErr::SqlxError(error)) => error.as_database_error(),
        _ => None,
    };
    let Some(reported) = reported else {
        return OpenError::Unavailable(match shared.database_type {
            Engine::Sqlite => format!("the database does not answer: {error}"),
            Engine::MySql => format!(
                "mysql_host = {:?} cannot be reached ({error}); check that the server runs there",
                shared.mysql_host
            ),
        });
    };
    let (message, host, user) = (
        reported.message(),
        &shared.mysql_host,
        &shared.mysql_username,
    );
    let Some(mysql) = reported.try_downcast_ref::<MySqlDatabaseError>() else {
        let path = settings.path(&shared.sqlite_database_path);
        // Busy, locked, an I/O error or a full disk.
        return match reported
            .code()
            .and_then(|code| code.parse::<u32>().ok())
            .map(|code| code & 0xFF)
        {
            Some(5 | 6 | 10 | 13) => {
                OpenError::Unavailable(format!("{} is not available: {message}", path.display()))
            }
            _ => OpenError::Misconfigured(format!(
                "sqlite_database_path: cannot use {}: {message}. It must be DLU's database, and it and its folder must be writable",
                path.display()
            )),
        };
    };
    OpenError::Misconfigured(match mysql.number() {
        1045 | 1130 | 1251 | 1698 | 1862 | 4151 => {
            format!(
                "mysql_username and mysql_password: {host} refused the login of {user:?}: {message}. Use the login that DLU itself has in sharedconfig.ini"
            )
        }
        1044 | 1049 => format!(
            "mysql_database: {host} has no database {:?} that {user:?} may use: {message}. Name the one that DLU itself uses",
            shared.mysql_database
        ),
        1142 | 1143 | 1227 => format!(
            "mysql_username: {user:?} lacks a right ({message}). Grant SELECT, INSERT, UPDATE, DELETE, CREATE, ALTER and INDEX"
        ),
        _ => {
            return OpenError::Unavailable(format!(
                "mysql_host = {host:?} is not ready: {message}"
            ));
        }
    })
}
