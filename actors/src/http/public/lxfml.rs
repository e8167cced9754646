//! A model's LXFML as a download. It comes from the row, inflated and otherwise byte for byte,
//! since worlds work its checksum out for themselves.

use std::time::{Duration, Instant};

use actix_web::web;
use tokio::time::sleep_until;
use ugc_core::formats::checksum::Checksum;
use ugc_core::formats::lxfml::starts_as_xml;
use ugc_core::formats::{deflate, source, text};

use super::downloads::{Downloader, Found};
use super::packed_cache::{GzippedLxfml, Key, Packed, PackedLxfml};
use super::routes::Wrapping;
use crate::http::content::Content;
use crate::item::Item;
use crate::poller::ReadSource;

const READ_TIMEOUT: Duration = Duration::from_secs(3);
/// Each turn lasts at least this long, which bounds the queries that a flood can cause.
const SHORTEST_TURN: Duration = Duration::from_millis(10);
/// A smaller blob is read at each request, to see whether it has changed. A larger one is read
/// again only after this long.
const LARGE_BLOB_BYTES: u64 = 256 << 10;
const LARGE_BLOB_TRUST: Duration = Duration::from_secs(10);

pub(super) async fn from_row(downloader: Downloader<'_>, model: Item, wrapping: Wrapping) -> Found {
    let Some(packed) = find_packed(downloader, model).await else {
        return Found::NotYet;
    };
    match packed.and_then(|download| wrap(download, wrapping)) {
        Some(content) => Found::Content(content),
        None => Found::Absent,
    }
}

/// `None` if nothing is known for now, and `Some(None)` if there is no row or it holds no XML.
type Answer = Option<Option<GzippedLxfml>>;

async fn find_packed(downloader: Downloader<'_>, model: Item) -> Answer {
    if let Some(trusted) = cached(downloader, model).filter(is_trusted) {
        return Some(trusted.download);
    }
    let conversions = &downloader.parts.conversions;
    let turn = conversions.wait_for_turn(downloader.address).await?;
    let earliest_end = Instant::now() + SHORTEST_TURN;
    // Whoever had the turn before may have read it.
    if let Some(trusted) = cached(downloader, model).filter(is_trusted) {
        return Some(trusted.download);
    }
    let answer = read_and_pack(downloader, model).await;
    // The answer does not wait for the rest of the turn.
    actix::spawn(async move {
        sleep_until(earliest_end.into()).await;
        drop(turn);
    });
    answer
}

fn is_trusted(packed: &PackedLxfml) -> bool {
    packed.source.size > LARGE_BLOB_BYTES && packed.read_at.elapsed() < LARGE_BLOB_TRUST
}

fn cached(downloader: Downloader<'_>, model: Item) -> Option<PackedLxfml> {
    let mut cache = downloader.parts.conversions.cache();
    match cache.get(&key_of(model))? {
        Packed::Lxfml(packed) if packed.limit == limit(downloader) => Some(packed.clone()),
        _ => None,
    }
}

fn key_of(model: Item) -> Key {
    Key::Lxfml { model_id: model.id }
}

fn limit(downloader: Downloader<'_>) -> usize {
    let settings = downloader.parts.settings.current();
    settings.make.limits.max_lxfml_bytes()
}

async fn read_and_pack(downloader: Downloader<'_>, model: Item) -> Answer {
    let Downloader { parts, address } = downloader;
    let request = ReadSource {
        item: model,
        time_limit: READ_TIMEOUT,
    };
    let Some(blob) = parts.read_source.send(request).await.ok()?.ok()? else {
        return Some(None);
    };
    let read_at = Instant::now();
    let (source, blob) = web::block(|| (Checksum::of(&blob), blob)).await.ok()?;

    let limit = limit(downloader);
    if let Some(Packed::Lxfml(packed)) = parts.conversions.cache().get(&key_of(model))
        && packed.source == source
        && packed.limit == limit
    {
        packed.read_at = read_at;
        return Some(packed.download.clone());
    }
    if !parts.conversions.cache().has_room(source.size, address) {
        return None;
    }
    let download = web::block(move || pack(&blob, limit)).await.ok()?;
    tracing::debug!("Packed the LXFML of {model}");
    let packed = Packed::Lxfml(PackedLxfml {
        source,
        read_at,
        limit,
        download: download.clone(),
    });
    let mut cache = parts.conversions.cache();
    cache.insert(key_of(model), packed, address);
    Some(download)
}

/// `None` if the blob holds no XML.
fn pack(blob: &[u8], max_bytes: usize) -> Option<GzippedLxfml> {
    let lxfml = source::unwrap(blob, max_bytes).ok()?;
    if !starts_as_xml(&text::decode(&lxfml)) {
        return None;
    }
    let gzipped = deflate::gzip_now(&lxfml);
    Some(GzippedLxfml {
        gzip: gzipped.bytes.into(),
        chunks: gzipped.chunks.into(),
        checksum: Checksum::of(&lxfml),
    })
}

fn wrap(download: GzippedLxfml, wrapping: Wrapping) -> Option<Content> {
    let content = match wrapping {
        Wrapping::Gzip => Content::memory(download.gzip),
        Wrapping::Checksum => Content::memory(download.checksum.to_xml()),
        Wrapping::Sd0 => Content::memory(download.gzip).into_sd0(&download.chunks)?,
    };
    Some(content.tagged_with(download.checksum.md5))
}
