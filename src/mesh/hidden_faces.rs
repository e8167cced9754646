//! Which of a brick's triangles can be seen: those from which some ray reaches open air.
//!
//! Every triangle gets a few rays. Visible faces come in connected regions, so the real effort goes
//! to the neighbours of those found: first the very ray that worked next door, then rays like it,
//! then a deep search. Bricks do not depend on each other's results, so they can be searched on any
//! thread in any order.

use std::array;
use std::collections::VecDeque;
use std::ops::Range;

use glam::{Vec2, Vec3};

use super::Brick;
use super::open_air::Surroundings;
use super::sight::{SightTest, Sighting};
use crate::bricks::Design;
use crate::geometry::area_normal;
use crate::rays::hemisphere::{Bundle, Facet, FacetRay};
use crate::rays::sequences::FAN;
use crate::settings::ModelSettings;
use crate::supervisor::Supervisor;

/// What every triangle gets.
const SURVEY_RAYS: RayBudget = RayBudget {
    per_triangle: 3.5,
    per_square_unit: 75.0,
    per_unit_of_outline: 12.0,
};
/// What a triangle gets that is still unseen although a neighbour shows.
const DEEP_RAYS: RayBudget = RayBudget {
    per_triangle: 2.0,
    per_square_unit: 380.0,
    per_unit_of_outline: 35.0,
};
/// Bounds the time that one huge triangle takes, for its area and again for its outline.
const MAX_RAYS: f32 = 16384.0;
/// The value of `hsr_resolution` that means the ray counts above.
const DEFAULT_HSR_RESOLUTION: f32 = 1024.0;

/// How many neighbours' rays a triangle follows up, and how many it first tries as they are.
const MAX_LEADS: u8 = 16;
const MAX_PARALLEL_TRIES: u8 = 8;
/// A parallel ray starts this share of the way to the triangle's centre, to be clear of its edge.
const PARALLEL_INSET: f32 = 0.05;
/// A lead gets this many rays for each unit of the root of its triangle's area, and no more than
/// four bundles: a larger triangle would leave a larger hole.
const LEAD_RAYS_PER_UNIT: f32 = 56.0;
const MAX_LEAD_RAYS: f32 = 32.0;
/// How far rays that follow a lead stray from its direction, against how far they lean its way.
const LEAD_SPREAD: f32 = 0.4;
const LEAD_LEAN: f32 = 1.1;
/// The width of the strip along an edge that the outline's rays start in.
const EDGE_STRIP: f32 = 0.1;

/// Steps of the search between two chances to pause.
const CHECKPOINT_INTERVAL: usize = 64;
/// As the weights of the second and third corner.
const TRIANGLE_CENTRE: Vec2 = Vec2::splat(1.0 / 3.0);

/// In the design's order. If the job is cancelled, only those found so far.
pub fn visible_triangles(
    brick: &Brick,
    surroundings: &Surroundings,
    settings: &ModelSettings,
    supervisor: &dyn Supervisor,
) -> Vec<Sighting> {
    let effort = settings.hsr_resolution as f32 / DEFAULT_HSR_RESOLUTION;
    let mut search = Search::new(brick, surroundings, effort);
    for step in 1.. {
        // A cancelled job's results are thrown away, so stopping short is safe.
        if step % CHECKPOINT_INTERVAL == 0 && supervisor.checkpoint().is_err() {
            break;
        }
        // The cheapest way to find a triangle goes first.
        if let Some(find) = search.new_finds.pop() {
            search.offer_to_neighbours(find);
        } else if let Some(triangle) = search.unsurveyed.next() {
            search.look_all_around(triangle, &SURVEY_RAYS);
        } else if let Some(lead) = search.leads.pop() {
            search.follow(lead);
        } else if let Some(triangle) = search.deep_queue.pop_front() {
            search.look_all_around(triangle, &DEEP_RAYS);
        } else {
            break;
        }
    }

    let triangles = search.progress.iter();
    let mut sightings: Vec<_> = triangles.filter_map(|progress| progress.sighting).collect();
    sightings.shrink_to_fit();
    sightings
}

/// For a brick that is not searched: each triangle, as if seen at its centre.
pub fn all_triangles(brick: &Brick) -> Vec<Sighting> {
    (0..brick.design.triangles.len())
        .map(|triangle| Sighting::new(triangle, TRIANGLE_CENTRE))
        .collect()
}

/// The rays that a wholly hidden brick of this design gets at the default effort.
pub fn survey_rays(design: &Design) -> f32 {
    SURVEY_RAYS.per_triangle * design.triangles.len() as f32
        + SURVEY_RAYS.per_square_unit * design.area
        + SURVEY_RAYS.per_unit_of_outline * design.outline
}

/// How many rays a triangle gets at the default effort.
struct RayBudget {
    per_triangle: f32,
    per_square_unit: f32,
    per_unit_of_outline: f32,
}

/// The search of one brick.
struct Search<'a> {
    design: &'a Design,
    /// The design's vertices, turned but relative to the brick's origin.
    offsets: Vec<Vec3>,
    mirrored: bool,
    enlarged: bool,
    sight: SightTest<'a>,
    /// Scales the number of rays.
    effort: f32,
    /// The fraction of a bundle that earlier triangles were due and did not get.
    bundles_owed: f32,
    /// Where in the sequences of points and directions the next bundle is.
    sequence: u32,
    /// By triangle.
    progress: Vec<Progress>,
    /// Triangles just found, whose neighbours have not yet been told.
    new_finds: Vec<Find>,
    unsurveyed: Range<usize>,
    /// The latest goes first, since what stopped the rays before it is still remembered.
    leads: Vec<Lead>,
    deep_queue: VecDeque<usize>,
}

#[derive(Clone, Copy)]
struct Progress {
    sighting: Option<Sighting>,
    parallel_tries: u8,
    leads: u8,
    /// The neighbour that last offered its ray. Two that share an edge meet at both its ends.
    last_offered_by: u32,
}

/// A ray that reached open air.
#[derive(Clone, Copy)]
struct SightLine {
    origin: Vec3,
    /// Of unit length.
    direction: Vec3,
}

/// A triangle and its own line of sight.
#[derive(Clone, Copy)]
struct Find {
    triangle: usize,
    line: SightLine,
}

/// A triangle and a neighbour's line of sight.
struct Lead {
    triangle: usize,
    line: SightLine,
}

impl Progress {
    const UNTRIED: Self = Self {
        sighting: None,
        parallel_tries: 0,
        leads: 0,
        // No design has that many triangles.
        last_offered_by: u32::MAX,
    };
}

impl<'a> Search<'a> {
    fn new(brick: &'a Brick, surroundings: &'a Surroundings<'a>, effort: f32) -> Self {
        let triangle_count = brick.design.triangles.len();
        Self {
            design: &brick.design,
            offsets: brick.offsets(),
            mirrored: brick.is_mirrored(),
            enlarged: brick.is_enlarged(),
            sight: SightTest::new(brick, surroundings),
            effort,
            // Starting with a half rounds the total to the nearest.
            bundles_owed: 0.5,
            sequence: brick.sequence_start(),
            progress: vec![Progress::UNTRIED; triangle_count],
            new_finds: Vec::new(),
            unsurveyed: 0..triangle_count,
            leads: Vec::new(),
            deep_queue: VecDeque::new(),
        }
    }

    /// Rays in all directions. Where bricks cover most of a face, what shows is a strip along an
    /// edge, so some start there.
    fn look_all_around(&mut self, triangle: usize, budget: &RayBudget) {
        let Some(facet) = self.facet_if_unseen(triangle) else {
            return;
        };
        let sides = facet.side_lengths();
        let mut area = facet.area;
        let mut outline = sides.element_sum();
        if self.enlarged {
            let corners = self.design.corners(self.design.triangles[triangle]);
            let unscaled = Facet::new(corners, self.mirrored);
            area = area.min(unscaled.area);
            outline = outline.min(unscaled.side_lengths().element_sum());
        }
        let area_rays = budget.per_triangle + budget.per_square_unit * area;
        let outline_rays = budget.per_unit_of_outline * outline;
        let area_bundles = self.bundles_for(area_rays);
        let outline_bundles = self.bundles_for(outline_rays);
        for number in 0..area_bundles + outline_bundles {
            let mut points = Facet::points(self.sequence);
            if number >= area_bundles {
                let heights = 2.0 * facet.area / sides;
                move_to_edges(&mut points, heights);
            }
            let bundle = facet.bundle(self.sequence, points, 1.0, Vec3::ZERO);
            if self.try_bundle(triangle, &bundle) {
                return;
            }
        }
    }

    /// Neighbours are the triangles that touch a corner, across hard edges too.
    fn offer_to_neighbours(&mut self, find: Find) {
        let design = self.design;
        for vertex in design.triangles[find.triangle] {
            for &neighbour in design.traceable().triangles_around(vertex) {
                self.offer(neighbour as usize, find);
            }
        }
    }

    /// Tries the neighbour's very ray from `triangle`, and failing that queues the dearer searches.
    fn offer(&mut self, triangle: usize, neighbour: Find) {
        let before = self.progress[triangle];
        let is_done = before.sighting.is_some() || before.leads >= MAX_LEADS;
        if is_done || before.last_offered_by == neighbour.triangle as u32 {
            return;
        }
        self.progress[triangle].last_offered_by = neighbour.triangle as u32;
        let line = neighbour.line;
        if before.parallel_tries < MAX_PARALLEL_TRIES && self.faces(triangle, line.direction) {
            self.progress[triangle].parallel_tries += 1;
            let facet = Facet::new(self.corners(triangle), self.mirrored);
            let ray = parallel_ray(&facet, line);
            if self.sight.is_line_of_sight(&ray) {
                self.keep(triangle, ray);
                return;
            }
        }
        if before.leads == 0 {
            self.deep_queue.push_back(triangle);
        }
        self.leads.push(Lead { triangle, line });
        self.progress[triangle].leads += 1;
    }

    /// Rays like the lead's: from near its origin, and leaning its way.
    fn follow(&mut self, Lead { triangle, line }: Lead) {
        let Some(facet) = self.facet_if_unseen(triangle) else {
            return;
        };
        let nearest = facet.nearest(line.origin);
        let normal = facet.normal();
        let part_into_surface = normal * normal.dot(line.direction).min(0.0);
        let lean = (line.direction - part_into_surface) * LEAD_LEAN;
        let rays = (LEAD_RAYS_PER_UNIT * facet.area.sqrt()).min(MAX_LEAD_RAYS);
        for _ in 0..self.bundles_for(rays) {
            let mut points = Facet::points(self.sequence);
            move_towards(&mut points, nearest);
            let bundle = facet.bundle(self.sequence, points, LEAD_SPREAD, lean);
            if self.try_bundle(triangle, &bundle) {
                return;
            }
        }
    }

    /// Keeps the triangle if one of the rays is a line of sight, and returns whether it did.
    fn try_bundle(&mut self, triangle: usize, bundle: &Bundle) -> bool {
        self.sequence = self.sequence.wrapping_add(1);
        let Some(ray) = self.sight.first_in_bundle(bundle) else {
            return false;
        };
        self.keep(triangle, ray);
        true
    }

    fn keep(&mut self, triangle: usize, ray: FacetRay) {
        self.progress[triangle].sighting = Some(Sighting::new(triangle, ray.point));
        let line = SightLine {
            origin: ray.offset,
            direction: ray.direction.normalize_or_zero(),
        };
        self.new_finds.push(Find { triangle, line });
    }

    #[inline]
    fn facet_if_unseen(&self, triangle: usize) -> Option<Facet> {
        if self.progress[triangle].sighting.is_some() {
            return None;
        }
        Some(Facet::new(self.corners(triangle), self.mirrored))
    }

    #[inline]
    fn faces(&self, triangle: usize, direction: Vec3) -> bool {
        let is_counter_clockwise = area_normal(self.corners(triangle)).dot(direction) > 0.0;
        is_counter_clockwise != self.mirrored
    }

    #[inline]
    fn corners(&self, triangle: usize) -> [Vec3; 3] {
        let [a, b, c] = self.design.triangles[triangle];
        [
            self.offsets[a as usize],
            self.offsets[b as usize],
            self.offsets[c as usize],
        ]
    }

    /// Fractions are saved up, so that many small triangles get a bundle now and then.
    fn bundles_for(&mut self, rays: f32) -> u32 {
        self.bundles_owed += rays.min(MAX_RAYS) * self.effort / FAN as f32;
        let whole = self.bundles_owed as u32;
        self.bundles_owed -= whole as f32;
        whole
    }
}

/// The line's direction, from the point of the facet that is nearest to the line's origin.
fn parallel_ray(facet: &Facet, line: SightLine) -> FacetRay {
    let nearest = facet.nearest(line.origin);
    let point = nearest.lerp(TRIANGLE_CENTRE, PARALLEL_INSET);
    FacetRay {
        point,
        offset: facet.point(point),
        direction: line.direction,
    }
}

/// Crowds the points around `target`: the first nearly onto it, and the last not at all.
fn move_towards(points: &mut [[f32; FAN]; 2], target: Vec2) {
    for (weights, target) in points.iter_mut().zip(target.to_array()) {
        for (lane, weight) in weights.iter_mut().enumerate() {
            let share = (lane + 1) as f32 / FAN as f32;
            *weight = target + (*weight - target) * (share * share);
        }
    }
}

/// Moves each point into the strip along the side that it is nearest to. `heights` are the
/// triangle's over each side.
fn move_to_edges([seconds, thirds]: &mut [[f32; FAN]; 2], heights: Vec3) {
    let squeeze = (EDGE_STRIP / heights).min(Vec3::ONE);
    for (second, third) in seconds.iter_mut().zip(thirds) {
        let mut weights = [1.0 - *second - *third, *second, *third];
        let distances: [f32; 3] = array::from_fn(|side| weights[side] * heights[side]);
        // Choosing between numbers, and not between steps, lets all points move at once.
        for side in 0..3 {
            let is_nearest_side = (distances[side] <= distances[(side + 1) % 3])
                & (distances[side] <= distances[(side + 2) % 3]);
            weights[side] *= if is_nearest_side { squeeze[side] } else { 1.0 };
        }
        let scale = 1.0 / (weights[0] + weights[1] + weights[2]);
        *second = weights[1] * scale;
        *third = weights[2] * scale;
    }
}
