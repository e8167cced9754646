//! Where an item's files lie, and what the JSON files among them hold. The folders are those of
//! DLU's own UGC server, with a manifest and a marker of ours.

use std::fs::{self, DirEntry};
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use ugc_core::stats::PhysicsStats;
use utoipa::ToSchema;

use crate::item::{Folder, SHELVES, Shelf, parse_id};

/// An item counts as stored if its folder has this file, whose time is when the item was made.
pub const ICON: &str = "icon.png";
pub const STATS: &str = "stats.json";
pub const COMBINATION: &str = "combo.json";
pub const MESH: &str = "model.nif";
pub const UNLIT_MESH: &str = "model.noao.nif";
pub const GAME_ICON: &str = "icon.dds";
pub const PHYSICS: &str = "model.hkx";
/// We never store this, but DLU's own server may have.
pub const LXFML: &str = "model.lxfml";
/// The ground of a property, beside its picture, which is its [`ICON`].
pub const GROUND: &str = "ground.glb";
pub const MANIFEST: &str = "manifest.json";
/// An empty file, which is there once somebody has asked for the item.
pub const REQUESTED: &str = "requested";
/// In a folder that was fetched from the object store, the hash of its record there.
pub const RECORD: &str = "record";

/// The downloads whose checksums a world tells clients.
pub const ANNOUNCED_DOWNLOADS: [&str; 2] = [GAME_ICON, MESH];

/// Items are spread over this many folders by the last digits of their ids.
pub const BUCKETS: u64 = 1000;

/// Whether the file says something about this copy of a folder, and is no part of the item.
pub fn is_marker(name: &str) -> bool {
    name == REQUESTED || name == RECORD
}

pub fn gzipped(name: &str) -> String {
    format!("{name}.gz")
}

/// The name of an unlit mesh that is stored as its differences from the lit one.
pub fn delta_of(name: &str) -> String {
    format!("{name}.delta")
}

/// The stored name of the lit mesh that a delta is applied to. `None` for any other file.
pub fn base_of(stored_name: &str) -> Option<String> {
    let prefix = stored_name.strip_suffix(&delta_of(UNLIT_MESH))?;
    Some(format!("{prefix}{}", gzipped(MESH)))
}

pub fn checksum_of(name: &str) -> String {
    format!("{name}.checksum")
}

/// The name under which a remake keeps the file of the version before.
pub fn previous(name: &str) -> String {
    format!("previous.{name}")
}

/// A folder that holds those of a shelf whose ids end in the same three digits.
pub(super) struct Bucket {
    pub shelf: Shelf,
    pub path: PathBuf,
}

#[derive(Clone, Debug)]
pub(super) struct Layout {
    root: PathBuf,
}

impl Layout {
    pub fn new(root: PathBuf) -> Self {
        Self { root }
    }

    /// Those that are there, of all shelves.
    pub fn buckets(&self) -> impl Iterator<Item = Bucket> {
        SHELVES.into_iter().flat_map(|shelf| {
            let buckets = entries(&self.root.join(shelf(0).shelf_name()));
            buckets.map(move |bucket| Bucket {
                shelf,
                path: bucket.path(),
            })
        })
    }

    pub fn bucket(&self, folder: Folder) -> PathBuf {
        let number = folder.id().cast_unsigned() % BUCKETS;
        self.root.join(folder.shelf_name()).join(number.to_string())
    }

    pub fn folder(&self, folder: impl Into<Folder>) -> PathBuf {
        let folder = folder.into();
        let name = folder.id().cast_unsigned().to_string();
        self.bucket(folder).join(name)
    }

    /// The folders that are there, read a bucket at a time.
    pub fn all_folders(&self) -> impl Iterator<Item = Folder> {
        self.buckets().flat_map(|bucket| {
            let ids =
                entries(&bucket.path).filter_map(|entry| parse_id(entry.file_name().to_str()?));
            ids.map(bucket.shelf)
        })
    }

    pub fn file(&self, folder: impl Into<Folder>, name: &str) -> PathBuf {
        self.folder(folder).join(name)
    }

    pub fn is_stored(&self, folder: impl Into<Folder>) -> bool {
        self.has_file(folder, ICON)
    }

    pub fn has_file(&self, folder: impl Into<Folder>, name: &str) -> bool {
        self.file(folder, name).exists()
    }

    /// `None` if the file is missing or is not of that shape.
    pub fn read_json<T: DeserializeOwned>(
        &self,
        folder: impl Into<Folder>,
        name: &str,
    ) -> Option<T> {
        let bytes = fs::read(self.file(folder, name)).ok()?;
        serde_json::from_slice(&bytes).ok()
    }
}

/// Whatever of a folder can be read.
pub(super) fn entries(folder: &Path) -> impl Iterator<Item = DirEntry> + use<> {
    let listing = fs::read_dir(folder).into_iter().flatten();
    listing.filter_map(Result::ok)
}

pub(super) fn file_names(folder: &Path) -> io::Result<Vec<String>> {
    let mut names = Vec::new();
    for entry in fs::read_dir(folder)? {
        names.push(entry?.file_name().to_string_lossy().into_owned());
    }
    Ok(names)
}

pub(super) fn modified(path: &Path) -> Option<SystemTime> {
    path.metadata().ok()?.modified().ok()
}

/// `combo.json`: which modules the icon of a car or rocket shows.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct CombinationFile {
    /// The client's number for it: 3 for a rocket, 6 for a car.
    pub build_type: i64,
    /// The modules' LOTs, ascending, with hyphens between.
    pub key: String,
    /// What the icon leaves out, and why. Left out when there is nothing.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
}

/// `stats.json` as far as a new physics file or icon changes it. The rest is kept as it is, since
/// another version or DLU's own server may have written it.
#[derive(Serialize, Deserialize)]
pub struct StatsFile {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub physics: Option<PhysicsStats>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
    /// Milliseconds by step.
    #[serde(default)]
    ms: Map<String, Value>,
    #[serde(flatten)]
    rest: Map<String, Value>,
}

impl StatsFile {
    pub fn set_icon_time(&mut self, time: Duration) {
        self.ms
            .insert("icon".into(), (time.as_millis() as u64).into());
    }
}
