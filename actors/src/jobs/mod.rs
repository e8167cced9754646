//! The jobs, a file each.
//!
//! A job has two halves. Its steps are a future on the Scheduler's thread, which sends messages to
//! the DbPoller and to Storage and waits for their answers. Its heavy part is a typed request that
//! implements [`Work`](crate::worker::Work) and runs on a worker, or directly on the command line.

pub mod build;
mod context;
mod error;
pub mod export;
mod holding;
pub mod icon;
mod keeping;
pub mod model;
pub mod outdated;
pub mod physics;
pub mod picture;
pub mod prebuilt;
mod presets;
pub mod purge;
pub mod row;
pub mod stored_mesh;
pub mod view;

pub use context::{DatabaseRequests, FreeWorker, Job, Services, StorageRequests};
pub use error::{Blame, JobError};
pub use keeping::StoreRequests;
pub use presets::IconOverrides;
