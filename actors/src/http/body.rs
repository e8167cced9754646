//! Sending a range of some content, a block at a time.
//!
//! Files are read on the HTTP thread. They are nearly always in the page cache, where handing the
//! read to another thread costs more than the read. An open file stays whole even if its folder is
//! swapped or evicted.

use std::fs::File;
use std::io::{self, ErrorKind, Read, Seek, SeekFrom};
use std::ops::Range;
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use actix_web::body::{BodySize, MessageBody};
use actix_web::web::Bytes;
use ugc_core::formats::deflate::Splice;

use super::decoding::DecodedFile;

/// This is also what a slow connection holds in memory.
pub const BLOCK_BYTES: u64 = 64 << 10;

pub struct Body {
    source: Source,
    size: u64,
    unsent: Range<u64>,
}

impl Body {
    pub fn new(source: Source, range: Range<u64>) -> Self {
        Self {
            source,
            size: range.end - range.start,
            unsent: range,
        }
    }

    /// For the answer to HEAD.
    pub fn keep_only_size(&mut self) {
        self.unsent = 0..0;
    }
}

impl MessageBody for Body {
    type Error = io::Error;

    fn size(&self) -> BodySize {
        BodySize::Sized(self.size)
    }

    fn poll_next(
        mut self: Pin<&mut Self>,
        context: &mut Context,
    ) -> Poll<Option<io::Result<Bytes>>> {
        if self.unsent.is_empty() {
            return Poll::Ready(None);
        }
        let offset = self.unsent.start;
        let length = (self.unsent.end - offset).min(BLOCK_BYTES);
        let block = ready!(self.source.poll_read(context, offset, length))?;
        self.unsent.start += block.len() as u64;
        Poll::Ready(Some(Ok(block)))
    }
}

pub enum Source {
    Memory(Bytes),
    File(PlainFile),
    Spliced(SplicedFile),
    Decoded(DecodedFile),
}

impl Source {
    pub fn file(file: File) -> Self {
        Self::File(PlainFile { file, position: 0 })
    }

    /// Returns the source and its length.
    pub fn spliced(file: Self, splices: Vec<Splice>) -> (Self, u64) {
        let mut pieces = Vec::new();
        let mut length = 0;
        for (own_bytes, file_range) in splices {
            let own_length = own_bytes.len() as u64;
            pieces.push(Piece {
                range: length..length + own_length,
                origin: Origin::Memory(own_bytes.into()),
            });
            length += own_length;

            let copied_length = file_range.end - file_range.start;
            pieces.push(Piece {
                range: length..length + copied_length,
                origin: Origin::FileFrom(file_range.start),
            });
            length += copied_length;
        }
        let file = Box::new(file);
        (Self::Spliced(SplicedFile { file, pieces }), length)
    }

    /// At least one and at most `length` bytes from `offset`, which never goes back.
    fn poll_read(
        &mut self,
        context: &mut Context,
        offset: u64,
        length: u64,
    ) -> Poll<io::Result<Bytes>> {
        match self {
            Self::Memory(bytes) => Poll::Ready(Ok(slice(bytes, offset, length))),
            Self::File(file) => Poll::Ready(file.read(offset, length)),
            Self::Spliced(file) => file.poll_read(context, offset, length),
            Self::Decoded(file) => file.poll_read(context, offset, length),
        }
    }
}

pub struct PlainFile {
    file: File,
    /// Known, so that reading on from it takes no system call for a seek.
    position: u64,
}

impl PlainFile {
    fn read(&mut self, offset: u64, length: u64) -> io::Result<Bytes> {
        if self.position != offset {
            self.file.seek(SeekFrom::Start(offset))?;
        }
        let block = read_block(&mut self.file, length)?;
        self.position = offset + block.len() as u64;
        Ok(block)
    }
}

/// Parts of a file with other bytes between them.
pub struct SplicedFile {
    file: Box<Source>,
    /// In order, and without gaps.
    pieces: Vec<Piece>,
}

struct Piece {
    /// Its place in the content.
    range: Range<u64>,
    origin: Origin,
}

enum Origin {
    Memory(Bytes),
    /// From this offset in the file.
    FileFrom(u64),
}

impl SplicedFile {
    fn poll_read(
        &mut self,
        context: &mut Context,
        offset: u64,
        length: u64,
    ) -> Poll<io::Result<Bytes>> {
        let index = self
            .pieces
            .partition_point(|piece| piece.range.end <= offset);
        let piece = self.pieces.get(index).ok_or(ErrorKind::UnexpectedEof)?;
        let offset_in_piece = offset - piece.range.start;
        let length = length.min(piece.range.end - offset);
        match &piece.origin {
            Origin::Memory(bytes) => Poll::Ready(Ok(slice(bytes, offset_in_piece, length))),
            Origin::FileFrom(start) => {
                self.file
                    .poll_read(context, start + offset_in_piece, length)
            }
        }
    }
}

fn slice(bytes: &Bytes, offset: u64, length: u64) -> Bytes {
    bytes.slice(offset as usize..(offset + length) as usize)
}

fn read_block(reader: impl Read, length: u64) -> io::Result<Bytes> {
    let mut block = Vec::with_capacity(length as usize);
    if reader.take(length).read_to_end(&mut block)? == 0 {
        return Err(ErrorKind::UnexpectedEof.into());
    }
    Ok(block.into())
}
