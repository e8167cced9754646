//! A zone's files on disk.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};

use ugc_core::formats::zone::Source;
use ugc_core::zones::ZoneFiles;

use crate::digest::{FileDigest, FileHasher};

/// Where each file lies, by its path from `res/maps`. So that path need not be a safe one.
#[derive(Clone, Default)]
pub struct FileMap(pub BTreeMap<String, PathBuf>);

impl ZoneFiles for FileMap {
    fn open(&self, path: &str) -> io::Result<Option<Box<dyn Source + '_>>> {
        match self.0.get(path) {
            Some(place) => Ok(Some(Box::new(File::open(place)?))),
            None => Ok(None),
        }
    }
}

impl FileMap {
    /// All under a folder, by their paths from it in lower case. A missing folder has none. Hidden
    /// files are left out.
    pub fn of_tree(folder: &Path) -> io::Result<Self> {
        /// Links to folders are followed, and may form a loop.
        const MAX_DEPTH: usize = 32;
        let mut files = BTreeMap::new();
        let mut unread = vec![(String::new(), folder.to_owned())];
        while let Some((prefix, folder)) = unread.pop() {
            for entry in sorted_entries(&folder)? {
                let name = entry.file_name().to_string_lossy().to_ascii_lowercase();
                if name.starts_with('.') {
                    continue;
                }
                if !entry.path().is_dir() {
                    files.insert(format!("{prefix}{name}"), entry.path());
                } else if prefix.matches('/').count() < MAX_DEPTH {
                    unread.push((format!("{prefix}{name}/"), entry.path()));
                }
            }
        }
        Ok(Self(files))
    }
}

/// By name. A missing folder has none.
pub fn sorted_entries(folder: &Path) -> io::Result<Vec<fs::DirEntry>> {
    let mut entries = match fs::read_dir(folder) {
        Err(error) if error.kind() == ErrorKind::NotFound => Vec::new(),
        listing => listing?.collect::<io::Result<_>>()?,
    };
    entries.sort_by_key(fs::DirEntry::file_name);
    Ok(entries)
}

pub fn digest_of(path: &Path) -> io::Result<FileDigest> {
    let mut file = File::open(path)?;
    let mut hasher = FileHasher::default();
    let mut block = vec![0; 64 << 10];
    loop {
        match file.read(&mut block)? {
            0 => return Ok(hasher.finish()),
            length => hasher.add(&block[..length]),
        }
    }
}
