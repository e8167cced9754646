//! Finds files as Windows would, in any letter case and with either slash.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::{fs, io};

use rustc_hash::FxHashMap;

use super::{ClientError, Stamp, unreadable};

/// Lists each folder once, until it finds that something has changed.
#[derive(Default)]
pub struct Finder {
    known: Mutex<Known>,
}

#[derive(Default)]
struct Known {
    listings: FxHashMap<PathBuf, Arc<Listing>>,
    /// Of each folder listed and each file read.
    stamps: FxHashMap<PathBuf, Stamp>,
}

/// A folder's entries by lower-case name.
type Listing = FxHashMap<String, OsString>;

impl Finder {
    /// Each step takes a name out of the folder's own listing, so no name leads outside `base`.
    pub fn find(&self, base: &Path, name: &str) -> Result<Option<PathBuf>, ClientError> {
        let Some(components) = components(name) else {
            return Ok(None);
        };
        let mut path = base.to_owned();
        for component in components {
            let listing = self.listing(&path)?;
            let Some(entry) = listing.get(&component.to_lowercase()) else {
                return Ok(None);
            };
            path.push(entry);
        }
        Ok(Some(path))
    }

    /// To be called before the file is read.
    pub fn watch(&self, file: &Path) {
        self.known().watch(file);
    }

    /// Forgets everything if a listed folder or a watched file has changed, and returns whether it
    /// did.
    pub fn forget_if_changed(&self) -> bool {
        let mut known = self.known();
        let mut stamps = known.stamps.iter();
        if stamps.all(|(path, stamp)| stamp.is_current(path)) {
            return false;
        }
        *known = Known::default();
        true
    }

    fn listing(&self, folder: &Path) -> Result<Arc<Listing>, ClientError> {
        let mut known = self.known();
        if let Some(listing) = known.listings.get(folder) {
            return Ok(listing.clone());
        }
        known.watch(folder);
        let listing = match list(folder) {
            Ok(listing) => Arc::new(listing),
            Err(error) if error.kind() == io::ErrorKind::NotADirectory => Arc::default(),
            Err(error) => return Err(unreadable(folder, error)),
        };
        known.listings.insert(folder.to_owned(), listing.clone());
        Ok(listing)
    }

    fn known(&self) -> MutexGuard<'_, Known> {
        self.known.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Known {
    /// The first stamp stays, since what was read then may still be in use.
    fn watch(&mut self, path: &Path) {
        if !self.stamps.contains_key(path) {
            self.stamps.insert(path.to_owned(), Stamp::of(path));
        }
    }
}

fn list(folder: &Path) -> io::Result<Listing> {
    let mut names = Vec::new();
    for entry in fs::read_dir(folder)? {
        names.push(entry?.file_name());
    }
    // Where names differ only in case, the same one must win every time.
    names.sort_unstable();
    let mut listing = Listing::default();
    for name in names {
        listing.insert(name.to_string_lossy().to_lowercase(), name);
    }
    Ok(listing)
}

/// The folders and the file in a name; `None` if it climbs above where it starts.
pub fn components(name: &str) -> Option<Vec<&str>> {
    let mut components = Vec::new();
    for component in name.split(['/', '\\']).map(str::trim) {
        match component {
            "" | "." => {}
            ".." => {
                components.pop()?;
            }
            _ => components.push(component),
        }
    }
    Some(components)
}
