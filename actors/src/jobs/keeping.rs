//! Where a job's files go: into the output folder, or into the object store if there is one.
//!
//! In a store, other machines change the same folders. So a job first takes a [`Target`], before it
//! reads anything that its files depend on, and they count only if the folder is still as it was then.

use std::time::Instant;

use actix::Recipient;

use super::{Job, JobError};
use crate::item::{Folder, Owner};
use crate::poller::{CatchUp, Publication, Publish};
use crate::storage::{Change, CheckStore, FileSet, Store, Stored, Upload};
use crate::store::{NewVersion, Pointer};

pub struct StoreRequests {
    // To the Courier.
    pub check: Recipient<CheckStore>,
    pub upload: Recipient<Upload>,
    // To the DbPoller.
    pub catch_up: Recipient<CatchUp>,
    pub publish: Recipient<Publish>,
}

/// A folder that a job is going to change.
pub(super) struct Target {
    folder: Folder,
    /// What the store had of it at the time.
    last: Option<Pointer>,
}

impl Job {
    pub(super) fn has_store(&self) -> bool {
        self.services.store.is_some()
    }

    /// Whether the folder is one that a change could be added to.
    pub(super) fn can_amend(&self, target: &Target) -> bool {
        !self.has_store()
            || target
                .last
                .as_ref()
                .is_some_and(|last| last.record.is_some())
    }

    /// Fails if files could not be kept now, so that none are made in vain.
    pub(super) async fn check_store(&self) -> Result<(), JobError> {
        if let Some(store) = &self.services.store {
            store.check.send(CheckStore).await??;
        }
        Ok(())
    }

    pub(super) async fn target(&self, folder: impl Into<Folder>) -> Result<Target, JobError> {
        let folder = folder.into();
        if let Some(store) = &self.services.store {
            store.catch_up.send(CatchUp).await??;
        }
        let last = self.services.stored_files.pointer(folder);
        Ok(Target { folder, last })
    }

    /// The files count when this returns.
    pub(super) async fn store(
        &self,
        target: Target,
        change: Change,
        files: FileSet,
    ) -> Result<Stored, JobError> {
        let Some(store) = &self.services.store else {
            return self.store_here(target.folder, change, files, None).await;
        };
        let publication = Publication {
            follows_change: target.last.as_ref().map_or(0, |last| last.change),
            checksums: files.checksums(),
            version: self.upload(store, target, change, files).await?,
        };
        if !store.publish.send(Publish(publication)).await? {
            return Err(JobError::Overtaken);
        }
        Ok(Stored::Written)
    }

    /// For a model that this job has the lease of. In a store, its files count only once the
    /// version that this returns has been recorded with the row's outcome.
    pub(super) async fn store_model(
        &self,
        target: Target,
        files: FileSet,
        owner: Owner,
    ) -> Result<Option<NewVersion>, JobError> {
        let change = Change::Replace;
        let Some(store) = &self.services.store else {
            self.store_here(target.folder, change, files, Some(owner))
                .await?;
            return Ok(None);
        };
        Ok(Some(self.upload(store, target, change, files).await?))
    }

    async fn store_here(
        &self,
        folder: Folder,
        change: Change,
        files: FileSet,
        owner: Option<Owner>,
    ) -> Result<Stored, JobError> {
        // Many properties share a prebuilt model, so a backlog must not push it out.
        let is_shared = matches!(folder, Folder::Prebuilt(_));
        let message = Store {
            folder,
            change,
            files,
            is_requested: self.is_requested || is_shared,
            owner,
        };
        let stored = self.timed(self.storage().store.send(message)).await?;
        stored.map_err(JobError::Disk)
    }

    async fn upload(
        &self,
        store: &StoreRequests,
        Target { folder, last }: Target,
        change: Change,
        files: FileSet,
    ) -> Result<NewVersion, JobError> {
        let message = Upload {
            folder,
            last,
            change,
            files,
        };
        Ok(self.timed(store.upload.send(message)).await??)
    }

    async fn timed<T>(&self, storing: impl Future<Output = T>) -> T {
        let start = Instant::now();
        let result = storing.await;
        let metrics = &self.services.metrics;
        metrics.observe_stage("store", start.elapsed());
        result
    }
}
