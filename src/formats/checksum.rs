//! `.checksum`: the MD5 and size of a file before compression, which the client checks its download against.

use md5::{Digest, Md5};
use serde::{Deserialize, Serialize};

use super::rope::Rope;
use super::{Malformed, malformed};
use crate::supervisor::{Cancelled, Supervisor};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Checksum {
    /// 32 lower-case hex digits.
    pub md5: String,
    pub size: u64,
}

impl Checksum {
    pub fn of(content: &[u8]) -> Self {
        Self::finish(Md5::new_with_prefix(content), content.len())
    }

    /// [`Checksum::of`] for content so large that hashing it must be able to pause.
    pub fn of_large(content: &Rope, supervisor: &dyn Supervisor) -> Result<Self, Cancelled> {
        let mut hasher = Md5::new();
        for block in content.blocks(1 << 20) {
            supervisor.checkpoint()?;
            hasher.update(block);
        }
        Ok(Self::finish(hasher, content.size()))
    }

    fn finish(hasher: Md5, size: usize) -> Self {
        Self {
            md5: format!("{:032x}", u128::from_be_bytes(hasher.finalize().into())),
            size: size as u64,
        }
    }

    pub fn to_xml(&self) -> String {
        let Self { md5, size } = self;
        format!(
            "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<Checksum><MD5>{md5}</MD5><Filesize>{size}</Filesize></Checksum>\n"
        )
    }

    pub fn from_xml(bytes: &[u8]) -> Result<Self, Malformed> {
        let text = super::text::decode(bytes);
        let field = |name: &str| {
            Some(
                text.split_once(&format!("<{name}>"))?
                    .1
                    .split_once(&format!("</{name}>"))?
                    .0
                    .trim(),
            )
        };
        match (
            field("MD5"),
            field("Filesize").and_then(|size| size.parse().ok()),
        ) {
            (Some(md5), Some(size))
                if md5.len() == 32 && md5.bytes().all(|digit| digit.is_ascii_hexdigit()) =>
            {
                Ok(Self {
                    md5: md5.to_ascii_lowercase(),
                    size,
                })
            }
            _ => malformed!("the checksum file lacks an MD5 or a size"),
        }
    }
}
