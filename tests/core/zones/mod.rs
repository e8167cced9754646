//! Zones: their files, the check, the comparison and the map.

mod check;
mod diff;
mod formats;
mod real_data;

use std::collections::BTreeMap;

use ugc_core::fixtures::zones::Draft;
use ugc_core::zones::{self, Limits, Report, SentFile, Set, ZoneFiles, ZonePath};

type Files = BTreeMap<String, Vec<u8>>;

const LIMITS: Limits = Limits {
    max_file_bytes: 64 << 20,
    max_total_bytes: 256 << 20,
    max_files: 256,
    max_objects: 100_000,
};

fn island_path() -> ZonePath {
    ZonePath::from_table(&Draft::island().index_path()).unwrap()
}

fn edited(edit: impl FnOnce(&mut Draft)) -> Files {
    let mut draft = Draft::island();
    edit(&mut draft);
    draft.files()
}

fn sent_files(files: &Files) -> Vec<SentFile> {
    let sent = files.iter().map(|(name, content)| SentFile {
        name: name.clone(),
        bytes: content.len() as u64,
    });
    sent.collect()
}

fn check_files(zone: &ZonePath, files: &Files, client: Option<&dyn ZoneFiles>) -> Report {
    let set = Set {
        zone,
        sent: &sent_files(files),
        content: files,
    };
    zones::check(&set, client, &LIMITS)
}
