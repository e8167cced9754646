//! Everything around the server under test: its install, its database, its master and its clients.

mod browser;
mod database;
mod diagnosis;
pub mod exported;
pub mod http;
mod latest_schema;
mod mariadb;
mod master;
mod nginx;
mod process;
pub mod properties;
mod relay;
mod rows;
pub mod s3;
mod server;
mod site;
mod traffic_report;

use std::net::TcpListener;
use std::path::PathBuf;
use std::sync::atomic::{AtomicU16, Ordering};
use std::time::{Duration, Instant};

use ugc_core::fixtures::Kind;
use ugc_core::fixtures::models::Builder;
use ugc_core::formats::{lxfml, sd0};

pub use browser::Browser;
pub use diagnosis::Diagnosis;
pub use master::Master;
pub use nginx::Nginx;
pub use process::Process;
pub use relay::Relay;
pub use rows::{CHARACTER, Row, State};
pub use server::Server;
pub use site::{Finished, Site, copy_folder};
pub use traffic_report::TrafficReport;

/// As DLU's ids are: with bit 60 set.
pub const ID: i64 = 1 << 60;
/// The lowest id, so that its row goes after every other in the queue.
pub const SENTINEL: i64 = 0;

pub const RED: u32 = 21;
pub const BLUE: u32 = 23;
pub const MIB: u64 = 1 << 20;

/// After it, DXT5 takes one byte for each pixel.
pub const DDS_HEADER_BYTES: usize = 128;
pub const HKX_MAGIC: [u8; 4] = [0x57, 0xE0, 0xE0, 0x57];

/// Only a test that fails waits this long, so it can be generous towards a busy machine.
const WAIT_TIMEOUT: Duration = Duration::from_secs(90);
const WAIT_INTERVAL: Duration = Duration::from_millis(25);

/// Looks again and again until something is found.
#[track_caller]
pub fn wait_for<T>(what: &str, look: impl FnMut() -> Option<T>) -> T {
    wait_for_within(WAIT_TIMEOUT, what, look)
}

#[track_caller]
pub fn wait_for_within<T>(timeout: Duration, what: &str, mut look: impl FnMut() -> Option<T>) -> T {
    let deadline = Instant::now() + timeout;
    loop {
        if let Some(found) = look() {
            return found;
        }
        assert!(Instant::now() < deadline, "gave up waiting for {what}");
        std::thread::sleep(WAIT_INTERVAL);
    }
}

#[track_caller]
pub fn wait_until(what: &str, mut holds: impl FnMut() -> bool) {
    wait_for(what, || holds().then_some(()));
}

#[track_caller]
pub fn assert_contains(text: &str, words: &str) {
    assert!(text.contains(words), "{words:?} is not in:\n{text}");
}

#[track_caller]
pub fn assert_lacks(text: &str, words: &str) {
    assert!(!text.contains(words), "{words:?} is in:\n{text}");
}

/// As `assert_eq!`, but without printing two whole files.
#[track_caller]
pub fn assert_same_bytes(found: &[u8], expected: &[u8]) {
    assert!(
        found == expected,
        "the {} bytes found are not the {} expected",
        found.len(),
        expected.len()
    );
}

/// That many bricks of four studs by two, apart from each other, as the game saves them.
pub fn model(bricks: i32, color: u32) -> Vec<u8> {
    sd0::write(model_lxfml(bricks, color).as_bytes())
}

/// The text in [`model`].
pub fn model_lxfml(bricks: i32, color: u32) -> String {
    const BRICKS_PER_ROW: i32 = 10;
    let mut builder = Builder::default();
    for index in 0..bricks {
        let x = index % BRICKS_PER_ROW * 5;
        let z = index / BRICKS_PER_ROW * 3;
        builder.put(Kind::Brick, [4, 2], [x, 0, z], color);
    }
    lxfml::write(&builder.model)
}

/// Looks in `PATH`, and in `/usr/sbin`, where Debian keeps `mariadbd`.
pub fn find_program(name: &str) -> Option<PathBuf> {
    let path = std::env::var_os("PATH").unwrap_or_default();
    std::env::split_paths(&path)
        .chain(["/usr/sbin".into()])
        .map(|folder| folder.join(name))
        .find(|program| program.is_file())
}

/// For programs that cannot be given port 0.
pub fn free_port() -> u16 {
    /// The ports lie below the system's own range for outgoing connections, so that none of those
    /// takes a port before it is used.
    const FIRST_PORT: u16 = 20_000;
    /// Test processes that run at the same time mostly draw from different blocks.
    const BLOCKS: u32 = 40;
    const PORTS_PER_BLOCK: u16 = 250;
    static PORTS_TRIED: AtomicU16 = AtomicU16::new(0);

    let block = (std::process::id() % BLOCKS) as u16;
    loop {
        let offset = PORTS_TRIED.fetch_add(1, Ordering::Relaxed);
        let port = FIRST_PORT + block * PORTS_PER_BLOCK + offset;
        if TcpListener::bind(("127.0.0.1", port)).is_ok() {
            return port;
        }
    }
}
