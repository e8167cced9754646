//! A shape with fewer triangles that looks the same from afar.
//!
//! Edges are drawn together into points, cheapest first. An edge's cost estimates the squared error
//! that its loss adds to a picture: from moving outlines, creases and seams, and from blending the
//! colours and normals of its ends. All of it counts by how much of that surface is in view.

mod costs;
mod looks;
mod net;
mod quadric;
mod queue;
mod weights;

use glam::Vec3;

use self::looks::Looks;
use self::net::{Edge, Net, TriangleAtCorner};
use self::quadric::Quadric;
use self::queue::Queue;
pub use self::weights::Weights;
use super::rounding;
use crate::geometry::{Shape, area_normal};
use crate::supervisor::{Pacer, Supervisor};

/// Twice the area below which a triangle has none, squared.
const DEGENERATE: f32 = 1e-10;
/// The cosine of the most that a triangle may turn from how it lay at the start.
const MIN_FACING: f32 = 0.1;
const EDGES_BETWEEN_CHECKPOINTS: u32 = 4096;

/// A shape, and how much each of its triangles matters.
pub struct WeighedShape {
    pub shape: Shape,
    /// By triangle: the share of directions that it is seen from.
    pub exposure: Vec<f32>,
}

/// How far to go.
#[derive(Clone, Copy)]
pub struct Goal {
    /// What a pixel covers at the distance that the shape is for, in model units.
    pub pixel: f32,
    pub weights: Weights,
    /// It stops at this many triangles, even if more could go.
    pub min_triangles: usize,
    /// Whether triangles may be turned over. With that, any shape can be made as small as wanted.
    pub may_fold: bool,
}

/// Vertices keep their unlit colours and texture coordinates. If the job is cancelled, the result
/// is of no use.
pub fn simplify(
    source: &Shape,
    exposure: &[f32],
    goal: Goal,
    supervisor: &dyn Supervisor,
) -> WeighedShape {
    let pacer = Pacer::new(supervisor, EDGES_BETWEEN_CHECKPOINTS);
    let net = Net::of(
        source,
        rounding::steps_per_unit(goal.weights.weld_steps, goal.pixel),
    );
    let mut looks = Looks::of(source);
    let start = costs::measure(&net, &mut looks, exposure, &goal, &pacer);
    let mut simplifier = Simplifier {
        net,
        looks,
        quadrics: start.quadrics,
        face_normals: start.face_normals,
        queue: Queue::up_to(goal.weights.max_cost * goal.pixel * goal.pixel),
        goal,
        lost: Vec::new(),
        moved: Vec::new(),
    };
    for edge in start.edges {
        let cost = simplifier.meeting_of(edge).cost;
        simplifier.queue.push(edge, cost);
    }
    while simplifier.net.triangle_count() > goal.min_triangles
        && let Some(edge) = simplifier.queue.pop()
    {
        pacer.step();
        simplifier.try_collapse(edge);
    }
    simplifier.finish(source, exposure)
}

struct Simplifier {
    net: Net,
    looks: Looks,
    /// By point.
    quadrics: Vec<Quadric>,
    /// By triangle, as they were at the start.
    face_normals: Vec<Vec3>,
    queue: Queue,
    goal: Goal,
    /// The triangles along the edge at hand, each with that edge from `own` to `next`.
    lost: Vec<TriangleAtCorner>,
    /// Those that have only one of its ends, as `own`.
    moved: Vec<TriangleAtCorner>,
}

/// Where an edge's ends would best meet.
struct MeetingPoint {
    position: Vec3,
    cost: f32,
}

impl Simplifier {
    #[inline]
    fn meeting_of(&self, edge: Edge) -> MeetingPoint {
        let [from, to] = edge.map(|point| self.net.positions[point as usize]);
        let [own, other] = edge.map(|point| &self.quadrics[point as usize]);
        let along = to - from;
        if !self.goal.weights.moves_points {
            let [own_cost, others_cost] = [own.cost(along), other.cost(along)];
            return MeetingPoint {
                position: if own_cost < others_cost { to } else { from },
                cost: own_cost.min(others_cost),
            };
        }
        let shift = (*own + *other).solve(other.times(along));
        MeetingPoint {
            position: from + shift,
            cost: own.cost(shift) + other.cost(shift - along),
        }
    }

    /// Its ends may have moved or merged since it was queued, so its cost is worked out again.
    fn try_collapse(&mut self, edge: Edge) {
        let edge = edge.map(|point| self.net.current(point));
        let [kept, gone] = edge;
        if kept == gone {
            return;
        }
        let meeting = self.meeting_of(edge);
        if !self.queue.is_due(meeting.cost) {
            self.queue.push(edge, meeting.cost);
            return;
        }
        self.sort_triangles_at(kept, gone);
        if self.lost.is_empty() {
            return;
        }
        let cost = meeting.cost + self.cost_of_blending();
        if !self.queue.is_due(cost) {
            self.queue.push(edge, cost);
            return;
        }
        let at_other_end = self.net.around(gone);
        self.moved
            .extend(at_other_end.filter(|turned| !turned.has_point(kept)));
        if self.goal.may_fold || !self.would_fold(meeting.position) {
            self.collapse(edge, meeting.position);
        } else {
            self.queue.put_off(edge);
        }
    }

    fn sort_triangles_at(&mut self, kept: u32, gone: u32) {
        self.lost.clear();
        self.moved.clear();
        for turned in self.net.around(kept) {
            if turned.next.point == gone {
                self.lost.push(turned);
            } else if turned.previous.point == gone {
                self.lost.push(turned.reversed());
            } else {
                self.moved.push(turned);
            }
        }
    }

    fn cost_of_blending(&self) -> f32 {
        let mut cost = 0.0;
        let mut counted = None;
        for turned in &self.lost {
            // Both triangles of a smooth edge have the same vertices.
            let pair =
                [turned.own.vertex, turned.next.vertex].map(|vertex| self.looks.current(vertex));
            if counted != Some(pair) {
                cost += self.looks.cost_of_merging(pair, &self.goal.weights);
            }
            counted = Some(pair);
        }
        cost
    }

    fn would_fold(&self, position: Vec3) -> bool {
        self.moved.iter().any(|turned| {
            let [next, previous] =
                [turned.next, turned.previous].map(|corner| self.net.position(corner));
            let normal = area_normal([position, next, previous]);
            let facing = normal.dot(self.face_normals[turned.triangle]);
            let least = MIN_FACING * MIN_FACING * normal.length_squared() - DEGENERATE;
            facing * facing.abs() < least
        })
    }

    fn collapse(&mut self, [kept, gone]: Edge, position: Vec3) {
        for turned in &self.lost {
            self.net.remove(turned.triangle);
            self.looks.merge([turned.own.vertex, turned.next.vertex]);
        }
        self.net.join(kept, gone);
        self.net.positions[kept as usize] = position;
        let other = self.quadrics[gone as usize];
        self.quadrics[kept as usize] += other;
    }

    /// Triangles stay in their order, and vertices come in the order of their first use.
    fn finish(self, source: &Shape, source_exposure: &[f32]) -> WeighedShape {
        let mut shape = Shape::default();
        let mut exposure = Vec::with_capacity(self.net.triangle_count());
        let mut new_numbers = vec![None; source.positions.len()];
        for (triangle, corners) in self.net.triangles() {
            let positions = corners.map(|corner| self.net.position(corner));
            if area_normal(positions).length_squared() < DEGENERATE {
                continue;
            }
            let vertices = corners.map(|corner| {
                let vertex = self.looks.current(corner.vertex) as usize;
                *new_numbers[vertex].get_or_insert_with(|| {
                    let look = self.looks.get(corner.vertex);
                    shape.positions.push(self.net.position(corner));
                    shape
                        .normals
                        .push(look.normal.normalize_or(source.normals[vertex]));
                    shape
                        .colors
                        .push(look.color.extend(source.colors[vertex][3]).into());
                    shape.unlit_colors.extend(source.unlit_colors.get(vertex));
                    shape.uvs.extend(source.uvs.get(vertex));
                    (shape.positions.len() - 1) as u16
                })
            });
            shape.triangles.push(vertices);
            exposure.push(source_exposure[triangle]);
        }
        WeighedShape { shape, exposure }
    }
}
