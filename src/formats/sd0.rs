//! sd0, the game's container of zlib chunks.

use std::io::Read;

use flate2::Compression;
use flate2::bufread::{ZlibDecoder, ZlibEncoder};

use super::bytes::{Put, Reader};
use super::{Malformed, malformed};

pub const HEADER: &[u8; 5] = b"sd0\x01\xff";
/// The most that one chunk inflates to.
pub const CHUNK: usize = 262_144;

pub fn write(content: &[u8]) -> Vec<u8> {
    let mut stream = HEADER.to_vec();
    for chunk in content.chunks(CHUNK) {
        let mut packed = Vec::new();
        ZlibEncoder::new(chunk, Compression::new(4))
            .read_to_end(&mut packed)
            .expect("reading memory cannot fail");
        stream.put_counted(&packed);
    }
    stream
}

/// The content, which may be at most `limit` bytes.
pub fn read(stream: &[u8], limit: usize) -> Result<Vec<u8>, Malformed> {
    let Some(chunks) = stream.strip_prefix(HEADER) else {
        malformed!("the sd0 header is damaged")
    };
    let (mut reader, mut content, mut index) = (Reader::new(chunks), Vec::new(), 0);
    while reader.left() > 0 {
        index += 1;
        // Some writers pad their buffer; no chunk is empty, so zeros can only be that.
        if chunks[reader.position()..].iter().all(|&byte| byte == 0) {
            break;
        }
        let Ok(declared) = reader.count() else {
            malformed!(
                "the sd0 stream is cut inside the size of chunk {index}; it was cut short when saved"
            )
        };
        let left = reader.left();
        let Ok(chunk) = reader.bytes(declared) else {
            malformed!(
                "sd0 chunk {index} declares {declared} bytes but {left} remain; it was cut short when saved"
            )
        };
        read_limited(
            ZlibDecoder::new(chunk),
            &format!("sd0 chunk {index}"),
            &mut content,
            limit,
        )?;
    }
    Ok(content)
}

/// Appends all that `decoder` gives, unless `content` would pass `limit` bytes.
pub(super) fn read_limited(
    decoder: impl Read,
    what: &str,
    content: &mut Vec<u8>,
    limit: usize,
) -> Result<(), Malformed> {
    let room = limit.saturating_sub(content.len()) as u64;
    match decoder.take(room.saturating_add(1)).read_to_end(content) {
        Err(error) => {
            malformed!("{what} does not inflate ({error}); it is damaged or was cut short")
        }
        Ok(_) if content.len() > limit => {
            malformed!("it inflates to more than the limit of {} MiB", limit >> 20)
        }
        Ok(_) => Ok(()),
    }
}
