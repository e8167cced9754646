//! A file, the *result*, stored as its differences from another, the *base*. The format is our own.
//!
//! A delta is a header and then a gzip member that holds instructions. `docs/models.md` gives the
//! layout of both.
//!
//! The base is read only forwards, so it can be inflated on the way. No byte of a block is given
//! out before the block has been checked, so a part of the result is as trustworthy as the whole.

mod header;
mod read;
mod recent_colors;
mod write;

use std::io;

pub use header::Identity;
pub use read::Reader;
pub use write::{Origin, Span, write};

const COPY: u8 = 0;
const SKIP: u8 = 1;
const INSERT: u8 = 2;
const END_BLOCK: u8 = 3;
const NEW_COLOR: u8 = 4;
const FIRST_RECENT_COLOR: u8 = 5;

/// This is as much of the result as a reader holds.
const MAX_BLOCK_BYTES: usize = 32 << 10;
/// Each byte of a LEB128 number holds this many bits of it, and a flag that more follow.
const COUNT_BITS: u32 = 7;
const COUNT_CONTINUES: u8 = 1 << COUNT_BITS;

/// Four floats, as a NIF holds them.
type Color = [u8; 16];

/// A reader gives these inside an [`io::Error`] of the kind `InvalidData`.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum DeltaError {
    #[error("the delta's header is damaged or cut short; make the model again")]
    DamagedHeader,
    #[error(
        "the delta is of version {version}, and only version {} is read; make the model again, or \
         run the release that wrote it",
        header::VERSION
    )]
    UnknownVersion { version: u32 },
    #[error(
        "the delta was made for a base of {expected}, not for one of {found}; make the model again"
    )]
    OtherBase { expected: Identity, found: Identity },
    #[error(
        "the delta or its base is damaged or cut short after {good_bytes} bytes of the result; \
         make the model again"
    )]
    Damaged { good_bytes: u64 },
}

impl From<DeltaError> for io::Error {
    fn from(error: DeltaError) -> Self {
        Self::new(io::ErrorKind::InvalidData, error)
    }
}
