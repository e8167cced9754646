//! The server's own settings. Those of the mesh and the icon are declared in `ugc_core::settings`.

use std::net::{IpAddr, SocketAddr};

use ugc_core::settings::rules::{Flag, Number, Text, Whole};

use super::values::{
    Address, ENGINES, Endpoint, Hours, LINK_MODES, NetworkList, SecretText, TLS_MODES,
};
use super::{Engine, LinkMode, Networks, PauseHours, Secret, TlsMode};
use crate::platform::logging::LogOptions;

ugc_core::settings! {
    /// Those that only a restart changes.
    pub struct ServerSettings {
        port: u16 = "2008", Whole(0, 65535),
            "The TCP port that game clients and the dashboard connect to.";
        listen_ip: IpAddr = "0.0.0.0", Address,
            "The address to listen on. Players must be able to reach it.";
        max_connections_per_address: usize = "128", Whole(1, 1024),
            "How many connections and downloads one client may hold at once.";
        trusted_proxies: Networks = "", NetworkList,
            "Reverse proxies whose X-Forwarded-For says which client a request is from.";
        client_path: String = "/ugc", Text("a URL path"),
            "Where downloads are served; UGCSERVERDIR in the client's boot.cfg.";
        ugc_output_dir: String = "ugc", Text("a folder"),
            "Where the made files are kept.";
        ugc_max_storage_mb: u64 = "2048", Whole(0, 1_000_000_000),
            "MiB that the made files may take; those used longest ago go first. 0: no limit.";
        worker_threads: usize = "0", Whole(0, 64),
            "How many items are made at once. 0: half the cores.";
        poll_interval_ms: u64 = "2000", Whole(100, 600_000),
            "How often the database is asked for new work.";
        poll_batch: usize = "32", Whole(1, 1000),
            "How many waiting items one poll fetches.";
        max_attempts: i64 = "3", Whole(1, 100),
            "How often an item is tried before it counts as failed.";
        mysql_tls: TlsMode = "auto", TLS_MODES,
            "Whether to encrypt the connection to MySQL or MariaDB. auto: whenever that server \
             offers it. Its certificate is not checked against any authority.";
        master_link: LinkMode = "auto", LINK_MODES,
            "Whether to connect to DLU's master. auto: only when its enable_ugc_server is 1, \
             and never with role=bake.";
        net_port: u16 = "2012", Whole(0, 65535),
            "The port announced to the master. Nothing listens on it.";
        console_listen: Option<SocketAddr> = "127.0.0.1:2009", Endpoint,
            "Where the web console listens. Empty: no console.";
    }
}

ugc_core::settings! {
    /// Those that follow a reload.
    pub struct LiveSettings {
        max_cpu_percent: f32 = "0", Number(0.0, 100.0),
            "The share of all cores that the process may use. 0: no limit.";
        worker_nice: i32 = "0", Whole(0, 19),
            "The workers' priority on Linux; at 19 the game always goes first.";
        max_memory_mb: u64 = "0", Whole(0, 1_000_000),
            "MiB that the running jobs may need together. A larger job runs alone. 0: no limit.";
        pause_hours: Option<PauseHours> = "", Hours,
            "Local hours in which no job starts; both ends count.";
        max_job_cpu_seconds: f32 = "600", Number(0.01, 86400.0),
            "CPU time after which a job is stopped, and its item fails without another attempt.";
        max_stall_seconds: u64 = "30", Whole(1, 86400),
            "How long work that is due may stand still before /health says degraded.";
        deleted_row_grace_minutes: f32 = "30", Number(0.0, 100_000.0),
            "How long the files of a deleted row are kept, in case a dump is being restored. \
             0: not at all.";
        queue_on_property_save: bool = "0", Flag,
            "Make only models that a world has queued or a client asks for. Needs the column \
             ugc.queued.";
        public_gallery: bool = "0", Flag,
            "Show public, approved properties to anybody, at /gallery/ on the public port.";
        gallery_url: String = "", Text("a URL such as https://example.org/gallery/"),
            "The gallery's address behind a proxy, for the picture in a link's preview. Empty: \
             the one that the visitor has used.";
        gallery_mb_per_minute: u64 = "100", Whole(1, 100_000),
            "MiB that the gallery may send to all visitors together. One address gets half.";
        console_key: Secret = "", SecretText,
            "The console's password. Required unless it listens on loopback. A change ends all \
             log-ins.";
        metrics_token: Secret = "", SecretText,
            "The bearer token that /metrics demands. Empty: none.";
        manifest_key: Secret = "", SecretText,
            "The bearer token for the content manifest, which `UgcServer mirror` reads. Empty: no \
             manifest.";
        log_to_console: bool = "1", Flag,
            "Print the log to standard output too.";
        log_debug_statements: bool = "0", Flag,
            "Log details too, such as each download.";
    }
}

impl LiveSettings {
    /// The CPU limit in cores, on a machine that has `cores`; 0 for none.
    pub fn max_cpus(&self, cores: f64) -> f64 {
        f64::from(self.max_cpu_percent) / 100.0 * cores
    }

    /// By the local time now.
    pub fn is_in_pause_hours(&self) -> bool {
        let Some(hours) = self.pause_hours else {
            return false;
        };
        hours.contains(jiff::ZonedDateTime::now().hour() as u8)
    }

    /// The local hour with which work goes on after `pause_hours`. `None` if it never does.
    pub fn first_hour_after_pause(&self) -> Option<u8> {
        self.pause_hours?.first_hour_after()
    }

    pub fn log_options(&self) -> LogOptions {
        LogOptions {
            debug: self.log_debug_statements,
            to_console: self.log_to_console,
        }
    }
}

ugc_core::settings! {
    /// DLU's own, from `sharedconfig.ini`.
    pub struct SharedSettings {
        client_location: String = "", Text("a folder"),
            "The game client. Empty: res beside the server.";
        database_type: Engine = "mysql", ENGINES,
            "The game database's engine.";
        sqlite_database_path: String = "resServer/dlu.sqlite", Text("a file"),
            "The game database. It is never created.";
        mysql_host: String = "", Text("host, host:port, tcp://host:port or unix://path"),
            "The MySQL or MariaDB server.";
        mysql_database: String = "", Text("a name"),
            "The game database.";
        mysql_username: String = "", Text("a name"),
            "A user who may also alter and create tables and indexes there.";
        mysql_password: Secret = "", SecretText,
            "That user's password.";
        dump_folder: String = "", Text("a folder"),
            "Where crash reports go. Empty: beside the server.";
    }
}
