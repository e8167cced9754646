//! The files of a zone: its index (`.luz`), scenes (`.lvl`), terrain (`.raw`) and triggers.
//!
//! The binary ones may be large, so they are read as streams, and only what is needed to check,
//! compare and draw them is kept. Of the rest a reader gives a *fingerprint*, which is equal for equal
//! bytes within one run of the program.

pub mod ldf;
pub mod luz;
pub mod lvl;
pub mod paths;
pub mod raw;
mod stream;
pub mod triggers;

use std::io::{Read, Seek};

pub trait Source: Read + Seek {}

impl<T: Read + Seek> Source for T {}

/// Where a reader has stopped, and why.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("at byte {offset}: {reason}")]
pub struct ReadError {
    pub offset: u64,
    pub reason: String,
}

impl ReadError {
    fn at(offset: u64, reason: impl ToString) -> Self {
        Self {
            offset,
            reason: reason.to_string(),
        }
    }

    /// A file of another version, or of another kind, fails at some place that tells little.
    fn with_unknown_version(mut self, version: u32) -> Self {
        self.reason += &format!("; it gives its version as {version}, which is not a known one");
        self
    }
}
