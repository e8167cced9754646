//! Glitter: a texture of flecks on the brick, and a twin just above it whose texture the client makes sparkle.

use std::f32::consts::{PI, TAU};

use glam::{Vec2, Vec3};
use image::{Rgba, RgbaImage};

use super::Finish;
use crate::geometry::{Shape, rotation};
use crate::random::{Random, mix};
use crate::settings::FinishSettings;

/// How far the sparkling twin floats above the brick.
const SPARKLE_LIFT: f32 = 0.005;
const SPARKLE_ALPHA: f32 = 230.0 / 255.0;

/// Model units that one repeat of the texture spans. The client scrolls sparkles by repeats, so more is faster.
fn tile(finish: Finish, settings: &FinishSettings) -> f32 {
    if finish == Finish::Sparkle {
        75.0 * settings.glitter_sparkle_size * settings.glitter_speed
    } else {
        settings.glitter_size
    }
}

/// Every mipmap of the finish's texture, if it has one: white, with the pattern in alpha.
pub fn texture(finish: Finish, settings: &FinishSettings) -> Option<Vec<RgbaImage>> {
    let (width, largest_side) = match finish {
        Finish::Glitter => (settings.glitter_fleck_size, 512),
        Finish::Sparkle => (settings.glitter_sparkle_size, 1024),
        _ => return None,
    };
    let share = width / tile(finish, settings);
    let side = ((3.0 / share).ceil() as u32)
        .next_power_of_two()
        .clamp(128, largest_side);
    let radius = share * side as f32 / 2.0;
    let (mut picture, mut random) = (
        RgbaImage::from_pixel(side, side, Rgba([255, 255, 255, 0])),
        Random::new(finish as u64),
    );
    if finish == Finish::Glitter {
        for _ in 0..settings.glitter_density {
            let chance = random.unit();
            let alpha = (0.3 + 0.7 * (chance * chance)) * settings.glitter_fleck_opacity / 100.0;
            disc(
                &mut picture,
                radius * random.between(0.7, 1.3),
                alpha,
                &mut random,
            );
        }
    } else {
        // Discs overlap by chance, so covering a share takes a little more than that share's worth.
        let discs = -libm::logf(1.0 - settings.glitter_sparkle_amount / 100.0)
            * (side * side) as f32
            / (PI * radius * radius);
        (0..discs.round() as u32)
            .for_each(|_| disc(&mut picture, radius, SPARKLE_ALPHA, &mut random));
    }

    let mut mipmaps = vec![picture];
    while let Some(above) = mipmaps.last().filter(|level| level.width() > 1) {
        // Averaged at once, sparkles would fall under the alpha test's threshold a few steps away.
        let keeps_peaks = finish == Finish::Sparkle && mipmaps.len() <= 2;
        mipmaps.push(RgbaImage::from_fn(
            above.width() / 2,
            above.height() / 2,
            |x, y| {
                let alphas = [(0, 0), (1, 0), (0, 1), (1, 1)].map(|(right, down)| {
                    u32::from(above.get_pixel(2 * x + right, 2 * y + down)[3])
                });
                let alpha = if keeps_peaks {
                    alphas.into_iter().max().unwrap_or(0)
                } else {
                    (alphas.iter().sum::<u32>() + 2) / 4
                };
                Rgba([255, 255, 255, alpha as u8])
            },
        ));
    }
    Some(mipmaps)
}

/// Draws a disc with a soft edge at a random place, wrapping around the sides.
fn disc(picture: &mut RgbaImage, radius: f32, alpha: f32, random: &mut Random) {
    let side = picture.width() as i32;
    let centre = Vec2::new(random.unit(), random.unit()) * side as f32;
    let reach = (radius as i32 + 2).min(side / 2);
    for y in centre.y as i32 - reach..=centre.y as i32 + reach {
        for x in centre.x as i32 - reach..=centre.x as i32 + reach {
            let cover = (radius + 0.5 - centre.distance(Vec2::new(x as f32, y as f32) + 0.5))
                .clamp(0.0, 1.0);
            let stored =
                &mut picture.get_pixel_mut(x.rem_euclid(side) as u32, y.rem_euclid(side) as u32)[3];
            *stored = (*stored).max((cover * alpha * 255.0 + 0.5) as u8);
        }
    }
}

/// Lays a texture on a brick along whichever axis each vertex faces most.
pub(super) struct Projection {
    /// For each axis, the turn and scale as a complex number, and the shift.
    planes: [(Vec2, Vec2); 3],
}

impl Projection {
    pub fn new(
        finish: Finish,
        model_id: i64,
        part_index: usize,
        settings: &FinishSettings,
    ) -> Self {
        let mut random =
            Random::new(mix(model_id as u64 ^ (part_index as u64) << 32) ^ finish as u64);
        let mut chance = || {
            if settings.glitter_random {
                random.unit()
            } else {
                0.0
            }
        };
        Self {
            planes: [(); 3].map(|()| {
                (
                    rotation::unit_vector(chance() * TAU) / tile(finish, settings),
                    Vec2::new(chance(), chance()),
                )
            }),
        }
    }

    pub fn apply(&self, shape: &mut Shape) {
        let uv = |(position, normal): (&Vec3, &Vec3)| {
            let axis = normal.abs().max_position();
            let flat = [
                Vec2::new(position.z, position.y),
                Vec2::new(position.x, position.z),
                position.truncate(),
            ][axis];
            self.planes[axis].0.rotate(flat) + self.planes[axis].1
        };
        shape.uvs = shape.positions.iter().zip(&shape.normals).map(uv).collect();
    }
}

pub(super) fn sparkling_twin(
    shape: &Shape,
    [red, green, blue, _]: [f32; 4],
    settings: &FinishSettings,
) -> Shape {
    let color = Vec3::ONE.lerp(
        Vec3::new(red, green, blue),
        settings.glitter_sparkle_tint / 100.0,
    ) * settings.glitter_sparkle_brightness
        / 100.0;
    Shape {
        positions: shape
            .positions
            .iter()
            .zip(&shape.normals)
            .map(|(position, normal)| position + normal * SPARKLE_LIFT)
            .collect(),
        normals: shape.normals.clone(),
        colors: vec![color.extend(1.0).into(); shape.positions.len()],
        unlit_colors: vec![color.extend(1.0).into(); shape.positions.len()],
        uvs: Vec::new(),
        triangles: shape.triangles.clone(),
    }
}
