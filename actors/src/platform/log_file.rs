//! The log's files, which are kept within a bounded size.

use std::fs::{self, DirEntry, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use crate::item::unix_now;

/// A log that passes this size is continued in a new file.
const MAX_FILE_BYTES: u64 = 16 << 20;
const MAX_OLD_LOGS_BYTES: u64 = 64 << 20;
/// An old log counts as at least this, so that tiny ones cannot pile up.
const DISK_BLOCK_BYTES: u64 = 4096;

pub struct LogFile {
    folder: PathBuf,
    /// The Unix time in the file's name.
    start: i64,
    file: File,
    written_bytes: u64,
}

impl LogFile {
    /// Opens `UgcServer_<start>.log`, after making room among the older logs.
    pub fn create(folder: PathBuf, start: i64) -> io::Result<Self> {
        fs::create_dir_all(&folder)?;
        prune(&folder)?;
        let path = folder.join(format!("UgcServer_{start}.log"));
        let file = File::options().create(true).append(true).open(path)?;
        Ok(Self {
            folder,
            start,
            file,
            written_bytes: 0,
        })
    }

    pub fn write(&mut self, line: &str) -> io::Result<()> {
        if self.written_bytes > MAX_FILE_BYTES {
            let next_start = unix_now().max(self.start + 1);
            *self = Self::create(self.folder.clone(), next_start)?;
        }
        self.written_bytes += line.len() as u64;
        self.file.write_all(line.as_bytes())
    }
}

/// Deletes our oldest logs until the rest fit.
fn prune(folder: &Path) -> io::Result<()> {
    let entries = fs::read_dir(folder)?.flatten();
    let mut logs: Vec<OldLog> = entries.filter_map(OldLog::of).collect();
    logs.sort_unstable_by_key(|log| log.start);
    let mut total_bytes = 0;
    for log in logs.into_iter().rev() {
        total_bytes += log.bytes.max(DISK_BLOCK_BYTES);
        if total_bytes > MAX_OLD_LOGS_BYTES {
            // Another server may have been quicker.
            let _ = fs::remove_file(log.path);
        }
    }
    Ok(())
}

struct OldLog {
    path: PathBuf,
    start: i64,
    bytes: u64,
}

impl OldLog {
    /// `None` for a file that is not one of our logs.
    fn of(entry: DirEntry) -> Option<Self> {
        let name = entry.file_name().into_string().ok()?;
        let start = name.strip_prefix("UgcServer_")?.strip_suffix(".log")?;
        Some(Self {
            path: entry.path(),
            start: start.parse().ok()?,
            bytes: entry.metadata().ok()?.len(),
        })
    }
}
