//! The wrappings that a model's LXFML comes in: sd0, bare zlib, an `.lxf` zip, or none.

use std::borrow::Cow;
use std::io::Cursor;

use flate2::bufread::ZlibDecoder;
use zip::ZipArchive;

use super::inflate::{InflateError, Output};
use super::{Malformed, malformed, sd0};
use crate::supervisor::{Reservation, Threads};

const SD0_START: &[u8] = b"sd0";
const ZIP_START: &[u8] = b"PK";
/// A zip that is all directory takes up to this many times its size once that is read.
const ZIP_DIRECTORY_GROWTH: usize = 12;

/// The LXFML inside `blob`, byte for byte, if it is at most `limit` bytes.
pub fn unwrap(blob: &[u8], limit: usize) -> Result<Cow<'_, [u8]>, Malformed> {
    if !is_wrapped(blob) {
        return plain(blob, limit);
    }
    let unsupervised = Threads::new(1);
    let mut output = Output::keeping(0, limit, &unsupervised);
    inflate(blob, &mut output)?;
    Ok(Cow::Owned(output.into_content()))
}

/// [`unwrap`] for a job. It inflates twice, the first time only to learn how much to reserve.
pub(super) fn unwrap_reserving<'a>(
    blob: &'a [u8],
    limit: usize,
    reservation: &Reservation,
) -> Result<Cow<'a, [u8]>, Malformed> {
    let mut directory_bytes = 0;
    if blob.starts_with(ZIP_START) {
        directory_bytes = ZIP_DIRECTORY_GROWTH * blob.len();
    }
    reservation.for_step(directory_bytes)?;
    if !is_wrapped(blob) {
        return plain(blob, limit);
    }
    let mut counted = Output::counting(limit, reservation);
    inflate(blob, &mut counted)?;

    reservation.for_step(directory_bytes + counted.size())?;
    let mut output = Output::keeping(counted.size(), limit, reservation);
    inflate(blob, &mut output)?;
    Ok(Cow::Owned(output.into_content()))
}

fn is_wrapped(blob: &[u8]) -> bool {
    blob.starts_with(SD0_START) || blob.starts_with(ZIP_START) || has_zlib_header(blob)
}

fn plain(blob: &[u8], limit: usize) -> Result<Cow<'_, [u8]>, Malformed> {
    if blob.len() > limit {
        malformed!("the LXFML is larger than max_lxfml_mb ({})", limit >> 20);
    }
    Ok(Cow::Borrowed(blob))
}

fn inflate(blob: &[u8], output: &mut Output) -> Result<(), Malformed> {
    let inflated = if blob.starts_with(SD0_START) {
        sd0::inflate_chunks(blob, output)
    } else if blob.starts_with(ZIP_START) {
        unzip(blob, output)
    } else {
        output.append(ZlibDecoder::new(blob), "the zlib stream")
    };
    match inflated {
        Ok(()) => Ok(()),
        Err(InflateError::Damaged(error)) => Err(error),
        Err(InflateError::TooLarge { limit }) => {
            let limit_in_mib = limit >> 20;
            malformed!("the LXFML inflates to more than max_lxfml_mb ({limit_in_mib})")
        }
    }
}

/// RFC 1950: deflate with a window of at most 32 KiB, and a header that divides by 31.
fn has_zlib_header(blob: &[u8]) -> bool {
    let [method, flags, ..] = *blob else {
        return false;
    };
    method & 0x8F == 8 && u16::from_be_bytes([method, flags]).is_multiple_of(31)
}

fn unzip(blob: &[u8], output: &mut Output) -> Result<(), InflateError> {
    let damaged = |error| Malformed(format!("the .lxf zip is damaged: {error}"));
    let mut archive = ZipArchive::new(Cursor::new(blob)).map_err(damaged)?;
    let index = archive
        .file_names()
        .position(|name| name.is_ok_and(|name| is_model(&name)));
    let Some(index) = index else {
        malformed!("the zip holds no .lxfml file, so it is not an .lxf model")
    };
    let entry = archive.by_index(index).map_err(damaged)?;
    output.append(entry, "the .lxf zip")
}

/// macOS adds a file of the same name, which holds only attributes, under `__MACOSX`.
fn is_model(name: &str) -> bool {
    name.to_ascii_lowercase().ends_with(".lxfml") && !name.starts_with("__MACOSX")
}
