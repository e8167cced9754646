//! Joins a build's modules at their connection points.

use std::collections::VecDeque;

use glam::{Mat3, Vec3};

use super::Combination;
use super::catalog::{Catalog, Module};
use super::description::{self, Topology};
use super::loader::Loader;
use crate::client::Client;
use crate::errors::MakeError;
use crate::formats::nif;
use crate::geometry::Bounds;
use crate::icon;
use crate::supervisor::{Reservation, Supervisor, Threads};

/// Already turned by the build type's own rotation.
pub struct Assembled {
    pub build_type: i64,
    /// Their textures are all embedded.
    pub meshes: Vec<nif::Mesh>,
    /// From the middle of the root module to the middle of the one joined last. For a rocket this
    /// is from its engine to its nose.
    pub axis: Vec3,
    /// What was left out, and why.
    pub notes: Vec<String>,
}

pub fn assemble(
    client: &Client,
    catalog: &Catalog,
    combination: &Combination,
) -> Result<Assembled, MakeError> {
    assemble_reserving(client, catalog, combination, &Threads::new(1))
}

/// [`assemble`] as the start of a job. It reserves the memory for each file before reading it, and
/// then for drawing the build at any size or writing it as a NIF or GLB.
pub fn assemble_reserving(
    client: &Client,
    catalog: &Catalog,
    combination: &Combination,
    supervisor: &dyn Supervisor,
) -> Result<Assembled, MakeError> {
    let reservation = Reservation::new(supervisor);
    let build = join_modules(Loader::new(client, &reservation), catalog, combination)?;
    let shapes = build.meshes.iter().map(|mesh| &mesh.shape);
    let vertices = shapes.map(|shape| shape.positions.len()).sum();
    let file_bytes = build.meshes.iter().map(nif::Mesh::memory_bytes).sum();
    reservation.for_the_rest(icon::max_memory_bytes(vertices).max(file_bytes))?;
    Ok(build)
}

fn join_modules(
    loader: Loader,
    catalog: &Catalog,
    combination: &Combination,
) -> Result<Assembled, MakeError> {
    let Some(build_type) = catalog.build_type(combination.lots()) else {
        let lots = combination.key().replace('-', " or ");
        return Err(MakeError::Input(format!(
            "the client database knows no module with LOT {lots}"
        )));
    };
    let topology = read_topology(catalog, build_type)?;
    let mut notes = Vec::new();
    let mut loose = load_modules(loader, catalog, combination, &mut notes)?;
    let joined = join(&mut loose, &topology);
    for module in loose {
        notes.push(format!("module {} connects to nothing", module.lot));
    }

    let mut meshes = Vec::new();
    let mut centres = Vec::new();
    for module in joined {
        let own = module.into_placed_meshes(topology.rotation);
        if !own.is_empty() {
            let bounds = Bounds::around(own.iter().map(|mesh| mesh.shape.bounds()));
            centres.push(bounds.centre());
        }
        meshes.extend(own);
    }
    if meshes.is_empty() {
        let reasons = notes.join("; ");
        return Err(MakeError::Input(format!("no module has a mesh: {reasons}")));
    }
    let first_to_last = centres[centres.len() - 1] - centres[0];
    let axis = nearest_axis(first_to_last).unwrap_or(topology.rotation * Vec3::Z);
    Ok(Assembled {
        build_type,
        meshes,
        axis,
        notes,
    })
}

fn read_topology(catalog: &Catalog, build_type: i64) -> Result<Topology, MakeError> {
    let unusable = |reason: &str| {
        MakeError::Input(format!(
            "build type {build_type} has no usable topology: {reason}"
        ))
    };
    let Some(xml) = catalog.topology_xml(build_type) else {
        return Err(unusable("the client database has none"));
    };
    description::topology(xml).map_err(|error| unusable(&error.to_string()))
}

/// A module without its mesh is kept too, since others may hang from it.
fn load_modules<'a>(
    mut loader: Loader,
    catalog: &'a Catalog,
    combination: &Combination,
    notes: &mut Vec<String>,
) -> Result<Vec<LoadedModule<'a>>, MakeError> {
    let mut modules = Vec::new();
    for &lot in combination.lots() {
        let Some(module) = catalog.module(lot) else {
            notes.push(format!("LOT {lot} is not a module in the client database"));
            continue;
        };
        let mut scene = loader.scene(&module.render_asset)?;
        for note in scene.notes.drain(..) {
            notes.push(format!("module {lot}: {note}"));
        }
        modules.push(LoadedModule {
            lot,
            module,
            scene,
            offset: Vec3::ZERO,
        });
    }
    Ok(modules)
}

/// Takes each module that connects out of `loose`, which is not empty, and gives it its offset.
/// Returns them breadth first from the root.
fn join<'a>(loose: &mut Vec<LoadedModule<'a>>, topology: &Topology) -> Vec<LoadedModule<'a>> {
    let root = topology.root_part.and_then(|part| take_part(loose, part));
    let root = root.unwrap_or_else(|| loose.remove(0));
    let mut joined = Vec::new();
    let mut queue = VecDeque::from([root]);
    while let Some(parent) = queue.pop_front() {
        for connection in &topology.connections {
            if connection.parent_part == parent.module.part_code
                && let Some(mut child) = take_part(loose, connection.child_part)
            {
                let socket = parent.socket(&connection.location).unwrap_or_default();
                let plug = child.node(&connection.location).unwrap_or_default();
                child.offset = parent.offset + socket - plug;
                queue.push_back(child);
            }
        }
        joined.push(parent);
    }
    joined
}

fn take_part<'a>(modules: &mut Vec<LoadedModule<'a>>, part_code: i64) -> Option<LoadedModule<'a>> {
    let index = modules
        .iter()
        .position(|loaded| loaded.module.part_code == part_code)?;
    Some(modules.remove(index))
}

/// Fins and cockpits pull a module's middle off the build's axis, which is one of X, Y and Z.
fn nearest_axis(direction: Vec3) -> Option<Vec3> {
    if direction == Vec3::ZERO {
        return None;
    }
    let longest = direction.abs().max_position();
    Some(Vec3::AXES[longest] * direction[longest].signum())
}

struct LoadedModule<'a> {
    lot: u32,
    module: &'a Module,
    scene: nif::Scene,
    /// From the root module.
    offset: Vec3,
}

impl LoadedModule<'_> {
    fn node(&self, wanted: &str) -> Option<Vec3> {
        let (_, position) = self.scene.points.iter().find(|(name, _)| name == wanted)?;
        Some(*position)
    }

    /// Where another module attaches: at the mesh's node, or else where the description says.
    fn socket(&self, location: &str) -> Option<Vec3> {
        self.node(location)
            .or_else(|| description::connection_point(&self.module.xml, location))
    }

    fn into_placed_meshes(self, rotation: Mat3) -> Vec<nif::Mesh> {
        let mut meshes = self.scene.meshes;
        for mesh in &mut meshes {
            for position in &mut mesh.shape.positions {
                *position = rotation * (*position + self.offset);
            }
            for normal in &mut mesh.shape.normals {
                *normal = rotation * *normal;
            }
        }
        meshes
    }
}
