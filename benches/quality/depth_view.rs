//! Which triangles a parallel view shows, by a depth buffer.

use glam::{Mat3, Vec3};

use crate::surface::Surface;

/// In pixels.
const SIDE: usize = 1024;
/// The view's width over that of a sphere around the surface.
const MARGIN: f32 = 1.02;
/// A triangle of up to this many pixels can fall between them.
const SMALL_AREA: f32 = 2.0;

#[derive(Clone, Copy)]
struct Pixel {
    triangle: Option<u32>,
    /// Towards the viewer, in pixels.
    height: f32,
}

const EMPTY: Pixel = Pixel {
    triangle: None,
    height: f32::NEG_INFINITY,
};

/// Sets `is_seen` for each triangle that wins a pixel, and for each small one whose centre is at
/// most a pixel's width behind what is drawn there.
pub fn mark_seen(surface: &Surface, towards_viewer: Vec3, is_seen: &mut [bool]) {
    let places = places_in_view(surface, towards_viewer);
    let mut pixels = vec![EMPTY; SIDE * SIDE];
    let mut small_triangles = Vec::new();
    for (triangle, vertices) in surface.triangles.iter().enumerate() {
        let [a, b, c] = vertices.map(|vertex| places[vertex]);
        let area = (b - a).cross(c - a).z / 2.0;
        if area <= 0.0 {
            continue;
        }
        draw(&mut pixels, triangle, [a, b, c]);
        if area <= SMALL_AREA {
            small_triangles.push((triangle, (a + b + c) / 3.0));
        }
    }
    for triangle in pixels.iter().filter_map(|pixel| pixel.triangle) {
        is_seen[triangle as usize] = true;
    }
    for (triangle, centre) in small_triangles {
        let drawn = pixels[nearest_pixel(centre.y) * SIDE + nearest_pixel(centre.x)];
        if centre.z + 1.0 >= drawn.height {
            is_seen[triangle] = true;
        }
    }
}

/// Of each vertex, in pixels. A pixel's centre is at whole X and Y.
fn places_in_view(surface: &Surface, towards_viewer: Vec3) -> Vec<Vec3> {
    let bounds = surface.bounds();
    let scale = SIDE as f32 / (MARGIN * bounds.size().length());
    let right = Vec3::Y.cross(towards_viewer).normalize_or(Vec3::X);
    let up = towards_viewer.cross(right);
    let to_view = Mat3::from_cols(right, up, towards_viewer).transpose() * scale;
    let middle = (SIDE - 1) as f32 / 2.0;
    let vertices = surface.vertices.iter();
    vertices
        .map(|vertex| to_view * (vertex.position - bounds.centre()) + middle)
        .collect()
}

/// The corners are counter-clockwise.
fn draw(pixels: &mut [Pixel], triangle: usize, [a, b, c]: [Vec3; 3]) {
    let min = a.min(b).min(c);
    let max = a.max(b).max(c);
    let heights = Vec3::new(a.z, b.z, c.z);
    for row in nearest_pixel(min.y)..=nearest_pixel(max.y) {
        for column in nearest_pixel(min.x)..=nearest_pixel(max.x) {
            let centre = Vec3::new(column as f32, row as f32, 0.0);
            let area_with = |from: Vec3, to: Vec3| (from - centre).cross(to - centre).z;
            let weights = Vec3::new(area_with(b, c), area_with(c, a), area_with(a, b));
            if weights.min_element() < 0.0 {
                continue;
            }
            let height = weights.dot(heights) / weights.element_sum();
            let pixel = &mut pixels[row * SIDE + column];
            if height > pixel.height {
                pixel.triangle = Some(triangle as u32);
                pixel.height = height;
            }
        }
    }
}

fn nearest_pixel(coordinate: f32) -> usize {
    ((coordinate + 0.5) as usize).min(SIDE - 1)
}
