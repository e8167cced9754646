//! A packed client's index (`primary.pki`) and archives (`.pk`).

use std::cmp::Ordering;
use std::io::{self, Read, Seek, SeekFrom};

use bytemuck::{Pod, Zeroable};
use rustc_hash::FxHashMap;

use super::bytes::{Put, Reader};
use super::checksum::Checksum;
use super::{Malformed, malformed, sd0};

/// The largest file that we ask for is the client's database, of some tens of MiB.
pub const MAX_FILE_BYTES: usize = 256 << 20;

const INDEX_VERSION: u32 = 3;
const PACK_MAGIC: &[u8; 7] = b"ndpk\x01\xff\x00";
const FILE_DIVIDER: [u8; 5] = [0xFF, 0, 0, 0xDD, 0];
const CRC_POLYNOMIAL: u32 = 0x04C1_1DB7;
const NO_RECORD: i32 = -1;

/// One file in the index. Records are sorted by key, as they are in a pack.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct IndexRecord {
    key: u32,
    links: TreeLinks,
    pack: u32,
    compressed: u32,
}

/// One file in a pack's table.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct PackRecord {
    key: u32,
    links: TreeLinks,
    original: Digest,
    stored: Digest,
    offset: u32,
    compressed: u8,
    /// The flag takes four bytes, of which only the first is meaningful.
    unused: [u8; 3],
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Digest {
    size: u32,
    md5_in_hex: [u8; 32],
    padding: u32,
}

/// The records also form a search tree. We write it, but search the sorted records instead.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct TreeLinks {
    lower: i32,
    higher: i32,
}

/// The end of a pack.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Trailer {
    /// The table is a count and that many [`PackRecord`]s.
    table_offset: u32,
    unused: u32,
}

/// The key of a path from the client's root: the CRC-32/MPEG-2 of its lower-case, backslashed form
/// and four zeros.
pub fn name_key(path: &str) -> u32 {
    let name = path.to_ascii_lowercase().replace('/', "\\");
    let mut crc = u32::MAX;
    for byte in name.bytes().chain([0; 4]) {
        crc ^= u32::from(byte) << 24;
        for _ in 0..8 {
            let carries = crc >> 31 == 1;
            crc <<= 1;
            if carries {
                crc ^= CRC_POLYNOMIAL;
            }
        }
    }
    crc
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
        let pack_count = reader.count()?;
        let packs = reader.texts(pack_count)?;
        let records: Vec<IndexRecord> = reader.counted()?;
        for IndexRecord { pack, .. } in &records {
            if *pack as usize >= pack_count {
                malformed!("a file is said to be in pack {pack} of {pack_count}");
            }
        }
        let pack_of_key = records
            .iter()
            .map(|record| (record.key, record.pack))
            .collect();
        Ok(Self { packs, pack_of_key })
    }

    pub fn pack_of(&self, key: u32) -> Option<&str> {
        let pack = *self.pack_of_key.get(&key)?;
        Some(&self.packs[pack as usize])
    }
}

/// The file with that key. A damaged pack gives an error of kind `InvalidData`.
pub fn read_file(pack: &mut (impl Read + Seek), key: u32) -> io::Result<Option<Vec<u8>>> {
    let mut pack = PackReader::open(pack)?;
    let Some(record) = pack.find(key)? else {
        return Ok(None);
    };
    let size = record.original.size as usize;
    if record.compressed == 0 {
        return Ok(Some(pack.bytes(record.offset.into(), size)?));
    }
    let stream = pack.bytes(record.offset.into(), record.stored.size as usize)?;
    Ok(Some(sd0::read(&stream, size.min(MAX_FILE_BYTES))?))
}

/// The size that [`read_file`] would give.
pub(crate) fn file_size(pack: &mut (impl Read + Seek), key: u32) -> io::Result<Option<usize>> {
    let record = PackReader::open(pack)?.find(key)?;
    Ok(record.map(|record| record.original.size as usize))
}

struct PackReader<F> {
    file: F,
    length: u64,
}

impl<F: Read + Seek> PackReader<F> {
    fn open(mut file: F) -> io::Result<Self> {
        let length = file.seek(SeekFrom::End(0))?;
        let mut pack = Self { file, length };
        if pack.bytes(0, PACK_MAGIC.len())? != PACK_MAGIC {
            malformed!("it does not start with ndpk");
        }
        Ok(pack)
    }

    /// A binary search, which reads only the records that it looks at.
    fn find(&mut self, key: u32) -> io::Result<Option<PackRecord>> {
        let trailer: Trailer = self.get(self.length.saturating_sub(size_of::<Trailer>() as u64))?;
        let table_offset = u64::from(trailer.table_offset);
        let count: u32 = self.get(table_offset)?;
        let records_offset = table_offset + size_of::<u32>() as u64;
        let mut low = 0;
        let mut high = u64::from(count);
        while low < high {
            let middle = low.midpoint(high);
            let offset = records_offset + middle * size_of::<PackRecord>() as u64;
            let record: PackRecord = self.get(offset)?;
            match record.key.cmp(&key) {
                Ordering::Less => low = middle + 1,
                Ordering::Greater => high = middle,
                Ordering::Equal => return Ok(Some(record)),
            }
        }
        Ok(None)
    }

    fn get<T: Pod>(&mut self, offset: u64) -> io::Result<T> {
        let bytes = self.bytes(offset, size_of::<T>())?;
        Ok(bytemuck::pod_read_unaligned(&bytes))
    }

    fn bytes(&mut self, offset: u64, count: usize) -> io::Result<Vec<u8>> {
        let length = self.length;
        if offset + count as u64 > length || count > MAX_FILE_BYTES {
            malformed!(
                "{count} bytes at byte {offset} lie outside the pack's {length}, \
                 or pass the limit for one file"
            );
        }
        let mut bytes = vec![0; count];
        self.file.seek(SeekFrom::Start(offset))?;
        self.file.read_exact(&mut bytes)?;
        Ok(bytes)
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
    let mut pack = PACK_MAGIC.to_vec();
    let mut records = Vec::new();
    for (entry, links) in sorted.iter().zip(search_tree(sorted.len())) {
        let stored = if entry.compressed {
            sd0::write(entry.content)
        } else {
            entry.content.to_vec()
        };
        records.push(PackRecord {
            key: name_key(&entry.path),
            links,
            original: digest(entry.content),
            stored: digest(&stored),
            offset: pack.len() as u32,
            compressed: entry.compressed.into(),
            unused: [0; 3],
        });
        pack.put_all(&stored);
        pack.put(FILE_DIVIDER);
    }
    let table_offset = pack.len() as u32;
    pack.put_counted(&records);
    pack.put(Trailer {
        table_offset,
        unused: 0,
    });
    pack
}

fn digest(content: &[u8]) -> Digest {
    let mut digest = Digest::zeroed();
    digest.size = content.len() as u32;
    let md5 = Checksum::of(content).md5;
    digest.md5_in_hex.copy_from_slice(md5.as_bytes());
    digest
}

/// The index of packs, each given by its path from the client's root and its entries.
pub fn write_index(packs: &[(&str, &[Entry])]) -> Vec<u8> {
    let mut index = Vec::new();
    index.put(INDEX_VERSION);
    index.put(packs.len() as u32);
    let mut records = Vec::new();
    for (pack, (path, entries)) in (0..).zip(packs) {
        index.put_counted(path.as_bytes());
        for entry in *entries {
            records.push(IndexRecord {
                key: name_key(&entry.path),
                links: TreeLinks::zeroed(),
                pack,
                compressed: entry.compressed.into(),
            });
        }
    }
    records.sort_by_key(|record| record.key);
    let tree = search_tree(records.len());
    for (record, links) in records.iter_mut().zip(tree) {
        record.links = links;
    }
    index.put_counted(&records);
    index
}

/// The links of a balanced tree over that many sorted records, rooted at the middle one.
fn search_tree(count: usize) -> Vec<TreeLinks> {
    let mut tree = vec![TreeLinks::zeroed(); count];
    link_subtree(&mut tree, 0, count);
    tree
}

/// Links the records `low..high` and returns their root.
fn link_subtree(tree: &mut [TreeLinks], low: usize, high: usize) -> i32 {
    if low == high {
        return NO_RECORD;
    }
    let middle = low.midpoint(high);
    tree[middle] = TreeLinks {
        lower: link_subtree(tree, low, middle),
        higher: link_subtree(tree, middle + 1, high),
    };
    middle as i32
}
