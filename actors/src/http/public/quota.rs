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

/// However few files the system allows, one address's limit is at most one of this many shares.
const SHARES_OF_THE_PORT: usize = 8;
/// Once downloads hold half of all connections, an address may have only this many.
const DOWNLOADS_WHEN_CROWDED: usize = 2;
const WARNING_INTERVAL: Duration = Duration::from_secs(3600);

#[derive(Clone)]
pub struct Quota {
    limit: usize,
    /// Of all addresses together.
    max_connections: usize,
    state: Arc<Mutex<State>>,
}

#[derive(Default)]
struct State {
    holdings: HashMap<ClientAddress, Holdings>,
    downloads: usize,
    last_serial: u64,
    warned_of_address_at: Option<Instant>,
    warned_of_crowd_at: Option<Instant>,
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
    pub fn new(wanted_limit: usize, max_connections: usize) -> Self {
        Self {
            limit: wanted_limit.min(max_connections.div_ceil(SHARES_OF_THE_PORT)),
            max_connections,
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
            self.warn_of_address(&mut state, address);
        }
        Ok(self.counted(address, Held::SpareConnection { serial }))
    }

    /// `None` if the address has all the downloads that it may.
    pub fn count_download(&self, address: ClientAddress) -> Option<Counted> {
        let mut state = self.lock();
        let is_crowded = state.downloads >= self.max_connections / 2;
        let held = state.holdings.get(&address);
        let downloads = held.map_or(0, |holdings| holdings.downloads);
        if downloads >= self.limit {
            self.warn_of_address(&mut state, address);
            return None;
        }
        if is_crowded && downloads >= DOWNLOADS_WHEN_CROWDED {
            self.warn_of_crowd(&mut state);
            return None;
        }
        state.downloads += 1;
        state.holdings.entry(address).or_default().downloads += 1;
        Some(self.counted(address, Held::Download))
    }

    fn counted(&self, address: ClientAddress, what: Held) -> Counted {
        Counted {
            quota: self.clone(),
            address,
            what,
        }
    }

    fn warn_of_address(&self, state: &mut State, address: ClientAddress) {
        if is_warning_due(&mut state.warned_of_address_at) {
            tracing::warn!(
                "{address} has more than {} connections (max_connections_per_address, or less if \
                 ulimit -n is low), so its further downloads must wait. If it is a proxy of yours, \
                 name it in trusted_proxies and have it send X-Forwarded-For. This is said at most \
                 once an hour",
                self.limit
            );
        }
    }

    fn warn_of_crowd(&self, state: &mut State) {
        if is_warning_due(&mut state.warned_of_crowd_at) {
            tracing::warn!(
                "downloads hold half of the {} connections that ulimit -n allows, so each address \
                 may start only {DOWNLOADS_WHEN_CROWDED} for now. This is said at most once an \
                 hour",
                self.max_connections
            );
        }
    }

    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// If it is, it counts as given.
fn is_warning_due(warned_at: &mut Option<Instant>) -> bool {
    if warned_at.is_some_and(|time| time.elapsed() < WARNING_INTERVAL) {
        return false;
    }
    *warned_at = Some(Instant::now());
    true
}

fn close(socket: &SockRef) {
    // It fails only if the peer has closed it already.
    let _ = socket.shutdown(Shutdown::Both);
}

impl Drop for Counted {
    fn drop(&mut self) {
        let mut state = self.quota.lock();
        if matches!(self.what, Held::Download) {
            state.downloads -= 1;
        }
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
