//! Which combination each car and rocket is. It is kept in the output folder, so that their icons
//! are served without the database.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use tokio::sync::watch;
use ugc_core::formats::text;

/// Lines of `<build id> <combination id>;`, only ever appended. A line that a crash cut off lacks
/// its semicolon.
const FILE_NAME: &str = ".builds";

/// Combination ids by build id.
pub type Combinations = HashMap<i64, i64>;

pub struct Builds {
    path: PathBuf,
    combinations: watch::Sender<Combinations>,
}

impl Builds {
    /// A missing or damaged file only means asking the database again.
    pub fn load(output_folder: &Path) -> Self {
        let path = output_folder.join(FILE_NAME);
        let bytes = fs::read(&path).unwrap_or_default();
        let combinations = text::decode(&bytes).lines().filter_map(parse).collect();
        Self {
            path,
            combinations: watch::Sender::new(combinations),
        }
    }

    pub fn subscribe(&self) -> watch::Receiver<Combinations> {
        self.combinations.subscribe()
    }

    pub fn remember(&mut self, build_id: i64, combination_id: i64) -> io::Result<()> {
        let is_new = self.combinations.send_if_modified(|combinations| {
            let before = combinations.insert(build_id, combination_id);
            before != Some(combination_id)
        });
        if !is_new {
            return Ok(());
        }
        // The line break comes first, in case the line before was cut off.
        let line = format!("\n{build_id} {combination_id};");
        let mut file = File::options().create(true).append(true).open(&self.path)?;
        file.write_all(line.as_bytes())
    }
}

/// A line's build id and combination id.
fn parse(line: &str) -> Option<(i64, i64)> {
    let (build_id, combination_id) = line.strip_suffix(';')?.split_once(' ')?;
    Some((build_id.parse().ok()?, combination_id.parse().ok()?))
}
