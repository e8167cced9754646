//! A model's LXFML as a download. It comes from the row, inflated and otherwise byte for byte,
//! since worlds work its checksum out for themselves.

use std::sync::Arc;
use std::time::{Duration, Instant};

use actix_web::web;
use tokio::sync::oneshot;
use tokio::time::sleep_until;
use ugc_core::formats::checksum::Checksum;
use ugc_core::formats::lxfml::starts_as_xml;
use ugc_core::formats::{deflate, source, text};

use super::downloads::{Downloader, Downloads, Found};
use super::packed_cache::{Key, LxfmlFacts};
use super::routes::Wrapping;
use crate::http::content::Content;
use crate::item::Item;
use crate::messages::ClientAddress;
use crate::poller::ReadSource;

const READ_TIMEOUT: Duration = Duration::from_secs(3);
/// Each turn lasts at least this long, which bounds the queries that a flood can cause.
const SHORTEST_TURN: Duration = Duration::from_millis(10);
/// A smaller blob is read at each request, to see whether it has changed. A larger one is read
/// again only after this long.
const LARGE_BLOB_BYTES: u64 = 256 << 10;
const LARGE_BLOB_TRUST: Duration = Duration::from_secs(10);

/// What came of reading a row into the cache.
enum Refreshed {
    Cached,
    NoRow,
}

pub(super) async fn from_row(downloader: Downloader<'_>, model: Item, wrapping: Wrapping) -> Found {
    let is_cached = is_trusted(downloader.parts, model);
    find(downloader, model, wrapping, is_cached, SHORTEST_TURN).await
}

/// For a mirror, which has a key and so is not slowed. The row is not read if it has been since that
/// time.
pub(super) async fn for_mirror(
    downloader: Downloader<'_>,
    model: Item,
    wrapping: Wrapping,
    since: Instant,
) -> Found {
    let is_cached = {
        let mut cache = downloader.parts.conversions.cache();
        let facts = cache.lxfml_facts(key_of(model));
        facts.is_some_and(|facts| facts.read_at >= since)
    };
    find(downloader, model, wrapping, is_cached, Duration::ZERO).await
}

async fn find(
    downloader: Downloader<'_>,
    model: Item,
    wrapping: Wrapping,
    is_cached: bool,
    shortest_turn: Duration,
) -> Found {
    if !is_cached {
        match refresh_in_turn(downloader, model, shortest_turn).await {
            Some(Refreshed::Cached) => {}
            Some(Refreshed::NoRow) => return Found::Absent,
            None => return Found::NotYet,
        }
    }
    from_cache(downloader, model, wrapping).unwrap_or(Found::NotYet)
}

fn key_of(model: Item) -> Key {
    Key::Lxfml { model_id: model.id }
}

fn limit(parts: &Downloads) -> usize {
    parts.settings.current().make.limits.max_lxfml_bytes()
}

fn is_trusted(parts: &Downloads, model: Item) -> bool {
    let mut cache = parts.conversions.cache();
    cache.lxfml_facts(key_of(model)).is_some_and(|facts| {
        facts.source.size > LARGE_BLOB_BYTES && facts.read_at.elapsed() < LARGE_BLOB_TRUST
    })
}

fn from_cache(downloader: Downloader, model: Item, wrapping: Wrapping) -> Option<Found> {
    let mut cache = downloader.parts.conversions.cache();
    let facts = cache.lxfml_facts(key_of(model))?.clone();
    let Some(checksum) = facts.checksum else {
        return Some(Found::Absent);
    };
    let mut gzip = || cache.lend(key_of(model), downloader.address);
    let content = match wrapping {
        Wrapping::Checksum => Content::memory(checksum.to_xml()),
        Wrapping::Gzip => Content::memory(gzip()?),
        Wrapping::Sd0 => Content::memory(gzip()?).into_sd0(&facts.chunks)?,
    };
    Some(Found::Content(content.tagged_with(checksum.md5)))
}

/// `None` if nothing is known for now.
async fn refresh_in_turn(
    downloader: Downloader<'_>,
    model: Item,
    shortest_turn: Duration,
) -> Option<Refreshed> {
    let Downloader { parts, address } = downloader;
    let turn = parts.conversions.wait_for_turn(address).await?;
    // Whoever had the turn before may have read it.
    if is_trusted(parts, model) {
        return Some(Refreshed::Cached);
    }
    let parts = Arc::clone(parts);
    let (answer, answered) = oneshot::channel();
    // A task of its own, which keeps the turn and the result even if the client hangs up.
    actix::spawn(async move {
        let earliest_end = Instant::now() + shortest_turn;
        let _ = answer.send(refresh(&parts, model, address).await);
        if Instant::now() < earliest_end {
            sleep_until(earliest_end.into()).await;
        }
        drop(turn);
    });
    answered.await.ok()?
}

async fn refresh(parts: &Downloads, model: Item, address: ClientAddress) -> Option<Refreshed> {
    let request = ReadSource {
        item: model,
        time_limit: READ_TIMEOUT,
    };
    let Some(blob) = parts.read_source.send(request).await.ok()?.ok()? else {
        return Some(Refreshed::NoRow);
    };
    let read_at = Instant::now();
    let (source, blob) = web::block(|| (Checksum::of(&blob), blob)).await.ok()?;

    let limit = limit(parts);
    if let Some(facts) = parts.conversions.cache().lxfml_facts(key_of(model))
        && facts.source == source
        && facts.limit == limit
    {
        facts.read_at = read_at;
        return Some(Refreshed::Cached);
    }
    if !parts.conversions.cache().has_room(source.size, address) {
        return None;
    }
    let packed = web::block(move || pack(&blob, limit)).await.ok()?;
    tracing::debug!("Packed the LXFML of {model}");
    let packed = packed.unwrap_or_default();
    let facts = LxfmlFacts {
        source,
        read_at,
        limit,
        checksum: packed.checksum,
        chunks: packed.chunks,
    };
    let mut cache = parts.conversions.cache();
    cache.insert(key_of(model), packed.gzip, Some(facts));
    Some(Refreshed::Cached)
}

#[derive(Default)]
struct Packed {
    gzip: Vec<u8>,
    chunks: Vec<deflate::Chunk>,
    checksum: Option<Checksum>,
}

/// `None` if the blob holds no XML.
fn pack(blob: &[u8], max_bytes: usize) -> Option<Packed> {
    let lxfml = source::unwrap(blob, max_bytes).ok()?;
    if !starts_as_xml(&text::decode(&lxfml)) {
        return None;
    }
    let gzipped = deflate::gzip_now(&lxfml);
    Some(Packed {
        gzip: gzipped.bytes,
        chunks: gzipped.chunks,
        checksum: Some(Checksum::of(&lxfml)),
    })
}
