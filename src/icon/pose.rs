//! Another pose for a long or flat model, which fills little of the picture in the default one.
//!
//! Poses are compared by a rough outline, from a few thousand points of the model's surface. That
//! costs the same for any model, and does not depend on how its faces are cut into triangles.

use glam::{Mat3, Vec3};

use super::camera::{Camera, direction};
use super::framing::Part;
use crate::geometry::{Bounds, area_normal, rotation};
use crate::random::Random;
use crate::settings::IconSettings;
use crate::supervisor::{self, Cancelled, Supervisor};

const POINTS: usize = 8192;
/// The outline is measured in cells that are the pixels of a slot in the game's backpack.
const CELLS_IN_SIDE: usize = 48;
pub const MEMORY_BYTES: usize = 3 * POINTS * size_of::<Vec3>();

/// A model that covers this share of the cells keeps the default pose.
const LEAST_FILL: f32 = 0.24;
/// Covering more than this is not worth turning further.
const AMPLE_FILL: f32 = 0.42;
/// Another pose must cover this many times the cells of the default one.
const LEAST_GAIN: f32 = 1.15;
/// A pose counts for that share less with each degree from the default, so the nearer one wins.
const COST_OF_A_DEGREE: f32 = 0.002;
/// A long model fills the picture best from its end, where nobody would know it. So a pose must
/// show this share of the area that the default one shows.
const LEAST_AREA: f32 = 0.75;

// The turns that are tried, in degrees. The camera stays at the model's front and above it.
const TURNS_AROUND: [f32; 7] = [0.0, -18.0, 18.0, -36.0, 36.0, -54.0, 54.0];
const TURNS_UP: [f32; 4] = [0.0, 15.0, 30.0, 45.0];
/// To the left, as a rocket's nose does. A mere line is longest on the picture's diagonal.
const LEANS: [f32; 3] = [40.0, 20.0, -20.0];
/// A model may lean only if it covers less than this in the default pose.
const MAX_FILL_TO_LEAN: f32 = 0.15;
/// A degree of leaning costs as much as this many of a turn, since the model no longer stands.
const COST_OF_LEANING: f32 = 2.0;

/// From where a subject is seen and lit.
pub struct Pose {
    pub settings: IconSettings,
    /// Applied before the settings' own turn of the model.
    pub rotation: Mat3,
}

/// From the default pose, in degrees.
#[derive(Clone, Copy, Default)]
struct Turn {
    around: f32,
    up: f32,
    lean: f32,
}

struct Outline {
    /// The share of the picture that it covers.
    fill: f32,
    /// In square model units.
    area: f32,
}

impl Pose {
    /// This pose, unless it fills little of the picture and another does clearly better.
    pub fn fitted_to(self, parts: &[Part], supervisor: &dyn Supervisor) -> Result<Self, Cancelled> {
        let points = scatter_points(parts, supervisor)?;
        if points.is_empty() {
            return Ok(self);
        }
        let own = Outline::of(&points, &self);
        if own.fill >= LEAST_FILL {
            return Ok(self);
        }
        let mut best_turn = None;
        let mut best_worth = 0.0;
        for turn in turns_for(&own) {
            supervisor.checkpoint()?;
            let outline = Outline::of(&points, &self.turned(turn));
            if outline.fill < LEAST_GAIN * own.fill || outline.area < LEAST_AREA * own.area {
                continue;
            }
            let worth = outline.fill.min(AMPLE_FILL) * (1.0 - turn.cost());
            if worth > best_worth {
                best_turn = Some(turn);
                best_worth = worth;
            }
        }
        match best_turn {
            Some(turn) => Ok(self.turned(turn)),
            None => Ok(self),
        }
    }

    /// The sun goes around with the camera, so that the side which is seen stays lit.
    fn turned(&self, turn: Turn) -> Self {
        let mut settings = self.settings.clone();
        settings.icon_yaw += turn.around;
        settings.icon_sun_yaw += turn.around;
        settings.icon_pitch += turn.up;
        let towards_eye = direction(settings.icon_yaw, settings.icon_pitch);
        let lean = rotation::about_axis(towards_eye, turn.lean.to_radians());
        Self {
            settings,
            rotation: lean * self.rotation,
        }
    }
}

fn turns_for(outline: &Outline) -> Vec<Turn> {
    let mut turns = Vec::new();
    for around in TURNS_AROUND {
        let level = Turn {
            around,
            ..Turn::default()
        };
        turns.extend(TURNS_UP.map(|up| Turn { up, ..level }));
        if outline.fill < MAX_FILL_TO_LEAN {
            turns.extend(LEANS.map(|lean| Turn { lean, ..level }));
        }
    }
    turns
}

impl Turn {
    /// As a share of the pose's worth.
    fn cost(self) -> f32 {
        COST_OF_A_DEGREE * (self.around.abs() + self.up + COST_OF_LEANING * self.lean.abs())
    }
}

impl Outline {
    fn of(points: &[Vec3], pose: &Pose) -> Self {
        let to_stage = Camera::to_stage(pose);
        let on_stage = Bounds::of(points.iter().map(|&point| to_stage * point));
        let camera = Camera::unframed(to_stage, on_stage, &pose.settings);
        let places: Vec<Vec3> = points.iter().map(|&point| camera.project(point)).collect();
        let bounds = Bounds::of(places.iter().copied());
        let cell_size = bounds.size().truncate().max_element() / CELLS_IN_SIDE as f32;

        let mut is_covered = [[false; CELLS_IN_SIDE]; CELLS_IN_SIDE];
        for place in places {
            let cell = (place - bounds.min).truncate() / cell_size;
            let column = (cell.x as usize).min(CELLS_IN_SIDE - 1);
            let row = (cell.y as usize).min(CELLS_IN_SIDE - 1);
            is_covered[row][column] = true;
        }
        let cells = is_covered.as_flattened();
        let covered = cells.iter().filter(|&&is_covered| is_covered).count() as f32;
        let cell_in_units = cell_size * camera.distance;
        Self {
            fill: covered / cells.len() as f32,
            area: covered * cell_in_units * cell_in_units,
        }
    }
}

/// About [`POINTS`] points, spread evenly by area. There are none if the parts have no area.
fn scatter_points(parts: &[Part], supervisor: &dyn Supervisor) -> Result<Vec<Vec3>, Cancelled> {
    let areas = supervisor::map(supervisor, parts.len(), |index| {
        parts[index].shown_triangles().map(area_of).sum::<f64>()
    })?;
    let area_per_point = areas.iter().sum::<f64>() / POINTS as f64;
    if !area_per_point.is_normal() {
        return Ok(Vec::new());
    }
    let mut points = Vec::with_capacity(POINTS + 1);
    let mut random = Random::new(0);
    let mut area_to_next_point = area_per_point / 2.0;
    for part in parts {
        supervisor.checkpoint()?;
        for corners in part.shown_triangles() {
            area_to_next_point -= area_of(corners);
            while area_to_next_point < 0.0 {
                points.push(random_point(corners, &mut random));
                area_to_next_point += area_per_point;
            }
        }
    }
    Ok(points)
}

#[inline]
fn area_of(corners: [Vec3; 3]) -> f64 {
    f64::from(area_normal(corners).length()) / 2.0
}

fn random_point([a, b, c]: [Vec3; 3], random: &mut Random) -> Vec3 {
    let on_far_edge = b.lerp(c, random.unit());
    a.lerp(on_far_edge, random.unit().sqrt())
}
