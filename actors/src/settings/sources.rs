//! Where settings come from, and which place wins.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{env, fmt};

use serde::{Serialize, Serializer};
use ugc_core::formats::text::excerpt;

use super::SettingsError;
use super::ini::{self, Entry, IniFile};
use super::values::HIDDEN;

pub const OWN_FILE: &str = "ugcconfig.ini";
pub const SHARED_FILE: &str = "sharedconfig.ini";
const MASTER_FILE: &str = "masterconfig.ini";

#[derive(Clone, Default)]
pub struct Sources {
    /// The folder of the executable, which relative paths start from.
    pub home: PathBuf,
    /// These beat all else, and the last for a key counts.
    pub overrides: Vec<Override>,
    pub web: Vec<WebValue>,
    pub environment: BTreeMap<String, String>,
    /// By the file's name.
    pub files: BTreeMap<&'static str, IniFile>,
}

/// A value given on the command line.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Override {
    pub key: String,
    pub value: String,
}

/// A value set on the dashboard's settings page.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct WebValue {
    pub file: String,
    pub key: String,
    pub value: String,
    /// Whether it beats the files and the environment, or only the default.
    pub wins: bool,
}

/// A key's text, and where it stands.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Found {
    pub value: String,
    pub origin: Origin,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Origin {
    File { name: &'static str, line: usize },
    Environment { variable: String },
    CommandLine,
    Dashboard,
    Default,
}

impl fmt::Display for Origin {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::File { name, line } => write!(formatter, "{name}:{line}"),
            Self::Environment { variable } => write!(formatter, "the environment ({variable})"),
            Self::CommandLine => formatter.write_str("the command line"),
            Self::Dashboard => formatter.write_str("the dashboard"),
            Self::Default => formatter.write_str("default"),
        }
    }
}

impl Serialize for Origin {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl Sources {
    pub fn executable_folder() -> Result<PathBuf, SettingsError> {
        let mut executable = env::current_exe().map_err(SettingsError::NoExecutable)?;
        // Windows would give a verbatim path, in which `..` and `/` stop working.
        if cfg!(unix) {
            executable = executable.canonicalize().unwrap_or(executable);
        }
        Ok(executable.parent().map(Path::to_owned).unwrap_or_default())
    }

    /// The ini files and the environment as they are now. Each file is optional.
    pub fn read(home: PathBuf) -> Result<Self, SettingsError> {
        let mut sources = Self {
            home,
            environment: environment_as_text(),
            ..Self::default()
        };
        sources.read_files()?;
        Ok(sources)
    }

    /// Replaces the files' entries with what they hold now. After an error nothing has changed.
    pub fn read_files(&mut self) -> Result<(), SettingsError> {
        let folder = self.config_folder();
        let own = ini::read(&folder.join(OWN_FILE))?;
        let shared = ini::read(&folder.join(SHARED_FILE))?;
        // The master's file only tells whether it launches us; a fault in it is the master's to
        // report.
        let master = ini::read(&folder.join(MASTER_FILE)).unwrap_or_default();
        self.files.insert(OWN_FILE, own);
        self.files.insert(SHARED_FILE, shared);
        self.files.insert(MASTER_FILE, master);
        Ok(())
    }

    pub fn config_folder(&self) -> PathBuf {
        match self.environment.get("DLU_CONFIG_DIR") {
            Some(folder) => self.home.join(folder),
            None => self.home.clone(),
        }
    }

    pub fn entries(&self, file: &str) -> &[Entry] {
        self.files.get(file).map_or(&[], |file| &file.entries)
    }

    pub fn entry(&self, file: &str, key: &str) -> Option<&Entry> {
        self.entries(file).iter().find(|entry| entry.key == key)
    }

    /// The value that counts for a key, with the spaces around it that a stock DLU keeps.
    pub fn untrimmed(&self, key: &str) -> Option<&str> {
        match self.find(key)?.origin {
            Origin::File { name, .. } => Some(&self.entry(name, key)?.untrimmed_value),
            Origin::Environment { variable } => Some(self.environment.get(&variable)?),
            Origin::CommandLine | Origin::Dashboard | Origin::Default => None,
        }
    }

    pub fn in_environment(&self, key: &str) -> Option<&str> {
        let value = self.environment.get(&key.to_uppercase())?;
        Some(value.trim())
    }

    /// The value that counts for a key, which need not be one of our settings.
    pub fn find(&self, key: &str) -> Option<Found> {
        self.find_for(OWN_FILE, key)
    }

    /// Whether the master launches a UGC server, by the master's own precedence.
    pub fn master_launches_us(&self) -> bool {
        self.find_for(MASTER_FILE, "enable_ugc_server")
            .is_some_and(|found| found.value == "1")
    }

    /// The value that counts for the DLU server whose own ini file is `own_file`.
    fn find_for(&self, own_file: &'static str, key: &str) -> Option<Found> {
        let web = self
            .web_value(own_file, key)
            .or_else(|| self.web_value(SHARED_FILE, key));
        let winning_web = web.filter(|web| web.wins);
        self.find_on_command_line(key)
            .or_else(|| winning_web.map(WebValue::found))
            .or_else(|| self.find_in_environment(key))
            .or_else(|| self.find_in_file(own_file, key))
            .or_else(|| self.find_in_file(SHARED_FILE, key))
            .or_else(|| web.map(WebValue::found))
    }

    fn web_value(&self, file: &str, key: &str) -> Option<&WebValue> {
        if is_local_only(key) {
            return None;
        }
        self.web
            .iter()
            .find(|web| web.file == file && web.key == key)
    }

    fn find_on_command_line(&self, key: &str) -> Option<Found> {
        let given = self.overrides.iter().rfind(|given| given.key == key)?;
        Some(Found {
            value: given.value.clone(),
            origin: Origin::CommandLine,
        })
    }

    fn find_in_environment(&self, key: &str) -> Option<Found> {
        Some(Found {
            value: self.in_environment(key)?.to_owned(),
            origin: Origin::Environment {
                variable: key.to_uppercase(),
            },
        })
    }

    fn find_in_file(&self, name: &'static str, key: &str) -> Option<Found> {
        let entry = self.entry(name, key)?;
        Some(Found {
            value: entry.value.clone(),
            origin: Origin::File {
                name,
                line: entry.line,
            },
        })
    }
}

impl Override {
    pub fn new(key: &str, value: &str) -> Self {
        Self {
            key: key.to_owned(),
            value: value.to_owned(),
        }
    }
}

impl WebValue {
    fn found(&self) -> Found {
        Found {
            value: self.value.trim().to_owned(),
            origin: Origin::Dashboard,
        }
    }
}

/// Leaves out the variables that are not Unicode, on which `env::vars` would panic.
fn environment_as_text() -> BTreeMap<String, String> {
    let mut environment = BTreeMap::new();
    for (name, value) in env::vars_os() {
        if let Ok(name) = name.into_string()
            && let Ok(value) = value.into_string()
        {
            environment.insert(name, value);
        }
    }
    environment
}

/// Whether the key is never reported to the database nor taken from it.
pub fn is_local_only(key: &str) -> bool {
    const KEYS: [&str; 11] = [
        "role",
        "machine_name",
        "object_store_url",
        "serve_steps_in",
        "database_type",
        "client_location",
        "dump_folder",
        "jwt_secret",
        "totp_key",
        "backup_mysqldump",
        "backup_folder",
    ];
    const PREFIXES: [&str; 3] = ["mysql_", "sqlite_", "aws_"];
    PREFIXES.iter().any(|prefix| key.starts_with(prefix)) || KEYS.contains(&key)
}

/// Whether the key's value must not be shown. It goes by the name, so that it holds for the keys
/// of DLU's other servers too.
pub fn is_secret(key: &str) -> bool {
    const WORDS: [&str; 4] = ["password", "secret", "token", "access_key"];
    WORDS.iter().any(|word| key.contains(word)) || key.ends_with("_key")
}

/// A value for a message. A URL that has more than a host and a path may hold a login.
pub(super) fn quoted_value(key: &str, value: &str) -> String {
    const MAX_CHARACTERS: usize = 80;
    if is_secret(key) || (key.ends_with("_url") && value.contains(['@', '?'])) {
        return HIDDEN.to_owned();
    }
    excerpt(value, MAX_CHARACTERS)
}
