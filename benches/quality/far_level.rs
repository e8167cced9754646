//! How much the picture changes when the client switches from the near level to the far one.

use crate::picture::{FAR_DISTANCE, pixel_color};
use crate::sight::SightLine;
use crate::tracer::Tracer;

/// A pixel is wrong if a channel changes by more than this share of its range.
const WRONG_DIFFERENCE: f32 = 0.15;

pub struct Change {
    /// The root mean square over all channels, in steps of a byte.
    pub error: f64,
    pub wrong_percent: f64,
}

/// Over one pixel around each of the lines, of which there must be some.
pub fn change(pixels: &[SightLine], near: &Tracer, far: &Tracer) -> Change {
    let mut sum_of_squares = 0.0;
    let mut wrong_pixels = 0.0;
    for pixel in pixels {
        let before = pixel_color(near, pixel.line, FAR_DISTANCE);
        let after = pixel_color(far, pixel.line, FAR_DISTANCE);
        let difference = (after - before).abs();
        sum_of_squares += f64::from(difference.length_squared()) / 3.0;
        if difference.max_element() > WRONG_DIFFERENCE {
            wrong_pixels += 1.0;
        }
    }
    let count = pixels.len() as f64;
    Change {
        error: 255.0 * (sum_of_squares / count).sqrt(),
        wrong_percent: 100.0 * wrong_pixels / count,
    }
}
