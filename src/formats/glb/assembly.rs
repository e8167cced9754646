//! Many models in one file, of which only one is in memory at a time.
//!
//! The file's head says where everything lies, so each model is needed twice: first to be measured
//! by [`Assembly::add_mesh`], and after the head for [`Assembly::content_of`], in the same order.

use std::mem;

use super::document::{Extras, Mesh, Node, Primitive};
use super::file::Arrays;
use super::materials::{Materials, Pictures};
use crate::formats::{Malformed, malformed, nif};
use crate::geometry::Placement;
use crate::supervisor::{Cancelled, Supervisor};

/// The format's lengths have 32 bits, and some readers take them as signed.
const MAX_CONTENT_BYTES: usize = 2000 << 20;

#[derive(Default)]
pub struct Assembly {
    arrays: Arrays<'static>,
    materials: Materials,
    meshes: Vec<Mesh>,
    nodes: Vec<Node>,
}

#[derive(Clone, Copy)]
pub struct MeshIndex(usize);

impl Assembly {
    /// Fails if the scene is empty, or if the file would become too large.
    pub fn add_mesh(&mut self, scene: &nif::Scene) -> Result<MeshIndex, Malformed> {
        let mut alone = Arrays::default();
        if add_shapes(scene, &mut alone, &mut Materials::default()).is_empty() {
            malformed!("its mesh has no triangles");
        }
        if self.arrays.size() + alone.size() > MAX_CONTENT_BYTES {
            malformed!("the GLB file would pass {} MiB", MAX_CONTENT_BYTES >> 20);
        }
        let mut arrays = mem::take(&mut self.arrays).without_content();
        let primitives = add_shapes(scene, &mut arrays, &mut self.materials);
        self.arrays = arrays.without_content();
        self.meshes.push(Mesh { primitives });
        Ok(MeshIndex(self.meshes.len() - 1))
    }

    pub fn add_node(&mut self, name: String, MeshIndex(mesh): MeshIndex, placement: &Placement) {
        let mut node = Node::placed(name, mesh, placement);
        // The format wants its default left out.
        if *placement == Placement::IDENTITY {
            node.matrix = None;
        }
        self.nodes.push(node);
    }

    /// All of the file that comes before the meshes' content.
    pub fn into_head(self, supervisor: &dyn Supervisor) -> Result<Vec<u8>, Cancelled> {
        let materials = self.materials.into_list();
        let extras = Extras::default();
        self.arrays
            .into_file(self.nodes, self.meshes, materials, extras, supervisor)
    }

    /// The bytes that one mesh takes in the file.
    pub fn content_of(
        scene: &nif::Scene,
        supervisor: &dyn Supervisor,
    ) -> Result<Vec<u8>, Cancelled> {
        let mut arrays = Arrays::default();
        add_shapes(scene, &mut arrays, &mut Materials::default());
        let mut content = Vec::with_capacity(arrays.size());
        arrays.write_content(&mut content, supervisor)?;
        Ok(content)
    }
}

fn add_shapes<'a>(
    scene: &'a nif::Scene,
    arrays: &mut Arrays<'a>,
    materials: &mut Materials,
) -> Vec<Primitive> {
    let mut pictures = Pictures::new();
    let mut primitives = Vec::new();
    for mesh in &scene.meshes {
        primitives.extend(materials.dress(mesh, arrays, &mut pictures));
    }
    primitives
}
