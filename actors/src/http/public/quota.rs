//! `max_connections_per_address`: how much of the port one client may hold.
//!
//! A game client that cannot connect logs its player out, and a whole household may share an
//! address. So no connection is refused. Downloads beyond the limit get 408, and of the connections
//! beyond it only as many again are kept, the newest.

use std::collections::{HashMap, VecDeque};
use std::io;
use std::net::{Shutdown, TcpStream};
use std::pin::Pin;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::task::{Context, Poll};
use std::time::{Duration, Instant};

use actix_web::body::{BodySize, BoxBody, MessageBody};
use actix_web::web::Bytes;
use socket2::SockRef;

use crate::messages::ClientAddress;

const WARNING_INTERVAL: Duration = Duration::from_secs(3600);

#[derive(Clone)]
pub struct Quota {
    limit: usize,
    state: Arc<Mutex<State>>,
}

#[derive(Default)]
struct State {
    holdings: HashMap<ClientAddress, Holdings>,
    last_serial: u64,
    warned_at: Option<Instant>,
}

#[derive(Default)]
struct Holdings {
    downloads: usize,
    /// Those within the limit.
    connections: usize,
    /// Those beyond it, oldest first.
    spare_connections: VecDeque<SpareConnection>,
}

struct SpareConnection {
    serial: u64,
    /// A second handle on it, since actix-web has no way to close one connection.
    socket: TcpStream,
}

/// A connection or a download, which is counted until this is dropped.
pub struct Counted {
    quota: Quota,
    address: ClientAddress,
    what: Held,
}

#[derive(Clone, Copy)]
enum Held {
    Download,
    Connection,
    SpareConnection { serial: u64 },
}

impl Quota {
    pub fn new(limit: usize) -> Self {
        Self {
            limit,
            state: Arc::default(),
        }
    }

    /// Fails, and closes the connection, if it is beyond the limit and no file can be opened.
    pub fn count_connection(&self, address: ClientAddress, socket: SockRef) -> io::Result<Counted> {
        let mut state = self.lock();
        state.last_serial += 1;
        let serial = state.last_serial;
        let holdings = state.holdings.entry(address).or_default();
        if holdings.connections < self.limit {
            holdings.connections += 1;
            return Ok(self.counted(address, Held::Connection));
        }

        let second_handle = socket.try_clone().inspect_err(|_| close(&socket))?;
        holdings.spare_connections.push_back(SpareConnection {
            serial,
            socket: second_handle.into(),
        });
        if holdings.spare_connections.len() > self.limit
            && let Some(oldest) = holdings.spare_connections.pop_front()
        {
            close(&SockRef::from(&oldest.socket));
            self.warn(&mut state, address);
        }
        Ok(self.counted(address, Held::SpareConnection { serial }))
    }

    /// `None` if the address has all the downloads that it may.
    pub fn count_download(&self, address: ClientAddress) -> Option<Counted> {
        let mut state = self.lock();
        let holdings = state.holdings.entry(address).or_default();
        if holdings.downloads >= self.limit {
            self.warn(&mut state, address);
            return None;
        }
        holdings.downloads += 1;
        Some(self.counted(address, Held::Download))
    }

    fn counted(&self, address: ClientAddress, what: Held) -> Counted {
        Counted {
            quota: self.clone(),
            address,
            what,
        }
    }

    fn warn(&self, state: &mut State, address: ClientAddress) {
        let warned_at = state.warned_at;
        if warned_at.is_some_and(|time| time.elapsed() < WARNING_INTERVAL) {
            return;
        }
        state.warned_at = Some(Instant::now());
        tracing::warn!(
            "{address} has more than {} connections (max_connections_per_address), so its further \
             downloads must wait. If it is a proxy of yours, name it in trusted_proxies. This is \
             said at most once an hour",
            self.limit
        );
    }

    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn close(socket: &SockRef) {
    // It fails only if the peer has closed it already.
    let _ = socket.shutdown(Shutdown::Both);
}

impl Drop for Counted {
    fn drop(&mut self) {
        let mut state = self.quota.lock();
        let Some(holdings) = state.holdings.get_mut(&self.address) else {
            return;
        };
        match self.what {
            Held::Download => holdings.downloads -= 1,
            Held::Connection => holdings.connections -= 1,
            Held::SpareConnection { serial } => {
                let spares = &mut holdings.spare_connections;
                spares.retain(|spare| spare.serial != serial);
            }
        }
        if holdings.downloads + holdings.connections + holdings.spare_connections.len() == 0 {
            state.holdings.remove(&self.address);
        }
    }
}

/// A body whose download is counted until it has been sent.
pub struct CountedBody {
    pub body: BoxBody,
    pub _counted: Counted,
}

impl MessageBody for CountedBody {
    type Error = <BoxBody as MessageBody>::Error;

    fn size(&self) -> BodySize {
        self.body.size()
    }

    fn poll_next(
        mut self: Pin<&mut Self>,
        context: &mut Context,
    ) -> Poll<Option<Result<Bytes, Self::Error>>> {
        Pin::new(&mut self.body).poll_next(context)
    }
}
