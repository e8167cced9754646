//! Deflating a file once for every use of it.
//!
//! The content is deflated in pieces that refer to nothing outside themselves and end on a byte
//! boundary. Pieces can so be made on several threads, joined into one gzip member, regrouped into
//! sd0 chunks without inflating them, and shared between two files that have long runs in common.

use std::borrow::Cow;
use std::ops::Range;

use flate2::Crc;
use flate2::bufread::GzDecoder;
use serde::{Deserialize, Serialize};

use super::bytes::Put;
use super::deflate_piece::deflate;
use super::rope::Rope;
use super::{Malformed, inflate, sd0};
use crate::supervisor::{self, Cancelled, Supervisor, Threads};

/// No name and no time, so that the bytes repeat.
const GZIP_HEADER: [u8; 10] = [0x1F, 0x8B, 8, 0, 0, 0, 0, 0, 0, 255];
const ZLIB_HEADER: [u8; 2] = [0x78, 0x9C];
/// An empty final block, which closes a run of pieces.
const LAST_BLOCK: [u8; 2] = [3, 0];
/// The last block, and then the content's CRC-32 and size.
const GZIP_TRAILER_BYTES: usize = LAST_BLOCK.len() + 2 * size_of::<u32>();
/// What a zlib stream adds to its pieces: the header, the last block and the content's Adler-32.
const ZLIB_FRAME_BYTES: usize = ZLIB_HEADER.len() + LAST_BLOCK.len() + size_of::<u32>();

/// Where one sd0 chunk lies in a gzip file of ours: its deflated length, and the Adler-32 of its
/// content. Stored files hold it as this pair.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Chunk(pub u32, pub u32);

pub struct Gzipped {
    pub bytes: Vec<u8>,
    pub chunks: Vec<Chunk>,
    /// The start of each piece, and then the end of the last.
    cuts: Vec<Cut>,
}

/// A boundary between pieces.
struct Cut {
    in_content: usize,
    in_gzip: usize,
}

impl Gzipped {
    /// The deflated pieces of a range that was given to [`gzip`] as shareable.
    fn pieces_of(&self, range: &Range<usize>) -> &[u8] {
        &self.bytes[self.offset_of(range.start)..self.offset_of(range.end)]
    }

    fn offset_of(&self, in_content: usize) -> usize {
        let index = self.cuts.partition_point(|cut| cut.in_content < in_content);
        self.cuts[index].in_gzip
    }
}

/// Deflates `content`, beginning and ending a piece at each end of the `shareable` ranges.
pub fn gzip(
    content: &Rope,
    shareable: &[Range<usize>],
    supervisor: &dyn Supervisor,
) -> Result<Gzipped, Cancelled> {
    let size = content.size();
    let chunk_ranges: Vec<_> = split_into_chunks(0..size).collect();
    let mut boundaries = vec![size];
    for range in chunk_ranges.iter().chain(shareable) {
        boundaries.extend([range.start, range.end]);
    }
    boundaries.sort_unstable();
    boundaries.dedup();

    let pieces = supervisor::map(supervisor, boundaries.len() - 1, |index| {
        deflate(&content.slice(boundaries[index]..boundaries[index + 1]))
    })?;
    let mut chunks = supervisor::map_items(supervisor, chunk_ranges, |range| {
        let adler = simd_adler32::adler32(&&*content.slice(range));
        Chunk(0, adler)
    })?;

    let mut bytes = start_gzip(pieces.iter().map(Vec::len).sum());
    let mut cuts = Vec::with_capacity(boundaries.len());
    for (&start, piece) in boundaries.iter().zip(pieces) {
        cuts.push(Cut {
            in_content: start,
            in_gzip: bytes.len(),
        });
        let Chunk(deflated_length, _) = &mut chunks[start / sd0::CHUNK];
        *deflated_length += piece.len() as u32;
        bytes.extend_from_slice(&piece);
        supervisor.checkpoint()?;
    }
    cuts.push(Cut {
        in_content: size,
        in_gzip: bytes.len(),
    });
    finish_gzip(&mut bytes, content, supervisor)?;
    Ok(Gzipped {
        bytes,
        chunks,
        cuts,
    })
}

/// Where the deflated bytes for a part of a file come from.
enum Source<'a> {
    Content(Range<usize>),
    Twin(&'a [u8]),
}

/// Deflates `content`, taking each range in `own` from `twin`, whose content is the same in the
/// matching range of `theirs`. Those were given to [`gzip`] as shareable; both lists ascend.
pub fn gzip_sharing(
    content: &Rope,
    own: &[Range<usize>],
    twin: &Gzipped,
    theirs: &[Range<usize>],
    supervisor: &dyn Supervisor,
) -> Result<Vec<u8>, Cancelled> {
    let mut sources = Vec::new();
    let mut covered = 0;
    for (own, theirs) in own.iter().zip(theirs) {
        sources.extend(split_into_chunks(covered..own.start).map(Source::Content));
        sources.push(Source::Twin(twin.pieces_of(theirs)));
        covered = own.end;
    }
    sources.extend(split_into_chunks(covered..content.size()).map(Source::Content));

    let pieces = supervisor::map_items(supervisor, sources, |source| match source {
        Source::Content(range) => Cow::Owned(deflate(&content.slice(range))),
        Source::Twin(deflated) => Cow::Borrowed(deflated),
    })?;
    let mut bytes = start_gzip(pieces.iter().map(|piece| piece.len()).sum());
    for piece in pieces {
        bytes.extend_from_slice(&piece);
        supervisor.checkpoint()?;
    }
    finish_gzip(&mut bytes, content, supervisor)?;
    Ok(bytes)
}

/// [`gzip`] on this thread, without pauses.
pub fn gzip_now(content: &[u8]) -> Gzipped {
    gzip(&Rope::of(content), &[], &Threads::new(1)).expect("plain threads never cancel")
}

fn split_into_chunks(range: Range<usize>) -> impl Iterator<Item = Range<usize>> {
    let end = range.end;
    let starts = range.step_by(sd0::CHUNK);
    starts.map(move |start| start..end.min(start + sd0::CHUNK))
}

fn start_gzip(deflated_bytes: usize) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(GZIP_HEADER.len() + deflated_bytes + GZIP_TRAILER_BYTES);
    bytes.extend(GZIP_HEADER);
    bytes
}

fn finish_gzip(
    bytes: &mut Vec<u8>,
    content: &Rope,
    supervisor: &dyn Supervisor,
) -> Result<(), Cancelled> {
    let mut crc = Crc::new();
    for block in content.blocks(sd0::CHUNK) {
        supervisor.checkpoint()?;
        crc.update(block);
    }
    bytes.put(LAST_BLOCK);
    bytes.put(crc.sum());
    bytes.put(content.size() as u32);
    Ok(())
}

/// A run of an sd0 stream: bytes of its own, then a range of the gzip file.
pub type Splice = (Vec<u8>, Range<u64>);

/// How to read a gzip file of ours as sd0, or `None` if `chunks` are not those of a file of
/// `gzip_bytes`.
pub fn sd0_splices(chunks: &[Chunk], gzip_bytes: u64) -> Option<Vec<Splice>> {
    let mut splices = Vec::new();
    let mut own_bytes = sd0::HEADER.to_vec();
    let mut offset = GZIP_HEADER.len() as u64;
    for &Chunk(deflated_length, adler) in chunks {
        let chunk_size = deflated_length.checked_add(ZLIB_FRAME_BYTES as u32)?;
        own_bytes.put(chunk_size);
        own_bytes.put(ZLIB_HEADER);
        let end = offset + u64::from(deflated_length);
        splices.push((own_bytes, offset..end));
        offset = end;
        own_bytes = LAST_BLOCK.to_vec();
        own_bytes.put(adler.to_be_bytes());
    }
    if offset + GZIP_TRAILER_BYTES as u64 != gzip_bytes {
        return None;
    }
    splices.push((own_bytes, offset..offset));
    Some(splices)
}

/// The content of any gzip file, if it is at most `limit` bytes.
pub fn gunzip(bytes: &[u8], limit: usize) -> Result<Vec<u8>, Malformed> {
    Ok(inflate::read(
        GzDecoder::new(bytes),
        "the gzip file",
        limit,
    )?)
}
