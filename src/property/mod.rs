//! A property: where its models stand, the ground under them, and a picture of it all.

mod catalog;
mod pose;
mod props;
mod stage;

pub use catalog::{Catalog, NoBricks};
pub use pose::{Flaw, SavedPose};
pub use props::{Plot, marker};
pub use stage::Stage;
