//! Gamebryo NIF files: ours are written as version 20.3.0.9, and the client's own are read.

mod builder;
mod container;
mod inherited;
mod model;
mod properties;
mod read;
mod shape_data;
mod texture;
mod unlit_delta;

pub use builder::Builder;
pub(crate) use container::{START_BYTES, block_count};
pub use model::{Written, write_assembly, write_model, write_unlit};
pub(crate) use model::{write_model_named, write_model_pausing, write_unlit_pausing};
pub use properties::{Material, Texturing};
pub use read::{Mesh, Scene, TextureSource, read, read_pausing};
pub(crate) use unlit_delta::write_unlit_delta;

/// A block's number.
pub type Link = i32;
/// A link to no block, or the index of no string.
const NONE: Link = -1;

const HEADER_LINE_START: &str = "Gamebryo File Format, Version ";
const VERSION: u32 = 0x1403_0009;
/// The client blends a shape only when its material's alpha is below this, whatever the blend
/// flags say.
const LEAST_OPAQUE_ALPHA: f32 = 0.99999;
