//! A mesh about as the game draws it: its vertex colours under a sun, before the sky.

use glam::Vec3;
use image::imageops::{self, FilterType};
use image::{Rgb, RgbImage};
use ugc_core::geometry::Bounds;

use crate::surface::Surface;
use crate::tracer::{Line, Tracer};

/// In model units: where the default far level starts.
pub const FAR_DISTANCE: f32 = 100.0;
/// A pixel's width over its distance, on a screen of 1,080 lines that spans 60 degrees.
const PIXEL_ANGLE: f32 = 0.001_069;
/// Each way from a pixel's centre, in its widths.
const SAMPLE_OFFSETS: [f32; 3] = [-1.0 / 3.0, 0.0, 1.0 / 3.0];

const SKY: Vec3 = Vec3::new(0.53, 0.72, 0.92);
const TOWARDS_SUN: Vec3 = Vec3::new(0.36, 0.8, 0.48);
/// The share of full light that comes from the sun. The rest is everywhere.
const SUNLIGHT: f32 = 0.4;

/// From the front, the right and above.
const TOWARDS_VIEWER: Vec3 = Vec3::new(0.64, 0.48, 0.6);
/// One for each row of [`side_by_side`].
const DISTANCES: [f32; 2] = [FAR_DISTANCE, FAR_DISTANCE / 4.0];
/// In pixels.
pub const TILE_SIDE: u32 = 600;

/// In sRGB from 0 to 1: that of a parallel view whose pixels are as large as at `distance`.
pub fn pixel_color(mesh: &Tracer, centre: Line, distance: f32) -> Vec3 {
    let (right, up) = right_and_up(centre.direction);
    let mut sum = Vec3::ZERO;
    for x in SAMPLE_OFFSETS {
        for y in SAMPLE_OFFSETS {
            let origin = centre.origin + (right * x + up * y) * PIXEL_ANGLE * distance;
            sum += color_along(mesh, Line { origin, ..centre });
        }
    }
    sum / SAMPLE_OFFSETS.len().pow(2) as f32
}

fn color_along(mesh: &Tracer, line: Line) -> Vec3 {
    let Some(hit) = mesh.look(line) else {
        return SKY;
    };
    let sunward = hit.vertex.normal.dot(TOWARDS_SUN).max(0.0);
    hit.vertex.color * (1.0 - SUNLIGHT + SUNLIGHT * sunward)
}

/// The near level on the left and the far one on the right, with a row for each of [`DISTANCES`].
pub fn side_by_side(near: &Surface, far: &Surface) -> RgbImage {
    let bounds = near.bounds();
    let mut picture = RgbImage::new(2 * TILE_SIDE, DISTANCES.len() as u32 * TILE_SIDE);
    let tile_starts = (0..).step_by(TILE_SIDE as usize);
    for (left, level) in tile_starts.clone().zip([near, far]) {
        let mesh = Tracer::new(level);
        for (top, distance) in tile_starts.clone().zip(DISTANCES) {
            imageops::replace(&mut picture, &tile(&mesh, bounds, distance), left, top);
        }
    }
    picture
}

/// A small model's pixels are enlarged to fill the tile. Of a large one it shows the middle.
fn tile(mesh: &Tracer, bounds: Bounds, distance: f32) -> RgbImage {
    let pixel_width = PIXEL_ANGLE * distance;
    let diameter = bounds.size().length();
    let side = ((diameter / pixel_width) as u32).clamp(1, TILE_SIDE);
    let direction = -TOWARDS_VIEWER;
    let (right, up) = right_and_up(direction);
    let eye = bounds.centre() - direction * diameter;
    let offset_of = |pixel: u32| (pixel as f32 + 0.5 - side as f32 / 2.0) * pixel_width;
    let seen = RgbImage::from_fn(side, side, |x, y| {
        let origin = eye + right * offset_of(x) - up * offset_of(y);
        let color = pixel_color(mesh, Line { origin, direction }, distance);
        Rgb((color * 255.0).round().as_u8vec3().to_array())
    });
    imageops::resize(&seen, TILE_SIDE, TILE_SIDE, FilterType::Nearest)
}

fn right_and_up(forward: Vec3) -> (Vec3, Vec3) {
    let right = forward.cross(Vec3::Y).normalize_or(Vec3::X);
    (right, right.cross(forward))
}
