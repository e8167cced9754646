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

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Change {
    /// A new version of the item.
    Replace,
    /// Some files anew, beside the rest of the stored version.
    Amend,
}

/// What has not changed keeps the version before that it has. A new mesh takes its icon with it,
/// whether or not that differs.
pub struct Succession {
    change: Change,
    has_new_mesh: bool,
    has_new_icon: bool,
}

impl Succession {
    pub fn new(change: Change, folder: &Path, stored: &Manifest, new_files: &FileSet) -> Self {
        let differs = |name: &str| match new_files.record_of(name) {
            Some(new) => stored_record(folder, stored, name) != Some(new),
            None => false,
        };
        Self {
            change,
            has_new_mesh: differs(&layout::gzipped(layout::MESH)),
            has_new_icon: differs(layout::ICON),
        }
    }

    /// For what nobody compares with its version before.
    pub fn without_previous(change: Change) -> Self {
        Self {
            change,
            has_new_mesh: false,
            has_new_icon: false,
        }
    }

    /// The name that a stored file has in the item's next version. `None` if it is not kept.
    pub fn carried_over_as(&self, name: &str, new_files: &FileSet) -> Option<String> {
        for kept in KEPT_AS_PREVIOUS {
            let is_superseded = self.has_new_mesh || (self.has_new_icon && kept == layout::ICON);
            if name == kept && is_superseded {
                return Some(layout::previous(name));
            }
            if name == layout::previous(kept) {
                return if is_superseded {
                    None
                } else {
                    Some(name.into())
                };
            }
        }
        // An `.sd0` that DLU's own server left would be served in place of a new `.gz`.
        let is_replaced = self.change == Change::Replace
            || name == layout::MANIFEST
            || new_files.has(name)
            || new_files.has(&name.replace(".sd0", ".gz"));
        if is_replaced { None } else { Some(name.into()) }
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
