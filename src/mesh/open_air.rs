//! Where a player's camera can be: outside the model, and in every room that can be looked into
//! from there.
//!
//! The bricks are drawn into a grid of bits. A cell is roomy if it and its 26 neighbours are empty,
//! which the space under a brick never is. Roomy cells that join the outside are open, and so is
//! any other roomy region from which rays reach an open cell.

use std::array;

use glam::{Vec3, Vec3Swizzles};

use super::Brick;
use super::cell_grid::{self, CELLS_IN_WORD, CellGrid, Region};
use crate::geometry::Bounds;
use crate::random::mix;
use crate::rays::{Ray, Scene, sequences};
use crate::settings::ModelSettings;
use crate::supervisor::{self, Cancelled, Supervisor};

/// A plate's height, so that the faces of stacked bricks fall in the middle of cells.
const CELL: f32 = 0.32;
/// Empty cells around the model, enough for a roomy shell.
const MARGIN: f32 = 4.5 * CELL;
/// Rounding may put a point of a brick this far outside the brick's bounds.
const BOUNDS_TOLERANCE: f32 = 0.01;
/// Cells between the floor and the lowest that may be roomy, as if the floor were a brick.
const FLOOR_CLEARANCE: f32 = 2.0;
/// Between the places along a ray where the grid is looked at.
const STEP: f32 = 0.45;
/// Walks count in whole numbers, with this many bits for the place within a cell.
const FRACTION_BITS: u32 = 20;
const FIXED_POINT: f32 = (1 << FRACTION_BITS) as f32;
/// Bricks that do not fit are left outside the grid, where all is open: that keeps more faces,
/// never fewer.
const MAX_CELLS: f32 = 64e6;
/// How many rooms in a row, each seen only through a narrow opening from the one before, are
/// followed.
const MAX_ROOM_DEPTH: usize = 8;
const RAYS_PER_ROOM_CELL: usize = 16;
const MAX_ROOM_RAYS: usize = 8192;
/// A single ray may have slipped through a crack.
const SIGHTINGS_TO_OPEN: usize = 2;

/// All that a ray from a brick can end in. Transparent bricks are not part of it.
pub struct Surroundings<'a> {
    pub scene: Scene<'a>,
    pub air: OpenAir,
}

pub struct OpenAir {
    /// The grid's least corner, in model space.
    origin: Vec3,
    /// All of them, open or not.
    roomy: CellGrid,
    open: CellGrid,
    /// Nothing is seen from below this height, which is in cells above `origin`.
    floor: f32,
}

/// How a walk along a ray ends.
pub enum Walk {
    /// In open air, at that distance.
    Open(f32),
    /// Under the floor, or in a closed room.
    Closed,
    /// At its reach.
    Unfinished,
}

impl<'a> Surroundings<'a> {
    pub fn new(
        bricks: &'a [Brick],
        settings: &ModelSettings,
        supervisor: &dyn Supervisor,
    ) -> Result<Self, Cancelled> {
        let opaque: Vec<&Brick> = bricks.iter().filter(|brick| !brick.transparent).collect();
        let trees = supervisor::map(supervisor, opaque.len(), |index| {
            &opaque[index].design.traceable().tree
        })?;
        let placements = opaque.iter().map(|brick| brick.placement);
        let scene = Scene::new_pausing(trees.into_iter().zip(placements), supervisor);
        // The game saves a model where it stands, so its ground is under its lowest brick and not
        // at zero.
        let floor_height = if settings.hsr_ground_plane {
            Bounds::around(bricks.iter().map(Brick::bounds)).min.y
        } else {
            f32::NEG_INFINITY
        };
        let air = OpenAir::new(&opaque, &scene, floor_height, supervisor)?;
        Ok(Self { scene, air })
    }
}

impl OpenAir {
    fn new(
        bricks: &[&Brick],
        scene: &Scene,
        floor_height: f32,
        supervisor: &dyn Supervisor,
    ) -> Result<Self, Cancelled> {
        let covered = covered_bounds(bricks);
        let origin = covered.min - MARGIN;
        let floor = (floor_height - origin.y) / CELL;
        let mut roomy = roomy_cells(bricks, covered, floor, supervisor)?;
        let all_roomy = roomy.clone();
        let mut open = CellGrid::empty(roomy.size());
        // Going down from the top, the outside comes first.
        roomy.move_highest_region(&mut open, supervisor);
        let rooms = roomy.take_regions(supervisor);
        // Rooms that there was no memory to list count as open, which keeps more faces.
        open.insert_all(&roomy);
        let mut air = Self {
            origin,
            roomy: all_roomy,
            open,
            floor,
        };
        air.open_rooms_in_view(rooms, scene, supervisor)?;
        Ok(air)
    }

    /// How far along the ray open air begins, if it does before `reach`. Bricks on the way are not
    /// looked at.
    #[inline]
    pub fn first_open(&self, ray: &Ray, reach: f32) -> Option<f32> {
        match self.walk(ray, reach, &self.open) {
            Walk::Open(distance) => Some(distance),
            _ => None,
        }
    }

    /// The same for a line of sight, which also ends in a room that nobody can look into.
    #[inline]
    pub fn follow_sight(&self, ray: &Ray, reach: f32) -> Walk {
        self.walk(ray, reach, &self.roomy)
    }

    /// Steps along the ray until it comes to one of `cells`.
    #[inline]
    fn walk(&self, ray: &Ray, reach: f32, cells: &CellGrid) -> Walk {
        let start = (ray.anchor - self.origin + ray.offset) * (FIXED_POINT / CELL);
        let step = (ray.direction * (STEP * FIXED_POINT / CELL)).as_i64vec3();
        let floor = (self.floor * FIXED_POINT) as i64;
        let interior = self.open.size().as_u64vec3() - 2;
        let mut position = start.as_i64vec3();
        let mut distance = STEP;
        while distance < reach {
            position += step;
            if position.y < floor {
                return Walk::Closed;
            }
            let cell = position >> FRACTION_BITS;
            // Without a sign, what lies before the interior counts as far beyond it.
            if (cell - 1).as_u64vec3().cmpge(interior).any() {
                return Walk::Open(distance);
            }
            let cell = cell.as_uvec3();
            if cells.contains_cell(cell) {
                return if self.open.contains_cell(cell) {
                    Walk::Open(distance)
                } else {
                    Walk::Closed
                };
            }
            distance += STEP;
        }
        Walk::Unfinished
    }

    /// Whether the ray gets to open air before `reach`, with no triangle on the way.
    #[inline]
    pub fn is_reached_by(&self, ray: &Ray, reach: f32, scene: &Scene) -> bool {
        let open_at = self.first_open(ray, reach);
        open_at.is_some_and(|distance| scene.any_hit(ray, distance).is_none())
    }

    /// A room that opens may bring others into view, so the closed ones are tried again.
    fn open_rooms_in_view(
        &mut self,
        mut closed: Vec<Region>,
        scene: &Scene,
        supervisor: &dyn Supervisor,
    ) -> Result<(), Cancelled> {
        for _ in 0..MAX_ROOM_DEPTH {
            let count_before = closed.len();
            let mut still_closed = Vec::new();
            for room in closed {
                supervisor.checkpoint()?;
                if self.is_in_view(&room, scene) {
                    self.open.insert_region(&room);
                } else {
                    still_closed.push(room);
                }
            }
            if still_closed.len() == count_before {
                break;
            }
            closed = still_closed;
        }
        Ok(())
    }

    fn is_in_view(&self, room: &Region, scene: &Scene) -> bool {
        let ray_count = (room.cell_count() * RAYS_PER_ROOM_CELL).min(MAX_ROOM_RAYS);
        let mut sightings = 0;
        for number in 0..ray_count {
            let cell = self.open.pick_cell(room, mix(number as u64));
            let ray = Ray {
                anchor: self.origin,
                offset: (cell + 0.5) * CELL,
                direction: direction_on_sphere(number),
            };
            if self.is_reached_by(&ray, f32::INFINITY, scene) {
                sightings += 1;
                if sightings == SIGHTINGS_TO_OPEN {
                    return true;
                }
            }
        }
        false
    }
}

/// `floor` is in cells.
fn roomy_cells(
    bricks: &[&Brick],
    covered: Bounds,
    floor: f32,
    supervisor: &dyn Supervisor,
) -> Result<CellGrid, Cancelled> {
    let origin = covered.min - MARGIN;
    let mut cells = CellGrid::empty(size_in_cells(covered).as_uvec3() + 1);
    let covered = covered.grown(BOUNDS_TOLERANCE);
    for brick in bricks {
        supervisor.checkpoint()?;
        for point in &brick.design.traceable().outline_points {
            let placed = brick.placement.apply(*point);
            if covered.contains(placed) {
                cells.insert((placed - origin) / CELL);
            }
        }
    }
    cells.grow();
    supervisor.checkpoint()?;
    cells.invert_interior((floor + FLOOR_CLEARANCE) as usize);
    Ok(cells)
}

/// The most memory that the grid of a level takes.
pub struct GridBytes {
    pub while_made: usize,
    pub afterwards: usize,
}

/// Flex parts need not be bent yet.
pub fn grid_bytes(bricks: &[Brick]) -> GridBytes {
    let opaque = bricks.iter().filter(|brick| !brick.transparent);
    let mut bounds = Bounds::around(opaque.map(Brick::widest_bounds));
    if bounds.is_empty() {
        bounds = Bounds::of([Vec3::ZERO]);
    }
    let words = cells_in_grid(bounds).min(MAX_CELLS) as usize / CELLS_IN_WORD;
    let one_grid = words * size_of::<u64>();
    GridBytes {
        while_made: cell_grid::working_bytes(words) + one_grid,
        afterwards: 2 * one_grid,
    }
}

/// Two cosine-weighted hemispheres about each axis in turn cover the sphere evenly enough.
fn direction_on_sphere(number: usize) -> Vec3 {
    let sign = if number.is_multiple_of(2) { 1.0 } else { -1.0 };
    let about_z = sequences::direction(number) * sign;
    match number % 3 {
        0 => about_z,
        1 => about_z.zxy(),
        _ => about_z.yzx(),
    }
}

/// The bounds of all bricks, or of as many of those nearest the model's middle as a grid can hold.
/// They are never empty.
fn covered_bounds(bricks: &[&Brick]) -> Bounds {
    let boxes: Vec<Bounds> = bricks.iter().map(|brick| brick.bounds()).collect();
    let mut covered = Bounds::around(boxes.iter().copied());
    if !boxes.is_empty() && !fits_a_grid(covered) {
        covered = fitting_bounds_around_middle(boxes);
    }
    if covered.is_empty() {
        return Bounds::of([Vec3::ZERO]);
    }
    covered
}

fn fitting_bounds_around_middle(mut boxes: Vec<Bounds>) -> Bounds {
    let middle = Vec3::from_array(array::from_fn(|axis| median_centre(&mut boxes, axis)));
    let distance = |bounds: &Bounds| bounds.centre().distance_squared(middle);
    boxes.sort_by(|a, b| distance(a).total_cmp(&distance(b)));
    let mut covered = Bounds::EMPTY;
    for bounds in boxes {
        let larger = covered.union(bounds);
        if fits_a_grid(larger) {
            covered = larger;
        }
    }
    covered
}

/// Reorders the boxes, of which there must be some.
fn median_centre(boxes: &mut [Bounds], axis: usize) -> f32 {
    let position = |bounds: &Bounds| bounds.centre()[axis];
    let half = boxes.len() / 2;
    boxes.select_nth_unstable_by(half, |a, b| position(a).total_cmp(&position(b)));
    position(&boxes[half])
}

fn fits_a_grid(bounds: Bounds) -> bool {
    cells_in_grid(bounds) <= MAX_CELLS
}

fn cells_in_grid(bounds: Bounds) -> f32 {
    // Rows are whole words, so a narrow grid is as wide as one word.
    let rounding_up = Vec3::new(CELLS_IN_WORD as f32, 1.0, 1.0);
    (size_in_cells(bounds) + rounding_up).element_product()
}

/// With the margin.
fn size_in_cells(bounds: Bounds) -> Vec3 {
    (bounds.size() + 2.0 * MARGIN) / CELL
}
