//! Reads a `boot.cfg`, whose entries have the form `KEY=type:value,`, and says what the client
//! takes from it.

use std::collections::HashMap;

use ugc_core::formats::text;

use super::MAX_QUOTED;

pub const USE_3D_SERVICES: &str = "UGCUSE3DSERVICES";
pub const SERVER_IP: &str = "UGCSERVERIP";
pub const SERVER_PORT: &str = "UGCSERVERPORT";
pub const SERVER_DIR: &str = "UGCSERVERDIR";
pub const DATA_CENTER_ID: &str = "DATACENTERID";

/// A real file has a few dozen. This bounds the findings on a file that is something else.
const MAX_LINES: usize = 1000;

#[derive(Default)]
pub struct BootCfg {
    /// By the key in upper case. Of equal keys the last counts.
    values: HashMap<String, String>,
    /// In the file's order. A line is listed once for each flaw.
    pub flawed_lines: Vec<FlawedLine>,
}

pub struct FlawedLine {
    /// Counted from 1.
    pub number: usize,
    /// Its beginning, quoted for a message.
    pub excerpt: String,
    pub flaw: Flaw,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flaw {
    MissingComma,
    /// On an entry that is none of ours. Launchers write their last entry so, and their files work.
    UnterminatedLastLine,
    /// An entry lacks the number and the colon before its value.
    MissingType,
}

impl BootCfg {
    pub fn read(bytes: &[u8]) -> Self {
        let text = text::decode(bytes).replace("\r\n", "\n");
        // Neither a second byte order mark nor padding is part of a line.
        let text = text.trim_start_matches('\u{feff}').trim_end_matches('\0');
        let last_number = text.trim_end().lines().count();
        let lines = text.split(['\n', '\r']).map(str::trim);
        let entry_lines = (1..)
            .zip(lines)
            .filter(|(_, line)| !line.is_empty() && !line.starts_with('#'));

        let mut file = Self::default();
        for (number, line) in entry_lines.take(MAX_LINES) {
            if !line.ends_with(',') {
                let flaw = if number == last_number && !ends_with_our_entry(line) {
                    Flaw::UnterminatedLastLine
                } else {
                    Flaw::MissingComma
                };
                file.add_flaw(number, line, flaw);
            }
            file.read_entries(number, line);
        }
        file
    }

    pub fn is_empty(&self) -> bool {
        self.values.is_empty()
    }

    pub fn is_ignored_by_client(&self) -> bool {
        let mut flaws = self.flawed_lines.iter().map(|line| line.flaw);
        flaws.any(|flaw| flaw == Flaw::MissingComma)
    }

    /// `key` is in upper case.
    pub fn value(&self, key: &str) -> Option<&str> {
        self.values.get(key).map(String::as_str)
    }

    pub fn uses_3d_services(&self) -> bool {
        self.value(USE_3D_SERVICES)
            .is_some_and(|value| value != "0")
    }

    /// Where the client downloads from. Like the port and the folder, it falls back on the patch
    /// server's.
    pub fn host(&self) -> Option<&str> {
        let host = self.value(SERVER_IP).or(self.value("PATCHSERVERIP"));
        host.filter(|host| !host.is_empty())
    }

    /// As written, so it may not be a number.
    pub fn port(&self) -> &str {
        let port = self.value(SERVER_PORT).or(self.value("PATCHSERVERPORT"));
        port.unwrap_or("80")
    }

    pub fn folder(&self) -> String {
        if let Some(folder) = self.value(SERVER_DIR) {
            return folder.to_owned();
        }
        let patch_folder = self.value("PATCHSERVERDIR").unwrap_or("lwoclient");
        format!("{patch_folder}/UserBrickModels")
    }

    /// Entries are separated by their commas, so several may share a line.
    fn read_entries(&mut self, number: usize, line: &str) {
        for entry in line.split(',') {
            let Some((key, typed_value)) = entry.split_once('=') else {
                continue;
            };
            let Some(value) = without_type(typed_value) else {
                self.add_flaw(number, line, Flaw::MissingType);
                continue;
            };
            let key = key.trim().to_ascii_uppercase();
            self.values.insert(key, value.trim().to_owned());
        }
    }

    fn add_flaw(&mut self, number: usize, line: &str, flaw: Flaw) {
        self.flawed_lines.push(FlawedLine {
            number,
            excerpt: text::excerpt(line, MAX_QUOTED),
            flaw,
        });
    }
}

/// The `2008` of `1:2008`.
fn without_type(typed_value: &str) -> Option<&str> {
    let (type_number, value) = typed_value.split_once(':')?;
    let has_type = type_number.trim().parse::<u8>().is_ok();
    has_type.then_some(value)
}

fn ends_with_our_entry(line: &str) -> bool {
    let last_entry = line.rsplit(',').next().unwrap_or_default();
    let last_entry = last_entry.trim().to_ascii_uppercase();
    last_entry.starts_with("UGC") || last_entry.starts_with(DATA_CENTER_ID)
}
