//! Where an item's files lie: the folders of DLU's own UGC server, with one file of ours.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use ugc_core::formats::checksum::Checksum;
use ugc_core::formats::deflate::Chunk;
use ugc_core::make::{Download, IconFiles, ModelFiles};
use ugc_core::modular::Combination;

use crate::item::{FileChecksum, Item, Kind};

/// An item is stored if its folder has this, whose time is when it was made.
pub const ICON: &str = "icon.png";
pub const STATS: &str = "stats.json";
pub const COMBINATION: &str = "combo.json";
pub const MESH: &str = "model.nif";
pub const UNLIT_MESH: &str = "model.noao.nif";
pub const GAME_ICON: &str = "icon.dds";
pub const PHYSICS: &str = "model.hkx";
pub const MANIFEST: &str = "manifest.json";
/// Empty; there once somebody has asked for the item.
pub const REQUESTED: &str = "requested";

#[derive(Clone, Debug)]
pub struct Layout {
    pub root: PathBuf,
}

impl Layout {
    pub fn kind_folder(&self, kind: Kind) -> PathBuf {
        self.root.join(["models", "modular"][kind as usize])
    }

    pub fn bucket(&self, item: Item) -> PathBuf {
        self.kind_folder(item.kind)
            .join((item.id as u64 % 1000).to_string())
    }

    pub fn folder(&self, item: Item) -> PathBuf {
        self.bucket(item).join((item.id as u64).to_string())
    }

    pub fn is_stored(&self, item: Item) -> bool {
        self.folder(item).join(ICON).exists()
    }

    pub fn read_json<T: serde::de::DeserializeOwned>(&self, item: Item, name: &str) -> Option<T> {
        read_json(&self.folder(item).join(name))
    }

    /// Of those of the item's files that a world tells clients about.
    pub fn checksums(&self, item: Item) -> Vec<FileChecksum> {
        let read = |name: &str| {
            Checksum::from_xml(
                &std::fs::read(self.folder(item).join(format!("{name}.checksum"))).ok()?,
            )
            .ok()
        };
        [GAME_ICON, MESH]
            .into_iter()
            .filter_map(|name| {
                Some(FileChecksum {
                    file: name.into(),
                    checksum: read(name)?,
                })
            })
            .collect()
    }
}

pub fn read_json<T: serde::de::DeserializeOwned>(path: &Path) -> Option<T> {
    serde_json::from_slice(&std::fs::read(path).ok()?).ok()
}

/// What we keep about an item beyond the files that DLU's own server keeps. Folders that it left have none.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Manifest {
    /// Of the row's `lxfml`, as stored.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source_md5: Option<String>,
    /// For each download, how to read its `.gz` as `.sd0`.
    pub sd0_chunks: BTreeMap<String, Vec<Chunk>>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct CombinationFile {
    pub build_type: i64,
    pub key: String,
}

/// Files for an item's folder.
#[derive(Default)]
pub struct FileSet {
    pub files: Vec<(String, Vec<u8>)>,
    pub manifest: Manifest,
    /// Of the downloads that a world tells clients about.
    pub checksums: Vec<FileChecksum>,
}

impl FileSet {
    pub fn of_model(model: ModelFiles, source_md5: String) -> Self {
        let mut set = Self::of_icon(model.icon)
            .with_download(MESH, model.nif)
            .with_json(STATS, &model.stats);
        set.files
            .push((format!("{UNLIT_MESH}.gz"), model.unlit_nif));
        set.manifest.source_md5 = Some(source_md5);
        model
            .hkx
            .into_iter()
            .fold(set, |set, hkx| set.with_download(PHYSICS, hkx))
    }

    pub fn of_combination(icon: IconFiles, combination: &Combination, build_type: i64) -> Self {
        Self::of_icon(icon).with_json(
            COMBINATION,
            &CombinationFile {
                build_type,
                key: combination.key(),
            },
        )
    }

    pub fn of_icon(icon: IconFiles) -> Self {
        Self {
            files: vec![(ICON.into(), icon.png)],
            ..Self::default()
        }
        .with_download(GAME_ICON, icon.dds)
    }

    pub fn with_download(mut self, name: &'static str, download: Download) -> Self {
        self.files.extend([
            (format!("{name}.gz"), download.gzip),
            (
                format!("{name}.checksum"),
                download.checksum.to_xml().into_bytes(),
            ),
        ]);
        self.manifest
            .sd0_chunks
            .insert(name.into(), download.chunks);
        self.checksums
            .extend((name != PHYSICS).then_some(FileChecksum {
                file: name.into(),
                checksum: download.checksum,
            }));
        self
    }

    pub fn with_json(mut self, name: &str, value: &impl Serialize) -> Self {
        self.files.push((
            name.into(),
            serde_json::to_vec(value).expect("our own types serialise"),
        ));
        self
    }

    /// The files with the manifest among them.
    pub fn into_files(mut self) -> Vec<(String, Vec<u8>)> {
        let manifest = std::mem::take(&mut self.manifest);
        self.with_json(MANIFEST, &manifest).files
    }
}
