//! The hidden file in a model's folder that says where its files have come from.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};

use md5::{Digest, Md5};
use serde::{Deserialize, Serialize};

use crate::cli::error::WriteError;
use crate::cli::files::write_files;

const FILE_NAME: &str = ".source.json";

#[derive(Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Record {
    /// The model's file, from the folder. So a project can be moved or shared as a whole.
    pub source: String,
    pub source_md5: String,
    /// A hash of all else that decides the files. Empty while they are being written.
    pub recipe: String,
    /// Sizes by name.
    pub files: BTreeMap<String, u64>,
}

impl Record {
    /// `None` if the folder has none that can be read.
    pub fn read(folder: &Path) -> Option<Self> {
        serde_json::from_slice(&fs::read(folder.join(FILE_NAME)).ok()?).ok()
    }

    /// Creates the folder too.
    pub fn write(&self, folder: &Path) -> Result<(), WriteError> {
        let json = serde_json::to_vec_pretty(self).expect("our own types serialise");
        write_files(folder, [(FILE_NAME, json)])
    }

    pub fn has_all_files(&self, folder: &Path) -> bool {
        let size_of = |name: &str| Some(folder.join(name).metadata().ok()?.len());
        self.files
            .iter()
            .all(|(name, &size)| size_of(name) == Some(size))
    }

    /// A file that `newer` would overwrite, and that this earlier run has not made.
    pub fn find_file_in_way_of(&self, newer: &Self, folder: &Path) -> Option<PathBuf> {
        // A file system that ignores case finds our own file under its new name.
        let is_own = |name: &str| {
            let mut own_names = self.files.keys();
            own_names.any(|own| own.to_lowercase() == name.to_lowercase())
        };
        let new_names = newer.files.keys().filter(|name| !is_own(name));
        new_names
            .map(|name| folder.join(name))
            .find(|file| file.exists())
    }

    /// Removes the files of this earlier run that `newer` lacks, such as a physics file which no
    /// longer fits the mesh.
    pub fn remove_files_not_in(&self, newer: &Self, folder: &Path) {
        for name in self.files.keys() {
            let is_in_folder = Path::new(name).file_name() == Some(OsStr::new(name));
            if is_in_folder && !newer.files.contains_key(name) {
                // It may be gone already. If the folder is read-only, the next write says so.
                let _ = fs::remove_file(folder.join(name));
            }
        }
    }
}

pub fn md5_of(bytes: &[u8]) -> String {
    format!("{:032x}", u128::from_be_bytes(Md5::digest(bytes).into()))
}
