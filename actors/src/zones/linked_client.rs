//! A second client folder for the worlds of a stock DLU, which knows no override folder. It is made of
//! links to the real client, with the published files in the place of its own.
//!
//! It is built anew and swapped whole at each change, so a world finds a zone's old set or its new.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{fs, io};

use ugc_core::client::Client;

use super::ZoneError;
use super::files::{FileMap, digest_of, sorted_entries};
use super::folder::{OverrideFolder, Writing};

const FOLDER: &str = "linked-client";

pub struct LinkedClient<'a> {
    pub overrides: &'a OverrideFolder,
    pub client: &'a Client,
}

enum Entry {
    /// To something of the client's, or to the override folder's `maps`.
    SymbolicLink(PathBuf),
    /// To a published file, which so stays what it is while the override folder changes.
    HardLink(PathBuf),
}

/// By their paths in the second client.
type Entries = BTreeMap<PathBuf, Entry>;

impl LinkedClient<'_> {
    pub fn path(&self) -> PathBuf {
        self.overrides.root().join(FOLDER)
    }

    pub fn exists(&self) -> bool {
        self.path().exists()
    }

    pub fn build(&self, writing: &Writing) -> Result<(), ZoneError> {
        let staging = writing.stage()?;
        let built = staging.path(FOLDER);
        for (name, entry) in self.entries()? {
            let link = built.join(name);
            match entry {
                Entry::HardLink(source) => staging.link(&source, &link)?,
                Entry::SymbolicLink(source) => staging.attempt(&link, || {
                    fs::create_dir_all(link.parent().unwrap_or(&built))?;
                    symbolic_link(&source, &link)
                })?,
            }
        }
        staging.put_in_place(&built, FOLDER)
    }

    /// The first thing in it that is missing, stale or one too many.
    pub fn find_stale(&self) -> Result<Option<PathBuf>, ZoneError> {
        let folder = self.path();
        let entries = self.entries()?;
        for (name, entry) in &entries {
            let (Entry::SymbolicLink(source) | Entry::HardLink(source)) = entry;
            if !leads_to(&folder.join(name), source) {
                return Ok(Some(name.clone()));
            }
        }
        let maps = self.res_in_folder().join("maps");
        if entries.contains_key(&maps) {
            return Ok(None);
        }
        let present = FileMap::of_tree(&folder.join(&maps)).map_err(ZoneError::at(&folder))?;
        let mut names = present.0.into_keys().map(|name| maps.join(name));
        Ok(names.find(|name| !entries.contains_key(name)))
    }

    /// DLU tells a packed client from a loose one by this.
    fn res_in_folder(&self) -> &'static Path {
        Path::new(if self.client.is_packed() {
            "client/res"
        } else {
            "res"
        })
    }

    fn entries(&self) -> Result<Entries, ZoneError> {
        let res = self
            .client
            .res()
            .canonicalize()
            .map_err(ZoneError::at(self.client.res()))?;
        let own_res = self.res_in_folder();
        let mut entries = Entries::new();
        if let Some(versions) = self.client.versions_folder() {
            let versions = versions.canonicalize().map_err(ZoneError::at(&versions))?;
            entries.insert("versions".into(), Entry::SymbolicLink(versions));
        }
        let mut client_maps = FileMap::default();
        for entry in sorted_entries(&res).map_err(ZoneError::at(&res))? {
            if entry.file_name().eq_ignore_ascii_case("maps") {
                client_maps = FileMap::of_tree(&entry.path()).map_err(ZoneError::at(&res))?;
            } else {
                entries.insert(
                    own_res.join(entry.file_name()),
                    Entry::SymbolicLink(entry.path()),
                );
            }
        }

        let maps = own_res.join("maps");
        if client_maps.0.is_empty() {
            // The client's zones are all in its packs, which a loose file hides.
            entries.insert(maps, Entry::SymbolicLink(self.overrides.maps()));
            return Ok(entries);
        }
        for (name, source) in client_maps.0 {
            entries.insert(maps.join(name), Entry::SymbolicLink(source));
        }
        for (name, source) in self.overrides.files_in_use()?.0 {
            entries.insert(maps.join(name), Entry::HardLink(source));
        }
        Ok(entries)
    }
}

fn leads_to(link: &Path, source: &Path) -> bool {
    if let Ok(target) = fs::read_link(link) {
        return target == source;
    }
    // Windows may have a folder's link in another form.
    if link.is_dir() || same_file::is_same_file(link, source).unwrap_or(false) {
        return true;
    }
    // A file system without hard links has a copy.
    matches!((digest_of(link), digest_of(source)), (Ok(one), Ok(other)) if one == other)
}

#[cfg(unix)]
fn symbolic_link(source: &Path, link: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(source, link)
}

/// Windows allows symbolic links only to an administrator, or in Developer Mode.
#[cfg(windows)]
fn symbolic_link(source: &Path, link: &Path) -> io::Result<()> {
    if source.is_dir() {
        std::os::windows::fs::symlink_dir(source, link)
    } else {
        std::os::windows::fs::symlink_file(source, link)
    }
}
