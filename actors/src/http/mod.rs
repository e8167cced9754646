//! HTTP: the public port with its admin routes, and the console on a port of its own.
//!
//! The [`HttpFront`] actor owns only the servers' lifecycle. Requests run on actix-web's own
//! threads, and neither a stored file nor `/status` ever waits on an actor or on the database.

mod addresses;
pub mod admin;
mod assets;
mod body;
pub mod console;
mod content;
mod decoding;
mod front;
pub mod openapi;
mod port;
pub mod public;
mod response;
mod scene;
mod stored;
mod views;
pub mod zones;

pub use front::{HttpFront, StopServing};
pub use port::Port;
