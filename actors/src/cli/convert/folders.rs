//! Which folder each model's files go to. A folder stays with the file that it was made from,
//! whatever other files a later run is given.

use std::collections::{BTreeMap, HashSet};
use std::fs;
use std::path::{self, Path, PathBuf};

use ugc_core::settings::InputLimits;

use super::record::{Record, md5_of};
use crate::cli::files::read_model;
use crate::platform::logging::one_line;
use crate::storage::layout;

pub struct Task {
    pub file: PathBuf,
    /// The model's, from its file.
    pub name: String,
    pub folder: PathBuf,
    /// As in a [`Record`].
    pub source: String,
}

/// `out` exists. A file under one of the `mirrored` folders gets the same subfolders under `out`.
pub fn plan(
    files: Vec<PathBuf>,
    out: &Path,
    mirrored: &[PathBuf],
    limits: &InputLimits,
) -> Vec<Task> {
    let real_out = real_path(out);
    let mut tasks = Vec::new();
    // In lower case, here and below, since two names may meet on a file system that ignores case.
    let mut indices_by_parent: BTreeMap<String, Vec<usize>> = BTreeMap::new();
    for file in files {
        let subfolders = subfolders_of(&file, mirrored);
        let name = model_name(&file);
        let siblings = indices_by_parent.entry(subfolders.to_string_lossy().to_lowercase());
        siblings.or_default().push(tasks.len());
        tasks.push(Task {
            source: path_from(&real_out.join(subfolders).join(&name), &file),
            folder: out.join(subfolders).join(&name),
            name,
            file,
        });
    }
    for indices in indices_by_parent.into_values() {
        let siblings: Vec<&Task> = indices.iter().map(|&index| &tasks[index]).collect();
        let names = choose_names(&siblings, limits);
        for (index, name) in indices.into_iter().zip(names) {
            tasks[index].folder.set_file_name(name);
        }
    }
    tasks
}

fn subfolders_of<'a>(file: &'a Path, mirrored: &[PathBuf]) -> &'a Path {
    let within = |root: &PathBuf| file.strip_prefix(root).ok()?.parent();
    mirrored.iter().find_map(within).unwrap_or(Path::new(""))
}

fn model_name(file: &Path) -> String {
    let stem = file.file_stem().unwrap_or_default().to_string_lossy();
    // Windows drops these from the end of a name, and `..` would lead out of the folder.
    match stem.trim_end_matches(['.', ' ']) {
        "" => "model".to_owned(),
        name => name.to_owned(),
    }
}

fn real_path(path: &Path) -> PathBuf {
    let real = path.canonicalize().or_else(|_| path::absolute(path));
    real.unwrap_or_else(|_| path.to_owned())
}

/// With forward slashes, and absolute only if the file is on another drive.
fn path_from(folder: &Path, file: &Path) -> String {
    let file = real_path(file);
    let relative = pathdiff::diff_paths(&file, folder).unwrap_or(file);
    relative
        .to_string_lossy()
        .replace(path::MAIN_SEPARATOR, "/")
}

/// The name of each task's folder, for tasks whose folders lie side by side.
fn choose_names(tasks: &[&Task], limits: &InputLimits) -> Vec<String> {
    let parent = tasks[0].folder.parent().unwrap_or(Path::new(""));
    let mut present = Present::in_folder(parent);
    let mut taken: HashSet<String> = present
        .recorded
        .iter()
        .map(|(name, _)| name.to_lowercase())
        .collect();

    let mut names: Vec<Option<String>> = Vec::new();
    for task in tasks {
        names.push(present.take_if(|_, record| record.source == task.source));
    }
    for (task, name) in tasks.iter().zip(&mut names) {
        if name.is_none() {
            *name = present
                .take_if(|folder, record| has_moved(task, &parent.join(folder), record, limits));
        }
    }
    let homeless = tasks.iter().zip(&names).filter(|(_, name)| name.is_none());
    let homeless: Vec<String> = homeless.map(|(task, _)| task.name.to_lowercase()).collect();
    present.mention_lost_sources(&homeless, parent);
    taken.extend(present.of_unknown_owners(&homeless, parent));

    let mut first_free = |model: &str| {
        let mut candidates = numbered(model);
        candidates
            .find(|name| taken.insert(name.to_lowercase()))
            .unwrap_or_default()
    };
    let named = tasks.iter().zip(names);
    named
        .map(|(task, name)| name.unwrap_or_else(|| first_free(&task.name)))
        .collect()
}

/// `gate`, `gate-2`, `gate-3` and so on.
fn numbered(model: &str) -> impl Iterator<Item = String> {
    let later = (2..=usize::MAX).map(move |number| format!("{model}-{number}"));
    [model.to_owned()].into_iter().chain(later)
}

/// Whether the folder's source is gone, and the task's file has its name and its content.
fn has_moved(task: &Task, folder: &Path, record: &Record, limits: &InputLimits) -> bool {
    let old_file = folder.join(&record.source);
    let has_same_content = || {
        let content = read_model(&task.file, limits);
        content.is_ok_and(|content| md5_of(&content) == record.source_md5)
    };
    old_file.file_name() == task.file.file_name() && !old_file.exists() && has_same_content()
}

/// `--named` puts the model's name before that of the file.
pub fn has_stats_file(folder: &Path) -> bool {
    let mut entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.any(|entry| entry.file_name().to_string_lossy().ends_with(layout::STATS))
}

fn notice(text: &str) {
    eprintln!("notice: {}", one_line(text));
}

/// What earlier runs have left in a folder.
#[derive(Default)]
struct Present {
    /// With their names.
    recorded: Vec<(String, Record)>,
    /// The names, in lower case, of the folders that have a model's files but no record.
    unrecorded: HashSet<String>,
}

impl Present {
    fn in_folder(parent: &Path) -> Self {
        let mut present = Self::default();
        for entry in fs::read_dir(parent).into_iter().flatten().flatten() {
            let name = entry.file_name().to_string_lossy().into_owned();
            if let Some(record) = Record::read(&entry.path()) {
                present.recorded.push((name, record));
            } else if has_stats_file(&entry.path()) {
                present.unrecorded.insert(name.to_lowercase());
            }
        }
        present
            .recorded
            .sort_by(|(one, _), (other, _)| one.cmp(other));
        present
    }

    /// Returns the folder's name.
    fn take_if(&mut self, fits: impl Fn(&str, &Record) -> bool) -> Option<String> {
        let index = self
            .recorded
            .iter()
            .position(|(name, record)| fits(name, record))?;
        Some(self.recorded.remove(index).0)
    }

    /// Says so where one of the models cannot have its name for the sake of a file that is gone.
    fn mention_lost_sources(&self, models: &[String], parent: &Path) {
        for (name, record) in &self.recorded {
            let folder = parent.join(name);
            if models.contains(&name.to_lowercase()) && !folder.join(&record.source).exists() {
                notice(&format!(
                    "{} was made from a file that is gone, and is left as it is; delete it to free \
                     the name",
                    folder.display()
                ));
            }
        }
    }

    /// Folders without a record were handed out in order. That order holds only while there are as
    /// many files of a name as folders, and else those folders are left alone. Returns all that
    /// are, so that none is taken over without a notice.
    fn of_unknown_owners(&self, models: &[String], parent: &Path) -> HashSet<String> {
        let mut file_counts: BTreeMap<&str, usize> = BTreeMap::new();
        for model in models {
            *file_counts.entry(model).or_default() += 1;
        }
        let mut left_alone = HashSet::new();
        let mut unclaimed = self.unrecorded.clone();
        for (&model, &file_count) in &file_counts {
            let mut folders: Vec<String> = numbered(model)
                .take_while(|name| self.unrecorded.contains(name))
                .collect();
            let is_another_files = |name: &str| name != model && file_counts.contains_key(name);
            if folders.len() != file_count {
                folders.retain(|name| !is_another_files(name));
            }
            if folders.is_empty() {
                continue;
            }
            let (names, place) = (folders.join(" or "), parent.display());
            let unknown = format!("it is not known which file {names} in {place} was made from");
            if folders.len() == file_count {
                notice(&format!(
                    "{unknown}, so the file of that name takes it over"
                ));
                unclaimed.retain(|name| !folders.contains(name));
            } else {
                notice(&format!(
                    "{unknown}, so it is left as it is; delete it to free the name"
                ));
                left_alone.extend(folders);
            }
        }
        left_alone.extend(unclaimed);
        left_alone
    }
}
