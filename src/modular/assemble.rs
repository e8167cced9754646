//! Loads a build's modules and joins them at their connection points.

use std::collections::VecDeque;
use std::sync::Arc;

use glam::Vec3;
use image::RgbaImage;
use rustc_hash::FxHashMap;

use super::catalog::{Catalog, Module};
use super::{Combination, description};
use crate::client::{Client, ClientError};
use crate::errors::MakeError;
use crate::formats::dds;
use crate::formats::nif::{self, TextureSource};
use crate::formats::text::excerpt;
use crate::geometry::Bounds;

/// Decoded, for one build.
const MAX_TEXTURE_BYTES: usize = 128 << 20;

/// Already turned by the build type's own rotation.
pub struct Assembled {
    pub build_type: i64,
    /// Their textures are all embedded.
    pub meshes: Vec<nif::Mesh>,
    /// From the middle of the root module to the middle of the one joined last: a rocket's engine-to-nose axis.
    pub axis: Vec3,
    /// What was left out, and why.
    pub notes: Vec<String>,
}

struct Loaded<'a> {
    lot: u32,
    module: &'a Module,
    scene: nif::Scene,
    offset: Option<Vec3>,
}

impl Loaded<'_> {
    fn node(&self, name: &str) -> Option<Vec3> {
        self.scene
            .points
            .iter()
            .find(|(found, _)| found == name)
            .map(|(_, position)| *position)
    }
}

pub fn assemble(
    client: &Client,
    catalog: &Catalog,
    combination: &Combination,
) -> Result<Assembled, MakeError> {
    let mut loader = Loader {
        client,
        textures: FxHashMap::default(),
        texture_bytes: 0,
        notes: Vec::new(),
    };
    let Some(build_type) = catalog.build_type(combination.lots()) else {
        return Err(MakeError::Input(format!(
            "the client database knows no module with LOT {}",
            combination.key().replace('-', " or ")
        )));
    };
    let topology = catalog
        .topology_xml(build_type)
        .ok_or_else(|| "the client database has none".to_owned());
    let topology = topology.and_then(|xml| description::topology(xml).map_err(|error| error.0));
    let topology = topology.map_err(|reason| {
        MakeError::Input(format!(
            "build type {build_type} has no usable topology: {reason}"
        ))
    })?;

    let mut modules = Vec::new();
    for &lot in combination.lots() {
        match catalog.module(lot) {
            // A module without its mesh still takes part, since others may hang from it.
            Some(module) => modules.push(Loaded {
                lot,
                module,
                scene: loader.scene(lot, module)?,
                offset: None,
            }),
            None => loader
                .notes
                .push(format!("LOT {lot} is not a module in the client database")),
        }
    }
    let order = place(&mut modules, &topology);
    let mut notes = loader.notes;
    notes.extend(
        modules
            .iter()
            .filter(|loaded| loaded.offset.is_none())
            .map(|loaded| format!("module {} connects to nothing", loaded.lot)),
    );

    let (mut meshes, mut centres) = (Vec::new(), Vec::new());
    for index in order {
        let (offset, mut own) = (
            modules[index].offset.unwrap_or_default(),
            std::mem::take(&mut modules[index].scene.meshes),
        );
        for mesh in &mut own {
            mesh.shape
                .positions
                .iter_mut()
                .for_each(|position| *position = topology.rotation * (*position + offset));
            mesh.shape
                .normals
                .iter_mut()
                .for_each(|normal| *normal = topology.rotation * *normal);
        }
        centres.extend(
            (!own.is_empty())
                .then(|| Bounds::around(own.iter().map(|mesh| mesh.shape.bounds())).centre()),
        );
        meshes.extend(own);
    }
    let Some((first, last)) = centres.first().zip(centres.last()) else {
        return Err(MakeError::Input(format!(
            "no module has a mesh: {}",
            notes.join("; ")
        )));
    };
    // Fins and cockpits pull a module's middle off the axis, which itself is one of the three.
    let between = last - first;
    let along = between.abs().max_position();
    let axis = if between == Vec3::ZERO {
        topology.rotation * Vec3::Z
    } else {
        Vec3::AXES[along] * between[along].signum()
    };
    Ok(Assembled {
        build_type,
        meshes,
        axis,
        notes,
    })
}

/// Gives each module that connects its offset, breadth first from the root, and returns them in that order.
fn place(modules: &mut [Loaded], topology: &description::Topology) -> Vec<usize> {
    let root = modules
        .iter()
        .position(|loaded| Some(loaded.module.part_code) == topology.root_part)
        .unwrap_or(0);
    let (mut order, mut queue) = (Vec::new(), VecDeque::from([(root, Vec3::ZERO)]));
    modules[root].offset = Some(Vec3::ZERO);
    while let Some((parent, offset)) = queue.pop_front() {
        order.push(parent);
        let (part_code, xml) = (
            modules[parent].module.part_code,
            &modules[parent].module.xml,
        );
        for connection in topology
            .connections
            .iter()
            .filter(|connection| connection.parent_part == part_code)
        {
            let is_child = |loaded: &Loaded| {
                loaded.module.part_code == connection.child_part && loaded.offset.is_none()
            };
            let Some(child) = modules.iter().position(is_child) else {
                continue;
            };
            let socket = modules[parent]
                .node(&connection.location)
                .or_else(|| description::connection_point(xml, &connection.location));
            let offset = offset + socket.unwrap_or_default()
                - modules[child]
                    .node(&connection.location)
                    .unwrap_or_default();
            modules[child].offset = Some(offset);
            queue.push_back((child, offset));
        }
    }
    order
}

struct Loader<'a> {
    client: &'a Client,
    textures: FxHashMap<String, Option<Arc<RgbaImage>>>,
    texture_bytes: usize,
    notes: Vec<String>,
}

impl Loader<'_> {
    /// The file, or why there is none. Only a fault of the machine is an error.
    fn read(&self, name: &str) -> Result<Result<Vec<u8>, String>, MakeError> {
        match self.client.read(name) {
            Ok(found) => Ok(found.ok_or_else(|| "is not in the client".into())),
            Err(error @ ClientError::Pack { .. }) => Ok(Err(format!("cannot be read: {error}"))),
            Err(error) => Err(error.into()),
        }
    }

    /// Empty, with a note, if the module's mesh cannot be had.
    fn scene(&mut self, lot: u32, module: &Module) -> Result<nif::Scene, MakeError> {
        let asset = module.render_asset.replace('\\', "/").replace("//", "/");
        let read = self.read(&asset)?.and_then(|bytes| {
            nif::read(&bytes, 0).map_err(|error| format!("is unreadable: {error}"))
        });
        let mut scene = read.unwrap_or_else(|reason| {
            self.notes
                .push(format!("module {lot}: {} {reason}", excerpt(&asset, 120)));
            nif::Scene::default()
        });
        self.notes.extend(
            scene
                .notes
                .drain(..)
                .take(3)
                .map(|note| format!("module {lot}: {note}")),
        );
        let folder = asset.rsplit_once('/').map_or("", |(folder, _)| folder);
        for mesh in &mut scene.meshes {
            if let Some(TextureSource::File(name)) = &mesh.texture {
                mesh.texture = self
                    .texture(lot, folder, &name.replace('\\', "/"))?
                    .map(TextureSource::Embedded);
            }
        }
        Ok(scene)
    }

    fn texture(
        &mut self,
        lot: u32,
        folder: &str,
        name: &str,
    ) -> Result<Option<Arc<RgbaImage>>, MakeError> {
        let beside = format!("{folder}/{name}");
        if let Some(known) = self.textures.get(&beside) {
            return Ok(known.clone());
        }
        // Exporters leave the artist's own path and the source picture's extension in the name.
        let file_name = name.rsplit('/').next().unwrap_or(name);
        let bare = format!(
            "{folder}/{}.dds",
            file_name
                .rsplit_once('.')
                .map_or(file_name, |(stem, _)| stem)
        );
        let mut picture = Err("is left out, since the build's textures are too large".to_owned());
        for candidate in [&beside, name, &bare]
            .into_iter()
            .filter(|_| self.texture_bytes < MAX_TEXTURE_BYTES)
        {
            picture = self.read(candidate)?.and_then(|bytes| {
                dds::read(&bytes).map_err(|error| format!("is unreadable: {error}"))
            });
            if picture.is_ok() {
                break;
            }
        }
        let picture = picture
            .map_err(|reason| {
                self.notes.push(format!(
                    "module {lot}: the texture {} {reason}",
                    excerpt(name, 120)
                ))
            })
            .ok()
            .map(Arc::new);
        self.texture_bytes += picture.as_ref().map_or(0, |picture| picture.as_raw().len());
        self.textures.insert(beside, picture.clone());
        Ok(picture)
    }
}
