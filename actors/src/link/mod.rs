//! The link to DLU's master: the client side of RakNet 3.25, and the few LU packets that a UGC server speaks.

mod bits;
pub mod connection;
pub mod datagram;
pub mod packets;
pub mod reliability;
mod thread;
pub(crate) mod traffic;

pub(crate) use thread::MasterLink;
