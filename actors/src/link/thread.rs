//! Finding the master and connecting to it, on a thread of its own, so that no job or query ever
//! delays an acknowledgement.

use std::io;
use std::net::{Ipv4Addr, SocketAddr, ToSocketAddrs, UdpSocket};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Once};
use std::thread;
use std::time::{Duration, Instant};

use actix::Recipient;
use crossbeam_channel::{Receiver, Sender};
use tokio::runtime::Handle;
use tokio::sync::{oneshot, watch};

use super::connection::CloseReason;
use super::session::{Session, TICK};
use super::{Census, TrafficLog};
use crate::messages::ReloadSettings;
use crate::platform::faults;
use crate::platform::lifeline::Lifeline;
use crate::platform::stop::{Stop, StopSender};
use crate::poller::{Master, QueryError, ReadMaster};
use crate::settings::SettingsReceiver;
use crate::status::{LinkStatus, StatusReader};

const RETRY_INTERVAL: Duration = Duration::from_secs(1);
/// How often a link that is waiting looks whether the server is stopping.
const WAIT_STEP: Duration = Duration::from_millis(40);
const MAX_UNANNOUNCED_MODELS: usize = 4096;

/// For the ids of models that were made, on their way from the Scheduler to the master.
pub fn made_models_channel() -> (Sender<i64>, Receiver<i64>) {
    crossbeam_channel::bounded(MAX_UNANNOUNCED_MODELS)
}

/// What the link is given.
pub struct LinkParts {
    pub read_master: Recipient<ReadMaster>,
    pub reload_settings: Recipient<ReloadSettings>,
    pub made_models: Receiver<i64>,
    pub census: Census,
    pub traffic: TrafficLog,
    /// For the gauges of the traffic report.
    pub status: StatusReader,
    pub publisher: watch::Sender<LinkStatus>,
    pub settings: SettingsReceiver,
    pub stop: StopSender,
}

/// The link's thread, from outside.
pub struct MasterLink {
    should_leave: Arc<AtomicBool>,
    ended: oneshot::Receiver<()>,
}

impl MasterLink {
    pub fn start(parts: LinkParts, lifeline: Lifeline) -> io::Result<Self> {
        let should_leave = Arc::new(AtomicBool::new(false));
        let (running, ended) = oneshot::channel();
        let link = Link {
            parts,
            should_leave: should_leave.clone(),
            runtime: Handle::current(),
            _running: running,
            _lifeline: lifeline,
        };
        let builder = thread::Builder::new().name("master-link".into());
        builder.spawn(move || link.run())?;
        Ok(Self {
            should_leave,
            ended,
        })
    }

    /// Says goodbye to the master, and waits for the thread to end. The master starts our successor
    /// as soon as it hears of that, so the ports must be free by then.
    pub async fn leave(self) {
        self.should_leave.store(true, Relaxed);
        // Nothing is ever sent: the sender is dropped when the thread ends.
        let _ = self.ended.await;
    }
}

struct Link {
    parts: LinkParts,
    should_leave: Arc<AtomicBool>,
    /// To wait for the DbPoller's answers.
    runtime: Handle,
    _running: oneshot::Sender<()>,
    _lifeline: Lifeline,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
enum LinkError {
    #[error("the servers table has no row named master; start DLU's master")]
    NoMasterRow,
    #[error("{host}:{port}, {problem}")]
    Unreachable {
        host: String,
        port: u16,
        problem: Problem,
    },
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
enum Problem {
    #[error("which has no IPv4 address")]
    NoIpv4Address,
    /// The system's own words.
    #[error("{0}")]
    Network(String),
    #[error("{0}")]
    Closed(CloseReason),
}

impl From<io::Error> for Problem {
    fn from(error: io::Error) -> Self {
        Self::Network(error.to_string())
    }
}

impl Link {
    /// Tries until a link has been made and has ended, or until the server stops.
    fn run(self) {
        static STANDS_ALONE: Once = Once::new();
        let stop = self.parts.stop.receiver();
        let mut last_error = None;
        let mut retry_at = Instant::now();
        while !stop.is_stopping() {
            faults::panic_if_asked("link");
            thread::sleep(WAIT_STEP);
            if Instant::now() < retry_at {
                continue;
            }
            if !self.parts.settings.current().links_to_master() {
                STANDS_ALONE.call_once(|| tracing::debug!("The master link is off"));
                continue;
            }
            // The master restarts a server that has announced itself, so we wait until the database
            // is ready and the start can no longer fail.
            let Ok(master) = self.read_master() else {
                continue;
            };
            match self.link_to(master) {
                // A master that is alive has launched our successor by now.
                Ok(reason) => self.parts.stop.request(Stop::Now(reason.as_str())),
                Err(error) if last_error.as_ref() == Some(&error) || stop.is_stopping() => {}
                Err(error) => {
                    tracing::warn!(
                        "not linked to the master yet: {error}. Serving goes on, and the server \
                         keeps trying"
                    );
                    last_error = Some(error);
                }
            }
            retry_at = Instant::now() + RETRY_INTERVAL;
        }
    }

    /// The master replaces its row, and its password, at every start.
    fn read_master(&self) -> Result<Option<Master>, QueryError> {
        let request = ReadMaster {
            max_age: Duration::ZERO,
        };
        self.runtime
            .block_on(self.parts.read_master.send(request))?
    }

    /// Returns once a link has been made and has ended, with the reason for its end.
    fn link_to(&self, master: Option<Master>) -> Result<CloseReason, LinkError> {
        let master = master.ok_or(LinkError::NoMasterRow)?;
        let unreachable = |problem| LinkError::Unreachable {
            host: master.host.clone(),
            port: master.port,
            problem,
        };
        let socket = open_socket(&master).map_err(unreachable)?;
        let mut session = Session::new(&self.parts, &master, socket);
        let reason = session.run(&self.should_leave);
        if !session.was_linked() {
            return Err(unreachable(Problem::Closed(reason)));
        }
        Ok(reason)
    }
}

/// Each attempt has a fresh port, since the master holds on to a half-made or dead connection for
/// seconds.
fn open_socket(master: &Master) -> Result<UdpSocket, Problem> {
    let mut addresses = (master.host.trim(), master.port).to_socket_addrs()?;
    let address = addresses
        .find(SocketAddr::is_ipv4)
        .ok_or(Problem::NoIpv4Address)?;
    let own_address = if address.ip().is_loopback() {
        Ipv4Addr::LOCALHOST
    } else {
        Ipv4Addr::UNSPECIFIED
    };
    let socket = UdpSocket::bind((own_address, 0))?;
    // Connecting has the system drop every other sender's datagrams.
    socket.connect(address)?;
    socket.set_read_timeout(Some(TICK))?;
    Ok(socket)
}
