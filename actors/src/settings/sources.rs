//! Where settings come from, and which place wins.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::ini::{self, Entry};

pub const OWN_FILE: &str = "ugcconfig.ini";
pub const SHARED_FILE: &str = "sharedconfig.ini";
const MASTER_FILE: &str = "masterconfig.ini";

/// A value set on the dashboard's settings page.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct WebValue {
    pub file: String,
    pub key: String,
    pub value: String,
    /// Whether it beats the files and the environment, or only the default.
    pub wins: bool,
}

#[derive(Clone, Default)]
pub struct Sources {
    /// The folder of the executable, which relative paths start from.
    pub home: PathBuf,
    /// From the command line; these beat all else.
    pub overrides: Vec<(String, String)>,
    pub web: Vec<WebValue>,
    pub environment: BTreeMap<String, String>,
    pub files: Vec<(&'static str, Vec<Entry>)>,
}

/// A key's text and a description of where it stands.
pub type Found = (String, String);

impl Sources {
    pub fn executable_folder() -> Result<PathBuf, String> {
        let executable = std::env::current_exe()
            .map_err(|error| format!("cannot find the running executable: {error}"))?;
        // Windows would give a verbatim path, in which `..` and `/` stop working.
        let resolved = if cfg!(unix) {
            executable.canonicalize().unwrap_or(executable)
        } else {
            executable
        };
        Ok(resolved.parent().map(Path::to_owned).unwrap_or_default())
    }

    /// The ini files and the environment as they are now. Each file is optional.
    pub fn read(home: PathBuf) -> Result<Self, String> {
        let as_text = |(name, value): (std::ffi::OsString, std::ffi::OsString)| {
            Some((name.into_string().ok()?, value.into_string().ok()?))
        };
        let mut sources = Self {
            home,
            environment: std::env::vars_os().filter_map(as_text).collect(),
            ..Self::default()
        };
        sources.read_files()?;
        Ok(sources)
    }

    pub fn read_files(&mut self) -> Result<(), String> {
        let folder = self.config_folder();
        // The master's file only tells whether it launches us; a fault in it is the master's to report.
        let master = ini::read(&folder.join(MASTER_FILE)).unwrap_or_default();
        self.files = vec![
            (OWN_FILE, ini::read(&folder.join(OWN_FILE))?),
            (SHARED_FILE, ini::read(&folder.join(SHARED_FILE))?),
            (MASTER_FILE, master),
        ];
        Ok(())
    }

    pub fn config_folder(&self) -> PathBuf {
        self.environment
            .get("DLU_CONFIG_DIR")
            .map_or_else(|| self.home.clone(), |folder| self.home.join(folder))
    }

    pub fn entries(&self, file: &str) -> &[Entry] {
        self.files
            .iter()
            .find(|(name, _)| *name == file)
            .map_or(&[], |(_, entries)| entries)
    }

    pub fn in_environment(&self, key: &str) -> Option<&str> {
        self.environment
            .get(&key.to_uppercase())
            .map(|value| value.trim())
    }

    pub fn find(&self, key: &str) -> Option<Found> {
        self.find_for(OWN_FILE, key)
    }

    /// Whether the master launches a UGC server, by the master's own precedence.
    pub fn master_launches_us(&self) -> bool {
        self.find_for(MASTER_FILE, "enable_ugc_server")
            .is_some_and(|(value, _)| value == "1")
    }

    fn find_for(&self, own_file: &str, key: &str) -> Option<Found> {
        let files = [own_file, SHARED_FILE];
        let web = files.iter().find_map(|file| {
            self.web
                .iter()
                .find(|web| web.file == *file && web.key == key && !is_local_only(key))
        });
        let from_web = |wins: bool| {
            web.filter(|web| web.wins == wins)
                .map(|web| (web.value.trim().to_owned(), "the dashboard".to_owned()))
        };
        let from_file = |file: &&str| {
            self.entries(file)
                .iter()
                .find(|entry| entry.key == key)
                .map(|entry| (entry.value.clone(), format!("{file}:{}", entry.line)))
        };
        (self
            .overrides
            .iter()
            .rfind(|(own, _)| own == key)
            .map(|(_, value)| (value.clone(), "the command line".to_owned())))
        .or_else(|| from_web(true))
        .or_else(|| {
            self.in_environment(key).map(|value| {
                (
                    value.into(),
                    format!("the environment ({})", key.to_uppercase()),
                )
            })
        })
        .or_else(|| files.iter().find_map(from_file))
        .or_else(|| from_web(false))
    }
}

/// Keys that are never reported to the database nor taken from it.
pub fn is_local_only(key: &str) -> bool {
    const KEYS: [&str; 7] = [
        "database_type",
        "client_location",
        "dump_folder",
        "jwt_secret",
        "totp_key",
        "backup_mysqldump",
        "backup_folder",
    ];
    key.starts_with("mysql_") || key.starts_with("sqlite_") || KEYS.contains(&key)
}

pub fn is_secret(key: &str) -> bool {
    ["password", "secret", "token"]
        .iter()
        .any(|word| key.contains(word))
        || key.ends_with("_key")
}
