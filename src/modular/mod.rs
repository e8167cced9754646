//! Cars and rockets: a list of module LOTs becomes an assembled mesh to draw an icon from.

mod assemble;
mod catalog;
mod combination;
mod description;
mod loader;
mod pose;

pub use assemble::{Assembled, assemble, assemble_reserving};
pub use catalog::Catalog;
pub use combination::Combination;
pub use pose::subject;

pub use crate::client::database::CATALOG_TABLES;
