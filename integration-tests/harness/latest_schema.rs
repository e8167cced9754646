//! The columns and tables that DLU's later migrations add.

use sea_orm::DbBackend;

use super::database::Database;

const COST_COLUMNS: [&str; 3] = ["process_ms", "process_cpu_ms", "process_memory_kb"];
const SIZE_COLUMNS: [&str; 3] = ["brick_count", "triangle_count", "triangle_count_before"];

const BIG_NUMBER: &str = "BIGINT NOT NULL DEFAULT 0";
const FLAG: &str = "TINYINT NOT NULL DEFAULT 0";
const SHORT_TEXT: &str = "VARCHAR(64) NOT NULL DEFAULT ''";

impl Database {
    pub fn migrate_to_latest(&self) {
        self.add_the_servers_columns();
        self.add_late_columns();
        self.add_late_tables();
    }

    fn add_late_columns(&self) {
        let count = format!("{} DEFAULT 0", self.count_type());
        self.add_columns("ugc", &["process_after"], BIG_NUMBER);
        self.add_columns("ugc", &SIZE_COLUMNS, &count);
        self.add_columns("ugc", &COST_COLUMNS, &count);
        self.add_columns("ugc", &["priority", "queued"], FLAG);
        self.add_columns("ugc", &["process_options", "made_options"], SHORT_TEXT);
        self.add_columns("ugc_modular_build", &["combination_id"], BIG_NUMBER);
        self.add_columns("ugc_modular_build", &COST_COLUMNS, &count);
    }

    fn add_columns(&self, table: &str, columns: &[&str], definition: &str) {
        for column in columns {
            let sql = format!("ALTER TABLE {table} ADD COLUMN {column} {definition}");
            self.execute(&sql);
        }
    }

    fn add_late_tables(&self) {
        let count = self.count_type();
        let serial = self.serial_type();
        self.execute(&format!(
            "CREATE TABLE ugc_file_checksums (
                kind INT NOT NULL, storage_id BIGINT NOT NULL, file VARCHAR(32) NOT NULL,
                md5 CHAR(32) NOT NULL, size {count},
                PRIMARY KEY (kind, storage_id, file))"
        ));
        self.execute(&format!(
            "CREATE TABLE ugc_process_runs (
                id {serial}, ugc_id BIGINT NOT NULL, made_at BIGINT NOT NULL,
                options VARCHAR(64) NOT NULL,
                process_ms {count}, process_cpu_ms {count},
                hsr_ms {count}, ao_ms {count}, icon_ms {count},
                bricks {count}, triangles_before {count}, triangles {count})"
        ));
        self.execute(&format!(
            "CREATE TABLE ugc_icon_settings (
                target VARCHAR(191) PRIMARY KEY, params TEXT NOT NULL, updated_at {BIG_NUMBER})"
        ));
        self.execute(&format!(
            "CREATE TABLE server_config (
                file VARCHAR(64) NOT NULL, name VARCHAR(128) NOT NULL,
                file_value TEXT, web_value TEXT, description TEXT,
                file_source VARCHAR(8) NOT NULL DEFAULT '', web_wins {FLAG}, secret {FLAG},
                seen_at {BIG_NUMBER}, updated_by {SHORT_TEXT},
                PRIMARY KEY (file, name))"
        ));
    }

    fn count_type(&self) -> &'static str {
        match self.backend() {
            DbBackend::Sqlite => "INTEGER NOT NULL",
            _ => "INT UNSIGNED NOT NULL",
        }
    }

    fn serial_type(&self) -> &'static str {
        match self.backend() {
            DbBackend::Sqlite => "INTEGER PRIMARY KEY AUTOINCREMENT",
            _ => "BIGINT AUTO_INCREMENT PRIMARY KEY",
        }
    }
}
