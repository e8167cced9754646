//! Zone publishing. Nothing here runs until `zone_override_dir` is set.
//!
//! The [`Workshop`] does the work, and blocks. The commands call it directly, and a running server
//! through its [`Publisher`], which can also hold a change while players are in the zone.

mod change;
mod comparisons;
mod error;
mod files;
mod folder;
mod linked_client;
mod publisher;
mod records;
mod runner;
mod status;
mod statuses;
mod workshop;

pub use change::{Change, Checked, Upload};
pub use error::ZoneError;
pub use files::{FileMap, digest_of, sorted_entries};
pub use folder::{Backup, Manifest, PublishedFile};
pub use linked_client::LinkedClient;
pub use publisher::{Claim, IfPlayersPresent, Publisher, Wish};
pub use records::Records;
pub use status::{State, Status};
pub use workshop::{Workshop, find_zone};
