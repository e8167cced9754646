//! Binary glTF 2.0, for modders' tools and the console.
//!
//! A finished mesh has vertex colours, and materials for plastic, glass, metal and each colour that
//! glows. A car or rocket has further materials for its textures. A model as built has each design
//! once, and a node for each brick. A property has each model once, and a node for each copy.

mod assembly;
mod document;
mod file;
mod instances;
mod materials;

pub use assembly::{Assembly, MeshIndex};
pub(crate) use document::Extras;
pub(crate) use instances::{Instance, Instances, PaintedShape, write_instances};

use self::document::{Mesh, Node};
use self::file::Arrays;
use self::materials::{Materials, Pictures};
use super::nif;
use crate::color::to_linear;
use crate::supervisor::{Cancelled, Supervisor, Threads};

/// Sparkles are left out, since they are nothing without the client's shader.
pub fn write(scene: &nif::Scene) -> Vec<u8> {
    write_pausing(scene, Extras::default(), &Threads::new(1)).expect("plain threads never cancel")
}

pub(crate) fn write_pausing(
    scene: &nif::Scene,
    extras: Extras,
    supervisor: &dyn Supervisor,
) -> Result<Vec<u8>, Cancelled> {
    let root = Branch {
        name: "Model",
        parent: None,
        meshes: &scene.meshes,
    };
    write_tree(&[root], extras, supervisor)
}

/// A node, and what it shows itself.
pub(crate) struct Branch<'a> {
    pub name: &'a str,
    /// The index of an earlier branch.
    pub parent: Option<usize>,
    pub meshes: &'a [nif::Mesh],
}

pub(crate) fn write_tree(
    branches: &[Branch],
    extras: Extras,
    supervisor: &dyn Supervisor,
) -> Result<Vec<u8>, Cancelled> {
    let mut arrays = Arrays::default();
    let mut materials = Materials::default();
    let mut pictures = Pictures::new();
    let mut nodes: Vec<Node> = Vec::new();
    let mut meshes = Vec::new();
    for (index, branch) in branches.iter().enumerate() {
        let mut primitives = Vec::new();
        for mesh in branch.meshes {
            supervisor.checkpoint()?;
            primitives.extend(materials.dress(mesh, &mut arrays, &mut pictures));
        }
        let mut node = Node::new(branch.name.to_owned(), None);
        if !primitives.is_empty() {
            node.mesh = Some(meshes.len());
            meshes.push(Mesh { primitives });
        }
        nodes.push(node);
        if let Some(parent) = branch.parent {
            nodes[parent].children.push(index);
        }
    }
    arrays.into_file(nodes, meshes, materials.into_list(), extras, supervisor)
}

fn linear_color([red, green, blue, alpha]: [f32; 4]) -> [f32; 4] {
    let linear = [to_linear(red), to_linear(green), to_linear(blue), alpha];
    linear.map(|channel| channel.min(1.0))
}
