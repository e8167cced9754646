//! The terrain, tinted by height and lit from the top left.

use std::ops::Range;

use glam::{FloatExt, Vec2, Vec3};

use super::frame::Frame;
use super::percentile;
use crate::formats::zone::raw::Grid;
use crate::zones::zone::{LoadError, Zone};

const NO_GROUND: Vec3 = Vec3::new(222.0, 226.0, 234.0);
/// From low to high. They are pale, so that dots and marks stand out.
const TINTS: [Vec3; 3] = [
    Vec3::new(128.0, 160.0, 140.0),
    Vec3::new(196.0, 200.0, 160.0),
    Vec3::new(240.0, 228.0, 208.0),
];
/// Pits are thousands of units deep, so the tints leave out this share at each end.
const EXTREME_SHARE: f32 = 0.05;
const TOWARDS_SUN: Vec3 = Vec3::new(-0.5, 0.707, -0.5);
/// The share of its light that ground gets in the shade.
const AMBIENT: f32 = 0.55;
const MAX_HEIGHT_SAMPLES: usize = 50_000;

/// RGBA, row by row.
pub fn draw(zone: &Zone, frame: &Frame) -> Result<Vec<u8>, LoadError> {
    let mut heights = Heights {
        frame,
        values: vec![f32::NAN; frame.width as usize * frame.height as usize],
    };
    let mut last_row = Vec::new();
    zone.visit_terrain_rows(&mut |grid, number, row| {
        if number > 0 {
            heights.fill_between(grid, number - 1, [&last_row, row]);
        }
        row.clone_into(&mut last_row);
    })?;

    let range = heights.usual_range();
    let mut pixels = Vec::with_capacity(4 * heights.values.len());
    for y in 0..frame.height {
        for x in 0..frame.width {
            let [red, green, blue] = heights.color_at(x, y, &range).to_array();
            pixels.extend([red as u8, green as u8, blue as u8, u8::MAX]);
        }
    }
    Ok(pixels)
}

struct Heights<'a> {
    frame: &'a Frame,
    /// At each pixel's centre. NaN where there is no ground.
    values: Vec<f32>,
}

impl Heights<'_> {
    /// The strip between a row of heights and the next.
    fn fill_between(&mut self, grid: &Grid, number: u32, rows: [&[f32]; 2]) {
        let Some(last_cell) = rows[0].len().checked_sub(2) else {
            return;
        };
        let corner = |steps: Vec2| self.frame.pixel_of(grid.start + grid.step * steps);
        let low = corner(Vec2::new(number as f32, 0.0));
        let high = corner(Vec2::new((number + 1) as f32, (last_cell + 1) as f32));
        for y in centres_within(low.y, high.y, self.frame.height) {
            let along = (y as f32 + 0.5).remap(low.y, high.y, 0.0, (last_cell + 1) as f32);
            let cell = (along as usize).min(last_cell);
            let [left, right] = rows.map(|row| row[cell].lerp(row[cell + 1], along - cell as f32));
            for x in centres_within(low.x, high.x, self.frame.width) {
                let height = (x as f32 + 0.5).remap(low.x, high.x, left, right);
                self.values[(y * self.frame.width + x) as usize] = height;
            }
        }
    }

    fn usual_range(&self) -> Range<f32> {
        let step = self.values.len().div_ceil(MAX_HEIGHT_SAMPLES);
        let samples = self.values.iter().step_by(step).copied();
        let mut samples: Vec<f32> = samples.filter(|height| height.is_finite()).collect();
        if samples.is_empty() {
            return 0.0..1.0;
        }
        samples.sort_by(f32::total_cmp);
        // The extra unit gives flat ground the middle tint.
        percentile(&samples, EXTREME_SHARE) - 1.0..percentile(&samples, 1.0 - EXTREME_SHARE) + 1.0
    }

    fn at(&self, x: u32, y: u32) -> Option<f32> {
        let is_inside = x < self.frame.width && y < self.frame.height;
        let height = is_inside.then(|| self.values[(y * self.frame.width + x) as usize]);
        height.filter(|height| height.is_finite())
    }

    fn color_at(&self, x: u32, y: u32, range: &Range<f32>) -> Vec3 {
        let Some(height) = self.at(x, y) else {
            return NO_GROUND;
        };
        let level = height
            .remap(range.start, range.end, 0.0, 2.0)
            .clamp(0.0, 2.0);
        let lower = (level as usize).min(1);
        let tint = TINTS[lower].lerp(TINTS[lower + 1], level - lower as f32);

        let rise = |x, y| self.at(x, y).unwrap_or(height) - height;
        let normal = Vec3::new(-rise(x + 1, y), self.frame.units_per_pixel, -rise(x, y + 1));
        let sunlight = normal.normalize_or_zero().dot(TOWARDS_SUN).max(0.0) / TOWARDS_SUN.y;
        tint * AMBIENT.lerp(1.0, sunlight)
    }
}

/// The pixels whose centres lie from `low` up to `high`, of the `count` that there are.
fn centres_within(low: f32, high: f32, count: u32) -> Range<u32> {
    let first_from = |edge: f32| ((edge - 0.5).ceil() as u32).min(count);
    first_from(low)..first_from(high)
}
