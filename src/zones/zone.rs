//! A whole zone, as far as comparing and drawing it need.

use std::collections::BTreeMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};

use glam::Vec3;

use super::names::triggers_of;
use super::{ZoneChecksum, ZoneFiles, ZonePath};
use crate::formats::text::excerpt;
use crate::formats::zone::luz::{self, Index};
use crate::formats::zone::lvl::{self, Object, Scene};
use crate::formats::zone::raw::{self, RowVisitor, Terrain};
use crate::formats::zone::triggers::{self, Trigger};
use crate::formats::zone::{ReadError, Source, ldf};

const MAX_QUOTED_PATH: usize = 260;

pub struct Zone<'a> {
    pub(super) path: ZonePath,
    pub(super) files: &'a dyn ZoneFiles,
    pub(super) index: Index,
    pub(super) scenes: Vec<LoadedScene>,
    pub(super) objects: Vec<Placed>,
    /// The fingerprint of each, by its scene's id and its own.
    pub(super) triggers: BTreeMap<(u32, u32), u64>,
    /// `None` if its file is missing. A stock world does not read it.
    pub(super) terrain: Option<Terrain>,
}

pub(super) struct LoadedScene {
    pub path: String,
    pub id: u32,
    pub layer: u32,
    pub content: Scene,
}

/// An object without its settings, which would take most of the memory.
pub(super) struct Placed {
    pub id: u64,
    pub lot: i32,
    /// Its place in [`Zone::scenes`].
    pub scene: usize,
    pub offset: u64,
    pub position: Vec3,
    pub rotation: [f32; 4],
    pub scale: f32,
    /// The server passes over it.
    pub is_client_only: bool,
    pub settings_fingerprint: u64,
}

#[derive(Debug, thiserror::Error)]
#[error("{} {problem}", excerpt(path, MAX_QUOTED_PATH))]
pub struct LoadError {
    path: String,
    problem: LoadProblem,
}

#[derive(Debug, thiserror::Error)]
enum LoadProblem {
    #[error("is missing")]
    Missing,
    #[error("cannot be opened: {0}")]
    Unopened(std::io::Error),
    #[error("cannot be read {0}")]
    Unread(ReadError),
}

impl<'a> Zone<'a> {
    pub fn load(path: &ZonePath, files: &'a dyn ZoneFiles) -> Result<Self, LoadError> {
        let index = read_index(path, files)?;
        let terrain_path = path.beside(&index.terrain_file);
        let terrain = read_if_present(&terrain_path, files, |file| {
            raw::read(file, &mut |_, _, _| {})
        })?;
        let mut zone = Self {
            path: path.clone(),
            files,
            index: Index::default(),
            scenes: Vec::new(),
            objects: Vec::new(),
            triggers: BTreeMap::new(),
            terrain,
        };
        for scene in index.loaded_scenes() {
            zone.add_scene(path.beside(&scene.file), scene.id, scene.layer)?;
        }
        zone.index = index;
        Ok(zone)
    }

    fn add_scene(&mut self, path: String, id: u32, layer: u32) -> Result<(), LoadError> {
        // A file that is listed again has the same objects, and must not take their memory again.
        if let Some(first) = self.scenes.iter().find(|scene| scene.path == path) {
            let content = first.content.clone();
            self.scenes.push(LoadedScene {
                path,
                id,
                layer,
                content,
            });
            return Ok(());
        }
        let number = self.scenes.len();
        let mut add_object = |object| self.objects.push(Placed::of(&object, number));
        let content = read_scene(&path, self.files, &mut add_object)?;
        let found = read_if_present(&triggers_of(&path), self.files, triggers::read)?;
        for trigger in found.unwrap_or_default().triggers {
            let fingerprint = fingerprint_of_trigger(&trigger);
            self.triggers.insert((id, trigger.id), fingerprint);
        }
        self.scenes.push(LoadedScene {
            path,
            id,
            layer,
            content,
        });
        Ok(())
    }

    pub fn checksum(&self) -> ZoneChecksum {
        let mut revisions = self.scenes.iter().map(|scene| scene.content.revision);
        ZoneChecksum::of(&self.index, |_| revisions.next()).expect("each of its scenes is loaded")
    }

    pub fn has_terrain(&self) -> bool {
        self.terrain.is_some()
    }

    pub(super) fn spawn(&self) -> Option<Vec3> {
        let of_scene = || self.scenes.first()?.content.start_position;
        self.index.spawn.or_else(of_scene)
    }

    pub(super) fn visit_terrain_rows(&self, visit: &mut RowVisitor) -> Result<(), LoadError> {
        let path = self.path.beside(&self.index.terrain_file);
        read_if_present(&path, self.files, |file| raw::read(file, visit))?;
        Ok(())
    }
}

impl Placed {
    fn of(object: &Object, scene: usize) -> Self {
        let settings = ldf::read_good_lines(&object.settings);
        let flag = settings.get("loadOnClientOnly");
        Self {
            id: object.id,
            lot: object.lot,
            scene,
            offset: object.offset,
            position: object.position,
            rotation: object.rotation,
            scale: object.scale,
            is_client_only: flag.is_some_and(|flag| flag.text != "0"),
            settings_fingerprint: fingerprint(&settings),
        }
    }
}

/// `None` if a file that it depends on cannot be read. This keeps none of the zone in memory.
pub fn checksum_of(path: &ZonePath, files: &dyn ZoneFiles) -> Option<ZoneChecksum> {
    ZoneChecksum::of(&read_index(path, files).ok()?, |scene| {
        let content = read_scene(&path.beside(&scene.file), files, &mut drop);
        Some(content.ok()?.revision)
    })
}

/// The paths of all files that the zone's index names, beside its own. They need not exist.
pub fn files_of_zone(path: &ZonePath, files: &dyn ZoneFiles) -> Result<Vec<String>, LoadError> {
    let index = read_index(path, files)?;
    let mut paths = vec![path.beside(&index.terrain_file)];
    for scene in &index.scenes {
        let scene_path = path.beside(&scene.file);
        paths.extend([triggers_of(&scene_path), scene_path]);
    }
    Ok(paths)
}

pub(super) fn read_index(path: &ZonePath, files: &dyn ZoneFiles) -> Result<Index, LoadError> {
    read(path.as_str(), files, luz::read)
}

pub(super) fn read_scene(
    path: &str,
    files: &dyn ZoneFiles,
    visit: &mut dyn FnMut(Object),
) -> Result<Scene, LoadError> {
    read(path, files, |file| lvl::read(file, visit))
}

fn read<T>(
    path: &str,
    files: &dyn ZoneFiles,
    reader: impl FnOnce(&mut dyn Source) -> Result<T, ReadError>,
) -> Result<T, LoadError> {
    read_if_present(path, files, reader)?.ok_or_else(|| LoadError {
        path: path.to_owned(),
        problem: LoadProblem::Missing,
    })
}

fn read_if_present<T>(
    path: &str,
    files: &dyn ZoneFiles,
    reader: impl FnOnce(&mut dyn Source) -> Result<T, ReadError>,
) -> Result<Option<T>, LoadError> {
    let problem = match files.open(path) {
        Ok(None) => return Ok(None),
        Ok(Some(mut file)) => match reader(&mut file) {
            Ok(content) => return Ok(Some(content)),
            Err(error) => LoadProblem::Unread(error),
        },
        Err(error) => LoadProblem::Unopened(error),
    };
    let path = path.to_owned();
    Err(LoadError { path, problem })
}

fn fingerprint_of_trigger(trigger: &Trigger) -> u64 {
    let steps = trigger.steps.iter().map(|step| (&step.id, &step.command));
    fingerprint(&(&trigger.enabled, Vec::from_iter(steps)))
}

fn fingerprint(value: &impl Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(value)
}
