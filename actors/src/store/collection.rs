//! Deleting the records and blobs that no folder has had for the grace period.
//!
//! The period covers uploads that are not published yet, fetches of a version that has just been
//! replaced, and a backup of the database that is put back. An object's age is measured by the
//! store's own clock.

use std::collections::HashSet;
use std::time::{Duration, Instant, SystemTime};

use actix_web::web::Bytes;
use object_store::ObjectMeta;
use object_store::path::Path;
use tokio::sync::watch;

use super::{BLOBS, BlobStore, Pointers, RECORDS, StoreError};
use crate::digest::Digest;
use crate::item::{Folder, SHELVES, parse_id};

/// An empty object, whose time is that of the last collection by any machine.
const LAST_COLLECTION: &str = "collected";
const LONGEST_INTERVAL: Duration = Duration::from_secs(24 * 3600);

#[derive(Default)]
pub struct Collected {
    pub objects: u64,
    pub bytes: u64,
    /// Old records of folders that the database has never heard of. It seems so too while a dump is
    /// being restored, so they are deleted only if the next collection finds the same.
    suspects: HashSet<Path>,
    /// Records that count and could not be found. It seems so too while a share is not mounted or is
    /// being copied, so their blobs go only if the next collection finds the same.
    missing: HashSet<Digest>,
}

struct Collection<'a> {
    store: &'a BlobStore,
    grace: Duration,
    /// What was written after this stays.
    cutoff: SystemTime,
    /// The records that stay and have been read, and their blobs.
    kept_records: HashSet<u64>,
    kept_blobs: HashSet<u64>,
    collected: Collected,
}

impl BlobStore {
    /// `None` if some machine has collected a short while ago. `last` is this machine's last result.
    pub async fn collect_if_due(
        &self,
        pointers: &mut watch::Receiver<Pointers>,
        grace: Duration,
        last: &Collected,
    ) -> Result<Option<Collected>, StoreError> {
        let stamp = Path::from(LAST_COLLECTION);
        if let Some(found) = self.place.head(&stamp).await?
            && let Ok(age) = written_at(&found).elapsed()
            && age < grace.min(LONGEST_INTERVAL)
        {
            return Ok(None);
        }
        let identity = pointers.borrow().identity;
        self.check(identity).await?;
        self.place.write(&stamp, Bytes::new()).await?;
        let Some(stamped) = self.place.head(&stamp).await? else {
            return Ok(None);
        };
        let mut collection = Collection {
            store: self,
            grace,
            cutoff: written_at(&stamped) - grace,
            kept_records: HashSet::new(),
            kept_blobs: HashSet::new(),
            collected: Collected::default(),
        };

        let records = collection.list_records().await?;
        let listed_at = Some(Instant::now());
        let fresh = pointers.wait_for(|pointers| pointers.read_at > listed_at);
        if fresh.await.map_err(|_| StoreError::Stopping)?.identity != identity {
            return Ok(None);
        }
        collection.sweep_records(records, pointers, last).await?;
        collection.keep_unlisted_records(pointers).await?;
        if collection.collected.missing.is_subset(&last.missing) {
            self.check(identity).await?;
            collection.sweep_blobs().await?;
        }
        Ok(Some(collection.collected))
    }
}

struct ListedRecord {
    folder: Folder,
    digest: Digest,
    object: ObjectMeta,
}

impl Collection<'_> {
    /// What has no name of ours is left alone, here and among the blobs.
    async fn list_records(&self) -> Result<Vec<ListedRecord>, StoreError> {
        let mut records = Vec::new();
        let mut listing = self.store.place.list(RECORDS);
        while let Some(object) = listing.next().await? {
            if let Some((folder, digest)) = parse_record_path(&object.location) {
                records.push(ListedRecord {
                    folder,
                    digest,
                    object,
                });
            }
        }
        Ok(records)
    }

    async fn sweep_records(
        &mut self,
        records: Vec<ListedRecord>,
        pointers: &watch::Receiver<Pointers>,
        last: &Collected,
    ) -> Result<(), StoreError> {
        for record in records {
            let is_unused = self.is_unused(&record, &pointers.borrow(), last);
            if is_unused && self.delete_if_old(&record.object).await? {
                continue;
            }
            self.keep(record.folder, record.digest).await?;
        }
        Ok(())
    }

    /// A record that counts may be newer than the listing, or the listing may have been cut short.
    async fn keep_unlisted_records(
        &mut self,
        pointers: &watch::Receiver<Pointers>,
    ) -> Result<(), StoreError> {
        let mut unlisted = Vec::new();
        for (folder, pointer) in pointers.borrow().after(None) {
            if let Some(record) = pointer.record
                && !self.kept_records.contains(&record.short())
            {
                unlisted.push((folder, record));
            }
        }
        for (folder, record) in unlisted {
            if !self.keep(folder, record).await? {
                self.collected.missing.insert(record);
            }
        }
        Ok(())
    }

    /// Returns `false` if the record is missing or damaged.
    async fn keep(&mut self, folder: Folder, digest: Digest) -> Result<bool, StoreError> {
        let record = match self.store.read_record(folder, digest).await {
            Err(StoreError::Damaged { .. }) => return Ok(false),
            read => read?,
        };
        self.kept_records.insert(digest.short());
        let blobs = record.files.values().map(|blob| blob.sha256.short());
        self.kept_blobs.extend(blobs);
        Ok(true)
    }

    fn is_unused(&mut self, record: &ListedRecord, pointers: &Pointers, last: &Collected) -> bool {
        let Some(pointer) = pointers.by_folder.get(&record.folder) else {
            let path = &record.object.location;
            self.collected.suspects.insert(path.clone());
            return last.suspects.contains(path);
        };
        let milliseconds_unchanged = pointers.database_time - pointer.changed_at;
        pointer.record != Some(record.digest)
            && milliseconds_unchanged > self.grace.as_millis() as i64
    }

    async fn sweep_blobs(&mut self) -> Result<(), StoreError> {
        let store = self.store;
        let mut listing = store.place.list(BLOBS);
        while let Some(object) = listing.next().await? {
            let digest = object.location.filename().and_then(Digest::parse);
            if digest.is_some_and(|digest| !self.kept_blobs.contains(&digest.short())) {
                self.delete_if_old(&object).await?;
            }
        }
        Ok(())
    }

    /// Returns whether it is gone.
    async fn delete_if_old(&mut self, listed: &ObjectMeta) -> Result<bool, StoreError> {
        if written_at(listed) > self.cutoff {
            return Ok(false);
        }
        // A job may have written it again since it was listed.
        let Some(object) = self.store.place.head(&listed.location).await? else {
            return Ok(true);
        };
        if written_at(&object) > self.cutoff {
            return Ok(false);
        }
        self.store.place.delete(&listed.location).await?;
        self.collected.objects += 1;
        self.collected.bytes += object.size;
        Ok(true)
    }
}

fn written_at(object: &ObjectMeta) -> SystemTime {
    object.last_modified.into()
}

fn parse_record_path(path: &Path) -> Option<(Folder, Digest)> {
    let parts: Vec<&str> = path.as_ref().split('/').collect();
    let [_records, shelf_name, _digits, name] = parts[..] else {
        return None;
    };
    let (id, hash) = name.split_once('-')?;
    let id = parse_id(id)?;
    let mut folders = SHELVES.into_iter().map(|shelf| shelf(id));
    let folder = folders.find(|folder| folder.shelf_name() == shelf_name)?;
    Some((folder, Digest::parse(hash)?))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::settings::{MachineSettings, StoreUrl};
    use crate::store::{Pointer, record_path};

    #[tokio::test]
    async fn the_blobs_of_a_record_that_cannot_be_found_outlast_one_collection() {
        let home = tempfile::tempdir().unwrap();
        let settings = MachineSettings {
            object_store_url: Some(StoreUrl::Folder(home.path().to_owned())),
            ..MachineSettings::default()
        };
        let store = BlobStore::open(&settings).unwrap().unwrap();
        let identity = store.offer_to(1).await.unwrap();
        let folder = Folder::Picture(1);
        let files = [("a.png".to_owned(), Bytes::from("a"))].into();
        let written = store.write_version(identity, folder, files, Default::default());
        let pointer = Pointer {
            record: Some(written.await.unwrap()),
            change: 1,
            mesh_change: 0,
            changed_at: 0,
            summary: Box::default(),
        };
        let (_sender, mut pointers) = watch::channel(Pointers {
            identity,
            by_folder: [(folder, pointer)].into(),
            read_at: Some(Instant::now() + LONGEST_INTERVAL),
            ..Pointers::default()
        });
        std::fs::remove_dir_all(home.path().join(RECORDS)).unwrap();

        let mut last = Collected::default();
        for expected_deletions in [0, 1] {
            let collecting = store.collect_if_due(&mut pointers, Duration::ZERO, &last);
            last = collecting.await.unwrap().unwrap();
            assert_eq!(last.objects, expected_deletions);
        }
    }

    #[test]
    fn a_records_path_gives_its_folder_back() {
        let digest = Digest::of(b"");
        for shelf in SHELVES {
            for id in [0, 7, i64::MAX, -1] {
                let path = record_path(shelf(id), digest);
                assert_eq!(parse_record_path(&path), Some((shelf(id), digest)));
            }
        }
        assert_eq!(parse_record_path(&"records/notes.txt".into()), None);
    }
}
