//! The UGC server: its actors, its settings and its command line. `docs/architecture.md` has the
//! map.
//!
//! The product is the binary. This is a library only so that tests can reach the parsers and the
//! generated documents.

mod app;
mod cli;
mod content_manifest;
mod db;
mod digest;
mod game_client;
mod http;
mod item;
mod jobs;
pub mod link;
mod messages;
mod platform;
mod poller;
mod property;
mod scheduler;
pub mod settings;
mod status;
mod storage;
mod store;
mod worker;
mod zone_access;
mod zones;

pub use cli::doctor::boot_cfg;
pub use cli::run;
pub use http::openapi;
pub use store::enable_tls;

/// Property tests give the same cases on every run.
#[cfg(test)]
fn seeded() -> proptest::test_runner::Config {
    proptest::test_runner::Config {
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..Default::default()
    }
}
