mod database;
pub mod http;
mod master;
mod server;
mod site;

use std::time::{Duration, Instant};

use ugc_core::bricks::builtin::{Kind, models::Builder};
use ugc_core::formats::{lxfml, sd0};

pub use master::Master;
pub use server::Server;
pub use site::{Site, copy_folder};

/// As DLU's ids are: with bit 60 set.
pub const ID: i64 = 1 << 60;

#[track_caller]
pub fn wait_for<T>(what: &str, mut look: impl FnMut() -> Option<T>) -> T {
    let deadline = Instant::now() + Duration::from_secs(90);
    loop {
        if let Some(found) = look() {
            return found;
        }
        assert!(Instant::now() < deadline, "gave up waiting for {what}");
        std::thread::sleep(Duration::from_millis(25));
    }
}

#[track_caller]
pub fn wait_until(what: &str, mut holds: impl FnMut() -> bool) {
    wait_for(what, || holds().then_some(()));
}

/// Long enough for several polls: for showing that something does not happen.
pub fn let_time_pass() {
    std::thread::sleep(Duration::from_millis(700));
}

/// A row of that many bricks, apart from each other, as the game saves it.
pub fn model(bricks: i32, color: u32) -> Vec<u8> {
    let mut builder = Builder::default();
    for index in 0..bricks {
        builder.put(
            Kind::Brick,
            [4, 2],
            [index % 10 * 5, 0, index / 10 * 3],
            color,
        );
    }
    sd0::write(lxfml::write(&builder.model).as_bytes())
}

pub fn find_program(name: &str) -> Option<std::path::PathBuf> {
    let path = std::env::var_os("PATH").unwrap_or_default();
    std::env::split_paths(&path)
        .chain(["/usr/sbin".into()])
        .map(|folder| folder.join(name))
        .find(|program| program.is_file())
}

pub fn free_port() -> u16 {
    use std::sync::atomic::{AtomicU16, Ordering};
    // Below the system's own range for outgoing connections, so that none takes the port before it is used.
    static NEXT: AtomicU16 = AtomicU16::new(0);
    let candidate =
        || 20_000 + (std::process::id() % 40) as u16 * 250 + NEXT.fetch_add(1, Ordering::Relaxed);
    std::iter::repeat_with(candidate)
        .find(|port| std::net::TcpListener::bind(("127.0.0.1", *port)).is_ok())
        .unwrap()
}
