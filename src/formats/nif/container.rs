//! A NIF's header and footer: where each block lies, and of which type it is.

use super::{HEADER_LINE_START, Link, VERSION};
use crate::formats::bytes::Reader;
use crate::formats::{Malformed, malformed};

/// The first version whose header gives the blocks' sizes.
const OLDEST_VERSION: u32 = 0x1402_0005;
const MAX_HEADER_LINE_BYTES: usize = 64;
/// The top bit of a block's type is a flag.
const KIND_MASK: u16 = 0x7FFF;
/// As much of a file as [`block_count`] needs.
pub const START_BYTES: usize = 2 * MAX_HEADER_LINE_BYTES;

/// How many blocks a file that starts with these bytes claims to have.
pub fn block_count(start: &[u8]) -> Result<usize, Malformed> {
    let mut reader = after_header_line(start)?;
    read_version(&mut reader)?;
    reader.count()
}

pub struct Container<'a> {
    pub version: u32,
    pub roots: Vec<Link>,
    kinds: Vec<String>,
    blocks: Vec<Block<'a>>,
    strings: Vec<String>,
}

struct Block<'a> {
    /// An index into the container's `kinds`.
    kind: usize,
    fields: &'a [u8],
}

impl<'a> Container<'a> {
    pub fn open(bytes: &'a [u8]) -> Result<Self, Malformed> {
        let mut reader = after_header_line(bytes)?;
        let version = read_version(&mut reader)?;
        let block_count = reader.count()?;
        let kind_count = usize::from(reader.get::<u16>()?);
        let kinds = reader.texts(kind_count)?;
        let kind_of_block: Vec<u16> = reader.array(block_count)?;
        let size_of_block: Vec<u32> = reader.array(block_count)?;
        let [string_count, _longest] = reader.get::<[u32; 2]>()?;
        let strings = reader.texts(string_count as usize)?;
        let _groups: Vec<u32> = reader.counted()?;

        let mut blocks = Vec::with_capacity(block_count);
        for (kind, size) in kind_of_block.into_iter().zip(size_of_block) {
            let kind = usize::from(kind & KIND_MASK);
            if kind >= kind_count {
                malformed!("block {} has type {kind} of {kind_count}", blocks.len());
            }
            let fields = reader.bytes(size as usize)?;
            blocks.push(Block { kind, fields });
        }
        let mut roots = reader.counted()?;
        if roots.is_empty() {
            roots.push(0);
        }
        Ok(Self {
            version,
            roots,
            kinds,
            blocks,
            strings,
        })
    }

    /// The block's type and its fields; `None` for an empty or dangling link.
    pub fn block(&self, link: Link) -> Option<(&str, Reader<'a>)> {
        let block = self.blocks.get(usize::try_from(link).ok()?)?;
        Some((&self.kinds[block.kind], Reader::new(block.fields)))
    }

    /// Reads a string's index and looks it up.
    pub fn string(&self, reader: &mut Reader) -> Result<&str, Malformed> {
        let index = reader.count()?;
        Ok(self.strings.get(index).map_or("", String::as_str))
    }

    /// Reads the name, extra data and controller that most blocks begin with.
    pub fn name(&self, reader: &mut Reader) -> Result<&str, Malformed> {
        let name = self.string(reader)?;
        let extra_data = reader.count()?;
        reader.skip::<Link>(extra_data.saturating_add(1))?;
        Ok(name)
    }
}

fn after_header_line(bytes: &[u8]) -> Result<Reader<'_>, Malformed> {
    let start = &bytes[..bytes.len().min(MAX_HEADER_LINE_BYTES)];
    if start.starts_with(HEADER_LINE_START.as_bytes())
        && let Some(line_end) = start.iter().position(|&byte| byte == b'\n')
    {
        return Ok(Reader::at(bytes, line_end + 1));
    }
    malformed!("it is not a Gamebryo NIF")
}

fn read_version(reader: &mut Reader) -> Result<u32, Malformed> {
    let version: u32 = reader.get()?;
    let is_little_endian = reader.flag()?;
    let user_version: u32 = reader.get()?;
    if !(OLDEST_VERSION..=VERSION).contains(&version) || !is_little_endian || user_version != 0 {
        malformed!(
            "its version is {version:#x} with user version {user_version}; \
             20.2.0.5 to 20.3.0.9 are read"
        );
    }
    Ok(version)
}
