//! The public port.

pub mod downloads;
pub mod routes;
