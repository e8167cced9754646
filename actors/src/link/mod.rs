//! The link to DLU's master: the client side of RakNet 3.25, and the few packets of the game's own
//! protocol that a UGC server speaks.

mod bits;
mod census;
pub mod connection;
pub mod datagram;
pub mod packets;
pub mod reliability;
mod session;
mod thread;
mod traffic;
mod traffic_log;

pub(crate) use census::Census;
pub(crate) use thread::{LinkParts, MasterLink, made_models_channel};
pub(crate) use traffic_log::TrafficLog;
