//! Answering with a file: its ETag, conditional requests, ranges and HEAD.

use std::future::poll_fn;
use std::io;
use std::ops::Range;
use std::pin::Pin;
use std::time::UNIX_EPOCH;

use actix_web::body::MessageBody;
use actix_web::http::header::{
    self, ACCEPT_RANGES, CACHE_CONTROL, CONTENT_TYPE, ContentRange, ContentRangeSpec, ETag,
    EntityTag, HeaderValue, IfNoneMatch, IfRange,
};
use actix_web::http::{Method, StatusCode};
use actix_web::web::Bytes;
use actix_web::{HttpMessage, HttpRequest, HttpResponse};
use flate2::read::GzDecoder;
use ugc_core::formats::deflate::{self, Chunk};

use super::body::{BLOCK_BYTES, Body, Source};
use super::decoding::{DecodedFile, DecodingTurns};
use crate::digest::{FileDigest, FileHasher};
use crate::storage::{FileVersion, OpenDelta, OpenFile, inflated_size};

/// Bytes to send: from memory, from a file, or from a file in another form.
pub struct Content {
    length: u64,
    tag: Option<EntityTag>,
    source: Source,
}

#[derive(Clone, Copy)]
pub struct ContentHeaders {
    pub media_type: &'static str,
    pub cache_control: &'static str,
}

impl ContentHeaders {
    /// For a file that may change at any time, so that a browser asks before each use.
    pub fn revalidated(file_name: &str) -> Self {
        Self {
            media_type: super::response::media_type(file_name),
            cache_control: "no-cache",
        }
    }
}

/// Marks a response that may take long however short it is, since all that comes before its range
/// must be decoded first.
pub struct LateDecodedRange;

/// What a request wants of the content.
#[derive(Debug, PartialEq, Eq)]
enum Wanted {
    Whole,
    Part(Range<u64>),
    /// The client's copy is still good.
    Nothing,
    PartBeyondTheEnd,
}

impl Content {
    pub fn memory(bytes: impl Into<Bytes>) -> Self {
        let bytes = bytes.into();
        Self {
            length: bytes.len() as u64,
            tag: None,
            source: Source::Memory(bytes),
        }
    }

    /// `md5` is in hexadecimal, and of whatever the content was made from.
    pub fn tagged_with(mut self, md5: String) -> Self {
        self.tag = Some(EntityTag::new_strong(md5));
        self
    }

    /// The tag differs from the file's own, since the bytes do.
    pub fn tagged_as_made_from(mut self, version: FileVersion) -> Self {
        let tag = format!("{}.converted", tag_of(version).tag());
        self.tag = Some(EntityTag::new_strong(tag));
        self
    }

    pub fn file(open: OpenFile) -> Self {
        Self {
            length: open.version.size,
            tag: Some(tag_of(open.version)),
            source: Source::file(open.file),
        }
    }

    /// What a gzip file holds.
    pub fn inflated(mut gzip: OpenFile, turns: &DecodingTurns) -> io::Result<Self> {
        Ok(Self {
            length: inflated_size(&mut gzip.file)?.into(),
            tag: Some(tag_of(gzip.version)),
            source: Source::Decoded(DecodedFile::new(GzDecoder::new(gzip.file), turns)),
        })
    }

    pub fn result_of(delta: OpenDelta, turns: &DecodingTurns) -> Self {
        Self {
            length: delta.result.size(),
            tag: Some(tag_of(delta.version)),
            source: Source::Decoded(DecodedFile::new(delta.result, turns)),
        }
    }

    /// This gzip file of ours as sd0. `None` if the chunks are not its own.
    pub fn into_sd0(self, chunks: &[Chunk]) -> Option<Self> {
        let splices = deflate::sd0_splices(chunks, self.length)?;
        let (source, length) = Source::spliced(self.source, splices);
        Some(Self {
            length,
            tag: self.tag,
            source,
        })
    }

    pub async fn digest(self) -> io::Result<FileDigest> {
        let mut body = Body::new(self.source, 0..self.length);
        let mut hasher = FileHasher::default();
        while let Some(block) = poll_fn(|context| Pin::new(&mut body).poll_next(context)).await {
            hasher.add(&block?);
            // So that the thread's other answers go on.
            tokio::task::yield_now().await;
        }
        Ok(hasher.finish())
    }

    pub fn respond(self, request: &HttpRequest, headers: ContentHeaders) -> HttpResponse {
        let mut response = HttpResponse::Ok();
        response.insert_header((CONTENT_TYPE, HeaderValue::from_static(headers.media_type)));
        response.insert_header((
            CACHE_CONTROL,
            HeaderValue::from_static(headers.cache_control),
        ));
        response.insert_header((ACCEPT_RANGES, HeaderValue::from_static("bytes")));
        let range = match self.wanted_by(request) {
            Wanted::Whole => 0..self.length,
            Wanted::Part(range) => {
                response.status(StatusCode::PARTIAL_CONTENT);
                response.insert_header(self.content_range(Some(&range)));
                range
            }
            Wanted::Nothing => {
                response.status(StatusCode::NOT_MODIFIED);
                0..0
            }
            Wanted::PartBeyondTheEnd => {
                response.status(StatusCode::RANGE_NOT_SATISFIABLE);
                response.insert_header(self.content_range(None));
                0..0
            }
        };
        if let Some(tag) = self.tag {
            response.insert_header(ETag(tag));
        }
        if range.start > BLOCK_BYTES && matches!(self.source, Source::Decoded(_)) {
            response.extensions_mut().insert(LateDecodedRange);
        }
        let mut body = Body::new(self.source, range);
        if request.method() == Method::HEAD {
            body.keep_only_size();
        }
        response.body(body)
    }

    fn wanted_by(&self, request: &HttpRequest) -> Wanted {
        if self.is_cached_by(request) {
            return Wanted::Nothing;
        }
        // Several ranges at once, or a range that does not parse, get the whole content.
        let Some(header::Range::Bytes(ranges)) = request.get_header() else {
            return Wanted::Whole;
        };
        let [range] = &ranges[..] else {
            return Wanted::Whole;
        };
        if !self.is_the_version_resumed_by(request) {
            return Wanted::Whole;
        }
        match range.to_satisfiable_range(self.length) {
            Some((first, last)) => Wanted::Part(first..last + 1),
            None => Wanted::PartBeyondTheEnd,
        }
    }

    fn is_cached_by(&self, request: &HttpRequest) -> bool {
        match (request.get_header(), &self.tag) {
            (Some(IfNoneMatch::Any), _) => true,
            (Some(IfNoneMatch::Items(tags)), Some(own)) => tags.iter().any(|tag| tag.weak_eq(own)),
            _ => false,
        }
    }

    /// We send no dates, so an `If-Range` that is not a tag cannot be of this content.
    fn is_the_version_resumed_by(&self, request: &HttpRequest) -> bool {
        if !request.headers().contains_key(header::IF_RANGE) {
            return true;
        }
        match (request.get_header(), &self.tag) {
            (Some(IfRange::EntityTag(tag)), Some(own)) => tag.strong_eq(own),
            _ => false,
        }
    }

    fn content_range(&self, range: Option<&Range<u64>>) -> ContentRange {
        ContentRange(ContentRangeSpec::Bytes {
            range: range.map(|range| (range.start, range.end - 1)),
            instance_length: Some(self.length),
        })
    }
}

fn tag_of(version: FileVersion) -> EntityTag {
    let modified = version.modified.duration_since(UNIX_EPOCH);
    let nanoseconds = modified.unwrap_or_default().as_nanos() as u64;
    EntityTag::new_strong(format!("{nanoseconds:x}.{}", version.size))
}

#[cfg(test)]
mod tests {
    use actix_web::test::TestRequest;

    use super::*;

    #[track_caller]
    fn check(headers: &[(&str, &str)], expected: Wanted) {
        let mut request = TestRequest::get();
        for &header in headers {
            request = request.insert_header(header);
        }
        let content = Content::memory(vec![0; 100]).tagged_with("abc".into());
        let wanted = content.wanted_by(&request.to_http_request());
        assert_eq!(wanted, expected, "{headers:?}");
    }

    #[test]
    fn one_range_is_served_and_anything_odd_gets_the_whole() {
        check(&[("range", "bytes=10-19")], Wanted::Part(10..20));
        check(&[("range", "bytes=-500")], Wanted::Part(0..100));
        check(&[("range", "bytes=100-")], Wanted::PartBeyondTheEnd);
        check(&[("range", "bytes=-0")], Wanted::PartBeyondTheEnd);
        check(&[("range", "bytes=0-1,5-6")], Wanted::Whole);
        check(&[("range", "bytes=9-3")], Wanted::Whole);
        check(&[("range", "bricks=1-2")], Wanted::Whole);
    }

    #[test]
    fn a_cached_copy_is_known_by_any_of_its_tags() {
        check(&[("if-none-match", "\"x\", W/\"abc\"")], Wanted::Nothing);
        check(&[("if-none-match", "*")], Wanted::Nothing);
        check(&[("if-none-match", "\"x\"")], Wanted::Whole);
    }

    #[test]
    fn a_download_is_resumed_only_from_the_same_version() {
        let range = ("range", "bytes=50-");
        check(&[range, ("if-range", "\"abc\"")], Wanted::Part(50..100));
        check(&[range, ("if-range", "W/\"abc\"")], Wanted::Whole);
        check(&[range, ("if-range", "junk")], Wanted::Whole);
    }
}
