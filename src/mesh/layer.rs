//! Shapes that are simplified together, so that each loses as much in looks as the others.

use std::borrow::{Borrow, Cow};
use std::mem;

use super::simplify::{Goal, WeighedShape, Weights, simplify};
use super::{divide, rounding};
use crate::geometry::{Finish, GROUPS, Shape};
use crate::supervisor::{self, Cancelled, Supervisor};

/// No limit counts as less than this, which is a box.
const MIN_TRIANGLES: usize = 12;
/// A pass that is to meet a limit stops at this many quarters of it.
const MIN_QUARTERS_OF_LIMIT: usize = 3;
/// From one such pass to the next, the pixel grows by at least and at most this.
const MIN_PIXEL_GROWTH: f32 = 1.1;
const MAX_PIXEL_GROWTH: f32 = 2.0;
/// A layer that is still too large for a pixel of this many units may have its triangles folded.
const FOLDING_PIXEL: f32 = 16.0;

/// It holds no sparkles. They are laid on the glitter afterwards, so that the two stay together.
#[derive(Clone)]
pub struct Layer<'a> {
    members: Vec<LayerShape<'a>>,
    /// The largest that it has been simplified for, or will be first.
    pixel: f32,
    /// Whether glitter counts twice, for its sparkles.
    counts_sparkles: bool,
}

#[derive(Clone)]
pub struct LayerShape<'a> {
    /// An index into [`GROUPS`]. A group's members follow each other.
    pub group: usize,
    pub shape: Cow<'a, Shape>,
    /// By triangle.
    pub exposure: Vec<f32>,
}

impl<'a> Layer<'a> {
    pub fn new(members: Vec<LayerShape<'a>>, first_pixel: f32, counts_sparkles: bool) -> Self {
        Self {
            members,
            pixel: first_pixel,
            counts_sparkles,
        }
    }

    pub fn triangle_count(&self) -> usize {
        let mut count = 0;
        for member in &self.members {
            count += self.copies_of(member) * member.shape.triangles.len();
        }
        count
    }

    fn copies_of(&self, member: &LayerShape) -> usize {
        let has_twin = self.counts_sparkles && GROUPS[member.group].finish == Finish::Glitter;
        if has_twin { 2 } else { 1 }
    }

    /// Takes away what hardly shows in pixels of that size.
    pub fn simplify_for(
        &mut self,
        pixel: f32,
        supervisor: &dyn Supervisor,
    ) -> Result<(), Cancelled> {
        self.pixel = self.pixel.max(pixel);
        self.pass(MIN_TRIANGLES, supervisor)
    }

    /// Simplifies for ever larger pixels, until at most `max_triangles` are left. That comes about,
    /// since the pixel grows without bound, and beyond [`FOLDING_PIXEL`] only its cost keeps an edge.
    pub fn fit(
        &mut self,
        max_triangles: usize,
        supervisor: &dyn Supervisor,
    ) -> Result<(), Cancelled> {
        let max_triangles = max_triangles.max(MIN_TRIANGLES);
        while self.triangle_count() > max_triangles {
            let excess = self.triangle_count() as f32 / max_triangles as f32;
            self.pixel *= excess.sqrt().clamp(MIN_PIXEL_GROWTH, MAX_PIXEL_GROWTH);
            self.pass(max_triangles / 4 * MIN_QUARTERS_OF_LIMIT, supervisor)?;
        }
        Ok(())
    }

    /// Each shape stops at its share of `min_triangles`.
    fn pass(&mut self, min_triangles: usize, supervisor: &dyn Supervisor) -> Result<(), Cancelled> {
        let shares = self.shares_of(min_triangles.max(MIN_TRIANGLES));
        let pixel = self.pixel;
        let members = mem::take(&mut self.members).into_iter().zip(shares);
        self.members = supervisor::map_items(supervisor, members.collect(), |(member, share)| {
            let goal = Goal {
                pixel,
                weights: Weights::FOR_LOOKS,
                min_triangles: share,
                may_fold: pixel > FOLDING_PIXEL,
            };
            let WeighedShape { shape, exposure } =
                simplify(&member.shape, &member.exposure, goal, supervisor);
            LayerShape {
                group: member.group,
                shape: Cow::Owned(shape),
                exposure,
            }
        })?;
        self.members
            .retain(|member| !member.shape.triangles.is_empty());
        supervisor.checkpoint()
    }

    /// By member, and by their sizes. Shares are whole boxes: a small shape gets one or none, since
    /// a few triangles each would leave nothing of any.
    fn shares_of(&self, triangles: usize) -> Vec<usize> {
        let total = self.triangle_count() as u64;
        let boxes = (triangles / MIN_TRIANGLES) as u64;
        let mut triangles_so_far = 0;
        let mut boxes_given = 0;
        let mut shares = Vec::with_capacity(self.members.len());
        for member in &self.members {
            let copies = self.copies_of(member);
            triangles_so_far += (copies * member.shape.triangles.len()) as u64;
            // Rounded to the nearest, or a lone box would go to the last shape, however small.
            let boxes_due = (boxes * triangles_so_far + total / 2) / total.max(1);
            shares.push((boxes_due - boxes_given) as usize * MIN_TRIANGLES / copies);
            boxes_given = boxes_due;
        }
        shares
    }

    /// How many shapes [`Layer::add_to_far_level`] gives.
    pub fn far_shape_count(&self) -> usize {
        self.run_lengths().len()
    }

    /// Neighbours become one shape where they fit. `level` is by group.
    pub fn add_to_far_level(
        self,
        level: &mut [Vec<Shape>],
        supervisor: &dyn Supervisor,
    ) -> Result<(), Cancelled> {
        let lengths = self.run_lengths();
        let mut members = self.members.into_iter();
        for length in lengths {
            supervisor.checkpoint()?;
            let run: Vec<LayerShape> = members.by_ref().take(length).collect();
            let mut shape = divide::join(&run);
            rounding::round_positions(&mut shape, self.pixel);
            rounding::round_far_looks(&mut shape);
            level[run[0].group].push(shape);
        }
        Ok(())
    }

    /// Each shape stays on its own. The result is by group.
    pub fn into_nearest_level(
        self,
        supervisor: &dyn Supervisor,
    ) -> Result<Vec<Vec<Shape>>, Cancelled> {
        let mut level = vec![Vec::new(); GROUPS.len()];
        for member in self.members {
            supervisor.checkpoint()?;
            let mut shape = member.shape.into_owned();
            rounding::round_positions(&mut shape, self.pixel);
            rounding::round_near_looks(&mut shape);
            level[member.group].push(shape);
        }
        Ok(level)
    }

    /// A run is members that follow each other in one group, and together fit one shape.
    fn run_lengths(&self) -> Vec<usize> {
        let mut lengths = Vec::new();
        for mut rest in self.members.chunk_by(|a, b| a.group == b.group) {
            while !rest.is_empty() {
                let length = divide::count_fitting(rest.iter().map(LayerShape::borrow));
                lengths.push(length);
                rest = &rest[length..];
            }
        }
        lengths
    }
}

impl Borrow<Shape> for LayerShape<'_> {
    fn borrow(&self) -> &Shape {
        &self.shape
    }
}
