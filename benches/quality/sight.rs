//! Random sight lines that end on the model as built, and the holes that they find in another mesh.

use std::f32::consts::TAU;

use glam::Vec3;
use ugc_core::geometry::Bounds;
use ugc_core::random::Random;

use crate::tracer::{Hit, Line, Tracer};

/// In model units; a stud is 0.8 wide. A line that ends further from where it should is a hole.
const MAX_DEPTH_ERROR: f32 = 0.05;
/// A camera needs this much room on all sides, which that many rays test.
const CAMERA_RADIUS: f32 = 0.8;
const CAMERA_PROBES: usize = 32;
/// A camera makes this many straight moves from outside, and looks around after each.
const MOVES: usize = 3;
/// The places that are tried for it at each move.
const PLACES_TRIED: usize = 10_000;
/// Bounds the search in a model that hardly any line meets.
const MAX_TRIES_PER_LINE: usize = 100;

#[derive(Clone, Copy)]
pub struct SightLine {
    pub line: Line,
    /// To the model as built.
    pub length: f32,
    /// Of the face that it ends on.
    pub normal: Vec3,
}

impl SightLine {
    /// What it shows of another mesh; `None` at a hole.
    pub fn hit_in(&self, mesh: &Tracer) -> Option<Hit> {
        let hit = mesh.look(self.line)?;
        let is_in_place = (hit.distance - self.length).abs() <= MAX_DEPTH_ERROR;
        is_in_place.then_some(hit)
    }
}

/// `None` without lines.
pub fn holes_per_million(lines: &[SightLine], mesh: &Tracer) -> Option<f64> {
    if lines.is_empty() {
        return None;
    }
    let holes = lines.iter().filter(|line| line.hit_in(mesh).is_none());
    Some(1e6 * holes.count() as f64 / lines.len() as f64)
}

/// Up to `count`, as of parallel views from all directions.
pub fn from_outside(built: &Tracer, bounds: Bounds, count: usize) -> Vec<SightLine> {
    let mut random = Random::new(1);
    let half_size = bounds.size() / 2.0;
    let distance = half_size.length() + 1.0;
    gather(built, count, || {
        let direction = random_direction(&mut random);
        let mut origin = bounds.centre() - direction * distance;
        let (across, up) = direction.any_orthonormal_pair();
        for axis in [across, up] {
            origin += axis * axis.abs().dot(half_size) * random.between(-1.0, 1.0);
        }
        Line { origin, direction }
    })
}

/// Up to `count`, from places within the bounds that a camera can get to: rooms, yards and arches.
/// There are none if the model has no such place.
pub fn from_inside(
    built: &Tracer,
    bounds: Bounds,
    outside: &[SightLine],
    count: usize,
) -> Vec<SightLine> {
    let mut random = Random::new(2);
    let mut all = Vec::new();
    let mut paths = outside.to_vec();
    for _ in 0..MOVES {
        let places = places_along(&paths, built, bounds, &mut random);
        if places.is_empty() {
            break;
        }
        paths = gather(built, count / MOVES, || Line {
            origin: places[random.bits() as usize % places.len()],
            direction: random_direction(&mut random),
        });
        all.extend(&paths);
    }
    all
}

fn places_along(
    paths: &[SightLine],
    built: &Tracer,
    bounds: Bounds,
    random: &mut Random,
) -> Vec<Vec3> {
    let mut places = Vec::new();
    for path in paths.iter().take(PLACES_TRIED) {
        let first = distance_to_enter(bounds, path.line);
        let last = path.length - CAMERA_RADIUS;
        if last <= first {
            continue;
        }
        let origin = path.line.at(random.between(first, last));
        let has_room = (0..CAMERA_PROBES).all(|_| {
            let direction = random_direction(random);
            built.is_clear(Line { origin, direction }, CAMERA_RADIUS)
        });
        if has_room {
            places.push(origin);
        }
    }
    places
}

/// 0 for a line that starts within the bounds. The line must meet them.
fn distance_to_enter(bounds: Bounds, line: Line) -> f32 {
    let to_min = (bounds.min - line.origin) / line.direction;
    let to_max = (bounds.max - line.origin) / line.direction;
    to_min.min(to_max).max_element().max(0.0)
}

/// Keeps those of the lines that meet the model.
fn gather(built: &Tracer, count: usize, mut next_line: impl FnMut() -> Line) -> Vec<SightLine> {
    let mut lines = Vec::with_capacity(count);
    for _ in 0..count * MAX_TRIES_PER_LINE {
        if lines.len() == count {
            break;
        }
        let line = next_line();
        if let Some(hit) = built.look(line) {
            lines.push(SightLine {
                line,
                length: hit.distance,
                normal: hit.face_normal,
            });
        }
    }
    lines
}

fn random_direction(random: &mut Random) -> Vec3 {
    let height = random.between(-1.0, 1.0);
    let radius = (1.0 - height * height).sqrt();
    let (sine, cosine) = libm::sincosf(TAU * random.unit());
    Vec3::new(radius * cosine, height, radius * sine)
}
