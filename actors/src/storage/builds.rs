//! Which combination each car and rocket is, kept in the output folder so that their icons are served without the
//! database.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::{PoisonError, RwLock};

/// Lines of `<build id> <combination id>;`, only ever appended. A line cut off by a crash lacks its semicolon.
const FILE_NAME: &str = ".builds";

pub struct Builds {
    path: PathBuf,
    combinations: RwLock<HashMap<i64, i64>>,
}

impl Builds {
    /// A missing or damaged file only means asking the database again.
    pub fn load(output_folder: &Path) -> Self {
        let path = output_folder.join(FILE_NAME);
        let pair = |line: &str| {
            line.strip_suffix(';')?
                .split_once(' ')
                .and_then(|(build, combination)| {
                    Some((build.parse().ok()?, combination.parse().ok()?))
                })
        };
        let combinations = String::from_utf8_lossy(&fs::read(&path).unwrap_or_default())
            .lines()
            .filter_map(pair)
            .collect();
        Self {
            path,
            combinations: RwLock::new(combinations),
        }
    }

    pub fn combination_of(&self, build: i64) -> Option<i64> {
        self.combinations
            .read()
            .unwrap_or_else(PoisonError::into_inner)
            .get(&build)
            .copied()
    }

    pub(super) fn remember(&self, build: i64, combination: i64) -> io::Result<()> {
        if self
            .combinations
            .write()
            .unwrap_or_else(PoisonError::into_inner)
            .insert(build, combination)
            == Some(combination)
        {
            return Ok(());
        }
        File::options()
            .create(true)
            .append(true)
            .open(&self.path)?
            .write_all(format!("\n{build} {combination};").as_bytes())
    }
}
