//! Opening a stored download in the wrapping that a game client wants.

use std::fs::File;
use std::io::{self, BufReader, ErrorKind, Read};
use std::sync::Arc;

use actix_web::web;
use flate2::bufread::GzDecoder;
use ugc_core::formats::sd0;

use super::downloads::Downloader;
use super::packed_cache::Key;
use super::routes::Wrapping;
use crate::http::content::Content;
use crate::item::Item;
use crate::storage::{FileError, OpenFile, layout};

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
    let conversions = &downloader.parts.conversions;
    let version = gzip.version;
    let key = Key::Sd0Of(version);
    if !conversions.cache().contains(key) {
        convert_in_turn(downloader, gzip).await?;
    }
    let bytes = conversions.cache().lend(key, downloader.address);
    let bytes = bytes.ok_or(ErrorKind::ResourceBusy)?;
    Ok(Content::memory(bytes).tagged_as_made_from(version))
}

async fn convert_in_turn(downloader: Downloader<'_>, gzip: OpenFile) -> io::Result<()> {
    let Downloader { parts, address } = downloader;
    let key = Key::Sd0Of(gzip.version);
    let turn = parts.conversions.wait_for_turn(address).await;
    let turn = turn.ok_or(ErrorKind::ResourceBusy)?;
    // Whoever had the turn before may have converted it.
    if parts.conversions.cache().contains(key) {
        return Ok(());
    }
    if !parts
        .conversions
        .cache()
        .has_room(gzip.version.size, address)
    {
        return Err(ErrorKind::ResourceBusy.into());
    }

    // The thread keeps the turn and the result even if the client hangs up.
    let parts = Arc::clone(parts);
    let converted = web::block(move || {
        let _turn = turn;
        let bytes = repack_as_sd0(gzip.file)?;
        tracing::debug!("Converted a stored file to sd0");
        parts.conversions.cache().insert(key, bytes, None);
        Ok(())
    });
    converted.await.map_err(io::Error::other)?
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
