//! A packed client's index (`primary.pki`) and archives (`.pk`).

use std::io::{self, Read, Seek, SeekFrom};

use rustc_hash::FxHashMap;

use super::bytes::{Put, Reader};
use super::checksum::Checksum;
use super::{Malformed, malformed, sd0};

const INDEX_VERSION: u32 = 3;
const PACK_MAGIC: &[u8; 7] = b"ndpk\x01\xff\x00";
const FILE_DIVIDER: [u8; 5] = [0xFF, 0, 0, 0xDD, 0];
const RECORD_BYTES: u64 = 100;
/// The largest file that we ask for is the client's database, of some tens of MiB.
pub const MAX_FILE_BYTES: usize = 256 << 20;

/// The key of a path from the client's root: CRC-32/MPEG-2 of its lower-case, backslashed form and four zeros.
pub fn name_key(path: &str) -> u32 {
    let bytes = path
        .bytes()
        .map(|byte| {
            if byte == b'/' {
                b'\\'
            } else {
                byte.to_ascii_lowercase()
            }
        })
        .chain([0; 4]);
    bytes.fold(u32::MAX, |crc, byte| {
        (0..8).fold(crc ^ u32::from(byte) << 24, |crc, _| {
            crc << 1 ^ if crc >> 31 == 1 { 0x04C1_1DB7 } else { 0 }
        })
    })
}

pub struct Index {
    /// Paths from the client's root.
    pub packs: Vec<String>,
    pack_of_key: FxHashMap<u32, u32>,
}

impl Index {
    pub fn read(bytes: &[u8]) -> Result<Self, Malformed> {
        let mut reader = Reader::new(bytes);
        let version: u32 = reader.get()?;
        if version != INDEX_VERSION {
            malformed!("its version is {version}, not {INDEX_VERSION}");
        }
        let packs = (0..reader.count()?)
            .map(|_| reader.text())
            .collect::<Result<Vec<_>, _>>()?;
        let records: Vec<[u32; 5]> = reader.counted()?;
        if let Some([_, _, _, pack, _]) = records
            .iter()
            .find(|record| record[3] as usize >= packs.len())
        {
            malformed!("a file is said to be in pack {pack} of {}", packs.len());
        }
        Ok(Self {
            packs,
            pack_of_key: records
                .iter()
                .map(|record| (record[0], record[3]))
                .collect(),
        })
    }

    pub fn pack_of(&self, key: u32) -> Option<&str> {
        self.pack_of_key
            .get(&key)
            .map(|&pack| self.packs[pack as usize].as_str())
    }
}

/// The file with that key. A damaged pack gives an error of kind `InvalidData`.
pub fn read_file(pack: &mut (impl Read + Seek), key: u32) -> io::Result<Option<Vec<u8>>> {
    let length = pack.seek(SeekFrom::End(0))?;
    let mut read_at = |offset: u64, count: u64| {
        if offset + count > length || count > MAX_FILE_BYTES as u64 {
            malformed!(
                "{count} bytes at byte {offset} lie outside the pack's {length}, or pass the limit for one file"
            );
        }
        let mut bytes = vec![0; count as usize];
        pack.seek(SeekFrom::Start(offset))?;
        pack.read_exact(&mut bytes)?;
        io::Result::Ok(bytes)
    };
    if read_at(0, PACK_MAGIC.len() as u64)? != PACK_MAGIC {
        malformed!("it does not start with ndpk");
    }
    let word = |bytes: &[u8], at: usize| Reader::at(bytes, at).get::<u32>().map(u64::from);
    let table = word(&read_at(length.saturating_sub(8), 8)?, 0)?;
    let (mut low, mut high) = (0, word(&read_at(table, 4)?, 0)?);
    while low < high {
        let middle = low.midpoint(high);
        let record = read_at(table + 4 + middle * RECORD_BYTES, RECORD_BYTES)?;
        match word(&record, 0)?.cmp(&key.into()) {
            std::cmp::Ordering::Less => low = middle + 1,
            std::cmp::Ordering::Greater => high = middle,
            // Only the first byte of the compressed flag is meaningful.
            _ if record[96] == 0 => {
                return read_at(word(&record, 92)?, word(&record, 12)?).map(Some);
            }
            _ => {
                let limit = (word(&record, 12)? as usize).min(MAX_FILE_BYTES);
                return Ok(Some(sd0::read(
                    &read_at(word(&record, 92)?, word(&record, 52)?)?,
                    limit,
                )?));
            }
        }
    }
    Ok(None)
}

impl From<Malformed> for io::Error {
    fn from(error: Malformed) -> Self {
        Self::new(io::ErrorKind::InvalidData, error)
    }
}

/// A file to pack.
pub struct Entry<'a> {
    /// From the client's root.
    pub path: String,
    pub content: &'a [u8],
    pub compressed: bool,
}

pub fn write_pack(entries: &[Entry]) -> Vec<u8> {
    let mut sorted: Vec<&Entry> = entries.iter().collect();
    sorted.sort_by_key(|entry| name_key(&entry.path));
    let (mut pack, mut table) = (PACK_MAGIC.to_vec(), Vec::new());
    for (entry, links) in sorted.iter().zip(search_tree(sorted.len())) {
        let stored = if entry.compressed {
            sd0::write(entry.content)
        } else {
            entry.content.to_vec()
        };
        table.put(name_key(&entry.path)).put(links);
        for content in [entry.content, &stored] {
            table
                .put(content.len() as u32)
                .put_all(Checksum::of(content).md5.as_bytes())
                .put(0u32);
        }
        table.put([pack.len() as u32, entry.compressed.into()]);
        pack.put_all(&stored).put(FILE_DIVIDER);
    }
    let table_offset = pack.len() as u32;
    pack.put(sorted.len() as u32)
        .put_all(&table)
        .put([table_offset, 0]);
    pack
}

/// The index of packs, each given by its path from the client's root and its entries.
pub fn write_index(packs: &[(&str, &[Entry])]) -> Vec<u8> {
    let (mut index, mut records) = (Vec::new(), Vec::new());
    index.put([INDEX_VERSION, packs.len() as u32]);
    for (number, (path, entries)) in (0u32..).zip(packs) {
        index.put_counted(path.as_bytes());
        records.extend(
            entries
                .iter()
                .map(|entry| (name_key(&entry.path), [number, entry.compressed.into()])),
        );
    }
    records.sort_unstable();
    index.put(records.len() as u32);
    for ((key, rest), links) in records.iter().zip(search_tree(records.len())) {
        index.put(*key).put(links).put(*rest);
    }
    index
}

/// Left and right links of a balanced tree over sorted records, rooted at the middle one.
fn search_tree(count: usize) -> Vec<[i32; 2]> {
    fn link(links: &mut [[i32; 2]], low: usize, high: usize) -> i32 {
        if low == high {
            return -1;
        }
        let middle = low.midpoint(high);
        links[middle] = [link(links, low, middle), link(links, middle + 1, high)];
        middle as i32
    }
    let mut links = vec![[-1; 2]; count];
    link(&mut links, 0, count);
    links
}
