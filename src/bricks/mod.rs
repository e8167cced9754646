//! The brick designs in the game client's files, and the colours of bricks.

mod cache;
mod database;
mod design;
mod library;
pub mod palette;
mod traceable;

pub use design::{Design, Patch};
pub use library::{Library, Lookup};
pub use traceable::Traceable;

pub use crate::client::{Client, ClientError};
/// The path under which [`crate::fixtures`] was first released.
#[doc(hidden)]
pub use crate::fixtures as builtin;
