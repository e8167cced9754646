//! A running `UgcServer`, from the side of the game client and the operator.

use std::io::{BufRead, BufReader};
use std::process::{ChildStdout, Command, Stdio};
use std::sync::{Arc, Mutex};
use std::thread::JoinHandle;

use rustix::process::Signal;
use serde_json::Value;
use ugc_core::formats::checksum::Checksum;
use ugc_core::formats::{deflate, sd0};

use super::http::{self, Answer};
use super::process::Process;
use super::{assert_same_bytes, wait_for, wait_until};

pub struct Server {
    pub process: Process,
    pub port: u16,
    log: Arc<Mutex<String>>,
    log_reader: Option<JoinHandle<()>>,
}

/// Starting and stopping.
impl Server {
    /// What a server may rightly warn of when it was frozen with a query or a request under way.
    pub const AFTER_A_FREEZE: &[&str] = &["the database failed", "it has not answered within"];

    pub fn start(command: Command) -> Self {
        let mut server = Self::spawn(command);
        server.port = server.port_after("Serving on http://127.0.0.1:");
        server
    }

    /// Starts it without waiting for its port.
    pub fn spawn(mut command: Command) -> Self {
        let mut process = Process::spawn(command.stdout(Stdio::piped()).stderr(Stdio::null()));
        let stdout = process.take_stdout();
        let log = Arc::new(Mutex::new(String::new()));
        let readers_log = Arc::clone(&log);
        let log_reader = std::thread::spawn(move || collect_lines(stdout, &readers_log));
        Self {
            process,
            port: 0,
            log,
            log_reader: Some(log_reader),
        }
    }

    pub fn signal(&self, signal: Signal) {
        self.process.signal(signal);
    }

    /// Has it read its settings again, and waits until it has.
    #[track_caller]
    pub fn reload(&self) {
        let reloads = || self.count_in_log("Reloaded the settings");
        let before = reloads();
        self.signal(Signal::HUP);
        wait_until("the reload", || reloads() > before);
    }

    /// The exit code; `None` if a signal ended it. The log is complete afterwards.
    #[track_caller]
    pub fn wait_for_exit(&mut self) -> Option<i32> {
        let code = self.process.wait_for_exit();
        if let Some(log_reader) = self.log_reader.take() {
            log_reader.join().unwrap();
        }
        code
    }

    /// Stops it, and fails on any warning or error that has none of the expected words. Returns
    /// the complete log, which alone can show that a line was never written.
    #[track_caller]
    pub fn stop(mut self, expected: &[&str]) -> String {
        self.signal(Signal::TERM);
        assert_eq!(self.wait_for_exit(), Some(0));
        let log = self.log();
        for line in log.lines() {
            if line.contains("] Warning: ") || line.contains("] Error: ") {
                let is_expected = expected.iter().any(|words| line.contains(words));
                assert!(is_expected, "unexpected: {line}");
            }
        }
        log
    }

    /// Ends it without warning, as a power cut would.
    pub fn kill(mut self) {
        self.signal(Signal::KILL);
        self.wait_for_exit();
    }
}

/// The log.
impl Server {
    /// The lines that have arrived so far.
    pub fn log(&self) -> String {
        self.log.lock().unwrap().clone()
    }

    pub fn count_in_log(&self, words: &str) -> usize {
        self.log().matches(words).count()
    }

    #[track_caller]
    pub fn wait_for_log(&self, words: &str) {
        wait_until(words, || self.log().contains(words));
    }

    /// By then it has added its columns and tables.
    #[track_caller]
    pub fn wait_for_database(&self) {
        self.wait_for_log("The database is ready");
    }

    /// Waits until the job has read its row and is held by the fault `stall`. It looks only at what
    /// was logged after that many models were made, and needs `log_debug_statements=1`.
    #[track_caller]
    pub fn wait_for_stall(&self, id: i64, models_made_before: usize) {
        let line = format!("stalled by an injected fault: {id}");
        wait_until(&line, || {
            let log = self.log();
            let since_last_model = log.split("Made model").nth(models_made_before);
            since_last_model.is_some_and(|lines| lines.contains(&line))
        });
    }

    /// The number that follows those words in the log.
    #[track_caller]
    pub fn port_after(&self, words: &str) -> u16 {
        wait_for(words, || {
            let log = self.log();
            let (_, rest) = log.split_once(words)?;
            let digits: String = rest.chars().take_while(char::is_ascii_digit).collect();
            digits.parse().ok()
        })
    }

    /// The console's port, once it can answer from the database.
    #[track_caller]
    pub fn console(&self) -> u16 {
        self.wait_for_database();
        self.port_after("The console is on http://127.0.0.1:")
    }
}

/// What the dashboard and Prometheus ask for.
impl Server {
    pub fn get(&self, path: &str) -> Answer {
        http::get(self.port, path)
    }

    pub fn post_to_admin(&self, route: &str, key: &str, body: &str) -> Answer {
        let path = format!("/admin/{route}");
        let headers = [("X-Ugc-Admin-Key", key)];
        http::request(self.port, "POST", &path, &headers, body.as_bytes())
    }

    pub fn status(&self) -> Value {
        self.get("/status").json()
    }

    pub fn health(&self) -> Value {
        self.get("/health").json()
    }

    /// The whole number at a JSON pointer into `/status`.
    #[track_caller]
    pub fn figure(&self, pointer: &str) -> u64 {
        self.status().pointer(pointer).unwrap().as_u64().unwrap()
    }

    #[track_caller]
    pub fn wait_for_status(&self, pointer: &str, expected: impl Into<Value>) {
        let expected = expected.into();
        wait_until(&format!("{pointer} to be {expected}"), || {
            self.status().pointer(pointer) == Some(&expected)
        });
    }

    /// The ids of the results so far, oldest first.
    pub fn results(&self) -> Vec<i64> {
        let status = self.status();
        let newest_first = status["recent"].as_array().unwrap();
        newest_first.iter().rev().map(http::id_of).collect()
    }

    #[track_caller]
    pub fn wait_for_result(&self, id: i64) {
        let what = format!("the result of {id}");
        wait_until(&what, || self.results().contains(&id));
    }

    /// The value of a series in `/metrics`, given by its name and labels.
    pub fn metric(&self, series: &str) -> Option<f64> {
        let scrape = self.get("/metrics").text();
        let value = scrape.lines().find_map(|line| line.strip_prefix(series))?;
        Some(value.trim().parse().unwrap())
    }

    #[track_caller]
    pub fn model_file(&self, id: i64, name: &str) -> Vec<u8> {
        self.fetch(&format!("/files/model/{id}/{name}"))
    }

    #[track_caller]
    pub fn stats(&self, id: i64) -> Value {
        serde_json::from_slice(&self.model_file(id, "stats.json")).unwrap()
    }
}

/// What a game client asks for.
impl Server {
    /// The path for a client with 3D services, without its suffix. 150 is the datacenter.
    pub fn path(id: i64, extension: &str) -> String {
        let folder = match extension {
            "lxfml" => "",
            "dds" => "IMAGE128DDS/",
            _ => "3DOPTIMIZED/",
        };
        format!("/ugc/UGCC150/{folder}150{id}.{extension}")
    }

    /// The path for a client without 3D services.
    pub fn sd0_path(id: i64, extension: &str) -> String {
        let bucket = id % 1000;
        format!("/ugc/BrickModels/UserMade/{bucket:03}/{id:020}.{extension}.sd0")
    }

    /// The status of the first thing that a client asks for.
    pub fn probe(&self, id: i64, extension: &str) -> u16 {
        let path = Self::path(id, extension);
        self.get(&format!("{path}.checksum")).status
    }

    /// Asks again after each 408, as a client does.
    #[track_caller]
    pub fn fetch(&self, path: &str) -> Vec<u8> {
        let answer = http::ask_again_after_408(path, || self.get(path));
        assert_eq!(answer.status, 200, "{path}");
        answer.body
    }

    /// The file, having checked that both download modes give it and that it matches its checksum.
    #[track_caller]
    pub fn download(&self, id: i64, extension: &str) -> Vec<u8> {
        let path = Self::path(id, extension);
        let checksum = self.fetch(&format!("{path}.checksum"));
        let as_gzip = self.fetch(&format!("{path}.gz"));
        let as_sd0 = self.fetch(&Self::sd0_path(id, extension));

        let content = deflate::gunzip(&as_gzip, usize::MAX).unwrap();
        let checksum = String::from_utf8(checksum).unwrap();
        assert_eq!(Checksum::of(&content).to_xml(), checksum);
        assert_same_bytes(&sd0::read(&as_sd0, usize::MAX).unwrap(), &content);
        content
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("The server's log:\n{}", self.log());
        }
    }
}

fn collect_lines(stdout: ChildStdout, log: &Mutex<String>) {
    for line in BufReader::new(stdout).lines().map_while(Result::ok) {
        let mut log = log.lock().unwrap();
        log.push_str(&line);
        log.push('\n');
    }
}
