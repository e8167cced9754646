//! Deflating a file once for every use of it.
//!
//! The content is deflated in pieces that refer to nothing outside themselves and end on a byte boundary. Pieces can
//! so be made on several threads, joined into one gzip member, regrouped into sd0 chunks without inflating them, and
//! shared between two files that have long runs in common.

use std::ops::Range;

use flate2::bufread::GzDecoder;
use flate2::{Compress, Compression, Crc, FlushCompress};
use serde::{Deserialize, Serialize};

use super::bytes::Put;
use super::rope::Rope;
use super::{Malformed, sd0};
use crate::supervisor::{self, Cancelled, Supervisor};

/// No name and no time, so that the bytes repeat.
const GZIP_HEADER: [u8; 10] = [0x1F, 0x8B, 8, 0, 0, 0, 0, 0, 0, 255];
const ZLIB_HEADER: [u8; 2] = [0x78, 0x9C];
/// An empty final block, which closes a run of pieces.
const LAST_BLOCK: [u8; 2] = [3, 0];
const GZIP_TRAILER_BYTES: usize = LAST_BLOCK.len() + 8;
const LEVEL: u32 = 2;

/// Where one sd0 chunk lies in a gzip file of ours: its deflated length, and the Adler-32 of its content.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Chunk(pub u32, pub u32);

pub struct Gzipped {
    pub bytes: Vec<u8>,
    pub chunks: Vec<Chunk>,
    /// Each piece's start in the content and in `bytes`, then both ends.
    pieces: Vec<(usize, usize)>,
}

/// Deflates `content`, beginning and ending a piece at each end of the `shareable` ranges.
pub fn gzip(
    content: &Rope,
    shareable: &[Range<usize>],
    supervisor: &dyn Supervisor,
) -> Result<Gzipped, Cancelled> {
    let size = content.size();
    let mut cuts: Vec<usize> = (0..size).step_by(sd0::CHUNK).chain([size]).collect();
    cuts.extend(shareable.iter().flat_map(|range| [range.start, range.end]));
    cuts.sort_unstable();
    cuts.dedup();
    let deflated = supervisor::map(supervisor, cuts.len() - 1, |index| {
        deflate(&content.slice(cuts[index]..cuts[index + 1]))
    })?;
    let mut chunks = supervisor::map(supervisor, size.div_ceil(sd0::CHUNK), |index| {
        Chunk(
            0,
            simd_adler32::adler32(
                &&*content.slice(index * sd0::CHUNK..size.min((index + 1) * sd0::CHUNK)),
            ),
        )
    })?;

    let mut bytes = start_gzip(deflated.iter().map(Vec::len).sum());
    let mut pieces = Vec::with_capacity(cuts.len());
    for (&start, piece) in cuts.iter().zip(deflated) {
        pieces.push((start, bytes.len()));
        chunks[start / sd0::CHUNK].0 += piece.len() as u32;
        bytes.extend_from_slice(&piece);
    }
    pieces.push((size, bytes.len()));
    Ok(Gzipped {
        bytes: finish_gzip(bytes, content),
        chunks,
        pieces,
    })
}

/// Deflates `content`, taking each range in `own` from `twin`, whose content is the same in the matching range of
/// `theirs`. Those were given to [`gzip`] as shareable; both lists ascend.
pub fn gzip_sharing(
    content: &Rope,
    own: &[Range<usize>],
    twin: &Gzipped,
    theirs: &[Range<usize>],
    supervisor: &dyn Supervisor,
) -> Result<Vec<u8>, Cancelled> {
    let offset_in_twin =
        |cut: usize| twin.pieces[twin.pieces.partition_point(|(start, _)| *start < cut)].1;
    // Each step is a range to deflate, or bytes that the twin has deflated already.
    let (mut steps, mut done) = (Vec::new(), 0);
    let end = content.size()..content.size();
    for (own, theirs) in own
        .iter()
        .zip(theirs.iter().map(Some))
        .chain([(&end, None)])
    {
        steps.extend(
            (done..own.start)
                .step_by(sd0::CHUNK)
                .map(|start| (start..own.start.min(start + sd0::CHUNK), &[][..])),
        );
        steps.extend(theirs.map(|range| {
            (
                0..0,
                &twin.bytes[offset_in_twin(range.start)..offset_in_twin(range.end)],
            )
        }));
        done = own.end;
    }
    let deflated = supervisor::map(supervisor, steps.len(), |index| {
        deflate(&content.slice(steps[index].0.clone()))
    })?;
    let parts = || {
        deflated
            .iter()
            .zip(&steps)
            .flat_map(|(fresh, (_, shared))| [&fresh[..], shared])
    };
    let mut bytes = start_gzip(parts().map(<[u8]>::len).sum());
    parts().for_each(|part| bytes.extend_from_slice(part));
    Ok(finish_gzip(bytes, content))
}

/// [`gzip`] on this thread, without pauses.
pub fn gzip_now(content: &[u8]) -> Gzipped {
    gzip(&Rope::of(content), &[], &supervisor::Threads::new(1)).expect("plain threads never cancel")
}

fn deflate(piece: &[u8]) -> Vec<u8> {
    if piece.is_empty() {
        return Vec::new();
    }
    // zlib's bound for any input and level is an eighth more; with that room one call does it all.
    let mut deflated = Vec::with_capacity(piece.len() + piece.len() / 7 + 128);
    let mut compressor = Compress::new(Compression::new(LEVEL), false);
    compressor
        .compress_vec(piece, &mut deflated, FlushCompress::Sync)
        .expect("deflating memory cannot fail");
    assert!(compressor.total_in() == piece.len() as u64 && deflated.len() < deflated.capacity());
    deflated.as_slice().to_vec()
}

fn start_gzip(deflated_bytes: usize) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(GZIP_HEADER.len() + deflated_bytes + GZIP_TRAILER_BYTES);
    bytes.extend(GZIP_HEADER);
    bytes
}

fn finish_gzip(mut bytes: Vec<u8>, content: &Rope) -> Vec<u8> {
    let mut crc = Crc::new();
    content
        .blocks(usize::MAX)
        .for_each(|block| crc.update(block));
    bytes
        .put(LAST_BLOCK)
        .put([crc.sum(), content.size() as u32]);
    bytes
}

/// A run of an sd0 stream: bytes of its own, then a range of the gzip file.
pub type Splice = (Vec<u8>, Range<u64>);

/// How to read a gzip file of ours as sd0, or `None` if `chunks` are not those of a file of `gzip_bytes`.
pub fn sd0_splices(chunks: &[Chunk], gzip_bytes: u64) -> Option<Vec<Splice>> {
    let (mut splices, mut own, mut offset) =
        (Vec::new(), sd0::HEADER.to_vec(), GZIP_HEADER.len() as u64);
    for &Chunk(length, adler) in chunks {
        own.put(length.checked_add((ZLIB_HEADER.len() + LAST_BLOCK.len() + 4) as u32)?)
            .put(ZLIB_HEADER);
        splices.push((own, offset..offset + u64::from(length)));
        offset += u64::from(length);
        own = [&LAST_BLOCK[..], &adler.to_be_bytes()].concat();
    }
    splices.push((own, offset..offset));
    (offset + GZIP_TRAILER_BYTES as u64 == gzip_bytes).then_some(splices)
}

/// The content of any gzip file, if it is at most `limit` bytes.
pub fn gunzip(bytes: &[u8], limit: usize) -> Result<Vec<u8>, Malformed> {
    let mut content = Vec::new();
    sd0::read_limited(GzDecoder::new(bytes), "the gzip file", &mut content, limit)?;
    Ok(content)
}
