//! Making a delta from two files and the knowledge of where they agree.

use std::io::Write;
use std::ops::Range;

use flate2::write::GzEncoder;
use flate2::{Compression, Crc};

use super::header::{Header, Identity};
use super::recent_colors::RecentColors;
use super::{
    COPY, COUNT_BITS, COUNT_CONTINUES, Color, END_BLOCK, FIRST_RECENT_COLOR, INSERT,
    MAX_BLOCK_BYTES, NEW_COLOR, SKIP,
};
use crate::formats::bytes::Put;
use crate::formats::rope::Rope;
use crate::supervisor::{Cancelled, Supervisor};

/// The instructions are few, so a thorough level costs little.
const COMPRESSION_LEVEL: u32 = 6;
const BYTES_BETWEEN_CHECKPOINTS: usize = 1 << 20;
const CANNOT_FAIL: &str = "deflating memory cannot fail";

/// A part of the result, and how it is best stored.
pub struct Span {
    pub range: Range<usize>,
    pub origin: Origin,
}

#[derive(Clone, Copy)]
pub enum Origin {
    /// The base has the same bytes from this offset on.
    Base(usize),
    /// A whole number of 16-byte colours, of which neighbours are often equal.
    Colors,
    /// Bytes of no known pattern.
    Own,
}

/// `spans` ascend and do not overlap. What lies between them is stored as [`Origin::Own`], and so
/// is a span that would have the reader go back in the base. Both files are under 4 GiB.
pub fn write(
    base: &Rope,
    result: &Rope,
    spans: &[Span],
    supervisor: &dyn Supervisor,
) -> Result<Vec<u8>, Cancelled> {
    let header = Header {
        base: identify(base, supervisor)?,
        result: identify(result, supervisor)?,
    };
    let mut writer = Writer::new(&header, result, supervisor);
    let mut covered = 0;
    for span in spans {
        writer.add(covered..span.range.start, Origin::Own)?;
        writer.add(span.range.clone(), span.origin)?;
        covered = span.range.end;
    }
    writer.add(covered..result.size(), Origin::Own)?;
    Ok(writer.finish())
}

fn identify(content: &Rope, supervisor: &dyn Supervisor) -> Result<Identity, Cancelled> {
    let mut crc = Crc::new();
    for block in content.blocks(BYTES_BETWEEN_CHECKPOINTS) {
        supervisor.checkpoint()?;
        crc.update(block);
    }
    Ok(Identity::of_hashed(&crc))
}

struct Writer<'a> {
    result: &'a Rope<'a>,
    supervisor: &'a dyn Supervisor,
    encoder: GzEncoder<Vec<u8>>,
    /// Those of the open block.
    instructions: Vec<u8>,
    /// How much of the result those give.
    block_bytes: usize,
    /// Of the result so far.
    crc: Crc,
    /// Where the reader will stand in the base.
    base_position: usize,
    recent_colors: RecentColors,
}

impl<'a> Writer<'a> {
    fn new(header: &Header, result: &'a Rope<'a>, supervisor: &'a dyn Supervisor) -> Self {
        Self {
            result,
            supervisor,
            encoder: GzEncoder::new(header.to_bytes(), Compression::new(COMPRESSION_LEVEL)),
            instructions: Vec::new(),
            block_bytes: 0,
            crc: Crc::new(),
            base_position: 0,
            recent_colors: RecentColors::default(),
        }
    }

    /// Adds the next range of the result.
    fn add(&mut self, range: Range<usize>, origin: Origin) -> Result<(), Cancelled> {
        if let Origin::Base(offset) = origin {
            if offset < self.base_position {
                return self.add(range, Origin::Own);
            }
            self.skip_to(offset);
        }
        for start in range.clone().step_by(MAX_BLOCK_BYTES) {
            let end = range.end.min(start + MAX_BLOCK_BYTES);
            let piece = self.result.slice(start..end);
            if self.block_bytes + piece.len() > MAX_BLOCK_BYTES {
                self.end_block();
                self.supervisor.checkpoint()?;
            }
            match origin {
                Origin::Base(_) => self.copy(piece.len()),
                Origin::Colors => self.repeat_colors(bytemuck::cast_slice(&piece)),
                Origin::Own => self.insert(&piece),
            }
            self.block_bytes += piece.len();
            self.crc.update(&piece);
        }
        Ok(())
    }

    fn skip_to(&mut self, offset: usize) {
        if offset > self.base_position {
            self.start_instruction(SKIP, offset - self.base_position);
            self.base_position = offset;
        }
    }

    fn copy(&mut self, length: usize) {
        self.start_instruction(COPY, length);
        self.base_position += length;
    }

    fn repeat_colors(&mut self, colors: &[Color]) {
        for run in colors.chunk_by(|left, right| left == right) {
            let color = run[0];
            if let Some(place) = self.recent_colors.place_of(&color) {
                self.start_instruction(FIRST_RECENT_COLOR + place, run.len());
                self.recent_colors.use_again(place);
            } else {
                self.start_instruction(NEW_COLOR, run.len());
                self.instructions.put(color);
                self.recent_colors.add(color);
            }
        }
    }

    fn insert(&mut self, bytes: &[u8]) {
        self.start_instruction(INSERT, bytes.len());
        self.instructions.put_all(bytes);
    }

    fn end_block(&mut self) {
        self.start_instruction(END_BLOCK, self.block_bytes);
        self.instructions.put(self.crc.sum());
        self.encoder
            .write_all(&self.instructions)
            .expect(CANNOT_FAIL);
        self.instructions.clear();
        self.block_bytes = 0;
    }

    fn start_instruction(&mut self, kind: u8, mut count: usize) {
        self.instructions.push(kind);
        while count >= usize::from(COUNT_CONTINUES) {
            self.instructions.push(count as u8 | COUNT_CONTINUES);
            count >>= COUNT_BITS;
        }
        self.instructions.push(count as u8);
    }

    fn finish(mut self) -> Vec<u8> {
        if self.block_bytes > 0 {
            self.end_block();
        }
        self.encoder.finish().expect(CANNOT_FAIL)
    }
}
