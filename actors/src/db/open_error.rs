//! Why the game database cannot be used: a wrong setting, or a server that is not up yet.

use std::io::ErrorKind;
use std::path::PathBuf;

use sea_orm::sqlx::error::DatabaseError;
use sea_orm::sqlx::mysql::MySqlDatabaseError;
use sea_orm::{DbErr, RuntimeErr, sqlx};

use crate::settings::{Engine, Settings, TlsMode};

/// SQLite's result codes for busy, locked, an I/O error and a full disk.
const SQLITE_PASSING_FAULTS: [u32; 4] = [5, 6, 10, 13];
/// The rest of an extended result code only gives detail.
const SQLITE_PRIMARY_CODE_MASK: u32 = 0xFF;
/// MySQL's errors for a wrong password, a host that may not connect, a login method that we lack, a
/// login method that the server lacks, a login that takes no password, an expired password and a
/// locked account.
const MYSQL_LOGIN_REFUSED: [u16; 7] = [1045, 1130, 1251, 1524, 1698, 1862, 4151];
/// The server takes only encrypted connections.
const MYSQL_DEMANDS_TLS: u16 = 3159;
/// sqlx has no error of its own for a login method that it lacks or has switched off, only a
/// protocol error with one of these words.
const LOGIN_PLUGIN_WORDS: [&str; 2] = ["authentication plugin", "cleartext_plugin"];
/// A database that the user may not use, and one that does not exist.
const MYSQL_NO_DATABASE: [u16; 2] = [1044, 1049];
/// A missing right on a table, on a column, and on the server.
const MYSQL_MISSING_RIGHT: [u16; 3] = [1142, 1143, 1227];
/// Too many connections, a shutdown, a lock that was not had in time, a deadlock, a server that is
/// read-only, a query or a connection that was killed, and an idle connection that was closed.
const MYSQL_PASSING_FAULTS: [u16; 8] = [1040, 1053, 1205, 1213, 1290, 1317, 1927, 4031];

/// MariaDB gives the same answer for this as for a wrong password.
const TLS_OFF_HINT: &str = ". If this user must use TLS, remove mysql_tls=off";

#[derive(Clone, Debug, thiserror::Error)]
pub enum OpenError {
    #[error(
        "sqlite_database_path: there is no file {}. Correct the setting, or run DLU's master once \
         so that it creates the database",
        path.display()
    )]
    NoFile { path: PathBuf },

    #[error(
        "sqlite_database_path: cannot use {}: {message}. It must be DLU's database, and it and its \
         folder must be writable",
        path.display()
    )]
    UnusableFile { path: PathBuf, message: String },

    #[error(
        "{setting}: {name} has no table ugc. Name DLU's game database, and run its master once so \
         that it makes its tables. If a dump is being restored, start again when that is done"
    )]
    NotAGameDatabase { setting: &'static str, name: String },

    #[error(
        "{setting} is empty, and database_type is not sqlite. Set the mysql_* keys, or \
         database_type=sqlite, in {}",
        ini_file.display()
    )]
    EmptySetting {
        setting: &'static str,
        ini_file: PathBuf,
    },

    #[error(
        "mysql_host = {host:?}: {problem}; expected host, host:port, tcp://host:port or unix://path"
    )]
    BadHost { host: String, problem: &'static str },

    #[error(
        "mysql_username and mysql_password: {host} refused the login of {user:?}: {message}. Use \
         the login that DLU itself has in sharedconfig.ini{}",
        if *is_tls_off { TLS_OFF_HINT } else { "" }
    )]
    LoginRefused {
        host: String,
        user: String,
        message: String,
        is_tls_off: bool,
    },

    #[error(
        "mysql_database: {host} has no database {database:?} that {user:?} may use: {message}. \
         Name the one that DLU itself uses"
    )]
    NoDatabase {
        host: String,
        database: String,
        user: String,
        message: String,
    },

    #[error(
        "mysql_username: {user:?} lacks a right ({message}). Grant SELECT, INSERT, UPDATE, DELETE, \
         CREATE, ALTER and INDEX"
    )]
    MissingRight { user: String, message: String },

    #[error(
        "mysql_username: {host} wants {user:?} to log in by a method that this server lacks \
         ({message}). Give the user the plugin mysql_native_password or caching_sha2_password, or \
         name another such user in ugcconfig.ini"
    )]
    UnknownLoginMethod {
        host: String,
        user: String,
        message: String,
    },

    #[error(
        "mysql_tls: no encrypted connection to {host} is possible ({message}). Set mysql_tls=off to \
         do without, or give that server an X.509 version 3 certificate and TLS 1.2 or later"
    )]
    TlsFailed { host: String, message: String },

    #[error("mysql_tls: {host} takes only encrypted connections ({message}). Set mysql_tls=on")]
    TlsDemanded { host: String, message: String },

    #[error("the database does not answer: {0}")]
    FileSilent(DbErr),

    #[error("{} is not available: {message}", path.display())]
    FileBusy { path: PathBuf, message: String },

    #[error("mysql_host = {host:?} cannot be reached ({error}); check that the server runs there")]
    HostUnreachable { host: String, error: DbErr },

    #[error("mysql_host = {host:?} is not ready: {message}")]
    HostNotReady { host: String, message: String },
}

impl OpenError {
    /// Whether waiting may help. If not, only the operator can mend it.
    pub fn may_pass(&self) -> bool {
        matches!(
            self,
            Self::FileSilent(_)
                | Self::FileBusy { .. }
                | Self::HostUnreachable { .. }
                | Self::HostNotReady { .. }
        )
    }

    /// The setting that the operator should look at.
    pub fn setting(&self) -> &'static str {
        match self {
            Self::NotAGameDatabase { setting, .. } | Self::EmptySetting { setting, .. } => setting,
            Self::NoFile { .. }
            | Self::UnusableFile { .. }
            | Self::FileSilent(_)
            | Self::FileBusy { .. } => "sqlite_database_path",
            Self::BadHost { .. } | Self::HostUnreachable { .. } | Self::HostNotReady { .. } => {
                "mysql_host"
            }
            Self::LoginRefused { .. }
            | Self::UnknownLoginMethod { .. }
            | Self::MissingRight { .. } => "mysql_username",
            Self::TlsFailed { .. } | Self::TlsDemanded { .. } => "mysql_tls",
            Self::NoDatabase { .. } => "mysql_database",
        }
    }

    /// Whether the message itself begins with [`OpenError::setting`].
    pub fn names_its_setting(&self) -> bool {
        !matches!(self, Self::FileSilent(_) | Self::FileBusy { .. })
    }

    /// Finds the setting behind an error that came before the first successful use of the database.
    pub fn explain(settings: &Settings, error: DbErr) -> Self {
        let Some(reported) = reported_by_engine(&error) else {
            return match settings.shared.database_type {
                Engine::Sqlite => Self::FileSilent(error),
                Engine::MySql => Self::explain_failed_handshake(settings, error),
            };
        };
        match reported.try_downcast_ref::<MySqlDatabaseError>() {
            Some(reported) => Self::explain_mysql(settings, reported),
            None => Self::explain_sqlite(settings, reported),
        }
    }

    fn explain_failed_handshake(settings: &Settings, error: DbErr) -> Self {
        let host = settings.shared.mysql_host.clone();
        let names_plugin = |text: &str| LOGIN_PLUGIN_WORDS.iter().any(|words| text.contains(words));
        match from_driver(&error) {
            Some(sqlx::Error::Tls(cause)) => Self::TlsFailed {
                host,
                message: cause.to_string(),
            },
            // So rustls passes on its refusals. A lost connection is of another kind.
            Some(sqlx::Error::Io(cause)) if cause.kind() == ErrorKind::InvalidData => {
                let message = cause.to_string();
                Self::TlsFailed { host, message }
            }
            Some(sqlx::Error::Protocol(message)) if names_plugin(message) => {
                Self::UnknownLoginMethod {
                    host,
                    user: settings.shared.mysql_username.clone(),
                    message: message.clone(),
                }
            }
            _ => Self::HostUnreachable { host, error },
        }
    }

    fn explain_sqlite(settings: &Settings, reported: &dyn DatabaseError) -> Self {
        let path = settings.path(&settings.shared.sqlite_database_path);
        let message = reported.message().to_owned();
        if may_pass_in_sqlite(reported) {
            Self::FileBusy { path, message }
        } else {
            Self::UnusableFile { path, message }
        }
    }

    fn explain_mysql(settings: &Settings, reported: &MySqlDatabaseError) -> Self {
        let host = settings.shared.mysql_host.clone();
        let user = settings.shared.mysql_username.clone();
        let message = reported.message().to_owned();
        let number = reported.number();
        if MYSQL_LOGIN_REFUSED.contains(&number) {
            Self::LoginRefused {
                host,
                user,
                message,
                is_tls_off: settings.server.mysql_tls == TlsMode::Off,
            }
        } else if MYSQL_NO_DATABASE.contains(&number) {
            Self::NoDatabase {
                host,
                database: settings.shared.mysql_database.clone(),
                user,
                message,
            }
        } else if MYSQL_MISSING_RIGHT.contains(&number) {
            Self::MissingRight { user, message }
        } else if number == MYSQL_DEMANDS_TLS {
            Self::TlsDemanded { host, message }
        } else {
            Self::HostNotReady { host, message }
        }
    }

    pub(super) fn not_a_game_database(settings: &Settings) -> Self {
        match settings.shared.database_type {
            Engine::Sqlite => {
                let path = settings.path(&settings.shared.sqlite_database_path);
                Self::NotAGameDatabase {
                    setting: "sqlite_database_path",
                    name: path.display().to_string(),
                }
            }
            Engine::MySql => Self::NotAGameDatabase {
                setting: "mysql_database",
                name: settings.shared.mysql_database.clone(),
            },
        }
    }
}

/// Whether the same query would fail again, because its table is not as we expect.
pub fn is_lasting(error: &DbErr) -> bool {
    let Some(reported) = reported_by_engine(error) else {
        return is_undecodable(error);
    };
    match reported.try_downcast_ref::<MySqlDatabaseError>() {
        Some(reported) => !MYSQL_PASSING_FAULTS.contains(&reported.number()),
        None => !may_pass_in_sqlite(reported),
    }
}

/// Whether MySQL has refused a text, because its column's character set lacks some of it.
pub fn is_unstorable_text(error: &DbErr) -> bool {
    const INCORRECT_STRING_VALUE: u16 = 1366;
    let reported = reported_by_engine(error).and_then(|reported| reported.try_downcast_ref());
    reported
        .is_some_and(|reported: &MySqlDatabaseError| reported.number() == INCORRECT_STRING_VALUE)
}

fn is_undecodable(error: &DbErr) -> bool {
    match error {
        DbErr::Type(_) | DbErr::TryIntoErr { .. } => true,
        DbErr::Query(RuntimeErr::SqlxError(error)) => {
            matches!(**error, sqlx::Error::ColumnDecode { .. })
        }
        _ => false,
    }
}

fn may_pass_in_sqlite(reported: &dyn DatabaseError) -> bool {
    let code = reported.code().and_then(|code| code.parse::<u32>().ok());
    code.is_some_and(|code| SQLITE_PASSING_FAULTS.contains(&(code & SQLITE_PRIMARY_CODE_MASK)))
}

/// `None` if the engine itself was never reached.
fn reported_by_engine(error: &DbErr) -> Option<&(dyn DatabaseError + 'static)> {
    from_driver(error)?.as_database_error()
}

fn from_driver(error: &DbErr) -> Option<&sqlx::Error> {
    match error {
        DbErr::Conn(RuntimeErr::SqlxError(error))
        | DbErr::Exec(RuntimeErr::SqlxError(error))
        | DbErr::Query(RuntimeErr::SqlxError(error)) => Some(error),
        _ => None,
    }
}
