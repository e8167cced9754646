//! sd0, the game's container of zlib chunks.

use std::io::Read;

use flate2::Compression;
use flate2::bufread::{ZlibDecoder, ZlibEncoder};

use super::bytes::{Put, Reader};
use super::inflate::{InflateError, Output};
use super::{Malformed, malformed};
use crate::supervisor::Threads;

pub const HEADER: &[u8; 5] = b"sd0\x01\xff";
/// The most that one chunk inflates to.
pub const CHUNK: usize = 262_144;
const COMPRESSION_LEVEL: u32 = 4;

pub fn write(content: &[u8]) -> Vec<u8> {
    let mut stream = HEADER.to_vec();
    for chunk in content.chunks(CHUNK) {
        let mut packed = Vec::new();
        ZlibEncoder::new(chunk, Compression::new(COMPRESSION_LEVEL))
            .read_to_end(&mut packed)
            .expect("reading memory cannot fail");
        stream.put_counted(&packed);
    }
    stream
}

/// The content, which may be at most `limit` bytes.
pub fn read(stream: &[u8], limit: usize) -> Result<Vec<u8>, Malformed> {
    let unsupervised = Threads::new(1);
    let mut output = Output::keeping(0, limit, &unsupervised);
    inflate_chunks(stream, &mut output)?;
    Ok(output.into_content())
}

/// [`read`], for callers that tell a stream that is too large from a damaged one.
pub(super) fn inflate_chunks(stream: &[u8], output: &mut Output) -> Result<(), InflateError> {
    let Some(chunks) = stream.strip_prefix(HEADER) else {
        malformed!("the sd0 header is damaged")
    };
    let mut reader = Reader::new(chunks);
    let mut number = 0;
    // Some writers pad their buffer. No chunk is empty, so zeros to the end can only be that.
    while reader.rest().iter().any(|&byte| byte != 0) {
        number += 1;
        let decoder = ZlibDecoder::new(next_chunk(&mut reader, number)?);
        output.append(decoder, &format!("sd0 chunk {number}"))?;
    }
    Ok(())
}

fn next_chunk<'a>(reader: &mut Reader<'a>, number: usize) -> Result<&'a [u8], Malformed> {
    let Ok(declared) = reader.count() else {
        malformed!(
            "the sd0 stream is cut inside the size of chunk {number}; it was cut short when saved"
        )
    };
    let left = reader.left();
    if declared > left {
        malformed!(
            "sd0 chunk {number} declares {declared} bytes but {left} remain; \
             it was cut short when saved"
        );
    }
    reader.bytes(declared)
}
