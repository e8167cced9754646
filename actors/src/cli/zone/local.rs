//! A zone's files as a builder has them in a folder.

use std::path::{Path, PathBuf};

use ugc_core::zones::{FileKind, SentFile, ZonePath, files_of_zone};

use super::ZoneCommandError as Error;
use crate::zones::{FileMap, sorted_entries};

pub struct LocalZone {
    pub folder: PathBuf,
    /// The name of its `.luz`. If the folder has none, one that it might have had.
    pub index_name: String,
    files: Vec<LocalFile>,
    /// What was left out.
    pub notes: Vec<String>,
}

#[derive(Clone)]
struct LocalFile {
    name: String,
    bytes: u64,
    path: PathBuf,
}

struct Listing {
    zone_files: Vec<LocalFile>,
    other_files: Vec<String>,
    folders: Vec<PathBuf>,
}

impl LocalZone {
    /// All at or under a path. A `.luz` stands for itself and the files beside it that it lists. A
    /// folder with one `.luz` stands for all of a zone's kinds of file in it.
    pub fn all_at(path: &Path) -> Result<Vec<Self>, Error> {
        if !path.metadata().map_err(Error::reading(path))?.is_dir() {
            return Ok(vec![Self::of_index(path)?]);
        }
        let mut zones = Vec::new();
        let mut unread = vec![path.to_owned()];
        while let Some(folder) = unread.pop() {
            let mut listing = Listing::of(&folder)?;
            unread.extend(listing.folders.drain(..).rev());
            zones.extend(listing.into_zones(&folder));
        }
        if zones.is_empty() {
            let path = path.to_owned();
            return Err(Error::NoZone { path });
        }
        Ok(zones)
    }

    /// Of several, the one in the folder itself, or else the one with that `.luz`.
    pub fn one_at(path: &Path, wanted: Option<&ZonePath>) -> Result<Self, Error> {
        let mut zones = Self::all_at(path)?;
        if zones.len() > 1 {
            match wanted {
                Some(wanted) => {
                    zones.retain(|zone| zone.index_name.eq_ignore_ascii_case(wanted.file_name()));
                }
                None => zones.retain(|zone| zone.folder == path),
            }
        }
        let path = path.to_owned();
        let [zone] = zones.try_into().map_err(|_| Error::SeveralZones { path })?;
        Ok(zone)
    }

    fn of_index(path: &Path) -> Result<Self, Error> {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        if FileKind::of(&name) != Some(FileKind::Index) {
            let path = path.to_owned();
            return Err(Error::NotAZone { path });
        }
        let folder = path.parent().filter(|folder| *folder != Path::new(""));
        let folder = folder.unwrap_or(Path::new("."));
        Ok(Listing::of(folder)?.listed_by(&name, folder))
    }

    /// Under the names that they have in that zone.
    pub fn sent_files(&self, zone: &ZonePath) -> Vec<(SentFile, &Path)> {
        let mut files = Vec::new();
        for file in &self.files {
            let sent = SentFile {
                name: zone.beside(&file.name),
                bytes: file.bytes,
            };
            files.push((sent, file.path.as_path()));
        }
        files
    }

    pub fn file_map(&self, zone: &ZonePath) -> FileMap {
        file_map(&self.files, zone)
    }
}

/// Of names that differ only in their letter case, the first counts.
fn file_map(files: &[LocalFile], zone: &ZonePath) -> FileMap {
    let last_first = files.iter().rev();
    FileMap(
        last_first
            .map(|file| (zone.beside(&file.name), file.path.clone()))
            .collect(),
    )
}

impl Listing {
    fn of(folder: &Path) -> Result<Self, Error> {
        let mut listing = Self {
            zone_files: Vec::new(),
            other_files: Vec::new(),
            folders: Vec::new(),
        };
        for entry in sorted_entries(folder).map_err(Error::reading(folder))? {
            let name = entry.file_name().to_string_lossy().into_owned();
            let path = entry.path();
            if name.starts_with('.') {
                continue;
            }
            // A link to a folder is not followed, since it may form a loop.
            if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                listing.folders.push(path);
            } else if FileKind::of(&name).is_some() {
                let bytes = path.metadata().map_err(Error::reading(&path))?.len();
                listing.zone_files.push(LocalFile { name, bytes, path });
            } else {
                listing.other_files.push(name);
            }
        }
        Ok(listing)
    }

    fn into_zones(self, folder: &Path) -> Vec<LocalZone> {
        let names = self.zone_files.iter().map(|file| file.name.as_str());
        let indexes: Vec<&str> = names
            .filter(|name| FileKind::of(name) == Some(FileKind::Index))
            .collect();
        if indexes.len() > 1 {
            return indexes
                .iter()
                .map(|name| self.listed_by(name, folder))
                .collect();
        }
        let Some(first) = self.zone_files.first() else {
            return Vec::new();
        };
        let guess = Path::new(&first.name)
            .with_extension("luz")
            .display()
            .to_string();
        let index_name = indexes.first().map_or(guess, |name| name.to_string());
        vec![LocalZone {
            folder: folder.to_owned(),
            index_name,
            notes: Vec::from_iter(left_out("no zone has their kind", &self.other_files)),
            files: self.zone_files,
        }]
    }

    fn listed_by(&self, index_name: &str, folder: &Path) -> LocalZone {
        let zone = ZonePath::without_folder(index_name);
        // If the index cannot be read, its check says why.
        let mut listed =
            files_of_zone(&zone, &file_map(&self.zone_files, &zone)).unwrap_or_default();
        listed.push(zone.as_str().to_owned());
        let all = self.zone_files.iter().cloned();
        let (files, others): (Vec<_>, Vec<_>) =
            all.partition(|file| listed.contains(&zone.beside(&file.name)));
        let others: Vec<String> = others.into_iter().map(|file| file.name).collect();
        LocalZone {
            folder: folder.to_owned(),
            index_name: index_name.to_owned(),
            files,
            notes: Vec::from_iter(left_out("the .luz does not list them", &others)),
        }
    }
}

fn left_out(reason: &str, names: &[String]) -> Option<String> {
    let first = names.first()?;
    Some(format!(
        "files left out because {reason}: {}, such as {first:?}",
        names.len()
    ))
}
