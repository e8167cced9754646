//! The server that is mirrored. Nothing that it sends is read beyond the size that it may have.

use std::cell::Cell;
use std::time::Duration;

use actix_web::web::Bytes;
use reqwest::header::IF_NONE_MATCH;
use reqwest::{Client, Response, StatusCode};
use serde::de::DeserializeOwned;
use ugc_core::formats::text::{self, excerpt};
use url::Url;

use super::MirrorError;
use crate::content_manifest::{Bucket, FileName, Listing, ROOT_PATH, Root, VERSION};
use crate::digest::{Digest, FileDigest};
use crate::settings::Secret;
use crate::store::{cause_of_failure, enable_tls};

const MAX_DOCUMENT_BYTES: u64 = 16 << 20;
/// An item's files are held in memory until all have been checked.
const MAX_ITEM_BYTES: u64 = 1 << 30;
const MAX_REASON_BYTES: u64 = 4096;
const MAX_QUOTED_REASON: usize = 300;
const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
/// The server may first have to fetch a large item from its store.
const SILENCE_TIMEOUT: Duration = Duration::from_secs(120);

pub struct Source {
    client: Client,
    root_url: String,
    key: Secret,
    traffic: Cell<Traffic>,
}

#[derive(Clone, Copy, Default)]
pub struct Traffic {
    pub requests: u64,
    /// Of the answers' bodies.
    pub bytes: u64,
}

/// With the hash of its bytes.
pub struct Document<T> {
    pub content: T,
    pub digest: Digest,
}

impl Source {
    pub fn new(server: Url, key: Secret) -> Result<Self, MirrorError> {
        enable_tls();
        let mut builder = Client::builder()
            .connect_timeout(CONNECT_TIMEOUT)
            .read_timeout(SILENCE_TIMEOUT);
        if server.scheme() == "http" {
            // So that a machine without any certificates can use it.
            builder = builder.tls_certs_only([]);
        }
        Ok(Self {
            client: builder.build().map_err(unreachable)?,
            root_url: format!("{}{ROOT_PATH}", server.as_str().trim_end_matches('/')),
            key,
            traffic: Cell::default(),
        })
    }

    /// Since this was last called.
    pub fn take_traffic(&self) -> Traffic {
        self.traffic.take()
    }

    /// `None` if it is still the one with that hash.
    pub async fn root(&self, known: Option<Digest>) -> Result<Option<Document<Root>>, MirrorError> {
        let response = self.get("", known).await?.ok_or(MirrorError::NoManifest)?;
        if response.status() == StatusCode::NOT_MODIFIED {
            return Ok(None);
        }
        let root: Document<Root> = self.parse("", response).await?;
        if root.content.version != VERSION {
            return Err(MirrorError::NoManifest);
        }
        Ok(Some(root))
    }

    /// `None` if it is empty.
    pub async fn bucket(&self, number: u16) -> Result<Option<Document<Bucket>>, MirrorError> {
        self.document(&format!("/buckets/{number}")).await
    }

    /// `None` if it has been blocked.
    pub async fn listing(&self, id: u64) -> Result<Option<Listing>, MirrorError> {
        let path = format!("/items/{id}");
        let Some(Document::<Listing> { content, .. }) = self.document(&path).await? else {
            return Ok(None);
        };
        let sizes = content.files.values().map(|file| file.size);
        let bytes = sizes.fold(0, u64::saturating_add);
        if bytes > MAX_ITEM_BYTES {
            let limit = MAX_ITEM_BYTES;
            return Err(MirrorError::ItemTooLarge { bytes, limit });
        }
        Ok(Some(content))
    }

    pub async fn file(
        &self,
        id: u64,
        name: FileName,
        expected: FileDigest,
    ) -> Result<Bytes, MirrorError> {
        let mut content = None;
        if let Some(response) = self.get(&format!("/items/{id}/{name}"), None).await? {
            content = self.body(response, expected.size).await?;
        }
        let content = content.filter(|content| FileDigest::of(content) == expected);
        Ok(content.ok_or(MirrorError::Mismatch { name })?.into())
    }

    async fn document<T: DeserializeOwned>(
        &self,
        path: &str,
    ) -> Result<Option<Document<T>>, MirrorError> {
        match self.get(path, None).await? {
            Some(response) => Ok(Some(self.parse(path, response).await?)),
            None => Ok(None),
        }
    }

    async fn parse<T: DeserializeOwned>(
        &self,
        path: &str,
        response: Response,
    ) -> Result<Document<T>, MirrorError> {
        let Some(json) = self.body(response, MAX_DOCUMENT_BYTES).await? else {
            let reason = format!("it has more than {MAX_DOCUMENT_BYTES} bytes");
            return Err(refused(path, reason));
        };
        Ok(Document {
            content: serde_json::from_slice(&json).map_err(|error| refused(path, error))?,
            digest: Digest::of(&json),
        })
    }

    /// `None` for a 404.
    async fn get(
        &self,
        path: &str,
        known: Option<Digest>,
    ) -> Result<Option<Response>, MirrorError> {
        let mut request = self.client.get(format!("{}{path}", self.root_url));
        if let Some(digest) = known {
            request = request.header(IF_NONE_MATCH, format!("\"{digest}\""));
        }
        self.count(1, 0);
        let response = request.bearer_auth(self.key.expose()).send().await;
        let response = response.map_err(unreachable)?;
        match response.status() {
            StatusCode::OK => Ok(Some(response)),
            StatusCode::NOT_MODIFIED if known.is_some() => Ok(Some(response)),
            StatusCode::NOT_FOUND => Ok(None),
            StatusCode::UNAUTHORIZED => Err(MirrorError::WrongKey),
            status => {
                let body = self.body(response, MAX_REASON_BYTES).await?;
                Err(MirrorError::NotNow {
                    status: status.as_u16(),
                    reason: excerpt(&text::decode(&body.unwrap_or_default()), MAX_QUOTED_REASON),
                })
            }
        }
    }

    /// `None` as soon as it is longer.
    async fn body(
        &self,
        mut response: Response,
        max_bytes: u64,
    ) -> Result<Option<Vec<u8>>, MirrorError> {
        let mut body = Vec::new();
        while let Some(block) = response.chunk().await.map_err(unreachable)? {
            self.count(0, block.len() as u64);
            if (body.len() + block.len()) as u64 > max_bytes {
                return Ok(None);
            }
            body.extend_from_slice(&block);
        }
        Ok(Some(body))
    }

    fn count(&self, requests: u64, bytes: u64) {
        self.traffic.update(|traffic| Traffic {
            requests: traffic.requests + requests,
            bytes: traffic.bytes + bytes,
        });
    }
}

pub fn refused(path: &str, reason: impl ToString) -> MirrorError {
    MirrorError::Refused {
        path: format!("{ROOT_PATH}{path}"),
        reason: excerpt(&reason.to_string(), MAX_QUOTED_REASON),
    }
}

fn unreachable(error: reqwest::Error) -> MirrorError {
    MirrorError::Unreachable(cause_of_failure(&error))
}
