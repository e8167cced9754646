//! The game client's files, the brick designs in them, and the colours of bricks.

pub mod builtin;
mod client;
mod design;
mod library;
pub mod palette;

pub use client::{Client, ClientError};
pub use design::{Design, Patch, Traceable};
pub use library::{Library, Lookup};
