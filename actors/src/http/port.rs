//! Opening a TCP port.

use std::io;
use std::net::{SocketAddr, TcpListener};

use tokio::net::TcpSocket;

/// Connections that the system holds for us until we accept them.
const BACKLOG: u32 = 2048;
/// A connection that takes none of its download for this long is dropped.
#[cfg(target_os = "linux")]
const STALL_TIMEOUT_MILLISECONDS: u32 = 60_000;

/// A port that is open, but on which nothing answers yet.
pub struct Port {
    pub(super) listener: TcpListener,
    /// With the number that the system chose, if 0 was asked for.
    pub address: SocketAddr,
}

impl Port {
    /// Must be called within a tokio runtime.
    pub fn bind(address: SocketAddr) -> io::Result<Self> {
        let socket = match address {
            SocketAddr::V4(_) => TcpSocket::new_v4()?,
            SocketAddr::V6(_) => TcpSocket::new_v6()?,
        };
        // On Windows this option would let two servers share the port.
        socket.set_reuseaddr(cfg!(unix))?;
        socket.bind(address)?;
        // Connections inherit the option.
        #[cfg(target_os = "linux")]
        rustix::net::sockopt::set_tcp_user_timeout(&socket, STALL_TIMEOUT_MILLISECONDS)?;
        let listener = socket.listen(BACKLOG)?.into_std()?;
        Ok(Self {
            address: listener.local_addr()?,
            listener,
        })
    }
}
