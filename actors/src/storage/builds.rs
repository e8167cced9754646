//! Which combination each car and rocket is. It is kept in the output folder, so that their icons
//! are served without the database.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Write};
use std::ops::Bound;
use std::path::{Path, PathBuf};

use tokio::sync::watch;
use ugc_core::formats::text;

use crate::item::{Item, Kind};

/// Lines of `<build id> <combination id>;`, of which the last for a build counts. A line that a
/// crash cut off lacks its semicolon.
const FILE_NAME: &str = ".builds";
const STAGING_NAME: &str = ".builds.new";

/// Combination ids by build id.
pub type Combinations = BTreeMap<i64, i64>;

pub struct Builds {
    path: PathBuf,
    combinations: watch::Sender<Combinations>,
    /// Whether the file has lines that no longer count.
    has_dead_lines: bool,
}

impl Builds {
    /// A missing or damaged file only means asking the database again.
    pub fn load(output_folder: &Path) -> Self {
        let path = output_folder.join(FILE_NAME);
        let bytes = fs::read(&path).unwrap_or_default();
        let text = text::decode(&bytes);
        let lines = text.lines().filter(|line| !line.is_empty());
        let combinations: Combinations = lines.clone().filter_map(parse).collect();
        Self {
            path,
            has_dead_lines: lines.count() > combinations.len(),
            combinations: watch::Sender::new(combinations),
        }
    }

    pub fn subscribe(&self) -> watch::Receiver<Combinations> {
        self.combinations.subscribe()
    }

    pub fn ids_after(&self, build_id: i64, limit: usize) -> Vec<i64> {
        let combinations = self.combinations.borrow();
        let later = combinations.range((Bound::Excluded(build_id), Bound::Unbounded));
        later.map(|(&id, _)| id).take(limit).collect()
    }

    pub fn of_combination(&self, combination_id: i64, limit: usize) -> Vec<Item> {
        let combinations = self.combinations.borrow();
        let builds = combinations.iter().filter(|(_, id)| **id == combination_id);
        let rows = builds.map(|(&build_id, _)| Kind::Modular.item(build_id));
        rows.take(limit).collect()
    }

    pub fn remember(&mut self, build_id: i64, combination_id: i64) -> io::Result<()> {
        let mut before = None;
        self.combinations.send_modify(|combinations| {
            before = combinations.insert(build_id, combination_id);
        });
        if before == Some(combination_id) {
            return Ok(());
        }
        self.has_dead_lines |= before.is_some();
        let mut file = File::options().create(true).append(true).open(&self.path)?;
        file.write_all(line(build_id, combination_id).as_bytes())
    }

    /// Also drops the file's lines that no longer count.
    pub fn forget(&mut self, build_ids: &[i64]) -> io::Result<()> {
        self.combinations.send_modify(|combinations| {
            for id in build_ids {
                self.has_dead_lines |= combinations.remove(id).is_some();
            }
        });
        if self.has_dead_lines {
            self.rewrite()?;
        }
        Ok(())
    }

    /// What another server has added since our start is lost, and it asks the database again.
    pub fn rewrite(&mut self) -> io::Result<()> {
        let mut lines = String::new();
        for (&build_id, &combination_id) in self.combinations.borrow().iter() {
            lines += &line(build_id, combination_id);
        }
        let staging = self.path.with_file_name(STAGING_NAME);
        fs::write(&staging, lines)?;
        fs::rename(&staging, &self.path)?;
        self.has_dead_lines = false;
        Ok(())
    }
}

/// The line break comes first, in case the line before was cut off.
fn line(build_id: i64, combination_id: i64) -> String {
    format!("\n{build_id} {combination_id};")
}

/// A line's build id and combination id.
fn parse(line: &str) -> Option<(i64, i64)> {
    let (build_id, combination_id) = line.strip_suffix(';')?.split_once(' ')?;
    Some((build_id.parse().ok()?, combination_id.parse().ok()?))
}
