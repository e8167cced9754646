//! Binary glTF 2.0, for modders' tools and the console.
//!
//! A finished mesh has vertex colours, and one material each for opaque and transparent bricks. A
//! model as built has each design once, and a node for each brick.

mod document;
mod file;
mod instances;

pub(crate) use instances::{Instance, Instances, PaintedShape, write_instances};

use self::document::{Material, Mesh, Node, Surface};
use self::file::Arrays;
use super::nif;
use crate::color::to_linear;
use crate::geometry::Finish;
use crate::supervisor::{Cancelled, Supervisor, Threads};

const PLASTIC_ROUGHNESS: f64 = 0.25;

/// Sparkles are left out, since they are nothing without the client's shader.
pub fn write(scene: &nif::Scene) -> Vec<u8> {
    write_pausing(scene, &Threads::new(1)).expect("plain threads never cancel")
}

pub(crate) fn write_pausing(
    scene: &nif::Scene,
    supervisor: &dyn Supervisor,
) -> Result<Vec<u8>, Cancelled> {
    let mut arrays = Arrays::default();
    let mut primitives = Vec::new();
    for mesh in &scene.meshes {
        supervisor.checkpoint()?;
        if Finish::of_group(&mesh.name) != Finish::Sparkle {
            let mut primitive = arrays.add_shape(&mesh.shape);
            primitive.material = usize::from(mesh.transparent);
            primitives.push(primitive);
        }
    }
    let node = Node {
        name: "Model",
        mesh: 0,
        matrix: None,
    };
    let meshes = vec![Mesh { primitives }];
    let materials = [false, true].map(|transparent| plastic(transparent, None));
    arrays.into_file(vec![node], meshes, materials.into(), supervisor)
}

/// Without a `color` it takes the vertices'.
fn plastic(transparent: bool, color: Option<[f32; 4]>) -> Material {
    Material {
        name: if transparent { "Transparent" } else { "Opaque" },
        pbr_metallic_roughness: Surface {
            base_color_factor: color,
            metallic_factor: 0,
            roughness_factor: PLASTIC_ROUGHNESS,
        },
        alpha_mode: transparent.then_some("BLEND"),
    }
}

fn linear_color([red, green, blue, alpha]: [f32; 4]) -> [f32; 4] {
    let linear = [to_linear(red), to_linear(green), to_linear(blue), alpha];
    linear.map(|channel| channel.min(1.0))
}
