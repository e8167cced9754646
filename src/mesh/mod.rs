//! From placed parts to the shapes of a finished model, for each level of detail.
//!
//! | Step | File | Gives |
//! | --- | --- | --- |
//! | [`assemble()`] | `assemble` | A [`Brick`] for each part whose design the client has |
//! | | `size`, `crowding` | What the bricks can cost, before any of it is spent |
//! | [`survey`] | `open_air` | The places where a camera can be |
//! | | `hidden_faces` | Each brick's triangles that show from there |
//! | [`Survey::into_shapes`] | `paint` | The colour and finish of each surface |
//! | | `occlusion`, `lamps`, `light_fit` | The light at each vertex |
//! | | `pieces`, `glitter` | Each brick's triangles in model space, coloured |
//! | | `divide`, `merge` | Those gathered into shapes, with fewer triangles |
//! | | `trim` | The nearest level without the triangles that make no difference |
//! | `levels` | `budget` | The nearest level within `max_mesh_triangles` |
//! | | `far_levels` | The other levels, each simplified from the one before |
//! | [`Mesh::add_level`] | `groups` | The shapes under their shaders' names |
//!
//! `simplify` makes one shape coarser, guided by its `exposure`, and a `layer` does so to many.
//!
//! No brick's result depends on another's result, and all that looks random is seeded by the model
//! and the part. That is why any number of threads gives the same bytes.

mod assemble;
mod brick;
mod budget;
mod cell_grid;
mod crowding;
mod divide;
mod edge_splits;
mod exposure;
mod far_levels;
pub mod glitter;
mod groups;
mod hidden_faces;
mod instances;
mod lamps;
mod layer;
mod level;
mod levels;
mod light_fit;
mod lit_patch;
mod merge;
mod occlusion;
mod open_air;
mod paint;
mod pieces;
mod placed_patch;
mod rectangle;
mod rounding;
mod shades;
mod sight;
mod simplify;
mod size;
mod trim;

pub(crate) use assemble::place;
pub use assemble::{Assembly, assemble};
pub use brick::Brick;
pub(crate) use crowding::{check_crowding, leave_out_copies};
pub(crate) use instances::instances;
pub(crate) use level::survey_while;
pub use level::{Survey, survey};
pub(crate) use levels::{Built, build, levels_from_bricks};
pub(crate) use open_air::grid_bytes;
pub(crate) use paint::{has_finish, unknown_colors};
pub(crate) use size::{Kept, MeshSize, file_bytes};

pub use crate::geometry::{Finish, Group, Level, Mesh};
