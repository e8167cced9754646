//! Finding and reading the game client's files, loose or packed. Nothing is ever written there.

pub(crate) mod database;

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use rustc_hash::FxHashMap;

pub use crate::errors::ClientError;
use crate::formats::pack;

/// A folder's entries by lower-case name.
type Listing = Arc<FxHashMap<String, OsString>>;

pub struct Client {
    res: PathBuf,
    packs: Option<(PathBuf, pack::Index)>,
    listings: Mutex<FxHashMap<PathBuf, Listing>>,
}

impl Client {
    /// Tries the layouts that DLU's master accepts, in its order, and then any `res` that has `brickprimitives`.
    pub fn open(location: &Path) -> Result<Self, ClientError> {
        fs::read_dir(location).map_err(|error| unreadable(location, &error))?;
        let mut client = Self {
            res: PathBuf::new(),
            packs: None,
            listings: Mutex::default(),
        };
        let find = |name: &str| client.find(location, name).ok().flatten();
        let loose = |prefix: &str| {
            ["cdclient.fdb", "CDServer.sqlite", "brickprimitives"]
                .iter()
                .any(|name| find(&format!("{prefix}{name}")).is_some())
        };
        let (res, root) = if find("client/res").is_some() && find("versions").is_some() {
            (find("client/res"), Some(location.to_owned()))
        } else if find("res/pack").is_some() {
            (find("res"), Some(location.join("..")))
        } else if find("pack").is_some() {
            (Some(location.to_owned()), Some(location.join("../..")))
        } else {
            (
                ["res/", "", "client/res/"]
                    .into_iter()
                    .find(|prefix| loose(prefix))
                    .and_then(find),
                None,
            )
        };
        client.res = res.ok_or_else(|| {
            ClientError::Unreadable(format!(
                "{} is not a LEGO Universe client: tried client/ with versions/, res/pack, pack, and \
                 cdclient.fdb, CDServer.sqlite or brickprimitives in res/ and in the folder itself",
                location.display()
            ))
        })?;
        if let Some(root) = root {
            client.open_packs(root)?;
        }
        Ok(client)
    }

    fn open_packs(&mut self, root: PathBuf) -> Result<(), ClientError> {
        match self.find(&root, "versions/primary.pki")? {
            Some(path) => {
                let index = pack::Index::read(&read_whole(&path)?)
                    .map_err(|error| unreadable(&path, &error))?;
                self.packs = Some((root, index));
            }
            // An unpacked client often keeps its pack folder.
            None if self.has_bricks() => {}
            None => {
                return Err(unreadable(
                    &root.join("versions/primary.pki"),
                    &"a packed client needs this index beside its client folder",
                ));
            }
        }
        Ok(())
    }

    pub fn res(&self) -> &Path {
        &self.res
    }

    pub fn is_packed(&self) -> bool {
        self.packs.is_some()
    }

    /// Whether there is brick geometry at all. Looks at the disk afresh, so that a folder that went away is noticed.
    pub fn has_bricks(&self) -> bool {
        let loose = self
            .loose_path("brickprimitives/lod0")
            .and_then(|folder| fs::read_dir(folder).ok()?.next())
            .is_some();
        // Packs cannot be listed, but every client has the brick database, and it describes the geometry beside it.
        let packed = |name: &str| {
            self.pack_of(name).is_some_and(|(root, pack, _)| {
                self.find(root, pack)
                    .is_ok_and(|path| path.is_some_and(|path| path.exists()))
            })
        };
        loose || packed("brickprimitives/lod0/3001.g") || packed("brickdb.zip")
    }

    /// The loose file of that name under `res`.
    pub fn loose_path(&self, name: &str) -> Option<PathBuf> {
        self.find(&self.res, name).ok().flatten()
    }

    /// The file of that name under `res`, in any letter case and with either slash. A loose file wins.
    pub fn read(&self, name: &str) -> Result<Option<Vec<u8>>, ClientError> {
        if let Some(path) = self.find(&self.res, name)?.filter(|path| !path.is_dir()) {
            return read_whole(&path).map(Some);
        }
        let Some((root, pack, key)) = self.pack_of(name) else {
            return Ok(None);
        };
        let problem = |problem: String| ClientError::Pack {
            name: name.into(),
            pack: pack.into(),
            problem,
        };
        let path = self
            .find(root, pack)?
            .ok_or_else(|| problem("is missing".into()))?;
        match File::open(&path).and_then(|mut file| pack::read_file(&mut file, key)) {
            Ok(None) => Err(problem("does not hold it".into())),
            Ok(content) => Ok(content),
            Err(error) if error.kind() == io::ErrorKind::InvalidData => {
                Err(problem(format!("is damaged ({error})")))
            }
            Err(error) => Err(unreadable(&path, &error)),
        }
    }

    fn pack_of(&self, name: &str) -> Option<(&Path, &str, u32)> {
        let (root, index) = self.packs.as_ref()?;
        let key = pack::name_key(&format!("client/res/{}", components(name)?.join("/")));
        Some((root, index.pack_of(key)?, key))
    }

    /// Each step takes a name out of the folder's own listing, so no name leads outside `base`.
    fn find(&self, base: &Path, name: &str) -> Result<Option<PathBuf>, ClientError> {
        let Some(components) = components(name) else {
            return Ok(None);
        };
        let mut path = base.to_owned();
        for component in components {
            let listing = self.listing(&path)?;
            let Some(entry) = listing.get(&component.to_lowercase()) else {
                return Ok(None);
            };
            path.push(entry);
        }
        Ok(Some(path))
    }

    fn listing(&self, folder: &Path) -> Result<Listing, ClientError> {
        let mut listings = self.listings.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(known) = listings.get(folder) {
            return Ok(known.clone());
        }
        let names = fs::read_dir(folder)
            .and_then(|entries| entries.map(|entry| Ok(entry?.file_name())).collect());
        let mut names: Vec<OsString> = match names {
            Err(error) if error.kind() == io::ErrorKind::NotADirectory => Vec::new(),
            other => other.map_err(|error| unreadable(folder, &error))?,
        };
        // Where names differ only in case, the same one must win every time.
        names.sort_unstable();
        let listing: Listing = Arc::new(
            names
                .into_iter()
                .map(|name| (name.to_string_lossy().to_lowercase(), name))
                .collect(),
        );
        listings.insert(folder.to_owned(), listing.clone());
        Ok(listing)
    }
}

/// `None` if the name climbs above where it starts.
fn components(name: &str) -> Option<Vec<&str>> {
    let mut components = Vec::new();
    for component in name.split(['/', '\\']).map(str::trim) {
        match component {
            "" | "." => {}
            ".." => drop(components.pop()?),
            _ => components.push(component),
        }
    }
    Some(components)
}

fn read_whole(path: &Path) -> Result<Vec<u8>, ClientError> {
    let read = || {
        let mut file = File::open(path)?;
        if file.metadata()?.len() > pack::MAX_FILE_BYTES as u64 {
            return Err(io::Error::other(format!(
                "it is larger than {} MiB",
                pack::MAX_FILE_BYTES >> 20
            )));
        }
        let mut content = Vec::new();
        file.read_to_end(&mut content).map(|_| content)
    };
    read().map_err(|error| unreadable(path, &error))
}

fn unreadable(path: &Path, reason: &dyn std::fmt::Display) -> ClientError {
    ClientError::Unreadable(format!("cannot read {}: {reason}", path.display()))
}
