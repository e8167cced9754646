//! Which part of the world a map shows. Terrain alone does not tell: it may be a dummy, or a small
//! patch beside a race track. And a few objects, such as a sky, may lie far from all others.

use glam::{Vec2, Vec3Swizzles};

use super::percentile;
use crate::formats::zone::paths::Kind;
use crate::zones::diff::{Mark, Shape};
use crate::zones::zone::Zone;

/// At each end, so large a share of the places may be strays.
const STRAY_SHARE: f32 = 0.03;
/// What lies within this many times the size of the rest is no stray.
const REACH: f32 = 0.75;
const MARGIN: f32 = 0.04;
/// In world units.
const SMALLEST_SIDE: f32 = 50.0;
const MAX_COORDINATE: f32 = 1e6;
/// The shorter edge is at least this share of the longer.
const NARROWEST: f32 = 0.5;
/// A line to a place further out, in widths of the picture, is of no use and slow to draw.
const FURTHEST_DRAWN: f32 = 16.0;

/// A `Vec2` in the world is X and Z.
pub struct Frame {
    pub start: Vec2,
    pub units_per_pixel: f32,
    pub width: u32,
    pub height: u32,
}

impl Frame {
    pub fn around(zone: &Zone, marks: &[Mark], side: u32) -> Self {
        let places = usable(places_in(zone));
        let corners = usable(terrain_corners(zone));
        let mut bounds = Bounds::of_most(if places.is_empty() { &corners } else { &places });
        let reach = bounds.grown_by(REACH);
        for &place in places.iter().chain(&corners) {
            if reach.contains(place) {
                bounds.include(place);
            }
        }
        let spawn = zone.spawn().map(|spawn| spawn.xz());
        for place in usable(marks.iter().flat_map(places_of_mark).chain(spawn).collect()) {
            bounds.include(place);
        }

        let bounds = bounds.grown_by(MARGIN);
        let longer = bounds.size().max_element();
        let size = bounds.size().max(Vec2::splat(NARROWEST * longer));
        let units_per_pixel = longer / side as f32;
        let pixels = (size / units_per_pixel).round().max(Vec2::ONE);
        Self {
            start: bounds.low.midpoint(bounds.high) - size / 2.0,
            units_per_pixel,
            width: pixels.x as u32,
            height: pixels.y as u32,
        }
    }

    pub fn end(&self) -> Vec2 {
        self.start + Vec2::new(self.width as f32, self.height as f32) * self.units_per_pixel
    }

    pub fn contains(&self, place: Vec2) -> bool {
        place.cmpge(self.start).all() && place.cmple(self.end()).all()
    }

    pub fn pixel_of(&self, place: Vec2) -> Vec2 {
        (place - self.start) / self.units_per_pixel
    }

    /// `None` for a place that is far outside, or not finite.
    pub fn pixel_near(&self, place: Vec2) -> Option<Vec2> {
        let pixel = self.pixel_of(place);
        let limit = Vec2::splat(FURTHEST_DRAWN * self.width as f32);
        pixel.abs().cmplt(limit).all().then_some(pixel)
    }
}

#[derive(Clone, Copy)]
struct Bounds {
    low: Vec2,
    high: Vec2,
}

impl Bounds {
    fn of_most(places: &[Vec2]) -> Self {
        let mut bounds = Self {
            low: Vec2::ZERO,
            high: Vec2::ZERO,
        };
        if places.is_empty() {
            return bounds;
        }
        for axis in 0..2 {
            let mut values: Vec<f32> = places.iter().map(|place| place[axis]).collect();
            values.sort_by(f32::total_cmp);
            bounds.low[axis] = percentile(&values, STRAY_SHARE);
            bounds.high[axis] = percentile(&values, 1.0 - STRAY_SHARE);
        }
        bounds
    }

    fn size(self) -> Vec2 {
        self.high - self.low
    }

    /// On every side, by that share of its longer one.
    fn grown_by(self, share: f32) -> Self {
        let margin = share * self.size().max_element().max(SMALLEST_SIDE);
        Self {
            low: self.low - margin,
            high: self.high + margin,
        }
    }

    fn contains(self, place: Vec2) -> bool {
        place.cmpge(self.low).all() && place.cmple(self.high).all()
    }

    fn include(&mut self, place: Vec2) {
        self.low = self.low.min(place);
        self.high = self.high.max(place);
    }
}

fn usable(mut places: Vec<Vec2>) -> Vec<Vec2> {
    places.retain(|place| place.abs().cmplt(Vec2::splat(MAX_COORDINATE)).all());
    places
}

fn places_in(zone: &Zone) -> Vec<Vec2> {
    let mut places: Vec<Vec2> = zone.objects.iter().map(|one| one.position.xz()).collect();
    for path in zone
        .index
        .paths
        .iter()
        .filter(|path| path.kind != Kind::Camera)
    {
        places.extend(path.waypoints.iter().map(|point| point.xz()));
    }
    places
}

fn terrain_corners(zone: &Zone) -> Vec<Vec2> {
    let chunks = zone.terrain.iter().flat_map(|terrain| &terrain.chunks);
    // Flat ground shows nothing.
    chunks
        .filter(|chunk| chunk.highest > chunk.lowest)
        .flat_map(|chunk| [chunk.grid.start, chunk.grid.end()])
        .collect()
}

fn places_of_mark(mark: &Mark) -> Vec<Vec2> {
    match &mark.shape {
        Shape::Spot(place) => vec![place.xz()],
        Shape::Move { from, to } => vec![from.xz(), to.xz()],
        Shape::Line(waypoints) => waypoints.iter().map(|point| point.xz()).collect(),
        Shape::Area { start, end } => vec![*start, *end],
    }
}
