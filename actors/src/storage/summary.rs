//! What the database says of each folder in the object store, so that lists, sweeps and most jobs
//! need not fetch it.

use serde::{Deserialize, Serialize};
use ugc_core::formats::checksum::Checksum;

use super::layout::{self, CombinationFile};
use super::manifest::Manifest;
use crate::item::FileChecksum;
use crate::store::{Files, Pointer};

/// Other versions read it, so fields may only be added.
#[derive(Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Summary {
    pub source_md5: Option<String>,
    pub mesh_recipe: Option<String>,
    pub icon_recipe: Option<String>,
    /// Of the downloads that a world tells clients about.
    pub checksums: Vec<FileChecksum>,
    pub combination: Option<CombinationFile>,
    pub has_physics: bool,
    pub has_ground: bool,
}

impl Summary {
    pub fn of(pointer: &Pointer) -> Self {
        serde_json::from_slice(&pointer.summary).unwrap_or_default()
    }

    /// For a folder with these files, beside those that this summary was of.
    pub fn with(mut self, files: &Files) -> Self {
        let file = |name: &str| files.get(name).map(|content| &content[..]);
        if let Some(manifest) = file(layout::MANIFEST).and_then(Manifest::parse) {
            self.source_md5 = manifest.source_md5;
            self.mesh_recipe = manifest.mesh_recipe;
            self.icon_recipe = manifest.icon_recipe;
        }
        for download in layout::ANNOUNCED_DOWNLOADS {
            if let Some(Ok(checksum)) = file(&layout::checksum_of(download)).map(Checksum::from_xml)
            {
                self.checksums.retain(|known| known.file != download);
                let file = download.into();
                self.checksums.push(FileChecksum { file, checksum });
            }
        }
        if let Some(json) = file(layout::COMBINATION) {
            self.combination = serde_json::from_slice(json).ok();
        }
        self.has_physics |= file(&layout::gzipped(layout::PHYSICS)).is_some();
        self.has_ground |= file(layout::GROUND).is_some();
        self
    }

    /// Of the NIF, inflated.
    pub fn mesh_size(&self) -> Option<u64> {
        let of_mesh = self.checksums.iter().find(|one| one.file == layout::MESH)?;
        Some(of_mesh.checksum.size)
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        serde_json::to_vec(self).expect("our own types serialise")
    }
}
