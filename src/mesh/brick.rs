//! A part with its geometry at one level of detail: the unit of work in every later step.

use std::sync::Arc;

use glam::Vec3;

use crate::bricks::Design;
use crate::formats::lxfml::Part;
use crate::geometry::{Bounds, Placement};
use crate::random::mix;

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
