//! The client's `brickdb.zip`, which can be replaced while jobs use it.

use std::sync::{Arc, OnceLock, PoisonError, RwLock};

use rustc_hash::FxHashMap;

use crate::client::{ClientError, ClientFiles};
use crate::formats::Malformed;
use crate::formats::brickdb::{BrickDatabase, Material, Primitive};
use crate::formats::lxfml::Model;

pub struct Database {
    archive: RwLock<Option<Arc<Archive>>>,
    first_colors: Colors,
}

struct Archive {
    entries: BrickDatabase,
    aliases: OnceLock<FxHashMap<u32, u32>>,
    assembly_aliases: OnceLock<FxHashMap<u32, u32>>,
}

/// Jobs borrow from these, so they are never freed. Each replacement of the file that changes them
/// adds some kilobytes to a chain, whose last link counts.
#[derive(Default)]
struct Colors {
    materials: FxHashMap<u32, Material>,
    problem: Option<String>,
    newer: OnceLock<Box<Colors>>,
}

#[derive(Debug, thiserror::Error)]
enum DatabaseError {
    #[error("it is missing")]
    Missing,
    #[error(transparent)]
    Unreadable(#[from] ClientError),
    #[error(transparent)]
    Malformed(#[from] Malformed),
}

impl Database {
    pub fn open(client: &impl ClientFiles) -> Self {
        let (archive, colors) = read(client);
        Self {
            archive: RwLock::new(archive),
            first_colors: colors,
        }
    }

    /// A sound database is not given up for a damaged one, which may only be half copied. Two calls
    /// must not overlap.
    pub fn read_again(&self, client: &impl ClientFiles) {
        let (archive, colors) = read(client);
        let known = self.colors();
        if colors.problem.is_some() && known.problem.is_none() {
            return;
        }
        *self.archive.write().unwrap_or_else(PoisonError::into_inner) = archive;
        if colors.materials != known.materials || colors.problem != known.problem {
            known.newer.get_or_init(|| Box::new(colors));
        }
    }

    pub fn problem(&self) -> Option<&str> {
        self.colors().problem.as_deref()
    }

    pub fn material(&self, id: u32) -> Option<&Material> {
        self.colors().materials.get(&id)
    }

    pub fn primitive(&self, file_id: u32) -> Result<Option<Primitive>, Malformed> {
        match self.archive() {
            Some(archive) => archive.entries.primitive(file_id),
            None => Ok(None),
        }
    }

    /// The id that the files of the design with this other id go by.
    pub fn design_of_alias(&self, alias: u32) -> Option<u32> {
        let archive = self.archive()?;
        let aliases = archive.aliases.get_or_init(|| archive.entries.aliases());
        aliases.get(&alias).copied()
    }

    /// By any of its ids.
    pub fn assembly(&self, id: u32) -> Result<Option<Model>, Malformed> {
        let Some(archive) = self.archive() else {
            return Ok(None);
        };
        if let Some(assembly) = archive.entries.assembly(id)? {
            return Ok(Some(assembly));
        }
        let read_aliases = || archive.entries.assembly_aliases();
        match archive.assembly_aliases.get_or_init(read_aliases).get(&id) {
            Some(&file_id) => archive.entries.assembly(file_id),
            None => Ok(None),
        }
    }

    fn archive(&self) -> Option<Arc<Archive>> {
        let archive = self.archive.read().unwrap_or_else(PoisonError::into_inner);
        archive.clone()
    }

    fn colors(&self) -> &Colors {
        let mut colors = &self.first_colors;
        while let Some(newer) = colors.newer.get() {
            colors = newer;
        }
        colors
    }
}

/// A database whose colours cannot be read is still used for everything else.
fn read(client: &impl ClientFiles) -> (Option<Arc<Archive>>, Colors) {
    let mut colors = Colors::default();
    let entries = match read_entries(client) {
        Ok(entries) => entries,
        Err(error) => {
            colors.problem = Some(error.to_string());
            return (None, colors);
        }
    };
    match entries.materials() {
        Ok(materials) => colors.materials = materials,
        Err(error) => colors.problem = Some(error.to_string()),
    }
    let archive = Archive {
        entries,
        aliases: OnceLock::new(),
        assembly_aliases: OnceLock::new(),
    };
    (Some(Arc::new(archive)), colors)
}

fn read_entries(client: &impl ClientFiles) -> Result<BrickDatabase, DatabaseError> {
    let Some(bytes) = client.read("brickdb.zip")? else {
        return Err(DatabaseError::Missing);
    };
    Ok(BrickDatabase::open(bytes)?)
}
