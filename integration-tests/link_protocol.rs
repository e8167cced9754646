//! The link's protocol core, without sockets.

use proptest::prelude::*;
use serde_json::{Value, json};
use ugc_core::random::Random;
use ugc_server::link::connection::Connection;
use ugc_server::link::datagram::{Datagram, Frame, RELIABLE_ORDERED, Split};
use ugc_server::link::reliability::Reliability;

use crate::requirements::{real_data, seeded};

#[test]
fn every_recorded_datagram_decodes_and_encodes_back_and_gives_the_messages_that_raknet_gave() {
    let Some(data) = real_data() else { return };
    let bytes = |line: &Value| {
        line["hex"]
            .as_str()
            .unwrap()
            .as_bytes()
            .chunks(2)
            .map(|pair| u8::from_str_radix(str::from_utf8(pair).unwrap(), 16).unwrap())
            .collect::<Vec<u8>>()
    };
    let mut decoded = 0;
    for path in std::fs::read_dir(data.join("master-link"))
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .filter(|path| path.extension().unwrap() == "jsonl")
    {
        let lines: Vec<Value> = std::fs::read_to_string(&path)
            .unwrap()
            .lines()
            .map(|line| serde_json::from_str(line).unwrap())
            .collect();
        let (mut client, mut packets) = (Reliability::default(), Vec::new());
        for line in lines
            .iter()
            .filter(|line| line["kind"] == "datagram" && line.get("offline").is_none())
        {
            let (recorded, datagram) = (bytes(line), Datagram::decode(&bytes(line)).unwrap());
            assert_eq!(datagram.encode()[..recorded.len()], recorded);
            assert_eq!(
                (
                    &json!(datagram.time),
                    &json!(datagram.acks.as_ref().map(|acks| &acks.1))
                ),
                (&line["time"], &line["acks"])
            );
            assert!(
                datagram
                    .frames
                    .iter()
                    .map(|frame| json!(frame.number))
                    .eq(line["frames"]
                        .as_array()
                        .into_iter()
                        .flatten()
                        .map(|frame| frame["number"].clone()))
            );
            if line["dir"] == "m2c" && line.get("dropped").is_none() {
                packets.extend(
                    client
                        .receive(datagram, 0)
                        .into_iter()
                        .filter(|message| message[0] == 0x53),
                );
            }
            decoded += 1;
        }
        let delivered = lines
            .iter()
            .filter(|line| line["kind"] == "delivered" && line["to"] == "client")
            .map(bytes)
            .filter(|message| message[0] == 0x53);
        assert!(delivered.eq(packets), "{path:?}");
    }
    assert_eq!(decoded, 370);
}

fn frame() -> impl Strategy<Value = Frame> {
    let split = prop::option::of(
        (
            any::<u16>(),
            prop_oneof![0..20u32, 0..u32::MAX - 9],
            1..9u32,
        )
            .prop_map(|(id, index, more)| Split {
                id,
                index,
                count: index + more,
            }),
    );
    (
        any::<u32>(),
        0..5u8,
        0..2u8,
        prop_oneof![0..9u32, any::<u32>()],
        split,
        prop::collection::vec(any::<u8>(), 1..300),
    )
        .prop_map(
            |(number, reliability, channel, place, split, payload)| Frame {
                number,
                reliability,
                order: matches!(reliability, 1 | 3 | 4).then_some((channel, place)),
                split,
                payload,
            },
        )
}

proptest! {
    #![proptest_config(seeded(100))]

    #[test]
    fn datagrams_round_trip_and_no_damage_upsets_a_connection(frames in prop::collection::vec(frame(), 1..4), first in 0..1000u32, at: prop::sample::Index, byte: u8) {
        let datagram = Datagram { acks: Some((first, vec![[first, first], [first, first * 2]])), time: Some(7), frames };
        let (mut bytes, mut connection) = (datagram.encode(), Connection::new(b"password"));
        prop_assert_eq!(Datagram::decode(&bytes), Some(datagram));
        connection.receive(&[0x0A, 0], 0);
        *at.get_mut(&mut bytes) = byte;
        for length in 0..=bytes.len() {
            connection.receive(&bytes[..length], length as u64);
            prop_assert!(connection.transmit(length as u64).iter().all(|answer| answer.len() <= 512));
        }
    }

    #[test]
    fn messages_arrive_once_and_in_order_through_loss_duplicates_and_reordering(seed: u64, lengths in prop::collection::vec(1..5000usize, 1..12)) {
        let (mut random, mut sender, mut receiver, mut arrived) = (Random::new(seed), Reliability::default(), Reliability::default(), Vec::new());
        let messages: Vec<Vec<u8>> = lengths.iter().map(|length| (0..*length).map(|_| random.bits() as u8).collect()).collect();
        messages.iter().for_each(|message| sender.send(RELIABLE_ORDERED, message));
        let mut network = |datagrams: Vec<Vec<u8>>| {
            assert!(datagrams.iter().all(|datagram| datagram.len() <= 512));
            let mut copies: Vec<_> = datagrams.iter().flat_map(|datagram| vec![Datagram::decode(datagram).unwrap(); random.bits() as usize % 3]).collect();
            copies.sort_by_cached_key(|_| random.bits());
            copies
        };
        for now in (0..12_000).step_by(100) {
            network(sender.transmit(now)).into_iter().for_each(|datagram| arrived.extend(receiver.receive(datagram, now)));
            network(receiver.transmit(now)).into_iter().for_each(|datagram| drop(sender.receive(datagram, now)));
        }
        prop_assert!(arrived == messages && sender.unacknowledged() == 0 && receiver.held_bytes() == 0);
    }
}

#[test]
fn fragments_that_never_complete_take_bounded_memory() {
    let mut receiver = Reliability::default();
    for number in 0..50_000 {
        let frame = Frame {
            number,
            reliability: RELIABLE_ORDERED,
            order: Some((0, number % 5000)),
            split: Some(Split {
                id: 0,
                index: number,
                count: u32::MAX,
            }),
            payload: vec![0; 1400],
        };
        receiver.receive(
            Datagram {
                acks: None,
                time: Some(0),
                frames: vec![frame],
            },
            0,
        );
    }
    assert!((1 << 20..3 << 20).contains(&receiver.held_bytes()));
}
