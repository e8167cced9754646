//! Answering with a file: its ETag, conditional requests, ranges and HEAD.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;
use std::time::UNIX_EPOCH;

use actix_web::http::header::{
    self, ACCEPT_RANGES, CACHE_CONTROL, CONTENT_TYPE, ContentRange, ContentRangeSpec, ETag,
    EntityTag, HeaderValue, IfNoneMatch, IfRange,
};
use actix_web::http::{Method, StatusCode};
use actix_web::web::Bytes;
use actix_web::{HttpMessage, HttpRequest, HttpResponse};
use ugc_core::formats::deflate::{self, Chunk};

use super::body::{Body, Source};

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

    pub fn file(file: File) -> io::Result<Self> {
        let identity = FileIdentity::of(&file)?;
        Ok(Self {
            length: identity.size,
            tag: Some(identity.tag),
            source: Source::file(file),
        })
    }

    /// What a gzip file holds.
    pub fn inflated(mut gzip: File) -> io::Result<Self> {
        // A gzip file ends with the size of its content.
        let mut size = [0; 4];
        gzip.seek(SeekFrom::End(-4))?;
        gzip.read_exact(&mut size)?;
        gzip.rewind()?;
        Ok(Self {
            length: u32::from_le_bytes(size).into(),
            tag: Some(FileIdentity::of(&gzip)?.tag),
            source: Source::inflated(gzip),
        })
    }

    /// A gzip file of ours as sd0. `None` if the chunks are not that file's.
    pub fn sd0(gzip: File, chunks: &[Chunk]) -> io::Result<Option<Self>> {
        let identity = FileIdentity::of(&gzip)?;
        let Some(splices) = deflate::sd0_splices(chunks, identity.size) else {
            return Ok(None);
        };
        let (source, length) = Source::spliced(gzip, splices);
        Ok(Some(Self {
            length,
            tag: Some(identity.tag),
            source,
        }))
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

struct FileIdentity {
    size: u64,
    /// A stored file is never changed in place, so its time and size tell it from any other.
    tag: EntityTag,
}

impl FileIdentity {
    fn of(file: &File) -> io::Result<Self> {
        let metadata = file.metadata()?;
        let size = metadata.len();
        let modified = metadata.modified()?.duration_since(UNIX_EPOCH);
        let nanoseconds = modified.unwrap_or_default().as_nanos() as u64;
        Ok(Self {
            size,
            tag: EntityTag::new_strong(format!("{nanoseconds:x}.{size}")),
        })
    }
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
