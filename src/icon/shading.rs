//! The colour of a point: glossy plastic, metal, glow or glass under a sky, a sun and a light at
//! the camera.
//!
//! The model is not physical. Its weights were chosen for a look like that of the game's own icons.

use glam::{Vec3, Vec4};

use super::camera::Camera;
use super::shadow::ShadowMap;
use super::spot::Spot;
use crate::geometry::Finish;
use crate::settings::IconSettings;

/// The game's icons are far brighter than their bricks' colours. Multiplying the light would clip
/// white bricks to a blank, so the colours are lifted instead: black by this factor, and white not
/// at all.
const DARK_LIFT: f32 = 3.2;
/// No factor that suits the other colours makes black show on the backpack's dark slots. So the
/// darkest colours also gain up to this much, and half of it at [`BLACK_KNEE`]. The knee is below
/// black plastic's 0.006, which keeps the light that is baked into that.
const BLACK_GAIN: f32 = 0.07;
const BLACK_KNEE: f32 = 0.004;
/// The gain fades out up to this brightness, so that the other colours stay as deep as they are.
const BLACK_GAIN_END: f32 = 0.2;
/// A factor does nothing for pure black, so that is first raised to this grey.
const BLACK_FLOOR: f32 = 0.002;
/// The value of `icon_exposure` that leaves the light as it is.
const NEUTRAL_EXPOSURE: f32 = 2.6;

/// What one unit of each light setting gives; with the defaults, the brightest face gets nearly
/// full light.
const SKY: f32 = 0.30;
const FILL: f32 = 0.20;
const SUN: f32 = 0.42;
const LAMP: f32 = 1.5 * FILL;
const GLOSS: f32 = 5.0;

/// Right, up and towards the eye: above the camera's shoulder.
const LAMP_DIRECTION: Vec3 = Vec3::new(0.75, 0.35, 0.55);
/// The sky's light on a surface, by the upward part of its normal.
const SKY_ON_SURFACE: Ramp = Ramp::new(0.72, 0.28);
/// A reflection goes from ground to sky as the upward part of its direction goes between these.
const HORIZON_START: f32 = -0.45;
const HORIZON_END: f32 = 0.35;
/// Keeps a highlight's formula from dividing by zero.
const HIGHLIGHT_EPSILON: f32 = 1e-6;

/// Polished metal shows a sharp horizon and small highlights, mostly in its own colour.
const METAL_DIFFUSE: f32 = 0.4;
const METAL_SKY_BY_HORIZON: Ramp = Ramp::new(0.04, 0.6);
const METAL_SHARPNESS: f32 = 90.0;
const METAL_TINTED_HIGHLIGHT: f32 = 1.6;
const METAL_WHITE_HIGHLIGHT: f32 = 0.3;

/// Brushed metal blurs both.
const BRUSHED_DIFFUSE: f32 = 0.5;
const BRUSHED_SKY_BY_RISE: Ramp = Ramp::new(0.2, 0.16);
const BRUSHED_SHARPNESS: f32 = 12.0;
const BRUSHED_TINTED_HIGHLIGHT: f32 = 0.7;

/// Plastic reflects in white, and more at a grazing angle.
const PLASTIC_HIGHLIGHT: f32 = 0.55;
const PLASTIC_SKY_BY_HORIZON: Ramp = Ramp::new(0.12, 0.5);
const PLASTIC_FRESNEL: Ramp = Ramp::new(0.04, 0.3);

/// The share of its alpha that glass keeps, by that alpha. It is thinner than in the game, where
/// one can move to see through it.
const GLASS_THICKNESS: Ramp = Ramp::new(0.45, 0.55);

/// Its vectors are in the model's space.
pub struct Shader<'a> {
    shadows: &'a ShadowMap,
    settings: &'a IconSettings,
    eye: Vec3,
    up: Vec3,
    /// Towards a lamp that is seen only as a highlight.
    lamp: Vec3,
}

/// How the lights fall on one point.
struct Lighting {
    normal: Vec3,
    to_eye: Vec3,
    /// The cosine between those two, or zero if that is negative.
    facing: f32,
    /// The share of the sun that gets here.
    sunlit: f32,
    /// The strength of the sky, less what creases take.
    sky: f32,
    /// All the light that a matt surface would show.
    diffuse: f32,
}

/// The light that a point sends to the eye.
struct Reflection {
    /// A factor on the surface's colour.
    tinted: f32,
    /// Added to each channel.
    white: f32,
}

/// A straight line.
#[derive(Clone, Copy)]
struct Ramp {
    at_zero: f32,
    slope: f32,
}

impl<'a> Shader<'a> {
    pub fn new(camera: &Camera, shadows: &'a ShadowMap, settings: &'a IconSettings) -> Self {
        let from_view = camera.view.transpose();
        Self {
            shadows,
            settings,
            eye: camera.centre + from_view.z_axis * camera.distance,
            up: camera.from_stage.y_axis,
            lamp: from_view * LAMP_DIRECTION.normalize(),
        }
    }

    /// Linear colour, premultiplied by its alpha. `open` is how much of the sky reaches the point.
    pub fn shade(&self, spot: &Spot, open: f32) -> Vec4 {
        let surface = spot.surface;
        let lighting = self.lighting(spot, open);
        let reflection = match surface.finish {
            Finish::Metal => self.polished_metal(&lighting),
            Finish::Brushed => self.brushed_metal(&lighting),
            _ => self.plastic(&lighting),
        };
        let paint = spot.color();
        let color = lift_darks(paint.truncate());
        let exposure = self.settings.icon_exposure / NEUTRAL_EXPOSURE;
        let mut body = color * reflection.tinted * exposure;
        if surface.finish == Finish::Glow {
            body = body.lerp(color, surface.emissive.clamp(0.0, 1.0));
        }
        let cover = if surface.transparent {
            paint.w * GLASS_THICKNESS.at(paint.w)
        } else {
            1.0
        };
        // The reflections on glass are not dimmed with its body.
        let shine = reflection.white * exposure;
        (body * cover + shine).extend((cover + shine).min(1.0))
    }

    fn lighting(&self, spot: &Spot, open: f32) -> Lighting {
        let settings = self.settings;
        let position = spot.position();
        let normal = spot.normal();
        let to_eye = (self.eye - position).normalize();
        let facing = normal.dot(to_eye).max(0.0);
        let sunward = normal.dot(self.shadows.sun);
        let sunlit = if sunward > 0.0 {
            let hidden = self.shadows.hidden_share(position, spot.face_normal);
            1.0 - settings.icon_shadow_strength * hidden
        } else {
            0.0
        };
        let sky = settings.icon_world_light * (1.0 - settings.icon_ao_strength * (1.0 - open));
        let from_sky = SKY * sky * SKY_ON_SURFACE.at(normal.dot(self.up));
        let from_camera = FILL * settings.icon_fill * facing;
        let from_sun = SUN * settings.icon_sun_light * sunward.max(0.0) * sunlit;
        Lighting {
            normal,
            to_eye,
            facing,
            sunlit,
            sky,
            diffuse: from_sky + from_camera + from_sun,
        }
    }

    fn polished_metal(&self, lighting: &Lighting) -> Reflection {
        let sky = lighting.sky * METAL_SKY_BY_HORIZON.at(self.mirrored_horizon(lighting));
        let highlight = self.highlights(lighting, METAL_SHARPNESS);
        Reflection {
            tinted: METAL_DIFFUSE * lighting.diffuse + sky + METAL_TINTED_HIGHLIGHT * highlight,
            white: METAL_WHITE_HIGHLIGHT * highlight,
        }
    }

    fn brushed_metal(&self, lighting: &Lighting) -> Reflection {
        let sky = lighting.sky * BRUSHED_SKY_BY_RISE.at(self.mirrored_rise(lighting));
        let highlight = self.highlights(lighting, BRUSHED_SHARPNESS);
        Reflection {
            tinted: BRUSHED_DIFFUSE * lighting.diffuse + sky + BRUSHED_TINTED_HIGHLIGHT * highlight,
            white: 0.0,
        }
    }

    fn plastic(&self, lighting: &Lighting) -> Reflection {
        // Schlick's approximation goes by the fifth power.
        let grazing = 1.0 - lighting.facing;
        let grazing_squared = grazing * grazing;
        let fresnel = PLASTIC_FRESNEL.at(grazing * (grazing_squared * grazing_squared));
        let horizon = PLASTIC_SKY_BY_HORIZON.at(self.mirrored_horizon(lighting));
        let sky = fresnel * lighting.sky * horizon;
        let highlight = self.highlights(lighting, self.settings.icon_shininess);
        Reflection {
            tinted: lighting.diffuse,
            white: GLOSS * self.settings.icon_specular * (PLASTIC_HIGHLIGHT * highlight + sky),
        }
    }

    /// Of the sun and the lamp together.
    #[inline]
    fn highlights(&self, lighting: &Lighting, sharpness: f32) -> f32 {
        let sun = SUN * self.settings.icon_sun_light * lighting.sunlit;
        let lamp = LAMP * self.settings.icon_fill;
        sun * lighting.highlight_of(self.shadows.sun, sharpness)
            + lamp * lighting.highlight_of(self.lamp, sharpness)
    }

    /// The upward part of the line of sight after a mirror at the point has turned it, -1 to 1.
    #[inline]
    fn mirrored_rise(&self, lighting: &Lighting) -> f32 {
        let mirrored = lighting.normal * (2.0 * lighting.facing) - lighting.to_eye;
        mirrored.dot(self.up)
    }

    /// 0 where such a mirror shows the ground and 1 where it shows the sky, with a smooth step.
    #[inline]
    fn mirrored_horizon(&self, lighting: &Lighting) -> f32 {
        let above_start = self.mirrored_rise(lighting) - HORIZON_START;
        let along = (above_start / (HORIZON_END - HORIZON_START)).clamp(0.0, 1.0);
        along * along * (3.0 - 2.0 * along)
    }
}

impl Lighting {
    /// From 0 to 1, for a light in the direction of `source`.
    #[inline]
    fn highlight_of(&self, source: Vec3, sharpness: f32) -> f32 {
        let halfway = (source + self.to_eye).normalize_or_zero();
        let cosine = self.normal.dot(halfway).max(0.0);
        // Schlick's stand-in for a power, squared to shorten its tail.
        let power = cosine / (sharpness * (1.0 - cosine).max(0.0) + cosine + HIGHLIGHT_EPSILON);
        power * power
    }
}

impl Ramp {
    const fn new(at_zero: f32, slope: f32) -> Self {
        Self { at_zero, slope }
    }

    fn at(self, value: f32) -> f32 {
        self.at_zero + self.slope * value
    }
}

fn lift_darks(color: Vec3) -> Vec3 {
    let color = color + (BLACK_FLOOR - color.max_element() / 2.0).max(0.0);
    let brightness = color.max_element();
    let lift = DARK_LIFT / (1.0 + (DARK_LIFT - 1.0) * brightness);
    let fade = (1.0 - brightness / BLACK_GAIN_END).max(0.0);
    let black_lift = fade * BLACK_GAIN / (brightness + BLACK_KNEE);
    color * (lift + black_lift)
}
