//! The client's side of one RakNet connection, without I/O: datagrams and the time go in, datagrams
//! and events come out.

use std::fmt;

use super::datagram::{Datagram, Delivery};
use super::packets::LU_PACKET;
use super::reliability::Reliability;

// RakNet tells its own messages apart by their first byte.
const PING: u8 = 0x00;
const PONG: u8 = 0x03;
const CONNECTION_REQUEST: u8 = 0x04;
const OPEN_REQUEST: u8 = 0x09;
const OPEN_REPLY: u8 = 0x0A;
const REQUEST_ACCEPTED: u8 = 0x0E;
const ALREADY_CONNECTED: u8 = 0x10;
const NEW_INCOMING_CONNECTION: u8 = 0x11;
const NO_FREE_CONNECTIONS: u8 = 0x12;
const DISCONNECT: u8 = 0x13;
const BANNED: u8 = 0x16;
const INVALID_PASSWORD: u8 = 0x17;

/// A datagram up to this long is a message from outside any connection, and has no frames.
const MAX_OFFLINE_BYTES: usize = 2;
const MAX_PASSWORD_BYTES: usize = 255;
/// An IPv4 address and a port.
const ADDRESS_BYTES: usize = 6;
/// Its first byte, our address, a 16-bit slot number and the master's address.
const ACCEPTANCE_BYTES: usize = 1 + ADDRESS_BYTES + 2 + ADDRESS_BYTES;
/// Its first byte and a 32-bit time.
const PING_BYTES: usize = 1 + 4;

const MAX_OPEN_TRIES: u8 = 4;
const OPEN_INTERVAL_MS: u64 = 500;
const HANDSHAKE_TIMEOUT_MS: u64 = 10_000;
/// Only a frame that goes unacknowledged shows that the master is gone.
const PING_AFTER_MS: u64 = 2000;
const GOODBYE_TIMEOUT_MS: u64 = 1000;

/// Times are milliseconds on any clock that does not go back. Each attempt takes a new one of
/// these: the master bans a peer whose first frame is not the connection request.
pub struct Connection {
    password: Vec<u8>,
    phase: Phase,
    pub reliability: Reliability,
    events: Vec<Event>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Phase {
    /// We ask the master for a slot.
    Opening {
        tries: u8,
        next_try_at: u64,
    },
    /// We have a slot, and have sent the password.
    Requesting {
        since: u64,
    },
    Connected,
    /// We have said goodbye, and wait for that to be acknowledged.
    Leaving {
        since: u64,
    },
    Closed,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Event {
    Connected,
    /// An LU packet.
    Packet(Vec<u8>),
    /// The last event.
    Closed(CloseReason),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CloseReason {
    NoAnswer,
    AlreadyConnected,
    NoFreeConnection,
    Banned,
    WrongPassword,
    HandshakeTimedOut,
    ClosedByMaster,
    TimedOut,
    Left,
}

impl CloseReason {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::NoAnswer => "the master does not answer",
            Self::AlreadyConnected => {
                "the master still counts an earlier connection from this port"
            }
            Self::NoFreeConnection => "the master has no free connection",
            Self::Banned => "the master has banned this address for a few seconds",
            Self::WrongPassword => "the master refused the password in the servers table",
            Self::HandshakeTimedOut => "the master did not finish the handshake",
            Self::ClosedByMaster => "the master closed the link",
            Self::TimedOut => "the master stopped answering",
            Self::Left => "we left",
        }
    }
}

impl fmt::Display for CloseReason {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(self.as_str())
    }
}

impl Connection {
    pub fn new(password: &[u8]) -> Self {
        let length = password.len().min(MAX_PASSWORD_BYTES);
        Self {
            password: password[..length].to_vec(),
            phase: Phase::Opening {
                tries: 0,
                next_try_at: 0,
            },
            reliability: Reliability::default(),
            events: Vec::new(),
        }
    }

    /// Takes a datagram from the master. One that makes no sense is ignored.
    pub fn receive(&mut self, bytes: &[u8], now: u64) {
        match self.phase {
            Phase::Opening { .. } => self.receive_open_answer(bytes, now),
            Phase::Requesting { .. } | Phase::Connected | Phase::Leaving { .. } => {
                self.receive_frames(bytes, now);
            }
            Phase::Closed => {}
        }
    }

    /// Sends an LU packet, if connected.
    pub fn send(&mut self, packet: &[u8]) {
        if self.phase == Phase::Connected {
            self.reliability.send(Delivery::ReliableOrdered, packet);
        }
    }

    /// Says goodbye. [`Event::Closed`] follows within a second.
    pub fn leave(&mut self, now: u64) {
        match self.phase {
            Phase::Opening { .. } | Phase::Requesting { .. } => self.close(CloseReason::Left),
            Phase::Connected => {
                self.send_message(Delivery::ReliableOrdered, DISCONNECT, &[]);
                self.phase = Phase::Leaving { since: now };
            }
            Phase::Leaving { .. } | Phase::Closed => {}
        }
    }

    /// The datagrams to send now. Call it after each [`Connection::receive`], and every few dozen
    /// milliseconds.
    pub fn transmit(&mut self, now: u64) -> Vec<Vec<u8>> {
        if let Some(reason) = self.reason_to_close(now) {
            self.close(reason);
        }
        if let Phase::Opening { tries, next_try_at } = self.phase
            && now >= next_try_at
        {
            self.phase = Phase::Opening {
                tries: tries + 1,
                next_try_at: now + OPEN_INTERVAL_MS,
            };
            return vec![vec![OPEN_REQUEST, 0]];
        }
        if self.phase == Phase::Connected && self.reliability.quiet_for(now) > PING_AFTER_MS {
            self.send_message(Delivery::Reliable, PING, &wire_time(now));
        }
        self.reliability.transmit(now)
    }

    pub fn take_events(&mut self) -> Vec<Event> {
        std::mem::take(&mut self.events)
    }

    fn receive_open_answer(&mut self, bytes: &[u8], now: u64) {
        match bytes {
            [OPEN_REPLY, 0] => {
                let password = self.password.clone();
                self.send_message(Delivery::Reliable, CONNECTION_REQUEST, &password);
                self.phase = Phase::Requesting { since: now };
            }
            [ALREADY_CONNECTED, 0] => self.close(CloseReason::AlreadyConnected),
            [NO_FREE_CONNECTIONS, 0] => self.close(CloseReason::NoFreeConnection),
            [BANNED, 0] => self.close(CloseReason::Banned),
            _ => {}
        }
    }

    fn receive_frames(&mut self, bytes: &[u8], now: u64) {
        if bytes.len() <= MAX_OFFLINE_BYTES {
            return;
        }
        let Some(datagram) = Datagram::decode(bytes) else {
            return;
        };
        for message in self.reliability.receive(datagram, now) {
            if message == [DISCONNECT] {
                self.close(CloseReason::ClosedByMaster);
            }
            if matches!(self.phase, Phase::Requesting { .. }) {
                self.handle_while_requesting(&message);
            }
            if self.phase == Phase::Connected {
                self.handle_while_connected(message, now);
            }
        }
    }

    fn handle_while_requesting(&mut self, message: &[u8]) {
        match message {
            // An LU packet can overtake the acceptance, but shows just as well that we are in.
            [REQUEST_ACCEPTED | LU_PACKET, ..] => {
                // The master does not check the addresses, but drops the slot if this never comes.
                let addresses = addresses_to_confirm(message);
                self.send_message(Delivery::Reliable, NEW_INCOMING_CONNECTION, &addresses);
                self.phase = Phase::Connected;
                self.events.push(Event::Connected);
            }
            [INVALID_PASSWORD] => self.close(CloseReason::WrongPassword),
            [NO_FREE_CONNECTIONS] => self.close(CloseReason::NoFreeConnection),
            _ => {}
        }
    }

    fn handle_while_connected(&mut self, message: Vec<u8>, now: u64) {
        match message.as_slice() {
            [PING, ping_time @ ..] if message.len() == PING_BYTES => {
                let times = [ping_time, &wire_time(now)].concat();
                self.send_message(Delivery::Unreliable, PONG, &times);
            }
            [LU_PACKET, ..] => self.events.push(Event::Packet(message)),
            _ => {}
        }
    }

    /// Why the connection ends now, if what it has been waiting for is done or overdue.
    fn reason_to_close(&self, now: u64) -> Option<CloseReason> {
        match self.phase {
            Phase::Opening { tries, next_try_at }
                if tries == MAX_OPEN_TRIES && now >= next_try_at =>
            {
                Some(CloseReason::NoAnswer)
            }
            Phase::Requesting { since } if now - since > HANDSHAKE_TIMEOUT_MS => {
                Some(CloseReason::HandshakeTimedOut)
            }
            Phase::Connected if self.reliability.has_timed_out(now) => Some(CloseReason::TimedOut),
            Phase::Leaving { since }
                if self.reliability.unacknowledged() == 0 || now - since > GOODBYE_TIMEOUT_MS =>
            {
                Some(CloseReason::Left)
            }
            _ => None,
        }
    }

    fn send_message(&mut self, delivery: Delivery, first_byte: u8, body: &[u8]) {
        let message = [&[first_byte], body].concat();
        self.reliability.send(delivery, &message);
    }

    fn close(&mut self, reason: CloseReason) {
        if self.phase != Phase::Closed {
            self.phase = Phase::Closed;
            self.events.push(Event::Closed(reason));
        }
    }
}

/// The master's address and then ours, as its acceptance gives them. Zeros for any other message.
fn addresses_to_confirm(message: &[u8]) -> Vec<u8> {
    match message {
        [REQUEST_ACCEPTED, body @ ..] if message.len() == ACCEPTANCE_BYTES => {
            let ours = &body[..ADDRESS_BYTES];
            let masters = &body[body.len() - ADDRESS_BYTES..];
            [masters, ours].concat()
        }
        _ => vec![0; 2 * ADDRESS_BYTES],
    }
}

/// RakNet's times have 32 bits and wrap around.
fn wire_time(now: u64) -> [u8; 4] {
    (now as u32).to_le_bytes()
}
