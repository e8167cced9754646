//! The brick designs in the game client's files, and the colours of bricks.

mod design;
mod library;
pub mod palette;

pub use crate::client::{Client, ClientError};
#[doc(hidden)]
pub use crate::fixtures as builtin;
pub use design::{Design, Patch, Traceable};
pub use library::{Library, Lookup};
