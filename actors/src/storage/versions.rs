//! Which of an item's stored files go into its next version, and under which names.

use super::FileSet;
use super::layout;
use super::manifest::{FileRecord, Manifest};
use crate::item::Folder;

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

/// A folder as it is before a change, on the disk or in the object store.
pub struct StoredVersion<'a> {
    pub names: &'a [String],
    pub manifest: &'a Manifest,
    /// For the files of older folders, whose manifests do not describe them.
    pub read: &'a dyn Fn(&str) -> Option<Vec<u8>>,
}

pub struct KeptFile {
    pub stored_name: String,
    pub new_name: String,
}

impl StoredVersion<'_> {
    /// Returns the stored files that join the new ones, and has the new manifest describe them.
    pub fn carry_over(&self, folder: Folder, change: Change, files: &mut FileSet) -> Vec<KeptFile> {
        let succession = match folder {
            Folder::Item(_) => Succession::new(change, self, files),
            Folder::Prebuilt(_) | Folder::Picture(_) => Succession::without_previous(change),
        };
        if change == Change::Amend {
            files.extend_manifest(self.manifest);
        }
        let mut kept = Vec::new();
        for name in self.names {
            // A delta is of no use once its base has been deleted as damaged.
            if layout::base_of(name).is_some_and(|base| !self.names.contains(&base)) {
                continue;
            }
            let Some(new_name) = succession.carried_over_as(name, files) else {
                continue;
            };
            if let Some(&record) = self.manifest.files.get(name) {
                files.record_kept_file(new_name.clone(), record);
            }
            kept.push(KeptFile {
                stored_name: name.clone(),
                new_name,
            });
        }
        kept
    }

    /// The manifest still knows a file that was deleted as damaged.
    fn record_of(&self, name: &str) -> Option<FileRecord> {
        if let Some(&record) = self.manifest.files.get(name) {
            return Some(record);
        }
        Some(FileRecord::of(name, &(self.read)(name)?))
    }
}

/// What has not changed keeps the version before that it has. A new mesh takes its icon with it,
/// whether or not that differs.
struct Succession {
    change: Change,
    has_new_mesh: bool,
    has_new_icon: bool,
}

impl Succession {
    fn new(change: Change, stored: &StoredVersion, new_files: &FileSet) -> Self {
        let differs = |name: &str| match new_files.record_of(name) {
            Some(new) => stored.record_of(name) != Some(new),
            None => false,
        };
        Self {
            change,
            has_new_mesh: differs(&layout::gzipped(layout::MESH)),
            has_new_icon: differs(layout::ICON),
        }
    }

    /// For what nobody compares with its version before.
    fn without_previous(change: Change) -> Self {
        Self {
            change,
            has_new_mesh: false,
            has_new_icon: false,
        }
    }

    /// The name that a stored file has in the item's next version. `None` if it is not kept.
    fn carried_over_as(&self, name: &str, new_files: &FileSet) -> Option<String> {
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
            || name == layout::RECORD
            || new_files.has(name)
            || new_files.has(&name.replace(".sd0", ".gz"));
        if is_replaced { None } else { Some(name.into()) }
    }
}
