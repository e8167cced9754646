//! From samples to pixels: each triangle is shaded once in a pixel, and the samples are averaged in
//! linear light.

use glam::{Vec3, Vec4};
use image::RgbaImage;

use super::creases::{self, Seams};
use super::shading::Shader;
use super::tone::ToneCurve;
use super::view::{self, Sample, View};
use crate::settings::IconSettings;
use crate::supervisor::{self, Cancelled, Supervisor};

pub fn resolve(
    mut view: View,
    shader: &Shader,
    seams: &Seams,
    settings: &IconSettings,
    height: u32,
    supervisor: &dyn Supervisor,
) -> Result<RgbaImage, Cancelled> {
    let size = settings.icon_size as usize;
    let per_side = view.camera.samples_per_pixel_side;
    let rows_in_band = view::band_height(view.camera.side) / per_side;
    let tone = ToneCurve::new(settings.icon_contrast);
    let mut picture = RgbaImage::new(settings.icon_size, height);
    let height = height as usize;
    let mut pixels = picture.pixels_mut();
    for top in (0..height).step_by(rows_in_band) {
        let end = height.min(top + rows_in_band);
        view.draw_band(top * per_side..end * per_side, supervisor)?;
        let rows = supervisor::map(supervisor, end - top, |row| {
            let mut resolver = Resolver {
                view: &view,
                shader,
                seams,
                wants_occlusion: settings.icon_ao_strength != 0.0,
                shaded: Vec::new(),
            };
            (0..size)
                .map(|x| tone.encode(resolver.pixel(x, top + row)))
                .collect::<Vec<_>>()
        })?;
        for (color, pixel) in rows.into_iter().flatten().zip(&mut pixels) {
            *pixel = color;
        }
    }
    Ok(picture)
}

/// Its colours are linear and premultiplied by their alpha.
struct Resolver<'a> {
    view: &'a View<'a>,
    shader: &'a Shader<'a>,
    seams: &'a Seams,
    wants_occlusion: bool,
    /// The triangles met so far in the present pixel.
    shaded: Vec<ShadedTriangle>,
}

struct ShadedTriangle {
    triangle: u32,
    color: Vec4,
}

impl Resolver<'_> {
    fn pixel(&mut self, x: usize, y: usize) -> Vec4 {
        let per_side = self.view.camera.samples_per_pixel_side;
        let mut sum = Vec4::ZERO;
        self.shaded.clear();
        for row in y * per_side..(y + 1) * per_side {
            for column in x * per_side..(x + 1) * per_side {
                sum += self.sample_color(Sample { column, row });
            }
        }
        sum / (per_side * per_side) as f32
    }

    /// The opaque surface, with the glass laid over it from back to front.
    #[inline]
    fn sample_color(&mut self, sample: Sample) -> Vec4 {
        let view = self.view;
        let mut color = Vec4::ZERO;
        let opaque = view.opaque_at(sample);
        if !opaque.is_empty() {
            let lit = self.triangle_color(opaque.triangle, sample);
            let seam_light = self.seams.light_at(view, sample);
            color = lit * Vec3::splat(seam_light).extend(1.0);
        }
        for layer in view.glass_at(sample).iter().rev() {
            if !layer.is_empty() {
                let glass = self.triangle_color(layer.triangle, sample);
                color = glass + color * (1.0 - glass.w);
            }
        }
        color
    }

    #[inline]
    fn triangle_color(&mut self, triangle: u32, sample: Sample) -> Vec4 {
        match self.shaded.iter().find(|known| known.triangle == triangle) {
            Some(known) => known.color,
            None => self.shade(triangle, sample),
        }
    }

    fn shade(&mut self, triangle: u32, sample: Sample) -> Vec4 {
        let spot = self.view.spot(triangle, sample);
        let open = if self.wants_occlusion {
            creases::openness(self.view, sample)
        } else {
            1.0
        };
        let color = self.shader.shade(&spot, open);
        // A texture changes from sample to sample.
        if spot.surface.texture.is_none() {
            self.shaded.push(ShadedTriangle { triangle, color });
        }
        color
    }
}
