//! Binary glTF 2.0, for modders' tools and the console.
//!
//! A finished mesh has vertex colours, and one material each for opaque and transparent bricks. A
//! car or rocket has further materials for its textures. A model as built has each design once, and
//! a node for each brick. A property has each model once, and a node for each copy.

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
use self::materials::Materials;
use super::nif;
use crate::color::to_linear;
use crate::geometry::Finish;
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
    let mut arrays = Arrays::default();
    let mut materials = Materials::default();
    let mut primitives = Vec::new();
    for mesh in &scene.meshes {
        supervisor.checkpoint()?;
        if Finish::of_group(&mesh.name) != Finish::Sparkle {
            let mut primitive = arrays.add_shape(&mesh.shape);
            materials.dress(&mut primitive, mesh, &mut arrays);
            primitives.push(primitive);
        }
    }
    let node = Node {
        name: "Model".into(),
        mesh: 0,
        matrix: None,
    };
    let meshes = vec![Mesh { primitives }];
    arrays.into_file(
        vec![node],
        meshes,
        materials.into_list(),
        extras,
        supervisor,
    )
}

fn linear_color([red, green, blue, alpha]: [f32; 4]) -> [f32; 4] {
    let linear = [to_linear(red), to_linear(green), to_linear(blue), alpha];
    linear.map(|channel| channel.min(1.0))
}
