//! DLU's ini dialect: `key=value` lines, and `#` comments on lines of their own. It has no
//! sections, quotes or escapes.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::{fs, io};

use ugc_core::formats::text;

const MAX_BYTES: u64 = 1 << 20;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct IniFile {
    /// Of equal keys, the first.
    pub entries: Vec<Entry>,
    /// The others, which do not count.
    pub repeats: Vec<Entry>,
    /// The numbers of the lines that are neither a setting nor a comment.
    pub stray_lines: Vec<usize>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Entry {
    /// In lower case.
    pub key: String,
    pub value: String,
    /// With the spaces around it, if there are none around the key. A stock DLU reads it so.
    pub untrimmed_value: String,
    /// Counted from 1.
    pub line: usize,
    /// The comment lines right above it.
    pub description: String,
}

#[derive(Debug, thiserror::Error)]
pub enum IniError {
    #[error("cannot read {path}: {source}")]
    Unreadable { path: PathBuf, source: io::Error },
    #[error("cannot read {path}: it is over 1 MiB")]
    TooLarge { path: PathBuf },
    #[error("{path} is not an ini file: expected lines of key=value")]
    NotIni { path: PathBuf },
}

/// A missing file has no entries.
pub fn read(path: &Path) -> Result<IniFile, IniError> {
    let path = path.to_owned();
    if path.metadata().is_ok_and(|file| file.len() > MAX_BYTES) {
        return Err(IniError::TooLarge { path });
    }
    match fs::read(&path) {
        Ok(bytes) => parse(&bytes).ok_or(IniError::NotIni { path }),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(IniFile::default()),
        Err(source) => Err(IniError::Unreadable { path, source }),
    }
}

/// `None` for binary data, and for text that has lines but not one setting.
pub fn parse(bytes: &[u8]) -> Option<IniFile> {
    let text = text::decode(bytes).replace("\r\n", "\n");
    // A crash, or a tool that writes whole blocks, can leave a file padded with NULs, and an editor
    // can put a second byte order mark before the first.
    let text = text.trim_start_matches('\u{feff}').trim_end_matches('\0');
    // No text has the control characters that come before the tab.
    if text.chars().any(|character| character < '\t') {
        return None;
    }

    let mut file = IniFile::default();
    let mut keys = HashSet::new();
    let mut comments = Vec::new();
    for (number, line) in (1..).zip(text.split(['\n', '\r'])) {
        match Line::of(line) {
            Line::Comment(comment) => {
                comments.push(comment);
                continue;
            }
            Line::Setting { key, value } => {
                let entry = Entry::new(key, value, number, comments.join(" "));
                if keys.insert(entry.key.clone()) {
                    file.entries.push(entry);
                } else {
                    file.repeats.push(entry);
                }
            }
            Line::Ignored => {}
            Line::Stray => file.stray_lines.push(number),
        }
        comments.clear();
    }

    let has_only_stray_lines = file.entries.is_empty() && !file.stray_lines.is_empty();
    (!has_only_stray_lines).then_some(file)
}

impl Entry {
    fn new(key: &str, value: &str, line: usize, description: String) -> Self {
        let untrimmed_value = if key == key.trim() {
            value
        } else {
            value.trim()
        };
        Self {
            key: key.trim().to_lowercase(),
            value: value.trim().to_owned(),
            untrimmed_value: untrimmed_value.to_owned(),
            line,
            description,
        }
    }
}

enum Line<'a> {
    Comment(&'a str),
    /// As written, with any spaces.
    Setting {
        key: &'a str,
        value: &'a str,
    },
    /// An empty line, or a comment or section heading of other ini dialects.
    Ignored,
    Stray,
}

impl<'a> Line<'a> {
    fn of(line: &'a str) -> Self {
        let content = line.trim();
        if let Some(comment) = content.strip_prefix('#') {
            return Self::Comment(comment.trim());
        }
        if let Some((key, value)) = line.split_once('=')
            && !key.trim().is_empty()
        {
            return Self::Setting { key, value };
        }
        if content.is_empty() || content.starts_with([';', '[']) {
            Self::Ignored
        } else {
            Self::Stray
        }
    }
}
