//! A property: where its models stand, the ground under them, and a picture of it all.

mod catalog;
mod pose;
mod scenery;
mod stage;

pub use catalog::{Catalog, NoBricks};
pub use pose::{Flaw, SavedPose};
pub use scenery::{Plot, marker};
pub use stage::Stage;
