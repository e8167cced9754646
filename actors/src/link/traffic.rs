//! The traffic report, from which DLU's dashboard draws its diagnostics and its metrics.

use std::collections::{BTreeMap, VecDeque};
use std::sync::LazyLock;
use std::time::Duration;

use super::packets::{self, SERVER_TRAFFIC, Writer};
use crate::item::unix_now;

const MAX_SECONDS: usize = 120;
/// The master drops a report with more than 128 in all.
const MAX_MESSAGE_TYPES: usize = 48;
const BUCKETS: usize = 58;

/// In microseconds; the last bucket has no bound.
static BUCKET_BOUNDS: LazyLock<[u64; BUCKETS - 1]> = LazyLock::new(|| {
    std::array::from_fn(|bucket| (100.0 * (bucket as f64 / 3.0).exp2()).round() as u64)
});

#[derive(Clone)]
struct Requests {
    /// By the status's first digit.
    statuses: [u64; 5],
    bytes: u64,
    buckets: [u32; BUCKETS],
    microseconds: u64,
}

impl Default for Requests {
    fn default() -> Self {
        Self {
            statuses: [0; 5],
            bytes: 0,
            buckets: [0; BUCKETS],
            microseconds: 0,
        }
    }
}

impl Requests {
    fn count(&mut self, status: u16, bytes: u64, microseconds: u64) {
        self.statuses[usize::from(status / 100).wrapping_sub(1).min(4)] += 1;
        self.bytes += bytes;
        let bucket =
            &mut self.buckets[BUCKET_BOUNDS.partition_point(|bound| *bound < microseconds)];
        *bucket = bucket.saturating_add(1);
        self.microseconds += microseconds;
    }

    fn write(&self, writer: &mut Writer) {
        let used = || (0..).zip(self.buckets).filter(|(_, samples)| *samples > 0);
        writer
            .u64s(&[self.statuses.iter().sum()])
            .u64s(&self.statuses)
            .u64s(&[self.bytes])
            .u8(used().count() as u8);
        for (bucket, samples) in used() {
            writer.u8(bucket).u32(samples);
        }
        writer.u64s(&[self.microseconds]);
    }
}

#[derive(Default)]
struct Second {
    /// Packets in and out, then their bytes in and out.
    packets: [u64; 4],
    requests: Requests,
}

/// Of the connection, since the last report.
#[derive(Clone, Copy, Default)]
pub struct LinkFigures {
    /// Datagrams sent and received, then their bytes.
    pub datagrams: [u64; 4],
    pub resends: u64,
    pub unacknowledged: u32,
    pub round_trip: u32,
}

/// What has happened since the last report.
#[derive(Default)]
pub struct Traffic {
    /// Consecutive Unix seconds, the last of them still running.
    seconds: VecDeque<(i64, Second)>,
    /// Count and bytes by the dashboard's key.
    message_types: BTreeMap<u64, [u64; 2]>,
    routes: Vec<(String, Requests)>,
}

impl Traffic {
    fn this_second(&mut self) -> &mut Second {
        let now = unix_now();
        let first_new = self
            .seconds
            .back()
            .map_or(now, |(last, _)| (last + 1).max(now - MAX_SECONDS as i64));
        self.seconds
            .extend((first_new..=now).map(|second| (second, Second::default())));
        let surplus = self.seconds.len().saturating_sub(MAX_SECONDS + 1);
        self.seconds.drain(..surplus);
        &mut self
            .seconds
            .back_mut()
            .expect("a second was just added if there was none")
            .1
    }

    /// `route` is one of the router's few patterns.
    pub fn count_request(&mut self, route: &str, status: u16, bytes: u64, took: Duration) {
        let microseconds = took.as_micros() as u64;
        self.this_second()
            .requests
            .count(status, bytes, microseconds);
        let index = self
            .routes
            .iter()
            .position(|(known, _)| known == route)
            .unwrap_or_else(|| {
                self.routes.push((route.into(), Requests::default()));
                self.routes.len() - 1
            });
        self.routes[index].1.count(status, bytes, microseconds);
    }

    pub fn count_packet(&mut self, packet: &[u8], outgoing: bool) {
        let (direction, bytes, second) = (
            usize::from(outgoing),
            packet.len() as u64,
            self.this_second(),
        );
        second.packets[direction] += 1;
        second.packets[2 + direction] += bytes;
        let Some((service, id)) = packets::header(packet) else {
            return;
        };
        let key =
            u64::from(outgoing) << 63 | u64::from(service & 0x7FFF) << 48 | u64::from(id) << 16;
        if self.message_types.len() < MAX_MESSAGE_TYPES || self.message_types.contains_key(&key) {
            let [count, total] = self.message_types.entry(key).or_default();
            (*count, *total) = (*count + 1, *total + bytes);
        }
    }

    /// The packet, which takes all finished seconds and all counts with it.
    pub fn report(&mut self, link: LinkFigures, gauges: &[(&str, f64, &str)]) -> Vec<u8> {
        self.this_second();
        let (mut writer, finished) = (Writer::new(SERVER_TRAFFIC), self.seconds.len() - 1);
        writer.sender().u16(finished as u16);
        for (time, second) in self.seconds.drain(..finished) {
            second
                .requests
                .write(writer.u64s(&[time as u64]).u64s(&second.packets));
        }
        writer.u16(self.message_types.len() as u16);
        for (key, figures) in std::mem::take(&mut self.message_types) {
            writer.u64s(&[key]).u64s(&figures);
        }
        writer.u16(self.routes.len() as u16);
        for (route, requests) in self.routes.drain(..) {
            requests.write(writer.text(&route));
        }
        writer
            .u32(1)
            .u64s(&link.datagrams)
            .u64s(&[link.resends])
            .u32(link.unacknowledged)
            .u32(link.round_trip)
            .u16(gauges.len() as u16);
        for (name, value, _) in gauges {
            writer.text(name).u64s(&[value.to_bits()]);
        }
        writer.0
    }
}
