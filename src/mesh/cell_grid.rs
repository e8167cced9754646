//! A set of cells in a box, one bit each, so that 64 cells along X are handled at once.

use std::collections::VecDeque;

use glam::{UVec3, Vec3};

use crate::supervisor::{Pacer, Supervisor};

pub const CELLS_IN_WORD: usize = u64::BITS as usize;
/// Shifts a word's last cell to where the first is, or back.
const LAST_BIT: u32 = u64::BITS - 1;
const WORDS_BETWEEN_CHECKPOINTS: u32 = 16_384;

/// Listing regions may take this many entries for each word of the grid, and no more than
/// [`MAX_ENTRIES`]. The rooms of real models take a fraction of either.
const ENTRIES_PER_WORD: usize = 16;
const MAX_ENTRIES: usize = 1 << 19;
/// What a region counts as, beside its runs.
const ENTRIES_PER_REGION: usize = 8;

/// Positions are in cells, from the box's least corner.
#[derive(Clone)]
pub struct CellGrid {
    size: UVec3,
    words_in_row: usize,
    /// Layer by layer upwards, and in each layer row by row along Z.
    words: Vec<u64>,
}

/// Cells that hang together by their faces. It is never empty.
pub struct Region {
    runs: Vec<Cells>,
}

/// Some of one word's cells.
#[derive(Clone, Copy)]
struct Cells {
    word: usize,
    bits: u64,
}

impl CellGrid {
    pub fn empty(size: UVec3) -> Self {
        let words_in_row = (size.x as usize).div_ceil(CELLS_IN_WORD);
        Self {
            size,
            words_in_row,
            words: vec![0; words_in_row * size.y as usize * size.z as usize],
        }
    }

    #[inline]
    pub fn size(&self) -> UVec3 {
        self.size
    }

    /// `cell` must be within the box.
    #[inline]
    pub fn contains_cell(&self, cell: UVec3) -> bool {
        self.has_any(self.locate(cell))
    }

    /// `position` must be within the box.
    #[inline]
    pub fn insert(&mut self, position: Vec3) {
        let cell = self.locate(position.as_uvec3());
        self.words[cell.word] |= cell.bits;
    }

    pub fn insert_region(&mut self, region: &Region) {
        for run in &region.runs {
            self.words[run.word] |= run.bits;
        }
    }

    /// Adds the 26 neighbours of every cell. The box's border must be empty, so that nothing spills
    /// from the end of one row or layer into the next.
    pub fn grow(&mut self) {
        self.combine_with_neighbours(1, |before, own, after| {
            own | own << 1 | own >> 1 | before >> LAST_BIT | after << LAST_BIT
        });
        for stride in [self.words_in_row, self.words_in_layer()] {
            self.combine_with_neighbours(stride, |before, own, after| before | own | after);
        }
    }

    /// Swaps the cells that are in the set for those that are not, but leaves out the box's border
    /// and all below `lowest_layer`.
    pub fn invert_interior(&mut self, lowest_layer: usize) {
        let rows_in_layer = self.size.z as usize;
        let inner_layers = lowest_layer.max(1)..self.size.y as usize - 1;
        let inner_rows = 1..rows_in_layer - 1;
        let last_cell = (self.size.x as usize - 1) % CELLS_IN_WORD;
        for (index, row) in self.words.chunks_mut(self.words_in_row).enumerate() {
            let y = index / rows_in_layer;
            let z = index % rows_in_layer;
            if !inner_layers.contains(&y) || !inner_rows.contains(&z) {
                row.fill(0);
                continue;
            }
            for word in row.iter_mut() {
                *word = !*word;
            }
            row[0] &= !1;
            row[self.words_in_row - 1] &= (1 << last_cell) - 1;
        }
    }

    /// Moves the region with the highest cell into `taken`, which is of the same size. Its memory
    /// does not depend on the region's shape. The box's border must be empty, so that a fill never
    /// steps outside.
    pub fn move_highest_region(&mut self, taken: &mut Self, supervisor: &dyn Supervisor) {
        let Some(highest) = self.words.iter().rposition(|&word| word != 0) else {
            return;
        };
        let pacer = Pacer::new(supervisor, WORDS_BETWEEN_CHECKPOINTS);
        // A word waits at most once at a time, and its neighbours' cells in `taken` are its seeds.
        let mut waiting = VecDeque::with_capacity(self.words.len());
        let mut is_waiting = vec![false; self.words.len()];
        let mut seeds = self.lowest_cell_of(highest);
        loop {
            pacer.step();
            let run = self.take_runs(seeds);
            taken.words[run.word] |= run.bits;
            for neighbours in self.beside(run) {
                if self.has_any(neighbours) && !is_waiting[neighbours.word] {
                    is_waiting[neighbours.word] = true;
                    waiting.push_back(neighbours.word as u32);
                }
            }
            let Some(word) = waiting.pop_front() else {
                return;
            };
            is_waiting[word as usize] = false;
            seeds = taken.touched_cells(word as usize);
        }
    }

    /// Takes out the regions by their highest cell, from the top down. If there is no room to list
    /// them all, the others stay. The box's border must be empty.
    pub fn take_regions(&mut self, supervisor: &dyn Supervisor) -> Vec<Region> {
        let pacer = Pacer::new(supervisor, WORDS_BETWEEN_CHECKPOINTS);
        let mut entries_left = max_entries(self.words.len());
        let mut regions = Vec::new();
        for word in (0..self.words.len()).rev() {
            while self.words[word] != 0 {
                let start = self.lowest_cell_of(word);
                let Some(region) = self.take_region(start, entries_left, &pacer) else {
                    return regions;
                };
                entries_left -= ENTRIES_PER_REGION + region.runs.len();
                regions.push(region);
            }
        }
        regions
    }

    /// `other` is of the same size.
    pub fn insert_all(&mut self, other: &Self) {
        for (word, others) in self.words.iter_mut().zip(&other.words) {
            *word |= others;
        }
    }

    /// The least corner of one of the region's cells, chosen by random bits. The region must be
    /// from a grid of this size.
    pub fn pick_cell(&self, region: &Region, chance: u64) -> Vec3 {
        // The lowest byte chooses within a run, and the others choose the run.
        let Cells { word, bits } = region.runs[(chance >> u8::BITS) as usize % region.runs.len()];
        let start = chance as u32 % u64::BITS;
        let next_set_bit = (bits.rotate_right(start).trailing_zeros() + start) % u64::BITS;
        let x = word % self.words_in_row * CELLS_IN_WORD + next_set_bit as usize;
        let y = word / self.words_in_layer();
        let z = word % self.words_in_layer() / self.words_in_row;
        Vec3::new(x as f32, y as f32, z as f32)
    }

    #[inline]
    fn locate(&self, cell: UVec3) -> Cells {
        let [x, y, z] = cell.to_array().map(|index| index as usize);
        let row = y * self.size.z as usize + z;
        Cells {
            word: row * self.words_in_row + x / CELLS_IN_WORD,
            bits: 1 << (x % CELLS_IN_WORD),
        }
    }

    #[inline]
    fn has_any(&self, cells: Cells) -> bool {
        self.words[cells.word] & cells.bits != 0
    }

    fn words_in_layer(&self) -> usize {
        self.words_in_row * self.size.z as usize
    }

    /// Replaces each word by `combine` of the word `stride` before it, itself, and the one after.
    fn combine_with_neighbours(&mut self, stride: usize, combine: impl Fn(u64, u64, u64) -> u64) {
        let word_or_empty = |index: usize| self.words.get(index).copied().unwrap_or(0);
        let combined = self.words.iter().enumerate().map(|(index, &own)| {
            let before = word_or_empty(index.wrapping_sub(stride));
            let after = word_or_empty(index + stride);
            combine(before, own, after)
        });
        self.words = combined.collect();
    }

    fn lowest_cell_of(&self, word: usize) -> Cells {
        let bits = 1 << self.words[word].trailing_zeros();
        Cells { word, bits }
    }

    /// Removes the unbroken runs of one word that have any of `seeds`, and returns them.
    fn take_runs(&mut self, seeds: Cells) -> Cells {
        let word = seeds.word;
        let bits = runs_through(self.words[word], seeds.bits);
        self.words[word] &= !bits;
        Cells { word, bits }
    }

    /// A flood fill: removes all cells that are joined to `start`, and returns them. It removes
    /// none if that takes more than `max_entries`.
    fn take_region(&mut self, start: Cells, max_entries: usize, pacer: &Pacer) -> Option<Region> {
        let mut runs = Vec::new();
        let mut seeds = vec![start];
        while let Some(seed) = seeds.pop() {
            pacer.step();
            let run = self.take_runs(seed);
            if run.bits == 0 {
                continue;
            }
            runs.push(run);
            if ENTRIES_PER_REGION + runs.len() + seeds.len() > max_entries {
                self.insert_region(&Region { runs });
                return None;
            }
            for neighbours in self.beside(run) {
                if self.has_any(neighbours) {
                    seeds.push(neighbours);
                }
            }
        }
        runs.shrink_to_fit();
        Some(Region { runs })
    }

    /// The places in a word that share a face with a cell of another word.
    fn touched_cells(&self, word: usize) -> Cells {
        let mut bits = self.words[word - 1] >> LAST_BIT | self.words[word + 1] << LAST_BIT;
        for stride in [self.words_in_row, self.words_in_layer()] {
            bits |= self.words[word - stride] | self.words[word + stride];
        }
        Cells { word, bits }
    }

    /// The cells of other words that share a face with these.
    fn beside(&self, Cells { word, bits }: Cells) -> [Cells; 6] {
        let cells = |word, bits| Cells { word, bits };
        [
            cells(word - 1, bits << LAST_BIT),
            cells(word + 1, bits >> LAST_BIT),
            cells(word - self.words_in_row, bits),
            cells(word + self.words_in_row, bits),
            cells(word - self.words_in_layer(), bits),
            cells(word + self.words_in_layer(), bits),
        ]
    }
}

impl Region {
    pub fn cell_count(&self) -> usize {
        let counts = self.runs.iter().map(|run| run.bits.count_ones() as usize);
        counts.sum()
    }
}

/// The most memory that two grids of that many words take while regions move from one to the other.
pub fn working_bytes(words: usize) -> usize {
    let grids = 2 * size_of::<u64>() * words;
    let waiting_words = (size_of::<u32>() + size_of::<bool>()) * words;
    // A list that doubles its room holds its items three times over while it moves them.
    let listed_regions = 3 * size_of::<Cells>() * max_entries(words);
    grids + waiting_words.max(listed_regions)
}

fn max_entries(words: usize) -> usize {
    (ENTRIES_PER_WORD * words).min(MAX_ENTRIES)
}

/// The unbroken runs of ones in `word` that have a bit of `seeds`.
fn runs_through(word: u64, seeds: u64) -> u64 {
    // Adding a bit carries through the ones above it; reversed, the same finds those below.
    let upwards = |word: u64, seeds: u64| ((word.wrapping_add(seeds) ^ word) | seeds) & word;
    let seeds = seeds & word;
    let above = upwards(word, seeds);
    let below = upwards(word.reverse_bits(), seeds.reverse_bits()).reverse_bits();
    above | below
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::Random;
    use crate::supervisor::Threads;

    const SIZE: UVec3 = UVec3::new(190, 20, 20);

    /// Each inner cell is in it by that chance.
    fn noise(share: f32) -> CellGrid {
        let mut random = Random::new(1);
        let mut grid = CellGrid::empty(SIZE);
        for y in 1..SIZE.y - 1 {
            for z in 1..SIZE.z - 1 {
                for x in (1..SIZE.x - 1).filter(|_| random.unit() < share) {
                    grid.insert(UVec3::new(x, y, z).as_vec3());
                }
            }
        }
        grid
    }

    #[test]
    fn both_fills_find_the_same_region() {
        let unsupervised = Threads::new(1);
        let mut moved = CellGrid::empty(SIZE);
        let mut rest = noise(0.6);
        rest.move_highest_region(&mut moved, &unsupervised);

        let mut grid = noise(0.6);
        let highest = grid.words.iter().rposition(|&word| word != 0).unwrap();
        let start = grid.lowest_cell_of(highest);
        let region = grid.take_region(start, usize::MAX, &Pacer::new(&unsupervised, 1));
        let mut listed = CellGrid::empty(SIZE);
        listed.insert_region(region.as_ref().unwrap());
        assert!(region.unwrap().cell_count() > 10_000);
        assert!(moved.words == listed.words && rest.words == grid.words);
    }

    #[test]
    fn regions_that_there_is_no_room_to_list_stay_in_the_grid() {
        let mut grid = noise(0.15);
        let regions = grid.take_regions(&Threads::new(1));
        assert!(!regions.is_empty());
        assert!(grid.words.iter().any(|&word| word != 0));
        for region in &regions {
            grid.insert_region(region);
        }
        assert!(grid.words == noise(0.15).words);
    }
}
