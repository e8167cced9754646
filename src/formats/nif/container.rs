//! A NIF's header and footer: where each block lies, and of which type it is.

use super::{HEADER_LINE_START, Link, VERSION};
use crate::formats::bytes::Reader;
use crate::formats::{Malformed, malformed};

/// The first version whose header gives the blocks' sizes.
const OLDEST_VERSION: u32 = 0x1402_0005;

pub struct Container<'a> {
    pub version: u32,
    pub roots: Vec<Link>,
    kinds: Vec<String>,
    blocks: Vec<(usize, &'a [u8])>,
    strings: Vec<String>,
}

impl<'a> Container<'a> {
    pub fn open(bytes: &'a [u8]) -> Result<Self, Malformed> {
        let line_end = bytes.iter().take(64).position(|&byte| byte == b'\n');
        let Some(line_end) = line_end.filter(|_| bytes.starts_with(HEADER_LINE_START.as_bytes()))
        else {
            malformed!("it is not a Gamebryo NIF")
        };
        let mut reader = Reader::at(bytes, line_end + 1);
        let (version, little_endian, user_version) =
            (reader.get::<u32>()?, reader.flag()?, reader.get::<u32>()?);
        if !(OLDEST_VERSION..=VERSION).contains(&version) || !little_endian || user_version != 0 {
            malformed!(
                "its version is {version:#x} with user version {user_version}; 20.2.0.5 to 20.3.0.9 are read"
            );
        }
        let block_count = reader.count()?;
        let kinds = (0..reader.get::<u16>()?)
            .map(|_| reader.text())
            .collect::<Result<Vec<_>, _>>()?;
        let (kind_of_block, sizes) = (
            reader.array::<u16>(block_count)?,
            reader.array::<u32>(block_count)?,
        );
        let [string_count, _longest] = reader.get::<[u32; 2]>()?;
        let strings = (0..string_count)
            .map(|_| reader.text())
            .collect::<Result<_, _>>()?;
        reader.counted::<u32>()?;
        let mut blocks = Vec::with_capacity(block_count);
        for (kind, size) in kind_of_block
            .into_iter()
            .map(|kind| usize::from(kind & 0x7FFF))
            .zip(sizes)
        {
            if kind >= kinds.len() {
                malformed!("block {} has type {kind} of {}", blocks.len(), kinds.len());
            }
            blocks.push((kind, reader.bytes(size as usize)?));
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
        let (kind, bytes) = self.blocks.get(usize::try_from(link).ok()?)?;
        Some((&self.kinds[*kind], Reader::new(bytes)))
    }

    /// Reads a string's index and looks it up.
    pub fn string(&self, reader: &mut Reader) -> Result<&str, Malformed> {
        Ok(self.strings.get(reader.count()?).map_or("", String::as_str))
    }

    /// Reads the name, extra data and controller that most blocks begin with.
    pub fn name(&self, reader: &mut Reader) -> Result<&str, Malformed> {
        let name = self.string(reader)?;
        let extra_data = reader.count()?;
        reader.skip::<Link>(extra_data.saturating_add(1))?;
        Ok(name)
    }
}
