//! `.checksum`: a file's MD5 and size before compression, which the client checks its download by.

use md5::{Digest, Md5};
use serde::{Deserialize, Serialize};

use super::rope::Rope;
use super::{Malformed, malformed, text, xml};
use crate::supervisor::{Cancelled, Supervisor};

const MD5_DIGITS: usize = 32;
/// A few milliseconds of hashing.
const BYTES_BETWEEN_CHECKPOINTS: usize = 1 << 20;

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
        for block in content.blocks(BYTES_BETWEEN_CHECKPOINTS) {
            supervisor.checkpoint()?;
            hasher.update(block);
        }
        Ok(Self::finish(hasher, content.size()))
    }

    fn finish(hasher: Md5, size: usize) -> Self {
        let hash = u128::from_be_bytes(hasher.finalize().into());
        Self {
            md5: format!("{hash:0MD5_DIGITS$x}"),
            size: size as u64,
        }
    }

    pub fn to_xml(&self) -> String {
        let Self { md5, size } = self;
        format!(
            "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n\
             <Checksum><MD5>{md5}</MD5><Filesize>{size}</Filesize></Checksum>\n"
        )
    }

    pub fn from_xml(bytes: &[u8]) -> Result<Self, Malformed> {
        let text = text::decode(bytes);
        let text = xml::without_nuls(&text);
        if let Some(md5) = element_text(&text, "MD5")
            && is_md5(md5)
            && let Some(size) = element_text(&text, "Filesize")
            && let Ok(size) = size.parse()
        {
            let md5 = md5.to_ascii_lowercase();
            return Ok(Self { md5, size });
        }
        malformed!("the checksum file lacks an MD5 or a size")
    }
}

fn element_text<'a>(document: &'a str, name: &str) -> Option<&'a str> {
    let (_, rest) = document.split_once(&format!("<{name}>"))?;
    let (text, _) = rest.split_once(&format!("</{name}>"))?;
    Some(text.trim())
}

fn is_md5(text: &str) -> bool {
    text.len() == MD5_DIGITS && text.bytes().all(|digit| digit.is_ascii_hexdigit())
}
