//! Scan conversion. Triangles that share an edge cover each sample along it exactly once.

use glam::Vec3;

/// Twice the area on screen; negative for a triangle that faces the viewer, since Y points down.
#[inline]
pub fn signed_area([a, b, c]: [Vec3; 3]) -> f32 {
    (b.x - a.x) * (c.y - a.y) - (b.y - a.y) * (c.x - a.x)
}

/// Calls `cover` with the index and the blended Z of each sample of a square grid that the triangle covers.
#[inline]
pub fn fill(corners: [Vec3; 3], side: usize, mut cover: impl FnMut(usize, f32)) {
    let first_from = |coordinate: f32| ((coordinate + 0.5) as i32).clamp(0, side as i32) as usize;
    let [mut top, mut middle, mut bottom] = corners;
    let rows = first_from(top.y.min(middle.y).min(bottom.y))
        ..first_from(top.y.max(middle.y).max(bottom.y));
    if rows.is_empty()
        || first_from(top.x.min(middle.x).min(bottom.x))
            == first_from(top.x.max(middle.x).max(bottom.x))
    {
        return;
    }
    let order = |a: Vec3, b: Vec3| if a.y > b.y { (b, a) } else { (a, b) };
    (top, middle) = order(top, middle);
    (middle, bottom) = order(middle, bottom);
    (top, middle) = order(top, middle);
    let plane = (middle - top).cross(bottom - top);
    if plane.z == 0.0 {
        return;
    }
    let (z_by_x, z_by_y) = (-plane.x / plane.z, -plane.y / plane.z);
    let slope = |from: Vec3, to: Vec3| (to.x - from.x) / (to.y - from.y);
    let (long, upper, lower, middle_row) = (
        slope(top, bottom),
        slope(top, middle),
        slope(middle, bottom),
        first_from(middle.y),
    );
    for row in rows {
        let y = row as f32 + 0.5;
        let one = top.x + (y - top.y) * long;
        let other = if row < middle_row {
            top.x + (y - top.y) * upper
        } else {
            middle.x + (y - middle.y) * lower
        };
        let z_at_zero = top.z + (y - top.y) * z_by_y + (0.5 - top.x) * z_by_x;
        for column in first_from(one.min(other))..first_from(one.max(other)) {
            cover(row * side + column, z_at_zero + column as f32 * z_by_x);
        }
    }
}
