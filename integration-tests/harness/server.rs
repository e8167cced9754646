//! A running `UgcServer`, from the side of the game client and the operator.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, Mutex};
use std::thread::JoinHandle;

use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;
use ugc_core::formats::checksum::Checksum;
use ugc_core::formats::{deflate, sd0};

use super::http::{self, Answer};
use super::{wait_for, wait_until};

pub struct Server {
    pub process: Child,
    pub port: u16,
    output: Arc<Mutex<String>>,
    reader: Option<JoinHandle<()>>,
}

impl Server {
    /// Without waiting for its port.
    pub fn spawn(mut command: Command) -> Self {
        let mut process = command
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        let (lines, output) = (
            BufReader::new(process.stdout.take().unwrap()).lines(),
            Arc::<Mutex<String>>::default(),
        );
        let written = output.clone();
        let reader = std::thread::spawn(move || {
            lines
                .map_while(Result::ok)
                .for_each(|line| *written.lock().unwrap() += &(line + "\n"))
        });
        Self {
            process,
            port: 0,
            output,
            reader: Some(reader),
        }
    }

    pub fn start(command: Command) -> Self {
        let mut server = Self::spawn(command);
        server.port = server.port_after("Serving on http://127.0.0.1:");
        server
    }

    #[track_caller]
    pub fn port_after(&self, words: &str) -> u16 {
        wait_for(words, || {
            self.log()
                .split_once(words)?
                .1
                .split(|character: char| !character.is_ascii_digit())
                .next()?
                .parse()
                .ok()
        })
    }

    pub fn console(&self) -> u16 {
        self.wait_for_log("The database is ready");
        self.port_after("The console is on http://127.0.0.1:")
    }

    pub fn log(&self) -> String {
        self.output.lock().unwrap().clone()
    }

    #[track_caller]
    pub fn wait_for_log(&self, words: &str) {
        wait_until(words, || self.log().contains(words));
    }

    pub fn get(&self, path: &str) -> Answer {
        http::get(self.port, path)
    }

    pub fn status(&self) -> Value {
        self.get("/status").json()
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
        self.status()["recent"]
            .as_array()
            .unwrap()
            .iter()
            .rev()
            .map(|result| result["id"].as_str().unwrap().parse().unwrap())
            .collect()
    }

    /// The path for a client with 3D services, without its suffix.
    pub fn path(id: i64, extension: &str) -> String {
        let folder = match extension {
            "lxfml" => "",
            "dds" => "IMAGE128DDS/",
            _ => "3DOPTIMIZED/",
        };
        format!("/ugc/UGCC150/{folder}150{id}.{extension}")
    }

    pub fn sd0_path(id: i64, extension: &str) -> String {
        format!(
            "/ugc/BrickModels/UserMade/{:03}/{id:020}.{extension}.sd0",
            id % 1000
        )
    }

    /// The status of the first thing that a client asks for.
    pub fn probe(&self, id: i64, extension: &str) -> u16 {
        self.get(&format!("{}.checksum", Self::path(id, extension)))
            .status
    }

    /// Asks again after each 408, as a client does.
    #[track_caller]
    pub fn fetch(&self, path: &str) -> Vec<u8> {
        let answer = wait_for(path, || {
            Some(self.get(path)).filter(|answer| answer.status != 408)
        });
        assert_eq!(answer.status, 200, "{path}");
        answer.body
    }

    /// The file, having checked that both download modes give it and that it matches its checksum.
    #[track_caller]
    pub fn download(&self, id: i64, extension: &str) -> Vec<u8> {
        let path = Self::path(id, extension);
        let checksum = String::from_utf8(self.fetch(&format!("{path}.checksum"))).unwrap();
        let content = deflate::gunzip(&self.fetch(&format!("{path}.gz")), usize::MAX).unwrap();
        assert_eq!(Checksum::of(&content).to_xml(), checksum);
        assert!(
            sd0::read(&self.fetch(&Self::sd0_path(id, extension)), usize::MAX).unwrap() == content
        );
        content
    }

    pub fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.process), signal).unwrap();
    }

    /// The exit code; `None` if a signal ended it.
    #[track_caller]
    pub fn wait_for_exit(&mut self) -> Option<i32> {
        let status = wait_for("the server to exit", || self.process.try_wait().unwrap());
        self.reader.take().map(JoinHandle::join);
        status.code()
    }

    /// Stops it, and fails on any warning or error in the log that has none of the expected words.
    #[track_caller]
    pub fn stop(mut self, expected: &[&str]) {
        self.signal(Signal::TERM);
        assert_eq!(self.wait_for_exit(), Some(0));
        for line in self
            .log()
            .lines()
            .filter(|line| line.contains("] Warning: ") || line.contains("] Error: "))
        {
            assert!(
                expected.iter().any(|words| line.contains(words)),
                "unexpected: {line}"
            );
        }
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.process
            .kill()
            .and_then(|()| self.process.wait())
            .unwrap();
        if std::thread::panicking() {
            eprintln!("The server's log:\n{}", self.log());
        }
    }
}
