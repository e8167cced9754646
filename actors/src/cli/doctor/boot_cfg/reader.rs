//! Reads a `boot.cfg`, and says what the client takes from it.

use ugc_core::formats::text;

use super::Server;
use super::keys::{
    PATCH_SERVER_DIR, PATCH_SERVER_IP, PATCH_SERVER_PORT, SERVER_DIR, SERVER_IP, SERVER_PORT,
    USE_3D_SERVICES, is_ours,
};
use super::line::{Entry, Flaw, Line};

/// A real file has about 1 KiB. This bounds the findings on a file that is something else.
pub const MAX_BYTES: usize = 16 << 10;

pub struct BootCfg {
    /// Comments and empty lines too.
    pub lines: Vec<Line>,
    pub line_ending: &'static str,
}

impl BootCfg {
    pub fn read(bytes: &[u8]) -> Self {
        let text = text::decode(bytes);
        let line_ending = if text.contains('\r') { "\r\n" } else { "\n" };
        let text = text.replace("\r\n", "\n");
        // Neither a second byte order mark nor padding is part of a line.
        let text = text.trim_start_matches('\u{feff}').trim_end_matches('\0');
        let texts: Vec<&str> = text.trim_end().split(['\n', '\r']).collect();
        let read_line = |(number, text)| Line::read(number, text, number == texts.len());
        Self {
            lines: (1..).zip(texts.iter().copied()).map(read_line).collect(),
            line_ending,
        }
    }

    /// In the file's order, each with its line.
    pub fn entries(&self) -> impl Iterator<Item = (&Line, &Entry)> {
        let lines = self.lines.iter();
        lines.flat_map(|line| line.entries.iter().map(move |entry| (line, entry)))
    }

    /// Whether it has nothing that looks like an entry of such a file.
    pub fn is_empty(&self) -> bool {
        let is_of_such_a_file = |entry: &Entry| entry.value_type.is_some() || is_ours(&entry.key);
        !self.entries().any(|(_, entry)| is_of_such_a_file(entry))
    }

    pub fn is_ignored_by_client(&self) -> bool {
        let mut flaws = self.lines.iter().flat_map(|line| &line.flaws);
        flaws.any(|flaw| *flaw == Flaw::MissingComma)
    }

    /// `key` is in upper case. Of equal keys the last counts here, as it is the one that was added.
    pub fn value(&self, key: &str) -> Option<&str> {
        let (_, entry) = self
            .entries()
            .filter(|(_, entry)| entry.key == key)
            .last()?;
        Some(&entry.value)
    }

    pub fn uses_3d_services(&self) -> bool {
        self.value(USE_3D_SERVICES) == Some("1")
    }

    pub fn sees_no_models_of(&self, server: &Server) -> bool {
        self.uses_3d_services() && !server.makes_physics
    }

    /// Where the client downloads from. Like the port and the folder, it falls back on the patch
    /// server's.
    pub fn host(&self) -> Option<&str> {
        let host = self.value(SERVER_IP).or(self.value(PATCH_SERVER_IP));
        host.filter(|host| !host.is_empty())
    }

    /// As written, so it may not be a number.
    pub fn port(&self) -> &str {
        let port = self.value(SERVER_PORT).or(self.value(PATCH_SERVER_PORT));
        port.unwrap_or("80")
    }

    pub fn folder(&self) -> String {
        if let Some(folder) = self.value(SERVER_DIR) {
            return folder.to_owned();
        }
        let patch_folder = self.value(PATCH_SERVER_DIR).unwrap_or("lwoclient");
        format!("{patch_folder}/UserBrickModels")
    }
}
