//! The client's side of one RakNet connection, without I/O: datagrams and the time go in, datagrams and events come out.

use super::datagram::{Datagram, RELIABLE, RELIABLE_ORDERED, UNRELIABLE};
use super::reliability::Reliability;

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
const LU_PACKET: u8 = 0x53;

const OPEN_TRIES: u8 = 4;
const OPEN_INTERVAL: u64 = 500;
const HANDSHAKE_TIMEOUT: u64 = 10_000;
/// Only a frame that goes unacknowledged shows that the master is gone.
const PING_AFTER: u64 = 2000;
const GOODBYE_TIMEOUT: u64 = 1000;
const MAX_PASSWORD_BYTES: usize = 255;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Event {
    Connected,
    /// An LU packet.
    Packet(Vec<u8>),
    /// The last event; with the reason.
    Closed(&'static str),
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Phase {
    Opening { tries: u8, next_try: u64 },
    Requesting { since: u64 },
    Connected,
    Leaving { since: u64 },
    Closed,
}

/// Times are milliseconds on any clock that does not go back. Each attempt takes a new one of these: the master bans a
/// peer whose first frame is not the connection request.
pub struct Connection {
    password: Vec<u8>,
    phase: Phase,
    pub reliability: Reliability,
    events: Vec<Event>,
}

impl Connection {
    pub fn new(password: &[u8]) -> Self {
        let password = password[..password.len().min(MAX_PASSWORD_BYTES)].to_vec();
        Self {
            password,
            phase: Phase::Opening {
                tries: 0,
                next_try: 0,
            },
            reliability: Reliability::default(),
            events: Vec::new(),
        }
    }

    pub fn receive(&mut self, bytes: &[u8], now: u64) {
        match (self.phase, bytes) {
            (Phase::Opening { .. }, [OPEN_REPLY, 0]) => {
                self.reliability.send(
                    RELIABLE,
                    &[&[CONNECTION_REQUEST], &self.password[..]].concat(),
                );
                self.phase = Phase::Requesting { since: now };
            }
            (Phase::Opening { .. }, [ALREADY_CONNECTED, 0]) => {
                self.close("the master still counts an earlier connection from this port")
            }
            (Phase::Opening { .. }, [NO_FREE_CONNECTIONS, 0]) => {
                self.close("the master has no free connection")
            }
            (Phase::Opening { .. }, [BANNED, 0]) => {
                self.close("the master has banned this address for a few seconds")
            }
            (Phase::Opening { .. } | Phase::Closed, _) | (_, [] | [_] | [_, _]) => {}
            _ => {
                for message in Datagram::decode(bytes)
                    .map(|datagram| self.reliability.receive(datagram, now))
                    .unwrap_or_default()
                {
                    self.handle(message, now);
                }
            }
        }
    }

    fn handle(&mut self, message: Vec<u8>, now: u64) {
        let is_requesting = matches!(self.phase, Phase::Requesting { .. });
        match message[..] {
            // An LU packet can overtake the acceptance, but shows just as well that we are in.
            [REQUEST_ACCEPTED, ..] | [LU_PACKET, ..] if is_requesting => {
                // The master does not check the addresses, but drops the slot if this never comes.
                let addresses = if message[0] == REQUEST_ACCEPTED && message.len() == 15 {
                    [&message[9..15], &message[1..7]].concat()
                } else {
                    vec![0; 12]
                };
                self.reliability.send(
                    RELIABLE,
                    &[&[NEW_INCOMING_CONNECTION], &addresses[..]].concat(),
                );
                self.phase = Phase::Connected;
                self.events.push(Event::Connected);
                self.handle(message, now);
            }
            [INVALID_PASSWORD] if is_requesting => {
                self.close("the master refused the password in the servers table")
            }
            [NO_FREE_CONNECTIONS] if is_requesting => {
                self.close("the master has no free connection")
            }
            [DISCONNECT] => self.close("the master closed the link"),
            [PING, a, b, c, d] if self.phase == Phase::Connected => self.reliability.send(
                UNRELIABLE,
                &[&[PONG, a, b, c, d][..], &(now as u32).to_le_bytes()].concat(),
            ),
            [LU_PACKET, ..] if self.phase == Phase::Connected => {
                self.events.push(Event::Packet(message))
            }
            _ => {}
        }
    }

    /// Sends an LU packet, if connected.
    pub fn send(&mut self, packet: &[u8]) {
        if self.phase == Phase::Connected {
            self.reliability.send(RELIABLE_ORDERED, packet);
        }
    }

    /// Says goodbye. [`Event::Closed`] follows within a second.
    pub fn leave(&mut self, now: u64) {
        match self.phase {
            Phase::Connected => {
                self.reliability.send(RELIABLE_ORDERED, &[DISCONNECT]);
                self.phase = Phase::Leaving { since: now };
            }
            Phase::Leaving { .. } => {}
            _ => self.close("we left"),
        }
    }

    /// The datagrams to send now. Call it after each [`Connection::receive`], and every few dozen milliseconds.
    pub fn transmit(&mut self, now: u64) -> Vec<Vec<u8>> {
        match self.phase {
            Phase::Opening { next_try, .. } if now < next_try => {}
            Phase::Opening {
                tries: OPEN_TRIES, ..
            } => self.close("the master does not answer"),
            Phase::Opening { tries, .. } => {
                self.phase = Phase::Opening {
                    tries: tries + 1,
                    next_try: now + OPEN_INTERVAL,
                };
                return vec![vec![OPEN_REQUEST, 0]];
            }
            Phase::Requesting { since } if now - since > HANDSHAKE_TIMEOUT => {
                self.close("the master did not finish the handshake")
            }
            Phase::Leaving { since }
                if self.reliability.unacknowledged() == 0 || now - since > GOODBYE_TIMEOUT =>
            {
                self.close("we left")
            }
            Phase::Connected if self.reliability.has_timed_out(now) => {
                self.close("the master stopped answering")
            }
            Phase::Connected if self.reliability.quiet_for(now) > PING_AFTER => {
                self.reliability.send(
                    RELIABLE,
                    &[&[PING][..], &(now as u32).to_le_bytes()].concat(),
                )
            }
            _ => {}
        }
        self.reliability.transmit(now)
    }

    pub fn take_events(&mut self) -> Vec<Event> {
        std::mem::take(&mut self.events)
    }

    fn close(&mut self, reason: &'static str) {
        if std::mem::replace(&mut self.phase, Phase::Closed) != Phase::Closed {
            self.events.push(Event::Closed(reason));
        }
    }
}
