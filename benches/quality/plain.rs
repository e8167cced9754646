//! The plain method, which is that of DLU's own server: at each level, keep what 42 views show, and
//! light each vertex with 64 rays.

use std::error::Error;
use std::f32::consts::GOLDEN_RATIO;
use std::io::Write;

use cpu_time::ThreadTime;
use flate2::Compression;
use flate2::write::GzEncoder;
use glam::Vec3;
use ugc_core::color::{to_linear, to_srgb};
use ugc_core::formats::nif;

use crate::as_built::AsBuilt;
use crate::depth_view;
use crate::light::Sky;
use crate::made::Made;
use crate::surface::Surface;
use crate::tracer::Tracer;

const RAYS_PER_VERTEX: usize = 64;
/// Of an icosahedron whose corners are (0, ±1, ±φ) and their cyclic shifts.
const EDGE_LENGTH: f32 = 2.0;

/// From the client's bricks at the nearest and the farthest level.
pub fn make(near: &AsBuilt, far: &AsBuilt) -> Result<Made, Box<dyn Error>> {
    let start = ThreadTime::now();
    let unlit = seen_part(&near.opaque);
    let lit_near = lit(&unlit);
    let lit_far = lit(&seen_part(&far.opaque));
    let download = gzipped_nif([&lit_near, &lit_far], [&near.glass, &far.glass])?;
    Ok(Made {
        near: lit_near,
        unlit,
        far: lit_far,
        download_bytes: download.len(),
        cpu_time: start.elapsed(),
    })
}

pub fn seen_part(surface: &Surface) -> Surface {
    let mut is_seen = vec![false; surface.triangles.len()];
    for direction in view_directions() {
        depth_view::mark_seen(surface, direction, &mut is_seen);
    }
    surface.part((0..is_seen.len()).filter(|&triangle| is_seen[triangle]))
}

/// To an icosahedron's 12 corners, and to the middles of its 30 edges.
pub fn view_directions() -> Vec<Vec3> {
    let mut corners = Vec::new();
    for short in [1.0, -1.0] {
        for long in [GOLDEN_RATIO, -GOLDEN_RATIO] {
            corners.push(Vec3::new(0.0, short, long));
            corners.push(Vec3::new(long, 0.0, short));
            corners.push(Vec3::new(short, long, 0.0));
        }
    }
    let mut directions: Vec<Vec3> = corners.iter().map(|corner| corner.normalize()).collect();
    for (index, &corner) in corners.iter().enumerate() {
        for &other in &corners[index + 1..] {
            if (corner.distance(other) - EDGE_LENGTH).abs() < 0.01 {
                directions.push(corner.midpoint(other).normalize());
            }
        }
    }
    directions
}

fn lit(unlit: &Surface) -> Surface {
    let tracer = Tracer::new(unlit);
    let mut sky = Sky::new(RAYS_PER_VERTEX);
    let mut lit = unlit.clone();
    for vertex in &mut lit.vertices {
        let light = sky.light_at(&tracer, vertex.position, vertex.normal);
        vertex.color = (vertex.color.map(to_linear) * light).map(to_srgb);
    }
    lit
}

/// It has the shapes of both levels, which is all that counts for its size.
fn gzipped_nif(opaque: [&Surface; 2], glass: [&Surface; 2]) -> Result<Vec<u8>, Box<dyn Error>> {
    let opaque = opaque.map(Surface::to_shapes).concat();
    let glass = glass.map(Surface::to_shapes).concat();
    let opaque = opaque.iter().map(|shape| (shape, false));
    let glass = glass.iter().map(|shape| (shape, true));
    let mut encoder = GzEncoder::new(Vec::new(), Compression::default());
    encoder.write_all(&nif::write_assembly(opaque.chain(glass)))?;
    Ok(encoder.finish()?)
}
