//! Opening an item's stored files in the form that a request wants.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use ugc_core::formats::checksum::Checksum;
use ugc_core::formats::{deflate, sd0};

use super::Front;
use super::content::Content;
use super::public::routes::Wrapping;
use crate::storage::layout::{self, Manifest};
use crate::worker::jobs::MAX_MESH_BYTES;

fn open(path: impl AsRef<Path>) -> io::Result<Option<File>> {
    match File::open(path) {
        Err(error)
            if matches!(
                error.kind(),
                io::ErrorKind::NotFound | io::ErrorKind::NotADirectory
            ) =>
        {
            Ok(None)
        }
        other => other.map(Some),
    }
}

/// A file as it is, or a mesh inflated from its `.gz`.
pub fn plain(folder: &Path, name: &str) -> io::Result<Option<Content>> {
    match open(folder.join(name))? {
        None if name.ends_with(".nif") => open(folder.join(format!("{name}.gz")))?
            .map(Content::inflated)
            .transpose(),
        file => file.map(Content::file).transpose(),
    }
}

pub async fn download(
    front: &Front,
    folder: &Path,
    name: &str,
    wrapping: Wrapping,
) -> io::Result<Option<Content>> {
    let suffix = match wrapping {
        Wrapping::Gzip => "gz",
        Wrapping::Checksum => "checksum",
        Wrapping::Sd0 => "sd0",
    };
    let as_stored = open(folder.join(format!("{name}.{suffix}")))?;
    if as_stored.is_some() || wrapping != Wrapping::Sd0 {
        return as_stored.map(Content::file).transpose();
    }
    let Some(mut gzip) = open(folder.join(format!("{name}.gz")))? else {
        return Ok(None);
    };
    let chunks = layout::read_json::<Manifest>(&folder.join(layout::MANIFEST))
        .and_then(|mut manifest| manifest.sd0_chunks.remove(name));
    if let Some(chunks) = chunks
        && let Some(content) = Content::sd0(gzip.try_clone()?, &chunks)?
    {
        return Ok(Some(content));
    }
    // An early version of DLU's own server left this, or the folder was swapped between the two reads.
    let repack = move || {
        let mut bytes = Vec::new();
        gzip.read_to_end(&mut bytes)?;
        let content = deflate::gunzip(&bytes, MAX_MESH_BYTES)?;
        Ok(Some(Content::memory(
            sd0::write(&content),
            Some(&Checksum::of(&bytes).md5),
        )))
    };
    let _turn = front
        .conversion_turn()
        .await
        .ok_or(io::ErrorKind::ResourceBusy)?;
    actix_web::web::block(repack)
        .await
        .map_err(io::Error::other)?
}
