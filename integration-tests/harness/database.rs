//! The game database, from the side of DLU and its dashboard.

use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use sea_orm::{ConnectOptions, ConnectionTrait, DatabaseConnection, DbBackend, Statement, Value};
use tokio::runtime::Runtime;

use super::{find_program, free_port, wait_for, wait_until};
use crate::requirements::or_skip;

/// With every character that would break a URL.
const PASSWORD: &str = "p@ss/w#rd:secret";

pub struct Database {
    connection: Option<DatabaseConnection>,
    runtime: Runtime,
    /// Its lines in `sharedconfig.ini`.
    pub settings: String,
    mariadb: Option<MariaDb>,
}

struct MariaDb {
    folder: PathBuf,
    port: u16,
    process: Child,
}

impl MariaDb {
    const OPTIONS: [&str; 4] = [
        "--innodb-log-file-size=8M",
        "--innodb-buffer-pool-size=32M",
        "--innodb-flush-log-at-trx-commit=2",
        "--innodb-use-native-aio=0",
    ];

    fn command(program: &str, folder: &Path) -> Command {
        let mut command = Command::new(find_program(program).unwrap());
        command
            .arg("--no-defaults")
            .arg(format!("--datadir={}", folder.display()))
            .args(Self::OPTIONS)
            .stdout(Stdio::null())
            .stderr(Stdio::null());
        command.args(
            rustix::process::geteuid()
                .is_root()
                .then_some("--user=root"),
        );
        command
    }

    fn spawn(folder: &Path, port: u16) -> Child {
        Self::command("mariadbd", folder)
            .args([
                "--bind-address=127.0.0.1",
                &format!("--port={port}"),
                "--socket=socket",
            ])
            .spawn()
            .unwrap()
    }
}

impl Database {
    fn connect(url: &str, settings: String, mariadb: Option<MariaDb>) -> Self {
        let runtime = tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .build()
            .unwrap();
        let mut options = ConnectOptions::new(url);
        options.max_connections(1).map_sqlx_sqlite_opts(|options| {
            options.busy_timeout(std::time::Duration::from_secs(60))
        });
        let mut database = Self {
            connection: None,
            runtime,
            settings,
            mariadb,
        };
        database.connection = Some(wait_for("the database", || {
            database
                .runtime
                .block_on(sea_orm::Database::connect(options.clone()))
                .ok()
        }));
        database
    }

    pub fn sqlite(home: &Path) -> Self {
        Self::open_sqlite(home).with_stock_tables()
    }

    pub fn open_sqlite(home: &Path) -> Self {
        let database = Self::connect(
            &format!("sqlite://{}/dlu.sqlite?mode=rwc", home.display()),
            "database_type=sqlite\nsqlite_database_path=dlu.sqlite\n".into(),
            None,
        );
        database.execute("PRAGMA journal_mode = WAL");
        database
    }

    pub fn mariadb(home: &Path) -> Option<Self> {
        or_skip(
            find_program("mariadbd").and(find_program("mariadb-install-db")),
            "mariadbd and mariadb-install-db",
        )?;
        let (folder, port) = (home.join("mariadb"), free_port());
        assert!(
            MariaDb::command("mariadb-install-db", &folder)
                .arg("--auth-root-authentication-method=normal")
                .status()
                .unwrap()
                .success()
        );
        let settings = format!(
            "mysql_host=tcp://127.0.0.1:{port}\nmysql_database=test\nmysql_username=dlu\nmysql_password={PASSWORD}\n"
        );
        let database = Self::connect(
            &format!("mysql://root@127.0.0.1:{port}/test"),
            settings,
            Some(MariaDb {
                process: MariaDb::spawn(&folder, port),
                folder,
                port,
            }),
        );
        database.execute(&format!(
            "GRANT ALL ON test.* TO 'dlu'@'localhost' IDENTIFIED BY '{PASSWORD}'"
        ));
        Some(database.with_stock_tables())
    }

    fn with_stock_tables(self) -> Self {
        self.runtime
            .block_on(ugc_migrations::stock::create_tables(self.connection()))
            .unwrap();
        self
    }

    fn connection(&self) -> &DatabaseConnection {
        self.connection.as_ref().unwrap()
    }

    pub fn stop_engine(&mut self) {
        let process = &mut self.mariadb.as_mut().unwrap().process;
        rustix::process::kill_process(
            rustix::process::Pid::from_child(process),
            rustix::process::Signal::TERM,
        )
        .unwrap();
        process.wait().unwrap();
    }

    pub fn start_engine(&mut self) {
        let engine = self.mariadb.as_mut().unwrap();
        engine.process = MariaDb::spawn(&engine.folder, engine.port);
        wait_until("MariaDB", || {
            self.runtime.block_on(self.connection().ping()).is_ok()
        });
    }

    #[track_caller]
    pub fn execute(&self, sql: &str) {
        self.runtime
            .block_on(self.connection().execute_unprepared(sql))
            .unwrap();
    }

    pub fn execute_with(&self, sql: &str, values: impl IntoIterator<Item = Value>) {
        let statement =
            Statement::from_sql_and_values(self.connection().get_database_backend(), sql, values);
        self.runtime
            .block_on(self.connection().execute_raw(statement))
            .unwrap();
    }

    /// Each row as its columns' text with bars between; `None` if the query fails.
    pub fn try_select(&self, columns: &str, rest: &str) -> Option<Vec<String>> {
        let cast: Vec<String> = columns
            .split(", ")
            .map(|column| format!("CAST({column} AS CHAR)"))
            .collect();
        let statement = Statement::from_string(
            self.connection().get_database_backend(),
            format!("SELECT {} FROM {rest}", cast.join(", ")),
        );
        let text = |row: &sea_orm::QueryResult, index| {
            row.try_get_by_index::<Option<String>>(index)
                .unwrap()
                .unwrap_or("NULL".into())
        };
        let rows = self
            .runtime
            .block_on(self.connection().query_all_raw(statement))
            .ok()?;
        Some(
            rows.iter()
                .map(|row| {
                    (0..cast.len())
                        .map(|index| text(row, index))
                        .collect::<Vec<_>>()
                        .join("|")
                })
                .collect(),
        )
    }

    #[track_caller]
    pub fn select(&self, columns: &str, rest: &str) -> Vec<String> {
        self.try_select(columns, rest).unwrap()
    }

    pub fn add_model(&self, id: i64, lxfml: &[u8]) {
        self.execute_with(
            "INSERT INTO ugc (id, account_id, character_id, lxfml) VALUES (?, 1, 7, ?)",
            [id.into(), lxfml.to_vec().into()],
        );
    }

    pub fn lxfml(&self, id: i64) -> Vec<u8> {
        let sql = format!("SELECT lxfml FROM ugc WHERE id = {id}");
        let statement = Statement::from_string(self.connection().get_database_backend(), sql);
        let query = self.connection().query_one_raw(statement);
        let row = self.runtime.block_on(query).unwrap().unwrap();
        row.try_get_by_index(0).unwrap()
    }

    pub fn rewrite(&self, id: i64, lxfml: &[u8]) {
        self.execute_with(
            "UPDATE ugc SET lxfml = ? WHERE id = ?",
            [lxfml.to_vec().into(), id.into()],
        );
    }

    pub fn add_build(&self, id: i64, modules: &str) {
        self.execute_with(
            "INSERT INTO ugc_modular_build (ugc_id, character_id, ldf_config) VALUES (?, 7, ?)",
            [id.into(), modules.into()],
        );
    }

    pub fn set_master(&self, port: u16, password: &str) {
        self.execute_with(
            "REPLACE INTO servers (id, name, ip, port, master_password) VALUES (1, 'master', 'localhost', ?, ?)",
            [i32::from(port).into(), password.into()],
        );
    }

    /// As the dashboard's "make again" does.
    pub fn reset(&self, id: i64) {
        self.execute(&format!(
            "UPDATE ugc SET is_optimized = 0, process_attempts = 0, process_error = '' WHERE id = {id}"
        ));
    }

    /// State, attempts and error of a model or a build.
    pub fn row(&self, id: i64) -> String {
        let of = |rest: String| {
            self.try_select("is_optimized, process_attempts, process_error", &rest)?
                .pop()
        };
        of(format!("ugc WHERE id = {id}"))
            .or_else(|| of(format!("ugc_modular_build WHERE ugc_id = {id}")))
            .unwrap_or_default()
    }

    /// Waits until no row is pending and no lease is held.
    #[track_caller]
    pub fn settle(&self) {
        let is_empty = |rest: &str| {
            self.try_select("COUNT(*)", rest)
                .is_some_and(|count| count == ["0"])
        };
        wait_until("the queue to empty", || {
            [
                "ugc WHERE is_optimized = 0",
                "ugc_modular_build WHERE is_optimized = 0",
                "ugc_server_leases",
            ]
            .into_iter()
            .all(is_empty)
        });
    }

    /// DLU's later columns and tables, after the ones that we add ourselves.
    pub fn migrate_to_latest(&self) {
        self.runtime
            .block_on(ugc_migrations::upgrade(self.connection()))
            .unwrap();
        let (count, serial) = match self.connection().get_database_backend() {
            DbBackend::Sqlite => ("INTEGER NOT NULL", "INTEGER PRIMARY KEY AUTOINCREMENT"),
            _ => ("INT UNSIGNED NOT NULL", "BIGINT AUTO_INCREMENT PRIMARY KEY"),
        };
        let counts = format!("{count} DEFAULT 0");
        for (table, columns, kind) in [
            ("ugc", "process_after", "BIGINT NOT NULL DEFAULT 0"),
            (
                "ugc",
                "brick_count triangle_count process_ms process_cpu_ms process_memory_kb triangle_count_before",
                &counts,
            ),
            ("ugc", "priority queued", "TINYINT NOT NULL DEFAULT 0"),
            (
                "ugc",
                "process_options made_options",
                "VARCHAR(64) NOT NULL DEFAULT ''",
            ),
            (
                "ugc_modular_build",
                "combination_id",
                "BIGINT NOT NULL DEFAULT 0",
            ),
            (
                "ugc_modular_build",
                "process_ms process_cpu_ms process_memory_kb",
                &counts,
            ),
        ] {
            columns.split(' ').for_each(|column| {
                self.execute(&format!("ALTER TABLE {table} ADD COLUMN {column} {kind}"))
            });
        }
        let figures =
            "process_ms process_cpu_ms hsr_ms ao_ms icon_ms bricks triangles_before triangles"
                .replace(' ', &format!(" {count}, "));
        for table in [
            format!("ugc_file_checksums (kind INT NOT NULL, storage_id BIGINT NOT NULL, file VARCHAR(32) NOT NULL, md5 CHAR(32) NOT NULL, size {count}, PRIMARY KEY (kind, storage_id, file))"),
            format!("ugc_process_runs (id {serial}, ugc_id BIGINT NOT NULL, made_at BIGINT NOT NULL, options VARCHAR(64) NOT NULL, {figures} {count})"),
            "ugc_icon_settings (target VARCHAR(191) PRIMARY KEY, params TEXT NOT NULL, updated_at BIGINT NOT NULL DEFAULT 0)".into(),
            "server_config (file VARCHAR(64) NOT NULL, name VARCHAR(128) NOT NULL, file_value TEXT, web_value TEXT, description TEXT, \
             file_source VARCHAR(8) NOT NULL DEFAULT '', web_wins TINYINT NOT NULL DEFAULT 0, secret TINYINT NOT NULL DEFAULT 0, \
             seen_at BIGINT NOT NULL DEFAULT 0, updated_by VARCHAR(64) NOT NULL DEFAULT '', PRIMARY KEY (file, name))".into(),
        ] {
            self.execute(&format!("CREATE TABLE {table}"));
        }
    }
}

impl Drop for Database {
    fn drop(&mut self) {
        let _context = self.runtime.enter();
        self.connection = None;
        if let Some(engine) = &mut self.mariadb {
            engine
                .process
                .kill()
                .and_then(|()| engine.process.wait())
                .unwrap();
        }
    }
}
