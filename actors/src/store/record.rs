//! One version of a folder: its files' names, and the blob of each.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::Files;
use crate::digest::{Digest, FileDigest};

const FORMAT: u32 = 1;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Record {
    format: u32,
    pub files: BTreeMap<String, FileDigest>,
}

impl Record {
    pub fn of(files: &Files) -> Self {
        let blob = |(name, content): (&String, _)| (name.clone(), FileDigest::of(content));
        let contents = files.iter().map(|(name, content)| (name, &content[..]));
        Self {
            format: FORMAT,
            files: contents.map(blob).collect(),
        }
    }

    /// Whether a record may have a file of this name, which becomes part of a path.
    pub fn is_plain_name(name: &str) -> bool {
        let is_plain = |letter: char| letter.is_ascii_alphanumeric() || ".-_".contains(letter);
        name.starts_with(|first: char| first != '.') && name.chars().all(is_plain)
    }

    /// `None` for what this version cannot use.
    pub(super) fn parse(bytes: &[u8]) -> Option<Self> {
        let record: Self = serde_json::from_slice(bytes).ok()?;
        let has_plain_names = record.files.keys().all(|name| Self::is_plain_name(name));
        (record.format == FORMAT && has_plain_names).then_some(record)
    }

    pub(super) fn to_bytes(&self) -> Vec<u8> {
        serde_json::to_vec(self).expect("our own types serialise")
    }

    pub fn digest(&self) -> Digest {
        Digest::of(&self.to_bytes())
    }

    /// Of all its files.
    pub fn bytes(&self) -> u64 {
        let sizes = self.files.values().map(|blob| blob.size);
        sizes.fold(0, u64::saturating_add)
    }
}

#[cfg(test)]
mod tests {
    use std::path::{Component, Path};

    use proptest::prelude::*;

    use super::*;

    #[test]
    fn its_bytes_are_pinned_since_its_name_is_their_hash() {
        let record = Record::of(&Files::from([("icon.png".into(), "abc".into())]));
        let expected = r#"{"format":1,"files":{"icon.png":{"sha256":"ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad","size":3}}}"#;
        assert_eq!(record.to_bytes(), expected.as_bytes());
        assert_eq!(Record::parse(expected.as_bytes()), Some(record));
        assert_eq!(
            Record::parse(expected.replace(":1,", ":2,").as_bytes()),
            None
        );
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn no_name_in_a_record_leads_out_of_its_folder(name in r"[a./\\:]{0,5}") {
            let bytes = Record::of(&Files::from([(name.clone(), "".into())])).to_bytes();
            if Record::parse(&bytes).is_some() {
                let parts: Vec<Component> = Path::new(&name).components().collect();
                prop_assert_eq!(parts, [Component::Normal(name.as_ref())]);
                prop_assert!(!name.contains(['\\', ':']));
            }
        }
    }
}
