//! A RakNet 3.25 datagram between connected peers: acknowledgements, then frames.

use super::bits::{BitReader, BitWriter};

pub const UNRELIABLE: u8 = 0;
pub const RELIABLE: u8 = 2;
pub const RELIABLE_ORDERED: u8 = 3;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Datagram {
    /// The `time` last received from the other side, and inclusive ranges of frame numbers.
    pub acks: Option<(u32, Vec<[u32; 2]>)>,
    /// Milliseconds on the sender's clock; there exactly when frames are.
    pub time: Option<u32>,
    pub frames: Vec<Frame>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Frame {
    pub number: u32,
    pub reliability: u8,
    /// The channel and the place in it, for reliabilities 1, 3 and 4.
    pub order: Option<(u8, u32)>,
    pub split: Option<Split>,
    /// Never empty, and under 8 KiB.
    pub payload: Vec<u8>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Split {
    pub id: u16,
    pub index: u32,
    pub count: u32,
}

impl Datagram {
    /// `None` for anything malformed. What it allocates is bounded by the datagram's own length.
    pub fn decode(bytes: &[u8]) -> Option<Self> {
        let (mut reader, mut datagram) = (BitReader::new(bytes), Self::default());
        if reader.bit()? {
            let (time, count) = (reader.integer(4)?, reader.compressed(2)?);
            let range = |_| {
                let (single, first) = (reader.bit()?, reader.integer(4)?);
                Some([
                    first,
                    if single {
                        first
                    } else {
                        reader.integer(4).filter(|last| *last >= first)?
                    },
                ])
            };
            datagram.acks = Some((time, (0..count).map(range).collect::<Option<_>>()?));
        }
        // Under load RakNet ends a datagram right after its acknowledgements.
        if reader.bit() == Some(true) {
            datagram.time = Some(reader.integer(4)?);
            while reader.bits_left() >= 32 {
                datagram.frames.push(Frame::decode(&mut reader)?);
            }
        }
        Some(datagram)
    }

    pub fn encode(&self) -> Vec<u8> {
        let mut writer = BitWriter::default();
        writer.bit(self.acks.is_some());
        if let Some((time, ranges)) = &self.acks {
            writer.integer(*time, 4);
            writer.compressed(ranges.len() as u32, 2);
            for &[first, last] in ranges {
                let single = writer.bit(first == last);
                [first, last]
                    .into_iter()
                    .take(if single { 1 } else { 2 })
                    .for_each(|number| writer.integer(number, 4));
            }
        }
        if writer.bit(self.time.is_some()) {
            writer.integer(self.time.unwrap_or(0), 4);
        }
        self.frames
            .iter()
            .for_each(|frame| frame.encode(&mut writer));
        writer.bytes
    }
}

impl Frame {
    fn decode(reader: &mut BitReader) -> Option<Self> {
        let (number, reliability) = (
            reader.integer(4)?,
            reader.bits(3).filter(|reliability| *reliability <= 4)?,
        );
        let order = if matches!(reliability, 1 | 3 | 4) {
            Some((reader.bits(5)?, reader.integer(4)?))
        } else {
            None
        };
        let split = if reader.bit()? {
            Some(Split {
                id: reader.integer(2)? as u16,
                index: reader.compressed(4)?,
                count: reader.compressed(4)?,
            })
        } else {
            None
        };
        let length = reader.compressed(2)?.div_ceil(8);
        let is_sound =
            (1..8192).contains(&length) && split.is_none_or(|split| split.index < split.count);
        Some(Self {
            number,
            reliability,
            order,
            split,
            payload: reader
                .aligned(length as usize)
                .filter(|_| is_sound)?
                .to_vec(),
        })
    }

    fn encode(&self, writer: &mut BitWriter) {
        writer.integer(self.number, 4);
        writer.bits(self.reliability, 3);
        if let Some((channel, place)) = self.order {
            writer.bits(channel, 5);
            writer.integer(place, 4);
        }
        writer.bit(self.split.is_some());
        if let Some(Split { id, index, count }) = self.split {
            writer.integer(id.into(), 2);
            writer.compressed(index, 4);
            writer.compressed(count, 4);
        }
        writer.compressed(self.payload.len() as u32 * 8, 2);
        writer.aligned(&self.payload);
    }
}
