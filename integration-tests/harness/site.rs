//! A DLU install: a folder with the binary, its ini files, a client and a database.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Child, Command};

use tempfile::{NamedTempFile, TempDir};
use ugc_core::bricks::builtin;

use super::database::Database;
use super::{Server, wait_for};

const OWN_DEFAULTS: &str = "port=0\nlisten_ip=127.0.0.1\nconsole_listen=127.0.0.1:0\npoll_interval_ms=100\nworker_threads=1\n";

/// Ends a command that should have exited by itself, so that its test fails instead of hanging.
struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        self.0.kill().and_then(|()| self.0.wait()).unwrap();
    }
}

pub struct Site {
    pub db: Database,
    home: TempDir,
}

impl Site {
    fn with(open: impl FnOnce(&Path) -> Option<Database>) -> Option<Self> {
        // Beside the build, so that the binary can be hard-linked: its own folder is where it looks for everything.
        let home = TempDir::new_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
        let site = Self {
            db: open(home.path())?,
            home,
        };
        fs::hard_link(binary_under_test(), site.path("UgcServer")).unwrap();
        builtin::write_files(&site.path("res"), &builtin::client_files()).unwrap();
        site.write(
            "sharedconfig.ini",
            format!("some_other_servers_key=1\n{}", site.db.settings),
        );
        site.configure("");
        Some(site)
    }

    pub fn sqlite() -> Self {
        Self::with(|home| Some(Database::sqlite(home))).unwrap()
    }

    /// With a copy of the output folder and the SQLite database that a released server left.
    pub fn released(format: &str) -> Self {
        let originals = Path::new(env!("CARGO_MANIFEST_DIR")).join("../integration-tests/released");
        let open = |home: &Path| {
            copy_folder(&originals.join(format), home);
            Some(Database::open_sqlite(home))
        };
        Self::with(open).unwrap()
    }

    pub fn mariadb() -> Option<Self> {
        Self::with(Database::mariadb)
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.home.path().join(name)
    }

    /// In one step, since a server may be reading it.
    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path("being-written"), content).unwrap();
        fs::rename(self.path("being-written"), self.path(name)).unwrap();
    }

    /// Writes `ugcconfig.ini` from `key=value` pairs with spaces between.
    pub fn configure(&self, settings: &str) {
        self.write(
            "ugcconfig.ini",
            format!("{}\n{OWN_DEFAULTS}", settings.replace(' ', "\n")),
        );
    }

    /// Sets the faults that are active from now on, a line each.
    pub fn inject(&self, faults: &str) {
        self.write("faults", faults);
    }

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

    /// Runs a command in the site's folder: its exit code, standard output and standard error.
    pub fn run(&self, arguments: &[&str]) -> (i32, String, String) {
        let [output, errors] = [(); 2].map(|()| NamedTempFile::new().unwrap());
        let mut command = self.command();
        command.current_dir(self.home.path()).args(arguments);
        let mut process = Running(
            command
                .stdout(output.reopen().unwrap())
                .stderr(errors.reopen().unwrap())
                .spawn()
                .unwrap(),
        );
        let status = wait_for("the command to exit", || process.0.try_wait().unwrap());
        let text =
            |file: NamedTempFile| String::from_utf8_lossy(&fs::read(file).unwrap()).into_owned();
        (status.code().unwrap(), text(output), text(errors))
    }

    pub fn folder(&self, id: i64) -> PathBuf {
        self.path(&format!("ugc/models/{}/{id}", id % 1000))
    }

    /// Every file under a folder of the site, with its size.
    pub fn files(&self, folder: &str) -> Vec<(String, u64)> {
        let entries = fs::read_dir(self.path(folder))
            .into_iter()
            .flatten()
            .flatten();
        let list = |entry: fs::DirEntry| match (
            format!("{folder}/{}", entry.file_name().display()),
            entry.metadata(),
        ) {
            (name, Ok(found)) if found.is_file() => vec![(name, found.len())],
            (name, _) => self.files(&name),
        };
        let mut files: Vec<_> = entries.flat_map(list).collect();
        files.sort();
        files
    }

    /// Whether any staging or retired folder lies among the models.
    pub fn has_leftovers(&self) -> bool {
        let buckets = fs::read_dir(self.path("ugc/models"))
            .into_iter()
            .flatten()
            .flatten();
        buckets
            .flat_map(|bucket| fs::read_dir(bucket.path()).into_iter().flatten().flatten())
            .any(|entry| entry.file_name().to_string_lossy().starts_with('.'))
    }
}

/// `UGC_TEST_BINARY` names another build to test, such as a released one. It must be on the same
/// file system as the target folder, and have the feature `fault-injection`.
fn binary_under_test() -> PathBuf {
    let built = env!("CARGO_BIN_EXE_UgcServer");
    let chosen = std::env::var_os("UGC_TEST_BINARY");
    chosen.unwrap_or(built.into()).into()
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
