//! What [`StoredFiles`] knows of folders wherever they are kept: in the object store, or else in the
//! output folder. Its other methods see only the output folder, so a reader fetches first.

use std::time::SystemTime;

use actix::Recipient;
use tokio::sync::{oneshot, watch};

use super::courier::Fetch;
use super::layout::{self, CombinationFile};
use super::reader::Recipes;
use super::{StoredFiles, Summary};
use crate::item::{Folder, Item};
use crate::store::{Pointer, Pointers, StoreError};

type Fetched = Result<(), StoreError>;

impl StoredFiles {
    /// Without a courier it knows what the store has, and fetches none of it.
    pub fn with_store(
        mut self,
        pointers: watch::Receiver<Pointers>,
        courier: Option<Recipient<Fetch>>,
    ) -> Self {
        self.pointers = pointers;
        self.courier = courier;
        self
    }

    /// Whether the database has said what the store holds.
    pub fn knows_store(&self) -> bool {
        self.pointers.borrow().read_at.is_some()
    }

    /// `None` if the store has never had the folder. This looks at no disk.
    pub fn pointer(&self, folder: impl Into<Folder>) -> Option<Pointer> {
        let pointers = self.pointers.borrow();
        pointers.by_folder.get(&folder.into()).cloned()
    }

    /// This looks at no disk.
    pub fn is_in_store(&self, folder: impl Into<Folder>) -> bool {
        self.pointers.borrow().get(folder.into()).is_some()
    }

    pub fn is_kept(&self, folder: impl Into<Folder>) -> bool {
        let folder = folder.into();
        self.is_in_store(folder) || self.is_stored(folder)
    }

    /// Has the output folder hold the store's version, if there is one.
    pub async fn fetch(&self, folder: impl Into<Folder>) -> Fetched {
        match self.ask_courier(folder.into()) {
            Some(answered) => answered.await.unwrap_or(Err(StoreError::Stopping)),
            None => Ok(()),
        }
    }

    /// [`StoredFiles::fetch`] for a worker.
    pub fn fetch_blocking(&self, folder: Folder) -> Fetched {
        match self.ask_courier(folder) {
            Some(answered) => answered
                .blocking_recv()
                .unwrap_or(Err(StoreError::Stopping)),
            None => Ok(()),
        }
    }

    fn ask_courier(&self, folder: Folder) -> Option<oneshot::Receiver<Fetched>> {
        let courier = self.courier.as_ref().filter(|_| self.is_in_store(folder))?;
        let (answer, answered) = oneshot::channel();
        // The Courier answers or refuses at once, so its mailbox does not grow.
        courier.do_send(Fetch { folder, answer });
        Some(answered)
    }

    pub fn recipes(&self, folder: impl Into<Folder>) -> Recipes {
        let folder = folder.into();
        let Some(summary) = self.summary(folder) else {
            return self.recipes_on_disk(folder);
        };
        Recipes {
            mesh: summary.mesh_recipe,
            icon: summary.icon_recipe,
            source_md5: summary.source_md5,
        }
    }

    /// When the file, plain or gzipped, was written. In the store, all of a folder's count as
    /// written at its last change.
    pub fn written_at(&self, folder: impl Into<Folder>, name: &str) -> Option<SystemTime> {
        let folder = folder.into();
        let published = self.pointers.borrow().get(folder).map(Pointer::time);
        published.or_else(|| self.written_on_disk_at(folder, name))
    }

    pub fn has_mesh(&self, model: Item) -> bool {
        self.is_in_store(model) || self.can_give(model, layout::MESH)
    }

    /// Of the lit NIF, inflated.
    pub fn mesh_size(&self, folder: Folder) -> Option<u64> {
        match self.summary(folder) {
            Some(summary) => summary.mesh_size(),
            None => Some(self.open_mesh(folder, layout::MESH).ok()?.size),
        }
    }

    pub fn combination_file(&self, folder: Item) -> Option<CombinationFile> {
        match self.summary(folder.into()) {
            Some(summary) => summary.combination,
            None => self.read_json(folder, layout::COMBINATION),
        }
    }

    pub fn has_ground(&self, property_id: i64) -> bool {
        let folder = Folder::Picture(property_id);
        match self.summary(folder) {
            Some(summary) => summary.has_ground,
            None => self.has_file(folder, layout::GROUND),
        }
    }

    /// `None` unless the object store has the folder.
    pub(super) fn summary(&self, folder: Folder) -> Option<Summary> {
        self.pointers.borrow().get(folder).map(Summary::of)
    }
}
