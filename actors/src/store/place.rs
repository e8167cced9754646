//! A bucket or a folder, with a time limit on each request and errors that name a setting. The
//! object store is in one, and a mirror in another.

use std::sync::Arc;
use std::time::Duration;

use actix_web::web::Bytes;
use futures_util::stream::BoxStream;
use futures_util::{StreamExt, TryStreamExt};
use object_store::aws::{AmazonS3Builder, AmazonS3ConfigKey};
use object_store::local::LocalFileSystem;
use object_store::path::Path;
use object_store::prefix::PrefixStore;
use object_store::{
    Attribute, Attributes, ClientConfigKey, ObjectMeta, ObjectStore, ObjectStoreExt, RetryConfig,
};
use tokio::time::timeout;

use super::StoreError;
use crate::settings::{MachineSettings, StoreUrl};

/// A request may take this long, and a second more for each [`SLOWEST_BYTES_PER_SECOND`].
const BASE_TIME_LIMIT: Duration = Duration::from_secs(15);
const SLOWEST_BYTES_PER_SECOND: u64 = 20_000;
/// The library's own limit, which is the same for all sizes, is not to cut a request off.
const LIBRARY_TIME_LIMIT: &str = "12h";
const RETRIES: usize = 2;

#[derive(Clone)]
pub struct Place {
    objects: Arc<dyn ObjectStore>,
    url: StoreUrl,
}

impl Place {
    pub fn open(url: &StoreUrl, settings: &MachineSettings) -> Result<Self, StoreError> {
        let explain = |error| StoreError::explain(url, error);
        let objects: Arc<dyn ObjectStore> = match url {
            StoreUrl::S3 { bucket, prefix } => {
                let bucket = bucket_builder(bucket, settings)?.build().map_err(explain)?;
                let prefix = Path::from_url_path(prefix).map_err(|error| explain(error.into()))?;
                Arc::new(PrefixStore::new(bucket, prefix))
            }
            StoreUrl::Folder(path) => Arc::new(open_folder(path).map_err(explain)?),
        };
        Ok(Self {
            objects,
            url: url.clone(),
        })
    }

    pub fn url(&self) -> &StoreUrl {
        &self.url
    }

    /// `None` if there is no such object, or if it is larger than it can rightly be.
    pub async fn read(&self, path: &Path, max_bytes: u64) -> Result<Option<Bytes>, StoreError> {
        let Some(found) = self.unless_missing(self.objects.get(path)).await? else {
            return Ok(None);
        };
        let size = found.meta.size;
        if size > max_bytes {
            return Ok(None);
        }
        Ok(Some(self.in_time(size, found.bytes()).await?))
    }

    pub async fn head(&self, path: &Path) -> Result<Option<ObjectMeta>, StoreError> {
        self.unless_missing(self.objects.head(path)).await
    }

    /// A reader sees the old content or the new, whole.
    pub async fn write(&self, path: &Path, content: Bytes) -> Result<(), StoreError> {
        let size = content.len() as u64;
        let mut attributes = Attributes::new();
        // For a CDN in front of a mirror, whose files change under their names. A folder keeps no
        // attributes.
        if matches!(self.url, StoreUrl::S3 { .. }) {
            attributes.insert(Attribute::CacheControl, "no-cache".into());
        }
        let write = self
            .objects
            .put_opts(path, content.into(), attributes.into());
        self.in_time(size, write).await?;
        Ok(())
    }

    /// It is no error if there is no such object.
    pub async fn delete(&self, path: &Path) -> Result<(), StoreError> {
        self.unless_missing(self.objects.delete(path)).await?;
        Ok(())
    }

    /// All that is under a folder, in no order.
    pub fn list(&self, folder: &str) -> Listing<'_> {
        Listing {
            place: self,
            objects: self.objects.list(Some(&folder.into())).fuse().boxed(),
        }
    }

    /// The names of the folders at the top.
    pub async fn top_folders(&self) -> Result<Vec<String>, StoreError> {
        let listed = self.in_time(0, self.objects.list_with_delimiter(None));
        let folders = listed.await?.common_prefixes;
        Ok(folders.iter().map(Path::to_string).collect())
    }

    async fn unless_missing<T>(
        &self,
        request: impl Future<Output = object_store::Result<T>>,
    ) -> Result<Option<T>, StoreError> {
        let optional = async {
            match request.await {
                Err(object_store::Error::NotFound { .. }) => Ok(None),
                result => result.map(Some),
            }
        };
        self.in_time(0, optional).await
    }

    async fn in_time<T>(
        &self,
        bytes: u64,
        request: impl Future<Output = object_store::Result<T>>,
    ) -> Result<T, StoreError> {
        let limit = BASE_TIME_LIMIT + Duration::from_secs(bytes / SLOWEST_BYTES_PER_SECOND);
        match timeout(limit, request).await {
            Ok(result) => result.map_err(|error| StoreError::explain(&self.url, error)),
            Err(_) => Err(StoreError::too_slow(&self.url, limit)),
        }
    }
}

pub struct Listing<'a> {
    place: &'a Place,
    objects: BoxStream<'static, object_store::Result<ObjectMeta>>,
}

impl Listing<'_> {
    pub async fn next(&mut self) -> Result<Option<ObjectMeta>, StoreError> {
        self.place.in_time(0, self.objects.try_next()).await
    }
}

/// Only its drive or share must be there, so that cached files are served while the rest is not.
fn open_folder(path: &std::path::Path) -> object_store::Result<impl ObjectStore> {
    let root = path.ancestors().last().unwrap_or(path);
    let names = path.strip_prefix(root).unwrap_or(path).iter();
    let names: Vec<_> = names.map(|name| name.to_string_lossy()).collect();
    let files = LocalFileSystem::new_with_prefix(root)?.with_fsync(true);
    Ok(PrefixStore::new(files, Path::parse(names.join("/"))?))
}

/// The environment gives what we have no setting for, such as `AWS_SESSION_TOKEN`.
fn bucket_builder(bucket: &str, settings: &MachineSettings) -> Result<AmazonS3Builder, StoreError> {
    // Without a key the library would ask a cloud's metadata service for one, and wait for that.
    if settings.aws_access_key_id.is_empty() || settings.aws_secret_access_key.is_empty() {
        return Err(StoreError::NoCredentials);
    }
    enable_tls();
    let retry = RetryConfig {
        max_retries: RETRIES,
        retry_timeout: BASE_TIME_LIMIT,
        ..RetryConfig::default()
    };
    let time_limit = AmazonS3ConfigKey::Client(ClientConfigKey::Timeout);
    let mut builder = AmazonS3Builder::from_env()
        .with_bucket_name(bucket)
        .with_access_key_id(settings.aws_access_key_id.expose())
        .with_secret_access_key(settings.aws_secret_access_key.expose())
        .with_retry(retry)
        .with_config(time_limit, LIBRARY_TIME_LIMIT)
        // Only an endpoint that the operator has written with http:// is used without TLS.
        .with_allow_http(true)
        // Not every compatible store has it, and we delete one object at a time.
        .with_disable_bulk_delete(true);
    if let Some(endpoint) = &settings.aws_endpoint_url {
        builder = builder.with_endpoint(endpoint.as_str().trim_end_matches('/'));
    }
    if !settings.aws_region.is_empty() {
        builder = builder.with_region(&settings.aws_region);
    }
    Ok(builder)
}

/// To be called before an HTTP client is made.
#[expect(
    deprecated,
    reason = "ring has no post-quantum key exchange, but the provider that has would add a second \
              large C library to the build"
)]
pub fn enable_tls() {
    // It fails if it has been done before.
    let _ = rustls::crypto::ring::default_provider().install_default();
}
