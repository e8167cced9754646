//! What differs between two versions of a zone, and whether players need the new files.
//!
//! Objects are matched by id, paths by name, triggers by scene and id, and terrain by chunk.

mod difference;
mod objects;
mod pairs;

use glam::Vec3;

pub use difference::{Change, ChangeKind, Difference, PlayersNeed, Subject};
pub(super) use difference::{Mark, Shape};

use self::pairs::{Pair, pair_up};
use super::zone::{LoadError, Zone};
use crate::formats::text::excerpt;
use crate::formats::zone::paths::{Kind, Path};
use crate::formats::zone::raw::{Chunk, Grid};

/// Less is what an editor's rounding does.
const SMALLEST_MOVE: f32 = 0.001;
const MAX_QUOTED: usize = 80;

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

#[derive(Default)]
struct Found {
    max_listed: usize,
    changes: Vec<Change>,
    unlisted: u64,
    needs_player_files: bool,
    marks: Vec<Mark>,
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
