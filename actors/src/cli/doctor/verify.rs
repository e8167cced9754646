//! `--verify`: whether every stored file is whole.

use std::io::{self, ErrorKind};

use indicatif::ProgressBar;

use super::Findings;
use crate::item::Folder;
use crate::settings::Settings;
use crate::storage::StoredFiles;
use crate::storage::integrity::{self, Check, Damage, Depth};

const KEY: &str = "ugc_output_dir";

pub fn check(settings: &Settings, findings: &mut Findings) {
    let stored_files = StoredFiles::at(settings.output_folder());
    let mut items: Vec<Folder> = stored_files.all_folders().collect();
    items.sort();
    let progress = ProgressBar::new(items.len() as u64);
    let mut whole = 0;
    for &item in &items {
        match damages(&stored_files, item) {
            Ok(damages) if damages.is_empty() => whole += 1,
            Ok(damages) => {
                let message = format!(
                    "{item} is damaged: {}. The server makes it again after its next start",
                    integrity::describe(&damages)
                );
                findings.error(KEY, message);
            }
            // A running server has evicted it.
            Err(error) if error.kind() == ErrorKind::NotFound => {}
            Err(error) => {
                let message = format!(
                    "the files of {item} cannot be read: {error}; give this user the rights to {}",
                    stored_files.path_of(item).display()
                );
                findings.error(KEY, message);
            }
        }
        progress.inc(1);
    }
    progress.finish_and_clear();
    let message = format!("stored items that are whole: {whole} of {}", items.len());
    findings.ok(KEY, message);
}

/// Looks twice, since a running server may have swapped the folder during the first look.
fn damages(stored_files: &StoredFiles, item: Folder) -> io::Result<Vec<Damage>> {
    let folder = stored_files.path_of(item);
    let check = Check::without_pauses(&folder, Depth::Thorough);
    match check.damages() {
        Ok(damages) if damages.is_empty() => Ok(damages),
        _ => check.damages(),
    }
}
