//! Where a player's camera can be: outside the model, and in every room that can be looked into from there.
//!
//! The bricks are drawn into a grid of bits. A cell is roomy if it and its 26 neighbours are empty, which the space
//! under a brick never is. Roomy cells that join the outside are open, and so is any other roomy region from which
//! rays reach an open cell.

use glam::{UVec3, Vec3};

use super::Brick;
use crate::geometry::Bounds;
use crate::rays::hemisphere::DIRECTIONS;
use crate::rays::{Ray, Scene};
use crate::supervisor::{Cancelled, Supervisor};

/// A plate's height, so that the faces of stacked bricks fall in the middle of cells.
const CELL: f32 = 0.32;
/// Empty cells around the model, enough for a roomy shell.
const MARGIN: f32 = 4.5 * CELL;
const STEP: f32 = 0.45;
/// Bricks that do not fit are left outside the grid, where all is open: that keeps more faces, never fewer.
const MAX_CELLS: f32 = 64e6;
/// How many rooms in a row, each seen only through a narrow opening from the one before, are followed.
const MAX_ROOM_DEPTH: usize = 8;
const RAYS_PER_ROOM_CELL: usize = 16;
const MAX_ROOM_RAYS: usize = 8192;
/// A single ray may have slipped through a crack.
const SIGHTINGS_TO_OPEN: usize = 2;

pub struct OpenAir {
    origin: Vec3,
    size: UVec3,
    row_words: usize,
    open: Vec<u64>,
    /// Nothing is seen from below this height.
    floor: f32,
}

/// Cells as word indices with the bits that are set in each.
type Region = Vec<(usize, u64)>;

impl OpenAir {
    pub fn new(
        bricks: &[&Brick],
        scene: &Scene,
        floor: Option<f32>,
        supervisor: &dyn Supervisor,
    ) -> Result<Self, Cancelled> {
        let covered = covered_bounds(bricks);
        let size = ((covered.size() + 2.0 * MARGIN) / CELL).as_uvec3() + 1;
        let row_words = (size.x as usize).div_ceil(64);
        let words = row_words * size.y as usize * size.z as usize;
        let floor = floor.unwrap_or(f32::NEG_INFINITY);
        let mut air = Self {
            origin: covered.min - MARGIN,
            size,
            row_words,
            open: vec![0; words],
            floor,
        };

        let mut roomy = air.roomy_cells(bricks, covered.grown(0.01), supervisor)?;
        // Going down from the top corner, the outside comes first.
        let mut regions: Vec<Region> = Vec::new();
        for word in (0..words).rev() {
            while roomy[word] != 0 {
                regions.push(air.take_region(&mut roomy, word));
            }
        }
        if !regions.is_empty() {
            air.mark_open(&regions.remove(0));
        }
        for _ in 0..MAX_ROOM_DEPTH {
            let mut unseen = Vec::new();
            let before = regions.len();
            for region in regions {
                supervisor.checkpoint()?;
                if air.is_seen(&region, scene) {
                    air.mark_open(&region)
                } else {
                    unseen.push(region)
                }
            }
            regions = unseen;
            if regions.len() == before {
                break;
            }
        }
        Ok(air)
    }

    /// How far along the ray open air begins, if it does before `reach`. Bricks on the way are not looked at.
    #[inline]
    pub fn first_open(&self, ray: &Ray, reach: f32) -> Option<f32> {
        let start = (ray.anchor - self.origin + ray.offset) / CELL;
        let (inner_end, floor) = (
            self.size.as_vec3() - 1.0,
            (self.floor - self.origin.y) / CELL,
        );
        let mut distance = STEP;
        while distance < reach {
            let at = start + ray.direction * (distance / CELL);
            if at.y < floor {
                return None;
            }
            if !(at.cmpge(Vec3::ONE).all() && at.cmplt(inner_end).all()) {
                return Some(distance);
            }
            let (word, bit) = self.locate(at);
            if self.open[word] & bit != 0 {
                return Some(distance);
            }
            distance += STEP;
        }
        None
    }

    #[inline]
    fn locate(&self, at: Vec3) -> (usize, u64) {
        let [x, y, z] = at.to_array().map(|cell| cell as u32 as usize);
        (
            (y * self.size.z as usize + z) * self.row_words + x / 64,
            1 << (x % 64),
        )
    }

    fn layer_words(&self) -> usize {
        self.row_words * self.size.z as usize
    }

    fn roomy_cells(
        &self,
        bricks: &[&Brick],
        covered: Bounds,
        supervisor: &dyn Supervisor,
    ) -> Result<Vec<u64>, Cancelled> {
        let mut near = vec![0u64; self.open.len()];
        for brick in bricks {
            supervisor.checkpoint()?;
            let points = brick
                .design
                .traceable()
                .outline_points
                .iter()
                .map(|point| brick.placement.apply(*point));
            for point in points.filter(|point| covered.contains(*point)) {
                let (word, bit) = self.locate((point - self.origin) / CELL);
                near[word] |= bit;
            }
        }
        // The margin is empty, so nothing spills from the end of one row or layer into the next.
        let spread = |cells: &[u64], stride: usize, grow: fn(u64, u64, u64) -> u64| -> Vec<u64> {
            let at = |word: usize| cells.get(word).copied().unwrap_or(0);
            (0..cells.len())
                .map(|word| {
                    grow(
                        at(word.wrapping_sub(stride)),
                        cells[word],
                        at(word + stride),
                    )
                })
                .collect()
        };
        near = spread(&near, 1, |before, own, after| {
            own | own << 1 | own >> 1 | before >> 63 | after << 63
        });
        for stride in [self.row_words, self.layer_words()] {
            near = spread(&near, stride, |before, own, after| before | own | after);
        }
        let lowest_layer = ((self.floor - self.origin.y) / CELL + 2.0) as usize;
        for (row, words) in near.chunks_mut(self.row_words).enumerate() {
            let (y, z) = (row / self.size.z as usize, row % self.size.z as usize);
            // The border stays closed, so that a fill never steps outside the grid.
            let inner = (lowest_layer.max(1)..self.size.y as usize - 1).contains(&y)
                && (1..self.size.z as usize - 1).contains(&z);
            words
                .iter_mut()
                .for_each(|word| *word = if inner { !*word } else { 0 });
            words[0] &= !1;
            words[self.row_words - 1] &= (1 << ((self.size.x - 1) % 64)) - 1;
        }
        Ok(near)
    }

    /// Removes from `roomy` all cells that are joined to the lowest one in `first_word`, and returns them.
    fn take_region(&self, roomy: &mut [u64], first_word: usize) -> Region {
        let mut region = Region::new();
        let mut seeds = vec![(first_word, 1 << roomy[first_word].trailing_zeros())];
        while let Some((word, seed)) = seeds.pop() {
            let cells = roomy[word];
            // Adding a bit carries through the run of ones above it; reversed, the same finds the run below.
            let upwards = |cells: u64, seed: u64| (cells.wrapping_add(seed) ^ cells | seed) & cells;
            let run = upwards(cells, seed & cells)
                | upwards(cells.reverse_bits(), (seed & cells).reverse_bits()).reverse_bits();
            if run == 0 {
                continue;
            }
            roomy[word] &= !run;
            region.push((word, run));
            let (row, layer) = (self.row_words, self.layer_words());
            let beside = [
                (word - 1, run << 63),
                (word + 1, run >> 63),
                (word - row, run),
                (word + row, run),
                (word - layer, run),
                (word + layer, run),
            ];
            seeds.extend(
                beside
                    .into_iter()
                    .filter(|&(word, bits)| roomy[word] & bits != 0),
            );
        }
        region
    }

    fn mark_open(&mut self, region: &Region) {
        region
            .iter()
            .for_each(|&(word, bits)| self.open[word] |= bits);
    }

    fn is_seen(&self, region: &Region, scene: &Scene) -> bool {
        let cells: usize = region
            .iter()
            .map(|(_, bits)| bits.count_ones() as usize)
            .sum();
        let sees_open_air = |number: &usize| {
            let chance = crate::random::mix(*number as u64);
            let (word, bits) = region[(chance >> 8) as usize % region.len()];
            let turn = chance as u32 % 64;
            let x = word % self.row_words * 64
                + ((bits.rotate_right(turn).trailing_zeros() + turn) % 64) as usize;
            let cell = Vec3::new(
                x as f32,
                (word / self.layer_words()) as f32,
                (word % self.layer_words() / self.row_words) as f32,
            );
            // Two cosine-weighted hemispheres about each axis in turn cover the sphere evenly enough.
            let [a, b, c] = (DIRECTIONS[number % DIRECTIONS.len()]
                * if number.is_multiple_of(2) { 1.0 } else { -1.0 })
            .to_array();
            let direction = Vec3::from_array([[a, b, c], [c, a, b], [b, c, a]][number % 3]);
            let ray = Ray {
                anchor: self.origin,
                offset: (cell + 0.5) * CELL,
                direction,
            };
            self.first_open(&ray, f32::INFINITY)
                .is_some_and(|distance| scene.any_hit(&ray, distance).is_none())
        };
        (0..(cells * RAYS_PER_ROOM_CELL).min(MAX_ROOM_RAYS))
            .filter(sees_open_air)
            .nth(SIGHTINGS_TO_OPEN - 1)
            .is_some()
    }
}

/// The bounds of all bricks, or of as many of those nearest the model's middle as a grid can hold.
fn covered_bounds(bricks: &[&Brick]) -> Bounds {
    // Rows are whole words, so a narrow grid is as wide as one word.
    let fits = |bounds: Bounds| {
        ((bounds.size() + 2.0 * MARGIN) / CELL + Vec3::new(64.0, 1.0, 1.0)).element_product()
            <= MAX_CELLS
    };
    let mut boxes: Vec<Bounds> = bricks.iter().map(|brick| brick.bounds()).collect();
    let mut covered = Bounds::around(boxes.iter().copied());
    if !boxes.is_empty() && !fits(covered) {
        let middle = Vec3::from_array([0, 1, 2].map(|axis| {
            let half = boxes.len() / 2;
            boxes
                .select_nth_unstable_by(half, |a, b| a.centre()[axis].total_cmp(&b.centre()[axis]))
                .1
                .centre()[axis]
        }));
        boxes.sort_by(|a, b| {
            a.centre()
                .distance_squared(middle)
                .total_cmp(&b.centre().distance_squared(middle))
        });
        covered = boxes.iter().fold(Bounds::EMPTY, |all, next| {
            if fits(all.union(*next)) {
                all.union(*next)
            } else {
                all
            }
        });
    }
    if covered.is_empty() {
        Bounds::of([Vec3::ZERO])
    } else {
        covered
    }
}
