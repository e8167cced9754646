//! The link's protocol core, without sockets.

use std::fs;
use std::path::Path;

use proptest::prelude::*;
use proptest::sample::Index;
use serde_json::{Value, json};
use ugc_core::random::Random;
use ugc_server::link::connection::Connection;
use ugc_server::link::datagram::{Acks, Datagram, Delivery, Frame, Order, Split};
use ugc_server::link::reliability::Reliability;

use crate::requirements::{real_data, seeded};

const LU_PACKET: u8 = 0x53;
const OPEN_REPLY: [u8; 2] = [0x0A, 0];
/// The master bans an address for a longer one.
const MAX_DATAGRAM_BYTES: usize = 512;

#[test]
fn every_recorded_datagram_decodes_and_encodes_back_and_gives_the_messages_that_raknet_gave() {
    let Some(data) = real_data() else { return };
    let mut decoded = 0;
    for entry in fs::read_dir(data.join("master-link")).unwrap() {
        let path = entry.unwrap().path();
        if path.extension().unwrap() == "jsonl" {
            decoded += replay_recording(&path);
        }
    }
    assert_eq!(decoded, 370);
}

/// Checks a recording of real RakNet, which has a JSON object on each line. Returns how many
/// datagrams it has.
fn replay_recording(path: &Path) -> usize {
    let mut client = Reliability::default();
    let mut our_messages = Vec::new();
    let mut raknets_messages = Vec::new();
    let mut decoded = 0;
    for line in fs::read_to_string(path).unwrap().lines() {
        let record: Value = serde_json::from_str(line).unwrap();
        if record["kind"] == "delivered" && record["to"] == "client" {
            raknets_messages.push(recorded_bytes(&record));
        }
        if record["kind"] == "datagram" && record.get("offline").is_none() {
            let datagram = decode_and_compare(&record);
            decoded += 1;
            let reached_client = record["dir"] == "m2c" && record.get("dropped").is_none();
            if reached_client {
                our_messages.extend(client.receive(datagram, 0));
            }
        }
    }
    our_messages.retain(|message| message[0] == LU_PACKET);
    raknets_messages.retain(|message| message[0] == LU_PACKET);
    assert_eq!(our_messages, raknets_messages, "{}", path.display());
    decoded
}

fn decode_and_compare(record: &Value) -> Datagram {
    let bytes = recorded_bytes(record);
    let datagram = Datagram::decode(&bytes).unwrap();
    // Ours is a byte longer where RakNet has left out the bit that says that no frames follow.
    assert_eq!(datagram.encode()[..bytes.len()], bytes);
    assert_eq!(json!(datagram.time), record["time"]);
    assert_eq!(json!(datagram.acks.as_ref().map(as_pairs)), record["acks"]);

    let numbers = datagram.frames.iter().map(|frame| json!(frame.number));
    let recorded_frames = record["frames"].as_array().into_iter().flatten();
    let recorded_numbers = recorded_frames.map(|frame| frame["number"].clone());
    assert_eq!(Vec::from_iter(numbers), Vec::from_iter(recorded_numbers));
    datagram
}

fn as_pairs(acks: &Acks) -> Vec<[u32; 2]> {
    let ranges = acks.ranges.iter();
    ranges.map(|range| [*range.start(), *range.end()]).collect()
}

fn recorded_bytes(record: &Value) -> Vec<u8> {
    let hex = record["hex"].as_str().unwrap();
    (0..hex.len())
        .step_by(2)
        .map(|start| u8::from_str_radix(&hex[start..start + 2], 16).unwrap())
        .collect()
}

prop_compose! {
    fn any_split()(
        id in any::<u16>(),
        index in prop_oneof![0..20u32, 0..u32::MAX - 9],
        fragments_left in 1..9u32,
    ) -> Split {
        Split { id, index, count: index + fragments_left }
    }
}

prop_compose! {
    fn any_frame()(
        number in any::<u32>(),
        delivery in prop::sample::select(&Delivery::ALL),
        channel in 0..2u8,
        place in prop_oneof![0..9u32, any::<u32>()],
        split in prop::option::of(any_split()),
        payload in prop::collection::vec(any::<u8>(), 1..300),
    ) -> Frame {
        let order = delivery.has_order().then_some(Order { channel, place });
        Frame { number, delivery, order, split, payload }
    }
}

proptest! {
    #![proptest_config(seeded(100))]

    #[test]
    fn datagrams_round_trip_and_no_damage_upsets_a_connection(
        frames in prop::collection::vec(any_frame(), 1..4),
        first in 0..1000u32,
        damaged_at: Index,
        damage: u8,
    ) {
        let acks = Acks {
            echoed_time: first,
            ranges: vec![first..=first, first..=first * 2],
        };
        let datagram = Datagram { acks: Some(acks), time: Some(7), frames };
        let mut bytes = datagram.encode();
        prop_assert_eq!(Datagram::decode(&bytes), Some(datagram));

        *damaged_at.get_mut(&mut bytes) = damage;
        let mut connection = Connection::new(b"password");
        connection.receive(&OPEN_REPLY, 0);
        for length in 0..=bytes.len() {
            let now = length as u64;
            connection.receive(&bytes[..length], now);
            for answer in connection.transmit(now) {
                prop_assert!(answer.len() <= MAX_DATAGRAM_BYTES);
            }
        }
    }

    #[test]
    fn messages_arrive_once_and_in_order_through_loss_duplicates_and_reordering(
        seed: u64,
        lengths in prop::collection::vec(1..5000usize, 1..12),
    ) {
        let mut random = Random::new(seed);
        let mut sender = Reliability::default();
        let mut sent = Vec::new();
        for length in lengths {
            let message: Vec<u8> = (0..length).map(|_| random.bits() as u8).collect();
            sender.send(Delivery::ReliableOrdered, &message);
            sent.push(message);
        }

        let mut receiver = Reliability::default();
        let mut arrived = Vec::new();
        for now in (0..12_000).step_by(100) {
            for datagram in through_bad_network(sender.transmit(now), &mut random) {
                arrived.extend(receiver.receive(datagram, now));
            }
            for datagram in through_bad_network(receiver.transmit(now), &mut random) {
                sender.receive(datagram, now);
            }
        }
        prop_assert!(arrived == sent, "{} arrived of {} sent", arrived.len(), sent.len());
        prop_assert_eq!(sender.unacknowledged(), 0);
        prop_assert_eq!(receiver.held_bytes(), 0);
    }
}

/// Loses a third of the datagrams, doubles a third, and shuffles them all.
fn through_bad_network(datagrams: Vec<Vec<u8>>, random: &mut Random) -> Vec<Datagram> {
    let mut arriving = Vec::new();
    for bytes in datagrams {
        assert!(bytes.len() <= MAX_DATAGRAM_BYTES);
        let datagram = Datagram::decode(&bytes).unwrap();
        let copies = random.bits() as usize % 3;
        arriving.extend(vec![datagram; copies]);
    }
    arriving.sort_by_cached_key(|_| random.bits());
    arriving
}

#[test]
fn fragments_that_never_complete_take_bounded_memory() {
    const MIB: usize = 1 << 20;
    let mut receiver = Reliability::default();
    for number in 0..50_000 {
        let frame = Frame {
            number,
            delivery: Delivery::ReliableOrdered,
            order: Some(Order {
                channel: 0,
                place: number % 5000,
            }),
            split: Some(Split {
                id: 0,
                index: number,
                count: u32::MAX,
            }),
            payload: vec![0; 1400],
        };
        let datagram = Datagram {
            acks: None,
            time: Some(0),
            frames: vec![frame],
        };
        receiver.receive(datagram, 0);
    }
    let held = receiver.held_bytes();
    assert!((MIB..3 * MIB).contains(&held), "{held} bytes are held");
}
