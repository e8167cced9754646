//! Models built from our own bricks. Places are in studs across and plates up.

use std::ops::Range;

use glam::{Mat3, Vec3};

use super::designs::Kind::{self, Brick, Plate, Round, Slope, Tile, Wheel};
use super::designs::{PLATE, STUD, design_id};
use crate::formats::lxfml::{Model, Part};
use crate::geometry::Placement;
use crate::random::Random;

const WHITE: u32 = 1;
const TAN: u32 = 5;
const RED: u32 = 21;
const BLUE: u32 = 23;
const YELLOW: u32 = 24;
const BLACK: u32 = 26;
const DARK_GREEN: u32 = 28;
const GREEN: u32 = 37;
const GLASS: u32 = 42;
const LIME: u32 = 119;
const BROWN: u32 = 192;
const GREY: u32 = 194;
const CHROME: u32 = 309;
const GLOWING_YELLOW: u32 = 9015;

/// A point on the ground outside [`house`]'s door, and one straight in from it in the room.
pub const HOUSE_DOORSTEP: Vec3 = Vec3::new(7.5 * STUD, PLATE, 14.0 * STUD);
pub const HOUSE_ROOM: Vec3 = Vec3::new(7.5 * STUD, PLATE, 8.0 * STUD);

/// Puts parts into a model.
#[derive(Default)]
pub struct Builder {
    pub model: Model,
}

impl Builder {
    /// A part of `[length, width]` studs whose least corner is at `[x, y, z]`. The longer side may lie either way.
    pub fn put(
        &mut self,
        kind: Kind,
        [length, width]: [u32; 2],
        at: [i32; 3],
        color: u32,
    ) -> &mut Self {
        self.put_turned(
            kind,
            [length.max(width), length.min(width)],
            at,
            u8::from(width > length),
            color,
        )
    }

    /// As [`Builder::put`], with the design turned by quarters: its +X points to +X, -Z, -X or +Z.
    pub fn put_turned(
        &mut self,
        kind: Kind,
        [length, width]: [u32; 2],
        [x, y, z]: [i32; 3],
        quarters: u8,
        color: u32,
    ) -> &mut Self {
        let linear = (0..quarters).fold(Mat3::IDENTITY, |turn, _| {
            turn * Mat3::from_cols(Vec3::NEG_Z, Vec3::Y, Vec3::X)
        });
        let far_stud = linear * Vec3::new(length as f32 - 1.0, 0.0, width as f32 - 1.0);
        let translation = (Vec3::new(x as f32, y as f32, z as f32) - far_stud.min(Vec3::ZERO))
            * Vec3::new(STUD, PLATE, STUD);
        self.model.parts.push(Part {
            design: design_id(kind, length, width),
            materials: vec![color],
            bones: vec![Placement {
                linear,
                translation,
            }],
        });
        self
    }

    /// One course of a wall along X or Z, in running bond. `color` gives each stud's, or `None` for an opening.
    fn course(
        &mut self,
        along_x: bool,
        studs: Range<i32>,
        [across, y]: [i32; 2],
        color: impl Fn(i32) -> Option<u32>,
    ) {
        let mut at = studs.start;
        while at < studs.end {
            let bond = if at == studs.start && y / 3 % 2 == 1 {
                2
            } else {
                4
            };
            let length = (at..studs.end)
                .take(bond)
                .take_while(|&stud| color(stud) == color(at))
                .count() as u32;
            if let Some(color) = color(at) {
                let (size, place) = if along_x {
                    ([length, 1], [at, y, across])
                } else {
                    ([1, length], [across, y, at])
                };
                self.put(Brick, size, place, color);
            }
            at += length as i32;
        }
    }

    fn wheel(&mut self, [x, y, z]: [f32; 3]) {
        self.model.parts.push(Part {
            design: design_id(Wheel, 3, 1),
            materials: vec![BLACK],
            bones: vec![Placement::at(Vec3::new(x * STUD, y * PLATE, z * STUD))],
        });
    }
}

/// A house on a lawn, with glazed windows, a doorway and a furnished room.
pub fn house() -> Model {
    let mut house = Builder::default();
    for (x, z) in [(0, 0), (8, 0), (0, 8), (8, 8)] {
        house.put(Plate, [8, 8], [x, 0, z], GREEN);
    }
    for course in 0..6 {
        let y = 1 + 3 * course;
        let wall = |window: bool| {
            Some(if window && (2..4).contains(&course) {
                GLASS
            } else if course == 0 {
                GREY
            } else {
                WHITE
            })
        };
        house.course(true, 1..15, [2, y], |x| wall((6..10).contains(&x)));
        house.course(true, 1..15, [11, y], |x| {
            wall(matches!(x, 2..=4 | 11..=13)).filter(|_| course == 5 || !(6..10).contains(&x))
        });
        for x in [1, 14] {
            house.course(false, 3..11, [x, y], |z| wall((5..9).contains(&z)));
        }
    }
    for step in 0..5 {
        let (y, back, front) = (19 + 3 * step, 1 + step, 11 - step);
        for x in (0..16).step_by(2) {
            house
                .put_turned(Slope, [2, 2], [x, y, back], 1, RED)
                .put_turned(Slope, [2, 2], [x, y, front], 3, RED);
        }
        for x in [1, 14] {
            house.course(false, back + 2..front, [x, y], |_| Some(WHITE));
        }
    }
    house
        .put(Tile, [8, 2], [0, 34, 6], BLACK)
        .put(Tile, [3, 2], [8, 34, 6], BLACK)
        .put(Tile, [3, 2], [13, 34, 6], BLACK);
    house
        .put(Brick, [2, 2], [11, 34, 6], GREY)
        .put(Round, [1, 1], [11, 37, 6], BLACK);
    house
        .put(Tile, [4, 2], [6, 1, 12], TAN)
        .put(Tile, [4, 2], [6, 1, 14], TAN);
    house
        .put(Round, [2, 2], [11, 1, 5], BROWN)
        .put(Plate, [4, 4], [10, 4, 4], TAN)
        .put(Round, [1, 1], [11, 5, 5], GLOWING_YELLOW);
    house
        .put(Brick, [2, 4], [2, 1, 3], BLUE)
        .put(Tile, [2, 1], [2, 4, 3], WHITE);
    for (x, color) in [(2, YELLOW), (4, RED), (11, BLUE), (13, YELLOW)] {
        house
            .put(Round, [1, 1], [x, 1, 13], DARK_GREEN)
            .put(Plate, [1, 1], [x, 4, 13], color);
    }
    house.model
}

pub fn tree() -> Model {
    let (mut tree, mut random) = (Builder::default(), Random::new(7));
    tree.put(Plate, [8, 8], [-4, 0, -4], GREEN);
    for course in 0..4 {
        tree.put(Round, [2, 2], [-1, 1 + 3 * course, -1], BROWN);
    }
    for (layer, radius) in (0..).zip([3.3, 5.2, 6.0, 5.2, 3.3, 1.5]) {
        for (x, z) in (-3..3).flat_map(|x| (-3..3).map(move |z| (2 * x, 2 * z))) {
            if libm::hypotf((x + 1) as f32, (z + 1) as f32) <= radius {
                tree.put(
                    Brick,
                    [2, 2],
                    [x, 13 + 3 * layer, z],
                    [GREEN, DARK_GREEN, LIME, GREEN][random.bits() as usize % 4],
                );
            }
        }
    }
    for (x, y, z) in [(4, 16, 2), (-1, 16, 5), (5, 16, -2), (2, 1, 2)] {
        tree.put(Round, [1, 1], [x, y, z], RED);
    }
    tree.model
}

/// A pickup truck with a glazed cab and a load.
pub fn truck() -> Model {
    let mut truck = Builder::default();
    for z in [0, 2, 4] {
        truck
            .put(Plate, [8, 2], [0, 6, z], BLACK)
            .put(Plate, [6, 2], [8, 6, z], BLACK)
            .put(Brick, [4, 2], [8, 7, z], BLUE);
        truck
            .put_turned(Slope, [2, 2], [12, 7, z], 0, BLUE)
            .put(Tile, [2, 2], [10, 10, z], WHITE);
        truck
            .put_turned(Slope, [2, 2], [8, 10, z], 0, GLASS)
            .put(Plate, [4, 2], [5, 13, z], BLUE)
            .put(Tile, [4, 2], [5, 14, z], WHITE);
    }
    for z in [0, 5] {
        truck
            .put(Brick, [8, 1], [0, 7, z], BLUE)
            .put(Tile, [4, 1], [0, 10, z], WHITE)
            .put(Brick, [2, 1], [6, 10, z], GLASS);
        truck.put(Plate, [1, 1], [14, 6, z], GLOWING_YELLOW);
    }
    truck
        .put(Brick, [1, 4], [0, 7, 1], BLUE)
        .put(Brick, [1, 4], [5, 7, 1], BLUE)
        .put(Brick, [1, 6], [5, 10, 0], BLUE);
    truck
        .put(Brick, [8, 2], [0, 3, 2], GREY)
        .put(Brick, [6, 2], [8, 3, 2], GREY)
        .put(Brick, [1, 6], [14, 3, 0], CHROME);
    truck
        .put(Round, [2, 2], [1, 7, 1], RED)
        .put(Round, [2, 2], [1, 10, 1], RED)
        .put(Brick, [2, 2], [3, 7, 3], TAN)
        .put(Brick, [2, 2], [3, 10, 3], TAN);
    for place in [
        [2.5, 2.2, 0.0],
        [10.5, 2.2, 0.0],
        [2.5, 2.2, 5.0],
        [10.5, 2.2, 5.0],
    ] {
        truck.wheel(place);
    }
    truck.model
}

/// One column of each finish: polished gold, brushed steel, glow, clear glitter, opaque glitter and satin.
pub fn finishes() -> Model {
    let mut stand = Builder::default();
    stand.put(Plate, [8, 8], [0, 0, 0], GREY);
    for (index, color) in (0..).zip([310, 298, 9016, 114, 341, 362]) {
        let (x, z, courses) = (index % 3 * 3, index / 3 * 5 + 1, 3 - index / 3 * 2);
        for course in 0..courses {
            stand.put(Brick, [2, 2], [x, 1 + 3 * course, z], color);
        }
        stand.put(Round, [2, 2], [x, 1 + 3 * courses, z], color);
    }
    stand.model
}

/// Houses, trees and trucks in rows, of about that many parts: the same kind of work at any size.
pub fn town(parts: usize) -> Model {
    let (plots, mut town) = ([house(), tree(), truck()], Model::default());
    let row = (parts as f32 / 130.0).sqrt() as usize + 1;
    for (index, plot) in plots.iter().cycle().enumerate() {
        let shift =
            Placement::at(Vec3::new((index % row) as f32, 0.0, (index / row) as f32) * 24.0 * STUD);
        let moved = plot.parts.iter().map(|part| Part {
            bones: vec![shift.after(&part.bones[0])],
            ..part.clone()
        });
        town.parts.extend(moved.take(parts - town.parts.len()));
        if town.parts.len() == parts {
            break;
        }
    }
    town
}
