//! Bringing one item of a mirror up to date.
//!
//! A client rejects a file that does not match its `.checksum`. So nothing is written until all of
//! the item's new files are here and checked, and a checksum that changes is deleted first and written
//! last.

use std::time::Duration;

use actix_web::web::Bytes;

use super::MirrorError;
use super::source::Source;
use super::state::ItemState;
use super::target::ItemFiles;
use crate::content_manifest::{FileName, Listing, Resource, Wrapping};

/// An item may be replaced or evicted between its listing and its files.
const TRIES: u32 = 3;
const PAUSE_BETWEEN_TRIES: Duration = Duration::from_millis(500);

pub struct Update<'a> {
    pub source: &'a Source,
    pub files: ItemFiles<'a>,
    /// `None` if the mirror has never had a file of it.
    pub before: Option<ItemState>,
    pub tag: String,
}

pub struct Updated {
    /// `None` if it has been blocked meanwhile, and is gone from the mirror.
    pub state: Option<ItemState>,
    pub files_written: u64,
}

struct Download {
    listing: Listing,
    changed: Vec<(FileName, Bytes)>,
}

impl Update<'_> {
    pub async fn run(self) -> Result<Updated, MirrorError> {
        let Some(download) = self.download_with_retries().await? else {
            remove(&self.files).await?;
            return Ok(Updated {
                state: None,
                files_written: 0,
            });
        };
        self.put_in_place(&download).await?;

        let Download { listing, changed } = download;
        let known = self.before.clone().filter(|before| before.tag.is_some());
        let mut files = known.map(|before| before.files).unwrap_or_default();
        files.retain(|&name, _| self.stays_unlisted(&listing, name));
        files.extend(
            listing
                .files
                .iter()
                .map(|(&name, file)| (name, file.sha256)),
        );
        Ok(Updated {
            state: Some(ItemState {
                tag: Some(self.tag),
                made_at: listing.made_at,
                files,
            }),
            files_written: changed.len() as u64,
        })
    }

    async fn download_with_retries(&self) -> Result<Option<Download>, MirrorError> {
        for _ in 1..TRIES {
            match self.download().await {
                Err(MirrorError::Mismatch { .. } | MirrorError::NotNow { .. }) => {
                    tokio::time::sleep(PAUSE_BETWEEN_TRIES).await;
                }
                result => return result,
            }
        }
        self.download().await
    }

    async fn download(&self) -> Result<Option<Download>, MirrorError> {
        let id = self.files.id;
        let Some(listing) = self.source.listing(id).await? else {
            return Ok(None);
        };
        let mut changed = Vec::new();
        for (&name, &expected) in &listing.files {
            let is_there = match &self.before {
                None => false,
                Some(ItemState { tag: None, .. }) => self.files.holds(name, expected).await?,
                Some(before) => before.files.get(&name) == Some(&expected.sha256),
            };
            if !is_there {
                changed.push((name, self.source.file(id, name, expected).await?));
            }
        }
        Ok(Some(Download { listing, changed }))
    }

    async fn put_in_place(
        &self,
        Download { listing, changed }: &Download,
    ) -> Result<(), MirrorError> {
        let (checksums, contents): (Vec<_>, Vec<_>) =
            changed.iter().partition(|(name, _)| is_checksum(name));
        if self.before.is_some() {
            for (name, _) in &checksums {
                self.files.delete(*name).await?;
            }
            let is_gone = |name: &FileName| {
                !listing.files.contains_key(name) && !self.stays_unlisted(listing, *name)
            };
            for name in checksums_first().filter(is_gone) {
                self.files.delete(name).await?;
            }
        }
        for (name, content) in contents.into_iter().chain(checksums) {
            self.files.write(*name, content).await?;
        }
        Ok(())
    }

    /// The copy of an evicted file stays, unless the item has been made again since. Clients would
    /// then reject it, and no request would reach the server to bring the right one back.
    fn stays_unlisted(&self, listing: &Listing, name: FileName) -> bool {
        let copy_made_at = self.before.as_ref().map(|before| before.made_at);
        listing.awaits_files
            && name.resource != Resource::Lxfml
            && copy_made_at == Some(listing.made_at)
    }
}

/// Deletes every file that the item may have.
pub async fn remove(files: &ItemFiles<'_>) -> Result<(), MirrorError> {
    for name in checksums_first() {
        files.delete(name).await?;
    }
    Ok(())
}

fn is_checksum(name: &FileName) -> bool {
    name.wrapping == Wrapping::Checksum
}

fn checksums_first() -> impl Iterator<Item = FileName> {
    let others = FileName::all().filter(|name| !is_checksum(name));
    FileName::all().filter(is_checksum).chain(others)
}
