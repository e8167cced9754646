//! Splits boxes into two groups, by the binned surface area heuristic (Wald, 2007).

use glam::Vec3A;

use super::extent::{Extent, Item};

/// Along each axis.
const BINS: usize = 8;
/// Just short of [`BINS`], so that the greatest centre falls into the last bin.
const BINNED_LENGTH: f32 = BINS as f32 - 0.01;
/// Keeps the bins' scale finite along an axis on which all centres agree.
const MIN_SPREAD: f32 = 1e-6;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum SplitRule {
    /// Where searches will be cheapest, however uneven the groups are.
    SurfaceArea,
    /// Into equal halves along the longest axis.
    Median,
}

/// Reorders two or more items into two groups, neither empty, and returns the size of the first.
pub fn split(items: &mut [Item], leaf_size: usize, rule: SplitRule) -> usize {
    let centres = items
        .iter()
        .map(|item| Extent::at(item.extent.doubled_centre()))
        .fold(Extent::EMPTY, Extent::union);
    if rule == SplitRule::SurfaceArea {
        let grid = BinGrid::over(centres);
        if let Some(cut) = cheapest_cut(&grid.fill(items), leaf_size) {
            return partition(items, &grid, cut);
        }
    }
    let axis = centres.size().max_position();
    let position = |item: &Item| item.extent.doubled_centre()[axis];
    items.sort_by(|a, b| position(a).total_cmp(&position(b)));
    items.len() / 2
}

/// Sorts items into bins by their centres.
struct BinGrid {
    origin: Vec3A,
    scale: Vec3A,
}

/// The items of one bin, or of several together.
#[derive(Clone, Copy)]
struct Bin {
    extent: Extent,
    count: usize,
}

/// A border between two bins.
#[derive(Clone, Copy)]
struct Cut {
    axis: usize,
    first_bin_above: usize,
}

impl BinGrid {
    fn over(centres: Extent) -> Self {
        Self {
            origin: centres.min,
            scale: BINNED_LENGTH / centres.size().max(Vec3A::splat(MIN_SPREAD)),
        }
    }

    /// The item's bin along each axis.
    #[inline]
    fn bins_of(&self, item: &Item) -> [usize; 3] {
        let position = (item.extent.doubled_centre() - self.origin) * self.scale;
        // The remainder changes no bin; it spares the callers a bounds check.
        position.to_array().map(|bin| bin as u8 as usize % BINS)
    }

    /// A row of bins for each axis.
    fn fill(&self, items: &[Item]) -> [[Bin; BINS]; 3] {
        let mut rows = [[Bin::EMPTY; BINS]; 3];
        for item in items {
            let alone = Bin {
                extent: item.extent,
                count: 1,
            };
            for (row, bin) in rows.iter_mut().zip(self.bins_of(item)) {
                row[bin] = row[bin].plus(alone);
            }
        }
        rows
    }
}

impl Bin {
    const EMPTY: Self = Self {
        extent: Extent::EMPTY,
        count: 0,
    };

    fn plus(self, other: Self) -> Self {
        Self {
            extent: self.extent.union(other.extent),
            count: self.count + other.count,
        }
    }

    /// A leaf costs the same however full it is.
    fn cost(self, leaf_size: usize) -> f32 {
        self.extent.half_area() * self.count.div_ceil(leaf_size) as f32
    }
}

/// `None` if no cut has items on both sides.
fn cheapest_cut(rows: &[[Bin; BINS]; 3], leaf_size: usize) -> Option<Cut> {
    let mut cheapest = None;
    let mut lowest_cost = f32::INFINITY;
    for (axis, row) in rows.iter().enumerate() {
        let mut from_here_up = *row;
        for bin in (0..BINS - 1).rev() {
            from_here_up[bin] = from_here_up[bin].plus(from_here_up[bin + 1]);
        }
        let mut below = row[0];
        for first_bin_above in 1..BINS {
            let above = from_here_up[first_bin_above];
            if below.count > 0 && above.count > 0 {
                let cost = below.cost(leaf_size) + above.cost(leaf_size);
                if cost < lowest_cost {
                    lowest_cost = cost;
                    cheapest = Some(Cut {
                        axis,
                        first_bin_above,
                    });
                }
            }
            below = below.plus(row[first_bin_above]);
        }
    }
    cheapest
}

/// Moves the items below the cut to the front, and returns their number.
fn partition(items: &mut [Item], grid: &BinGrid, cut: Cut) -> usize {
    let mut count_below = 0;
    for index in 0..items.len() {
        let is_below = grid.bins_of(&items[index])[cut.axis] < cut.first_bin_above;
        // Swapping every item saves a branch that could not be predicted.
        items.swap(count_below, index);
        count_below += usize::from(is_below);
    }
    count_below
}
