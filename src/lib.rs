//! Bytes in, bytes out: a brick model's LXFML becomes its mesh, icon and physics files.
//!
//! Nothing here knows of actors, the database or HTTP, and the only I/O is reading the game client's folder.
//! [`make`] is the way in.

pub mod bricks;
pub mod client;
pub mod color;
pub mod errors;
pub mod fixtures;
pub mod formats;
pub mod geometry;
pub mod icon;
pub mod make;
pub mod mesh;
pub mod modular;
pub mod physics;
pub mod random;
pub mod rays;
pub mod settings;
pub mod stats;
pub mod supervisor;
