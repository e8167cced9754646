//! The models to measure, and the client that has their bricks.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::{fs, io};

use tempfile::TempDir;
use ugc_core::bricks::Library;
use ugc_core::client::{Client, ClientError};
use ugc_core::fixtures::{self, models};
use ugc_core::formats::lxfml;

use crate::arguments::RealInputs;

const MODEL_EXTENSIONS: [&str; 3] = ["lxfml", "lxf", "sd0"];
const CLIENT_REMEDY: &str =
    "give the folder that holds res/brickprimitives, or a packed client's root";

#[derive(Debug, thiserror::Error)]
pub enum InputError {
    #[error("{0}; {CLIENT_REMEDY}")]
    Client(#[from] ClientError),
    #[error("the client in {0} has no bricks; {CLIENT_REMEDY}")]
    NoBricks(PathBuf),
    #[error(
        "{0} holds no .lxfml, .lxf or .sd0 file; give the folder that the models are in, and then \
         the client's"
    )]
    NoModels(PathBuf),
    #[error("cannot read {path}: {error}; cargo takes a relative path from the repository's root")]
    Unreadable { path: PathBuf, error: io::Error },
}

pub struct Inputs {
    /// Never empty.
    pub models: Vec<Source>,
    client: PathBuf,
    /// Holds the demo's client for as long as it is read.
    _folder: Option<TempDir>,
}

pub struct Source {
    pub name: String,
    /// LXFML in any wrapping.
    pub bytes: Vec<u8>,
}

impl Inputs {
    pub fn demo() -> io::Result<Self> {
        let folder = TempDir::new()?;
        fixtures::write_files(folder.path(), &fixtures::client_files())?;
        let models = [
            ("house", models::house()),
            ("tree", models::tree()),
            ("truck", models::truck()),
            ("finishes", models::finishes()),
        ];
        let sources = models.map(|(name, model)| Source {
            name: name.into(),
            bytes: lxfml::write(&model).into_bytes(),
        });
        Ok(Self {
            models: sources.into(),
            client: folder.path().into(),
            _folder: Some(folder),
        })
    }

    pub fn real(paths: &RealInputs) -> Result<Self, InputError> {
        let models = read_models(&paths.models)?;
        let client = Client::open(&paths.client)?;
        if !client.has_bricks() {
            return Err(InputError::NoBricks(paths.client.clone()));
        }
        Ok(Self {
            models,
            client: paths.client.clone(),
            _folder: None,
        })
    }

    /// One that has read no design yet.
    pub fn new_library(&self) -> Result<Library, Box<dyn Error>> {
        Ok(Library::new(Client::open(&self.client)?))
    }
}

/// In the order of their names.
fn read_models(place: &Path) -> Result<Vec<Source>, InputError> {
    let mut paths = if place.is_file() {
        vec![place.to_owned()]
    } else {
        model_files_in(place).map_err(|error| unreadable(place, error))?
    };
    if paths.is_empty() {
        return Err(InputError::NoModels(place.to_owned()));
    }
    paths.sort();
    let mut sources = Vec::new();
    for path in paths {
        let name = path.file_name().unwrap_or_default();
        sources.push(Source {
            name: name.to_string_lossy().into(),
            bytes: fs::read(&path).map_err(|error| unreadable(&path, error))?,
        });
    }
    Ok(sources)
}

fn model_files_in(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let mut paths = Vec::new();
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        let extension = path.extension().unwrap_or_default();
        let is_own = |known: &&str| extension.eq_ignore_ascii_case(known);
        if MODEL_EXTENSIONS.iter().any(is_own) {
            paths.push(path);
        }
    }
    Ok(paths)
}

fn unreadable(path: &Path, error: io::Error) -> InputError {
    let path = path.to_owned();
    InputError::Unreadable { path, error }
}
