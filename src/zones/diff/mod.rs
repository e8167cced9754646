//! What differs between two versions of a zone, and whether players need the new files.
//!
//! Objects are matched by id, paths by name, triggers by scene and id, and terrain by chunk.

mod objects;

use std::collections::BTreeMap;

use glam::{Vec2, Vec3};
use serde::Serialize;
use utoipa::ToSchema;

use super::ZoneChecksum;
use super::zone::{LoadError, Zone};
use crate::formats::text::excerpt;
use crate::formats::zone::paths::{Kind, Path};
use crate::formats::zone::raw::{Chunk, Grid};

/// Less is what an editor's rounding does.
const SMALLEST_MOVE: f32 = 0.001;
const MAX_QUOTED: usize = 80;

#[derive(Debug, Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
#[schema(as = ZoneDifference)]
pub struct Difference {
    pub changes: Vec<Change>,
    /// How many more there are.
    pub unlisted_changes: u64,
    #[schema(value_type = String)]
    pub old_checksum: ZoneChecksum,
    #[schema(value_type = String)]
    pub new_checksum: ZoneChecksum,
    pub players_need: PlayersNeed,
    /// That, as a sentence.
    pub advice: &'static str,
    /// Of all changes, listed or not.
    #[serde(skip)]
    pub(super) marks: Vec<Mark>,
}

#[derive(Debug, Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
#[schema(as = ZoneChange)]
pub struct Change {
    pub kind: ChangeKind,
    pub subject: Subject,
    /// Which of its kind it is.
    pub name: String,
    pub details: Vec<String>,
    /// Whether the client takes it from its own files.
    pub needs_player_files: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, ToSchema)]
#[serde(rename_all = "lowercase")]
#[schema(as = ZoneChangeKind)]
pub enum ChangeKind {
    Added,
    /// Only its place, turn or size.
    Moved,
    Changed,
    Removed,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, ToSchema)]
#[serde(rename_all = "lowercase")]
#[schema(as = ZoneChangeSubject)]
pub enum Subject {
    Zone,
    Scene,
    Terrain,
    Path,
    Trigger,
    Object,
}

/// What players need the new files for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum PlayersNeed {
    Nothing,
    FilesToSeeIt,
    FilesToEnter,
}

/// Where a map shows a change.
#[derive(Debug)]
pub(super) struct Mark {
    pub kind: ChangeKind,
    pub shape: Shape,
}

#[derive(Debug)]
pub(super) enum Shape {
    Spot(Vec3),
    Move { from: Vec3, to: Vec3 },
    Line(Vec<Vec3>),
    Area { start: Vec2, end: Vec2 },
}

/// Lists no more than `max_listed` changes, and judges by all.
pub fn compare(old: &Zone, new: &Zone, max_listed: usize) -> Result<Difference, LoadError> {
    let mut found = Found {
        max_listed,
        ..Found::default()
    };
    found.compare_indexes(old, new);
    found.compare_scenes(old, new);
    found.compare_terrain(old, new);
    found.compare_paths(old, new);
    found.compare_triggers(old, new);
    found.compare_objects(old, new)?;

    let players_need = if old.checksum() != new.checksum() {
        PlayersNeed::FilesToEnter
    } else if found.needs_player_files {
        PlayersNeed::FilesToSeeIt
    } else {
        PlayersNeed::Nothing
    };
    Ok(Difference {
        changes: found.changes,
        unlisted_changes: found.unlisted,
        old_checksum: old.checksum(),
        new_checksum: new.checksum(),
        players_need,
        advice: players_need.advice(),
        marks: found.marks,
    })
}

impl PlayersNeed {
    fn advice(self) -> &'static str {
        match self {
            Self::Nothing => "Players need no new files.",
            Self::FilesToSeeIt => {
                "Players need the new files to see all of this. Without them they still get in, and \
                 see those parts as they were."
            }
            Self::FilesToEnter => {
                "Players need the new files to get in. The checksum has changed, so without them they \
                 are thrown out, and at every login while their character is in this zone."
            }
        }
    }
}

#[derive(Default)]
struct Found {
    max_listed: usize,
    changes: Vec<Change>,
    unlisted: u64,
    needs_player_files: bool,
    marks: Vec<Mark>,
}

impl Change {
    fn new(kind: ChangeKind, subject: Subject, name: impl ToString) -> Self {
        Self {
            kind,
            subject,
            name: name.to_string(),
            details: Vec::new(),
            needs_player_files: false,
        }
    }

    fn with_details(mut self, details: Vec<String>) -> Self {
        self.details = details;
        self
    }

    fn in_players_files(mut self, is_so: bool) -> Self {
        self.needs_player_files = is_so;
        self
    }
}

impl Found {
    /// Returns its place in the list, unless that is full.
    fn add(&mut self, change: Change, shape: Option<Shape>) -> Option<usize> {
        let kind = change.kind;
        self.marks.extend(shape.map(|shape| Mark { kind, shape }));
        self.needs_player_files |= change.needs_player_files;
        if self.changes.len() == self.max_listed {
            self.unlisted += 1;
            return None;
        }
        self.changes.push(change);
        Some(self.changes.len() - 1)
    }

    /// `details` has a text for each aspect that differs.
    fn add_if_changed(
        &mut self,
        subject: Subject,
        name: &str,
        details: Vec<String>,
        shape: Option<Shape>,
    ) {
        if !details.is_empty() {
            let change = Change::new(ChangeKind::Changed, subject, name);
            self.add(change.with_details(details).in_players_files(true), shape);
        }
    }

    fn compare_indexes(&mut self, old: &Zone, new: &Zone) {
        let mut details = Vec::from_iter(transition(
            "revision",
            old.index.revision,
            new.index.revision,
        ));
        if old.index.borders_fingerprint != new.index.borders_fingerprint {
            details.push("the transitions between scenes".into());
        }
        self.add_if_changed(Subject::Zone, new.path.file_name(), details, None);

        if let (Some(from), Some(to)) = (old.spawn(), new.spawn()) {
            let details = describe_move(from, to, [old, new].map(|zone| zone.index.spawn_rotation));
            if !details.is_empty() {
                let change = Change::new(ChangeKind::Moved, Subject::Zone, "spawn point");
                self.add(change.with_details(details), Some(Shape::Move { from, to }));
            }
        }
    }

    fn compare_scenes(&mut self, old: &Zone, new: &Zone) {
        for pair in pair_up(&old.scenes, &new.scenes, |scene| (scene.id, scene.layer)) {
            let scene = pair.latest();
            let name = format!(
                "{} ({})",
                scene.id,
                scene.path.rsplit('/').next().unwrap_or_default()
            );
            let Pair::Both(old, new) = pair else {
                let change = Change::new(pair.kind(), Subject::Scene, name);
                self.add(change.in_players_files(true), None);
                continue;
            };
            let (old, new) = (&old.content, &new.content);
            let mut details = Vec::from_iter(transition("revision", old.revision, new.revision));
            for (part, differs) in [
                ("light", old.light_fingerprint != new.light_fingerprint),
                ("sky", old.sky_fingerprint != new.sky_fingerprint),
                (
                    "particles",
                    old.particles_fingerprint != new.particles_fingerprint,
                ),
            ] {
                if differs {
                    details.push(part.into());
                }
            }
            self.add_if_changed(Subject::Scene, &name, details, None);
        }
    }

    fn compare_terrain(&mut self, old: &Zone, new: &Zone) {
        let [old_chunks, new_chunks] = [old, new].map(|zone| match &zone.terrain {
            Some(terrain) => &terrain.chunks[..],
            None => &[],
        });
        for pair in pair_up(old_chunks, new_chunks, |chunk| chunk.id) {
            let Chunk { id, grid, .. } = pair.latest();
            let name = format!("chunk {id} ({})", describe_area(grid));
            let shape = Some(Shape::Area {
                start: grid.start,
                end: grid.end(),
            });
            match pair {
                Pair::Both(old, new) => {
                    self.add_if_changed(Subject::Terrain, &name, chunk_details(old, new), shape);
                }
                _ => {
                    let change = Change::new(pair.kind(), Subject::Terrain, name);
                    self.add(change.in_players_files(true), shape);
                }
            }
        }
    }

    fn compare_paths(&mut self, old: &Zone, new: &Zone) {
        for pair in pair_up(&old.index.paths, &new.index.paths, |path| path.name.clone()) {
            let path = pair.latest();
            let name = format!("{} ({})", excerpt(&path.name, MAX_QUOTED), path.kind.name());
            let mut change = Change::new(pair.kind(), Subject::Path, name);
            change.needs_player_files = is_used_by_client(path);
            if let Pair::Both(old, new) = pair {
                change.details = path_details(old, new);
                if change.details.is_empty() {
                    continue;
                }
                if old.fingerprint == new.fingerprint {
                    change.kind = ChangeKind::Moved;
                }
                change.needs_player_files |= is_used_by_client(old);
            }
            self.add(change, Some(Shape::Line(path.waypoints.clone())));
        }
    }

    fn compare_triggers(&mut self, old: &Zone, new: &Zone) {
        let [old, new] = [old, new].map(|zone| Vec::from_iter(&zone.triggers));
        for pair in pair_up(&old, &new, |(key, _)| **key) {
            if !matches!(pair, Pair::Both(old, new) if old == new) {
                let ((scene, id), _) = pair.latest();
                let name = format!("{id} of scene {scene}");
                self.add(Change::new(pair.kind(), Subject::Trigger, name), None);
            }
        }
    }
}

/// Only those that the server alone is thought to use are safe to change without players' files.
fn is_used_by_client(path: &Path) -> bool {
    !matches!(path.kind, Kind::Movement | Kind::Spawner)
}

fn path_details(old: &Path, new: &Path) -> Vec<String> {
    if let Some(detail) = transition("waypoints", old.waypoints.len(), new.waypoints.len()) {
        return vec![detail];
    }
    let mut details = Vec::new();
    let pairs = old.waypoints.iter().zip(&new.waypoints);
    let moved = pairs.filter(|(from, to)| has_moved(**from, **to)).count();
    if moved > 0 {
        details.push(format!(
            "{moved} of {} waypoints moved",
            new.waypoints.len()
        ));
    }
    if old.fingerprint != new.fingerprint {
        details.push("its settings, or those of a waypoint".into());
    }
    details
}

fn chunk_details(old: &Chunk, new: &Chunk) -> Vec<String> {
    let mut details = Vec::new();
    details.extend(transition(
        "area",
        describe_area(&old.grid),
        describe_area(&new.grid),
    ));
    if old.heights_fingerprint != new.heights_fingerprint {
        details.push("heights, which enemies do not follow until the navmesh is made again".into());
    }
    if old.surface_fingerprint != new.surface_fingerprint {
        details.push("textures, colours or plants".into());
    }
    details
}

fn describe_area(grid: &Grid) -> String {
    let (start, end) = (grid.start, grid.end());
    format!(
        "x {:.0} to {:.0}, z {:.0} to {:.0}",
        start.x, end.x, start.y, end.y
    )
}

fn describe_place(place: Vec3) -> String {
    format!("({:.2}, {:.2}, {:.2})", place.x, place.y, place.z)
}

/// Empty if it has neither moved nor turned.
fn describe_move(from: Vec3, to: Vec3, rotations: [[f32; 4]; 2]) -> Vec<String> {
    let mut details = Vec::new();
    if has_moved(from, to) {
        details.push(format!(
            "from {} to {}",
            describe_place(from),
            describe_place(to)
        ));
    }
    // A quaternion and its negative are the same turn.
    let [old, new] = rotations.map(glam::Vec4::from);
    if (old - new).length().min((old + new).length()) > SMALLEST_MOVE {
        details.push("turned".into());
    }
    details
}

fn has_moved(from: Vec3, to: Vec3) -> bool {
    from.distance(to) > SMALLEST_MOVE || from.is_finite() != to.is_finite()
}

/// `None` if the two are equal.
fn transition<T: PartialEq + std::fmt::Display>(what: &str, old: T, new: T) -> Option<String> {
    (old != new).then(|| format!("{what} from {old} to {new}"))
}

enum Pair<'a, T> {
    OnlyOld(&'a T),
    OnlyNew(&'a T),
    Both(&'a T, &'a T),
}

impl<'a, T> Pair<'a, T> {
    fn latest(&self) -> &'a T {
        match *self {
            Self::OnlyOld(item) | Self::OnlyNew(item) | Self::Both(_, item) => item,
        }
    }

    fn kind(&self) -> ChangeKind {
        match self {
            Self::OnlyOld(_) => ChangeKind::Removed,
            Self::OnlyNew(_) => ChangeKind::Added,
            Self::Both(..) => ChangeKind::Changed,
        }
    }
}

/// By ascending key. Items with equal keys are paired in their order.
fn pair_up<'a, T, Key: Ord + Clone>(
    old: &'a [T],
    new: &'a [T],
    key_of: impl Fn(&T) -> Key,
) -> impl Iterator<Item = Pair<'a, T>> {
    let mut pairs = BTreeMap::new();
    for item in old {
        let mut key = (key_of(item), 0);
        let same_key = pairs.range(key.clone()..=(key_of(item), usize::MAX));
        key.1 = same_key.last().map_or(0, |((_, number), _)| number + 1);
        pairs.insert(key, Pair::OnlyOld(item));
    }
    let mut counts = BTreeMap::new();
    for item in new {
        let count: &mut usize = counts.entry(key_of(item)).or_default();
        let key = (key_of(item), *count);
        *count += 1;
        let pair = match pairs.get(&key) {
            Some(Pair::OnlyOld(old)) => Pair::Both(*old, item),
            _ => Pair::OnlyNew(item),
        };
        pairs.insert(key, pair);
    }
    pairs.into_values()
}
