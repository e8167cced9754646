//! The file operations under the output folder: stage, flush, and swap with one rename.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use super::index::Entry;
use super::layout::{self, FileSet, Layout, Manifest};
use crate::item::Item;
use crate::platform::faults;

/// What a remake keeps of the version before. Meshes may be plain in folders that DLU's own server left.
const KEPT_AS_PREVIOUS: [&str; 6] = [
    "icon.png",
    "stats.json",
    "model.nif.gz",
    "model.noao.nif.gz",
    "model.nif",
    "model.noao.nif",
];
const MAX_LEFTOVERS: usize = 1024;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Change {
    /// A new version of the item.
    Replace,
    /// Some files anew, beside the rest of the stored version.
    Amend,
}

pub struct Disk {
    pub layout: Layout,
    server: i64,
    serial: u64,
    /// Counts the operations of one change, so that tests can fail each in turn.
    step: u32,
    /// Folders that could not be removed when their time came.
    leftovers: Vec<PathBuf>,
}

impl Disk {
    pub fn new(layout: Layout, server: i64) -> Self {
        Self {
            layout,
            server,
            serial: 0,
            step: 0,
            leftovers: Vec::new(),
        }
    }

    /// A reader sees the old files or the new, whole, whatever fails.
    pub fn write(
        &mut self,
        item: Item,
        change: Change,
        files: FileSet,
        requested: bool,
    ) -> io::Result<()> {
        self.step = 0;
        let (folder, staging) = (self.layout.folder(item), self.aside(".tmp", item));
        let written = self
            .stage(&folder, &staging, change, files, requested)
            .and_then(|()| self.swap(item, &staging, &folder));
        // After an exchange this holds the old version, and after a failure the unfinished new one.
        self.discard(staging);
        written
    }

    fn stage(
        &mut self,
        folder: &Path,
        staging: &Path,
        change: Change,
        mut files: FileSet,
        requested: bool,
    ) -> io::Result<()> {
        self.attempt(staging, || fs::create_dir_all(staging))?;
        let existing: Vec<String> = match self.attempt(folder, || {
            fs::read_dir(folder)?
                .map(|entry| Ok(entry?.file_name().to_string_lossy().into_owned()))
                .collect()
        }) {
            Err(error) if error.kind() == io::ErrorKind::NotFound && change == Change::Replace => {
                Vec::new()
            }
            other => other?,
        };
        if change == Change::Amend {
            let mut manifest: Manifest =
                layout::read_json(&folder.join(layout::MANIFEST)).unwrap_or_default();
            manifest.sd0_chunks.append(&mut files.manifest.sd0_chunks);
            files.manifest = manifest;
        }
        let mut files = files.into_files();
        files.extend(
            (requested || existing.iter().any(|name| name == layout::REQUESTED))
                .then(|| (layout::REQUESTED.into(), Vec::new())),
        );
        let is_new = |name: &str| files.iter().any(|(new, _)| new == name);
        for name in &existing {
            let carried_as = match change {
                Change::Replace => KEPT_AS_PREVIOUS
                    .contains(&name.as_str())
                    .then(|| format!("previous.{name}")),
                Change::Amend if name == layout::ICON && is_new(name) => {
                    Some(format!("previous.{name}"))
                }
                Change::Amend if name == "previous.icon.png" && is_new(layout::ICON) => None,
                Change::Amend => {
                    (!is_new(name) && !is_new(&name.replace(".sd0", ".gz"))).then(|| name.clone())
                }
            };
            if let Some((from, to)) =
                carried_as.map(|new_name| (folder.join(name), staging.join(new_name)))
            {
                self.attempt(&to, || {
                    fs::hard_link(&from, &to).or_else(|_| {
                        fs::copy(&from, &to)
                            .and_then(|_| File::options().write(true).open(&to)?.sync_all())
                    })
                })?;
            }
        }
        for (name, content) in &files {
            let path = staging.join(name);
            let mut file = self.attempt(&path, || File::create_new(&path))?;
            self.attempt(&path, || file.write_all(content))?;
            self.attempt(&path, || file.sync_data())?;
        }
        self.attempt(staging, || sync_folder(staging))
    }

    fn swap(&mut self, item: Item, staging: &Path, folder: &Path) -> io::Result<()> {
        if !folder.exists() {
            self.attempt(folder, || fs::rename(staging, folder))?;
        } else if faults::is_active("disk", "cannot-exchange")
            || !self.attempt(folder, || exchange(staging, folder))?
        {
            // Between these two renames the item is absent, and a request for it gets a 408.
            let old = self.aside(".old", item);
            self.attempt(folder, || fs::rename(folder, &old))?;
            let swapped = self.attempt(folder, || fs::rename(staging, folder));
            if swapped.is_ok() || fs::rename(&old, folder).is_err() {
                self.discard(old);
            }
            swapped?;
        }
        let bucket = self.layout.bucket(item);
        self.attempt(&bucket, || sync_folder(&bucket))
    }

    /// The folder is renamed first, so that no reader finds half of it.
    pub fn remove(&mut self, item: Item) -> io::Result<()> {
        self.step = 0;
        let (folder, old) = (self.layout.folder(item), self.aside(".old", item));
        match self.attempt(&folder, || fs::rename(&folder, &old)) {
            Err(error) if error.kind() != io::ErrorKind::NotFound => return Err(error),
            _ => self.discard(old),
        }
        Ok(())
    }

    /// Removes a staging or retired folder, now or at a later [`Disk::retry_leftovers`].
    pub fn discard(&mut self, folder: PathBuf) {
        let failed = self
            .attempt(&folder, || fs::remove_dir_all(&folder))
            .is_err_and(|error| error.kind() != io::ErrorKind::NotFound);
        if failed && self.leftovers.len() < MAX_LEFTOVERS {
            self.leftovers.push(folder);
        }
    }

    pub fn retry_leftovers(&mut self) {
        std::mem::take(&mut self.leftovers)
            .into_iter()
            .for_each(|folder| self.discard(folder));
    }

    /// Keeps a use where it survives a restart: in the folder's time, as DLU's own server does.
    pub fn touch(&self, item: Item, time: SystemTime, first_request: bool) -> io::Result<()> {
        let folder = self.layout.folder(item);
        if first_request {
            File::create(folder.join(layout::REQUESTED))?;
        }
        open_folder(&folder)?.set_modified(time)
    }

    fn aside(&mut self, prefix: &str, item: Item) -> PathBuf {
        self.serial += 1;
        self.layout.bucket(item).join(format!(
            "{prefix}-{}-{}-{}",
            item.id as u64, self.server, self.serial
        ))
    }

    fn attempt<T>(
        &mut self,
        path: &Path,
        operation: impl FnOnce() -> io::Result<T>,
    ) -> io::Result<T> {
        self.step += 1;
        let result = if faults::is_active("disk-step", self.step) {
            Err(io::ErrorKind::StorageFull.into())
        } else {
            operation()
        };
        result.map_err(|error| io::Error::new(error.kind(), format!("{}: {error}", path.display())))
    }
}

/// For a staging or retired folder, the server that made it: 0 if that was not one of ours.
pub fn maker_of_leftover(name: &str) -> Option<i64> {
    let fields: Vec<&str> = name
        .strip_prefix(".tmp-")
        .or_else(|| name.strip_prefix(".old-"))?
        .split('-')
        .collect();
    Some(if let [_, server, _] = fields[..] {
        server.parse().unwrap_or(0)
    } else {
        0
    })
}

pub fn unix_milliseconds(time: SystemTime) -> i64 {
    time.duration_since(UNIX_EPOCH)
        .map_or(0, |since| since.as_millis() as i64)
}

pub fn measure(folder: &Path) -> Option<Entry> {
    let last_used = folder.metadata().and_then(|found| found.modified()).ok()?;
    let (mut bytes, mut marked, mut is_ours, mut made_at) = (0, false, false, last_used);
    for entry in fs::read_dir(folder).ok()?.flatten() {
        let (name, Ok(metadata)) = (entry.file_name(), entry.metadata()) else {
            continue;
        };
        bytes += metadata.len();
        marked |= name == layout::REQUESTED;
        is_ours |= name == layout::MANIFEST;
        made_at = metadata
            .modified()
            .ok()
            .filter(|_| name == layout::ICON)
            .unwrap_or(made_at);
    }
    // DLU's own server leaves no marker, but it too sets the folder's time at each request.
    let requested = marked || !is_ours && last_used > made_at + Duration::from_secs(2);
    Some(Entry {
        bytes,
        last_used: unix_milliseconds(last_used),
        requested,
    })
}

/// Swaps two folders in one step. `false` where the system or the file system cannot.
#[cfg(any(target_os = "linux", target_os = "macos"))]
fn exchange(a: &Path, b: &Path) -> io::Result<bool> {
    use rustix::fs::{CWD, RenameFlags, renameat_with};
    use rustix::io::Errno;
    match renameat_with(CWD, a, CWD, b, RenameFlags::EXCHANGE) {
        Ok(()) => Ok(true),
        Err(Errno::INVAL | Errno::NOSYS | Errno::NOTSUP | Errno::XDEV) => Ok(false),
        Err(error) => Err(error.into()),
    }
}

#[cfg(not(any(target_os = "linux", target_os = "macos")))]
fn exchange(_: &Path, _: &Path) -> io::Result<bool> {
    Ok(false)
}

fn open_folder(folder: &Path) -> io::Result<File> {
    let mut options = File::options();
    #[cfg(windows)]
    {
        use std::os::windows::fs::OpenOptionsExt;
        const FILE_WRITE_ATTRIBUTES: u32 = 0x100;
        const FILE_FLAG_BACKUP_SEMANTICS: u32 = 0x0200_0000;
        options
            .access_mode(FILE_WRITE_ATTRIBUTES)
            .custom_flags(FILE_FLAG_BACKUP_SEMANTICS);
    }
    options.read(true).open(folder)
}

fn sync_folder(folder: &Path) -> io::Result<()> {
    // Windows and some network file systems cannot flush a folder, and keep their entries in order without.
    match if cfg!(unix) {
        File::open(folder)?.sync_all()
    } else {
        Ok(())
    } {
        Err(error)
            if matches!(
                error.kind(),
                io::ErrorKind::InvalidInput | io::ErrorKind::Unsupported
            ) =>
        {
            Ok(())
        }
        other => other,
    }
}
