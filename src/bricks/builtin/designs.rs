//! Bricks, plates, tiles, slopes and rounds with studs and tubes. As in the game's designs, the origin is at the
//! bottom, under the centre of the first stud.

use glam::{Mat3, Vec3};

use super::solids::{lathe, polygon, prism};
use crate::formats::geometry::Surface;
use crate::geometry::Placement;

pub const STUD: f32 = 0.8;
pub const PLATE: f32 = 0.32;
const WALL: f32 = 0.12;
const STUD_RADIUS: f32 = 0.24;
const STUD_HEIGHT: f32 = 0.17;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Brick,
    Plate,
    Tile,
    /// Two studs long, falling towards +X.
    Slope,
    Round,
    /// Lies along Z, with its axle at the origin.
    Wheel,
}

impl Kind {
    pub fn height_in_plates(self) -> i32 {
        if matches!(self, Self::Plate | Self::Tile) {
            1
        } else {
            3
        }
    }
}

/// For a design of that many studs along X and along Z.
pub fn design_id(kind: Kind, length: u32, width: u32) -> u32 {
    9_000_000 + 10_000 * kind as u32 + 100 * length + width
}

pub struct BuiltinDesign(Kind, u32, u32);

pub fn all() -> Vec<BuiltinDesign> {
    let small = [1, 2, 3, 4, 6, 8]
        .into_iter()
        .flat_map(|length| (1..=length.min(2)).map(move |width| (length, width)));
    let boxes = small.flat_map(|(length, width)| {
        [Kind::Brick, Kind::Plate, Kind::Tile].map(|kind| (kind, length, width))
    });
    let others = [
        (Kind::Plate, 4, 4),
        (Kind::Plate, 8, 8),
        (Kind::Slope, 2, 1),
        (Kind::Slope, 2, 2),
        (Kind::Round, 1, 1),
        (Kind::Round, 2, 2),
        (Kind::Wheel, 3, 1),
    ];
    boxes
        .chain(others)
        .map(|(kind, length, width)| BuiltinDesign(kind, length, width))
        .collect()
}

impl BuiltinDesign {
    pub fn id(&self) -> u32 {
        design_id(self.0, self.1, self.2)
    }

    fn size(&self) -> Vec3 {
        let height = if self.0 == Kind::Wheel {
            self.1 as f32 * STUD
        } else {
            self.0.height_in_plates() as f32 * PLATE
        };
        Vec3::new(self.1 as f32 * STUD, height, self.2 as f32 * STUD)
    }

    fn centre(&self) -> Vec3 {
        if self.0 == Kind::Wheel {
            Vec3::ZERO
        } else {
            (self.size() - Vec3::new(STUD, 0.0, STUD)) / 2.0
        }
    }

    /// Round parts get that many sides.
    pub fn surface(&self, sides: u32) -> Surface {
        let (Self(kind, length, width), size, mut surface) =
            (self, self.size(), Surface::default());
        let radius = size.x / 2.0;
        match kind {
            Kind::Wheel => {
                let side = [
                    [0.0, 0.3],
                    [0.25, 0.3],
                    [0.3, 0.15],
                    [0.65, 0.15],
                    [0.75, 0.4],
                    [radius - 0.15, 0.4],
                    [radius, 0.25],
                ];
                let profile: Vec<_> = side
                    .iter()
                    .map(|[radius, y]| [*radius, -y])
                    .chain(side.into_iter().rev())
                    .collect();
                lathe(
                    &mut surface,
                    &profile,
                    2 * sides,
                    Placement {
                        linear: Mat3::from_cols(Vec3::X, Vec3::Z, Vec3::NEG_Y),
                        translation: Vec3::ZERO,
                    },
                );
                return surface;
            }
            Kind::Round => {
                let (inner, foot) = (radius - 0.16, radius - 0.07);
                let profile = [
                    [0.0, size.y - WALL],
                    [inner, size.y - WALL],
                    [inner, 0.0],
                    [foot, 0.0],
                    [foot, 0.18],
                    [radius, 0.18],
                    [radius, size.y],
                    [0.0, size.y],
                ];
                lathe(
                    &mut surface,
                    &profile,
                    sides * length,
                    Placement::at(self.centre().with_y(0.0)),
                );
            }
            _ => self.shell(&mut surface),
        }
        let at = |x: f32, y: f32, z: f32| Placement::at(Vec3::new(x * STUD, y, z * STUD));
        for (x, z) in (0..*length).flat_map(|x| (0..*width).map(move |z| (x as f32, z as f32))) {
            if *kind != Kind::Tile && (*kind != Kind::Slope || x == 0.0) {
                lathe(
                    &mut surface,
                    &[
                        [STUD_RADIUS, 0.0],
                        [STUD_RADIUS, STUD_HEIGHT],
                        [0.0, STUD_HEIGHT],
                    ],
                    sides,
                    at(x, size.y, z),
                );
            }
            if x > 0.0 && z > 0.0 && matches!(kind, Kind::Brick | Kind::Plate | Kind::Tile) {
                let top = size.y - WALL;
                lathe(
                    &mut surface,
                    &[
                        [STUD_RADIUS, top],
                        [STUD_RADIUS, 0.0],
                        [0.32, 0.0],
                        [0.32, top],
                    ],
                    sides,
                    at(x - 0.5, 0.0, z - 0.5),
                );
            }
        }
        surface
    }

    /// The outside, the hollow within, and the rim between them.
    fn shell(&self, surface: &mut Surface) {
        let size = self.size();
        let rims = [0.0, WALL].map(|inset| {
            let (low, right, back, top) = (
                inset - STUD / 2.0,
                size.x - STUD / 2.0 - inset,
                size.z - STUD / 2.0 - inset,
                size.y - inset,
            );
            let front: &[[f32; 2]] = if self.0 == Kind::Slope {
                &[[right, 0.16], [STUD / 2.0 - inset / 2.0, top]]
            } else {
                &[[right, top]]
            };
            let outline = [&[[low, 0.0], [right, 0.0]], front, &[[low, top]]].concat();
            prism(
                surface,
                &outline,
                if inset == 0.0 {
                    [low, back]
                } else {
                    [back, low]
                },
                true,
            );
            [[low, low], [right, low], [right, back], [low, back]]
                .map(|[x, z]| Vec3::new(x, 0.0, z))
        });
        for (side, next) in [(0, 1), (1, 2), (2, 3), (3, 0)] {
            polygon(
                surface,
                &[rims[0][side], rims[0][next], rims[1][next], rims[1][side]],
            );
        }
    }

    pub fn primitive_xml(&self) -> String {
        let ([sx, sy, sz], [tx, ty, tz]) = (
            (self.size() / 2.0 - 0.01).to_array(),
            self.centre().to_array(),
        );
        format!(
            "<LEGOPrimitive>\n<Annotations><Annotation aliases=\"{}\"/></Annotations>\n<Collision>\
             <Box sX=\"{sx}\" sY=\"{sy}\" sZ=\"{sz}\" angle=\"0\" ax=\"0\" ay=\"1\" az=\"0\" tx=\"{tx}\" ty=\"{ty}\" tz=\"{tz}\"/>\
             </Collision>\n</LEGOPrimitive>\n",
            self.id()
        )
    }
}
