//! Checking a set of files that is to replace a zone's. Names and sizes come first, then the index,
//! then the other files, and last what the set leaves to the client.

mod contents;
mod trigger_names;

use std::collections::{HashMap, HashSet};

use self::contents::Contents;
use super::names::{FileKind, ZonePath, check_name, triggers_of};
use super::report::{Code, FileReport, Report};
use super::zone::{read_index, read_scene};
use super::{ZoneChecksum, ZoneFiles};
use crate::formats::text::excerpt;
use crate::formats::zone::luz::{Index, ListedScene};

const MAX_QUOTED_NAME: usize = 200;

#[derive(Clone, Copy, Debug)]
pub struct Limits {
    pub max_file_bytes: u64,
    pub max_total_bytes: u64,
    pub max_files: usize,
    pub max_objects: u64,
}

pub struct Set<'a> {
    pub zone: &'a ZonePath,
    pub sent: &'a [SentFile],
    /// Has each sent file under its name in lower case.
    pub content: &'a dyn ZoneFiles,
}

#[derive(Clone, Debug)]
pub struct SentFile {
    /// Its path, as the sender has written it.
    pub name: String,
    pub bytes: u64,
}

/// Without a client, nothing is compared with one, and a warning says so.
pub fn check(set: &Set, client: Option<&dyn ZoneFiles>, limits: &Limits) -> Report {
    let mut files = check_names_and_sizes(set, limits);
    let index_number = find_or_add_index(set.zone, &mut files);
    let mut index_report = files.remove(index_number);
    let mut contents = Contents::new(set.content, limits.max_objects);

    let mut checksums = Checksums::default();
    if let Some(index) = contents.check_index(&mut index_report) {
        let mut listing = Listing {
            zone: set.zone,
            index: &index,
            report: &mut index_report,
        };
        let allowed = listing.check_names();
        for file in files.iter_mut().filter(|file| file.ok) {
            if listing.allows(&allowed, file) {
                contents.check_file(file);
            }
        }
        checksums = listing.check_what_is_left_out(&files, client);
    }
    files.insert(index_number, index_report);
    Report {
        ok: files.iter().all(|file| file.ok),
        files,
        checksum: checksums.of_set,
        client_checksum: checksums.of_client,
    }
}

fn check_names_and_sizes(set: &Set, limits: &Limits) -> Vec<FileReport> {
    let mut files = Vec::new();
    let mut seen = HashSet::new();
    let mut total_bytes = 0;
    for sent in set.sent {
        let mut file = FileReport::new(sent.name.to_ascii_lowercase(), sent.bytes);
        if let Err(reason) = check_place(set.zone, &file.path) {
            file.path = sent.name.chars().take(MAX_QUOTED_NAME).collect();
            file.refuse(Code::NameNotAllowed, None, format!("the name {}", reason.0));
        } else if !seen.insert(file.path.clone()) {
            let message = "the set has this path twice, in whatever letter case";
            file.refuse(Code::Duplicate, None, message);
        }
        total_bytes += sent.bytes;
        check_size(&mut file, files.len() + 1, total_bytes, limits);
        files.push(file);
    }
    files
}

/// It completes "the name ...".
struct Misplaced(String);

fn check_place(zone: &ZonePath, path: &str) -> Result<(), Misplaced> {
    check_name(path).map_err(|reason| Misplaced(reason.into()))?;
    if !zone.encloses(path) {
        let example = zone.as_str();
        return Err(Misplaced(format!(
            "is not in the zone's folder; give its path from res/maps, as in {example}"
        )));
    }
    if FileKind::of(path).is_none() {
        return Err(Misplaced(
            "ends in none of .luz, .lvl, .lutriggers and .raw".into(),
        ));
    }
    Ok(())
}

fn check_size(file: &mut FileReport, number: usize, total_bytes: u64, limits: &Limits) {
    let (what, limit, key) = if number > limits.max_files {
        ("the set has more files", limits.max_files as u64, "files")
    } else if file.bytes > limits.max_file_bytes {
        ("it has more MiB", limits.max_file_bytes >> 20, "file_mb")
    } else if total_bytes > limits.max_total_bytes {
        (
            "the set has more MiB",
            limits.max_total_bytes >> 20,
            "total_mb",
        )
    } else {
        return;
    };
    let message = format!("{what} than zone_publish_max_{key}, which is {limit}");
    file.refuse(Code::TooLarge, None, message);
}

fn find_or_add_index(zone: &ZonePath, files: &mut Vec<FileReport>) -> usize {
    if let Some(number) = files.iter().position(|file| file.path == zone.as_str()) {
        return number;
    }
    let mut missing = FileReport::new(zone.as_str().to_owned(), 0);
    let mut message = "every set needs the zone's .luz, changed or not".to_owned();
    let is_index = |file: &&FileReport| FileKind::of(&file.path) == Some(FileKind::Index);
    if let Some(other) = files.iter().find(is_index) {
        let other = excerpt(&other.path, MAX_QUOTED_NAME);
        message += &format!("; this one has {other}, so check the zone's id and that name");
    }
    missing.refuse(Code::MissingLuz, None, message);
    files.push(missing);
    files.len() - 1
}

#[derive(Default)]
struct Checksums {
    of_set: Option<ZoneChecksum>,
    of_client: Option<ZoneChecksum>,
}

/// The checks of what an index names.
struct Listing<'a> {
    zone: &'a ZonePath,
    index: &'a Index,
    report: &'a mut FileReport,
}

impl Listing<'_> {
    /// Returns the paths that the set may have beside the index.
    fn check_names(&mut self) -> HashSet<String> {
        let mut allowed = HashSet::new();
        if self.index.scenes.is_empty() {
            self.report
                .refuse(Code::SceneMismatch, None, "it lists no scene");
        }
        let loaded = self.index.loaded_scenes();
        let loaded: HashSet<u64> = loaded.iter().map(|scene| scene.offset).collect();
        for scene in &self.index.scenes {
            let Some(path) = self.path_of(&scene.file, FileKind::Scene) else {
                self.refuse_scene(scene, "is no plain name that ends in .lvl");
                continue;
            };
            if !loaded.contains(&scene.offset) {
                let message = format!(
                    "no world loads {path}: its id and layer come again later, or its layer is not \
                     0 and needs both a layer 0 and version 41"
                );
                self.report
                    .warn(Code::SceneNotLoaded, Some(scene.offset), message);
            }
            allowed.extend([triggers_of(&path), path]);
        }
        match self.terrain_path() {
            Some(path) => allowed.extend([path]),
            None => self.refuse_terrain("is no plain name that ends in .raw"),
        }
        allowed
    }

    /// `None` if the name is bad. One with a folder could be another zone's file.
    fn path_of(&self, name: &str, kind: FileKind) -> Option<String> {
        let path = self.zone.beside(name);
        let is_plain = !name.contains('/') && check_name(&path).is_ok();
        (is_plain && FileKind::of(name) == Some(kind)).then_some(path)
    }

    fn terrain_path(&self) -> Option<String> {
        self.path_of(&self.index.terrain_file, FileKind::Terrain)
    }

    fn allows(&self, allowed: &HashSet<String>, file: &mut FileReport) -> bool {
        if allowed.contains(&file.path) {
            return true;
        }
        if FileKind::of(&file.path) == Some(FileKind::Terrain) {
            let named = excerpt(&self.index.terrain_file, MAX_QUOTED_NAME);
            let message = format!("the .luz names {named} as its terrain, and not this file");
            file.refuse(Code::TerrainMismatch, None, message);
        } else {
            let message = format!(
                "{} does not list this file; correct its name, or leave it out",
                self.zone.file_name()
            );
            file.refuse(Code::NameNotAllowed, None, message);
        }
        false
    }

    fn check_what_is_left_out(
        &mut self,
        files: &[FileReport],
        client: Option<&dyn ZoneFiles>,
    ) -> Checksums {
        let sent = files
            .iter()
            .rev()
            .map(|file| (file.path.as_str(), file.revision));
        let sent: HashMap<&str, Option<u32>> = sent.collect();
        let Some(client) = client else {
            return self.without_client(&sent);
        };
        if let Some(path) = self.terrain_path()
            && !sent.contains_key(path.as_str())
            && !client.has(&path)
        {
            self.refuse_terrain("is in neither the set nor the client");
        }
        let client_index = match read_index(self.zone, client) {
            Ok(index) => index,
            Err(error) => {
                let message = format!("only a zone that the client has can be edited: {error}");
                self.report.refuse(Code::SceneMismatch, None, message);
                return Checksums::default();
            }
        };
        let mut client_revisions = HashMap::new();
        for scene in &client_index.scenes {
            let path = self.zone.beside(&scene.file);
            let revision = read_scene(&path, client, &mut drop).map(|scene| scene.revision);
            client_revisions.insert(path, revision.ok());
        }
        self.check_scenes_against(&client_index, &client_revisions, &sent);

        let in_client =
            |scene: &ListedScene| *client_revisions.get(&self.zone.beside(&scene.file))?;
        let in_set_or_client = |scene: &ListedScene| match sent.get(&*self.zone.beside(&scene.file))
        {
            Some(&revision) => revision,
            None => in_client(scene),
        };
        let checksums = Checksums {
            of_set: ZoneChecksum::of(self.index, in_set_or_client),
            of_client: ZoneChecksum::of(&client_index, in_client),
        };
        self.warn_of_lockout(&checksums);
        checksums
    }

    /// A file's revision is `None` if it cannot be read.
    fn check_scenes_against(
        &mut self,
        client_index: &Index,
        client_revisions: &HashMap<String, Option<u32>>,
        sent: &HashMap<&str, Option<u32>>,
    ) {
        let mut listings_left = HashMap::<String, usize>::new();
        for scene in &client_index.scenes {
            *listings_left
                .entry(self.zone.beside(&scene.file))
                .or_default() += 1;
        }
        for scene in self.index.loaded_scenes() {
            let Some(path) = self.path_of(&scene.file, FileKind::Scene) else {
                continue;
            };
            match listings_left.get_mut(&path) {
                Some(0) => {
                    self.refuse_scene(scene, "is listed more often than in the client's .luz")
                }
                Some(left) => *left -= 1,
                None => {}
            }
            match client_revisions.get(&path) {
                None => {
                    self.refuse_scene(scene, "is not in the client's .luz, and none can be added")
                }
                Some(None) if !sent.contains_key(path.as_str()) => {
                    self.refuse_scene(
                        scene,
                        "is not in the set, and the client has no readable one",
                    );
                }
                Some(_) => {}
            }
        }
    }

    fn without_client(&mut self, sent: &HashMap<&str, Option<u32>>) -> Checksums {
        let mut left_out = Vec::from_iter(self.terrain_path());
        let scenes = self.index.loaded_scenes().into_iter();
        left_out.extend(scenes.map(|scene| self.zone.beside(&scene.file)));
        left_out.retain(|path| !sent.contains_key(path.as_str()));
        let mut message =
            "its list of scenes and its checksum were not compared with a client's".to_owned();
        if let Some(first) = left_out.first() {
            let first = excerpt(first, MAX_QUOTED_NAME);
            let count = left_out.len();
            message +=
                &format!(", nor were the files that it leaves to one: {count}, such as {first}");
        }
        self.report.warn(Code::NotCompared, None, message);
        let in_set = |scene: &ListedScene| *sent.get(&*self.zone.beside(&scene.file))?;
        Checksums {
            of_set: ZoneChecksum::of(self.index, in_set),
            of_client: None,
        }
    }

    fn warn_of_lockout(&mut self, checksums: &Checksums) {
        if let (Some(new), Some(old)) = (checksums.of_set, checksums.of_client)
            && new != old
        {
            let message = format!(
                "the zone's checksum changes from {old} to {new}. A player without these files is \
                 thrown out of the zone, and at every login while the character is in it. Hand the \
                 files out first, or keep the client's revisions and list of scenes"
            );
            self.report.warn(Code::ChecksumChanged, None, message);
        }
    }

    fn refuse_scene(&mut self, scene: &ListedScene, reason: &str) {
        let name = excerpt(&scene.file, MAX_QUOTED_NAME);
        let message = format!("the scene {name} {reason}");
        self.report
            .refuse(Code::SceneMismatch, Some(scene.offset), message);
    }

    fn refuse_terrain(&mut self, reason: &str) {
        let name = excerpt(&self.index.terrain_file, MAX_QUOTED_NAME);
        let offset = Some(self.index.terrain_offset);
        let message = format!("the terrain {name} {reason}");
        self.report.refuse(Code::TerrainMismatch, offset, message);
    }
}
