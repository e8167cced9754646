//! A connection of the test's own to the game database.

use std::path::Path;
use std::time::Duration;

use sea_orm::{
    ConnectOptions, ConnectionTrait, DatabaseConnection, DbBackend, DbErr, QueryResult, Statement,
    Value,
};
use tokio::runtime::Runtime;

use super::mariadb::MariaDb;
use super::{wait_for, wait_until};

/// With every character that would break a URL.
const PASSWORD: &str = "p@ss/w#rd:secret";
const SQLITE_BUSY_TIMEOUT: Duration = Duration::from_secs(60);

pub struct Database {
    /// `None` only while it is being dropped.
    connection: Option<DatabaseConnection>,
    runtime: Runtime,
    url: String,
    /// Its lines in `sharedconfig.ini`.
    pub settings: String,
    mariadb: Option<MariaDb>,
}

/// Opening it.
impl Database {
    /// Opens `dlu.sqlite` in that folder, or creates it.
    pub fn sqlite(home: &Path) -> Self {
        let url = format!("sqlite://{}/dlu.sqlite?mode=rwc", home.display());
        let settings = "database_type=sqlite\nsqlite_database_path=dlu.sqlite\n";
        let database = Self::connect(&url, settings.to_owned(), None);
        database.execute("PRAGMA journal_mode = WAL");
        database
    }

    /// `None` if MariaDB is not installed.
    pub fn mariadb(home: &Path) -> Option<Self> {
        let engine = MariaDb::create(home.join("mariadb"))?;
        let port = engine.port;
        let url = format!("mysql://root@127.0.0.1:{port}/test?ssl-mode=disabled");
        let settings = format!(
            "mysql_host=tcp://127.0.0.1:{port}\n\
             mysql_database=test\n\
             mysql_username=dlu\n\
             mysql_password={PASSWORD}\n"
        );
        let database = Self::connect(&url, settings, Some(engine));
        database.execute(&format!(
            "GRANT ALL ON test.* TO 'dlu'@'localhost' IDENTIFIED BY '{PASSWORD}'"
        ));
        Some(database)
    }

    /// The same database, for a site whose folder is not `home`.
    pub fn seen_from_elsewhere(&self, home: &Path) -> Self {
        let file = home.join("dlu.sqlite");
        let settings = self.settings.replace("dlu.sqlite", file.to_str().unwrap());
        Self::connect(&self.url, settings, None)
    }

    fn connect(url: &str, settings: String, mariadb: Option<MariaDb>) -> Self {
        let runtime = tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .build()
            .unwrap();
        let mut options = ConnectOptions::new(url);
        // With one connection, a transaction or an attached file lasts from one call to the next.
        options.max_connections(1);
        options.map_sqlx_sqlite_opts(|options| options.busy_timeout(SQLITE_BUSY_TIMEOUT));
        let connection = wait_for("the database", || {
            let connecting = sea_orm::Database::connect(options.clone());
            runtime.block_on(connecting).ok()
        });
        Self {
            connection: Some(connection),
            runtime,
            url: url.to_owned(),
            settings,
            mariadb,
        }
    }

    pub fn create_stock_tables(&self) {
        let creating = ugc_migrations::stock::create_tables(self.connection());
        self.runtime.block_on(creating).unwrap();
    }

    pub fn create_property_tables(&self) {
        let creating = ugc_migrations::stock::create_property_tables(self.connection());
        self.runtime.block_on(creating).unwrap();
    }

    /// Adds the columns and tables that the server adds when it starts.
    pub fn add_the_servers_columns(&self) {
        let upgrading = ugc_migrations::upgrade(self.connection());
        self.runtime.block_on(upgrading).unwrap();
    }

    pub fn engine_port(&self) -> u16 {
        self.mariadb.as_ref().unwrap().port
    }

    /// Closes the connection to a SQLite file, lets `change` at the file, and opens it again.
    pub fn while_closed(&mut self, home: &Path, change: impl FnOnce()) {
        let connection = self.connection.take().unwrap();
        self.runtime.block_on(connection.close()).unwrap();
        change();
        *self = Self::sqlite(home);
    }

    pub fn stop_engine(&mut self) {
        self.mariadb.as_mut().unwrap().stop();
    }

    pub fn start_engine(&mut self) {
        self.start_engine_with(&[]);
    }

    pub fn restart_engine_with(&mut self, options: &[String]) {
        self.stop_engine();
        self.start_engine_with(options);
    }

    fn start_engine_with(&mut self, options: &[String]) {
        self.mariadb.as_mut().unwrap().start_again(options);
        wait_until("MariaDB", || {
            self.runtime.block_on(self.connection().ping()).is_ok()
        });
    }

    pub(super) fn backend(&self) -> DbBackend {
        self.connection().get_database_backend()
    }

    fn connection(&self) -> &DatabaseConnection {
        self.connection.as_ref().unwrap()
    }
}

/// Plain SQL. A parameter `from` is all that follows the word `FROM`.
impl Database {
    #[track_caller]
    pub fn execute(&self, sql: &str) {
        let executing = self.connection().execute_unprepared(sql);
        self.runtime.block_on(executing).unwrap();
    }

    #[track_caller]
    pub fn execute_with(&self, sql: &str, values: impl IntoIterator<Item = Value>) {
        let statement = Statement::from_sql_and_values(self.backend(), sql, values);
        let executing = self.connection().execute_raw(statement);
        self.runtime.block_on(executing).unwrap();
    }

    pub(super) fn query(&self, sql: &str) -> Result<Vec<QueryResult>, DbErr> {
        let statement = Statement::from_string(self.backend(), sql);
        let querying = self.connection().query_all_raw(statement);
        self.runtime.block_on(querying)
    }

    /// Each row's columns as text, so that both engines give the same. A null reads as `NULL`.
    pub fn try_select(&self, columns: &[&str], from: &str) -> Result<Vec<Vec<String>>, DbErr> {
        let casts: Vec<String> = columns
            .iter()
            .map(|column| format!("CAST({column} AS CHAR)"))
            .collect();
        let mut rows = Vec::new();
        for found in self.query(&format!("SELECT {} FROM {from}", casts.join(", ")))? {
            let mut row = Vec::new();
            for index in 0..columns.len() {
                let text: Option<String> = found.try_get_by_index(index).unwrap();
                row.push(text.unwrap_or("NULL".to_owned()));
            }
            rows.push(row);
        }
        Ok(rows)
    }

    #[track_caller]
    pub fn select_rows(&self, columns: &[&str], from: &str) -> Vec<Vec<String>> {
        self.try_select(columns, from).unwrap()
    }

    /// One column's text in each row.
    #[track_caller]
    pub fn select(&self, column: &str, from: &str) -> Vec<String> {
        self.select_rows(&[column], from).concat()
    }

    /// One column's text in the only row.
    #[track_caller]
    pub fn value(&self, column: &str, from: &str) -> String {
        let mut values = self.select(column, from);
        assert_eq!(values.len(), 1, "the rows of {from}");
        values.remove(0)
    }

    #[track_caller]
    pub fn count(&self, from: &str) -> u64 {
        self.value("COUNT(*)", from).parse().unwrap()
    }

    /// Checks columns of the only row, each given with its text.
    #[track_caller]
    pub fn assert_columns(&self, from: &str, expected: &[(&str, &str)]) {
        for (column, text) in expected {
            assert_eq!(self.value(column, from), *text, "{column} of {from}");
        }
    }
}

impl Drop for Database {
    fn drop(&mut self) {
        // The connection pool needs a runtime in which to close.
        let _context = self.runtime.enter();
        self.connection = None;
    }
}
