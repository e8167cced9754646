//! Holds what a method has made against the model as built. Each method meets the same sight lines.

use crate::far_level;
use crate::light::{self, LitPoint};
use crate::made::Made;
use crate::sight::{self, SightLine};
use crate::surface::Surface;
use crate::tracer::Tracer;

/// Of the sight lines, one in this many is a pixel of the far level's picture.
const LINES_PER_PIXEL: usize = 5;
/// And one in this many has its light measured.
const LINES_PER_LIT_POINT: usize = 200;

pub struct Judge {
    /// Never empty.
    outside: Vec<SightLine>,
    inside: Vec<SightLine>,
    lit_points: Vec<LitPoint>,
}

/// `None` is a figure that the model does not have.
pub struct Figures {
    /// Per million sight lines.
    pub holes_outside: Option<f64>,
    pub holes_inside: Option<f64>,
    pub light_error: Option<f64>,
    pub near_triangles: usize,
    pub far_triangles: usize,
    pub far_change: far_level::Change,
    pub download_bytes: usize,
    pub cpu_seconds: f64,
}

impl Judge {
    /// With that many sight lines from outside, and as many from inside. `None` if no line meets
    /// the model.
    pub fn new(built: &Surface, sight_lines: usize) -> Option<Self> {
        if built.triangles.is_empty() {
            return None;
        }
        let tracer = Tracer::new(built);
        let bounds = built.bounds();
        let outside = sight::from_outside(&tracer, bounds, sight_lines);
        if outside.is_empty() {
            return None;
        }
        let inside = sight::from_inside(&tracer, bounds, &outside, sight_lines);
        let point_count = sight_lines.div_ceil(LINES_PER_LIT_POINT);
        let mut lit_points = light::lit_points(&tracer, &outside, point_count);
        lit_points.extend(light::lit_points(&tracer, &inside, point_count));
        Some(Self {
            outside,
            inside,
            lit_points,
        })
    }

    pub fn figures(&self, made: &Made) -> Figures {
        let near = Tracer::new(&made.near);
        let pixels = &self.outside[..self.outside.len().div_ceil(LINES_PER_PIXEL)];
        Figures {
            holes_outside: sight::holes_per_million(&self.outside, &near),
            holes_inside: sight::holes_per_million(&self.inside, &near),
            light_error: light::light_error(&self.lit_points, &near, &Tracer::new(&made.unlit)),
            near_triangles: made.near.triangles.len(),
            far_triangles: made.far.triangles.len(),
            far_change: far_level::change(pixels, &near, &Tracer::new(&made.far)),
            download_bytes: made.download_bytes,
            cpu_seconds: made.cpu_time.as_secs_f64(),
        }
    }
}
