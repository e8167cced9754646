//! A folder in which one change is built, and the file operations that build it and put it in place.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use crate::platform::{faults, folders, random};
use crate::zones::ZoneError;
use crate::zones::files::sorted_entries;

const STAGING: &str = "staging";
const ID_BYTES: usize = 8;
/// It is locked while its folder is in use. DLU's own staging folders have none, and are left alone.
const IN_USE: &str = ".in-use";
/// Where the system cannot exchange two folders, the old one waits here, and a file says whose place
/// it has left.
const DISPLACED: &str = "displaced";
const DISPLACED_FROM: &str = "displaced-from";

/// It is deleted when it is dropped.
pub struct Staging {
    /// That of the change, too.
    pub id: String,
    root: PathBuf,
    folder: PathBuf,
    in_use: Option<File>,
}

impl Staging {
    pub(super) fn create(root: &Path) -> Result<Self, ZoneError> {
        let id = random::hex_of(ID_BYTES);
        let folder = real_place(root, &format!("{STAGING}/{id}"))?;
        let mut staging = Self {
            id,
            root: root.to_owned(),
            folder,
            in_use: None,
        };
        staging.create_folder(&staging.folder)?;
        let marker = staging.path(IN_USE);
        let in_use = staging.attempt(&marker, || File::create_new(&marker))?;
        staging.attempt(&marker, || in_use.lock())?;
        staging.in_use = Some(in_use);
        Ok(staging)
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.join(name)
    }

    /// For a file that has been sent. Its own name is not to be trusted yet.
    pub fn numbered_file(&self, number: usize) -> PathBuf {
        self.path(&format!("file-{number}"))
    }

    pub fn create_folder(&self, folder: &Path) -> Result<(), ZoneError> {
        self.attempt(folder, || fs::create_dir_all(folder))
    }

    /// Creates the folders above the link too.
    pub fn link(&self, source: &Path, link: &Path) -> Result<(), ZoneError> {
        self.attempt(link, || {
            fs::create_dir_all(link.parent().unwrap_or(link))?;
            folders::link_or_copy(source, link)
        })
    }

    pub fn write(&self, path: &Path, content: &[u8]) -> Result<(), ZoneError> {
        self.attempt(path, || {
            let mut file = File::create_new(path)?;
            file.write_all(content)?;
            file.sync_all()
        })
    }

    pub fn flush_file(&self, path: &Path) -> Result<(), ZoneError> {
        // Windows flushes only a file that is open for writing.
        self.attempt(path, || File::options().write(true).open(path)?.sync_all())
    }

    /// Flushes the entries of a folder, and of all below it.
    pub fn flush_tree(&self, folder: &Path) -> Result<(), ZoneError> {
        for entry in self.attempt(folder, || sorted_entries(folder))? {
            if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                self.flush_tree(&entry.path())?;
            }
        }
        self.attempt(folder, || folders::sync(folder))
    }

    /// Gives a finished folder that place, from the override folder's top, whatever is there now. After
    /// an error nothing has changed, at the latest once this is dropped.
    pub fn put_in_place(&self, built: &Path, place: &str) -> Result<(), ZoneError> {
        let target = real_place(&self.root, place)?;
        let parent = target.parent().unwrap_or(&target);
        self.flush_tree(built)?;
        if !target.exists() {
            self.create_folder(parent)?;
            self.attempt(&target, || fs::rename(built, &target))?;
        } else if faults::is_active("disk", "cannot-exchange")
            || !self.attempt(&target, || folders::exchange(built, &target))?
        {
            self.write(&self.path(DISPLACED_FROM), place.as_bytes())?;
            self.attempt(&self.folder, || folders::sync(&self.folder))?;
            self.attempt(&target, || fs::rename(&target, self.path(DISPLACED)))?;
            self.attempt(&target, || fs::rename(built, &target))?;
        }
        // It is in place, and a disk that cannot flush this has failed the steps before too.
        for folder in parent
            .ancestors()
            .take_while(|folder| folder.starts_with(&self.root))
        {
            let _ = self.attempt(folder, || folders::sync(folder));
        }
        Ok(())
    }

    pub fn attempt<T>(
        &self,
        path: &Path,
        operation: impl FnOnce() -> io::Result<T>,
    ) -> Result<T, ZoneError> {
        // Counts the operations, so that tests can fail each in turn.
        static STEPS: AtomicU32 = AtomicU32::new(1);
        let step = STEPS.fetch_add(1, Relaxed);
        faults::die_if_asked("zone-step", step);
        if faults::is_active("zone-step", step) {
            return Err(ZoneError::at(path)(ErrorKind::StorageFull.into()));
        }
        operation().map_err(ZoneError::at(path))
    }
}

impl Drop for Staging {
    fn drop(&mut self) {
        // Windows deletes no file that is open.
        self.in_use = None;
        // After a failure, the next writer tries again.
        let _ = clear_up(&self.root, &self.folder);
    }
}

pub(super) fn clear_up_abandoned(root: &Path) -> Result<(), ZoneError> {
    let all = real_place(root, STAGING)?;
    for entry in sorted_entries(&all).map_err(ZoneError::at(&all))? {
        let folder = entry.path();
        let marker = File::open(folder.join(IN_USE));
        if marker.is_ok_and(|marker| marker.try_lock().is_ok()) {
            clear_up(root, &folder)?;
        }
    }
    Ok(())
}

/// A folder that was moved aside, and has got no successor, goes back first. So a zone's folder
/// must stay when it is emptied.
fn clear_up(root: &Path, staging: &Path) -> Result<(), ZoneError> {
    let displaced = staging.join(DISPLACED);
    if displaced.exists() {
        let place = fs::read_to_string(staging.join(DISPLACED_FROM));
        let target = real_place(root, &place.map_err(ZoneError::at(staging))?)?;
        if !target.exists() {
            fs::rename(displaced, &target).map_err(ZoneError::at(&target))?;
        }
    }
    // What stays does no harm, and its owner may be deleting it at this moment.
    let _ = fs::remove_dir_all(staging);
    Ok(())
}

/// The path of a place in the override folder, if no step of the way there could lead outside.
pub(super) fn real_place(root: &Path, place: &str) -> Result<PathBuf, ZoneError> {
    let mut path = root.to_owned();
    for part in place.split('/') {
        path.push(part);
        if path.is_symlink() || ugc_core::zones::check_name(part).is_err() {
            return Err(ZoneError::LeadsOutside { path });
        }
    }
    Ok(path)
}
