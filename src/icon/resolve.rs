//! From samples to pixels: each triangle is shaded once in a pixel, and the samples are averaged in linear light.

use glam::{Vec2, Vec3, Vec4};
use image::RgbaImage;

use super::shading::Shader;
use super::view::View;
use crate::color::to_srgb;
use crate::settings::IconSettings;
use crate::supervisor::{self, Cancelled, Supervisor};

const STUD: f32 = 0.8;
/// How much light a sample on a seam loses.
const SEAM_DARKNESS: f32 = 0.62;
/// Above this, light is squeezed towards a ceiling just short of white, so that highlights keep their shape.
const SHOULDER: f32 = 0.72;
const CEILING: f32 = 0.965;

struct Resolver<'a> {
    view: &'a View<'a>,
    shader: &'a Shader<'a>,
    settings: &'a IconSettings,
    seam_darkness: f32,
    /// In samples.
    seam_width: usize,
}

pub fn resolve(
    view: &View,
    shader: &Shader,
    settings: &IconSettings,
    with_seams: bool,
    supervisor: &dyn Supervisor,
) -> Result<RgbaImage, Cancelled> {
    let stud = view.camera.samples_per_unit() * STUD;
    // Where a brick is hardly a pixel, seams would only dim the picture.
    let seam_darkness = if with_seams {
        SEAM_DARKNESS * (stud / 12.0).min(1.0)
    } else {
        0.0
    };
    let resolver = Resolver {
        view,
        shader,
        settings,
        seam_darkness,
        seam_width: (stud / 40.0) as usize + 1,
    };
    let size = settings.icon_size as usize;
    let rows = supervisor::map(supervisor, size, |y| {
        let mut shaded = Vec::new();
        (0..size)
            .map(|x| resolver.encode(resolver.pixel(x, y, &mut shaded)))
            .collect::<Vec<_>>()
    })?;
    Ok(RgbaImage::from_fn(size as u32, size as u32, |x, y| {
        rows[y as usize][x as usize].into()
    }))
}

impl Resolver<'_> {
    /// Linear and premultiplied.
    fn pixel(&self, x: usize, y: usize, shaded: &mut Vec<(u32, Vec4)>) -> Vec4 {
        let (view, per_side) = (self.view, self.view.camera.samples_per_pixel_side);
        let mut sum = Vec4::ZERO;
        shaded.clear();
        for row in y * per_side..(y + 1) * per_side {
            for column in x * per_side..(x + 1) * per_side {
                let mut shade = |triangle: u32| {
                    shaded
                        .iter()
                        .find(|(known, _)| *known == triangle)
                        .map(|(_, color)| *color)
                        .unwrap_or_else(|| {
                            let spot =
                                view.spot(triangle, Vec2::new(column as f32, row as f32) + 0.5);
                            let color = self.shader.shade(&spot, self.openness(column, row));
                            // A texture changes from sample to sample.
                            shaded.extend(
                                spot.surface.texture.is_none().then_some((triangle, color)),
                            );
                            color
                        })
                };
                let sample = row * view.camera.side + column;
                let mut color = match view.opaque[sample].0 {
                    0 => Vec4::ZERO,
                    triangle => {
                        shade(triangle)
                            * Vec3::splat(self.seam_light(triangle, column, row)).extend(1.0)
                    }
                };
                for &(triangle, _) in view
                    .glass
                    .get(sample)
                    .into_iter()
                    .flatten()
                    .rev()
                    .filter(|fragment| fragment.0 != 0)
                {
                    let glass = shade(triangle);
                    color = glass + color * (1.0 - glass.w);
                }
                sum += color;
            }
        }
        sum / (per_side * per_side) as f32
    }

    /// Darkens where two patches that face the same way meet, which light alone cannot tell apart.
    #[inline]
    fn seam_light(&self, triangle: u32, column: usize, row: usize) -> f32 {
        let (view, side) = (self.view, self.view.camera.side);
        let is_seam = |sample: usize| {
            let other = view.opaque[sample].0;
            other != triangle && {
                let (own, other) = (
                    &view.triangles[triangle as usize],
                    &view.triangles[other as usize],
                );
                !own.is_same_patch(other) && own.normal.dot(other.normal) > 0.99
            }
        };
        let (left, above) = (
            row * side + column.saturating_sub(self.seam_width),
            row.saturating_sub(self.seam_width) * side + column,
        );
        if is_seam(left) || is_seam(above) {
            1.0 - self.seam_darkness
        } else {
            1.0
        }
    }

    /// Screen-space occlusion: a crease is where the points on both sides of this one are, together, nearer.
    fn openness(&self, column: usize, row: usize) -> f32 {
        const PAIRS: [[f32; 2]; 6] = [
            [1.0, 0.0],
            [0.0, 1.0],
            [0.45, 0.45],
            [0.45, -0.45],
            [0.15, 0.3],
            [0.3, -0.15],
        ];
        let (camera, side) = (self.view.camera, self.view.camera.side);
        let nearness = |place: Vec2| {
            let [column, row] = place
                .to_array()
                .map(|sample| (sample as usize).min(side - 1));
            self.view.opaque[row * side + column].1
        };
        let (here, radius) = (Vec2::new(column as f32, row as f32), side as f32 / 24.0);
        if self.settings.icon_ao_strength == 0.0 || nearness(here) == 0.0 {
            return 1.0;
        }
        let blocked = |pair: [f32; 2]| {
            let step = Vec2::from(pair) * radius;
            let rise = 1.0 / nearness(here) - 2.0 / (nearness(here + step) + nearness(here - step));
            (rise * camera.samples_per_unit() / step.length()).clamp(0.0, 1.0)
        };
        1.0 - PAIRS.into_iter().map(blocked).sum::<f32>() / PAIRS.len() as f32
    }

    fn encode(&self, premultiplied: Vec4) -> [u8; 4] {
        let alpha = (premultiplied.w * 255.0 + 0.5) as u8;
        if alpha == 0 {
            return [0; 4];
        }
        let [red, green, blue] =
            (premultiplied.truncate() / premultiplied.w)
                .to_array()
                .map(|light| {
                    let over = (light - SHOULDER).max(0.0);
                    let encoded =
                        to_srgb(light - over + over / (1.0 + over / (CEILING - SHOULDER)));
                    ((0.5 + (encoded - 0.5) * self.settings.icon_contrast) * 255.0 + 0.5) as u8
                });
        [red, green, blue, alpha]
    }
}
