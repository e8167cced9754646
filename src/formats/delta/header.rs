//! The start of a delta, which says what it is applied to and what comes of that.

use std::fmt;
use std::io::{self, ErrorKind, Read};

use bytemuck::{Pod, Zeroable};
use flate2::Crc;

use super::DeltaError;

const MAGIC: [u8; 8] = *b"UGCDELTA";
pub(super) const VERSION: u32 = 1;

pub(super) struct Header {
    pub base: Identity,
    pub result: Identity,
}

/// Tells one content from another. A gzip file ends with these two, so a gzipped base can be
/// recognised without inflating it, however it was compressed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct Identity {
    pub crc32: u32,
    pub size: u32,
}

/// The header as it lies in the file.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Fields {
    magic: [u8; 8],
    version: u32,
    base: Identity,
    result: Identity,
    /// The CRC-32 of the fields above, which are believed before anything else is read.
    seal: u32,
}

impl Header {
    /// Leaves `delta` at its instructions.
    pub fn read(delta: &mut impl Read) -> io::Result<Self> {
        let mut fields = Fields::zeroed();
        match delta.read_exact(bytemuck::bytes_of_mut(&mut fields)) {
            Err(error) if error.kind() == ErrorKind::UnexpectedEof => {
                return Err(DeltaError::DamagedHeader.into());
            }
            result => result?,
        }
        if fields.magic != MAGIC {
            return Err(DeltaError::DamagedHeader.into());
        }
        if fields.version != VERSION {
            let version = fields.version;
            return Err(DeltaError::UnknownVersion { version }.into());
        }
        if fields.seal != fields.expected_seal() {
            return Err(DeltaError::DamagedHeader.into());
        }
        Ok(Self {
            base: fields.base,
            result: fields.result,
        })
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let mut fields = Fields {
            magic: MAGIC,
            version: VERSION,
            base: self.base,
            result: self.result,
            seal: 0,
        };
        fields.seal = fields.expected_seal();
        bytemuck::bytes_of(&fields).to_vec()
    }
}

impl Fields {
    fn expected_seal(&self) -> u32 {
        let sealed_bytes = std::mem::offset_of!(Self, seal);
        Identity::of(&bytemuck::bytes_of(self)[..sealed_bytes]).crc32
    }
}

impl Identity {
    pub fn of(content: &[u8]) -> Self {
        let mut crc = Crc::new();
        crc.update(content);
        Self::of_hashed(&crc)
    }

    pub(super) fn of_hashed(crc: &Crc) -> Self {
        Self {
            crc32: crc.sum(),
            size: crc.amount(),
        }
    }
}

impl fmt::Display for Identity {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let Self { crc32, size } = self;
        write!(formatter, "{size} bytes with the CRC-32 {crc32:08x}")
    }
}
