//! A row's LXFML with its hash, by which we know whether stored files are of the row's present
//! model. A stock DLU's migrations rewrite LXFML without resetting the row.

use ugc_core::formats::checksum::Checksum;

use crate::platform::blocking;

pub struct HashedSource {
    pub bytes: Vec<u8>,
    pub md5: String,
}

impl HashedSource {
    pub fn new(bytes: Vec<u8>) -> Self {
        let md5 = Checksum::of(&bytes).md5;
        Self { bytes, md5 }
    }

    /// For async code, since hashing a large blob takes tens of milliseconds.
    pub async fn in_background(bytes: Vec<u8>) -> Self {
        blocking::run(|| Self::new(bytes)).await
    }
}

/// Whether a row's source is something other than what had that hash. A row that is gone has none.
pub async fn has_changed(source: Option<Vec<u8>>, earlier_md5: &str) -> bool {
    match source {
        Some(bytes) => HashedSource::in_background(bytes).await.md5 != earlier_md5,
        None => false,
    }
}
