//! The client's designs and colours, loaded when first wanted and shared between jobs.

use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use rustc_hash::FxHashMap;

use super::Design;
use crate::client::{Client, ClientError};
use crate::formats::brickdb::{BrickDatabase, Material, Primitive};
use crate::formats::lxfml::MAX_SURFACES;
use crate::formats::{Malformed, geometry};

/// The client has no geometry for level 3.
const COARSEST_LEVEL: u8 = 2;
/// How far simplifying may move a surface for levels 1 and 2: under a pixel from where each is first shown.
const SIMPLIFYING_ERROR: [f32; 2] = [0.02, 0.05];
const MAX_CACHE_BYTES: usize = 96 << 20;
/// What an entry without geometry counts as, so that unknown ids cannot pile up.
const ENTRY_BYTES: usize = 256;

#[derive(Clone)]
pub enum Lookup {
    /// `file_id` differs from the id asked for when that is an alias.
    Found {
        design: Arc<Design>,
        file_id: u32,
    },
    Unknown,
    /// The client has the design, but not in a usable state. The text names the file.
    Damaged(String),
}

/// Locked while the design loads, so that two jobs never load it twice.
type Slot = Arc<Mutex<Option<Lookup>>>;

#[derive(Default)]
struct Cache {
    /// By design and level: the slot, its bytes, and when it was last used.
    entries: FxHashMap<(u32, u8), (Slot, usize, u64)>,
    bytes: usize,
    clock: u64,
}

pub struct Library {
    client: Client,
    database: Option<BrickDatabase>,
    materials: FxHashMap<u32, Material>,
    database_problem: Option<String>,
    aliases: OnceLock<FxHashMap<u32, u32>>,
    cache: Mutex<Cache>,
}

impl Library {
    pub fn new(client: Client) -> Self {
        let database = match client.read("brickdb.zip") {
            Ok(Some(bytes)) => BrickDatabase::open(bytes).map_err(|error| error.0),
            Ok(None) => Err("it is missing".into()),
            Err(error) => Err(error.to_string()),
        };
        let materials = database
            .as_ref()
            .map_err(Clone::clone)
            .and_then(|database| database.materials().map_err(|error| error.0));
        Self {
            client,
            database: database.ok(),
            database_problem: materials.as_ref().err().cloned(),
            materials: materials.unwrap_or_default(),
            aliases: OnceLock::new(),
            cache: Mutex::default(),
        }
    }

    pub fn client(&self) -> &Client {
        &self.client
    }

    /// Why `brickdb.zip` is of no use. Models are made without it, but lack its colours, aliases, bends and boxes.
    pub fn database_problem(&self) -> Option<&str> {
        self.database_problem.as_deref()
    }

    pub fn material(&self, id: u32) -> Option<&Material> {
        self.materials.get(&id)
    }

    pub fn primitive(&self, file_id: u32) -> Result<Option<Primitive>, Malformed> {
        self.database
            .as_ref()
            .map_or(Ok(None), |database| database.primitive(file_id))
    }

    pub fn design(&self, id: u32, level: u8) -> Result<Lookup, ClientError> {
        let key = (id, level.min(COARSEST_LEVEL));
        let slot = {
            let mut cache = lock(&self.cache);
            cache.clock += 1;
            let now = cache.clock;
            let entry = cache.entries.entry(key).or_default();
            entry.2 = now;
            entry.0.clone()
        };
        let mut slot = lock(&slot);
        if let Some(known) = &*slot {
            return Ok(known.clone());
        }
        let lookup = slot.insert(self.load(id, key.1)?).clone();
        drop(slot);

        let bytes = if let Lookup::Found { design, .. } = &lookup {
            design.memory_bytes()
        } else {
            ENTRY_BYTES
        };
        let mut cache = lock(&self.cache);
        if let Some(entry) = cache.entries.get_mut(&key).filter(|entry| entry.1 == 0) {
            entry.1 = bytes;
            cache.bytes += bytes;
        }
        if cache.bytes > MAX_CACHE_BYTES {
            cache.trim(MAX_CACHE_BYTES / 4 * 3);
        }
        Ok(lookup)
    }

    /// Forgets the designs used longest ago until at most `bytes` are held.
    pub fn trim(&self, bytes: usize) {
        lock(&self.cache).trim(bytes);
    }

    fn load(&self, id: u32, level: u8) -> Result<Lookup, ClientError> {
        match self.read_surfaces(id, level)? {
            Lookup::Unknown => {}
            found => return Ok(found),
        }
        if level == 0 {
            let aliases = self.aliases.get_or_init(|| {
                self.database
                    .as_ref()
                    .map(BrickDatabase::aliases)
                    .unwrap_or_default()
            });
            return aliases.get(&id).map_or(Ok(Lookup::Unknown), |&file_id| {
                self.read_surfaces(file_id, 0)
            });
        }
        let finer = match self.read_surfaces(id, level - 1)? {
            Lookup::Unknown => self.design(id, 0)?,
            found => found,
        };
        match finer {
            Lookup::Found { file_id, .. } if file_id != id => self.design(file_id, level),
            Lookup::Found { design, file_id } => Ok(Lookup::Found {
                design: Arc::new(design.simplified(SIMPLIFYING_ERROR[usize::from(level) - 1])),
                file_id,
            }),
            other => Ok(other),
        }
    }

    fn read_surfaces(&self, file_id: u32, level: u8) -> Result<Lookup, ClientError> {
        let mut surfaces = Vec::new();
        while surfaces.len() < MAX_SURFACES {
            let number = if surfaces.is_empty() {
                String::new()
            } else {
                surfaces.len().to_string()
            };
            let name = format!("brickprimitives/lod{level}/{file_id}.g{number}");
            let Some(bytes) = self.client.read(&name)? else {
                break;
            };
            match geometry::read(&bytes) {
                Ok(surface) => surfaces.push(surface),
                Err(error) => {
                    return Ok(Lookup::Damaged(format!(
                        "the client's {name} is damaged: {error}"
                    )));
                }
            }
        }
        Ok(if surfaces.is_empty() {
            Lookup::Unknown
        } else {
            Lookup::Found {
                design: Arc::new(Design::new(surfaces)),
                file_id,
            }
        })
    }
}

impl Cache {
    fn trim(&mut self, bytes: usize) {
        let mut by_age: Vec<_> = self
            .entries
            .iter()
            .map(|(key, entry)| (entry.2, *key))
            .collect();
        by_age.sort_unstable();
        for (_, key) in by_age {
            if self.bytes <= bytes {
                break;
            }
            self.bytes -= self.entries.remove(&key).map_or(0, |entry| entry.1);
        }
    }
}

/// A job that panics while loading leaves an empty slot, which the next one fills.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
