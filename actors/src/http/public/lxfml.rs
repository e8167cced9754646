//! A model's LXFML as a download. It comes from the row, inflated and otherwise byte for byte,
//! since worlds work its checksum out for themselves.

use std::time::Duration;

use actix_web::web;
use tokio::time::{Instant, sleep_until};
use ugc_core::formats::checksum::Checksum;
use ugc_core::formats::lxfml::starts_as_xml;
use ugc_core::formats::{deflate, sd0, source, text};

use super::downloads::{Downloads, Found};
use super::routes::Wrapping;
use crate::http::content::Content;
use crate::item::Item;
use crate::poller::ReadSource;

const READ_TIMEOUT: Duration = Duration::from_secs(3);
/// Each turn lasts at least this long, which bounds the queries that a flood can cause.
const SHORTEST_TURN: Duration = Duration::from_millis(10);

pub(super) async fn from_row(downloads: &Downloads, model: Item, wrapping: Wrapping) -> Found {
    let Some(turn) = downloads.conversions.wait_for_turn().await else {
        return Found::NotYet;
    };
    let earliest_end = Instant::now() + SHORTEST_TURN;
    let found = read_and_wrap(downloads, model, wrapping).await;
    // The answer does not wait for the rest of the turn.
    actix::spawn(async move {
        sleep_until(earliest_end).await;
        drop(turn);
    });
    found
}

async fn read_and_wrap(downloads: &Downloads, model: Item, wrapping: Wrapping) -> Found {
    let request = ReadSource {
        item: model,
        time_limit: READ_TIMEOUT,
    };
    let blob = match downloads.read_source.send(request).await {
        Ok(Ok(Some(blob))) => blob,
        Ok(Ok(None)) => return Found::Absent,
        Ok(Err(_)) | Err(_) => return Found::NotYet,
    };
    let max_bytes = downloads.settings.current().make.limits.max_lxfml_bytes();
    match web::block(move || wrap(&blob, wrapping, max_bytes)).await {
        Ok(Some(content)) => Found::Content(content),
        Ok(None) => Found::Absent,
        Err(_) => Found::NotYet,
    }
}

/// `None` if the blob holds no XML.
fn wrap(blob: &[u8], wrapping: Wrapping, max_bytes: usize) -> Option<Content> {
    let lxfml = source::unwrap(blob, max_bytes).ok()?;
    if !starts_as_xml(&text::decode(&lxfml)) {
        return None;
    }
    let checksum = Checksum::of(&lxfml);
    let body = match wrapping {
        Wrapping::Gzip => deflate::gzip_now(&lxfml).bytes,
        Wrapping::Checksum => checksum.to_xml().into_bytes(),
        Wrapping::Sd0 => sd0::write(&lxfml),
    };
    Some(Content::memory(body).tagged_with(checksum.md5))
}
