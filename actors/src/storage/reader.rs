//! The output folder as HTTP requests see it: read-only, and without a word to Storage.

use std::path::PathBuf;

use serde::de::DeserializeOwned;
use tokio::sync::watch;

use super::builds::Combinations;
use super::layout::Layout;
use crate::item::{Item, Kind};

/// Its methods look at the disk, so an async actor must not call them on its own loop.
#[derive(Clone)]
pub struct StoredFiles {
    layout: Layout,
    combinations: watch::Receiver<Combinations>,
}

impl StoredFiles {
    pub(super) fn new(layout: Layout, combinations: watch::Receiver<Combinations>) -> Self {
        Self {
            layout,
            combinations,
        }
    }

    pub fn path_of(&self, folder: Item) -> PathBuf {
        self.layout.folder(folder)
    }

    pub fn is_stored(&self, folder: Item) -> bool {
        self.layout.is_stored(folder)
    }

    pub fn has_file(&self, folder: Item, name: &str) -> bool {
        self.layout.has_file(folder, name)
    }

    pub fn read_json<T: DeserializeOwned>(&self, folder: Item, name: &str) -> Option<T> {
        self.layout.read_json(folder, name)
    }

    /// Where a row's files may lie, the likelier first, as far as is known without the database.
    pub fn folders_of(&self, row: Item) -> impl Iterator<Item = Item> + use<> {
        let combination_id = match row.kind {
            Kind::Model => None,
            Kind::Modular => self.combinations.borrow().get(&row.id).copied(),
        };
        row.folders(combination_id)
    }
}
