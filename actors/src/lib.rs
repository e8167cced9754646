//! The UGC server: its actors, its settings and its command line. `docs/architecture.md` has the map.
//!
//! This is a library only so that tests and fuzz targets can reach the parsers; the product is the binary.

mod app;
mod cli;
mod db;
mod game_client;
mod http;
mod item;
pub mod link;
mod platform;
mod poller;
mod scheduler;
pub mod settings;
mod shared;
mod status;
mod storage;
mod worker;

pub use cli::doctor::boot_cfg;
pub use cli::run;

/// Property tests give the same cases on every run.
#[cfg(test)]
fn seeded() -> proptest::test_runner::Config {
    proptest::test_runner::Config {
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..Default::default()
    }
}
