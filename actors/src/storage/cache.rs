//! The output folder as a cache of the object store: taking fetched folders in, and dropping those
//! that another version has replaced.

use std::path::Path;
use std::time::{Instant, SystemTime};
use std::{fs, io};

use actix::{Handler, Message};
use actix_web::web::Bytes;

use super::changes::EVICTION_TIME;
use super::{Storage, layout};
use crate::digest::Digest;
use crate::item::Folder;
use crate::store::{Files, Record};

/// Puts a fetched version in place, unless another counts by now.
#[derive(Message)]
#[rtype(result = "io::Result<()>")]
pub struct Install {
    pub folder: Folder,
    pub record: Digest,
    pub files: Files,
}

/// Removes those of the folders that are not the version that counts. The pointers must have
/// changed before this is sent, so that no [`Install`] of an older version can follow it.
#[derive(Message)]
#[rtype(result = "()")]
pub struct DropStale(pub Vec<Folder>);

impl Handler<Install> for Storage {
    type Result = io::Result<()>;

    fn handle(&mut self, message: Install, _: &mut Self::Context) -> Self::Result {
        let Install {
            folder,
            record,
            mut files,
        } = message;
        if self.pointers.borrow().record_of(folder) != Some(record) {
            return Ok(());
        }
        files.insert(layout::RECORD.into(), record.to_string().into());
        // Whoever it was fetched for must find it there, however full the cache is.
        files.insert(layout::REQUESTED.into(), Bytes::new());
        self.record_uses();
        self.disk.write_copy(folder, &files)?;
        self.known_damaged.remove(&folder);
        // If the disk refuses, the folder only stays a little longer than it should.
        let _ = self.disk.set_last_used(folder, SystemTime::now());
        self.measure(folder);
        self.evict(Instant::now() + EVICTION_TIME);
        self.publish_size();
        Ok(())
    }
}

impl Handler<DropStale> for Storage {
    type Result = ();

    fn handle(&mut self, DropStale(folders): DropStale, _: &mut Self::Context) {
        for folder in folders {
            self.drop_if_stale(folder);
        }
        self.publish_size();
    }
}

impl Storage {
    pub(super) fn retry_stale_folders(&mut self) {
        for folder in self.undropped.clone() {
            self.drop_if_stale(folder);
        }
    }

    fn drop_if_stale(&mut self, folder: Folder) {
        let has_failed_before = self.undropped.remove(&folder);
        if !self.is_stale(folder) {
            return;
        }
        match self.disk.remove(folder) {
            Ok(()) => self.forget(folder),
            Err(error) => {
                self.undropped.insert(folder);
                if !has_failed_before {
                    tracing::warn!("cannot delete the old files of {folder} yet: {error}");
                }
            }
        }
    }

    /// A folder that the store has never had is not: it is served until it is uploaded or replaced.
    fn is_stale(&self, folder: Folder) -> bool {
        let path = self.layout.folder(folder);
        let pointer = self.pointers.borrow().by_folder.get(&folder).cloned();
        let Some(pointer) = pointer.filter(|_| path.exists()) else {
            return false;
        };
        let Some(record) = pointer.record else {
            return true;
        };
        if let Some(copied) = copied_record(&path) {
            return copied != record;
        }
        // It may be the very folder that was uploaded, which need not be fetched then.
        let is_same = read_folder(&path).is_ok_and(|files| Record::of(&files).digest() == record);
        !is_same || self.disk.mark_as_copy_of(folder, record).is_err()
    }
}

/// The record that a folder is a copy of. `None` for one that was made here.
pub fn copied_record(folder: &Path) -> Option<Digest> {
    Digest::parse(&fs::read_to_string(folder.join(layout::RECORD)).ok()?)
}

/// The files of a folder that belong in its record.
pub fn read_folder(folder: &Path) -> io::Result<Files> {
    let mut files = Files::new();
    for name in layout::file_names(folder)? {
        // What a file manager leaves there has an odd name.
        if Record::is_plain_name(&name) && !layout::is_marker(&name) {
            let content = fs::read(folder.join(&name))?;
            files.insert(name, content.into());
        }
    }
    Ok(files)
}
