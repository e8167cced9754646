//! Which of an item's stored files go into its next version, and under which names.

use std::fs;
use std::path::Path;

use super::FileSet;
use super::layout;
use super::manifest::{FileRecord, Manifest};

/// What a remake keeps of the version before. Meshes may be plain in folders that DLU's own server
/// left.
const KEPT_AS_PREVIOUS: [&str; 7] = [
    "icon.png",
    "stats.json",
    "model.nif.gz",
    "model.noao.nif.delta",
    "model.noao.nif.gz",
    "model.nif",
    "model.noao.nif",
];
/// If these stay the same, nobody could tell the new version from the old.
const DECISIVE_FILES: [&str; 2] = ["icon.png", "model.nif.gz"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Change {
    /// A new version of the item.
    Replace,
    /// Some files anew, beside the rest of the stored version.
    Amend,
}

pub struct Succession {
    change: Change,
    /// If not, the version before stays the one that it is.
    looks_different: bool,
}

impl Succession {
    pub fn new(change: Change, folder: &Path, stored: &Manifest, new_files: &FileSet) -> Self {
        let differs = |name| match new_files.record_of(name) {
            Some(new) => stored_record(folder, stored, name) != Some(new),
            None => false,
        };
        Self {
            change,
            looks_different: DECISIVE_FILES.into_iter().any(differs),
        }
    }

    /// The name that a stored file has in the item's next version. `None` if it is not kept.
    pub fn carried_over_as(&self, name: &str, new_files: &FileSet) -> Option<String> {
        match self.change {
            Change::Replace if self.looks_different => {
                let is_kept = KEPT_AS_PREVIOUS.contains(&name);
                is_kept.then(|| layout::previous(name))
            }
            Change::Replace => {
                let is_previous = KEPT_AS_PREVIOUS
                    .iter()
                    .any(|kept| layout::previous(kept) == name);
                is_previous.then(|| name.into())
            }
            Change::Amend if self.looks_different && name == layout::ICON => {
                Some(layout::previous(name))
            }
            Change::Amend if self.looks_different && name == layout::previous(layout::ICON) => None,
            Change::Amend => {
                // An `.sd0` that DLU's own server left would be served in place of a new `.gz`.
                let is_replaced = name == layout::MANIFEST
                    || new_files.has(name)
                    || new_files.has(&name.replace(".sd0", ".gz"));
                if is_replaced { None } else { Some(name.into()) }
            }
        }
    }
}

/// The manifest still knows a file that was deleted as damaged. Older folders have no records.
fn stored_record(folder: &Path, manifest: &Manifest, name: &str) -> Option<FileRecord> {
    if let Some(&record) = manifest.files.get(name) {
        return Some(record);
    }
    let content = fs::read(folder.join(name)).ok()?;
    Some(FileRecord::of(name, &content))
}
