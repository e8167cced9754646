//! DLU's ini dialect: `key=value` lines, and `#` comments on lines of their own. It has no
//! sections, quotes or escapes.

use std::path::{Path, PathBuf};
use std::{fs, io};

use ugc_core::formats::text;

const MAX_BYTES: u64 = 1 << 20;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Entry {
    /// In lower case.
    pub key: String,
    pub value: String,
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
pub fn read(path: &Path) -> Result<Vec<Entry>, IniError> {
    let path = path.to_owned();
    if path.metadata().is_ok_and(|file| file.len() > MAX_BYTES) {
        return Err(IniError::TooLarge { path });
    }
    match fs::read(&path) {
        Ok(bytes) => parse(&bytes).ok_or(IniError::NotIni { path }),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Vec::new()),
        Err(source) => Err(IniError::Unreadable { path, source }),
    }
}

/// `None` for binary data, and for text that has lines but not one setting. Of equal keys the
/// first counts.
pub fn parse(bytes: &[u8]) -> Option<Vec<Entry>> {
    let text = text::decode(bytes).replace("\r\n", "\n");
    // A crash, or a tool that writes whole blocks, can leave a file padded with NULs, and an editor
    // can put a second byte order mark before the first.
    let text = text.trim_start_matches('\u{feff}').trim_end_matches('\0');
    // No text has the control characters that come before the tab.
    if text.chars().any(|character| character < '\t') {
        return None;
    }

    let mut entries: Vec<Entry> = Vec::new();
    let mut comments = Vec::new();
    let mut has_stray_lines = false;
    for (index, line) in text.split(['\n', '\r']).enumerate() {
        match Line::of(line) {
            Line::Comment(comment) => {
                comments.push(comment);
                continue;
            }
            Line::Setting { key, value } => {
                if entries.iter().all(|entry| entry.key != key) {
                    entries.push(Entry {
                        key,
                        value: value.to_owned(),
                        line: index + 1,
                        description: comments.join(" "),
                    });
                }
            }
            Line::Ignored => {}
            Line::Stray => has_stray_lines = true,
        }
        comments.clear();
    }

    if entries.is_empty() && has_stray_lines {
        return None;
    }
    Some(entries)
}

enum Line<'a> {
    Comment(&'a str),
    Setting {
        key: String,
        value: &'a str,
    },
    /// An empty line, or a comment or section heading of other ini dialects.
    Ignored,
    Stray,
}

impl<'a> Line<'a> {
    fn of(line: &'a str) -> Self {
        let line = line.trim();
        if let Some(comment) = line.strip_prefix('#') {
            return Self::Comment(comment.trim());
        }
        if let Some((key, value)) = line.split_once('=')
            && !key.is_empty()
        {
            return Self::Setting {
                key: key.trim().to_lowercase(),
                value: value.trim(),
            };
        }
        if line.is_empty() || line.starts_with([';', '[']) {
            Self::Ignored
        } else {
            Self::Stray
        }
    }
}
