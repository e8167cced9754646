//! A connection that is fed any datagrams at all.
#![no_main]

// Taken in by path, so that fuzzing does not build the web server and the database drivers.
#[path = "../../actors/src/link"]
#[expect(dead_code, reason = "only the receiving side is fuzzed")]
mod link {
    mod bits;
    pub mod connection;
    pub mod datagram;
    pub mod packets;
    pub mod reliability;
}

use link::connection::{Connection, Event};
use link::datagram::Datagram;

const OPEN_REPLY: [u8; 2] = [0x0A, 0];
/// The input is cut into datagrams at this byte.
const SEPARATOR: u8 = 0xFE;
/// Long enough that a short input reaches the resends and the timeouts.
const MILLISECONDS_BETWEEN_DATAGRAMS: u64 = 700;
/// The master bans an address for a longer one.
const MAX_DATAGRAM_BYTES: usize = 512;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let mut connection = Connection::new(b"password");
    let mut now = 0;
    connection.receive(&OPEN_REPLY, now);
    for bytes in input.split(|byte| *byte == SEPARATOR) {
        if let Some(datagram) = Datagram::decode(bytes) {
            assert_eq!(Datagram::decode(&datagram.encode()), Some(datagram));
        }
        connection.receive(bytes, now);
        for answer in connection.transmit(now) {
            assert!(answer.len() <= MAX_DATAGRAM_BYTES);
        }
        for event in connection.take_events() {
            if let Event::Packet(packet) = event {
                link::packets::command(&packet);
                link::packets::server_list(&packet);
            }
        }
        now += MILLISECONDS_BETWEEN_DATAGRAMS;
    }
});
