//! One connection to the master, from the first datagram to the last: what we tell the master, and
//! what it tells us.

use std::io::ErrorKind;
use std::net::UdpSocket;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use super::LinkParts;
use super::connection::{CloseReason, Connection, Event};
use super::packets::{self, Command, MAX_MODELS_MADE};
use super::traffic::{Direction, LinkFigures};
use crate::messages::ReloadSettings;
use crate::platform::stop::{Stop, StopReceiver};
use crate::poller::Master;
use crate::status::LinkStatus;

/// The longest wait for a datagram, after which the session looks at its timers.
pub const TICK: Duration = Duration::from_millis(20);
const REPORT_INTERVAL: Duration = Duration::from_secs(5);
/// The master handles 30 messages a second from all servers together, so made models are told in
/// batches.
const ANNOUNCE_INTERVAL: Duration = Duration::from_millis(500);
/// More than RakNet puts in one datagram.
const RECEIVE_BUFFER_BYTES: usize = 2048;

pub struct Session<'a> {
    parts: &'a LinkParts,
    master: &'a Master,
    stop: StopReceiver,
    socket: UdpSocket,
    connection: Connection,
    /// Since the last traffic report.
    figures: LinkFigures,
    was_linked: bool,
    started: Instant,
    reported_at: Instant,
    announced_at: Instant,
}

impl<'a> Session<'a> {
    pub fn new(parts: &'a LinkParts, master: &'a Master, socket: UdpSocket) -> Self {
        let now = Instant::now();
        Self {
            parts,
            master,
            stop: parts.stop.receiver(),
            socket,
            connection: Connection::new(master.password.expose().as_bytes()),
            figures: LinkFigures::default(),
            was_linked: false,
            started: now,
            reported_at: now,
            announced_at: now,
        }
    }

    /// Whether the master has accepted the connection at any time.
    pub fn was_linked(&self) -> bool {
        self.was_linked
    }

    /// Returns why the connection ended.
    pub fn run(&mut self, should_leave: &AtomicBool) -> CloseReason {
        loop {
            // A link that is made stays until the ports are closed. An attempt ends at once.
            let gives_up_attempt = !self.was_linked && self.stop.is_stopping();
            let is_leaving = should_leave.load(Relaxed) || gives_up_attempt;
            if self.was_linked {
                if is_leaving || self.announced_at.elapsed() >= ANNOUNCE_INTERVAL {
                    self.announce_made_models();
                }
                if self.parts.census.take_request() {
                    self.send(&packets::server_list_request());
                }
                if self.reported_at.elapsed() >= REPORT_INTERVAL {
                    self.report_traffic();
                }
            }
            if is_leaving {
                self.connection.leave(self.clock());
            }

            self.send_datagrams();
            for event in self.connection.take_events() {
                match event {
                    Event::Connected => self.introduce_ourselves(),
                    Event::Packet(packet) => self.obey(&packet),
                    Event::Closed(reason) => {
                        self.publish(LinkStatus { is_linked: false });
                        return reason;
                    }
                }
            }
            self.receive_datagram();
        }
    }

    /// The connection's time, in milliseconds.
    fn clock(&self) -> u64 {
        self.started.elapsed().as_millis() as u64
    }

    fn publish(&self, status: LinkStatus) {
        self.parts.publisher.send_replace(status);
    }

    fn send_datagrams(&mut self) {
        for datagram in self.connection.transmit(self.clock()) {
            // An error here is a lost datagram, which the protocol is there to cope with.
            let _ = self.socket.send(&datagram);
            self.figures.count_datagram(Direction::Sent, datagram.len());
        }
    }

    /// Waits at most one tick.
    fn receive_datagram(&mut self) {
        let mut buffer = [0; RECEIVE_BUFFER_BYTES];
        match self.socket.recv(&mut buffer) {
            Ok(length) => {
                self.figures.count_datagram(Direction::Received, length);
                self.connection.receive(&buffer[..length], self.clock());
            }
            Err(error) if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::TimedOut) => {}
            // A closed port is reported at once, and must not make the loop spin.
            Err(_) => std::thread::sleep(TICK),
        }
    }

    fn send(&mut self, packet: &[u8]) {
        let direction = Direction::Sent;
        self.parts.traffic.lock().count_packet(packet, direction);
        self.connection.send(packet);
    }

    fn introduce_ourselves(&mut self) {
        let Master { host, port, .. } = self.master;
        let own_port = self.parts.settings.current().server.net_port;
        self.send(&packets::server_info(own_port, host));
        self.was_linked = true;
        self.reported_at = Instant::now();
        self.publish(LinkStatus { is_linked: true });
        tracing::info!("Linked to the master at {host}:{port}");
    }

    fn obey(&mut self, packet: &[u8]) {
        let parts = self.parts;
        let direction = Direction::Received;
        parts.traffic.lock().count_packet(packet, direction);
        if let Some(instances) = packets::server_list(packet) {
            parts.census.answer(instances);
        }
        match packets::command(packet) {
            Some(Command::Shutdown) => parts.stop.request(Stop::Now("the master is shutting down")),
            Some(Command::Retire) => parts.stop.request(Stop::Retire),
            Some(Command::Reload) => {
                // If the mailbox is full, a reload is on its way already.
                let _ = parts.reload_settings.try_send(ReloadSettings);
            }
            Some(Command::StartProfile { id }) => self.send(&packets::profile_refusal(id)),
            None => {}
        }
    }

    fn announce_made_models(&mut self) {
        let made: Vec<i64> = self.parts.made_models.try_iter().collect();
        for ids in made.chunks(MAX_MODELS_MADE) {
            self.send(&packets::models_made(ids));
            self.announced_at = Instant::now();
        }
    }

    fn report_traffic(&mut self) {
        let reliability = &mut self.connection.reliability;
        let mut figures = std::mem::take(&mut self.figures);
        figures.resends = std::mem::take(&mut reliability.resends);
        figures.unacknowledged = reliability.unacknowledged() as u32;
        figures.round_trip = reliability.round_trip;

        let gauges = self.parts.status.gauges();
        let named_values = gauges.iter().map(|gauge| (gauge.name, gauge.value));
        let report = self.parts.traffic.lock().report(figures, named_values);
        self.send(&report);
        self.reported_at = Instant::now();
    }
}
