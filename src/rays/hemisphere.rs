//! Evenly spread points on a triangle, and cosine-weighted directions above it.

use std::f32::consts::TAU;
use std::sync::LazyLock;

use glam::{Mat3, Vec2, Vec3};

use crate::geometry::rotation;

/// Prime, so that directions and points never fall into step.
const SEQUENCE_LENGTH: usize = 2039;
/// Rays from one point in the light bake.
pub const FAN: usize = 8;
const FAN_COUNT: usize = 251;

/// Steps of Roberts's R4 sequence as 32-bit fractions: two for the point and two for the direction.
const STEPS: [u32; 4] = [0xDB4F_0B91, 0xBBE0_5633, 0xA0F2_EC75, 0x89E1_8285];
/// Steps of his R2 sequence, which is more even where two numbers are all there is.
const PAIR_STEPS: [u32; 2] = [0xC13F_A9A9, 0x91E1_0DA5];

fn fraction(index: u32, step: u32) -> f32 {
    ((index.wrapping_mul(step) >> 8) as f32 + 0.5) / (1 << 24) as f32
}

fn above_disc(area: f32, turn: f32) -> Vec3 {
    (rotation::unit_vector(turn * TAU) * area.sqrt()).extend((1.0 - area).max(0.0).sqrt())
}

/// Directions about +Z. Any run of them is evenly spread.
pub static DIRECTIONS: LazyLock<[Vec3; SEQUENCE_LENGTH]> = LazyLock::new(|| {
    std::array::from_fn(|index| {
        above_disc(
            fraction(index as u32, STEPS[2]),
            fraction(index as u32, STEPS[3]),
        )
    })
});

/// Sets of directions about +Z, each a lattice over the hemisphere and each shifted against the one before.
pub static FANS: LazyLock<[[Vec3; FAN]; FAN_COUNT]> = LazyLock::new(|| {
    std::array::from_fn(|fan| {
        let [rise, turn] = [STEPS[2], STEPS[3]].map(|step| fraction(fan as u32, step));
        std::array::from_fn(|ray| {
            above_disc(
                (ray as f32 + rise) / FAN as f32,
                turn + (3 * ray) as f32 / FAN as f32,
            )
        })
    })
});

/// The weights of a triangle's second and third corner. Any run of indices is evenly spread.
#[inline]
pub fn triangle_point(index: u32) -> Vec2 {
    let point = Vec2::from_array(PAIR_STEPS.map(|step| fraction(index, step)));
    if point.x + point.y > 1.0 {
        1.0 - point
    } else {
        point
    }
}

/// Eight rays from one facet, each number in a row of its own for the vector units.
pub struct Bundle {
    /// The weights of the second and third corner.
    pub points: [[f32; FAN]; 2],
    pub offsets: [[f32; FAN]; 3],
    pub directions: [[f32; FAN]; 3],
}

impl Bundle {
    pub fn ray(&self, lane: usize) -> (Vec2, Vec3, Vec3) {
        let vector =
            |rows: &[[f32; FAN]; 3]| Vec3::new(rows[0][lane], rows[1][lane], rows[2][lane]);
        (
            Vec2::new(self.points[0][lane], self.points[1][lane]),
            vector(&self.offsets),
            vector(&self.directions),
        )
    }
}

/// Runs of the two sequences, in rows. The counts are prime, so that each run of points meets each of directions.
static POINT_RUNS: LazyLock<[[[f32; FAN]; 2]; 257]> = LazyLock::new(|| {
    std::array::from_fn(|run| {
        [0, 1]
            .map(|axis| std::array::from_fn(|lane| triangle_point((run * FAN + lane) as u32)[axis]))
    })
});
static DIRECTION_RUNS: LazyLock<[[[f32; FAN]; 3]; FAN_COUNT]> = LazyLock::new(|| {
    std::array::from_fn(|run| {
        [0, 1, 2].map(|axis| std::array::from_fn(|lane| DIRECTIONS[run * FAN + lane][axis]))
    })
});

/// A triangle as a place that rays leave from.
pub struct Facet {
    corner: Vec3,
    edges: [Vec3; 2],
    /// Takes +Z to the normal.
    pub frame: Mat3,
    pub area: f32,
}

impl Facet {
    /// Rays start this far off the surface: clear of rounding, and inside any brick that lies flat against it.
    const LIFT: f32 = 0.002;

    #[inline]
    pub fn new([a, b, c]: [Vec3; 3], mirrored: bool) -> Self {
        let edges = [b - a, c - a];
        let (normal, length) = edges[0].cross(edges[1]).normalize_and_length();
        let normal = if mirrored { -normal } else { normal };
        let (tangent, bitangent) = normal.any_orthonormal_pair();
        Self {
            corner: a + normal * Self::LIFT,
            edges,
            frame: Mat3::from_cols(tangent, bitangent, normal),
            area: length / 2.0,
        }
    }

    #[inline]
    pub fn point(&self, weights: Vec2) -> Vec3 {
        self.corner + self.edges[0] * weights.x + self.edges[1] * weights.y
    }

    /// The points of the bundle with that number.
    #[inline]
    pub fn points(number: u32) -> [[f32; FAN]; 2] {
        POINT_RUNS[number as usize % POINT_RUNS.len()]
    }

    /// Rays from `points`. Their directions are those of the bundle with that number, times `spread`, plus `lean`.
    #[inline]
    pub fn bundle(&self, number: u32, points: [[f32; FAN]; 2], spread: f32, lean: Vec3) -> Bundle {
        let ([u, v], [x, y, z]) = (&points, &DIRECTION_RUNS[number as usize % FAN_COUNT]);
        let (frame, mut bundle) = (
            self.frame * spread,
            Bundle {
                points,
                offsets: [[0.0; FAN]; 3],
                directions: [[0.0; FAN]; 3],
            },
        );
        for axis in 0..3 {
            for lane in 0..FAN {
                bundle.offsets[axis][lane] = self.corner[axis]
                    + self.edges[0][axis] * u[lane]
                    + self.edges[1][axis] * v[lane];
                bundle.directions[axis][lane] = lean[axis]
                    + frame.x_axis[axis] * x[lane]
                    + frame.y_axis[axis] * y[lane]
                    + frame.z_axis[axis] * z[lane];
            }
        }
        bundle
    }

    /// Of the side opposite each corner.
    pub fn side_lengths(&self) -> Vec3 {
        Vec3::new(
            self.edges[0].distance(self.edges[1]),
            self.edges[1].length(),
            self.edges[0].length(),
        )
    }

    /// The weights of a point of the triangle near `point`; exactly the nearest only where that lies inside.
    #[inline]
    pub fn nearest(&self, point: Vec3) -> Vec2 {
        let (from_corner, normal) = (point - self.corner, self.frame.z_axis);
        let scaled = Vec2::new(
            from_corner.cross(self.edges[1]).dot(normal),
            self.edges[0].cross(from_corner).dot(normal),
        );
        let weights = (scaled / self.edges[0].cross(self.edges[1]).dot(normal))
            .max(Vec2::ZERO)
            .min(Vec2::splat(1e6));
        weights / weights.element_sum().max(1.0)
    }
}
