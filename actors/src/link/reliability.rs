//! RakNet's reliability layer, the same in both directions: numbering, acknowledging, resending, splitting, ordering.

use std::collections::{BTreeMap, HashMap, VecDeque};

use super::datagram::{Datagram, Frame, RELIABLE, RELIABLE_ORDERED, Split, UNRELIABLE};

/// The master bans an address, and with it every DLU server on the machine, for a datagram of over 512 bytes from a
/// peer that it has forgotten. So a datagram has one frame of at most this, or acknowledgements alone.
const FRAGMENT_BYTES: usize = 480;
const MAX_ACK_RANGES: usize = 48;
const RESEND_AFTER: u64 = 300;
/// RakNet's own: without an acknowledgement for this long the peer is gone.
const TIMEOUT: u64 = 10_000;
const MAX_UNACKNOWLEDGED: usize = 1024;
/// What may be held for messages that came early or in part. Beyond it frames go unacknowledged, and come again.
const MAX_HELD_BYTES: usize = 1 << 20;
const MAX_MESSAGES_AHEAD: u32 = 4096;
/// What a held fragment counts as on top of its bytes.
const FRAGMENT_OVERHEAD: usize = 64;

struct Outgoing {
    frame: Frame,
    /// `None` until it is first sent.
    sent_at: Option<u64>,
}

/// An ordered message that cannot be delivered yet.
struct Held {
    count: u32,
    fragments: BTreeMap<u32, Vec<u8>>,
}

/// Times are milliseconds on any clock that does not go back.
#[derive(Default)]
pub struct Reliability {
    next_number: u32,
    next_order: u32,
    next_split: u16,
    outgoing: VecDeque<Outgoing>,
    /// When the oldest wait for an acknowledgement began, or the last one came.
    waiting_since: Option<u64>,
    last_reliable_at: u64,
    owed_acks: Vec<u32>,
    peer_time: u32,
    expected_order: u32,
    held: HashMap<u32, Held>,
    held_bytes: usize,
    pub resends: u64,
    pub round_trip: u32,
}

impl Reliability {
    /// Queues a message, which is split if it is ordered. One that finds the queue full is dropped whole.
    pub fn send(&mut self, reliability: u8, message: &[u8]) {
        let count = message.len().div_ceil(FRAGMENT_BYTES);
        if self.outgoing.len() + count > MAX_UNACKNOWLEDGED {
            return;
        }
        let order = (reliability == RELIABLE_ORDERED).then_some((0, self.next_order));
        for (index, fragment) in (0..).zip(message.chunks(FRAGMENT_BYTES)) {
            let split = (count > 1).then_some(Split {
                id: self.next_split,
                index,
                count: count as u32,
            });
            self.outgoing.push_back(Outgoing {
                frame: Frame {
                    number: self.next_number,
                    reliability,
                    order,
                    split,
                    payload: fragment.to_vec(),
                },
                sent_at: None,
            });
            self.next_number = self.next_number.wrapping_add(1);
        }
        self.next_order = self.next_order.wrapping_add(order.is_some().into());
        self.next_split = self.next_split.wrapping_add((count > 1).into());
    }

    /// The messages that are now deliverable. An unordered one may be delivered twice; on this link all are harmless.
    pub fn receive(&mut self, datagram: Datagram, now: u64) -> Vec<Vec<u8>> {
        if let Some((echoed_time, ranges)) = datagram.acks {
            let before = self.outgoing.len();
            let is_acknowledged = |number: u32| {
                ranges
                    .iter()
                    .any(|[first, last]| (*first..=*last).contains(&number))
            };
            self.outgoing.retain(|outgoing| {
                outgoing.sent_at.is_none() || !is_acknowledged(outgoing.frame.number)
            });
            if self.outgoing.len() < before {
                self.round_trip = (now as u32).wrapping_sub(echoed_time).min(TIMEOUT as u32);
                self.waiting_since = self
                    .outgoing
                    .iter()
                    .any(|outgoing| outgoing.sent_at.is_some())
                    .then_some(now);
            }
        }
        self.peer_time = datagram.time.unwrap_or(self.peer_time);
        let mut messages = Vec::new();
        for frame in datagram.frames {
            let (number, is_reliable) = (frame.number, frame.reliability >= RELIABLE);
            let taken = match (frame.reliability, frame.order) {
                (RELIABLE_ORDERED, Some((0, place))) => self.hold(place, frame),
                _ => {
                    messages.extend(
                        (frame.order.is_none() && frame.split.is_none()).then_some(frame.payload),
                    );
                    true
                }
            };
            self.owed_acks.extend(
                (taken && is_reliable && self.owed_acks.len() < MAX_UNACKNOWLEDGED)
                    .then_some(number),
            );
            messages.extend(std::iter::from_fn(|| self.take_next()));
        }
        messages
    }

    /// Returns whether the frame is taken care of.
    fn hold(&mut self, place: u32, frame: Frame) -> bool {
        let ahead = place.wrapping_sub(self.expected_order);
        if ahead > u32::MAX / 2 {
            return true;
        }
        // The message that is next has room of its own, so that later ones cannot keep it out.
        let room = if ahead == 0 {
            2 * MAX_HELD_BYTES
        } else {
            MAX_HELD_BYTES
        };
        if ahead > MAX_MESSAGES_AHEAD || self.held_bytes > room {
            return false;
        }
        let (index, count) = frame
            .split
            .map_or((0, 1), |split| (split.index, split.count));
        let held = self.held.entry(place).or_insert(Held {
            count,
            fragments: BTreeMap::new(),
        });
        if count == held.count && !held.fragments.contains_key(&index) {
            self.held_bytes += frame.payload.len() + FRAGMENT_OVERHEAD;
            held.fragments.insert(index, frame.payload);
        }
        true
    }

    fn take_next(&mut self) -> Option<Vec<u8>> {
        self.held
            .get(&self.expected_order)
            .filter(|held| held.fragments.len() == held.count as usize)?;
        let held = self.held.remove(&self.expected_order)?;
        self.expected_order = self.expected_order.wrapping_add(1);
        let message: Vec<u8> = held.fragments.into_values().flatten().collect();
        self.held_bytes -= message.len() + held.count as usize * FRAGMENT_OVERHEAD;
        Some(message)
    }

    /// The datagrams that are due.
    pub fn transmit(&mut self, now: u64) -> Vec<Vec<u8>> {
        self.owed_acks.sort_unstable();
        let ranges: Vec<[u32; 2]> = self
            .owed_acks
            .chunk_by(|a, b| b - a <= 1)
            .map(|run| [run[0], run[run.len() - 1]])
            .collect();
        self.owed_acks.clear();
        let mut datagrams: Vec<_> = ranges
            .chunks(MAX_ACK_RANGES)
            .map(|ranges| {
                Datagram {
                    acks: Some((self.peer_time, ranges.to_vec())),
                    ..Datagram::default()
                }
                .encode()
            })
            .collect();
        for outgoing in self
            .outgoing
            .iter_mut()
            .filter(|outgoing| outgoing.sent_at.is_none_or(|at| now >= at + RESEND_AFTER))
        {
            self.resends += u64::from(outgoing.sent_at.replace(now).is_some());
            datagrams.push(
                Datagram {
                    acks: None,
                    time: Some(now as u32),
                    frames: vec![outgoing.frame.clone()],
                }
                .encode(),
            );
            if outgoing.frame.reliability != UNRELIABLE {
                self.last_reliable_at = now;
                self.waiting_since.get_or_insert(now);
            }
        }
        self.outgoing
            .retain(|outgoing| outgoing.frame.reliability != UNRELIABLE);
        datagrams
    }

    pub fn unacknowledged(&self) -> usize {
        self.outgoing.len()
    }

    /// How long nothing has been sent that asks for an answer.
    pub fn quiet_for(&self, now: u64) -> u64 {
        if self.outgoing.is_empty() {
            now - self.last_reliable_at
        } else {
            0
        }
    }

    pub fn has_timed_out(&self, now: u64) -> bool {
        self.waiting_since
            .is_some_and(|since| now - since > TIMEOUT)
    }

    /// For tests that hold memory to its bound.
    pub fn held_bytes(&self) -> usize {
        self.held_bytes
    }
}
