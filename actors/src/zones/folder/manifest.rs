//! The list of a zone's set of files. DLU's later version reads and writes the same JSON.

use std::collections::BTreeMap;
use std::path::Path;
use std::{fs, io};

use serde::{Deserialize, Serialize};
use ugc_core::zones::{FileKind, ZonePath, check_name};
use utoipa::ToSchema;

use crate::digest::{Digest, FileDigest};
use crate::zones::ZoneError;

/// Times are Unix seconds.
#[derive(Clone, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
#[schema(as = ZoneSet)]
pub struct Manifest {
    pub zone_id: u32,
    /// Of the change that brought it.
    pub id: String,
    pub who: String,
    pub note: String,
    pub time: i64,
    pub files: Vec<PublishedFile>,
    /// Only in a backup.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub replaced_at: Option<i64>,
}

#[derive(Clone, Serialize, Deserialize, ToSchema)]
pub struct PublishedFile {
    /// From `res/maps`, in lower case.
    pub path: String,
    pub bytes: u64,
    pub sha256: Digest,
    /// 0 for triggers.
    pub version: u32,
    pub who: String,
    pub when: i64,
}

impl Manifest {
    pub fn file_name(zone_id: u32) -> String {
        format!(".zone-{zone_id}.json")
    }

    /// `None` if there is no such file. Each of its paths is a plain one in the zone's folder.
    pub fn read(file: &Path, zone_id: u32, zone: &ZonePath) -> Result<Option<Self>, ZoneError> {
        let json = match fs::read(file) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
            read => read.map_err(ZoneError::at(file))?,
        };
        let damaged = |reason: String| ZoneError::BadManifest {
            path: file.to_owned(),
            reason,
        };
        let manifest: Self =
            serde_json::from_slice(&json).map_err(|error| damaged(error.to_string()))?;
        if manifest.zone_id != zone_id {
            return Err(damaged(format!("it is of zone {}", manifest.zone_id)));
        }
        for PublishedFile { path, .. } in &manifest.files {
            if check_name(path).is_err() || !zone.encloses(path) || FileKind::of(path).is_none() {
                return Err(damaged(format!("{path:?} is no file of this zone")));
            }
        }
        Ok(Some(manifest))
    }

    pub fn to_json(&self) -> Vec<u8> {
        serde_json::to_vec_pretty(self).expect("our own types serialise")
    }

    pub fn has_files_of(&self, other: &Self) -> bool {
        let contents = |set: &Self| {
            BTreeMap::from_iter(
                set.files
                    .iter()
                    .map(|file| (file.path.clone(), file.sha256)),
            )
        };
        contents(self) == contents(other)
    }

    /// The path of the first file that cannot be read, or is not as listed.
    pub fn find_damage(&self, digest_of: impl Fn(&str) -> io::Result<FileDigest>) -> Option<&str> {
        let is_whole = |file: &PublishedFile| {
            digest_of(&file.path).is_ok_and(|found| found.sha256 == file.sha256)
        };
        let damaged = self.files.iter().find(|file| !is_whole(file))?;
        Some(&damaged.path)
    }
}
