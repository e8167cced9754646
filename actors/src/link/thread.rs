//! Drives the connection from a thread of its own, so that no job or query ever delays an acknowledgement.

use std::io;
use std::net::{Ipv4Addr, SocketAddr, ToSocketAddrs, UdpSocket};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use tokio::sync::Notify;

use super::connection::{Connection, Event};
use super::packets::{self, Command, MAX_MODELS_MADE};
use super::traffic::{Direction, LinkFigures};
use crate::db::Master;
use crate::shared::{Shared, Stop, lock};
use crate::status;

const TICK: Duration = Duration::from_millis(20);
const RETRY_INTERVAL: Duration = Duration::from_secs(1);
const REPORT_INTERVAL: Duration = Duration::from_secs(5);
/// The master handles 30 messages a second from all servers together, so made models are told in batches.
const ANNOUNCE_INTERVAL: Duration = Duration::from_millis(500);

pub struct MasterLink {
    leave: Arc<AtomicBool>,
    thread: JoinHandle<()>,
}

impl MasterLink {
    /// `reload` is notified when the master asks for one.
    pub fn start(shared: Arc<Shared>, reload: Arc<Notify>) -> io::Result<Self> {
        let leave = Arc::new(AtomicBool::new(false));
        let link = Link {
            shared,
            reload,
            leave: leave.clone(),
        };
        Ok(Self {
            leave,
            thread: thread::Builder::new()
                .name("master-link".into())
                .spawn(move || link.run())?,
        })
    }

    /// The master starts our successor as soon as this arrives, so the ports must be free by then.
    pub fn leave(&self) {
        self.leave.store(true, Relaxed);
    }

    pub fn has_ended(&self) -> bool {
        self.thread.is_finished()
    }
}

struct Link {
    shared: Arc<Shared>,
    reload: Arc<Notify>,
    leave: Arc<AtomicBool>,
}

impl Link {
    fn run(self) {
        let (mut last_problem, mut retry_at) = (String::new(), Instant::now());
        while !self.shared.is_stopping() {
            // The master restarts a server that has announced itself, so we wait until the start can no longer fail.
            if Instant::now() < retry_at || self.shared.db.get().is_none() {
                thread::sleep(2 * TICK);
                continue;
            }
            if self.shared.settings().links_to_master() {
                let Err(problem) = self.attempt() else { return };
                if problem != last_problem && !self.shared.is_stopping() {
                    tracing::warn!(
                        "not linked to the master yet: {problem}. Serving goes on, and the server keeps trying"
                    );
                }
                last_problem = problem;
            }
            retry_at = Instant::now() + RETRY_INTERVAL;
        }
    }

    /// `Ok` once a link has been made and has ended.
    fn attempt(&self) -> Result<(), String> {
        // The master replaces its row, and its password, at every start.
        let master = self
            .shared
            .runtime
            .block_on(self.shared.master(Duration::ZERO))
            .ok_or("the servers table has no row named master; start DLU's master")?;
        let unreachable =
            |reason: &dyn std::fmt::Display| format!("{}:{}, {reason}", master.host, master.port);
        let mut addresses = (master.host.trim(), master.port)
            .to_socket_addrs()
            .map_err(|error| unreachable(&error))?;
        let address = addresses
            .find(SocketAddr::is_ipv4)
            .ok_or_else(|| unreachable(&"which has no IPv4 address"))?;
        // A fresh port for each attempt, since the master holds on to a half-made or dead connection for seconds.
        // Connecting the socket has the system drop every other sender's datagrams.
        let open = || {
            let socket = UdpSocket::bind((
                if address.ip().is_loopback() {
                    Ipv4Addr::LOCALHOST
                } else {
                    Ipv4Addr::UNSPECIFIED
                },
                0,
            ))?;
            socket.connect(address)?;
            socket.set_read_timeout(Some(TICK)).map(|()| socket)
        };
        let socket = open().map_err(|error| unreachable(&error))?;
        let now = Instant::now();
        let mut session = Session {
            link: self,
            master: &master,
            connection: Connection::new(master.password.expose().as_bytes()),
            figures: LinkFigures::default(),
            linked: false,
            reported_at: now,
            announced_at: now,
        };
        let reason = session.run(&socket);
        if !session.linked {
            return Err(unreachable(&reason));
        }
        self.shared.board().master_is_linked = false;
        // A master that is alive has launched our successor by now.
        self.shared.request_stop(Stop::Now(reason));
        Ok(())
    }
}

struct Session<'a> {
    link: &'a Link,
    master: &'a Master,
    connection: Connection,
    figures: LinkFigures,
    linked: bool,
    reported_at: Instant,
    announced_at: Instant,
}

impl Session<'_> {
    /// Returns why it ended.
    fn run(&mut self, socket: &UdpSocket) -> &'static str {
        let (epoch, mut buffer) = (Instant::now(), [0; 2048]);
        let now = || epoch.elapsed().as_millis() as u64;
        loop {
            let is_leaving =
                self.link.leave.load(Relaxed) || !self.linked && self.link.shared.is_stopping();
            if self.linked {
                self.send_what_is_due(is_leaving);
            }
            if is_leaving {
                self.connection.leave(now());
            }
            for datagram in self.connection.transmit(now()) {
                // An error here is a lost datagram, which the protocol is there to cope with.
                let _ = socket.send(&datagram);
                self.figures.count_datagram(Direction::Sent, datagram.len());
            }
            for event in self.connection.take_events() {
                match event {
                    Event::Connected => self.announce(),
                    Event::Packet(packet) => self.obey(&packet),
                    Event::Closed(reason) => return reason.as_str(),
                }
            }
            match socket.recv(&mut buffer) {
                Ok(length) => {
                    self.figures.count_datagram(Direction::Received, length);
                    self.connection.receive(&buffer[..length], now());
                }
                Err(error)
                    if matches!(
                        error.kind(),
                        io::ErrorKind::WouldBlock | io::ErrorKind::TimedOut
                    ) => {}
                // A closed port reports at once, and must not make this spin.
                Err(_) => thread::sleep(TICK),
            }
        }
    }

    fn send(&mut self, packet: &[u8]) {
        lock(&self.link.shared.traffic).count_packet(packet, Direction::Sent);
        self.connection.send(packet);
    }

    fn announce(&mut self) {
        let shared = &self.link.shared;
        self.send(&packets::server_info(
            shared.settings().server.net_port,
            &self.master.host,
        ));
        (
            self.linked,
            self.reported_at,
            shared.board().master_is_linked,
        ) = (true, Instant::now(), true);
        tracing::info!(
            "Linked to the master at {}:{}",
            self.master.host,
            self.master.port
        );
    }

    fn obey(&mut self, packet: &[u8]) {
        let shared = &self.link.shared;
        lock(&shared.traffic).count_packet(packet, Direction::Received);
        match packets::command(packet) {
            Some(Command::Shutdown) => {
                shared.request_stop(Stop::Now("the master is shutting down"))
            }
            Some(Command::Retire) => shared.request_stop(Stop::Retire),
            Some(Command::Reload) => self.link.reload.notify_one(),
            Some(Command::StartProfile { id }) => self.send(&packets::profile_refusal(id)),
            None => {}
        }
    }

    fn send_what_is_due(&mut self, is_last_chance: bool) {
        let shared = &self.link.shared;
        if is_last_chance || self.announced_at.elapsed() >= ANNOUNCE_INTERVAL {
            let made: Vec<i64> = lock(&shared.made_models).drain(..).collect();
            for ids in made.chunks(MAX_MODELS_MADE) {
                self.send(&packets::models_made(ids));
                self.announced_at = Instant::now();
            }
        }
        if self.reported_at.elapsed() >= REPORT_INTERVAL {
            let (reliability, gauges) = (&mut self.connection.reliability, status::gauges(shared));
            let figures = LinkFigures {
                resends: std::mem::take(&mut reliability.resends),
                unacknowledged: reliability.unacknowledged() as u32,
                round_trip: reliability.round_trip,
                ..std::mem::take(&mut self.figures)
            };
            let report = lock(&shared.traffic).report(
                figures,
                gauges.iter().map(|(name, value, _)| (*name, *value)),
            );
            self.send(&report);
            self.reported_at = Instant::now();
        }
    }
}
