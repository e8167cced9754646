//! The folder or bucket that holds a mirror.

use std::fs::{self, File, TryLockError};
use std::io;
use std::path::PathBuf;

use actix_web::web::Bytes;
use object_store::path::Path;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::MirrorError;
use super::state::Layout;
use crate::content_manifest::FileName;
use crate::digest::FileDigest;
use crate::platform::random;
use crate::settings::{MachineSettings, StoreUrl};
use crate::store::Place;

/// The state lists private models, and lies among files that are served to anybody. So its folder's
/// name goes on with a random number.
const STATE_PREFIX: &str = ".mirror-";
const STATE_NAME_BYTES: usize = 16;
const LOCK_NAME: &str = ".mirror.lock";
/// Every item has a file under it.
const SD0_FOLDER: &str = "BrickModels";
const MAX_STATE_BYTES: u64 = 256 << 20;

pub struct Target {
    place: Place,
    state_folder: String,
    /// A bucket has none.
    _lock: Option<File>,
}

impl Target {
    pub async fn open(url: &StoreUrl, settings: &MachineSettings) -> Result<Self, MirrorError> {
        let (url, lock) = match url {
            StoreUrl::Folder(folder) => {
                let (folder, lock) = create_and_lock(folder)?;
                (StoreUrl::Folder(folder), Some(lock))
            }
            StoreUrl::S3 { .. } => (url.clone(), None),
        };
        let place = Place::open(&url, settings)?;
        let store = settings.object_store_url.as_ref();
        if store.is_some_and(|store| store.lies_in(&url)) || place.holds_a_store().await? {
            return Err(MirrorError::IsTheStore);
        }
        let folders = place.top_folders().await?.into_iter();
        let found = folders.filter(|name| name.starts_with(STATE_PREFIX)).min();
        let random_name = || format!("{STATE_PREFIX}{}", random::hex_of(STATE_NAME_BYTES));
        Ok(Self {
            place,
            state_folder: found.unwrap_or_else(random_name),
            _lock: lock,
        })
    }

    /// For a mirror without a state, which could never remove them.
    pub async fn check_has_no_downloads(&self, layout: &Layout) -> Result<(), MirrorError> {
        let folder: Path = layout.base.segments().chain([SD0_FOLDER]).collect();
        match self.place.list(folder.as_ref()).next().await? {
            Some(_) => Err(MirrorError::LostState),
            None => Ok(()),
        }
    }

    pub async fn read_state<T: DeserializeOwned>(
        &self,
        name: &str,
    ) -> Result<Option<T>, MirrorError> {
        let path = self.state_path(name);
        let Some(json) = self.place.read(&path, MAX_STATE_BYTES).await? else {
            return Ok(None);
        };
        serde_json::from_slice(&json).map_err(|_| self.bad_state(name))
    }

    pub fn bad_state(&self, name: &str) -> MirrorError {
        let path = self.state_path(name).to_string();
        MirrorError::BadState { path }
    }

    pub async fn write_state(&self, name: &str, state: &impl Serialize) -> Result<(), MirrorError> {
        let json = serde_json::to_vec(state).expect("our own types serialise");
        Ok(self
            .place
            .write(&self.state_path(name), json.into())
            .await?)
    }

    fn state_path(&self, name: &str) -> Path {
        Path::from_iter([self.state_folder.clone(), format!("{name}.json")])
    }

    pub fn files_of<'a>(&'a self, id: u64, layout: &'a Layout) -> ItemFiles<'a> {
        ItemFiles {
            place: &self.place,
            layout,
            id,
        }
    }
}

/// Returns the folder's real path too.
fn create_and_lock(folder: &std::path::Path) -> Result<(PathBuf, File), MirrorError> {
    let open = || -> io::Result<(PathBuf, File)> {
        fs::create_dir_all(folder)?;
        Ok((
            folder.canonicalize()?,
            File::create(folder.join(LOCK_NAME))?,
        ))
    };
    let folder = folder.to_owned();
    let (real_path, lock) = match open() {
        Ok(opened) => opened,
        Err(source) => return Err(MirrorError::Unwritable { folder, source }),
    };
    match lock.try_lock() {
        Err(TryLockError::WouldBlock) => Err(MirrorError::InUse { folder }),
        // A share may have no locks.
        Ok(()) | Err(TryLockError::Error(_)) => Ok((real_path, lock)),
    }
}

/// The mirror's files of one id. Each name stands for all of its copies.
pub struct ItemFiles<'a> {
    place: &'a Place,
    layout: &'a Layout,
    pub id: u64,
}

impl ItemFiles<'_> {
    pub async fn holds(&self, name: FileName, expected: FileDigest) -> Result<bool, MirrorError> {
        for path in self.paths(name) {
            let content = self.place.read(&path, expected.size).await?;
            if content.is_none_or(|content| FileDigest::of(&content) != expected) {
                return Ok(false);
            }
        }
        Ok(true)
    }

    pub async fn write(&self, name: FileName, content: &Bytes) -> Result<(), MirrorError> {
        for path in self.paths(name) {
            self.place.write(&path, content.clone()).await?;
        }
        Ok(())
    }

    pub async fn delete(&self, name: FileName) -> Result<(), MirrorError> {
        for path in self.paths(name) {
            self.place.delete(&path).await?;
        }
        Ok(())
    }

    fn paths(&self, name: FileName) -> Vec<Path> {
        let under_base =
            |path: String| self.layout.base.segments().chain(path.split('/')).collect();
        let paths = name.client_paths(self.id, &self.layout.data_centers);
        paths.into_iter().map(under_base).collect()
    }
}
