//! The wrappings that a model's LXFML comes in: sd0, bare zlib, an `.lxf` zip, or none.

use std::borrow::Cow;
use std::io::Cursor;

use flate2::bufread::ZlibDecoder;
use zip::ZipArchive;

use super::inflate::{self, InflateError};
use super::{Malformed, malformed, sd0};

/// The LXFML inside `blob`, byte for byte, if it is at most `limit` bytes.
pub fn unwrap(blob: &[u8], limit: usize) -> Result<Cow<'_, [u8]>, Malformed> {
    let limit_in_mib = limit >> 20;
    let inflated = if blob.starts_with(b"sd0") {
        sd0::inflate_chunks(blob, limit)
    } else if blob.starts_with(b"PK") {
        unzip(blob, limit)
    } else if has_zlib_header(blob) {
        inflate::read(ZlibDecoder::new(blob), "the zlib stream", limit)
    } else if blob.len() > limit {
        malformed!("the LXFML is larger than max_lxfml_mb ({limit_in_mib})")
    } else {
        return Ok(Cow::Borrowed(blob));
    };
    match inflated {
        Ok(content) => Ok(Cow::Owned(content)),
        Err(InflateError::Damaged(error)) => Err(error),
        Err(InflateError::TooLarge { .. }) => {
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

fn unzip(blob: &[u8], limit: usize) -> Result<Vec<u8>, InflateError> {
    let damaged = |error| Malformed(format!("the .lxf zip is damaged: {error}"));
    let mut archive = ZipArchive::new(Cursor::new(blob)).map_err(damaged)?;
    let index = archive
        .file_names()
        .position(|name| name.is_ok_and(|name| is_model(&name)));
    let Some(index) = index else {
        malformed!("the zip holds no .lxfml file, so it is not an .lxf model")
    };
    let entry = archive.by_index(index).map_err(damaged)?;
    inflate::read(entry, "the .lxf zip", limit)
}

/// macOS adds a file of the same name, which holds only attributes, under `__MACOSX`.
fn is_model(name: &str) -> bool {
    name.to_ascii_lowercase().ends_with(".lxfml") && !name.starts_with("__MACOSX")
}
