//! RakNet's reliability layer, the same in both directions: numbering, acknowledging, resending,
//! splitting and ordering.

use std::collections::{BTreeMap, HashMap, VecDeque};
use std::ops::RangeInclusive;

use super::datagram::{Acks, Datagram, Delivery, Frame, Order, Split};

/// The master bans an address, and with it every DLU server on the machine, for a datagram of over
/// 512 bytes from a peer that it has forgotten. So a datagram has one frame of at most this, or
/// acknowledgements alone.
const FRAGMENT_BYTES: usize = 480;
/// So many ranges stay under those 512 bytes too.
const MAX_ACK_RANGES: usize = 48;
const RESEND_AFTER_MS: u64 = 300;
/// RakNet's own: without an acknowledgement for this long the peer is gone.
const TIMEOUT_MS: u64 = 10_000;
const MAX_UNACKNOWLEDGED: usize = 1024;
/// DLU sends all its ordered messages on the first of RakNet's 32 channels.
const CHANNEL: u8 = 0;

/// What may be held for messages that came early or in part. Beyond it frames go unacknowledged,
/// and come again.
const MAX_HELD_BYTES: usize = 1 << 20;
const MAX_MESSAGES_AHEAD: u32 = 4096;
/// What a held fragment counts as on top of its bytes.
const FRAGMENT_OVERHEAD_BYTES: usize = 64;

/// Times are milliseconds on any clock that does not go back.
#[derive(Default)]
pub struct Reliability {
    next_number: u32,
    next_place: u32,
    next_split_id: u16,
    outgoing: VecDeque<Outgoing>,
    /// When the oldest wait for an acknowledgement began, or the last one came.
    waiting_since: Option<u64>,
    last_reliable_sent_at: u64,
    /// The numbers of the frames that we have yet to acknowledge.
    owed_acks: Vec<u32>,
    /// The peer's clock in its last datagram, which our acknowledgements echo.
    peer_time: u32,
    incoming: OrderedMessages,
    /// How many frames were sent again. The reader may set it back to 0.
    pub resends: u64,
    /// In milliseconds, by the last acknowledgement.
    pub round_trip: u32,
}

struct Outgoing {
    frame: Frame,
    /// `None` until it is first sent.
    sent_at: Option<u64>,
}

impl Reliability {
    /// Queues a message, in fragments if it is long, which only an ordered one may be. A message
    /// that finds the queue full is dropped whole.
    pub fn send(&mut self, delivery: Delivery, message: &[u8]) {
        let count = message.len().div_ceil(FRAGMENT_BYTES);
        if self.outgoing.len() + count > MAX_UNACKNOWLEDGED {
            return;
        }
        let mut order = None;
        if delivery == Delivery::ReliableOrdered {
            order = Some(Order {
                channel: CHANNEL,
                place: take_number(&mut self.next_place),
            });
        }
        let mut split_id = None;
        if count > 1 {
            split_id = Some(self.next_split_id);
            self.next_split_id = self.next_split_id.wrapping_add(1);
        }
        for (index, fragment) in message.chunks(FRAGMENT_BYTES).enumerate() {
            let split = split_id.map(|id| Split {
                id,
                index: index as u32,
                count: count as u32,
            });
            let frame = Frame {
                number: take_number(&mut self.next_number),
                delivery,
                order,
                split,
                payload: fragment.to_vec(),
            };
            self.outgoing.push_back(Outgoing {
                frame,
                sent_at: None,
            });
        }
    }

    /// The messages that are now deliverable. An unordered one may be delivered twice; on this link
    /// all are harmless.
    pub fn receive(&mut self, datagram: Datagram, now: u64) -> Vec<Vec<u8>> {
        if let Some(acks) = &datagram.acks {
            self.receive_acks(acks, now);
        }
        if let Some(time) = datagram.time {
            self.peer_time = time;
        }
        let mut messages = Vec::new();
        for frame in datagram.frames {
            self.receive_frame(frame, &mut messages);
        }
        messages
    }

    /// The datagrams that are due.
    pub fn transmit(&mut self, now: u64) -> Vec<Vec<u8>> {
        let mut datagrams = self.transmit_acks();
        datagrams.extend(self.transmit_frames(now));
        datagrams.iter().map(Datagram::encode).collect()
    }

    /// How many frames are queued or waiting for their acknowledgement.
    pub fn unacknowledged(&self) -> usize {
        self.outgoing.len()
    }

    /// How long nothing has been sent that asks for an answer.
    pub fn quiet_for(&self, now: u64) -> u64 {
        if self.outgoing.is_empty() {
            now - self.last_reliable_sent_at
        } else {
            0
        }
    }

    pub fn has_timed_out(&self, now: u64) -> bool {
        self.waiting_since
            .is_some_and(|since| now - since > TIMEOUT_MS)
    }

    /// For tests that hold memory to its bound.
    pub fn held_bytes(&self) -> usize {
        self.incoming.held_bytes
    }

    fn receive_acks(&mut self, acks: &Acks, now: u64) {
        let count_before = self.outgoing.len();
        self.outgoing
            .retain(|queued| queued.sent_at.is_none() || !acks.contains(queued.frame.number));
        if self.outgoing.len() == count_before {
            return;
        }
        let round_trip = (now as u32).wrapping_sub(acks.echoed_time);
        self.round_trip = round_trip.min(TIMEOUT_MS as u32);
        let is_still_waiting = self.outgoing.iter().any(|queued| queued.sent_at.is_some());
        self.waiting_since = is_still_waiting.then_some(now);
    }

    fn receive_frame(&mut self, frame: Frame, messages: &mut Vec<Vec<u8>>) {
        match frame.order {
            Some(Order { channel, place })
                if channel == CHANNEL && frame.delivery == Delivery::ReliableOrdered =>
            {
                if !self.incoming.has_room_for(place) {
                    return;
                }
                self.incoming.add(place, frame.split, frame.payload);
                while let Some(message) = self.incoming.take_next() {
                    messages.push(message);
                }
            }
            None if frame.split.is_none() => messages.push(frame.payload),
            // DLU sends nothing else, so the rest is only acknowledged.
            _ => {}
        }
        if frame.delivery.is_reliable() && self.owed_acks.len() < MAX_UNACKNOWLEDGED {
            self.owed_acks.push(frame.number);
        }
    }

    fn transmit_acks(&mut self) -> Vec<Datagram> {
        let ranges = into_ranges(std::mem::take(&mut self.owed_acks));
        let mut datagrams = Vec::new();
        for ranges in ranges.chunks(MAX_ACK_RANGES) {
            let acks = Acks {
                echoed_time: self.peer_time,
                ranges: ranges.to_vec(),
            };
            datagrams.push(Datagram {
                acks: Some(acks),
                ..Datagram::default()
            });
        }
        datagrams
    }

    fn transmit_frames(&mut self, now: u64) -> Vec<Datagram> {
        let mut datagrams = Vec::new();
        for queued in &mut self.outgoing {
            if let Some(sent_at) = queued.sent_at {
                if now < sent_at + RESEND_AFTER_MS {
                    continue;
                }
                self.resends += 1;
            }
            queued.sent_at = Some(now);
            datagrams.push(Datagram {
                acks: None,
                time: Some(now as u32),
                frames: vec![queued.frame.clone()],
            });
            if queued.frame.delivery.is_reliable() {
                self.last_reliable_sent_at = now;
                self.waiting_since.get_or_insert(now);
            }
        }
        self.outgoing
            .retain(|queued| queued.frame.delivery.is_reliable());
        datagrams
    }
}

/// Returns the counter's value and moves it on. RakNet's counters wrap around.
fn take_number(counter: &mut u32) -> u32 {
    let number = *counter;
    *counter = number.wrapping_add(1);
    number
}

/// The fewest ranges that hold just those numbers, which may repeat.
fn into_ranges(mut numbers: Vec<u32>) -> Vec<RangeInclusive<u32>> {
    numbers.sort_unstable();
    numbers
        .chunk_by(|lower, higher| higher - lower <= 1)
        .map(|run| run[0]..=run[run.len() - 1])
        .collect()
}

/// Joins the fragments of ordered messages, and gives the messages out in their order.
#[derive(Default)]
struct OrderedMessages {
    next_place: u32,
    /// Those that cannot be delivered yet, by their place.
    held: HashMap<u32, HeldMessage>,
    held_bytes: usize,
}

struct HeldMessage {
    fragment_count: u32,
    /// By their index.
    fragments: BTreeMap<u32, Vec<u8>>,
}

impl OrderedMessages {
    /// How many messages come before the one at `place`. `None` if it has been delivered.
    fn messages_before(&self, place: u32) -> Option<u32> {
        // Places wrap around, so the half of all numbers that lies behind us counts as the past.
        let distance = place.wrapping_sub(self.next_place);
        (distance <= u32::MAX / 2).then_some(distance)
    }

    fn has_room_for(&self, place: u32) -> bool {
        match self.messages_before(place) {
            // A repeat takes no room.
            None => true,
            // The message that is next has room of its own, so that later ones cannot keep it out.
            Some(0) => self.held_bytes <= 2 * MAX_HELD_BYTES,
            Some(ahead) => ahead <= MAX_MESSAGES_AHEAD && self.held_bytes <= MAX_HELD_BYTES,
        }
    }

    /// Repeats are dropped, and so is a fragment that disagrees with the first about their count.
    fn add(&mut self, place: u32, split: Option<Split>, payload: Vec<u8>) {
        if self.messages_before(place).is_none() {
            return;
        }
        let index = split.map_or(0, |split| split.index);
        let fragment_count = split.map_or(1, |split| split.count);
        let message = self.held.entry(place).or_insert(HeldMessage {
            fragment_count,
            fragments: BTreeMap::new(),
        });
        if fragment_count == message.fragment_count && !message.fragments.contains_key(&index) {
            self.held_bytes += payload.len() + FRAGMENT_OVERHEAD_BYTES;
            message.fragments.insert(index, payload);
        }
    }

    /// The next message in order, if all of it has come.
    fn take_next(&mut self) -> Option<Vec<u8>> {
        let next = self.held.get(&self.next_place)?;
        let fragment_count = next.fragment_count as usize;
        if next.fragments.len() < fragment_count {
            return None;
        }
        let next = self.held.remove(&take_number(&mut self.next_place))?;
        let message: Vec<u8> = next.fragments.into_values().flatten().collect();
        self.held_bytes -= message.len() + fragment_count * FRAGMENT_OVERHEAD_BYTES;
        Some(message)
    }
}
