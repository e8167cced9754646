//! A MariaDB server of a test's own, on a free loopback port.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use rustix::process::{Signal, geteuid};

use super::process::Process;
use super::{find_program, free_port};
use crate::requirements::or_skip;

/// Small and quick, since several run at once and none holds anything of value.
const OPTIONS: [&str; 4] = [
    "--innodb-log-file-size=8M",
    "--innodb-buffer-pool-size=32M",
    "--innodb-flush-log-at-trx-commit=2",
    "--innodb-use-native-aio=0",
];

pub struct MariaDb {
    pub port: u16,
    folder: PathBuf,
    process: Process,
}

impl MariaDb {
    /// Does not wait for it to answer. `None` if MariaDB is not installed.
    pub fn create(folder: PathBuf) -> Option<Self> {
        let programs = find_program("mariadbd").and(find_program("mariadb-install-db"));
        or_skip(programs, "mariadbd and mariadb-install-db")?;

        fs::create_dir(&folder).unwrap();
        let installed = command("mariadb-install-db", &folder)
            .arg("--auth-root-authentication-method=normal")
            .output()
            .unwrap();
        assert!(installed.status.success(), "{installed:?}");

        let port = free_port();
        let process = spawn(&folder, port, &[]);
        Some(Self {
            port,
            folder,
            process,
        })
    }

    pub fn stop(&mut self) {
        self.process.signal(Signal::TERM);
        self.process.wait_for_exit();
    }

    /// Does not wait for it to answer.
    pub fn start_again(&mut self, options: &[String]) {
        self.process = spawn(&self.folder, self.port, options);
    }
}

fn spawn(folder: &Path, port: u16, options: &[String]) -> Process {
    let mut server = command("mariadbd", folder);
    server
        .arg("--bind-address=127.0.0.1")
        .arg(format!("--port={port}"))
        .arg("--socket=socket")
        .args(options)
        .stdout(Stdio::null())
        .stderr(Stdio::null());
    Process::spawn(&mut server)
}

fn command(program: &str, folder: &Path) -> Command {
    let mut command = Command::new(find_program(program).unwrap());
    command
        .arg("--no-defaults")
        .arg(format!("--datadir={}", folder.join("data").display()))
        // A server that starts deletes the temporary tables there, those of other servers too.
        .arg(format!("--tmpdir={}", folder.display()))
        .args(OPTIONS);
    if geteuid().is_root() {
        command.arg("--user=root");
    }
    command
}
