//! `manifest.json`: what we keep about an item beyond the files of DLU's own server. The folders
//! that it left have none, and those of version 0.1 have only the first two fields.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::{fs, io};

use serde::{Deserialize, Serialize};
use ugc_core::formats::deflate::Chunk;

use super::layout;

/// The file's last field, a CRC-32 of all the bytes before it.
const SEAL: &[u8] = br#","seal":"#;
const TIMINGS: &[u8] = br#""ms":{"#;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Manifest {
    /// Of the row's `lxfml`, as stored.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source_md5: Option<String>,
    /// For each download, how to read its `.gz` as `.sd0`.
    pub sd0_chunks: BTreeMap<String, Vec<Chunk>>,
    /// Hashes of the settings and the algorithm that made each. `None` if that is not known.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mesh_recipe: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub icon_recipe: Option<String>,
    /// By name. Files that an earlier version wrote may be there without a record.
    pub files: BTreeMap<String, FileRecord>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct FileRecord {
    pub size: u64,
    pub crc32: u32,
}

impl FileRecord {
    /// The timings in `stats.json` are left out, so that the manifest is the same at each making.
    pub fn of(name: &str, content: &[u8]) -> Self {
        let mut parts = [content, &[]];
        if name.ends_with(layout::STATS)
            && let Some(start) = find(content, TIMINGS)
            && let Some(length) = find(&content[start..], b"}")
        {
            parts = [&content[..start], &content[start + length..]];
        }
        let mut hasher = crc32fast::Hasher::new();
        for part in parts {
            hasher.update(part);
        }
        Self {
            size: (parts[0].len() + parts[1].len()) as u64,
            crc32: hasher.finalize(),
        }
    }
}

impl Manifest {
    /// An empty one if the folder has none. A damaged one is an error of the kind `InvalidData`.
    pub fn read(folder: &Path) -> io::Result<Self> {
        match fs::read(folder.join(layout::MANIFEST)) {
            Ok(bytes) => Self::parse(&bytes).ok_or(io::ErrorKind::InvalidData.into()),
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Self::default()),
            Err(error) => Err(error),
        }
    }

    pub fn parse(bytes: &[u8]) -> Option<Self> {
        let manifest: Self = serde_json::from_slice(bytes).ok()?;
        let is_whole = match find(bytes, SEAL) {
            Some(end) => bytes == sealed(&bytes[..end]),
            None => manifest.files.is_empty(),
        };
        is_whole.then_some(manifest)
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = serde_json::to_vec(self).expect("our own types serialise");
        let _closing_brace = bytes.pop();
        sealed(&bytes)
    }

    /// The files that a folder must have, of which these are `present`.
    pub fn expected_files(&self, present: &BTreeSet<String>) -> BTreeSet<String> {
        let mut names: BTreeSet<String> = self.files.keys().cloned().collect();
        for download in self.sd0_chunks.keys() {
            names.extend([layout::gzipped(download), layout::checksum_of(download)]);
        }
        if self.has_our_icon() && self.source_md5.is_some() {
            names.insert(layout::STATS.into());
            // Either form of the unlit mesh will do.
            let delta = layout::delta_of(layout::UNLIT_MESH);
            if !names.contains(&delta) && !present.contains(&delta) {
                names.insert(layout::gzipped(layout::UNLIT_MESH));
            }
        }
        names
    }

    pub fn has_our_icon(&self) -> bool {
        self.sd0_chunks.contains_key(layout::GAME_ICON)
    }
}

/// `open_object` is JSON without its closing brace.
fn sealed(open_object: &[u8]) -> Vec<u8> {
    let end = format!("{}}}", crc32fast::hash(open_object));
    [open_object, SEAL, end.as_bytes()].concat()
}

/// The first place at which `words` stand.
fn find(bytes: &[u8], words: &[u8]) -> Option<usize> {
    bytes.windows(words.len()).position(|found| found == words)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_flipped_bit_and_no_cut_goes_unnoticed() {
        let mut manifest = Manifest::default();
        manifest.sd0_chunks.insert("a".into(), vec![Chunk(12, 34)]);
        manifest.files.insert("b".into(), FileRecord::of("b", b"c"));
        let bytes = manifest.to_bytes();
        assert_eq!(Manifest::parse(&bytes).unwrap().files, manifest.files);

        for index in 0..bytes.len() {
            assert!(Manifest::parse(&bytes[..index]).is_none(), "{index} bytes");
            for bit in 0..8 {
                let mut flipped = bytes.clone();
                flipped[index] ^= 1 << bit;
                assert!(Manifest::parse(&flipped).is_none(), "byte {index}");
            }
        }
    }
}
