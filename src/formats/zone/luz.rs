//! A zone's index, which names its scenes and its terrain, and holds its paths.

use std::ops::RangeInclusive;

use glam::Vec3;

use super::paths::{self, Path};
use super::stream::{Result, Stream};
use super::{ReadError, Source};

pub const VERSIONS: RangeInclusive<u32> = 30..=41;
/// The largest real zone has about a hundred.
const MAX_SCENES: u32 = 10_000;
const BOUNDARY_BYTES: u64 = 44;
const TRANSITION_POINT_BYTES: u64 = 20;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Index {
    pub version: u32,
    pub revision: u32,
    /// Before version 38 it is in the scene.
    pub spawn: Option<Vec3>,
    pub spawn_rotation: [f32; 4],
    /// As listed.
    pub scenes: Vec<ListedScene>,
    /// Where the first boundary is, if there is any.
    pub boundary_offset: Option<u64>,
    pub terrain_file: String,
    pub terrain_offset: u64,
    /// Of the boundaries, and the transitions between scenes.
    pub borders_fingerprint: u64,
    pub paths: Vec<Path>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct ListedScene {
    pub offset: u64,
    /// Beside the index.
    pub file: String,
    pub id: u32,
    /// 0 for the scene itself, and 1 for its sounds.
    pub layer: u32,
}

pub fn read(file: &mut dyn Source) -> std::result::Result<Index, ReadError> {
    let mut stream = Stream::new(file)?;
    let version = stream.get()?;
    match read_after_version(&mut stream, version) {
        Err(error) if !VERSIONS.contains(&version) => Err(error.with_unknown_version(version)),
        result => result,
    }
}

fn read_after_version(stream: &mut Stream, version: u32) -> Result<Index> {
    let mut index = Index {
        version,
        ..Index::default()
    };
    if version >= 36 {
        index.revision = stream.get()?;
    }
    let _world_id: u32 = stream.get()?;
    if version >= 38 {
        index.spawn = Some(stream.get()?);
        index.spawn_rotation = stream.get()?;
    }
    index.scenes = read_scenes(stream, version)?;

    stream.take_fingerprint();
    let boundary_count = stream.get::<u8>()?;
    if boundary_count > 0 {
        index.boundary_offset = Some(stream.position());
    }
    stream.skip(u64::from(boundary_count) * BOUNDARY_BYTES)?;
    let boundaries = stream.take_fingerprint();

    index.terrain_offset = stream.position();
    index.terrain_file = stream.short_text()?;
    if version >= 31 {
        let _name = stream.short_text()?;
        let _description = stream.short_text()?;
    }

    stream.take_fingerprint();
    if version >= 32 {
        skip_transitions(stream, version)?;
    }
    index.borders_fingerprint = boundaries.wrapping_add(stream.take_fingerprint());

    if version >= 35 {
        index.paths = paths::read(stream)?;
    }
    stream.expect_end()?;
    Ok(index)
}

fn read_scenes(stream: &mut Stream, version: u32) -> Result<Vec<ListedScene>> {
    let count = if version >= 37 {
        stream.count("scenes", MAX_SCENES)?
    } else {
        stream.get::<u8>()?.into()
    };
    let mut scenes = Vec::new();
    for number in 0..count {
        let mut scene = ListedScene {
            offset: stream.position(),
            file: stream.short_text()?,
            id: number,
            layer: 0,
        };
        if version >= 33 {
            scene.id = stream.get()?;
            scene.layer = stream.get()?;
            let _name = stream.short_text()?;
            if version == 33 {
                let _sphere: [f32; 4] = stream.get()?;
            }
            let _color: [u8; 3] = stream.get()?;
        }
        scenes.push(scene);
    }
    Ok(scenes)
}

fn skip_transitions(stream: &mut Stream, version: u32) -> Result<()> {
    let point_count = if (34..=38).contains(&version) { 5 } else { 2 };
    for _ in 0..stream.get::<u32>()? {
        if version < 40 {
            let _name = stream.short_text()?;
            let _width: f32 = stream.get()?;
        }
        stream.skip(point_count * TRANSITION_POINT_BYTES)?;
    }
    Ok(())
}

impl Index {
    /// Those that a world loads, by ascending id and layer. A repeated id and layer replaces the
    /// earlier entry. Another layer than 0 needs that one, and version 41.
    pub fn loaded_scenes(&self) -> Vec<&ListedScene> {
        let mut by_key = std::collections::BTreeMap::new();
        for scene in &self.scenes {
            by_key.insert((scene.id, scene.layer), scene);
        }
        let is_loaded = |scene: &&ListedScene| {
            scene.layer == 0 || (self.version >= 41 && by_key.contains_key(&(scene.id, 0)))
        };
        by_key.values().copied().filter(is_loaded).collect()
    }
}
