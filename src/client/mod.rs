//! Finding and reading the game client's files, loose or packed. Nothing is ever written there.

pub(crate) mod database;
mod finder;
mod layout;
mod stamp;

use std::fmt::Display;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::{PoisonError, RwLock};

use finder::Finder;
pub use stamp::Stamp;

pub use crate::errors::ClientError;
use crate::formats::pack;

/// The index of a packed client's packs, from its root.
const PACK_INDEX: &str = "versions/primary.pki";

/// All that the brick library needs of a client.
pub trait ClientFiles {
    /// The file of that name under `res`, or `None` if the client has no such file.
    fn read(&self, name: &str) -> Result<Option<Vec<u8>>, ClientError>;
}

/// A game client on disk.
pub struct Client {
    location: PathBuf,
    res: PathBuf,
    packs: RwLock<Option<Packs>>,
    finder: Finder,
}

struct Packs {
    /// The folder that the index's paths start from.
    root: PathBuf,
    index: pack::Index,
}

/// Where the index says that a file is.
struct PackedFile {
    root: PathBuf,
    pack: String,
    key: u32,
}

impl ClientFiles for Client {
    fn read(&self, name: &str) -> Result<Option<Vec<u8>>, ClientError> {
        Client::read(self, name)
    }
}

impl Client {
    /// Tries the layouts that DLU's master accepts, in its order, and then any `res` that has
    /// `brickprimitives`.
    pub fn open(location: &Path) -> Result<Self, ClientError> {
        fs::read_dir(location).map_err(|error| unreadable(location, error))?;
        let Some(layout) = layout::recognise(location) else {
            return Err(ClientError::Unreadable(format!(
                "{} is not a LEGO Universe client: tried client/ with versions/, res/pack, pack, \
                 and cdclient.fdb, CDServer.sqlite or brickprimitives in res/ and in the folder \
                 itself",
                location.display()
            )));
        };
        let client = Self {
            location: location.to_owned(),
            res: layout.res,
            packs: RwLock::default(),
            finder: Finder::default(),
        };
        client.open_packs(layout.packed_root)?;
        Ok(client)
    }

    /// Whether anything listed or read so far has changed. If so, it will all be read afresh.
    pub(crate) fn follow_changes(&self) -> bool {
        if !self.finder.forget_if_changed() {
            return false;
        }
        if let Some(layout) = layout::recognise(&self.location) {
            // The old index serves until the new one is whole, which is one more change.
            let _ = self.open_packs(layout.packed_root);
        }
        true
    }

    fn open_packs(&self, root: Option<PathBuf>) -> Result<(), ClientError> {
        if let Some(root) = root
            && let Some(packs) = self.read_index(root)?
        {
            *self.packs.write().unwrap_or_else(PoisonError::into_inner) = Some(packs);
        }
        Ok(())
    }

    fn read_index(&self, root: PathBuf) -> Result<Option<Packs>, ClientError> {
        let Some(path) = self.finder.find(&root, PACK_INDEX)? else {
            // An unpacked client often keeps its pack folder.
            if self.has_bricks() {
                return Ok(None);
            }
            let reason = "a packed client needs this index beside its client folder";
            return Err(unreadable(&root.join(PACK_INDEX), reason));
        };
        self.finder.watch(&path);
        let bytes = read_whole(&path).map_err(|error| unreadable(&path, error))?;
        let index = pack::Index::read(&bytes).map_err(|error| unreadable(&path, error))?;
        Ok(Some(Packs { root, index }))
    }

    pub fn res(&self) -> &Path {
        &self.res
    }

    pub fn is_packed(&self) -> bool {
        let packs = self.packs.read().unwrap_or_else(PoisonError::into_inner);
        packs.is_some()
    }

    /// The folder with the index of the packs, if the client is packed.
    pub fn versions_folder(&self) -> Option<PathBuf> {
        let packs = self.packs.read().unwrap_or_else(PoisonError::into_inner);
        self.finder.find(&packs.as_ref()?.root, "versions").ok()?
    }

    /// Whether there is brick geometry at all. This looks at the disk afresh, so that a folder that
    /// went away is noticed.
    pub fn has_bricks(&self) -> bool {
        if let Some(folder) = self.loose_path("brickprimitives/lod0")
            && let Ok(mut entries) = fs::read_dir(folder)
            && entries.next().is_some()
        {
            return true;
        }
        // Packs cannot be listed, but every client has the brick database, and it describes the
        // geometry beside it.
        self.has_pack_for("brickprimitives/lod0/3001.g") || self.has_pack_for("brickdb.zip")
    }

    fn has_pack_for(&self, name: &str) -> bool {
        let Some(file) = self.packed_file(name) else {
            return false;
        };
        matches!(self.finder.find(&file.root, &file.pack), Ok(Some(path)) if path.exists())
    }

    /// The loose file of that name under `res`.
    pub fn loose_path(&self, name: &str) -> Option<PathBuf> {
        self.finder.find(&self.res, name).ok().flatten()
    }

    /// The names of the folders in one under `res`, in lower case. Those in packs are not found.
    pub(crate) fn loose_folders_in(&self, name: &str) -> Vec<String> {
        let listing = self
            .loose_path(name)
            .and_then(|path| fs::read_dir(path).ok());
        let entries = listing.into_iter().flatten().flatten();
        let folders = entries.filter(|entry| entry.file_type().is_ok_and(|kind| !kind.is_file()));
        folders
            .map(|folder| folder.file_name().to_string_lossy().to_lowercase())
            .collect()
    }

    /// The file of that name under `res`, in any letter case and with either slash. A loose file
    /// wins over a packed one.
    pub fn read(&self, name: &str) -> Result<Option<Vec<u8>>, ClientError> {
        if let Some(path) = self.finder.find(&self.res, name)?
            && !path.is_dir()
        {
            self.finder.watch(&path);
            let content = read_whole(&path).map_err(|error| unreadable(&path, error))?;
            return Ok(Some(content));
        }
        match self.packed_file(name) {
            Some(file) => self.read_packed(name, &file).map(Some),
            None => Ok(None),
        }
    }

    /// How much [`Client::read`] would give, or `None` if it would give nothing.
    pub fn file_size(&self, name: &str) -> Option<usize> {
        let size = match self.loose_path(name) {
            Some(path) if !path.is_dir() => fs::metadata(path).ok()?.len() as usize,
            _ => self.packed_size(name)?,
        };
        Some(size.min(pack::MAX_FILE_BYTES))
    }

    fn packed_size(&self, name: &str) -> Option<usize> {
        let file = self.packed_file(name)?;
        let path = self.finder.find(&file.root, &file.pack).ok()??;
        pack::file_size(&mut File::open(path).ok()?, file.key).ok()?
    }

    fn packed_file(&self, name: &str) -> Option<PackedFile> {
        let packs = self.packs.read().unwrap_or_else(PoisonError::into_inner);
        let packs = packs.as_ref()?;
        let path = finder::components(name)?.join("/");
        let key = pack::name_key(&format!("client/res/{path}"));
        let pack = packs.index.pack_of(key)?;
        Some(PackedFile {
            root: packs.root.clone(),
            pack: pack.into(),
            key,
        })
    }

    fn read_packed(&self, name: &str, file: &PackedFile) -> Result<Vec<u8>, ClientError> {
        let bad_pack = |problem: &str| ClientError::Pack {
            name: name.into(),
            pack: file.pack.clone(),
            problem: problem.into(),
        };
        let Some(path) = self.finder.find(&file.root, &file.pack)? else {
            return Err(bad_pack("is missing"));
        };
        self.finder.watch(&path);
        let mut pack = File::open(&path).map_err(|error| unreadable(&path, error))?;
        match pack::read_file(&mut pack, file.key) {
            Ok(Some(content)) => Ok(content),
            Ok(None) => Err(bad_pack("does not hold it")),
            Err(error) if error.kind() == io::ErrorKind::InvalidData => {
                Err(bad_pack(&format!("is damaged ({error})")))
            }
            Err(error) => Err(unreadable(&path, error)),
        }
    }
}

fn read_whole(path: &Path) -> io::Result<Vec<u8>> {
    let mut file = File::open(path)?;
    if file.metadata()?.len() > pack::MAX_FILE_BYTES as u64 {
        let limit = pack::MAX_FILE_BYTES >> 20;
        return Err(io::Error::other(format!("it is larger than {limit} MiB")));
    }
    let mut content = Vec::new();
    file.read_to_end(&mut content)?;
    Ok(content)
}

fn unreadable(path: &Path, reason: impl Display) -> ClientError {
    ClientError::Unreadable(format!("cannot read {}: {reason}", path.display()))
}
