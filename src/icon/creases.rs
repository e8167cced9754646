//! Darkening that is found in the picture and not on the model: seams between bricks, and ambient
//! occlusion from the depths around a sample.

use glam::Vec2;

use super::Subject;
use super::camera::Camera;
use super::view::{Sample, View};

/// In model units.
const STUD: f32 = 0.8;
/// How much light a sample on a seam loses.
const SEAM_DARKNESS: f32 = 0.62;
/// Where a brick is hardly a pixel, seams would only dim the picture, so they fade once a stud
/// spans fewer samples than this.
const FULL_SEAM_STUD_SAMPLES: f32 = 12.0;
const SEAM_WIDTHS_IN_STUD: f32 = 32.0;
/// Faces whose normals agree this well, about eight degrees, look like one without a seam.
const SAME_FACING_COSINE: f32 = 0.99;
/// In model units. A face further than this from another's plane only passes before it in the
/// picture, as a stud's top does before its brick's. A round brick's foot is set in by 0.07.
const SAME_PLANE_DISTANCE: f32 = 0.025;

/// The picture's side over the reach of the occlusion.
const OCCLUSION_REACHES_IN_SIDE: f32 = 24.0;
/// In units of that reach. Each is taken both ways.
const OCCLUSION_STEPS: [Vec2; 6] = [
    Vec2::new(1.0, 0.0),
    Vec2::new(0.0, 1.0),
    Vec2::new(0.45, 0.45),
    Vec2::new(0.45, -0.45),
    Vec2::new(0.15, 0.3),
    Vec2::new(0.3, -0.15),
];

/// The picture's side over [`reach`]. Only the seams of something smaller than a stud would be
/// wider.
const REACHES_IN_SIDE: usize = 20;

/// In a picture of that side, no sample is darkened for one that is further away than this.
pub fn reach(side: usize) -> usize {
    side / REACHES_IN_SIDE + 2
}

/// Dark lines where two patches meet in one plane, which light alone cannot tell apart.
pub struct Seams {
    darkness: f32,
    /// In samples.
    width: usize,
}

impl Seams {
    pub fn new(subject: &Subject, camera: &Camera) -> Self {
        let stud_samples = camera.samples_per_unit() * STUD;
        let darkness = if subject.is_made_of_bricks {
            SEAM_DARKNESS * (stud_samples / FULL_SEAM_STUD_SAMPLES).min(1.0)
        } else {
            0.0
        };
        Self {
            darkness,
            width: ((stud_samples / SEAM_WIDTHS_IN_STUD) as usize + 1).min(reach(camera.side)),
        }
    }

    /// The share of its light that the opaque surface at a sample keeps.
    #[inline]
    pub fn light_at(&self, view: &View, sample: Sample) -> f32 {
        if self.darkness == 0.0 {
            return 1.0;
        }
        let left = Sample {
            column: sample.column.saturating_sub(self.width),
            ..sample
        };
        let above = Sample {
            row: sample.row.saturating_sub(self.width),
            ..sample
        };
        if is_seam_between(view, sample, left) || is_seam_between(view, sample, above) {
            1.0 - self.darkness
        } else {
            1.0
        }
    }
}

#[inline]
fn is_seam_between(view: &View, sample: Sample, neighbour: Sample) -> bool {
    let own = view.opaque_at(sample);
    let other = view.opaque_at(neighbour);
    if other.is_empty() || other.triangle == own.triangle {
        return false;
    }
    let own = view.triangle(own.triangle);
    let other = view.triangle(other.triangle);
    if own.is_same_patch(&other) {
        return false;
    }
    let normal = view.normal(&own);
    if normal.dot(view.normal(&other)) <= SAME_FACING_COSINE {
        return false;
    }
    let step = view.position_at(neighbour) - view.position_at(sample);
    normal.dot(step).abs() < SAME_PLANE_DISTANCE
}

/// How much of the sky reaches a sample, 0 to 1. A crease is where the points on both sides of this
/// one are, together, nearer.
pub fn openness(view: &View, sample: Sample) -> f32 {
    let camera = view.camera;
    let own_nearness = view.opaque_at(sample).nearness;
    if own_nearness == 0.0 {
        return 1.0;
    }
    let nearness_at = |place: Vec2| {
        let column = (place.x as usize).min(camera.side - 1);
        let row = (place.y as usize).min(camera.side - 1);
        view.opaque_at(Sample { column, row }).nearness
    };
    let here = sample.corner();
    let reach = camera.side as f32 / OCCLUSION_REACHES_IN_SIDE;
    let mut blocked = 0.0;
    for step in OCCLUSION_STEPS {
        let step = step * reach;
        let depth_if_flat = 2.0 / (nearness_at(here + step) + nearness_at(here - step));
        let sunken_by = 1.0 / own_nearness - depth_if_flat;
        let slope = sunken_by * camera.samples_per_unit() / step.length();
        blocked += slope.clamp(0.0, 1.0);
    }
    1.0 - blocked / OCCLUSION_STEPS.len() as f32
}
