//! Converted downloads, kept so that each is converted once and all who download it share one copy.
//!
//! What a slow client is still downloading cannot be freed, so it stays here, and is counted
//! against that client.

use std::collections::VecDeque;
use std::sync::{Arc, Weak};
use std::time::Instant;

use actix_web::web::Bytes;
use ugc_core::formats::checksum::Checksum;
use ugc_core::formats::deflate::Chunk;

use crate::http::body::BLOCK_BYTES;
use crate::messages::ClientAddress;
use crate::storage::FileVersion;

const MAX_BYTES: usize = 48 << 20;
const MAX_ENTRIES: usize = 256;
/// A client whose unfinished downloads hold this much gets no further large one.
const MAX_BYTES_PER_CLIENT: usize = MAX_BYTES / 4;
/// Any slow connection holds this much, so a smaller entry is never refused or counted.
const SMALL_BYTES: usize = BLOCK_BYTES as usize;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Key {
    /// The entry's bytes are the gzip file.
    Lxfml {
        model_id: i64,
    },
    Sd0Of(FileVersion),
}

/// What is kept of a model's LXFML besides its bytes.
#[derive(Clone)]
pub struct LxfmlFacts {
    /// Of the row's blob, and when it was read.
    pub source: Checksum,
    pub read_at: Instant,
    /// `max_lxfml_mb` at the time, in bytes.
    pub limit: usize,
    /// Of the text. `None` if the blob holds no XML.
    pub checksum: Option<Checksum>,
    pub chunks: Vec<Chunk>,
}

#[derive(Default)]
pub struct PackedCache {
    /// The one used longest ago is first.
    entries: VecDeque<Entry>,
}

struct Entry {
    /// `None` once a newer version has taken its place.
    key: Option<Key>,
    bytes: Bytes,
    lxfml: Option<LxfmlFacts>,
    /// One for each download that was begun. It is dead when the download has ended.
    loans: Vec<Weak<Loan>>,
}

struct Loan {
    to: ClientAddress,
    bytes: Bytes,
}

/// Keeps a loan alive for as long as any part of its bytes is.
struct LentBytes(Arc<Loan>);

impl AsRef<[u8]> for LentBytes {
    fn as_ref(&self) -> &[u8] {
        &self.0.bytes
    }
}

impl Entry {
    fn borrowers(&self) -> impl Iterator<Item = ClientAddress> {
        self.loans
            .iter()
            .filter_map(Weak::upgrade)
            .map(|loan| loan.to)
    }

    fn is_lent(&self) -> bool {
        self.borrowers().next().is_some()
    }

    fn is_lent_to(&self, address: ClientAddress) -> bool {
        self.borrowers().any(|borrower| borrower == address)
    }
}

impl PackedCache {
    pub fn contains(&self, key: Key) -> bool {
        self.entries.iter().any(|entry| entry.key == Some(key))
    }

    pub fn lxfml_facts(&mut self, key: Key) -> Option<&mut LxfmlFacts> {
        self.use_entry(key)?.lxfml.as_mut()
    }

    /// The entry's bytes, for a download. `None` without the entry, or if the client holds too
    /// much.
    pub fn lend(&mut self, key: Key, address: ClientAddress) -> Option<Bytes> {
        let has_share_left = self.has_share_left(address);
        let entry = self.use_entry(key)?;
        let bytes = entry.bytes.clone();
        if bytes.len() <= SMALL_BYTES {
            return Some(bytes);
        }
        if !has_share_left && !entry.is_lent_to(address) {
            return None;
        }
        let loan = Arc::new(Loan { to: address, bytes });
        entry.loans.retain(|loan| loan.strong_count() > 0);
        entry.loans.push(Arc::downgrade(&loan));
        Some(Bytes::from_owner(LentBytes(loan)))
    }

    fn use_entry(&mut self, key: Key) -> Option<&mut Entry> {
        let index = self
            .entries
            .iter()
            .position(|entry| entry.key == Some(key))?;
        let entry = self.entries.remove(index)?;
        self.entries.push_back(entry);
        self.entries.back_mut()
    }

    /// Whether the client may have something converted whose source is of this size.
    pub fn has_room(&self, source_bytes: u64, address: ClientAddress) -> bool {
        let is_full = self.bytes_of(Entry::is_lent) >= MAX_BYTES;
        source_bytes <= SMALL_BYTES as u64 || (!is_full && self.has_share_left(address))
    }

    fn has_share_left(&self, address: ClientAddress) -> bool {
        self.bytes_of(|entry| entry.is_lent_to(address)) < MAX_BYTES_PER_CLIENT
    }

    fn bytes_of(&self, is_counted: impl Fn(&Entry) -> bool) -> usize {
        let counted = self.entries.iter().filter(|entry| is_counted(entry));
        counted.map(|entry| entry.bytes.len()).sum()
    }

    /// The new entry stays even if it passes the limit, until the next one comes.
    pub fn insert(&mut self, key: Key, bytes: Vec<u8>, lxfml: Option<LxfmlFacts>) {
        let key = Some(key);
        for entry in self.entries.iter_mut().filter(|entry| entry.key == key) {
            entry.key = None;
        }
        let mut total_bytes = bytes.len() + self.bytes_of(|_| true);
        let mut count = 1 + self.entries.len();
        self.entries.retain(|entry| {
            let has_room = total_bytes <= MAX_BYTES && count <= MAX_ENTRIES;
            if entry.is_lent() || (has_room && entry.key.is_some()) {
                return true;
            }
            total_bytes -= entry.bytes.len();
            count -= 1;
            false
        });
        self.entries.push_back(Entry {
            key,
            bytes: bytes.into(),
            lxfml,
            loans: Vec::new(),
        });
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

    fn key(model_id: i64) -> Key {
        Key::Lxfml { model_id }
    }

    /// Returns what a download of it would hold.
    fn convert(cache: &mut PackedCache, model_id: i64, host: u8) -> Option<Bytes> {
        if !cache.has_room(SIZE as u64, client(host)) {
            return None;
        }
        cache.insert(key(model_id), vec![0; SIZE], None);
        cache.lend(key(model_id), client(host))
    }

    #[test]
    fn what_was_used_longest_ago_goes_unless_it_is_being_downloaded() {
        let mut cache = PackedCache::default();
        let _download = convert(&mut cache, 0, 1);
        for id in 1..10 {
            convert(&mut cache, id, 2);
        }
        let cached_ids: Vec<i64> = (0..10).filter(|&id| cache.contains(key(id))).collect();
        assert_eq!(cached_ids, [0, 7, 8, 9]);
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

    #[test]
    fn a_client_is_charged_for_what_it_holds_whoever_had_it_converted() {
        let mut cache = PackedCache::default();
        for id in 0..4 {
            convert(&mut cache, id, 1);
        }
        let downloads = [0, 1, 2, 3, 0].map(|id| cache.lend(key(id), client(2)));
        let is_lent = downloads.each_ref().map(Option::is_some);
        assert_eq!(is_lent, [true, true, false, false, true]);
        assert!(convert(&mut cache, 4, 1).is_some());
    }
}
