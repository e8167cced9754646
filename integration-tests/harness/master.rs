//! The master's side of the link.

use std::net::{SocketAddr, UdpSocket};
use std::sync::{Arc, Mutex, MutexGuard, Weak};
use std::time::{Duration, Instant};

use ugc_core::random::Random;
use ugc_server::link::datagram::{Datagram, Delivery};
use ugc_server::link::packets::{self, Header};
use ugc_server::link::reliability::Reliability;

use super::wait_for;

// These are written out again, so that a wrong number in the server cannot pass unnoticed.
const OPEN_REQUEST: [u8; 2] = [0x09, 0];
const OPEN_REPLY: [u8; 2] = [0x0A, 0];
const CONNECTION_REQUEST: u8 = 0x04;
/// With the client's address and port, its slot, and the master's address and port.
const REQUEST_ACCEPTED: [u8; 15] = [0x0E, 127, 0, 0, 1, 1, 0, 0, 0, 127, 0, 0, 1, 2, 0];
const INVALID_PASSWORD: [u8; 1] = [0x17];
const LU_PACKET: u8 = 0x53;
const MASTER_SERVICE: u8 = 6;
const REQUEST_SERVER_LIST: u8 = 20;
const SERVER_LIST_RESPONSE: u8 = 21;
const HEADER_BYTES: usize = 8;
const MAX_DATAGRAM_BYTES: usize = 512;

const TICK: Duration = Duration::from_millis(5);

/// Answers on a loopback port until it is dropped.
pub struct Master {
    pub port: u16,
    state: Arc<Mutex<State>>,
}

#[derive(Default)]
pub struct State {
    pub password: String,
    /// The share of datagrams lost, each way.
    pub loss: f32,
    /// Datagrams to send as they are.
    pub raw: Vec<Vec<u8>>,
    /// All that the server has sent, RakNet's own messages too.
    pub messages: Vec<Vec<u8>>,
    pub open_requests: usize,
    /// What a real master bans an address for.
    pub offences: Vec<&'static str>,
    pub peer: Option<SocketAddr>,
    /// The zone and the players of each. With `None`, requests for the list get no answer.
    pub worlds: Option<Vec<(u16, u32)>>,
    reliability: Reliability,
    has_had_first_message: bool,
}

impl Master {
    pub fn start(password: &str) -> Self {
        let socket = UdpSocket::bind("127.0.0.1:0").unwrap();
        socket.set_read_timeout(Some(TICK)).unwrap();
        let port = socket.local_addr().unwrap().port();
        let state = Arc::new(Mutex::new(State {
            password: password.into(),
            ..State::default()
        }));
        let while_alive = Arc::downgrade(&state);
        std::thread::spawn(move || serve(&socket, &while_alive));
        Self { port, state }
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    pub fn send_packet(&self, id: u8, body: &[u8]) {
        let header: [u8; HEADER_BYTES] = [LU_PACKET, MASTER_SERVICE, 0, id, 0, 0, 0, 0];
        self.send(&[&header, body].concat());
    }

    pub fn send(&self, message: &[u8]) {
        let mut state = self.state();
        state.reliability.send(Delivery::ReliableOrdered, message);
    }

    /// The bodies of the packets with that id so far.
    pub fn packets(&self, id: u32) -> Vec<Vec<u8>> {
        let wanted = Header {
            service: MASTER_SERVICE.into(),
            message_id: id,
        };
        self.state()
            .messages
            .iter()
            .filter(|message| packets::header(message) == Some(wanted))
            .map(|message| message[HEADER_BYTES..].to_vec())
            .collect()
    }

    /// The body of the first packet with that id.
    #[track_caller]
    pub fn wait_for_packet(&self, id: u32) -> Vec<u8> {
        wait_for(&format!("packet {id}"), || {
            self.packets(id).into_iter().next()
        })
    }
}

fn serve(socket: &UdpSocket, state: &Weak<Mutex<State>>) {
    let epoch = Instant::now();
    let mut random = Random::new(3);
    let mut buffer = [0; 2048];
    loop {
        let received = socket.recv_from(&mut buffer);
        let Some(state) = state.upgrade() else {
            return;
        };
        let mut state = state.lock().unwrap();
        let now = epoch.elapsed().as_millis() as u64;
        if let Ok((length, from)) = received
            && random.unit() >= state.loss
        {
            state.receive(&buffer[..length], from, now);
        }
        for datagram in state.transmit(now) {
            if random.unit() >= state.loss {
                socket.send_to(&datagram, state.peer.unwrap()).unwrap();
            }
        }
    }
}

impl State {
    fn receive(&mut self, bytes: &[u8], from: SocketAddr, now: u64) {
        if bytes.len() > MAX_DATAGRAM_BYTES {
            self.offences.push("a datagram of over 512 bytes");
        }
        if bytes == OPEN_REQUEST {
            self.open(from);
            return;
        }
        let datagram = Datagram::decode(bytes).unwrap();
        for message in self.reliability.receive(datagram, now) {
            if !self.has_had_first_message {
                self.has_had_first_message = true;
                self.answer_connection_request(&message);
            }
            if message
                == [
                    LU_PACKET,
                    MASTER_SERVICE,
                    0,
                    REQUEST_SERVER_LIST,
                    0,
                    0,
                    0,
                    0,
                ]
            {
                self.answer_with_worlds();
            }
            self.messages.push(message);
        }
    }

    fn open(&mut self, from: SocketAddr) {
        if self.peer != Some(from) {
            self.peer = Some(from);
            self.reliability = Reliability::default();
            self.has_had_first_message = false;
        }
        self.open_requests += 1;
        self.raw.push(OPEN_REPLY.to_vec());
    }

    fn answer_connection_request(&mut self, message: &[u8]) {
        if message[0] != CONNECTION_REQUEST {
            self.offences
                .push("the first message is not the connection request");
        }
        if &message[1..] == self.password.as_bytes() {
            self.reliability.send(Delivery::Reliable, &REQUEST_ACCEPTED);
        } else {
            self.reliability.send(Delivery::Reliable, &INVALID_PASSWORD);
        }
    }

    fn answer_with_worlds(&mut self) {
        let Some(worlds) = &self.worlds else {
            return;
        };
        let mut packet = vec![
            LU_PACKET,
            MASTER_SERVICE,
            0,
            SERVER_LIST_RESPONSE,
            0,
            0,
            0,
            0,
            1,
            1,
        ];
        packet.extend((worlds.len() as u32).to_le_bytes());
        for (zone, players) in worlds {
            let (instance_and_clone, address_port_and_flag) = ([7; 6], [7; 38]);
            packet.extend(zone.to_le_bytes().into_iter().chain(instance_and_clone));
            packet.extend(
                players
                    .to_le_bytes()
                    .into_iter()
                    .chain(address_port_and_flag),
            );
        }
        packet.extend(b"more follows");
        self.reliability.send(Delivery::ReliableOrdered, &packet);
    }

    fn transmit(&mut self, now: u64) -> Vec<Vec<u8>> {
        let mut datagrams = std::mem::take(&mut self.raw);
        datagrams.extend(self.reliability.transmit(now));
        datagrams
    }
}
