//! A corrected copy of a `boot.cfg`. Lines that are in order stay as they are.

use std::collections::BTreeMap;

use ugc_core::formats::text::excerpt;

use super::keys::{self, DATA_CENTER_ID, USE_3D_SERVICES};
use super::line::{Entry, Flaw, Line};
use super::reader::BootCfg;
use super::{Server, addressing};

/// Longer than any real line, so that a change is shown whole.
const MAX_QUOTED_LINE: usize = 200;

pub struct Correction {
    pub text: String,
    /// Each in words.
    pub changes: Vec<String>,
}

/// The right line for each key whose entry is wrong or missing.
type RightLines = BTreeMap<&'static str, String>;

pub fn correct(file: &BootCfg, server: &Server) -> Correction {
    let mut right_lines = right_lines(file, server);
    let mut lines = Vec::new();
    let mut changes = Vec::new();
    for line in &file.lines {
        let corrected = corrected_entries(file, line, &mut right_lines);
        let unchanged: Vec<String> = line.entries.iter().map(Entry::to_line).collect();
        let is_beyond_mending = line.flaws.contains(&Flaw::GluedToText);
        if is_beyond_mending || (line.flaws.is_empty() && corrected == unchanged) {
            lines.push(line.text.clone());
        } else {
            changes.push(describe_change(line, &corrected));
            lines.extend(corrected);
        }
    }
    for missing in right_lines.into_values() {
        changes.push(format!("added {missing:?}"));
        lines.push(missing);
    }
    Correction {
        text: lines.join(file.line_ending) + file.line_ending,
        changes,
    }
}

fn right_lines(file: &BootCfg, server: &Server) -> RightLines {
    let mut lines = RightLines::from_iter(addressing::corrections(file, server));
    let has_bad_value = |key| {
        let value = file.value(key);
        value.is_some_and(|value| keys::unmet_demand(key, value).is_some())
    };
    if file.sees_no_models_of(server) || has_bad_value(USE_3D_SERVICES) {
        lines.insert(USE_3D_SERVICES, server.services_line());
    }
    if has_bad_value(DATA_CENTER_ID) {
        lines.insert(DATA_CENTER_ID, Server::data_center_line());
    }
    lines
}

/// A line for each entry that stays. Those that it uses are taken out of `right_lines`.
fn corrected_entries(file: &BootCfg, line: &Line, right_lines: &mut RightLines) -> Vec<String> {
    let mut corrected = Vec::new();
    for entry in &line.entries {
        let of_same_key = file.entries().filter(|(_, other)| other.key == entry.key);
        let is_last = of_same_key
            .last()
            .is_some_and(|(_, last)| std::ptr::eq(last, entry));
        if is_last {
            let right_line = right_lines.remove(entry.key.as_str());
            corrected.push(right_line.unwrap_or_else(|| with_right_type(entry).to_line()));
        }
    }
    corrected
}

/// The type of a key that we do not know cannot be guessed.
fn with_right_type(entry: &Entry) -> Entry {
    let mut entry = entry.clone();
    if !entry.has_right_type()
        && let Some(&usual) = keys::types_of(&entry.key).first()
    {
        entry.value_type = Some(usual);
    }
    entry
}

fn describe_change(line: &Line, corrected: &[String]) -> String {
    let quote = |text: &str| excerpt(text.trim(), MAX_QUOTED_LINE);
    let before = format!("line {}, {},", line.number, quote(&line.text));
    if corrected.is_empty() {
        return format!("{before} is left out");
    }
    let after: Vec<String> = corrected.iter().map(|line| quote(line)).collect();
    format!("{before} is now {}", after.join(" and "))
}
