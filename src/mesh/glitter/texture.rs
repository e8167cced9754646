//! The two textures of glitter. Both are white discs, with the pattern in alpha, and both tile.

use std::f32::consts::PI;

use glam::Vec2;
use image::{Rgba, RgbaImage};

use super::tile_side;
use crate::geometry::Finish;
use crate::random::Random;
use crate::settings::FinishSettings;

/// A texture is made large enough that a disc is this many texels wide, within the sides below.
const TEXELS_ACROSS_DISC: f32 = 3.0;
const MIN_SIDE: u32 = 128;
const MAX_FLECK_TEXTURE_SIDE: u32 = 512;
const MAX_SPARKLE_TEXTURE_SIDE: u32 = 1024;
/// Shares of `glitter_fleck_opacity`: what every fleck has, and what chance adds at most.
const FLECK_BASE_OPACITY: f32 = 0.3;
const FLECK_CHANCE_OPACITY: f32 = 0.7;
/// Shares of `glitter_fleck_size`.
const SMALLEST_FLECK: f32 = 0.7;
const LARGEST_FLECK: f32 = 1.3;
const SPARKLE_ALPHA: f32 = 230.0 / 255.0;
/// Averaged at once, sparkles would fall under the alpha test's threshold a few steps away, so this
/// many of their mipmaps keep the peaks.
const SPARKLE_PEAK_MIPMAPS: usize = 2;
/// A texel and its mipmaps take under 6 bytes, and are held up to eight times over.
const BYTES_PER_TEXEL: usize = 48;

/// Every mipmap of the finish's texture, largest first, if it has one.
pub fn texture(finish: Finish, settings: &FinishSettings) -> Option<Vec<RgbaImage>> {
    match finish {
        Finish::Glitter => Some(mipmaps(flecks(settings), 0)),
        Finish::Sparkle => Some(mipmaps(sparkles(settings), SPARKLE_PEAK_MIPMAPS)),
        _ => None,
    }
}

/// The most that both textures take, with their copies in the files that a job writes.
pub fn memory_bytes(settings: &FinishSettings) -> usize {
    let flecks = side_for(fleck_width(settings), MAX_FLECK_TEXTURE_SIDE);
    let sparkles = side_for(sparkle_width(settings), MAX_SPARKLE_TEXTURE_SIDE);
    BYTES_PER_TEXEL * (flecks * flecks + sparkles * sparkles) as usize
}

/// As a share of the texture's side.
fn fleck_width(settings: &FinishSettings) -> f32 {
    settings.glitter_fleck_size / tile_side(Finish::Glitter, settings)
}

fn sparkle_width(settings: &FinishSettings) -> f32 {
    settings.glitter_sparkle_size / tile_side(Finish::Sparkle, settings)
}

fn side_for(disc_width: f32, max_side: u32) -> u32 {
    let wanted_side = (TEXELS_ACROSS_DISC / disc_width).ceil() as u32;
    wanted_side.next_power_of_two().clamp(MIN_SIDE, max_side)
}

fn flecks(settings: &FinishSettings) -> RgbaImage {
    let mut canvas = Canvas::new(fleck_width(settings), MAX_FLECK_TEXTURE_SIDE);
    let mut random = Random::new(Finish::Glitter as u64);
    for _ in 0..settings.glitter_density {
        // Squared, so that most flecks are faint and a few stand out.
        let chance = random.unit();
        let opacity = FLECK_BASE_OPACITY + FLECK_CHANCE_OPACITY * (chance * chance);
        let alpha = opacity * settings.glitter_fleck_opacity / 100.0;
        let radius = canvas.disc_radius * random.between(SMALLEST_FLECK, LARGEST_FLECK);
        canvas.scatter_disc(radius, alpha, &mut random);
    }
    canvas.picture
}

fn sparkles(settings: &FinishSettings) -> RgbaImage {
    let mut canvas = Canvas::new(sparkle_width(settings), MAX_SPARKLE_TEXTURE_SIDE);
    let mut random = Random::new(Finish::Sparkle as u64);
    // Discs overlap by chance, so covering a share takes a little more than that share's worth.
    let share_to_draw = -libm::logf(1.0 - settings.glitter_sparkle_amount / 100.0);
    let texels = canvas.picture.width() * canvas.picture.height();
    let radius = canvas.disc_radius;
    let discs = share_to_draw * texels as f32 / (PI * radius * radius);
    for _ in 0..discs.round() as u32 {
        canvas.scatter_disc(radius, SPARKLE_ALPHA, &mut random);
    }
    canvas.picture
}

struct Canvas {
    /// Square, with a side that is a power of two.
    picture: RgbaImage,
    /// Of a usual disc, in texels.
    disc_radius: f32,
}

impl Canvas {
    /// `disc_width` is a share of the side.
    fn new(disc_width: f32, max_side: u32) -> Self {
        let side = side_for(disc_width, max_side);
        Self {
            picture: RgbaImage::from_pixel(side, side, white(0)),
            disc_radius: disc_width * side as f32 / 2.0,
        }
    }

    /// Draws a disc with a soft edge at a random place, wrapping around the sides.
    fn scatter_disc(&mut self, radius: f32, alpha: f32, random: &mut Random) {
        let side = self.picture.width() as i32;
        let centre = Vec2::new(random.unit(), random.unit()) * side as f32;
        let middle = centre.as_ivec2();
        let reach = (radius as i32 + 2).min(side / 2);
        for y in middle.y - reach..=middle.y + reach {
            for x in middle.x - reach..=middle.x + reach {
                let texel_centre = Vec2::new(x as f32, y as f32) + 0.5;
                let cover = (radius + 0.5 - centre.distance(texel_centre)).clamp(0.0, 1.0);
                let drawn = (cover * alpha * 255.0 + 0.5) as u8;
                let column = x.rem_euclid(side) as u32;
                let row = y.rem_euclid(side) as u32;
                let Rgba([.., stored]) = self.picture.get_pixel_mut(column, row);
                *stored = drawn.max(*stored);
            }
        }
    }
}

/// The picture, and its halves down to one texel. The first `peak_mipmaps` halves keep the peaks.
fn mipmaps(picture: RgbaImage, peak_mipmaps: usize) -> Vec<RgbaImage> {
    let halvings = picture.width().ilog2() as usize;
    let mut mipmaps = vec![picture];
    for index in 0..halvings {
        let combine = if index < peak_mipmaps { peak } else { mean };
        mipmaps.push(halved(&mipmaps[index], combine));
    }
    mipmaps
}

fn halved(picture: &RgbaImage, combine: fn([u8; 4]) -> u8) -> RgbaImage {
    let alpha_at = |column: u32, row: u32| {
        let Rgba([.., alpha]) = *picture.get_pixel(column, row);
        alpha
    };
    RgbaImage::from_fn(picture.width() / 2, picture.height() / 2, |x, y| {
        white(combine([
            alpha_at(2 * x, 2 * y),
            alpha_at(2 * x + 1, 2 * y),
            alpha_at(2 * x, 2 * y + 1),
            alpha_at(2 * x + 1, 2 * y + 1),
        ]))
    })
}

fn peak(alphas: [u8; 4]) -> u8 {
    alphas.into_iter().fold(0, u8::max)
}

/// Rounded to the nearest.
fn mean(alphas: [u8; 4]) -> u8 {
    let sum: u32 = alphas.into_iter().map(u32::from).sum();
    ((sum + 2) / 4) as u8
}

fn white(alpha: u8) -> Rgba<u8> {
    Rgba([255, 255, 255, alpha])
}
