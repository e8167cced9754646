//! A DLU install: a folder with the binary, its ini files, a client and a database.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::SystemTime;

use serde_json::Value;
use tempfile::{NamedTempFile, TempDir};
use ugc_core::fixtures;
use ugc_core::formats::checksum::Checksum;

use super::database::Database;
use super::process::Process;
use super::{RED, SENTINEL, Server, model};

/// These end `ugcconfig.ini`. The first line for a key counts, so a test's own settings beat them.
const DEFAULT_SETTINGS: &str = "\
port=0
listen_ip=127.0.0.1
console_listen=127.0.0.1:0
poll_interval_ms=100
worker_threads=1
";

pub struct Site {
    /// Declared first, so that the database is closed before its folder goes.
    pub db: Database,
    home: TempDir,
}

/// A command that has run to its end.
pub struct Finished {
    pub code: i32,
    pub output: String,
    pub errors: String,
}

#[derive(Debug, PartialEq)]
pub struct FoundFile {
    /// The path from the site's folder.
    pub name: String,
    pub size: u64,
}

/// A file that is written anew with the same bytes differs in its inode or its time.
#[derive(Debug, PartialEq)]
pub struct Fingerprint {
    md5: String,
    inode: u64,
    modified: SystemTime,
}

/// Setting it up.
impl Site {
    pub fn sqlite() -> Self {
        let home = new_home();
        let db = Database::sqlite(home.path());
        db.create_stock_tables();
        Self::install(home, db)
    }

    /// `None` if MariaDB is not installed.
    pub fn mariadb() -> Option<Self> {
        let home = new_home();
        let db = Database::mariadb(home.path())?;
        db.create_stock_tables();
        Some(Self::install(home, db))
    }

    /// With a copy of the output folder and the SQLite database that a released server left.
    pub fn released(format: &str) -> Self {
        let home = new_home();
        let originals = Path::new(env!("CARGO_MANIFEST_DIR")).join("../integration-tests/released");
        copy_folder(&originals.join(format), home.path());
        let db = Database::sqlite(home.path());
        Self::install(home, db)
    }

    /// With its own folders and its own copy of the client, on the same database.
    pub fn another_machine(&self) -> Self {
        Self::install(new_home(), self.db.seen_from_elsewhere(self.home.path()))
    }

    fn install(home: TempDir, db: Database) -> Self {
        let site = Self { db, home };
        // The server looks for everything in its executable's folder.
        fs::hard_link(binary_under_test(), site.path("UgcServer")).unwrap();
        fixtures::write_files(&site.path("res"), &fixtures::client_files()).unwrap();
        let shared_settings = format!("some_other_servers_key=1\n{}", site.db.settings);
        site.write("sharedconfig.ini", shared_settings);
        site.configure("");
        site
    }

    /// Writes `ugcconfig.ini` from `key=value` pairs with spaces between.
    pub fn configure(&self, settings: &str) {
        self.configure_lines(&settings.replace(' ', "\n"));
    }

    /// As [`Site::configure`], for values that may have spaces.
    pub fn configure_lines(&self, lines: &str) {
        let key_of = |line: &str| line.split('=').next().map(str::to_owned);
        let mut text = format!("{lines}\n");
        for default in DEFAULT_SETTINGS.lines() {
            if lines.lines().all(|line| key_of(line) != key_of(default)) {
                text += &format!("{default}\n");
            }
        }
        self.write("ugcconfig.ini", text);
    }

    /// Sets the faults that are active from now on, a line each.
    pub fn inject(&self, faults: &str) {
        self.write("faults", faults);
    }

    /// Holds that row's job on its worker until the faults are changed.
    pub fn stall(&self, id: i64) {
        self.inject(&format!("stall {id}"));
    }

    pub fn clear_faults(&self) {
        self.inject("");
    }
}

/// Running the binary.
impl Site {
    pub fn command(&self) -> Command {
        let mut command = Command::new(self.path("UgcServer"));
        command
            .env_clear()
            .env("TZ", "UTC")
            .env("UGC_TEST_FAULTS", self.path("faults"))
            .current_dir("/");
        command
    }

    pub fn start(&self) -> Server {
        Server::start(self.command())
    }

    pub fn start_with(&self, settings: &str) -> Server {
        self.configure(settings);
        self.start()
    }

    /// For a server without a public port. It has begun to work when this returns.
    pub fn start_baker(&self, settings: &str) -> Server {
        self.configure(&format!("role=bake {settings}"));
        let baker = Server::spawn(self.command());
        baker.wait_for_database();
        baker
    }

    /// Runs a server until every pending row is done, and stops it.
    #[track_caller]
    pub fn make_all(&self, expected_warnings: &[&str]) {
        let server = self.start();
        self.db.settle();
        server.stop(expected_warnings);
    }

    /// Has a row made that goes after all others. Whatever the server was going to make by itself,
    /// it has made when this returns.
    #[track_caller]
    pub fn make_sentinel(&self, server: &Server) {
        self.db.add_model(SENTINEL, &model(1, RED));
        server.wait_for_result(SENTINEL);
        self.db.settle();
    }

    /// Runs a command in the site's folder.
    #[track_caller]
    pub fn run(&self, arguments: &[&str]) -> Finished {
        // Files, since a pipe that nobody reads would block the command.
        let output = NamedTempFile::new().unwrap();
        let errors = NamedTempFile::new().unwrap();
        let mut command = self.command();
        command
            .current_dir(self.home.path())
            .args(arguments)
            .stdout(output.reopen().unwrap())
            .stderr(errors.reopen().unwrap());
        let code = Process::spawn(&mut command).wait_for_exit();
        Finished {
            code: code.expect("a signal ended the command"),
            output: fs::read_to_string(output).unwrap(),
            errors: fs::read_to_string(errors).unwrap(),
        }
    }

    /// As [`Site::run`], from arguments with spaces between.
    #[track_caller]
    pub fn run_line(&self, line: &str) -> Finished {
        let arguments: Vec<&str> = line.split(' ').collect();
        self.run(&arguments)
    }
}

/// Its files. Names are paths from the site's folder.
impl Site {
    pub fn path(&self, name: &str) -> PathBuf {
        self.home.path().join(name)
    }

    /// Where a model's files are stored.
    pub fn folder(&self, id: i64) -> PathBuf {
        self.path(&format!("ugc/models/{}/{id}", id % 1000))
    }

    #[track_caller]
    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).expect(name)
    }

    /// In one step, since a server may be reading it.
    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        let path = self.path(name);
        let staging = self.path("being-written");
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&staging, content).unwrap();
        fs::rename(staging, path).unwrap();
    }

    /// Every file under a folder, by name. What a running server removes meanwhile is left out.
    pub fn files(&self, folder: &str) -> Vec<FoundFile> {
        let mut files = Vec::new();
        for entry in entries(&self.path(folder)) {
            let name = format!("{folder}/{}", entry.file_name().display());
            let Ok(metadata) = entry.metadata() else {
                continue;
            };
            if metadata.is_dir() {
                files.extend(self.files(&name));
            } else {
                let size = metadata.len();
                files.push(FoundFile { name, size });
            }
        }
        files.sort_by(|left, right| left.name.cmp(&right.name));
        files
    }

    pub fn files_ending_in(&self, folder: &str, ending: &str) -> Vec<FoundFile> {
        let mut files = self.files(folder);
        files.retain(|file| file.name.ends_with(ending));
        files
    }

    pub fn size_of(&self, folder: &str) -> u64 {
        self.files(folder).iter().map(|file| file.size).sum()
    }

    /// Of every file under a folder, by name, for showing that none was written.
    pub fn fingerprints(&self, folder: &str) -> BTreeMap<String, Fingerprint> {
        let mut fingerprints = BTreeMap::new();
        for file in self.files(folder) {
            let metadata = self.path(&file.name).metadata().unwrap();
            let fingerprint = Fingerprint {
                md5: Checksum::of(&self.read(&file.name)).md5,
                inode: metadata.ino(),
                modified: metadata.modified().unwrap(),
            };
            fingerprints.insert(file.name, fingerprint);
        }
        assert!(!fingerprints.is_empty(), "{folder} has no files");
        fingerprints
    }

    /// Whether any staging or retired folder lies among the models.
    pub fn has_leftovers(&self) -> bool {
        for bucket in entries(&self.path("ugc/models")) {
            for entry in entries(&bucket.path()) {
                if entry.file_name().to_string_lossy().starts_with('.') {
                    return true;
                }
            }
        }
        false
    }
}

impl Finished {
    #[track_caller]
    pub fn assert_code(&self, expected: i32) {
        assert_eq!(self.code, expected, "{}{}", self.output, self.errors);
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.output).expect(&self.errors)
    }
}

pub fn copy_folder(from: &Path, to: &Path) {
    fs::create_dir_all(to).unwrap();
    for entry in fs::read_dir(from).unwrap() {
        let source = entry.unwrap().path();
        let target = to.join(source.file_name().unwrap());
        if source.is_dir() {
            copy_folder(&source, &target);
        } else {
            fs::copy(&source, &target).unwrap();
        }
    }
}

/// Beside the build, so that the binary can be hard-linked into it.
fn new_home() -> TempDir {
    TempDir::new_in(env!("CARGO_TARGET_TMPDIR")).unwrap()
}

/// `UGC_TEST_BINARY` names another build to test, such as a released one. It must be on the same
/// file system as the target folder, and have the feature `fault-injection`.
fn binary_under_test() -> PathBuf {
    let built = env!("CARGO_BIN_EXE_UgcServer");
    let chosen = std::env::var_os("UGC_TEST_BINARY");
    chosen.unwrap_or(built.into()).into()
}

/// A folder that does not exist has none.
fn entries(folder: &Path) -> Vec<fs::DirEntry> {
    match fs::read_dir(folder) {
        Ok(entries) => entries.flatten().collect(),
        Err(_) => Vec::new(),
    }
}
