//! The server's own settings. Those of the mesh and the icon are declared in `ugc_core::settings`.

use std::fmt;
use std::net::{IpAddr, Ipv4Addr, SocketAddr};

use subtle::ConstantTimeEq;
use ugc_core::settings::Verdict;
use ugc_core::settings::rules::{Choice, Flag, Number, Rule, Text, Whole};

ugc_core::settings! {
    pub struct ServerSettings {
        port: u16 = "2008", Whole(0, 65535), "The TCP port that game clients and the dashboard connect to.";
        listen_ip: IpAddr = "0.0.0.0", Address, "The address to listen on. Players must be able to reach it.";
        client_path: String = "/ugc", Text("a URL path"), "Where downloads are served; UGCSERVERDIR in the client's boot.cfg.";
        ugc_output_dir: String = "ugc", Text("a folder"), "Where the made files are kept.";
        ugc_max_storage_mb: u64 = "2048", Whole(0, 1_000_000_000),
            "MiB that the made files may take; those used longest ago go first. 0: no limit.";
        worker_threads: usize = "0", Whole(0, 64), "How many items are made at once. 0: half the cores.";
        poll_interval_ms: u64 = "2000", Whole(100, 600_000), "How often the database is asked for new work.";
        poll_batch: usize = "32", Whole(1, 1000), "How many waiting items one poll fetches.";
        max_attempts: i64 = "3", Whole(1, 100), "How often an item is tried before it counts as failed.";
        master_link: LinkMode = "auto", Choice(&[("auto", LinkMode::Auto), ("on", LinkMode::On), ("off", LinkMode::Off), ("1", LinkMode::On), ("0", LinkMode::Off)]),
            "Whether to connect to DLU's master. auto: only when its enable_ugc_server is 1.";
        net_port: u16 = "2012", Whole(0, 65535), "The port announced to the master. Nothing listens on it.";
        console_listen: Option<SocketAddr> = "127.0.0.1:2009", Endpoint, "Where the web console listens. Empty: no console.";
        console_key: Secret = "", SecretText, "The console's password. Required unless it listens on loopback.";
    }
}

ugc_core::settings! {
    pub struct LiveSettings {
        max_cpu_percent: f32 = "0", Number(0.0, 100.0), "The share of all cores that the process may use. 0: no limit.";
        worker_nice: i32 = "0", Whole(0, 19), "The workers' priority on Linux; at 19 the game always goes first.";
        max_memory_mb: u64 = "0", Whole(0, 1_000_000),
            "MiB that the running jobs may need together. A larger job runs alone. 0: no limit.";
        pause_hours: Option<PauseHours> = "", Hours, "Local hours in which no job starts; both ends count.";
        max_job_cpu_seconds: f32 = "600", Number(0.01, 86400.0), "CPU time after which a job is stopped and counts as failed.";
        queue_on_property_save: bool = "0", Flag,
            "Make only models that a world has queued or a client asks for. Needs the column ugc.queued.";
        metrics_token: Secret = "", SecretText, "The bearer token that /metrics demands. Empty: none.";
        log_to_console: bool = "1", Flag, "Print the log to standard output too.";
        log_debug_statements: bool = "0", Flag, "Log details too, such as each download.";
    }
}

ugc_core::settings! {
    /// DLU's own, from `sharedconfig.ini`.
    pub struct SharedSettings {
        client_location: String = "", Text("a folder"), "The game client. Empty: res beside the server.";
        database_type: Engine = "mysql", Choice(&[("sqlite", Engine::Sqlite), ("mysql", Engine::MySql), ("mariadb", Engine::MySql), ("maria", Engine::MySql)]),
            "The game database's engine.";
        sqlite_database_path: String = "resServer/dlu.sqlite", Text("a file"), "The game database. It is never created.";
        mysql_host: String = "", Text("host, host:port, tcp://host:port or unix://path"), "The MySQL or MariaDB server.";
        mysql_database: String = "", Text("a name"), "The game database.";
        mysql_username: String = "", Text("a name"), "A user who may also alter and create tables and indexes there.";
        mysql_password: Secret = "", SecretText, "That user's password.";
        dump_folder: String = "", Text("a folder"), "Where crash reports go. Empty: beside the server.";
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LinkMode {
    Auto,
    On,
    Off,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Engine {
    Sqlite,
    MySql,
}

/// Text that does not print.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Secret(String);

impl Secret {
    pub fn new(text: String) -> Self {
        Self(text)
    }

    pub fn expose(&self) -> &str {
        &self.0
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Compares in constant time. An empty secret matches nothing.
    pub fn matches(&self, offered: &[u8]) -> bool {
        !self.is_empty() && self.0.as_bytes().ct_eq(offered).into()
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(super::HIDDEN)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PauseHours(u8, u8);

impl PauseHours {
    pub fn contains(self, hour: u8) -> bool {
        let Self(first, last) = self;
        if first <= last {
            (first..=last).contains(&hour)
        } else {
            hour >= first || hour <= last
        }
    }
}

impl fmt::Display for PauseHours {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}-{}", self.0, self.1)
    }
}

macro_rules! rule {
    ($name:ident -> $value:ty, $allowed:literal, $parse:expr) => {
        struct $name;

        impl Rule for $name {
            type Value = $value;

            fn parse(&self, text: &str) -> Option<($value, Verdict)> {
                let parse: fn(&str) -> Option<$value> = $parse;
                Some((parse(text)?, Verdict::Accepted))
            }

            fn allowed(&self) -> String {
                $allowed.into()
            }
        }
    };
}

rule!(SecretText -> Secret, "any text", |text| Some(Secret(text.into())));
rule!(Address -> IpAddr, "an IP address", address);
rule!(Endpoint -> Option<SocketAddr>, "an IP address and a port, or nothing", |text| {
    let endpoint = || text.rsplit_once(':').and_then(|(host, port)| Some(SocketAddr::new(address(host)?, port.parse().ok()?)));
    if text.eq_ignore_ascii_case(super::OFF) { Some(None) } else { endpoint().map(Some) }
});
rule!(Hours -> Option<PauseHours>, "two hours from 0 to 23, such as 18-23 or 22-6", |text| {
    let hour = |text: &str| text.trim().parse().ok().filter(|hour| *hour < 24);
    let hours = || text.split_once('-').and_then(|(first, last)| Some(PauseHours(hour(first)?, hour(last)?)));
    if text.is_empty() { Some(None) } else { hours().map(Some) }
});

fn address(text: &str) -> Option<IpAddr> {
    if text.eq_ignore_ascii_case("localhost") {
        Some(Ipv4Addr::LOCALHOST.into())
    } else {
        text.trim_matches(['[', ']']).parse().ok()
    }
}
