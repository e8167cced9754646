//! Finding and reading the model files that a command is given, and writing what it makes.

use std::collections::HashSet;
use std::fs::{self, File, ReadDir};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;
use ugc_core::settings::InputLimits;

use super::error::{ModelError, WriteError};

const MODEL_EXTENSIONS: [&str; 3] = ["lxfml", "lxf", "sd0"];

/// The given files, and the model files under the given folders: each once, in a fixed order. What
/// cannot be read is listed too, so that it is reported.
pub fn find_models(inputs: &[PathBuf]) -> Vec<PathBuf> {
    let mut files = Vec::new();
    let mut seen = HashSet::new();
    let mut stack: Vec<PathBuf> = inputs.iter().rev().cloned().collect();
    while let Some(path) = stack.pop() {
        let real_path = path.canonicalize().unwrap_or_else(|_| path.clone());
        // This also ends loops of links.
        if !seen.insert(real_path) {
            continue;
        }
        match fs::read_dir(&path) {
            Ok(entries) => stack.extend(models_and_folders(entries).into_iter().rev()),
            Err(_) => files.push(path),
        }
    }
    files
}

/// Sorted, and without the hidden ones.
fn models_and_folders(entries: ReadDir) -> Vec<PathBuf> {
    let mut paths = Vec::new();
    for entry in entries.flatten() {
        let path = entry.path();
        let is_hidden = entry.file_name().as_encoded_bytes().starts_with(b".");
        if !is_hidden && (path.is_dir() || has_model_extension(&path)) {
            paths.push(path);
        }
    }
    paths.sort_unstable();
    paths
}

fn has_model_extension(path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default();
    MODEL_EXTENSIONS
        .iter()
        .any(|known| extension.eq_ignore_ascii_case(known))
}

/// Reads no more than the limit, whatever size the file claims to have.
pub fn read_model(path: &Path, limits: &InputLimits) -> Result<Vec<u8>, ModelError> {
    let limit = limits.max_lxfml_bytes();
    let file = File::open(path).map_err(ModelError::Unreadable)?;
    let mut bytes = Vec::new();
    file.take(limit as u64 + 1)
        .read_to_end(&mut bytes)
        .map_err(ModelError::Unreadable)?;
    if bytes.len() > limit {
        return Err(ModelError::TooLarge {
            max_lxfml_mb: limits.max_lxfml_mb,
        });
    }
    Ok(bytes)
}

pub fn create_folder(folder: &Path) -> Result<(), WriteError> {
    fs::create_dir_all(folder).map_err(|source| WriteError::new(folder, source))
}

/// Creates the folder, and writes each content there under its name.
pub fn write_files(
    folder: &Path,
    files: impl IntoIterator<Item = (impl AsRef<Path>, Vec<u8>)>,
) -> Result<(), WriteError> {
    create_folder(folder)?;
    for (name, content) in files {
        fs::write(folder.join(name), content).map_err(|source| WriteError::new(folder, source))?;
    }
    Ok(())
}

/// It is deleted unless it is kept, so that no half of a zip file has the name of a whole one.
pub fn unfinished_file_beside(file: &Path) -> io::Result<NamedTempFile> {
    let absolute = std::path::absolute(file)?;
    let folder = absolute.parent().unwrap_or(&absolute);
    // Unlike the library's own files, this one gets the user's usual permissions.
    tempfile::Builder::new()
        .prefix("unfinished-export-")
        .make_in(folder, |path| File::create_new(path))
}
