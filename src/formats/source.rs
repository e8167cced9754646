//! The wrappings that a model's LXFML comes in: sd0, bare zlib, an `.lxf` zip, or none.

use std::borrow::Cow;
use std::io::Cursor;

use flate2::bufread::ZlibDecoder;

use super::{Malformed, malformed, sd0};

/// The LXFML inside `blob`, byte for byte, if it is at most `limit` bytes.
pub fn unwrap(blob: &[u8], limit: usize) -> Result<Cow<'_, [u8]>, Malformed> {
    let mut content = Vec::new();
    let unwrapped = match blob {
        [b's', b'd', b'0', ..] => sd0::read(blob, limit).map(|inflated| content = inflated),
        [b'P', b'K', ..] => unzip(blob, &mut content, limit),
        // RFC 1950: deflate with a window of at most 32 KiB, and a header that divides by 31.
        [method, flags, ..]
            if method & 0x8F == 8 && u16::from_be_bytes([*method, *flags]) % 31 == 0 =>
        {
            sd0::read_limited(
                ZlibDecoder::new(blob),
                "the zlib stream",
                &mut content,
                limit,
            )
        }
        _ if blob.len() <= limit => return Ok(Cow::Borrowed(blob)),
        _ => malformed!("the LXFML is larger than max_lxfml_mb ({})", limit >> 20),
    };
    match unwrapped {
        Err(Malformed(reason)) if reason.starts_with("it inflates") => {
            malformed!(
                "the LXFML inflates to more than max_lxfml_mb ({})",
                limit >> 20
            )
        }
        other => other.map(|()| Cow::Owned(content)),
    }
}

fn unzip(blob: &[u8], content: &mut Vec<u8>, limit: usize) -> Result<(), Malformed> {
    let unreadable = |error| Malformed(format!("the .lxf zip is damaged: {error}"));
    let mut archive = zip::ZipArchive::new(Cursor::new(blob)).map_err(unreadable)?;
    let is_model =
        |name: &str| name.to_ascii_lowercase().ends_with(".lxfml") && !name.starts_with("__MACOSX");
    let Some(index) = archive
        .file_names()
        .position(|name| name.is_ok_and(|name| is_model(&name)))
    else {
        malformed!("the zip holds no .lxfml file, so it is not an .lxf model")
    };
    sd0::read_limited(
        archive.by_index(index).map_err(unreadable)?,
        "the .lxf zip",
        content,
        limit,
    )
}
