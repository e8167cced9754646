//! The master's side of the link.

use std::net::{SocketAddr, UdpSocket};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant};

use ugc_core::random::Random;
use ugc_server::link::datagram::{Datagram, RELIABLE, RELIABLE_ORDERED};
use ugc_server::link::packets;
use ugc_server::link::reliability::Reliability;

use super::wait_for;

pub struct Master {
    pub port: u16,
    state: Arc<Mutex<State>>,
}

#[derive(Default)]
pub struct State {
    pub password: String,
    /// The share of datagrams lost, each way.
    pub loss: f32,
    /// Sent as they are.
    pub raw: Vec<Vec<u8>>,
    pub messages: Vec<Vec<u8>>,
    pub open_requests: usize,
    /// What a real master bans an address for.
    pub offences: Vec<&'static str>,
    pub peer: Option<SocketAddr>,
    reliability: Reliability,
    is_greeted: bool,
}

impl Master {
    pub fn start(password: &str) -> Self {
        let socket = UdpSocket::bind("127.0.0.1:0").unwrap();
        socket
            .set_read_timeout(Some(Duration::from_millis(5)))
            .unwrap();
        let master = Self {
            port: socket.local_addr().unwrap().port(),
            state: Arc::new(Mutex::new(State {
                password: password.into(),
                ..State::default()
            })),
        };
        let (state, epoch, mut random, mut buffer) = (
            Arc::downgrade(&master.state),
            Instant::now(),
            Random::new(3),
            [0; 2048],
        );
        std::thread::spawn(move || {
            while let (received, Some(state)) = (socket.recv_from(&mut buffer), state.upgrade()) {
                let (mut state, now) = (state.lock().unwrap(), epoch.elapsed().as_millis() as u64);
                if let Ok((length, from)) = received
                    && random.unit() >= state.loss
                {
                    state.receive(&buffer[..length], from, now);
                }
                for datagram in [
                    std::mem::take(&mut state.raw),
                    state.reliability.transmit(now),
                ]
                .concat()
                {
                    if random.unit() >= state.loss {
                        socket.send_to(&datagram, state.peer.unwrap()).unwrap();
                    }
                }
            }
        });
        master
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    pub fn send_packet(&self, id: u8, body: &[u8]) {
        self.send(&[&[0x53, 6, 0, id, 0, 0, 0, 0], body].concat());
    }

    pub fn send(&self, message: &[u8]) {
        self.state().reliability.send(RELIABLE_ORDERED, message);
    }

    /// The bodies of the packets with that id so far.
    pub fn packets(&self, id: u32) -> Vec<Vec<u8>> {
        self.state()
            .messages
            .iter()
            .filter(|message| packets::header(message) == Some((6, id)))
            .map(|message| message[8..].to_vec())
            .collect()
    }

    #[track_caller]
    pub fn wait_for_packet(&self, id: u32) -> Vec<u8> {
        wait_for(&format!("packet {id}"), || {
            self.packets(id).into_iter().next()
        })
    }
}

impl State {
    fn receive(&mut self, bytes: &[u8], from: SocketAddr, now: u64) {
        self.offences
            .extend((bytes.len() > 512).then_some("a datagram of over 512 bytes"));
        if bytes == [0x09, 0] {
            if self.peer.replace(from) != Some(from) {
                (self.reliability, self.is_greeted) = (Reliability::default(), false);
            }
            self.open_requests += 1;
            return self.raw.push(vec![0x0A, 0]);
        }
        for message in self
            .reliability
            .receive(Datagram::decode(bytes).unwrap(), now)
        {
            if !std::mem::replace(&mut self.is_greeted, true) {
                self.offences.extend(
                    (message[0] != 0x04)
                        .then_some("the first message is not the connection request"),
                );
                let accepted = [0x0E, 127, 0, 0, 1, 1, 0, 0, 0, 127, 0, 0, 1, 2, 0];
                self.reliability.send(
                    RELIABLE,
                    if message[1..] == *self.password.as_bytes() {
                        &accepted
                    } else {
                        &[0x17]
                    },
                );
            }
            self.messages.push(message);
        }
    }
}
