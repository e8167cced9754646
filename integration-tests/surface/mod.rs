//! Snapshots of what operators, game clients and the dashboard rely on, taken from the running
//! binary. A snapshot that changes is a change to what was released.
//!
//! To accept an intended change, run the test with `INSTA_UPDATE=always` and review the diff.

mod commands;
mod json;
mod metrics;
mod routes;
mod settings;

use crate::harness::{Server, Site};

const ADMIN_KEY: &str = "the master's password";

/// Serves the released files, so that there is an item of every kind with little to make first.
fn serve_released_files(site: &Site, settings: &str) -> Server {
    site.db.set_master(1, ADMIN_KEY);
    let server = site.start_with(settings);
    server.wait_for_status("/made", 1);
    site.db.settle();
    server
}
