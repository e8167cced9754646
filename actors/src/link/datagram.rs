//! A RakNet 3.25 datagram between connected peers: acknowledgements, then frames.

use std::ops::RangeInclusive;

use super::bits::{BitReader, BitWriter};

const DELIVERY_BITS: u32 = 3;
const CHANNEL_BITS: u32 = 5;
/// Fewer bits than a frame's number takes are the padding at a datagram's end.
const MIN_FRAME_BITS: usize = 32;
/// A payload's length is stored as a count of bits, in 16 bits.
const MAX_PAYLOAD_BYTES: usize = u16::MAX as usize / 8;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Datagram {
    pub acks: Option<Acks>,
    /// Milliseconds on the sender's clock; there exactly when frames are.
    pub time: Option<u32>,
    pub frames: Vec<Frame>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Acks {
    /// The [`Datagram::time`] last received from the other side.
    pub echoed_time: u32,
    /// The numbers of the frames that have arrived.
    pub ranges: Vec<RangeInclusive<u32>>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Frame {
    pub number: u32,
    pub delivery: Delivery,
    /// There exactly when [`Delivery::has_order`].
    pub order: Option<Order>,
    pub split: Option<Split>,
    /// Never empty, and under 8 KiB.
    pub payload: Vec<u8>,
}

/// What RakNet calls a frame's reliability, with its numbers. The master uses no sequenced frames.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Delivery {
    Unreliable = 0,
    UnreliableSequenced = 1,
    Reliable = 2,
    ReliableOrdered = 3,
    ReliableSequenced = 4,
}

/// Where a frame's message stands among the others of its channel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Order {
    pub channel: u8,
    pub place: u32,
}

/// Marks a frame as fragment `index` of a message that has `count`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Split {
    pub id: u16,
    pub index: u32,
    pub count: u32,
}

impl Datagram {
    /// `None` for anything malformed. What it allocates is bounded by the datagram's own length.
    pub fn decode(bytes: &[u8]) -> Option<Self> {
        let mut reader = BitReader::new(bytes);
        let mut datagram = Self::default();
        let has_acks = reader.bit()?;
        if has_acks {
            datagram.acks = Some(Acks::decode(&mut reader)?);
        }
        // Under load RakNet ends a datagram right after its acknowledgements.
        let has_time = reader.bit().unwrap_or(false);
        if has_time {
            datagram.time = Some(reader.u32()?);
            while reader.bits_left() >= MIN_FRAME_BITS {
                datagram.frames.push(Frame::decode(&mut reader)?);
            }
        }
        Some(datagram)
    }

    pub fn encode(&self) -> Vec<u8> {
        let mut writer = BitWriter::default();
        writer.bit(self.acks.is_some());
        if let Some(acks) = &self.acks {
            acks.encode(&mut writer);
        }
        writer.bit(self.time.is_some());
        if let Some(time) = self.time {
            writer.u32(time);
        }
        for frame in &self.frames {
            frame.encode(&mut writer);
        }
        writer.into_bytes()
    }
}

impl Acks {
    pub fn contains(&self, frame_number: u32) -> bool {
        self.ranges
            .iter()
            .any(|range| range.contains(&frame_number))
    }

    fn decode(reader: &mut BitReader) -> Option<Self> {
        let echoed_time = reader.u32()?;
        let range_count = reader.compressed_u16()?;
        let mut ranges = Vec::new();
        for _ in 0..range_count {
            let is_single = reader.bit()?;
            let first = reader.u32()?;
            let last = if is_single { first } else { reader.u32()? };
            if last < first {
                return None;
            }
            ranges.push(first..=last);
        }
        Some(Self {
            echoed_time,
            ranges,
        })
    }

    fn encode(&self, writer: &mut BitWriter) {
        writer.u32(self.echoed_time);
        writer.compressed_u16(self.ranges.len() as u16);
        for range in &self.ranges {
            let is_single = range.start() == range.end();
            writer.bit(is_single);
            writer.u32(*range.start());
            if !is_single {
                writer.u32(*range.end());
            }
        }
    }
}

impl Frame {
    fn decode(reader: &mut BitReader) -> Option<Self> {
        let number = reader.u32()?;
        let delivery = Delivery::from_number(reader.bits(DELIVERY_BITS)?)?;
        let order = if delivery.has_order() {
            Some(Order::decode(reader)?)
        } else {
            None
        };
        let is_split = reader.bit()?;
        let split = if is_split {
            Some(Split::decode(reader)?)
        } else {
            None
        };
        let payload_bits = reader.compressed_u16()?;
        let payload_bytes = usize::from(payload_bits).div_ceil(8);
        if !(1..=MAX_PAYLOAD_BYTES).contains(&payload_bytes) {
            return None;
        }
        Some(Self {
            number,
            delivery,
            order,
            split,
            payload: reader.aligned_bytes(payload_bytes)?.to_vec(),
        })
    }

    fn encode(&self, writer: &mut BitWriter) {
        writer.u32(self.number);
        writer.bits(self.delivery as u8, DELIVERY_BITS);
        if let Some(order) = self.order {
            order.encode(writer);
        }
        writer.bit(self.split.is_some());
        if let Some(split) = self.split {
            split.encode(writer);
        }
        writer.compressed_u16((self.payload.len() * 8) as u16);
        writer.aligned_bytes(&self.payload);
    }
}

impl Delivery {
    pub const ALL: [Self; 5] = [
        Self::Unreliable,
        Self::UnreliableSequenced,
        Self::Reliable,
        Self::ReliableOrdered,
        Self::ReliableSequenced,
    ];

    /// Whether such a frame is acknowledged, and sent again until it is.
    pub fn is_reliable(self) -> bool {
        !matches!(self, Self::Unreliable | Self::UnreliableSequenced)
    }

    pub fn has_order(self) -> bool {
        !matches!(self, Self::Unreliable | Self::Reliable)
    }

    fn from_number(number: u8) -> Option<Self> {
        Self::ALL.into_iter().find(|known| *known as u8 == number)
    }
}

impl Order {
    fn decode(reader: &mut BitReader) -> Option<Self> {
        let channel = reader.bits(CHANNEL_BITS)?;
        let place = reader.u32()?;
        Some(Self { channel, place })
    }

    fn encode(self, writer: &mut BitWriter) {
        writer.bits(self.channel, CHANNEL_BITS);
        writer.u32(self.place);
    }
}

impl Split {
    fn decode(reader: &mut BitReader) -> Option<Self> {
        let id = reader.u16()?;
        let index = reader.compressed_u32()?;
        let count = reader.compressed_u32()?;
        if index >= count {
            return None;
        }
        Some(Self { id, index, count })
    }

    fn encode(self, writer: &mut BitWriter) {
        writer.u16(self.id);
        writer.compressed_u32(self.index);
        writer.compressed_u32(self.count);
    }
}
