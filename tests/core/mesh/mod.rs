//! The mesh, as read back from the NIF that the whole pipeline gives.

mod assembly;
mod levels;
mod light;
mod paint;
mod shapes;
mod visibility;

use ugc_core::formats::lxfml::Model;
use ugc_core::formats::nif;

use crate::support::Bench;

/// Settings for the finest level with every face and no light.
const AS_BUILT: &str = "lods=0 remove_hidden_faces=0 bake_ao=0";

const WHITE: u32 = 1;
const RED: u32 = 21;
const CLEAR: u32 = 40;

/// The first shape in the file, which for a small model of one finish is the only one.
fn first_mesh(bench: &Bench, model: &Model, changes: &str) -> nif::Mesh {
    bench.scene(model, changes).meshes.remove(0)
}
