//! Writing a folder's next version to the object store. It counts only once the database points to
//! it.

use std::collections::BTreeMap;

use actix::{Handler, Message, ResponseFuture};

use super::{Courier, Desk};
use crate::item::Folder;
use crate::platform::faults;
use crate::storage::manifest::Manifest;
use crate::storage::versions::StoredVersion;
use crate::storage::{Change, FileSet, Summary, layout};
use crate::store::{Files, NewVersion, Pointer, Record, StoreError};

#[derive(Message)]
#[rtype(result = "Result<NewVersion, StoreError>")]
pub struct Upload {
    pub folder: Folder,
    /// The version that this one follows.
    pub last: Option<Pointer>,
    pub change: Change,
    pub files: FileSet,
}

impl Handler<Upload> for Courier {
    type Result = ResponseFuture<Result<NewVersion, StoreError>>;

    fn handle(&mut self, upload: Upload, _: &mut Self::Context) -> Self::Result {
        let desk = self.desk.clone();
        Box::pin(async move {
            let result = desk.with_store(desk.upload(upload)).await;
            desk.has_failed_to_write.set(result.is_err());
            result
        })
    }
}

impl Desk {
    async fn upload(&self, upload: Upload) -> Result<NewVersion, StoreError> {
        let Upload {
            folder,
            last,
            change,
            mut files,
        } = upload;
        faults::wait_while_active("stall-before-blobs", folder.id());
        let (last_record, last_manifest) = match self.read_version(folder, last.as_ref()).await {
            // It is only the version before that is lost.
            Err(StoreError::Damaged { .. }) if change == Change::Replace => empty_version(),
            Err(damage @ StoreError::Damaged { .. }) => {
                if let Some(record) = last.and_then(|pointer| pointer.record) {
                    self.report_loss(folder, record, &damage).await?;
                }
                return Err(damage);
            }
            read => read?,
        };
        let names: Vec<String> = last_record.files.keys().cloned().collect();
        let stored = StoredVersion {
            names: &names,
            manifest: &last_manifest,
            read: &|_| None,
        };
        let mut kept = BTreeMap::new();
        for file in stored.carry_over(folder, change, &mut files) {
            kept.insert(file.new_name, last_record.files[&file.stored_name]);
        }

        let contents = files.into_files().into_iter();
        let files: Files = contents.map(|(name, bytes)| (name, bytes.into())).collect();
        let summary = match (change, &last) {
            (Change::Amend, Some(last)) => Summary::of(last),
            _ => Summary::default(),
        };
        let summary = summary.with(&files).to_bytes();
        let store = &self.parts.store;
        let record = store
            .write_version(self.identity()?, folder, files, kept)
            .await?;
        faults::wait_while_active("stall-before-pointer", folder.id());
        self.parts.status.send_modify(|status| status.uploaded += 1);
        Ok(NewVersion {
            folder,
            record,
            summary,
        })
    }

    async fn read_version(
        &self,
        folder: Folder,
        pointer: Option<&Pointer>,
    ) -> Result<(Record, Manifest), StoreError> {
        let Some(digest) = pointer.and_then(|pointer| pointer.record) else {
            return Ok(empty_version());
        };
        let record = self.parts.store.read_record(folder, digest).await?;
        let mut manifest = None;
        if let Some(&blob) = record.files.get(layout::MANIFEST) {
            manifest = Manifest::parse(&self.parts.store.read_blob(blob).await?);
        }
        Ok((record, manifest.unwrap_or_default()))
    }
}

fn empty_version() -> (Record, Manifest) {
    (Record::of(&Files::new()), Manifest::default())
}
