//! The object store that several machines share. It holds immutable files, named by their SHA-256:
//!
//! - `blobs/<2 digits>/<hash>` is the content of a file.
//! - `records/<shelf>/<2 digits>/<id>-<hash>` is one version of a folder, and names its blobs.
//!
//! Which record of a folder counts is in the database, as a [`Pointer`]. So the store needs no locks
//! and no conditional writes, and a machine that has lost its lease can change nothing.

mod collection;
mod error;
mod identity;
mod place;
mod pointers;
mod record;

use std::collections::BTreeMap;

use actix_web::web::Bytes;
use futures_util::{StreamExt, TryStreamExt, stream};
use object_store::path::Path;

pub use collection::Collected;
pub use error::{StoreError, cause_of_failure};
pub use identity::Identity;
pub use place::{Place, enable_tls};
pub use pointers::{NewVersion, Pointer, Pointers};
pub use record::Record;

use crate::digest::{Digest, FileDigest};
use crate::item::Folder;
use crate::platform::faults;
use crate::settings::MachineSettings;

const BLOBS: &str = "blobs";
const RECORDS: &str = "records";
const MAX_RECORD_BYTES: u64 = 64 << 10;
/// Most of a folder's files are small, so that the time goes on waiting for answers.
const BLOBS_AT_ONCE: usize = 6;

/// Contents by name.
pub type Files = BTreeMap<String, Bytes>;

#[derive(Clone)]
pub struct BlobStore {
    place: Place,
}

impl BlobStore {
    /// `None` if the settings name no store. This sends no request.
    pub fn open(settings: &MachineSettings) -> Result<Option<Self>, StoreError> {
        let Some(url) = &settings.object_store_url else {
            return Ok(None);
        };
        let place = Place::open(url, settings)?;
        Ok(Some(Self { place }))
    }

    /// Writes the files' blobs, and then a record that names them and those that are `kept`.
    ///
    /// A blob that is there already is written again, which mends a damaged one, and keeps the
    /// collection from taking one that it had found to be of no use.
    pub async fn write_version(
        &self,
        identity: Identity,
        folder: Folder,
        files: Files,
        kept: BTreeMap<String, FileDigest>,
    ) -> Result<Digest, StoreError> {
        // A share that is not mounted would take the files, and keep them from everybody.
        self.check(identity).await?;
        let mut record = Record::of(&files);
        let writes = files.into_iter().map(|(name, content)| {
            let path = blob_path(record.files[&name].sha256);
            async move { self.place.write(&path, content).await }
        });
        stream::iter(writes)
            .buffer_unordered(BLOBS_AT_ONCE)
            .try_collect::<()>()
            .await?;
        faults::wait_while_active("stall-before-record", folder.id());

        record.files.extend(kept);
        let bytes = record.to_bytes();
        let digest = Digest::of(&bytes);
        self.place
            .write(&record_path(folder, digest), bytes.into())
            .await?;
        Ok(digest)
    }

    pub async fn read_record(&self, folder: Folder, digest: Digest) -> Result<Record, StoreError> {
        let path = record_path(folder, digest);
        let bytes = self.read_verified(&path, digest, MAX_RECORD_BYTES).await?;
        Record::parse(&bytes).ok_or(StoreError::LaterFormat { path })
    }

    pub async fn read_blob(&self, blob: FileDigest) -> Result<Bytes, StoreError> {
        self.read_verified(&blob_path(blob.sha256), blob.sha256, blob.size)
            .await
    }

    pub async fn read_files(&self, record: &Record) -> Result<Files, StoreError> {
        let reads = record.files.clone().into_iter();
        let reads =
            reads.map(|(name, blob)| async move { Ok((name, self.read_blob(blob).await?)) });
        stream::iter(reads)
            .buffer_unordered(BLOBS_AT_ONCE)
            .try_collect()
            .await
    }

    async fn read_verified(
        &self,
        path: &Path,
        digest: Digest,
        max_bytes: u64,
    ) -> Result<Bytes, StoreError> {
        match self.place.read(path, max_bytes).await? {
            Some(bytes) if Digest::of(&bytes) == digest => Ok(bytes),
            _ => Err(StoreError::Damaged { path: path.clone() }),
        }
    }
}

// The first two digits keep the folders of a file system small.

fn blob_path(digest: Digest) -> Path {
    let name = digest.to_string();
    Path::from_iter([BLOBS, &name[..2], &name])
}

fn record_path(folder: Folder, digest: Digest) -> Path {
    let hash = digest.to_string();
    let name = format!("{}-{hash}", folder.id().cast_unsigned());
    Path::from_iter([RECORDS, folder.shelf_name(), &hash[..2], &name])
}
