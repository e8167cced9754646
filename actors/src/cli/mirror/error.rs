//! Why a mirror, or one of its items, is not up to date.

use std::io;
use std::path::PathBuf;

use crate::content_manifest::{FileName, VERSION};
use crate::store::StoreError;

#[derive(Debug, thiserror::Error)]
pub enum MirrorError {
    #[error(
        "--from: expected an http:// or https:// URL without a login, such as http://203.0.113.5:2008"
    )]
    BadFrom,
    #[error(
        "--to: expected a folder, file:///absolute/path, s3://bucket or s3://bucket/folder, without a login"
    )]
    BadTo,
    #[error(
        "manifest_key is not set here. Give this command the server's value, in ugcconfig.ini or as \
         MANIFEST_KEY in the environment"
    )]
    NoKey,
    #[error("the server refuses this manifest_key; give both the same")]
    WrongKey,
    #[error(
        "--from: there is no content manifest of version {VERSION} at that address. Name the \
         server's public port, and set manifest_key there"
    )]
    NoManifest,
    #[error("--from: the server cannot be reached: {0}")]
    Unreachable(String),
    #[error("the server answers {status}: {reason}")]
    NotNow { status: u16, reason: String },
    #[error("the manifest is refused: {path}: {reason}")]
    Refused { path: String, reason: String },
    #[error("{name} is not what the manifest says: it has another size or content, or is gone")]
    Mismatch { name: FileName },
    #[error("its files have {bytes} bytes, and the limit is {limit}")]
    ItemTooLarge { bytes: u64, limit: u64 },

    #[error("--to: cannot write in {}: {source}", folder.display())]
    Unwritable { folder: PathBuf, source: io::Error },
    #[error("--to: another mirror command is working on {}", folder.display())]
    InUse { folder: PathBuf },
    #[error("{}", .0.to_string().replacen("object_store_url:", "--to:", 1))]
    Target(#[from] StoreError),
    #[error(
        "--to: that mirror was begun with {0}. Give the same again, or mirror to an empty place"
    )]
    OtherLayout(String),
    #[error(
        "--to: the mirror's own file {path} is damaged, or of a later version; mirror to an empty place"
    )]
    BadState { path: String },
    #[error(
        "--to: that place holds the server's object store, which must stay private; name another"
    )]
    IsTheStore,
    #[error(
        "--to: that place has downloads, but not the folder .mirror-* that says which, so those of \
         blocked models would stay. Put that folder back, or mirror to an empty place"
    )]
    LostState,
    #[error("items that are not up to date: {count}; run this again")]
    ItemsLeft { count: u64 },
}

impl MirrorError {
    pub fn may_pass(&self) -> bool {
        self.is_of_one_item() || matches!(self, Self::Unreachable(_) | Self::Target(_))
    }

    pub fn is_of_one_item(&self) -> bool {
        matches!(
            self,
            Self::NotNow { .. } | Self::Mismatch { .. } | Self::ItemTooLarge { .. }
        )
    }
}
