//! The SHA-256 by which the object store and the content manifest name their contents.

use std::fmt;

use serde::{Deserialize, Serialize};
use sha2::{Digest as _, Sha256};
use utoipa::ToSchema;

/// It is written as 64 hexadecimal digits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, ToSchema)]
#[serde(into = "String", try_from = "String")]
#[schema(value_type = String)]
pub struct Digest([u8; 32]);

impl Digest {
    pub fn of(bytes: &[u8]) -> Self {
        Self(Sha256::digest(bytes).into())
    }

    pub fn parse(text: &str) -> Option<Self> {
        Self::try_from(text.to_owned()).ok()
    }

    /// Its first bytes, for sets in which a rare mistaken "yes" does no harm.
    pub fn short(self) -> u64 {
        let [a, b, c, d, e, f, g, h, ..] = self.0;
        u64::from_be_bytes([a, b, c, d, e, f, g, h])
    }
}

impl fmt::Display for Digest {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&hex::encode(self.0))
    }
}

impl From<Digest> for String {
    fn from(digest: Digest) -> Self {
        digest.to_string()
    }
}

impl TryFrom<String> for Digest {
    type Error = hex::FromHexError;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        hex::FromHex::from_hex(text).map(Self)
    }
}

/// A file, by its content.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct FileDigest {
    pub sha256: Digest,
    /// In bytes.
    pub size: u64,
}

impl FileDigest {
    pub fn of(content: &[u8]) -> Self {
        Self {
            sha256: Digest::of(content),
            size: content.len() as u64,
        }
    }
}

/// For a file that comes in blocks.
#[derive(Default)]
pub struct FileHasher {
    hasher: Sha256,
    size: u64,
}

impl FileHasher {
    pub fn add(&mut self, block: &[u8]) {
        self.hasher.update(block);
        self.size += block.len() as u64;
    }

    pub fn finish(self) -> FileDigest {
        FileDigest {
            sha256: Digest(self.hasher.finalize().into()),
            size: self.size,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_is_the_sha256_of_the_standard_however_the_file_is_cut() {
        let of_abc = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";
        let mut hasher = FileHasher::default();
        hasher.add(b"a");
        hasher.add(b"bc");
        assert_eq!(hasher.finish(), FileDigest::of(b"abc"));
        assert_eq!(Digest::of(b"abc").to_string(), of_abc);
        assert_eq!(Digest::parse(of_abc), Some(Digest::of(b"abc")));
        assert_eq!(Digest::parse(&of_abc[2..]), None);
    }
}
