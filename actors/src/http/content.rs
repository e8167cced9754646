//! Sending a body with an ETag, ranges and HEAD, from memory, from a file, or from a file in another form.
//!
//! Files are read on the HTTP thread, a block at a time: they are nearly always in the page cache, where handing the
//! read to another thread costs more than the read. An open file stays whole even if its folder is swapped or evicted.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;
use std::pin::Pin;
use std::task::{Context, Poll};
use std::time::UNIX_EPOCH;

use actix_web::body::{BodySize, MessageBody};
use actix_web::http::header::{self, HeaderName, HeaderValue};
use actix_web::http::{Method, StatusCode};
use actix_web::web::Bytes;
use actix_web::{HttpRequest, HttpResponse};
use flate2::read::GzDecoder;
use ugc_core::formats::deflate::{self, Chunk, Splice};

/// Also what a slow connection holds in memory.
const BLOCK: u64 = 64 << 10;

pub struct Content {
    length: u64,
    etag: Option<String>,
    source: Source,
}

enum Source {
    Memory(Bytes),
    /// With where its cursor stands.
    File(File, u64),
    Spliced(File, VecDeque<Splice>),
    /// With how much it has given.
    Inflated(Box<GzDecoder<File>>, u64),
}

/// The file's size and its tag.
fn identify(file: &File) -> io::Result<(u64, String)> {
    let metadata = file.metadata()?;
    let changed = metadata
        .modified()?
        .duration_since(UNIX_EPOCH)
        .unwrap_or_default();
    Ok((
        metadata.len(),
        format!("\"{:x}.{}\"", changed.as_nanos() as u64, metadata.len()),
    ))
}

impl Content {
    pub fn memory(bytes: impl Into<Bytes>, tag: Option<&str>) -> Self {
        let bytes = bytes.into();
        Self {
            length: bytes.len() as u64,
            etag: tag.map(|tag| format!("\"{tag}\"")),
            source: Source::Memory(bytes),
        }
    }

    pub fn file(file: File) -> io::Result<Self> {
        let (length, etag) = identify(&file)?;
        Ok(Self {
            length,
            etag: Some(etag),
            source: Source::File(file, 0),
        })
    }

    /// What a gzip file holds.
    pub fn inflated(mut file: File) -> io::Result<Self> {
        let mut size = [0; 4];
        file.seek(SeekFrom::End(-4))?;
        file.read_exact(&mut size)?;
        file.rewind()?;
        Ok(Self {
            length: u32::from_le_bytes(size).into(),
            etag: Some(identify(&file)?.1),
            source: Source::Inflated(Box::new(GzDecoder::new(file)), 0),
        })
    }

    /// A gzip file of ours as sd0; `None` if the chunks are not that file's.
    pub fn sd0(file: File, chunks: &[Chunk]) -> io::Result<Option<Self>> {
        let (size, etag) = identify(&file)?;
        Ok(deflate::sd0_splices(chunks, size).map(|splices| Self {
            length: splices
                .iter()
                .map(|(own, range)| own.len() as u64 + range.end - range.start)
                .sum(),
            etag: Some(etag),
            source: Source::Spliced(file, splices.into()),
        }))
    }

    pub fn respond(
        self,
        request: &HttpRequest,
        headers: &[(HeaderName, &'static str)],
    ) -> HttpResponse {
        let header = |name| {
            request
                .headers()
                .get(name)
                .and_then(|value: &HeaderValue| value.to_str().ok())
        };
        let etag = self.etag.as_deref();
        let is_cached = header(header::IF_NONE_MATCH).is_some_and(|tags| {
            tags.split(',')
                .any(|tag| tag.trim() == "*" || Some(tag.trim().trim_start_matches("W/")) == etag)
        });
        let range = header(header::RANGE)
            .filter(|_| header(header::IF_RANGE).is_none_or(|tag| Some(tag) == etag))
            .and_then(|text| parse_range(text, self.length));
        let (status, part, content_range) = match range {
            _ if is_cached => (StatusCode::NOT_MODIFIED, 0..0, None),
            None => (StatusCode::OK, 0..self.length, None),
            Some(range) if range.is_empty() => (
                StatusCode::RANGE_NOT_SATISFIABLE,
                0..0,
                Some(format!("bytes */{}", self.length)),
            ),
            Some(range) => (
                StatusCode::PARTIAL_CONTENT,
                range.clone(),
                Some(format!(
                    "bytes {}-{}/{}",
                    range.start,
                    range.end - 1,
                    self.length
                )),
            ),
        };
        let body = Body {
            size: part.end - part.start,
            left: if request.method() == Method::HEAD {
                0..0
            } else {
                part
            },
            source: self.source,
        };
        let mut response = HttpResponse::with_body(status, body).map_into_boxed_body();
        let fixed = headers
            .iter()
            .cloned()
            .chain([(header::ACCEPT_RANGES, "bytes")])
            .map(|(name, value)| (name, HeaderValue::from_static(value)));
        let varying = [
            (header::ETAG, self.etag),
            (header::CONTENT_RANGE, content_range),
        ]
        .into_iter()
        .filter_map(|(name, value)| Some((name, value?.try_into().ok()?)));
        fixed
            .chain(varying)
            .for_each(|(name, value)| drop(response.headers_mut().insert(name, value)));
        response
    }
}

/// One range of bytes, empty if it lies beyond the end. Anything else is `None`, and gets the whole body.
fn parse_range(text: &str, length: u64) -> Option<Range<u64>> {
    let (first, last) = text.trim().strip_prefix("bytes=")?.split_once('-')?;
    let number = |text: &str| text.trim().parse::<u64>().ok();
    match (first.trim(), last.trim()) {
        ("", _) => Some(length.saturating_sub(number(last)?)..length),
        (_, "") => Some(number(first)?..length),
        _ => number(first)
            .zip(number(last))
            .filter(|(first, last)| first <= last)
            .map(|(first, last)| first..last.saturating_add(1).min(length)),
    }
}

struct Body {
    size: u64,
    left: Range<u64>,
    source: Source,
}

fn read_block(reader: impl Read, length: u64) -> io::Result<Bytes> {
    let mut block = Vec::with_capacity(length as usize);
    match reader.take(length).read_to_end(&mut block)? {
        0 => Err(io::ErrorKind::UnexpectedEof.into()),
        _ => Ok(block.into()),
    }
}

impl Body {
    /// Empty when it only got nearer to the range's start.
    fn next_block(&mut self) -> io::Result<Bytes> {
        let wanted = (self.left.end - self.left.start).min(BLOCK);
        match &mut self.source {
            Source::Memory(bytes) => {
                Ok(bytes.slice(self.left.start as usize..(self.left.start + wanted) as usize))
            }
            Source::File(file, cursor) => {
                if *cursor != self.left.start {
                    file.seek(SeekFrom::Start(self.left.start))?;
                }
                read_block(file, wanted)
                    .inspect(|block| *cursor = self.left.start + block.len() as u64)
            }
            Source::Inflated(reader, given) => {
                let to_skip = self.left.start - *given;
                let block = read_block(
                    reader,
                    if to_skip > 0 {
                        to_skip.min(BLOCK)
                    } else {
                        wanted
                    },
                )?;
                *given += block.len() as u64;
                Ok(if to_skip > 0 { Bytes::new() } else { block })
            }
            Source::Spliced(file, splices) => {
                let (own, range) = splices.front().ok_or(io::ErrorKind::UnexpectedEof)?;
                let (at, own_length) = (self.left.start, own.len() as u64);
                let length = own_length + range.end - range.start;
                if at >= length {
                    self.left = at - length..self.left.end - length;
                    splices.pop_front();
                    Ok(Bytes::new())
                } else if at < own_length {
                    read_block(&own[at as usize..], wanted.min(own_length))
                } else {
                    file.seek(SeekFrom::Start(range.start + at - own_length))?;
                    read_block(file, wanted.min(length - at))
                }
            }
        }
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
        if self.left.is_empty() {
            return Poll::Ready(None);
        }
        let block = self.next_block();
        if block.as_ref().is_ok_and(Bytes::is_empty) {
            // Other connections get their turn while a late range of an inflated file is sought.
            context.waker().wake_by_ref();
            return Poll::Pending;
        }
        self.left.start += block.as_ref().map_or(0, |block| block.len() as u64);
        Poll::Ready(Some(block))
    }
}
