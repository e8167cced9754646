//! A part with its geometry at one level of detail: the unit of work in every later step.

use std::sync::Arc;

use glam::{Mat3, Vec3};

use crate::bricks::Design;
use crate::formats::lxfml::Part;
use crate::geometry::{Bounds, Placement};
use crate::random::mix;

/// A placement that may multiply an area by more than this enlarges its brick. Saved rotations are
/// far more exact.
const MAX_RIGID_AREA_GROWTH: f32 = 1.1;
/// Bones that stretch a flex part's area or the sides of its triangles by more than this do not
/// bend it, since its cost would no longer follow from its design.
pub(super) const MAX_BENT_GROWTH: f32 = 3.0;

pub struct Brick<'a> {
    pub part: &'a Part,
    /// The part's position in the model, which seeds all that is random about it.
    pub index: usize,
    /// The id that the design's files go by.
    pub file_id: u32,
    pub design: Arc<Design>,
    /// From the design's space into the model's.
    pub placement: Placement,
    /// Whether `design` is this part's own bent copy.
    pub bent: bool,
    /// Whether all its surfaces are. Such a brick hides and shades nothing.
    pub transparent: bool,
}

impl Brick<'_> {
    /// In model space.
    pub fn bounds(&self) -> Bounds {
        self.design.bounds.placed(&self.placement)
    }

    /// Whether this is a flex part that has not been bent, or could not be.
    pub(crate) fn may_bend(&self) -> bool {
        !self.bent && self.part.bones.len() > 1 && !self.design.weights.is_empty()
    }

    /// Whether the placement scales the brick up. It then gets no more rays than at its own size.
    pub(super) fn is_enlarged(&self) -> bool {
        squared_stretch(self.placement.linear) > MAX_RIGID_AREA_GROWTH
    }

    /// The most that the area which gets rays can be, over the design's.
    pub(super) fn max_area_growth(&self) -> f32 {
        if self.may_bend() {
            MAX_BENT_GROWTH
        } else {
            MAX_RIGID_AREA_GROWTH
        }
    }

    /// A box that holds the brick, whether or not it is bent later.
    pub(super) fn widest_bounds(&self) -> Bounds {
        let mut bounds = self.bounds();
        if self.may_bend() {
            let length = self.design.bounds.size().length();
            for bone in &self.part.bones {
                let reach = length * squared_stretch(bone.linear).sqrt();
                bounds = bounds.union(Bounds::from_centre(bone.translation, Vec3::splat(reach)));
            }
        }
        bounds
    }

    /// Whether the placement turns the triangles' winding around.
    pub fn is_mirrored(&self) -> bool {
        self.placement.linear.determinant() < 0.0
    }

    /// The design's vertices turned into model space, but still relative to the brick's origin.
    pub fn offsets(&self) -> Vec<Vec3> {
        let linear = self.placement.linear;
        let positions = self.design.positions.iter();
        positions.map(|position| linear * *position).collect()
    }

    /// Seeds how the brick looks. Model and part alone decide, so that levels and remakes agree.
    /// The hash is that of DLU's own server.
    pub(super) fn look_seed(&self, model_id: i64) -> u64 {
        mix(model_id as u64 ^ ((self.index as u64) << 32))
    }

    /// Where the brick's rays start in the fixed sequences, so that equal bricks do not all have
    /// the same flaws.
    pub(super) fn sequence_start(&self) -> u32 {
        mix(self.index as u64) as u32 >> 8
    }
}

/// No less than the square of the most that `linear` lengthens anything, by Gershgorin's theorem.
fn squared_stretch(linear: Mat3) -> f32 {
    let products = (linear.transpose() * linear).abs();
    (products * Vec3::ONE).max_element()
}
