//! Encodes a square of 16 pixels as a DXT5 block: two ends and steps between them for the alpha,
//! and the same for the colour.
//!
//! The colour's ends start on the pixels' principal axis, and are refined by least squares.

use glam::{Mat3, UVec3, Vec3};
use image::Rgba;

pub const BLOCK_PIXELS: usize = 16;
pub const BLOCK_BYTES: usize = 16;

/// The greatest red, green and blue of an end, which has 5, 6 and 5 bits.
const MAX_END: Vec3 = Vec3::new(31.0, 63.0, 31.0);
/// Scales the channels so that distances between colours are about as the eye sees them.
const CHANNEL_SCALES: Vec3 = Vec3::new(0.6, 1.0, 0.4);
/// The code of each step from the first end to the second.
const COLOR_CODES: [u32; 4] = [0, 2, 3, 1];
const AXIS_ROUNDS: usize = 4;
const MAX_REFINEMENTS: usize = 4;
/// Pixels that are hardly visible still get about their colour, since filtering can bring it out.
const LEAST_WEIGHT: f32 = 0.1;
/// Below this, all pixels are at one step, and tell nothing of where the ends should be.
const LEAST_DETERMINANT: f32 = 1e-4;

pub fn encode_block(pixels: &[Rgba<u8>; BLOCK_PIXELS]) -> [u8; BLOCK_BYTES] {
    let alphas = pixels.map(|Rgba([.., alpha])| alpha);
    let mut block = [0; BLOCK_BYTES];
    if alphas == [0; BLOCK_PIXELS] {
        return block;
    }
    let (alpha_half, color_half) = block.split_at_mut(BLOCK_BYTES / 2);
    alpha_half.copy_from_slice(&encode_alpha(alphas).to_le_bytes());
    color_half.copy_from_slice(&encode_color(&pixels.map(Texel::of)).to_le_bytes());
    block
}

/// Either way, what is opaque or invisible stays so.
fn encode_alpha(alphas: [u8; BLOCK_PIXELS]) -> u64 {
    let lowest = alphas.into_iter().fold(u8::MAX, u8::min);
    let highest = alphas.into_iter().fold(u8::MIN, u8::max);
    if lowest == highest {
        return u64::from_le_bytes([lowest, highest, 0, 0, 0, 0, 0, 0]);
    }
    let partial = alphas
        .into_iter()
        .filter(|alpha| (1..u8::MAX).contains(alpha));
    let lowest_partial = partial.clone().min().unwrap_or(0);
    let highest_partial = partial.max().unwrap_or(0);
    let over_all = AlphaFit::new(alphas, highest, lowest);
    let over_partial = AlphaFit::new(alphas, lowest_partial, highest_partial);
    if over_partial.error < over_all.error {
        over_partial.bits
    } else {
        over_all.bits
    }
}

struct AlphaFit {
    bits: u64,
    error: u32,
}

impl AlphaFit {
    fn new(alphas: [u8; BLOCK_PIXELS], first: u8, second: u8) -> Self {
        let levels = alpha_levels(first, second);
        let mut codes = 0;
        let mut error = 0;
        for alpha in alphas.into_iter().rev() {
            let distance = |code: &usize| u32::from(levels[*code].abs_diff(alpha));
            let code = (0..levels.len()).min_by_key(distance).unwrap_or(0);
            codes = codes << 3 | code as u64;
            error += distance(&code).pow(2);
        }
        let bits = codes << 16 | u64::from(second) << 8 | u64::from(first);
        Self { bits, error }
    }
}

/// By code. With the greater end first there are seven steps between the ends. Otherwise there are
/// five, and codes for invisible and opaque.
fn alpha_levels(first: u8, second: u8) -> [u8; 8] {
    let mut levels = [first, second, 0, 0, 0, 0, 0, u8::MAX];
    let steps = if first > second { 7 } else { 5 };
    for step in 1..steps {
        let sum = usize::from(first) * (steps - step) + usize::from(second) * step;
        levels[1 + step] = (sum / steps) as u8;
    }
    levels
}

fn encode_color(texels: &[Texel; BLOCK_PIXELS]) -> u64 {
    let mean = mean_color(texels);
    let along_axis = ColorFit::new(texels, ends_on_principal_axis(texels, mean)).refined(texels);
    let around_mean = ColorFit::new(texels, ends_around(mean));
    if around_mean.error < along_axis.error {
        around_mean.bits()
    } else {
        along_axis.bits()
    }
}

#[derive(Clone, Copy)]
struct Texel {
    /// From 0 to [`CHANNEL_SCALES`].
    color: Vec3,
    /// How much its error counts. That of an invisible pixel does not, so it gets one of the
    /// visible colours, and filtering drags no black in.
    weight: f32,
}

impl Texel {
    fn of(Rgba([red, green, blue, alpha]): Rgba<u8>) -> Self {
        let color = Vec3::new(red.into(), green.into(), blue.into()) * (CHANNEL_SCALES / 255.0);
        let weight = match alpha {
            0 => 0.0,
            _ => (f32::from(alpha) / 255.0).max(LEAST_WEIGHT),
        };
        Self { color, weight }
    }
}

fn mean_color(texels: &[Texel]) -> Vec3 {
    let sum: Vec3 = texels.iter().map(|texel| texel.color * texel.weight).sum();
    let weight: f32 = texels.iter().map(|texel| texel.weight).sum();
    sum / weight
}

fn ends_on_principal_axis(texels: &[Texel], mean: Vec3) -> [End; 2] {
    let visible = texels.iter().filter(|texel| texel.weight > 0.0);
    let mut covariance = Mat3::ZERO;
    let mut axis = Vec3::ZERO;
    for texel in visible.clone() {
        let offset = texel.color - mean;
        let square = Mat3::from_cols(offset * offset.x, offset * offset.y, offset * offset.z);
        covariance += square * texel.weight;
        if offset.length_squared() > axis.length_squared() {
            axis = offset;
        }
    }
    for _ in 0..AXIS_ROUNDS {
        axis = (covariance * axis).normalize_or_zero();
    }
    let places = visible.map(|texel| axis.dot(texel.color - mean));
    let lowest = places.clone().fold(0.0, f32::min);
    let highest = places.fold(0.0, f32::max);
    [lowest, highest].map(|place| End::nearest(mean + axis * place))
}

/// Ends whose second step is nearer to the colour than any end is, for a block of one colour.
fn ends_around(color: Vec3) -> [End; 2] {
    let near = End::nearest(color);
    let far = End::nearest(near.color() + (color - near.color()) * 3.0);
    [near, far]
}

/// Red, green and blue, each up to [`MAX_END`].
#[derive(Clone, Copy, PartialEq)]
struct End(UVec3);

impl End {
    fn nearest(color: Vec3) -> Self {
        let levels = (color * (MAX_END / CHANNEL_SCALES)).clamp(Vec3::ZERO, MAX_END);
        Self((levels + 0.5).as_uvec3())
    }

    fn color(self) -> Vec3 {
        self.0.as_vec3() * (CHANNEL_SCALES / MAX_END)
    }

    fn bits(self) -> u32 {
        self.0.x << 11 | self.0.y << 5 | self.0.z
    }
}

struct ColorFit {
    /// The greater first. Some decoders take the other order for a block with three colours.
    ends: [End; 2],
    /// For each pixel, in thirds of the way from the first end to the second.
    steps: [u8; BLOCK_PIXELS],
    error: f32,
}

impl ColorFit {
    fn new(texels: &[Texel; BLOCK_PIXELS], mut ends: [End; 2]) -> Self {
        if ends[0].bits() < ends[1].bits() {
            ends.reverse();
        }
        let first = ends[0].color();
        let one_step = (ends[1].color() - first) / 3.0;
        let to_steps = one_step / one_step.length_squared().max(f32::MIN_POSITIVE);
        let mut steps = [0; BLOCK_PIXELS];
        let mut error = 0.0;
        for (texel, step) in texels.iter().zip(&mut steps) {
            let offset = texel.color - first;
            let place = offset.dot(to_steps);
            *step = u8::from(place > 0.5) + u8::from(place > 1.5) + u8::from(place > 2.5);
            error += texel.weight * offset.distance_squared(one_step * f32::from(*step));
        }
        Self { ends, steps, error }
    }

    fn refined(mut self, texels: &[Texel; BLOCK_PIXELS]) -> Self {
        for _ in 0..MAX_REFINEMENTS {
            let Some(ends) = self.best_ends(texels) else {
                break;
            };
            let next = Self::new(texels, ends);
            if next.error >= self.error {
                break;
            }
            self = next;
        }
        self
    }

    /// By linear regression of the colours on their steps.
    fn best_ends(&self, texels: &[Texel; BLOCK_PIXELS]) -> Option<[End; 2]> {
        let mut weight = 0.0;
        let mut step_sum = 0.0;
        let mut square_sum = 0.0;
        let mut color_sum = Vec3::ZERO;
        let mut product_sum = Vec3::ZERO;
        for (texel, &step) in texels.iter().zip(&self.steps) {
            let weighted_step = texel.weight * f32::from(step);
            weight += texel.weight;
            step_sum += weighted_step;
            square_sum += weighted_step * f32::from(step);
            color_sum += texel.color * texel.weight;
            product_sum += texel.color * weighted_step;
        }
        let determinant = weight * square_sum - step_sum * step_sum;
        if determinant < LEAST_DETERMINANT {
            return None;
        }
        let one_step = (product_sum * weight - color_sum * step_sum) / determinant;
        let first = (color_sum - one_step * step_sum) / weight;
        Some([first, first + one_step * 3.0].map(End::nearest))
    }

    fn bits(&self) -> u64 {
        let mut codes = 0;
        for &step in self.steps.iter().rev() {
            codes = codes << 2 | COLOR_CODES[usize::from(step)];
        }
        let [first, second] = self.ends.map(End::bits);
        u64::from(codes) << 32 | u64::from(second << 16 | first)
    }
}
