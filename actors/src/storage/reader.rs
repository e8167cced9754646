//! The output folder as HTTP requests see it: read-only, and without a word to Storage.

use std::collections::HashSet;
use std::fs::File;
use std::io::{self, ErrorKind, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::SystemTime;

use actix::Recipient;
use serde::de::DeserializeOwned;
use tokio::sync::watch;
use ugc_core::formats::deflate::Chunk;

use super::blocks::{BlockList, Blocks};
use super::builds::Combinations;
use super::courier::Fetch;
use super::delta_pair::{DeltaPair, DeltaReader};
use super::integrity::{Check, Depth, harm_behind};
use super::layout::{self, Layout};
use super::manifest::Manifest;
use super::{StoredMesh, disk};
use crate::item::{Folder, Item, Kind};
use crate::platform::faults;
use crate::store::Pointers;

/// Beyond this the list starts afresh, which costs each file on it one more check.
const MAX_CHECKED_FILES: usize = 16_384;

/// Its methods look at the disk, so an async actor must not call them on its own loop.
#[derive(Clone)]
pub struct StoredFiles {
    layout: Layout,
    combinations: watch::Receiver<Combinations>,
    blocks: watch::Receiver<BlockList>,
    /// Empty without an object store.
    pub(super) pointers: watch::Receiver<Pointers>,
    pub(super) courier: Option<Recipient<Fetch>>,
    /// So that a download need not read the manifest each time.
    checked: Arc<Mutex<HashSet<FileVersion>>>,
}

/// It stays whole even if its folder is swapped or evicted.
pub struct OpenFile {
    pub file: File,
    pub version: FileVersion,
}

/// What a stored delta gives. It stays whole as an [`OpenFile`] does.
pub struct OpenDelta {
    pub result: DeltaReader,
    /// That of the delta, which decides every byte of the result.
    pub version: FileVersion,
}

/// A stored file is never changed in place, so its time and size tell it from any other.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct FileVersion {
    folder: Folder,
    name_crc32: u32,
    pub modified: SystemTime,
    pub size: u64,
}

/// What made a folder's files. `None` where that is not known.
pub struct Recipes {
    pub mesh: Option<String>,
    pub icon: Option<String>,
    /// Of the LXFML.
    pub source_md5: Option<String>,
}

#[derive(Debug, thiserror::Error)]
pub enum FileError {
    #[error("the file is damaged")]
    Damaged,
    #[error(transparent)]
    Unreadable(io::Error),
}

impl From<io::Error> for FileError {
    fn from(error: io::Error) -> Self {
        match harm_behind(&error) {
            Some(_) => Self::Damaged,
            None => Self::Unreadable(error),
        }
    }
}

impl StoredFiles {
    pub(super) fn new(
        layout: Layout,
        combinations: watch::Receiver<Combinations>,
        blocks: watch::Receiver<BlockList>,
    ) -> Self {
        Self {
            layout,
            combinations,
            blocks,
            pointers: watch::Sender::default().subscribe(),
            courier: None,
            checked: Arc::default(),
        }
    }

    /// For looking at a folder that no server of this process has opened. No build is known.
    pub fn at(output_folder: PathBuf) -> Self {
        let (_, no_builds) = watch::channel(Combinations::new());
        let blocks = Blocks::load(&output_folder).subscribe();
        Self::new(Layout::new(output_folder), no_builds, blocks)
    }

    /// With the same list of blocked models.
    pub fn with_folders_in(mut self, other_folder: &Path) -> Self {
        self.layout = Layout::new(other_folder.to_owned());
        self
    }

    /// This looks at no disk.
    pub fn is_blocked(&self, model_id: i64) -> bool {
        let blocks = self.blocks.borrow();
        blocks.get(&model_id).is_some_and(|block| block.is_blocked)
    }

    pub fn block_list(&self) -> watch::Receiver<BlockList> {
        self.blocks.clone()
    }

    pub fn all_folders(&self) -> impl Iterator<Item = Folder> {
        self.layout.all_folders()
    }

    /// `None` if there is no such file. Its size is checked, and its content too if it is small.
    pub fn open(
        &self,
        folder: impl Into<Folder>,
        name: &str,
    ) -> Result<Option<OpenFile>, FileError> {
        let folder = folder.into();
        let file = match File::open(self.layout.file(folder, name)) {
            Ok(file) => file,
            Err(error) => match error.kind() {
                ErrorKind::NotFound | ErrorKind::NotADirectory => return Ok(None),
                _ => return Err(error.into()),
            },
        };
        let metadata = file.metadata()?;
        let version = FileVersion {
            folder,
            name_crc32: crc32fast::hash(name.as_bytes()),
            modified: metadata.modified()?,
            size: metadata.len(),
        };
        if !self.checked().contains(&version) {
            self.check(name, version)?;
        }
        Ok(Some(OpenFile { file, version }))
    }

    /// `name` is that of the result. `None` if the folder has no delta for it, or lacks the base.
    pub fn open_delta(&self, folder: Item, name: &str) -> Result<Option<OpenDelta>, FileError> {
        match self.open_delta_once(folder, name) {
            // A remake between the two openings looks like damage.
            Err(FileError::Damaged) => self.open_delta_once(folder, name),
            opened => opened,
        }
    }

    fn open_delta_once(&self, folder: Item, name: &str) -> Result<Option<OpenDelta>, FileError> {
        let delta_name = layout::delta_of(name);
        let Some(base_name) = layout::base_of(&delta_name) else {
            return Ok(None);
        };
        let Some(delta) = self.open(folder, &delta_name)? else {
            return Ok(None);
        };
        faults::wait_while_active("stall-before-base", folder.id);
        let Some(base) = self.open(folder, &base_name)? else {
            return Ok(None);
        };
        let pair = DeltaPair {
            delta: delta.file,
            base: base.file,
        };
        Ok(Some(OpenDelta {
            result: pair.into_reader()?,
            version: delta.version,
        }))
    }

    fn check(&self, name: &str, version: FileVersion) -> Result<(), FileError> {
        let path = self.path_of(version.folder);
        let check = Check::without_pauses(&path, Depth::Quick);
        if !check.is_whole(name, &self.manifest(version.folder)?)? {
            return Err(FileError::Damaged);
        }
        let mut checked = self.checked();
        if checked.len() == MAX_CHECKED_FILES {
            checked.clear();
        }
        checked.insert(version);
        Ok(())
    }

    fn checked(&self) -> MutexGuard<'_, HashSet<FileVersion>> {
        self.checked.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Whether a file that the folder should have is not there.
    pub fn is_incomplete(&self, folder: Item) -> bool {
        let missing = Check::without_pauses(&self.path_of(folder), Depth::Quick).missing_files();
        missing.is_ok_and(|names| !names.is_empty())
    }

    /// How to read the download's `.gz` as sd0. `None` for one that DLU's own server made.
    pub fn sd0_chunks(&self, folder: Item, name: &str) -> Result<Option<Vec<Chunk>>, FileError> {
        Ok(self.manifest(folder)?.sd0_chunks.remove(name))
    }

    fn manifest(&self, folder: impl Into<Folder>) -> Result<Manifest, FileError> {
        Ok(Manifest::read(&self.path_of(folder))?)
    }

    pub fn path_of(&self, folder: impl Into<Folder>) -> PathBuf {
        self.layout.folder(folder)
    }

    pub fn is_stored(&self, folder: impl Into<Folder>) -> bool {
        self.layout.is_stored(folder)
    }

    pub fn has_file(&self, folder: impl Into<Folder>, name: &str) -> bool {
        self.layout.has_file(folder, name)
    }

    /// Whether the folder has the file, plain, gzipped or as a delta.
    pub fn can_give(&self, folder: Item, name: &str) -> bool {
        let delta = layout::delta_of(name);
        let has_base = || layout::base_of(&delta).is_some_and(|base| self.has_file(folder, &base));
        self.has_file(folder, name)
            || self.has_file(folder, &layout::gzipped(name))
            || (self.has_file(folder, &delta) && has_base())
    }

    /// It changes whenever the folder's files do. `None` without the folder.
    pub fn changed_on_disk_at(&self, folder: Item) -> Option<SystemTime> {
        Some(disk::measure(&self.path_of(folder))?.changed_at)
    }

    /// When the file, plain or gzipped, was written.
    pub(super) fn written_on_disk_at(
        &self,
        folder: impl Into<Folder>,
        name: &str,
    ) -> Option<SystemTime> {
        let folder = folder.into();
        let modified = |name: &str| layout::modified(&self.layout.file(folder, name));
        modified(name).or_else(|| modified(&layout::gzipped(name)))
    }

    /// `name` is without `.gz` or `.delta`.
    pub fn open_mesh(&self, folder: impl Into<Folder>, name: &str) -> io::Result<StoredMesh> {
        StoredMesh::open(&self.path_of(folder), name)
    }

    /// Of the copy in the output folder, which may be about to be replaced.
    pub fn recipes_on_disk(&self, folder: impl Into<Folder>) -> Recipes {
        let manifest = self.manifest(folder).unwrap_or_default();
        Recipes {
            mesh: manifest.mesh_recipe,
            icon: manifest.icon_recipe,
            source_md5: manifest.source_md5,
        }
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

/// A gzip file ends with the size of its content. The file is left at its start.
pub fn inflated_size(file: &mut File) -> io::Result<u32> {
    let mut size = [0; size_of::<u32>()];
    file.seek(SeekFrom::End(-(size.len() as i64)))?;
    file.read_exact(&mut size)?;
    file.rewind()?;
    Ok(u32::from_le_bytes(size))
}
