//! Opening a stored download in the wrapping that a game client wants.

use std::fs::File;
use std::io::{self, BufReader, ErrorKind, Read};

use actix_web::web;
use flate2::bufread::GzDecoder;
use ugc_core::formats::sd0;

use super::downloads::Downloader;
use super::packed_cache::{Key, Packed};
use super::routes::Wrapping;
use crate::http::content::Content;
use crate::item::Item;
use crate::storage::{FileError, FileVersion, OpenFile, layout};

/// `name` is without the wrapping's suffix. `None` if the folder has no such download.
pub async fn open(
    downloader: Downloader<'_>,
    folder: Item,
    name: &str,
    wrapping: Wrapping,
) -> Result<Option<Content>, FileError> {
    let files = &downloader.parts.stored_files;
    if let Some(file) = files.open(folder, &format!("{name}{}", wrapping.suffix()))? {
        return Ok(Some(Content::file(file)));
    }
    if wrapping != Wrapping::Sd0 {
        return Ok(None);
    }

    // We store no sd0, since our gzip files are cut so that their parts can be sent as one.
    let Some(gzip) = files.open(folder, &layout::gzipped(name))? else {
        return Ok(None);
    };
    let content = match files.sd0_chunks(folder, name)? {
        Some(chunks) => Content::file(gzip)
            .into_sd0(&chunks)
            .ok_or(FileError::Damaged)?,
        // An early version of DLU's own server left this.
        None => convert_once(downloader, gzip).await?,
    };
    Ok(Some(content))
}

async fn convert_once(downloader: Downloader<'_>, gzip: OpenFile) -> io::Result<Content> {
    let Downloader { parts, address } = downloader;
    let version = gzip.version;
    if let Some(content) = cached(downloader, version) {
        return Ok(content);
    }
    let turn = parts.conversions.wait_for_turn(address).await;
    let _turn = turn.ok_or(ErrorKind::ResourceBusy)?;
    // Whoever had the turn before may have converted it.
    if let Some(content) = cached(downloader, version) {
        return Ok(content);
    }
    if !parts.conversions.cache().has_room(version.size, address) {
        return Err(ErrorKind::ResourceBusy.into());
    }

    let repacked = web::block(move || repack_as_sd0(gzip.file)).await;
    let bytes = web::Bytes::from(repacked.map_err(io::Error::other)??);
    tracing::debug!("Converted a stored file to sd0");
    let mut cache = parts.conversions.cache();
    cache.insert(Key::Sd0Of(version), Packed::Sd0(bytes.clone()), address);
    Ok(Content::memory(bytes).tagged_as_made_from(version))
}

fn cached(downloader: Downloader<'_>, version: FileVersion) -> Option<Content> {
    let mut cache = downloader.parts.conversions.cache();
    match cache.get(&Key::Sd0Of(version))? {
        Packed::Sd0(bytes) => Some(Content::memory(bytes.clone()).tagged_as_made_from(version)),
        Packed::Lxfml(_) => None,
    }
}

/// A chunk at a time, so that the inflated file is never in memory.
fn repack_as_sd0(gzip: File) -> io::Result<Vec<u8>> {
    let mut content = GzDecoder::new(BufReader::new(gzip));
    let mut stream = sd0::HEADER.to_vec();
    let mut chunk = Vec::with_capacity(sd0::CHUNK);
    while (&mut content)
        .take(sd0::CHUNK as u64)
        .read_to_end(&mut chunk)?
        > 0
    {
        stream.extend(&sd0::write(&chunk)[sd0::HEADER.len()..]);
        chunk.clear();
    }
    stream.shrink_to_fit();
    Ok(stream)
}
