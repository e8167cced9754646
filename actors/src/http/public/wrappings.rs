//! Opening a stored download in the wrapping that a game client wants.

use std::fs::File;
use std::io::{self, ErrorKind, Read};
use std::path::Path;

use actix_web::web;
use ugc_core::formats::checksum::Checksum;
use ugc_core::formats::{deflate, sd0};

use super::conversions::Conversions;
use super::routes::Wrapping;
use crate::http::content::Content;
use crate::http::stored::open_if_present;
use crate::jobs::MAX_MESH_BYTES;
use crate::storage::layout::{self, Manifest};

/// `name` is without the wrapping's suffix. `None` if the folder has no such download.
pub async fn open(
    folder: &Path,
    name: &str,
    wrapping: Wrapping,
    conversions: &Conversions,
) -> io::Result<Option<Content>> {
    let stored_name = format!("{name}{}", wrapping.suffix());
    if let Some(file) = open_if_present(&folder.join(stored_name))? {
        return Content::file(file).map(Some);
    }
    if wrapping != Wrapping::Sd0 {
        return Ok(None);
    }

    // We store no sd0, since our gzip files are cut so that their parts can be sent as one.
    let Some(gzip) = open_if_present(&folder.join(layout::gzipped(name)))? else {
        return Ok(None);
    };
    if let Some(manifest) = layout::read_json::<Manifest>(&folder.join(layout::MANIFEST))
        && let Some(chunks) = manifest.sd0_chunks.get(name)
        && let Some(content) = Content::sd0(gzip.try_clone()?, chunks)?
    {
        return Ok(Some(content));
    }

    // An early version of DLU's own server left this, or the folder was swapped between the reads.
    let turn = conversions.wait_for_turn().await;
    let _turn = turn.ok_or(ErrorKind::ResourceBusy)?;
    let repacked = web::block(move || repack_as_sd0(gzip)).await;
    repacked.map_err(io::Error::other)?.map(Some)
}

fn repack_as_sd0(mut gzip: File) -> io::Result<Content> {
    let mut gzipped = Vec::new();
    gzip.read_to_end(&mut gzipped)?;
    let plain = deflate::gunzip(&gzipped, MAX_MESH_BYTES)?;
    let md5 = Checksum::of(&gzipped).md5;
    Ok(Content::memory(sd0::write(&plain)).tagged_with(md5))
}
