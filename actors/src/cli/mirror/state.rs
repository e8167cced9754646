//! What a mirror keeps about itself: a file for the whole, and one for each bucket.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};

use crate::content_manifest::{BasePath, FileName};
use crate::digest::Digest;

pub const FORMAT: u32 = 1;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct MirrorState {
    pub format: u32,
    pub layout: Layout,
    /// Of the root that the mirror has in full.
    pub root: Option<Digest>,
    /// Each bucket of which the mirror may have files, with its hash if it has that in full.
    pub buckets: BTreeMap<u16, Option<Digest>>,
}

/// All that decides the files' paths.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Layout {
    pub base: BasePath,
    pub data_centers: Vec<u32>,
}

/// As the options that give it.
impl fmt::Display for Layout {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "--base {}", self.base)?;
        for center in &self.data_centers {
            write!(formatter, " --datacenter {center}")?;
        }
        Ok(())
    }
}

/// By id. An item is here before any of its files is written, and until all are deleted.
pub type BucketState = BTreeMap<u64, ItemState>;

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ItemState {
    /// `None` while its files are being changed, and so after an interruption. What is there must
    /// then be looked at.
    pub tag: Option<String>,
    /// As in the listing that its files came with.
    pub made_at: i64,
    pub files: BTreeMap<FileName, Digest>,
}
