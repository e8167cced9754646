//! Gamebryo NIF files: ours are written as version 20.3.0.9, and the client's own are read.

mod builder;
mod container;
mod model;
mod read;
mod texture;

pub use builder::{Builder, Link, Material, Texturing};
pub use model::{Written, write_assembly, write_model, write_unlit};
pub use read::{Mesh, Scene, TextureSource, read};

const HEADER_LINE_START: &str = "Gamebryo File Format, Version ";
const VERSION: u32 = 0x1403_0009;
