//! Which of a brick's triangles can be seen: those from which some ray reaches open air.
//!
//! Every triangle gets a few rays. Visible faces come in connected regions, so the real effort goes to the neighbours
//! of those found: first the very ray that worked next door, then rays like it, then a deep search. Bricks do not depend on each
//! other's results, so they can be searched on any thread in any order.

use std::collections::VecDeque;

use glam::{Vec2, Vec3};

use super::Brick;
use super::open_air::OpenAir;
use crate::random::mix;
use crate::rays::hemisphere::{Bundle, FAN, Facet};
use crate::rays::{Blockers, Ray, Scene};
use crate::supervisor::Supervisor;

/// Rays for each triangle, for each square unit of it, and for each unit of its outline.
const SURVEY_RAYS: [f32; 3] = [3.0, 90.0, 10.0];
const DEEP_RAYS: [f32; 3] = [8.0, 300.0, 35.0];
const MAX_RAYS: f32 = 16384.0;
/// How many neighbours' rays a triangle follows up, and how many of those it first tries as they are.
const MAX_LEADS: u8 = 16;
const MAX_PARALLEL_TRIES: u8 = 4;
/// How far rays that follow a lead stray from its direction, against how far they lean its way.
const LEAD_SPREAD: f32 = 0.4;
const LEAD_LEAN: f32 = 0.8;
/// The width of the strip along an edge that some rays start in.
const EDGE_STRIP: f32 = 0.2;
/// A line of sight has room for a camera only if it is free for this long.
const CAMERA_ROOM: f32 = 1.6;
/// Most rays end within this, so the grid is not walked further until a ray is known to get there.
const NEAR: f32 = 2.5;
/// Triangles between two chances to pause.
pub const CHECKPOINT_INTERVAL: usize = 512;

/// A visible triangle, and a point of it that is in view.
#[derive(Clone, Copy)]
pub struct Sighting {
    pub triangle: u32,
    point: [u16; 2],
}

impl Sighting {
    pub fn new(triangle: usize, point: Vec2) -> Self {
        Self {
            triangle: triangle as u32,
            point: (point * 65535.0).to_array().map(|weight| weight as u16),
        }
    }

    /// The weights of the triangle's second and third corner.
    pub fn point(self) -> Vec2 {
        Vec2::from_array(self.point.map(f32::from)) / 65535.0
    }
}

#[derive(Clone, Copy, Default)]
struct Progress {
    sighting: Option<Sighting>,
    parallel_tries: u8,
    leads: u8,
    /// The neighbour that last gave it a lead, plus one. Two that share an edge meet at both its ends.
    last_offered_by: u32,
}

/// A ray that reached open air from a neighbour of `triangle`.
#[derive(Clone, Copy)]
struct Lead {
    triangle: usize,
    origin: Vec3,
    direction: Vec3,
}

struct Search<'a> {
    brick: &'a Brick<'a>,
    offsets: Vec<Vec3>,
    mirrored: bool,
    air: &'a OpenAir,
    blockers: Blockers<'a>,
    effort: f32,
    owed: f32,
    /// Where in the sequences of points and directions the next ray is.
    sequence: u32,
    progress: Vec<Progress>,
    /// Triangles just found, each with its own ray.
    found: Vec<Lead>,
    leads: VecDeque<Lead>,
    deep_queue: VecDeque<usize>,
}

/// In the design's order. `effort` scales the number of rays.
pub fn visible_triangles(
    brick: &Brick,
    scene: &Scene,
    air: &OpenAir,
    effort: f32,
    supervisor: &dyn Supervisor,
) -> Vec<Sighting> {
    let count = brick.design.triangles.len();
    let mut search = Search {
        brick,
        offsets: brick.offsets(),
        mirrored: brick.is_mirrored(),
        air,
        blockers: Blockers::new(scene),
        effort,
        owed: 0.5,
        sequence: mix(brick.index as u64) as u32 >> 8,
        progress: vec![Progress::default(); count],
        found: Vec::new(),
        leads: VecDeque::new(),
        deep_queue: VecDeque::new(),
    };
    let mut unsurveyed = 0..count;
    for step in 1.. {
        // A cancelled job's results are thrown away, so stopping short is safe.
        if step % CHECKPOINT_INTERVAL == 0 && supervisor.checkpoint().is_err() {
            break;
        }
        // The cheapest way to find a triangle goes first.
        if let Some(found) = search.found.pop() {
            search.offer_to_neighbours(found);
        } else if let Some(triangle) = unsurveyed.next() {
            search.look_from(triangle, SURVEY_RAYS);
        } else if let Some(lead) = search.leads.pop_front() {
            search.follow(lead);
        } else if let Some(triangle) = search.deep_queue.pop_front() {
            search.look_from(triangle, DEEP_RAYS);
        } else {
            break;
        }
    }
    search
        .progress
        .iter()
        .filter_map(|progress| progress.sighting)
        .collect()
}

impl Search<'_> {
    /// `None` once the triangle has been found.
    fn unfound(&self, triangle: usize) -> Option<Facet> {
        let corners =
            || self.brick.design.triangles[triangle].map(|vertex| self.offsets[vertex as usize]);
        self.progress[triangle]
            .sighting
            .is_none()
            .then(|| Facet::new(corners(), self.mirrored))
    }

    /// Fractions are saved up, so that many small triangles get a bundle now and then.
    fn bundles(&mut self, rays: f32) -> u32 {
        self.owed += rays.min(MAX_RAYS) * self.effort / FAN as f32;
        let whole = self.owed as u32;
        self.owed -= whole as f32;
        whole
    }

    /// Rays in all directions. Where bricks cover most of a face, what shows is a strip along an edge, so some start
    /// there.
    fn look_from(
        &mut self,
        triangle: usize,
        [rays_each, rays_per_area, rays_per_length]: [f32; 3],
    ) {
        let Some(facet) = self.unfound(triangle) else {
            return;
        };
        let sides = facet.side_lengths();
        let anywhere = self.bundles(rays_each + rays_per_area * facet.area);
        for number in 0..anywhere + self.bundles(rays_per_length * sides.element_sum()) {
            let mut points = Facet::points(self.sequence);
            if number >= anywhere {
                move_to_edges(&mut points, 2.0 * facet.area / sides);
            }
            if self.try_bundle(
                triangle,
                &facet.bundle(self.sequence, points, 1.0, Vec3::ZERO),
            ) {
                return;
            }
        }
    }

    fn offer_to_neighbours(&mut self, found: Lead) {
        let design = &*self.brick.design;
        for vertex in design.triangles[found.triangle] {
            for triangle in design
                .traceable()
                .triangles_around(vertex)
                .iter()
                .map(|&neighbour| neighbour as usize)
            {
                let Progress {
                    parallel_tries,
                    leads,
                    last_offered_by,
                    ..
                } = self.progress[triangle];
                let is_news = leads < MAX_LEADS && last_offered_by != found.triangle as u32 + 1;
                let Some(facet) = is_news.then(|| self.unfound(triangle)).flatten() else {
                    continue;
                };
                self.progress[triangle].last_offered_by = found.triangle as u32 + 1;
                if facet.frame.z_axis.dot(found.direction) > 0.0
                    && parallel_tries < MAX_PARALLEL_TRIES
                {
                    self.progress[triangle].parallel_tries += 1;
                    let point = facet
                        .nearest(found.origin)
                        .lerp(Vec2::splat(1.0 / 3.0), 0.05);
                    if self.try_ray(
                        triangle,
                        (point, facet.point(point), found.direction),
                        f32::INFINITY,
                    ) {
                        continue;
                    }
                }
                self.deep_queue.extend((leads == 0).then_some(triangle));
                self.leads.push_back(Lead { triangle, ..found });
                self.progress[triangle].leads += 1;
            }
        }
    }

    /// Rays like the lead's: from near its origin, and leaning its way.
    fn follow(&mut self, lead: Lead) {
        let Some(facet) = self.unfound(lead.triangle) else {
            return;
        };
        let (nearest, normal) = (facet.nearest(lead.origin), facet.frame.z_axis);
        let lean = lead.direction - normal * normal.dot(lead.direction).min(0.0);
        for _ in 0..self.bundles(FAN as f32) {
            let mut points = Facet::points(self.sequence);
            for (axis, weights) in points.iter_mut().enumerate() {
                (0..FAN).for_each(|lane| {
                    let share = (lane + 1) as f32 / FAN as f32;
                    weights[lane] =
                        nearest[axis] + (weights[lane] - nearest[axis]) * (share * share)
                });
            }
            if self.try_bundle(
                lead.triangle,
                &facet.bundle(self.sequence, points, LEAD_SPREAD, lean * LEAD_LEAN),
            ) {
                return;
            }
        }
    }

    fn try_bundle(&mut self, triangle: usize, rays: &Bundle) -> bool {
        self.sequence = self.sequence.wrapping_add(1);
        let blocked_at = self.blockers.known_hits(rays, NEAR);
        (0..FAN).any(|lane| {
            blocked_at[lane] >= CAMERA_ROOM
                && self.try_ray(triangle, rays.ray(lane), blocked_at[lane])
        })
    }

    /// Keeps the triangle if the ray, which is known to end by `blocked_at`, reaches open air.
    fn try_ray(
        &mut self,
        triangle: usize,
        (point, origin, direction): (Vec2, Vec3, Vec3),
        blocked_at: f32,
    ) -> bool {
        let ray = Ray {
            anchor: self.brick.placement.translation,
            offset: origin,
            direction,
        };
        let open_at = match self.air.first_open(
            &ray,
            if blocked_at.is_finite() {
                blocked_at
            } else {
                NEAR
            },
        ) {
            None if blocked_at.is_infinite() && !self.blockers.stop(&ray, NEAR) => {
                self.air.first_open(&ray, f32::INFINITY)
            }
            open_at => open_at,
        };
        let seen = open_at.is_some_and(|distance| !self.blockers.stop(&ray, distance));
        if seen {
            self.progress[triangle].sighting = Some(Sighting::new(triangle, point));
            self.found.push(Lead {
                triangle,
                origin,
                direction: direction.normalize_or_zero(),
            });
        }
        seen
    }
}

/// Moves each point into the strip along the side that it is nearest to. `heights` are the triangle's over each side.
fn move_to_edges([us, vs]: &mut [[f32; FAN]; 2], heights: Vec3) {
    let squeeze = (EDGE_STRIP / heights).min(Vec3::ONE);
    for (u, v) in us.iter_mut().zip(vs) {
        let weights = Vec3::new(1.0 - *u - *v, *u, *v);
        let distances = weights * heights;
        let weights = Vec3::select(
            distances.cmple(Vec3::splat(distances.min_element())),
            weights * squeeze,
            weights,
        );
        (*u, *v) = (
            weights.y / weights.element_sum(),
            weights.z / weights.element_sum(),
        );
    }
}
