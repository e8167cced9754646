//! The override folder, laid out and locked as DLU's later version has it:
//!
//! - `maps/<zone's folder>/` has the files in use, and `.zone-<id>.json`, which lists a zone's.
//! - `staging/<id>/` is where a change is received and built.
//! - `backups/<zone id>/<time>-<id>/` has an earlier set, as `files/` and `manifest.json`.
//! - `.lock` is locked by whoever writes.
//!
//! Files are hard-linked among these, so none is ever written in place.

mod manifest;
mod staging;
mod swap;

use std::fs::{self, File, TryLockError};
use std::path::{self, Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

use ugc_core::zones::{ListedZone, ZonePath};

pub use manifest::{Manifest, PublishedFile};
pub use staging::Staging;
pub use swap::NewSet;

use super::ZoneError;
use super::files::{FileMap, digest_of, sorted_entries};

const MAPS: &str = "maps";
const BACKUPS: &str = "backups";
const BACKUP_FILES: &str = "files";
const BACKUP_MANIFEST: &str = "manifest.json";
const LOCK_TIMEOUT: Duration = Duration::from_secs(30);
const LOCK_RETRY_INTERVAL: Duration = Duration::from_millis(50);

pub struct OverrideFolder {
    /// Absolute, and without links.
    root: PathBuf,
    max_backups: usize,
}

/// Nobody else writes in the folder while this lasts.
pub struct Writing<'a> {
    folder: &'a OverrideFolder,
    _lock: File,
}

pub struct Backup {
    pub id: String,
    pub manifest: Manifest,
    /// Tells apart those of one second.
    written_at: Option<SystemTime>,
}

impl OverrideFolder {
    /// This creates nothing. `client_res` is the game client's folder `res`.
    pub fn at(root: &Path, client_res: &Path, max_backups: usize) -> Result<Self, ZoneError> {
        let folder = real_path(root).map_err(ZoneError::at(root))?;
        let client = real_path(client_res).map_err(ZoneError::at(client_res))?;
        let client_maps = real_path(&client.join(MAPS)).map_err(ZoneError::at(client_res))?;
        let overlaps = |path: &Path| folder.starts_with(path) || path.starts_with(&folder);
        if overlaps(&client) || overlaps(&client_maps) {
            return Err(ZoneError::OverlapsClient { folder, client });
        }
        Ok(Self {
            root: folder,
            max_backups,
        })
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn maps(&self) -> PathBuf {
        self.root.join(MAPS)
    }

    /// All that a world would find here, whichever zone's it is.
    pub fn files_in_use(&self) -> Result<FileMap, ZoneError> {
        FileMap::of_tree(&self.maps()).map_err(ZoneError::at(&self.maps()))
    }

    /// `None` if the zone has no set.
    pub fn manifest(&self, zone_id: u32, path: &ZonePath) -> Result<Option<Manifest>, ZoneError> {
        let file = self.maps().join(path.beside(&Manifest::file_name(zone_id)));
        Manifest::read(&file, zone_id, path)
    }

    /// The first of its files that is missing or has changed.
    pub fn find_damage<'a>(&self, manifest: &'a Manifest) -> Option<&'a str> {
        manifest.find_damage(|path| digest_of(&self.maps().join(path)))
    }

    /// The newest first. One that cannot be read is left out, and so is never deleted either.
    pub fn backups(&self, zone_id: u32, path: &ZonePath) -> Result<Vec<Backup>, ZoneError> {
        let folder = self.backups_of(zone_id);
        let mut backups = Vec::new();
        for entry in sorted_entries(&folder).map_err(ZoneError::at(&folder))? {
            let file = entry.path().join(BACKUP_MANIFEST);
            if let Ok(Some(manifest)) = Manifest::read(&file, zone_id, path) {
                backups.push(Backup {
                    id: entry.file_name().to_string_lossy().into_owned(),
                    manifest,
                    written_at: file.metadata().and_then(|file| file.modified()).ok(),
                });
            }
        }
        backups.sort_by_key(|backup| (backup.manifest.replaced_at, backup.written_at));
        backups.reverse();
        Ok(backups)
    }

    /// Without reading them.
    pub fn backup_ids(&self, zone_id: u32) -> Result<Vec<String>, ZoneError> {
        let folder = self.backups_of(zone_id);
        let entries = sorted_entries(&folder).map_err(ZoneError::at(&folder))?;
        let names = entries
            .iter()
            .map(|entry| entry.file_name().display().to_string());
        Ok(names.collect())
    }

    /// Brings a backup's files into staging, and verifies them there.
    pub fn stage_backup(
        &self,
        zone: &ListedZone,
        id: &str,
        staging: &Staging,
    ) -> Result<NewSet, ZoneError> {
        let is_plain =
            |byte: u8| byte.is_ascii_lowercase() || byte.is_ascii_digit() || byte == b'-';
        let folder = self.backups_of(zone.id).join(id);
        let mut found = None;
        if (1..=64).contains(&id.len()) && id.bytes().all(is_plain) {
            found = Manifest::read(&folder.join(BACKUP_MANIFEST), zone.id, &zone.path)?;
        }
        let manifest = found.ok_or_else(|| ZoneError::UnknownBackup {
            zone_id: zone.id,
            id: id.chars().take(64).collect(),
        })?;

        let mut files = FileMap::default();
        for (number, file) in manifest.files.iter().enumerate() {
            let source = folder.join(BACKUP_FILES).join(&file.path);
            let staged = staging.numbered_file(number);
            if source.exists() {
                staging.link(&source, &staged)?;
            }
            files.0.insert(file.path.clone(), staged);
        }
        if let Some(path) = manifest.find_damage(|path| digest_of(&files.0[path])) {
            return Err(ZoneError::DamagedBackup {
                id: id.to_owned(),
                path: path.to_owned(),
            });
        }
        Ok(NewSet { manifest, files })
    }

    fn backups_of(&self, zone_id: u32) -> PathBuf {
        self.root.join(BACKUPS).join(zone_id.to_string())
    }

    /// Waits for other writers, and then clears up after any that has died.
    pub fn begin_writing(&self) -> Result<Writing<'_>, ZoneError> {
        fs::create_dir_all(self.maps()).map_err(ZoneError::at(&self.root))?;
        let path = self.root.join(".lock");
        let lock = File::options().create(true).append(true).open(&path);
        let lock = lock.map_err(ZoneError::at(&path))?;
        let deadline = Instant::now() + LOCK_TIMEOUT;
        while let Err(error) = lock.try_lock() {
            if let TryLockError::Error(source) = error {
                return Err(ZoneError::Disk { path, source });
            }
            if Instant::now() > deadline {
                let seconds = LOCK_TIMEOUT.as_secs();
                return Err(ZoneError::Locked { seconds });
            }
            std::thread::sleep(LOCK_RETRY_INTERVAL);
        }
        staging::clear_up_abandoned(&self.root)?;
        Ok(Writing {
            folder: self,
            _lock: lock,
        })
    }
}

impl Writing<'_> {
    pub fn stage(&self) -> Result<Staging, ZoneError> {
        Staging::create(&self.folder.root)
    }
}

/// With the links resolved in as much of it as exists.
fn real_path(path: &Path) -> std::io::Result<PathBuf> {
    let mut real = PathBuf::new();
    for part in path::absolute(path)?.components() {
        if part == path::Component::ParentDir {
            real.pop();
            continue;
        }
        real.push(part);
        if real.is_symlink() {
            real = real.canonicalize()?;
        }
    }
    Ok(real)
}
