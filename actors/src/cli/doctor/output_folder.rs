//! Whether the output folder can be written, and has room.

use std::path::{Path, PathBuf};

use sysinfo::Disks;

use super::Findings;
use crate::settings::Settings;

const KEY: &str = "ugc_output_dir";
/// Room for one large model and its staging copy.
const MIN_FREE_MIB: u64 = 200;
const MIB: u64 = 1 << 20;

pub fn check(settings: &Settings, findings: &mut Findings) {
    let path = settings.output_folder();
    let folder = path.display();
    // The server creates the rest of the path.
    let existing = path.ancestors().find(|ancestor| ancestor.exists());
    let Some(existing) = existing.filter(|path| path.is_dir() && is_writable(path)) else {
        let message =
            format!("{folder} is not a folder that this user may write or create; name another");
        findings.error(KEY, message);
        return;
    };
    check_folders_within(&path, findings);
    let Some(free) = free_mib(existing) else {
        findings.ok(KEY, format!("{folder} is writable"));
        return;
    };

    let cap = settings.server.ugc_max_storage_mb;
    if free < MIN_FREE_MIB {
        let message = format!(
            "only {free} MiB are free for {folder}; make room, or name a folder on another disk"
        );
        findings.error(KEY, message);
    } else if free < cap {
        let message = format!(
            "the cap is {cap} MiB, but only {free} MiB are free for {folder}; lower it, or the \
             disk may fill"
        );
        findings.warning("ugc_max_storage_mb", message);
    } else {
        findings.ok(KEY, format!("{folder} is writable, with {free} MiB free"));
    }
}

/// A server that was once run as root leaves folders in which no other user can store an item.
fn check_folders_within(output_folder: &Path, findings: &mut Findings) {
    let kinds = subfolders(output_folder);
    let buckets = kinds.iter().flat_map(|kind| subfolders(kind));
    let all = kinds.iter().cloned().chain(buckets);
    let unwritable: Vec<PathBuf> = all.filter(|folder| !is_writable(folder)).collect();
    if let Some(first) = unwritable.first() {
        let message = format!(
            "this user may not write {} folders in it, such as {}; give it all that is under {}",
            unwritable.len(),
            first.display(),
            output_folder.display()
        );
        findings.error(KEY, message);
    }
}

/// A file system's own `lost+found` is not ours.
fn subfolders(folder: &Path) -> Vec<PathBuf> {
    let entries = folder.read_dir().into_iter().flatten().flatten();
    let paths = entries.map(|entry| entry.path());
    paths
        .filter(|path| path.is_dir() && !path.ends_with("lost+found"))
        .collect()
}

/// `None` if the system lists no disk that holds the folder.
fn free_mib(folder: &Path) -> Option<u64> {
    // Windows would give a verbatim path, which no mount point is a prefix of.
    let resolved = if cfg!(unix) {
        folder.canonicalize().ok()?
    } else {
        folder.to_owned()
    };
    let disks = Disks::new_with_refreshed_list().ok()?;
    let innermost = disks
        .iter()
        .filter(|disk| resolved.starts_with(disk.mount_point()))
        .max_by_key(|disk| disk.mount_point().as_os_str().len())?;
    Some(innermost.available_space() / MIB)
}

/// Asks without writing anything.
#[cfg(unix)]
pub fn is_writable(path: &Path) -> bool {
    rustix::fs::access(path, rustix::fs::Access::WRITE_OK).is_ok()
}

/// Asks without writing anything. On a folder, Windows' read-only mark does not mean what it says.
#[cfg(not(unix))]
pub fn is_writable(path: &Path) -> bool {
    path.metadata()
        .is_ok_and(|found| found.is_dir() || !found.permissions().readonly())
}
