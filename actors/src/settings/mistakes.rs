//! Slips that break no setting's rule, but keep a setting from doing what the operator meant.

use ugc_core::formats::text::excerpt;

use super::{Concern, InForce, OWN_FILE, Origin, Remark, Sources, is_secret, retired};

/// How much of an unknown key a remark quotes, in characters.
const MAX_QUOTED_KEY: usize = 60;
/// A known key that takes more edits than this to reach is not offered as the one meant.
const MAX_TYPOS: usize = 3;
const PATH_KEY_ENDINGS: [&str; 4] = ["_dir", "_location", "_folder", "database_path"];

/// Advice on a value that other programs' settings allow and DLU's dialect takes literally.
pub fn foreign_habit(key: &str, value: &str) -> Option<&'static str> {
    // A secret may hold anything, and a remark would quote it.
    if is_secret(key) {
        return None;
    }
    let mut later_words = value.split_whitespace().skip(1);
    if later_words.any(|word| word.starts_with(['#', ';'])) {
        return Some("a comment after a value is part of the value; put it on a line of its own");
    }
    let is_path = PATH_KEY_ENDINGS.iter().any(|ending| key.ends_with(ending));
    // `Settings::path` takes double quotes off a path.
    if value.starts_with('\'') || (value.starts_with('"') && !is_path) {
        return Some("quotes are part of the value; remove them");
    }
    if is_path && value.starts_with('~') {
        return Some("~ is not your home folder here; write the path in full");
    }
    None
}

/// Whether the value had a byte that is not UTF-8. As a path or a password it is then another than
/// the operator wrote.
pub fn is_misencoded(value: &str) -> bool {
    value.contains(char::REPLACEMENT_CHARACTER)
}

/// Remarks on ini files that are not where the server looks for them.
pub fn misplaced_files(sources: &Sources) -> Vec<Remark> {
    let doubt = |text| Remark::new(Concern::Doubt, Remark::NO_SINGLE_KEY, text);
    let folder = sources.config_folder();
    let mut remarks = Vec::new();
    if !folder.is_dir() {
        let folder = folder.display();
        remarks.push(doubt(format!(
            "DLU_CONFIG_DIR names {folder}, which is no folder"
        )));
    }
    // Notepad adds this extension, and Windows hides it.
    let misnamed = format!("{OWN_FILE}.txt");
    if !folder.join(OWN_FILE).exists() && folder.join(&misnamed).exists() {
        remarks.push(doubt(format!(
            "{misnamed} is not read; rename it to {OWN_FILE}"
        )));
    }
    remarks
}

/// Remarks on unknown keys in our own file and on the command line. The shared file is left out,
/// since it holds every other server's keys too.
pub fn unknown_keys(sources: &Sources, known: &[InForce]) -> Vec<Remark> {
    let mut remarks = Vec::new();
    for entry in sources.entries(OWN_FILE) {
        if !is_known(&entry.key, known) {
            let origin = Origin::File {
                name: OWN_FILE,
                line: entry.line,
            };
            remarks.push(unknown_key(&entry.key, known).at(origin));
        }
    }
    for given in &sources.overrides {
        if !is_known(&given.key, known) {
            remarks.push(unknown_key(&given.key, known).at(Origin::CommandLine));
        }
    }
    remarks
}

fn is_known(key: &str, known: &[InForce]) -> bool {
    known.iter().any(|setting| setting.key == key) || retired::is_old_key(key)
}

fn unknown_key(key: &str, known: &[InForce]) -> Remark {
    let advice = match likely_meant(key, known) {
        Some(meant) => format!("did you mean {meant:?}?"),
        None => "remove it, or see docs/settings.md".to_owned(),
    };
    let text = format!("unknown key {}; {advice}", excerpt(key, MAX_QUOTED_KEY));
    Remark::new(Concern::Doubt, key, text)
}

/// The known key that is the fewest typos away; of several, the first in the alphabet.
fn likely_meant(key: &str, known: &[InForce]) -> Option<&'static str> {
    let (typos, nearest) = known
        .iter()
        .map(|setting| (strsim::damerau_levenshtein(key, setting.key), setting.key))
        .min()?;
    let allowed_typos = MAX_TYPOS.min(key.len() / 2);
    (typos <= allowed_typos).then_some(nearest)
}
