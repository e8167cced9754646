//! The file operations under the output folder: stage, flush, and swap with one rename.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use super::FileSet;
use super::index::Entry;
use super::layout::{self, Layout, file_names};
use super::manifest::Manifest;
use super::versions::{Change, StoredVersion};
use crate::digest::Digest;
use crate::item::Folder;
use crate::platform::{faults, folders};
use crate::store::Files;

/// Folders beside an item's own are named `<prefix><item id>-<server id>-<serial number>`.
const STAGING_PREFIX: &str = ".tmp-";
const RETIRED_PREFIX: &str = ".old-";
/// DLU's own server names such folders without a server id. No living server has this one.
const NO_SERVER: i64 = 0;
/// Beyond this many, folders that could not be removed wait for the next scan.
const MAX_LEFTOVERS: usize = 1024;
/// DLU's own server leaves no marker of a request, but it too sets the folder's time at each. A
/// folder that is this much newer than its icon has therefore been asked for.
const FOREIGN_REQUEST_GAP: Duration = Duration::from_secs(2);

pub struct Disk {
    layout: Layout,
    server_id: i64,
    last_serial: u64,
    /// Counts the operations of one change, so that tests can fail each in turn.
    step: u32,
    /// Folders that could not be removed when their time came.
    leftovers: Vec<PathBuf>,
}

impl Disk {
    pub fn new(layout: Layout, server_id: i64) -> Self {
        Self {
            layout,
            server_id,
            last_serial: 0,
            step: 0,
            leftovers: Vec::new(),
        }
    }

    /// A reader sees the old files or the new, whole, whatever fails.
    pub fn write(&mut self, item: Folder, change: Change, files: FileSet) -> io::Result<()> {
        self.put_in_place(item, |disk, staging| {
            disk.stage(item, staging, change, files)
        })
    }

    /// [`Disk::write`] of a whole folder, which keeps nothing of the one before.
    pub fn write_copy(&mut self, item: Folder, files: &Files) -> io::Result<()> {
        self.put_in_place(item, |disk, staging| {
            disk.attempt(staging, || fs::create_dir_all(staging))?;
            disk.write_and_flush(staging, files)
        })
    }

    fn put_in_place(
        &mut self,
        item: Folder,
        stage: impl FnOnce(&mut Self, &Path) -> io::Result<()>,
    ) -> io::Result<()> {
        self.step = 0;
        let staging = self.path_beside(item, STAGING_PREFIX);
        let mut result = stage(self, &staging);
        if result.is_ok() {
            result = self.swap(item, &staging);
        }
        // After an exchange this holds the old version, and after a failure the unfinished new one.
        self.discard(staging);
        result
    }

    /// Builds the item's next version in `staging`, and flushes it.
    fn stage(
        &mut self,
        item: Folder,
        staging: &Path,
        change: Change,
        mut files: FileSet,
    ) -> io::Result<()> {
        let folder = self.layout.folder(item);
        self.attempt(staging, || fs::create_dir_all(staging))?;
        let stored_names = match self.attempt(&folder, || file_names(&folder)) {
            Err(error) if error.kind() == ErrorKind::NotFound && change == Change::Replace => {
                Vec::new()
            }
            listed => listed?,
        };
        if stored_names.iter().any(|name| name == layout::REQUESTED) {
            files.mark_requested();
        }
        let stored = StoredVersion {
            names: &stored_names,
            manifest: &Manifest::read(&folder).unwrap_or_default(),
            read: &|name| fs::read(folder.join(name)).ok(),
        };
        for kept in stored.carry_over(item, change, &mut files) {
            let source = folder.join(kept.stored_name);
            let target = staging.join(kept.new_name);
            self.attempt(&target, || folders::link_or_copy(&source, &target))?;
        }
        self.write_and_flush(staging, &files.into_files())
    }

    fn write_and_flush(
        &mut self,
        staging: &Path,
        files: &BTreeMap<String, impl AsRef<[u8]>>,
    ) -> io::Result<()> {
        for (name, content) in files {
            let path = staging.join(name);
            let mut file = self.attempt(&path, || File::create_new(&path))?;
            self.attempt(&path, || file.write_all(content.as_ref()))?;
            self.attempt(&path, || file.sync_data())?;
        }
        self.attempt(staging, || folders::sync(staging))
    }

    fn swap(&mut self, item: Folder, staging: &Path) -> io::Result<()> {
        let folder = self.layout.folder(item);
        if !folder.exists() {
            self.attempt(&folder, || fs::rename(staging, &folder))?;
        } else if !self.try_exchange(staging, &folder)? {
            self.swap_by_two_renames(item, staging, &folder)?;
        }
        let bucket = self.layout.bucket(item);
        self.attempt(&bucket, || folders::sync(&bucket))
    }

    /// Returns `false` where the system cannot do it.
    fn try_exchange(&mut self, staging: &Path, folder: &Path) -> io::Result<bool> {
        if faults::is_active("disk", "cannot-exchange") {
            return Ok(false);
        }
        self.attempt(folder, || folders::exchange(staging, folder))
    }

    /// Between the two renames the item is absent, and a request for it gets a 408.
    fn swap_by_two_renames(
        &mut self,
        item: Folder,
        staging: &Path,
        folder: &Path,
    ) -> io::Result<()> {
        let retired = self.path_beside(item, RETIRED_PREFIX);
        self.move_aside(folder, &retired)?;
        let result = self.attempt(folder, || fs::rename(staging, folder));
        let is_put_back = result.is_err() && fs::rename(&retired, folder).is_ok();
        if !is_put_back {
            self.discard(retired);
        }
        result
    }

    /// The folder is renamed first, so that no reader finds half of it.
    pub fn remove(&mut self, item: Folder) -> io::Result<()> {
        self.step = 0;
        let folder = self.layout.folder(item);
        let retired = self.path_beside(item, RETIRED_PREFIX);
        if let Err(error) = self.move_aside(&folder, &retired)
            && error.kind() != ErrorKind::NotFound
        {
            return Err(error);
        }
        self.discard(retired);
        Ok(())
    }

    /// Windows renames no folder while a file in it is being downloaded, but it does move that
    /// file. The icon goes first, so that the item no longer counts as stored.
    fn move_aside(&mut self, folder: &Path, retired: &Path) -> io::Result<()> {
        let refusal = match self.attempt(folder, || folders::rename(folder, retired)) {
            Err(error) if error.kind() == ErrorKind::PermissionDenied => error,
            result => return result,
        };
        let mut names = self.attempt(folder, || file_names(folder))?;
        names.sort_by_key(|name| name != layout::ICON);
        // Where this fails too, the refusal was one of rights.
        fs::create_dir(retired).map_err(|_| refusal)?;
        let moved = self.move_files(&names, folder, retired);
        if moved.is_err() {
            for name in names.iter().rev() {
                // Some were never moved.
                let _ = fs::rename(retired.join(name), folder.join(name));
            }
            self.discard(retired.to_owned());
        }
        moved
    }

    fn move_files(&mut self, names: &[String], from: &Path, to: &Path) -> io::Result<()> {
        for name in names {
            let path = from.join(name);
            self.attempt(&path, || fs::rename(&path, to.join(name)))?;
        }
        self.attempt(from, || fs::remove_dir(from))
    }

    pub fn remove_file(&self, item: Folder, name: &str) -> io::Result<()> {
        fs::remove_file(self.layout.file(item, name))
    }

    /// Removes a staging or retired folder, now or at a later [`Disk::retry_leftovers`].
    pub fn discard(&mut self, folder: PathBuf) {
        if let Err(error) = self.attempt(&folder, || fs::remove_dir_all(&folder))
            && error.kind() != ErrorKind::NotFound
            && self.leftovers.len() < MAX_LEFTOVERS
        {
            self.leftovers.push(folder);
        }
    }

    pub fn retry_leftovers(&mut self) {
        for folder in std::mem::take(&mut self.leftovers) {
            self.discard(folder);
        }
    }

    pub fn mark_requested(&self, item: Folder) -> io::Result<()> {
        File::create(self.layout.file(item, layout::REQUESTED))?;
        Ok(())
    }

    /// If this is cut short, the folder is only fetched once more.
    pub fn mark_as_copy_of(&self, item: Folder, record: Digest) -> io::Result<()> {
        fs::write(self.layout.file(item, layout::RECORD), record.to_string())
    }

    /// Keeps a use where it survives a restart: in the folder's time, as DLU's own server does.
    pub fn set_last_used(&self, item: Folder, time: SystemTime) -> io::Result<()> {
        folders::set_modified(&self.layout.folder(item), time)
    }

    fn path_beside(&mut self, item: Folder, prefix: &str) -> PathBuf {
        self.last_serial += 1;
        let item_id = item.id().cast_unsigned();
        let name = format!("{prefix}{item_id}-{}-{}", self.server_id, self.last_serial);
        self.layout.bucket(item).join(name)
    }

    /// Runs one file operation, and names `path` in its error.
    fn attempt<T>(
        &mut self,
        path: &Path,
        operation: impl FnOnce() -> io::Result<T>,
    ) -> io::Result<T> {
        self.step += 1;
        let result = if faults::is_active("disk-step", self.step) {
            Err(ErrorKind::StorageFull.into())
        } else {
            operation()
        };
        result.map_err(|error| io::Error::new(error.kind(), format!("{}: {error}", path.display())))
    }
}

/// For a staging or retired folder, the id of the server that made it.
pub fn maker_of_leftover(name: &str) -> Option<i64> {
    let rest = name
        .strip_prefix(STAGING_PREFIX)
        .or_else(|| name.strip_prefix(RETIRED_PREFIX))?;
    let fields: Vec<&str> = rest.split('-').collect();
    match fields[..] {
        [_item_id, server_id, _serial] => Some(server_id.parse().unwrap_or(NO_SERVER)),
        _ => Some(NO_SERVER),
    }
}

/// What the index keeps about a folder. `None` if it is not there.
pub fn measure(folder: &Path) -> Option<Entry> {
    let last_used = layout::modified(folder)?;
    let mut bytes = 0;
    let mut has_marker = false;
    let mut is_foreign = true;
    let mut made_at = last_used;
    let mut changed_at = SystemTime::UNIX_EPOCH;
    for entry in fs::read_dir(folder).ok()?.flatten() {
        let Ok(metadata) = entry.metadata() else {
            continue;
        };
        bytes += metadata.len();
        if !layout::is_marker(&entry.file_name().to_string_lossy()) {
            changed_at = changed_at.max(metadata.modified().unwrap_or(changed_at));
        }
        match entry.file_name().to_str() {
            Some(layout::REQUESTED) => has_marker = true,
            Some(layout::MANIFEST) => is_foreign = false,
            Some(layout::ICON) => made_at = metadata.modified().unwrap_or(made_at),
            _ => {}
        }
    }
    let was_requested_there = is_foreign && last_used > made_at + FOREIGN_REQUEST_GAP;
    Some(Entry {
        bytes,
        last_used,
        changed_at,
        owner: None,
        is_requested: has_marker || was_requested_there,
    })
}
