//! The picture of a property. Its meshes are added one at a time, each within its share of a fixed
//! number of vertices, so that the memory is bounded however many and however large they are.

use std::ops::Range;

use glam::{Mat3, Vec3};
use image::RgbaImage;
use meshopt::VertexDataAdapter;

use super::{Plot, marker};
use crate::errors::MakeError;
use crate::formats::nif;
use crate::geometry::{Bounds, Finish, Placement, Shape};
use crate::icon::{self, Subject, Surface};
use crate::settings::IconSettings;
use crate::supervisor::{Cancelled, Reservation, Supervisor};

/// About three for each pixel.
const MAX_VERTICES: usize = 1_400_000;
/// A vertex takes at least this much of a NIF of ours.
const FILE_BYTES_PER_VERTEX: u64 = 40;
/// Its position, normal and colour, its triangles, and what the renderer adds.
const BYTES_PER_VERTEX: u64 = 76;
const BYTES_PER_MARKER: u64 = 2048;
const FARTHEST_LEVEL: usize = usize::MAX;
/// What lies further than this from the middle of the property is left out, since it would shrink
/// the rest to a dot. No plot is as large, and the world's origin lies further below each.
const REACH: f32 = 350.0;

pub struct Stage {
    solids: Vec<Solid>,
    /// For each thing that stands on the stage, its solids.
    things: Vec<Thing>,
    vertices_left: usize,
    /// Of the meshes that have yet to come.
    file_bytes_left: u64,
    memory_bytes: u64,
}

/// A shape in world coordinates.
struct Solid {
    shape: Shape,
    finish: Finish,
    transparent: bool,
    emissive: f32,
}

struct Thing {
    solids: Range<usize>,
    bounds: Bounds,
}

impl Stage {
    pub const WIDTH: u32 = 880;
    pub const HEIGHT: u32 = 550;

    /// `file_bytes` is the size of the NIFs that will be added, each counted once for each copy.
    pub fn new(file_bytes: u64, markers: usize) -> Self {
        let vertices = (file_bytes / FILE_BYTES_PER_VERTEX).min(MAX_VERTICES as u64);
        Self {
            solids: Vec::new(),
            things: Vec::new(),
            vertices_left: vertices as usize,
            file_bytes_left: file_bytes,
            memory_bytes: BYTES_PER_VERTEX * vertices + BYTES_PER_MARKER * markers as u64,
        }
    }

    /// The most that the stage will hold. Its caller reserves this.
    pub fn memory_bytes(&self) -> u64 {
        self.memory_bytes
    }

    /// Adds copies of a model at the finest level that fits their share, or coarser still.
    /// `announced_bytes` is what one copy counted for in [`Stage::new`].
    pub fn add_model(
        &mut self,
        nif: &[u8],
        announced_bytes: u64,
        placements: &[Placement],
        supervisor: &dyn Supervisor,
    ) -> Result<(), MakeError> {
        let share = announced_bytes as f64 / self.file_bytes_left.max(1) as f64;
        let allowed_vertices = (share.min(1.0) * self.vertices_left as f64) as usize;
        let bytes_of_all_copies = announced_bytes * placements.len() as u64;
        self.file_bytes_left = self.file_bytes_left.saturating_sub(bytes_of_all_copies);

        let mut scene = nif::read_pausing(nif, 0, supervisor)?;
        if vertex_count(&scene) > allowed_vertices {
            drop(scene);
            scene = nif::read_pausing(nif, FARTHEST_LEVEL, supervisor)?;
        }
        let vertices = vertex_count(&scene);
        if vertices > allowed_vertices {
            for mesh in &mut scene.meshes {
                supervisor.checkpoint()?;
                mesh.shape = coarser(&mesh.shape, allowed_vertices as f32 / vertices as f32);
            }
        }
        let added_vertices = vertex_count(&scene) * placements.len();
        self.vertices_left = self.vertices_left.saturating_sub(added_vertices);
        for placement in placements {
            supervisor.checkpoint()?;
            self.add_copy(&scene, placement);
        }
        Ok(())
    }

    pub fn add_marker(&mut self, position: Vec3) {
        self.add_copy(&marker(), &Placement::at(position));
    }

    fn add_copy(&mut self, scene: &nif::Scene, placement: &Placement) {
        let first = self.solids.len();
        for mesh in &scene.meshes {
            let finish = Finish::of_group(&mesh.name);
            if finish != Finish::Sparkle && !mesh.shape.triangles.is_empty() {
                self.solids.push(Solid {
                    shape: placed(&mesh.shape, placement),
                    finish,
                    transparent: mesh.transparent,
                    emissive: mesh.emissive,
                });
            }
        }
        let solids = first..self.solids.len();
        let boxes = self.solids[solids.clone()]
            .iter()
            .map(|solid| solid.shape.bounds());
        let bounds = Bounds::around(boxes);
        if !bounds.is_empty() {
            self.things.push(Thing { solids, bounds });
        }
    }

    /// On a transparent background. The models fill the picture, and the ground may run past it.
    pub fn draw(
        &self,
        plot: Option<&Plot>,
        supervisor: &dyn Supervisor,
    ) -> Result<RgbaImage, Cancelled> {
        let settings = look();
        let reservation = Reservation::new(supervisor);
        let has_glass = true;
        reservation.for_the_rest(icon::memory_bytes(&settings, 0, has_glass))?;

        let ground = plot.map(Plot::ground).unwrap_or_default();
        let middle = self.middle();
        let is_in_reach =
            |bounds: Bounds| middle.is_none_or(|middle| bounds.centre().distance(middle) < REACH);
        let mut surfaces = Vec::new();
        for mesh in &ground.meshes {
            if is_in_reach(mesh.shape.bounds()) {
                surfaces.push(Surface::of_nif_mesh(mesh, Finish::Plastic));
            }
        }
        let backdrop_surfaces = surfaces.len();
        for thing in self.things.iter().filter(|thing| is_in_reach(thing.bounds)) {
            surfaces.extend(self.solids[thing.solids.clone()].iter().map(Solid::surface));
        }
        let subject = Subject {
            surfaces,
            rotation: Mat3::IDENTITY,
            is_made_of_bricks: false,
        };
        icon::draw_landscape(
            &subject,
            backdrop_surfaces,
            &settings,
            Self::HEIGHT,
            &reservation,
        )
    }

    /// Of the thing whose place is the most usual, so that strays have no say.
    fn middle(&self) -> Option<Vec3> {
        let mut centres: Vec<Vec3> = self
            .things
            .iter()
            .map(|thing| thing.bounds.centre())
            .collect();
        let mut median = Vec3::ZERO;
        for axis in 0..3 {
            centres.sort_by(|one, other| one[axis].total_cmp(&other[axis]));
            median[axis] = centres.get(centres.len() / 2)?[axis];
        }
        let from_median = |centre: &Vec3| centre.distance(median);
        centres
            .into_iter()
            .min_by(|one, other| from_median(one).total_cmp(&from_median(other)))
    }
}

impl Solid {
    fn surface(&self) -> Surface<'_> {
        Surface {
            shape: &self.shape,
            finish: self.finish,
            transparent: self.transparent,
            two_sided: false,
            emissive: self.emissive,
            texture: None,
            wraps: [false; 2],
        }
    }
}

/// From higher up than an icon, and less bright and glossy, since most of what shows faces the sun.
fn look() -> IconSettings {
    IconSettings {
        icon_size: Stage::WIDTH,
        icon_yaw: 35.0,
        icon_pitch: 30.0,
        icon_fov: 25.0,
        icon_margin: 1.12,
        icon_sun_yaw: -25.0,
        icon_shadow_strength: 0.7,
        icon_specular: 0.03,
        icon_exposure: 2.2,
        ..IconSettings::default()
    }
}

fn vertex_count(scene: &nif::Scene) -> usize {
    let counts = scene.meshes.iter().map(|mesh| mesh.shape.positions.len());
    counts.sum()
}

fn placed(shape: &Shape, placement: &Placement) -> Shape {
    let positions = shape.positions.iter().map(|&point| placement.apply(point));
    let normals = shape
        .normals
        .iter()
        .map(|&normal| placement.linear * normal);
    Shape {
        positions: positions.collect(),
        normals: normals.collect(),
        colors: shape.colors.clone(),
        triangles: shape.triangles.clone(),
        ..Shape::default()
    }
}

/// With about that share of the vertices. It is crude, but a model is then a few pixels large.
fn coarser(shape: &Shape, share: f32) -> Shape {
    const ANY_ERROR: f32 = f32::MAX;
    let corners = shape.triangles.as_flattened();
    let corners: Vec<u32> = corners.iter().copied().map(u32::from).collect();
    let bytes = bytemuck::cast_slice(&shape.positions);
    let Ok(positions) = VertexDataAdapter::new(bytes, size_of::<Vec3>(), 0) else {
        return Shape::default();
    };
    let wanted_triangles = (share * shape.positions.len() as f32) as usize;
    let wanted_corners = corners.len().min(3 * wanted_triangles);
    let kept = meshopt::simplify_sloppy(&corners, &positions, wanted_corners, ANY_ERROR, None);

    let mut coarse = Shape::default();
    let mut new_indices = vec![None; shape.positions.len()];
    for triangle in kept.as_chunks::<3>().0 {
        let renumbered = triangle.map(|vertex| {
            let vertex = vertex as usize;
            *new_indices[vertex].get_or_insert_with(|| {
                coarse.positions.push(shape.positions[vertex]);
                coarse.normals.push(shape.normals[vertex]);
                coarse.colors.push(shape.colors[vertex]);
                (coarse.positions.len() - 1) as u16
            })
        });
        coarse.triangles.push(renumbered);
    }
    coarse
}
