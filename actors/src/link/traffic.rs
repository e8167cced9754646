//! The traffic report, from which DLU's dashboard draws its diagnostics and its metrics.

use std::collections::{BTreeMap, VecDeque};
use std::sync::LazyLock;
use std::time::Duration;

use super::packets::{self, Header, SERVER_TRAFFIC, Writer};
use crate::item::unix_now;

/// How many finished seconds wait for a report. Older ones are dropped.
const MAX_SECONDS: usize = 120;
/// The master drops a report with more than 128 in all.
const MAX_MESSAGE_TYPES: usize = 48;
/// Answers with 1xx, 2xx, 3xx, 4xx, and 5xx or anything else.
const STATUS_CLASSES: usize = 5;

// The dashboard's histogram of latencies.
const BUCKETS: usize = 58;
const FIRST_BOUND_MICROSECONDS: f64 = 100.0;
const BUCKETS_PER_DOUBLING: f64 = 3.0;

/// In microseconds; the last bucket has no bound.
#[expect(clippy::disallowed_methods, reason = "no stored file depends on it")]
static BUCKET_BOUNDS: LazyLock<[u64; BUCKETS - 1]> = LazyLock::new(|| {
    std::array::from_fn(|bucket| {
        let doublings = bucket as f64 / BUCKETS_PER_DOUBLING;
        (FIRST_BOUND_MICROSECONDS * doublings.exp2()).round() as u64
    })
});

/// What has happened since the last report.
#[derive(Default)]
pub struct Traffic {
    /// Consecutive seconds, the last of them still running.
    seconds: VecDeque<Second>,
    /// By the dashboard's key.
    message_types: BTreeMap<u64, Packets>,
    /// In the order of their first request.
    routes: Vec<Route>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    Sent,
    Received,
}

impl Traffic {
    /// `route` is one of the router's few patterns.
    pub fn count_request(&mut self, route: &str, status: u16, bytes: u64, took: Duration) {
        self.this_second().requests.count(status, bytes, took);
        self.route(route).requests.count(status, bytes, took);
    }

    pub fn count_packet(&mut self, packet: &[u8], direction: Direction) {
        let second = self.this_second();
        match direction {
            Direction::Sent => second.sent.count(packet),
            Direction::Received => second.received.count(packet),
        }
        let Some(header) = packets::header(packet) else {
            return;
        };
        let key = message_type_key(header, direction);
        if self.message_types.len() < MAX_MESSAGE_TYPES || self.message_types.contains_key(&key) {
            self.message_types.entry(key).or_default().count(packet);
        }
    }

    /// The packet, which takes all finished seconds and all counts with it. Each gauge is a name
    /// and a value.
    pub fn report(
        &mut self,
        figures: LinkFigures,
        gauges: impl ExactSizeIterator<Item = (&'static str, f64)>,
    ) -> Vec<u8> {
        let mut writer = Writer::new(SERVER_TRAFFIC);
        writer.sender();

        self.advance_to(unix_now());
        let finished = self.seconds.len() - 1;
        writer.u16(finished as u16);
        for second in self.seconds.drain(..finished) {
            second.write(&mut writer);
        }

        writer.u16(self.message_types.len() as u16);
        for (key, packets) in std::mem::take(&mut self.message_types) {
            writer.u64(key);
            writer.u64(packets.count);
            writer.u64(packets.bytes);
        }

        writer.u16(self.routes.len() as u16);
        for route in self.routes.drain(..) {
            writer.text(&route.name);
            route.requests.write(&mut writer);
        }

        figures.write(&mut writer);

        writer.u16(gauges.len() as u16);
        for (name, value) in gauges {
            writer.text(name);
            writer.f64(value);
        }
        writer.into_bytes()
    }

    fn this_second(&mut self) -> &mut Second {
        self.advance_to(unix_now());
        self.seconds
            .back_mut()
            .expect("a second was just added if there was none")
    }

    /// Adds the seconds up to `now`, quiet ones too, and drops those that are too old.
    fn advance_to(&mut self, now: i64) {
        let first_new = match self.seconds.back() {
            Some(last) => (last.unix_time + 1).max(now - MAX_SECONDS as i64),
            None => now,
        };
        for unix_time in first_new..=now {
            self.seconds.push_back(Second {
                unix_time,
                ..Second::default()
            });
        }
        while self.seconds.len() > MAX_SECONDS + 1 {
            self.seconds.pop_front();
        }
    }

    fn route(&mut self, name: &str) -> &mut Route {
        if let Some(index) = self.routes.iter().position(|route| route.name == name) {
            return &mut self.routes[index];
        }
        self.routes.push_mut(Route {
            name: name.to_owned(),
            requests: Requests::default(),
        })
    }
}

/// The dashboard's key: the direction in bit 63, the service in bits 48 to 62, and the message id
/// in bits 16 to 47.
fn message_type_key(header: Header, direction: Direction) -> u64 {
    const SERVICE_MASK: u16 = 0x7FFF;
    let is_sent = u64::from(direction == Direction::Sent);
    let service = u64::from(header.service & SERVICE_MASK);
    let message_id = u64::from(header.message_id);
    (is_sent << 63) | (service << 48) | (message_id << 16)
}

/// Of the connection, since the last report.
#[derive(Clone, Copy, Default)]
pub struct LinkFigures {
    pub datagrams_sent: u64,
    pub datagrams_received: u64,
    pub bytes_sent: u64,
    pub bytes_received: u64,
    pub resends: u64,
    /// The frames that are waiting for their acknowledgement now.
    pub unacknowledged: u32,
    /// In milliseconds.
    pub round_trip: u32,
}

impl LinkFigures {
    pub fn count_datagram(&mut self, direction: Direction, bytes: usize) {
        match direction {
            Direction::Sent => {
                self.datagrams_sent += 1;
                self.bytes_sent += bytes as u64;
            }
            Direction::Received => {
                self.datagrams_received += 1;
                self.bytes_received += bytes as u64;
            }
        }
    }

    fn write(&self, writer: &mut Writer) {
        /// The one to the master.
        const CONNECTIONS: u32 = 1;
        writer.u32(CONNECTIONS);
        writer.u64(self.datagrams_sent);
        writer.u64(self.datagrams_received);
        writer.u64(self.bytes_sent);
        writer.u64(self.bytes_received);
        writer.u64(self.resends);
        writer.u32(self.unacknowledged);
        writer.u32(self.round_trip);
    }
}

#[derive(Default)]
struct Second {
    unix_time: i64,
    received: Packets,
    sent: Packets,
    requests: Requests,
}

impl Second {
    fn write(&self, writer: &mut Writer) {
        writer.i64(self.unix_time);
        writer.u64(self.received.count);
        writer.u64(self.sent.count);
        writer.u64(self.received.bytes);
        writer.u64(self.sent.bytes);
        self.requests.write(writer);
    }
}

#[derive(Default)]
struct Packets {
    count: u64,
    bytes: u64,
}

impl Packets {
    fn count(&mut self, packet: &[u8]) {
        self.count += 1;
        self.bytes += packet.len() as u64;
    }
}

struct Route {
    name: String,
    requests: Requests,
}

/// HTTP requests.
struct Requests {
    by_status_class: [u64; STATUS_CLASSES],
    bytes_sent: u64,
    by_latency: [u32; BUCKETS],
    total_microseconds: u64,
}

impl Default for Requests {
    fn default() -> Self {
        Self {
            by_status_class: [0; STATUS_CLASSES],
            bytes_sent: 0,
            by_latency: [0; BUCKETS],
            total_microseconds: 0,
        }
    }
}

impl Requests {
    fn count(&mut self, status: u16, bytes: u64, took: Duration) {
        let status_class = match status {
            100..500 => usize::from(status / 100) - 1,
            _ => STATUS_CLASSES - 1,
        };
        self.by_status_class[status_class] += 1;
        self.bytes_sent += bytes;

        let microseconds = took.as_micros() as u64;
        let bucket = BUCKET_BOUNDS.partition_point(|bound| *bound < microseconds);
        self.by_latency[bucket] = self.by_latency[bucket].saturating_add(1);
        self.total_microseconds += microseconds;
    }

    fn write(&self, writer: &mut Writer) {
        writer.u64(self.by_status_class.iter().sum());
        for count in self.by_status_class {
            writer.u64(count);
        }
        writer.u64(self.bytes_sent);

        let used_buckets = self.by_latency.iter().filter(|samples| **samples > 0);
        writer.u8(used_buckets.count() as u8);
        for (bucket, samples) in self.by_latency.into_iter().enumerate() {
            if samples > 0 {
                writer.u8(bucket as u8);
                writer.u32(samples);
            }
        }
        writer.u64(self.total_microseconds);
    }
}
