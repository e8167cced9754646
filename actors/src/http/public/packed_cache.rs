//! Converted downloads, kept so that each is converted once and all who download it share one copy.
//!
//! What a slow client is still downloading cannot be freed, so it stays here and is counted.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Instant;

use actix_web::web::Bytes;
use ugc_core::formats::checksum::Checksum;
use ugc_core::formats::deflate::Chunk;

use crate::http::body::BLOCK_BYTES;
use crate::messages::ClientAddress;
use crate::storage::FileVersion;

const MAX_BYTES: usize = 48 << 20;
const MAX_ENTRIES: usize = 256;
/// A client whose unfinished downloads hold this much has no further large one converted.
const MAX_BYTES_PER_CLIENT: usize = MAX_BYTES / 4;

#[derive(Clone, PartialEq, Eq)]
pub enum Key {
    Lxfml { model_id: i64 },
    Sd0Of(FileVersion),
}

#[derive(Clone)]
pub enum Packed {
    Lxfml(PackedLxfml),
    Sd0(Bytes),
}

#[derive(Clone)]
pub struct PackedLxfml {
    /// Of the row's blob, and when it was read.
    pub source: Checksum,
    pub read_at: Instant,
    /// `max_lxfml_mb` at the time, in bytes.
    pub limit: usize,
    /// `None` if the blob holds no XML.
    pub download: Option<GzippedLxfml>,
}

#[derive(Clone)]
pub struct GzippedLxfml {
    pub gzip: Bytes,
    pub chunks: Arc<[Chunk]>,
    pub checksum: Checksum,
}

#[derive(Default)]
pub struct PackedCache {
    /// The one used longest ago is first.
    entries: VecDeque<Entry>,
}

struct Entry {
    /// `None` once a newer version has taken its place.
    key: Option<Key>,
    packed: Packed,
    converted_for: ClientAddress,
}

impl Entry {
    fn bytes(&self) -> Option<&Bytes> {
        match &self.packed {
            Packed::Lxfml(lxfml) => Some(&lxfml.download.as_ref()?.gzip),
            Packed::Sd0(bytes) => Some(bytes),
        }
    }

    fn size(&self) -> usize {
        self.bytes().map_or(0, Bytes::len)
    }

    /// A small one is left out, since any slow connection holds as much.
    fn is_being_downloaded(&self) -> bool {
        self.size() > BLOCK_BYTES as usize && self.bytes().is_some_and(|bytes| !bytes.is_unique())
    }
}

impl PackedCache {
    pub fn get(&mut self, key: &Key) -> Option<&mut Packed> {
        let mut entries = self.entries.iter();
        let index = entries.position(|entry| entry.key.as_ref() == Some(key))?;
        let entry = self.entries.remove(index)?;
        self.entries.push_back(entry);
        Some(&mut self.entries.back_mut()?.packed)
    }

    /// Whether the client may have something converted whose source is of this size.
    pub fn has_room(&self, source_bytes: u64, address: ClientAddress) -> bool {
        let mut held = 0;
        let mut held_by_client = 0;
        for entry in self
            .entries
            .iter()
            .filter(|entry| entry.is_being_downloaded())
        {
            held += entry.size();
            if entry.converted_for == address {
                held_by_client += entry.size();
            }
        }
        source_bytes <= BLOCK_BYTES || (held < MAX_BYTES && held_by_client < MAX_BYTES_PER_CLIENT)
    }

    /// The new entry stays even if it is larger than the limit, until the next one comes.
    pub fn insert(&mut self, key: Key, packed: Packed, converted_for: ClientAddress) {
        let key = Some(key);
        for entry in self.entries.iter_mut().filter(|entry| entry.key == key) {
            entry.key = None;
        }
        let new = Entry {
            key,
            packed,
            converted_for,
        };
        let mut bytes = new.size() + self.entries.iter().map(Entry::size).sum::<usize>();
        let mut count = 1 + self.entries.len();
        self.entries.retain(|entry| {
            let has_room = bytes <= MAX_BYTES && count <= MAX_ENTRIES;
            if entry.is_being_downloaded() || (has_room && entry.key.is_some()) {
                return true;
            }
            bytes -= entry.size();
            count -= 1;
            false
        });
        self.entries.push_back(new);
    }
}

#[cfg(test)]
mod tests {
    use std::net::IpAddr;

    use super::*;

    const SIZE: usize = 10 << 20;

    fn client(host: u8) -> ClientAddress {
        IpAddr::from([192, 0, 2, host]).into()
    }

    /// Returns what a download of it would hold.
    fn convert(cache: &mut PackedCache, model_id: i64, host: u8) -> Option<Bytes> {
        if !cache.has_room(SIZE as u64, client(host)) {
            return None;
        }
        let bytes = Bytes::from(vec![0; SIZE]);
        let packed = Packed::Sd0(bytes.clone());
        cache.insert(Key::Lxfml { model_id }, packed, client(host));
        Some(bytes)
    }

    fn cached_ids(cache: &mut PackedCache) -> Vec<i64> {
        let is_cached = |&model_id: &i64| cache.get(&Key::Lxfml { model_id }).is_some();
        (0..20).filter(is_cached).collect()
    }

    #[test]
    fn what_was_used_longest_ago_goes_unless_it_is_being_downloaded() {
        let mut cache = PackedCache::default();
        let _download = convert(&mut cache, 0, 1);
        for id in 1..10 {
            convert(&mut cache, id, 2);
        }
        assert_eq!(cached_ids(&mut cache), [0, 7, 8, 9]);
    }

    #[test]
    fn stalled_downloads_are_bounded_for_each_client_and_for_all() {
        let mut cache = PackedCache::default();
        let mut stalled = Vec::new();
        for (host, expected) in [(1, 2), (2, 4), (3, 5), (4, 5)] {
            for _ in 0..3 {
                // The same row, rewritten each time.
                stalled.extend(convert(&mut cache, 0, host));
            }
            assert_eq!(stalled.len(), expected);
        }
        assert!(cache.has_room(BLOCK_BYTES, client(1)));
        stalled.clear();
        assert!(convert(&mut cache, 0, 1).is_some());
        assert_eq!(cache.entries.len(), 1);
    }
}
