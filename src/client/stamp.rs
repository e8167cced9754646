//! Telling whether a file or folder has changed, without reading it.

use std::fs::{self, Metadata};
use std::path::Path;
use std::time::{Duration, SystemTime};

/// File times advance in ticks, so a second change this soon after the first may not show.
const FILE_TIME_TICK: Duration = Duration::from_millis(20);

/// What a path looked like. It must be taken before the path is read.
#[derive(Clone, Copy, Debug)]
pub struct Stamp {
    /// `None` if nothing was there.
    marks: Option<Marks>,
    is_too_fresh_to_trust: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
struct Marks {
    size: u64,
    modified: Option<SystemTime>,
    /// A copy from a backup can have the old size and time, but not this.
    status_changed: (i64, i64),
}

impl Stamp {
    pub fn of(path: &Path) -> Self {
        let marks = Marks::of(path);
        let age = marks.and_then(|marks| marks.modified?.elapsed().ok());
        Self {
            marks,
            is_too_fresh_to_trust: age.is_some_and(|age| age < FILE_TIME_TICK),
        }
    }

    /// Whether what was read from `path` after this stamp was taken still holds.
    pub fn is_current(&self, path: &Path) -> bool {
        !self.is_too_fresh_to_trust && self.marks == Marks::of(path)
    }
}

impl Marks {
    fn of(path: &Path) -> Option<Self> {
        let metadata = fs::metadata(path).ok()?;
        Some(Self {
            size: metadata.len(),
            modified: metadata.modified().ok(),
            status_changed: status_change_time(&metadata),
        })
    }
}

#[cfg(unix)]
fn status_change_time(metadata: &Metadata) -> (i64, i64) {
    use std::os::unix::fs::MetadataExt;
    (metadata.ctime(), metadata.ctime_nsec())
}

#[cfg(not(unix))]
fn status_change_time(_: &Metadata) -> (i64, i64) {
    (0, 0)
}
