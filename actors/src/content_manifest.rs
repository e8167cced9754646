//! The content manifest's three documents, which the server writes and the mirror reads: a root that
//! names buckets, buckets that name items, and items that name files.
//!
//! Nothing that a document says becomes part of a path unless it has been parsed into a number, a
//! [`FileName`] or a [`BasePath`].

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};
use ugc_core::formats::text::excerpt;
use utoipa::ToSchema;

use crate::digest::{Digest, FileDigest};

/// It is in the documents' paths too. Within a version, fields may only be added.
pub const VERSION: u32 = 1;
pub const ROOT_PATH: &str = "/manifest/v1";
/// A prime, so that no pattern in the ids fills some buckets more than others.
pub const BUCKETS: u64 = 251;
const MAX_QUOTED: usize = 60;

#[derive(Clone, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
#[schema(as = ManifestRoot)]
pub struct Root {
    pub version: u32,
    /// The setting `client_path`.
    pub client_path: String,
    /// By number. Empty ones are left out.
    #[schema(value_type = BTreeMap<String, BucketSummary>)]
    pub buckets: BTreeMap<u16, BucketSummary>,
}

#[derive(Clone, Copy, Serialize, Deserialize, ToSchema)]
pub struct BucketSummary {
    /// Of the bucket's document, as it is sent.
    pub sha256: Digest,
    /// How many it names.
    pub items: u32,
}

#[derive(Clone, Default, Serialize, Deserialize, ToSchema)]
#[schema(as = ManifestBucket)]
pub struct Bucket {
    /// By id, a tag that changes when the item may have.
    #[schema(value_type = BTreeMap<String, String>)]
    pub items: BTreeMap<u64, String>,
}

/// All that game clients can download under one id.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
#[schema(as = ManifestItem)]
pub struct Listing {
    /// By names such as `nif.gz`.
    #[schema(value_type = BTreeMap<String, FileDigest>)]
    pub files: BTreeMap<FileName, FileDigest>,
    /// Whether its mesh, physics file and icon are evicted or not made yet. Copies of them are then
    /// still good if they were listed with the same `madeAt`.
    pub awaits_files: bool,
    /// When it was last made, in Unix seconds.
    #[serde(default)]
    pub made_at: i64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Resource {
    Lxfml,
    Mesh,
    Physics,
    Icon,
}

impl Resource {
    pub const ALL: [Self; 4] = [Self::Lxfml, Self::Mesh, Self::Physics, Self::Icon];

    pub fn extension(self) -> &'static str {
        match self {
            Self::Lxfml => "lxfml",
            Self::Mesh => "nif",
            Self::Physics => "hkx",
            Self::Icon => "dds",
        }
    }

    /// The folder that a client with 3D services asks for it in, as that client writes it.
    pub fn type_folder(self) -> &'static str {
        match self {
            Self::Lxfml => "",
            Self::Mesh | Self::Physics => "3DOPTIMIZED",
            Self::Icon => "IMAGE128DDS",
        }
    }

    pub fn with_extension(extension: &str) -> Option<Self> {
        Self::ALL
            .into_iter()
            .find(|one| one.extension() == extension)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Wrapping {
    Gzip,
    Checksum,
    Sd0,
}

impl Wrapping {
    pub const ALL: [Self; 3] = [Self::Gzip, Self::Checksum, Self::Sd0];

    pub fn suffix(self) -> &'static str {
        match self {
            Self::Gzip => ".gz",
            Self::Checksum => ".checksum",
            Self::Sd0 => ".sd0",
        }
    }
}

/// One of the twelve downloads that an id can have.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct FileName {
    pub resource: Resource,
    pub wrapping: Wrapping,
}

#[derive(Debug, thiserror::Error)]
pub enum BadName {
    #[error("{0} is not the name of a download")]
    File(String),
    #[error("{0} is not a plain URL path")]
    Base(String),
}

impl FileName {
    pub fn all() -> impl Iterator<Item = Self> {
        let in_each_wrapping = |resource| Wrapping::ALL.map(|wrapping| Self { resource, wrapping });
        Resource::ALL.into_iter().flat_map(in_each_wrapping)
    }

    pub fn parse(text: &str) -> Option<Self> {
        Self::all().find(|name| name.to_string() == text)
    }

    /// Where clients ask for it, under the base. That is one path, or one for each data centre.
    pub fn client_paths(self, id: u64, data_centers: &[u32]) -> Vec<String> {
        if self.wrapping == Wrapping::Sd0 {
            return vec![format!(
                "BrickModels/UserMade/{:03}/{id:020}.{self}",
                id % 1000
            )];
        }
        let path = |center: &u32| match self.resource.type_folder() {
            "" => format!("UGCC{center}/{center}{id}.{self}"),
            folder => format!("UGCC{center}/{folder}/{center}{id}.{self}"),
        };
        data_centers.iter().map(path).collect()
    }
}

impl fmt::Display for FileName {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let (extension, suffix) = (self.resource.extension(), self.wrapping.suffix());
        write!(formatter, "{extension}{suffix}")
    }
}

impl From<FileName> for String {
    fn from(name: FileName) -> Self {
        name.to_string()
    }
}

impl TryFrom<String> for FileName {
    type Error = BadName;

    fn try_from(text: String) -> Result<Self, BadName> {
        Self::parse(&text).ok_or_else(|| BadName::File(excerpt(&text, MAX_QUOTED)))
    }
}

/// The URL path under which clients download. It leads out of no folder, and into no hidden one.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct BasePath(Vec<String>);

impl BasePath {
    pub fn segments(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(String::as_str)
    }
}

impl TryFrom<String> for BasePath {
    type Error = BadName;

    fn try_from(text: String) -> Result<Self, BadName> {
        let is_plain = |letter: char| letter.is_ascii_alphanumeric() || ".-_".contains(letter);
        let segments = text.split('/').filter(|segment| !segment.is_empty());
        let is_bad = |segment: &str| segment.starts_with('.') || !segment.chars().all(is_plain);
        if segments.clone().any(is_bad) {
            return Err(BadName::Base(excerpt(&text, MAX_QUOTED)));
        }
        Ok(Self(segments.map(str::to_owned).collect()))
    }
}

impl fmt::Display for BasePath {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "/{}", self.0.join("/"))
    }
}

impl From<BasePath> for String {
    fn from(base: BasePath) -> Self {
        base.to_string()
    }
}

#[cfg(test)]
mod tests {
    use std::path::{Component, Path};

    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn no_base_leads_out_of_the_mirror_or_into_a_hidden_folder(text in r"[a./\\:%]{0,8}") {
            for segment in BasePath::try_from(text).iter().flat_map(BasePath::segments) {
                let parts: Vec<Component> = Path::new(segment).components().collect();
                prop_assert_eq!(parts, [Component::Normal(segment.as_ref())]);
                prop_assert!(!segment.starts_with('.') && !segment.contains(['\\', ':', '%']));
            }
        }

        #[test]
        fn only_the_twelve_names_are_read(name in r"(\.\./|/|)(nif|dds|exe|)(\.gz|\.sd0|\.|)(/\.\.|)") {
            let json = serde_json::json!({
                "files": { &name: FileDigest::of(b"") },
                "awaitsFiles": false,
            });
            let is_read = serde_json::from_value::<Listing>(json).is_ok();
            let is_good = ["nif.gz", "nif.sd0", "dds.gz", "dds.sd0"].contains(&name.as_str());
            prop_assert_eq!(is_read, is_good);
        }
    }
}
