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

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let mut connection = Connection::new(b"password");
    connection.receive(&[0x0A, 0], 0);
    for (now, bytes) in (0..).step_by(700).zip(input.split(|byte| *byte == 0xFE)) {
        if let Some(datagram) = Datagram::decode(bytes) {
            assert_eq!(Datagram::decode(&datagram.encode()), Some(datagram));
        }
        connection.receive(bytes, now);
        assert!(
            connection
                .transmit(now)
                .iter()
                .all(|answer| answer.len() <= 512)
        );
        for event in connection.take_events() {
            if let Event::Packet(packet) = event {
                link::packets::command(&packet);
            }
        }
    }
});
