//! The paths at the end of a zone's index: those of characters, platforms and cameras, and also
//! spawners' places, race tracks and the outlines of plots.

use std::hash::{DefaultHasher, Hasher};

use glam::Vec3;

use super::ReadError;
use super::stream::{Result, Stream};

// The game client refuses more.
const MAX_LIST_VERSION: u32 = 1;
const MAX_VERSION: u32 = 18;
const MAX_PATHS: u32 = 9_999;
const MAX_WAYPOINTS: u32 = 9_999;
const MAX_PAIRS: u32 = 99;

/// This bounds the memory that an index takes.
const MAX_WAYPOINTS_OF_ALL: usize = 1_000_000;
const ROTATION_WORDS: u64 = 4;

#[derive(Clone, Debug, PartialEq)]
pub struct Path {
    pub offset: u64,
    pub version: u32,
    pub name: String,
    pub kind: Kind,
    pub waypoints: Vec<Vec3>,
    /// Of all but its name and the waypoints' positions.
    pub fingerprint: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Movement,
    Platform,
    Property,
    Camera,
    Spawner,
    Showcase,
    Race,
    Rail,
}

impl Kind {
    const BY_NUMBER: [Self; 8] = [
        Self::Movement,
        Self::Platform,
        Self::Property,
        Self::Camera,
        Self::Spawner,
        Self::Showcase,
        Self::Race,
        Self::Rail,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Movement => "movement",
            Self::Platform => "platform",
            Self::Property => "property",
            Self::Camera => "camera",
            Self::Spawner => "spawner",
            Self::Showcase => "showcase",
            Self::Race => "race",
            Self::Rail => "rail",
        }
    }
}

pub(super) fn read(stream: &mut Stream) -> Result<Vec<Path>> {
    let size_offset = stream.position();
    let size = u64::from(stream.get::<u32>()?);
    let left = stream.left();
    if size != left {
        let reason = format!("it gives its paths {size} bytes, but {left} follow");
        return Err(ReadError::at(size_offset, reason));
    }
    stream.count("as the version of its list of paths", MAX_LIST_VERSION)?;
    let mut paths = Vec::new();
    let mut waypoint_count = 0;
    for _ in 0..stream.count("paths", MAX_PATHS)? {
        let path = read_path(stream)?;
        waypoint_count += path.waypoints.len();
        if waypoint_count > MAX_WAYPOINTS_OF_ALL {
            let reason = format!("its paths have more than {MAX_WAYPOINTS_OF_ALL} waypoints");
            return Err(ReadError::at(path.offset, reason));
        }
        paths.push(path);
    }
    Ok(paths)
}

fn read_path(stream: &mut Stream) -> Result<Path> {
    let offset = stream.position();
    let version = stream.count("as a path's version", MAX_VERSION)?;
    let name = stream.short_wide_text()?;

    let mut details = DefaultHasher::new();
    stream.take_fingerprint();
    let kind = read_kind(stream, version)?;
    let _flags_and_behaviour: [u32; 2] = stream.get()?;
    skip_head(stream, kind, version)?;
    details.write_u64(stream.take_fingerprint());

    let mut waypoints = Vec::new();
    for _ in 0..stream.count("waypoints", MAX_WAYPOINTS)? {
        waypoints.push(stream.get()?);
        stream.take_fingerprint();
        let has_pairs = skip_tail(stream, kind, version)?;
        details.write_u64(stream.take_fingerprint());
        if has_pairs {
            details.write_u64(fingerprint_of_pairs(stream)?);
        }
    }
    Ok(Path {
        offset,
        version,
        name,
        kind,
        waypoints,
        fingerprint: details.finish(),
    })
}

fn read_kind(stream: &mut Stream, version: u32) -> Result<Kind> {
    if version < 3 {
        return Ok(match stream.short_wide_text()?.as_str() {
            "platform" => Kind::Platform,
            _ => Kind::Movement,
        });
    }
    let last = Kind::BY_NUMBER.len() as u32 - 1;
    Ok(Kind::BY_NUMBER[stream.count("as a path's type", last)? as usize])
}

fn skip_head(stream: &mut Stream, kind: Kind, version: u32) -> Result<()> {
    match kind {
        Kind::Platform if version >= 18 => {
            let _is_timed: u8 = stream.get()?;
        }
        Kind::Platform if version >= 13 => {
            let _sound = stream.short_wide_text()?;
        }
        Kind::Property => skip_property_head(stream, version)?,
        Kind::Camera => {
            let _next_path = stream.short_wide_text()?;
            if version >= 14 {
                let _turns_player: u8 = stream.get()?;
            }
        }
        Kind::Spawner => {
            let _lot_respawn_time_and_numbers: [u32; 4] = stream.get()?;
            let _id: u64 = stream.get()?;
            if version >= 9 {
                let _is_active: u8 = stream.get()?;
            }
        }
        _ => {}
    }
    Ok(())
}

fn skip_property_head(stream: &mut Stream, version: u32) -> Result<()> {
    let _kind_price_and_time: [u32; 3] = stream.get()?;
    let _zone: u64 = stream.get()?;
    if version >= 5 {
        let _name = stream.short_wide_text()?;
        let _description = stream.wide_text()?;
    }
    for (first_version, words) in [(6, 1), (7, 3), (8, 5)] {
        if version >= first_version {
            stream.skip_words(words)?;
        }
    }
    Ok(())
}

/// Returns whether pairs of a key and a value follow.
fn skip_tail(stream: &mut Stream, kind: Kind, version: u32) -> Result<bool> {
    if version < 3 || kind == Kind::Platform {
        stream.skip_words(ROTATION_WORDS)?;
        let _locks_player: u8 = stream.get()?;
        let _speed_and_wait: [f32; 2] = stream.get()?;
        if version >= 13 {
            let _departure_sound = stream.short_wide_text()?;
            let _arrival_sound = stream.short_wide_text()?;
        }
        return Ok(version < 3);
    }
    if matches!(kind, Kind::Camera | Kind::Spawner | Kind::Race | Kind::Rail) {
        stream.skip_words(ROTATION_WORDS)?;
    }
    match kind {
        Kind::Camera => stream.skip_words(5)?,
        Kind::Race => {
            let _flags: [u8; 2] = stream.get()?;
            let _plane: [f32; 3] = stream.get()?;
        }
        Kind::Rail if version >= 17 => {
            let _speed: f32 = stream.get()?;
        }
        _ => {}
    }
    Ok(matches!(kind, Kind::Movement | Kind::Spawner | Kind::Rail))
}

/// It is the same in any order, since editors write them as they please.
fn fingerprint_of_pairs(stream: &mut Stream) -> Result<u64> {
    let mut sum = 0_u64;
    for _ in 0..stream.count("settings of a waypoint", MAX_PAIRS)? {
        stream.take_fingerprint();
        let _key = stream.short_wide_text()?;
        let _value = stream.short_wide_text()?;
        sum = sum.wrapping_add(stream.take_fingerprint());
    }
    Ok(sum)
}
