//! The client's designs and colours, loaded when first wanted and shared between jobs.

use std::sync::{Arc, Mutex, PoisonError};

use super::Design;
use super::cache::{Cache, Key};
use super::database::Database;
use crate::client::{Client, ClientError, ClientFiles};
use crate::formats::brickdb::{Material, Primitive};
use crate::formats::lxfml::{MAX_SURFACES, Model};
use crate::formats::{Malformed, geometry};

/// The client has no geometry for level 3.
const COARSEST_LEVEL: u8 = 2;
// How far simplifying may move a surface: under a pixel from where each level is first shown.
const LEVEL_1_ERROR: f32 = 0.02;
const LEVEL_2_ERROR: f32 = 0.05;

const KEPT_BYTES_PER_FILE_BYTE: usize = 2;
/// For the file, the surfaces read from it, and the tables of the steps that order them.
const PASSING_BYTES_PER_FILE_BYTE: usize = 5;

/// Bytes of memory.
pub(crate) struct LoadCost {
    pub kept: usize,
    /// Freed again once the design is loaded.
    pub passing: usize,
}

pub struct Library<Files = Client> {
    client: Files,
    database: Database,
    cache: Cache,
    /// Held while changes are followed, so that no job starts on half of them.
    following: Mutex<()>,
}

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

impl Library {
    /// Forgets what was read from the client if any of it has been added to, replaced or removed
    /// since, and returns whether it did. It asks the system about each file and folder read so
    /// far.
    pub fn follow_changes(&self) -> bool {
        let _following = self
            .following
            .lock()
            .unwrap_or_else(PoisonError::into_inner);
        if !self.client.follow_changes() {
            return false;
        }
        self.database.read_again(&self.client);
        self.cache.clear();
        true
    }

    /// What [`Library::design`] will take, judged by the sizes of the files.
    pub(crate) fn cost_of_loading(&self, id: u32, level: u8) -> LoadCost {
        let level = level.min(COARSEST_LEVEL);
        if let Some(kept) = self.cache.bytes_of(Key { design: id, level }) {
            return LoadCost { kept, passing: 0 };
        }
        let file_bytes = self.source_bytes_by_any_id(id, level);
        LoadCost {
            kept: KEPT_BYTES_PER_FILE_BYTE * file_bytes,
            passing: PASSING_BYTES_PER_FILE_BYTE * file_bytes,
        }
    }

    /// The parts that an id stands for, if it is of an assembly and has no geometry of its own.
    pub(crate) fn assembly(&self, id: u32) -> Result<Option<Model>, Malformed> {
        let assembly = self.database.assembly(id);
        if matches!(assembly, Ok(None)) || self.source_bytes_by_any_id(id, 0) > 0 {
            return Ok(None);
        }
        assembly
    }

    fn source_bytes_by_any_id(&self, id: u32, level: u8) -> usize {
        let bytes = self.source_bytes(id, level);
        if bytes == 0
            && let Some(file_id) = self.database.design_of_alias(id)
        {
            return self.source_bytes(file_id, level);
        }
        bytes
    }

    /// The size of the files that a level is made from. Those of a finer level count twice, since
    /// that is kept beside what is simplified from it.
    fn source_bytes(&self, file_id: u32, level: u8) -> usize {
        for source in (0..=level).rev() {
            let size_of = |surface| {
                self.client
                    .file_size(&surface_file(file_id, source, surface))
            };
            let bytes: usize = (0..MAX_SURFACES).map_while(size_of).sum();
            if bytes > 0 {
                return if source == level { bytes } else { 2 * bytes };
            }
        }
        0
    }
}

impl<Files: ClientFiles> Library<Files> {
    pub fn new(client: Files) -> Self {
        Self {
            database: Database::open(&client),
            client,
            cache: Cache::default(),
            following: Mutex::default(),
        }
    }

    pub fn client(&self) -> &Files {
        &self.client
    }

    /// Why `brickdb.zip` is of no use. Models are made without it, but lack its colours, aliases,
    /// bends and boxes.
    pub fn database_problem(&self) -> Option<&str> {
        self.database.problem()
    }

    pub fn material(&self, id: u32) -> Option<&Material> {
        self.database.material(id)
    }

    pub fn primitive(&self, file_id: u32) -> Result<Option<Primitive>, Malformed> {
        self.database.primitive(file_id)
    }

    /// A level that the client lacks is simplified from a finer one.
    pub fn design(&self, id: u32, level: u8) -> Result<Lookup, ClientError> {
        let level = level.min(COARSEST_LEVEL);
        let key = Key { design: id, level };
        self.cache.get_or_load(key, || self.load(id, level))
    }

    /// Forgets the designs used longest ago until at most `bytes` are held.
    pub fn trim(&self, bytes: usize) {
        self.cache.trim(bytes);
    }

    fn load(&self, id: u32, level: u8) -> Result<Lookup, ClientError> {
        match self.read_design(id, level)? {
            Lookup::Unknown if level == 0 => self.load_by_alias(id),
            Lookup::Unknown => self.load_from_finer(id, level),
            known => Ok(known),
        }
    }

    fn load_by_alias(&self, alias: u32) -> Result<Lookup, ClientError> {
        match self.database.design_of_alias(alias) {
            Some(file_id) => self.read_design(file_id, 0),
            None => Ok(Lookup::Unknown),
        }
    }

    fn load_from_finer(&self, id: u32, level: u8) -> Result<Lookup, ClientError> {
        let finer = match self.read_design(id, level - 1)? {
            Lookup::Unknown => self.design(id, 0)?,
            known => known,
        };
        let Lookup::Found { design, file_id } = finer else {
            return Ok(finer);
        };
        // Behind an alias is a design that may have this level after all.
        if file_id != id {
            return self.design(file_id, level);
        }
        let error = if level == 1 {
            LEVEL_1_ERROR
        } else {
            LEVEL_2_ERROR
        };
        let design = Arc::new(design.simplified(error));
        Ok(Lookup::Found { design, file_id })
    }

    fn read_design(&self, file_id: u32, level: u8) -> Result<Lookup, ClientError> {
        let mut surfaces = Vec::new();
        for number in 0..MAX_SURFACES {
            let name = surface_file(file_id, level, number);
            let Some(bytes) = self.client.read(&name)? else {
                break;
            };
            match geometry::read(&bytes) {
                Ok(surface) => surfaces.push(surface),
                Err(error) => {
                    let reason = format!("the client's {name} is damaged: {error}");
                    return Ok(Lookup::Damaged(reason));
                }
            }
        }
        if surfaces.is_empty() {
            return Ok(Lookup::Unknown);
        }
        let design = Arc::new(Design::new(surfaces));
        Ok(Lookup::Found { design, file_id })
    }
}

/// A design's surfaces are in `3001.g`, `3001.g1`, `3001.g2` and so on.
fn surface_file(file_id: u32, level: u8, surface: usize) -> String {
    let first = format!("brickprimitives/lod{level}/{file_id}.g");
    if surface == 0 {
        first
    } else {
        format!("{first}{surface}")
    }
}
