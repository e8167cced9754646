//! Streaming the result of a delta, in memory that does not depend on the files' sizes.

use std::io::{self, BufRead, BufReader, ErrorKind, Read};

use bytemuck::Pod;
use flate2::Crc;
use flate2::bufread::GzDecoder;

use super::header::{Header, Identity};
use super::recent_colors::RecentColors;
use super::{
    COPY, COUNT_BITS, COUNT_CONTINUES, Color, DeltaError, END_BLOCK, FIRST_RECENT_COLOR, INSERT,
    MAX_BLOCK_BYTES, NEW_COLOR, SKIP,
};

/// One call passes over at most this much of the base.
const MAX_SKIPPED_BYTES: usize = 64 << 10;
const INSTRUCTION_BUFFER_BYTES: usize = 1 << 10;

/// Gives only bytes that have been checked. After damage it gives nothing more.
///
/// No call works for long. While a long part of the base is passed over, `read` returns errors of
/// the kind `Interrupted`, after which it is to be called again, as `read_exact` and `io::copy` do.
pub struct Reader<D, B> {
    instructions: BufReader<GzDecoder<D>>,
    base: B,
    result: Identity,
    /// The part of the result that is being put together, or given out.
    block: Vec<u8>,
    state: State,
    /// Of the blocks that have been checked.
    crc: Crc,
    good_bytes: u64,
    /// What is left of an instruction to skip.
    bytes_to_skip: usize,
    recent_colors: RecentColors,
}

#[derive(Clone, Copy)]
enum State {
    Filling,
    /// The block has been checked, and this much of it has been read.
    Giving(usize),
    Failed,
}

impl<D: BufRead, B: Read> Reader<D, B> {
    /// Reads the header, and fails unless the delta was made for a base of that identity.
    pub fn new(mut delta: D, base: B, base_identity: Identity) -> io::Result<Self> {
        let header = Header::read(&mut delta)?;
        if header.base != base_identity {
            let error = DeltaError::OtherBase {
                expected: header.base,
                found: base_identity,
            };
            return Err(error.into());
        }
        let decoder = GzDecoder::new(delta);
        Ok(Self {
            instructions: BufReader::with_capacity(INSTRUCTION_BUFFER_BYTES, decoder),
            base,
            result: header.result,
            block: Vec::with_capacity(MAX_BLOCK_BYTES),
            state: State::Filling,
            crc: Crc::new(),
            good_bytes: 0,
            bytes_to_skip: 0,
            recent_colors: RecentColors::default(),
        })
    }

    /// Of the whole result, in bytes.
    pub fn size(&self) -> u64 {
        self.result.size.into()
    }

    /// Follows instructions until the block is checked, or enough has been skipped for one call.
    fn fill_block(&mut self) -> io::Result<()> {
        if self.good_bytes == self.size() {
            // Only an empty result gets here, since any other ends with a block.
            self.check_end()?;
            self.state = State::Giving(0);
        }
        let mut allowance = MAX_SKIPPED_BYTES;
        while matches!(self.state, State::Filling) && allowance > 0 {
            if self.bytes_to_skip > 0 {
                let length = self.bytes_to_skip.min(allowance);
                self.skip(length)?;
                allowance -= length;
            } else {
                self.follow_instruction()?;
            }
        }
        Ok(())
    }

    fn skip(&mut self, length: usize) -> io::Result<()> {
        let mut part = self.base.by_ref().take(length as u64);
        let skipped = io::copy(&mut part, &mut io::sink())?;
        self.bytes_to_skip -= length;
        self.require(skipped == length as u64)
    }

    fn follow_instruction(&mut self) -> io::Result<()> {
        let kind: u8 = self.read_value()?;
        let count = self.read_count()?;
        match kind {
            COPY => {
                let start = self.grow_block(count)?;
                self.base.read_exact(&mut self.block[start..])
            }
            SKIP => {
                self.bytes_to_skip = count;
                Ok(())
            }
            INSERT => {
                let start = self.grow_block(count)?;
                self.instructions.read_exact(&mut self.block[start..])
            }
            END_BLOCK => self.check_block(count),
            NEW_COLOR => {
                let color = self.read_value()?;
                self.recent_colors.add(color);
                self.repeat(color, count)
            }
            FIRST_RECENT_COLOR.. => match self.recent_colors.use_again(kind - FIRST_RECENT_COLOR) {
                Some(color) => self.repeat(color, count),
                None => Err(self.damage()),
            },
        }
    }

    fn repeat(&mut self, color: Color, count: usize) -> io::Result<()> {
        let start = self.grow_block(count.saturating_mul(size_of::<Color>()))?;
        bytemuck::cast_slice_mut(&mut self.block[start..]).fill(color);
        Ok(())
    }

    /// Returns where the new bytes start.
    fn grow_block(&mut self, length: usize) -> io::Result<usize> {
        let start = self.block.len();
        self.require(length <= MAX_BLOCK_BYTES - start)?;
        self.block.resize(start + length, 0);
        Ok(start)
    }

    fn check_block(&mut self, length: usize) -> io::Result<()> {
        let expected_crc: u32 = self.read_value()?;
        self.crc.update(&self.block);
        self.require(length == self.block.len() && self.crc.sum() == expected_crc)?;
        let end = self.good_bytes + length as u64;
        // A caller who knows the size asks for nothing beyond it, so this cannot wait.
        if end >= self.size() {
            self.check_end()?;
        }
        self.good_bytes = end;
        self.state = State::Giving(0);
        Ok(())
    }

    fn check_end(&mut self) -> io::Result<()> {
        let has_more_instructions = !self.instructions.fill_buf()?.is_empty();
        self.require(!has_more_instructions && Identity::of_hashed(&self.crc) == self.result)
    }

    fn read_count(&mut self) -> io::Result<usize> {
        let mut count = 0u64;
        for shift in (0..u32::BITS).step_by(COUNT_BITS as usize) {
            let byte: u8 = self.read_value()?;
            count |= u64::from(byte & !COUNT_CONTINUES) << shift;
            if byte & COUNT_CONTINUES == 0 {
                // With counts of 0, a small file could keep one call busy for long.
                self.require((1..=u32::MAX.into()).contains(&count))?;
                return Ok(count as usize);
            }
        }
        Err(self.damage())
    }

    fn read_value<T: Pod>(&mut self) -> io::Result<T> {
        let mut value = T::zeroed();
        self.instructions
            .read_exact(bytemuck::bytes_of_mut(&mut value))?;
        Ok(value)
    }

    fn require(&self, holds: bool) -> io::Result<()> {
        if holds { Ok(()) } else { Err(self.damage()) }
    }

    fn damage(&self) -> io::Error {
        let good_bytes = self.good_bytes;
        DeltaError::Damaged { good_bytes }.into()
    }

    /// An inflater reports damage in several ways. A fault of the disk stays what it is.
    fn explain(&self, error: io::Error) -> io::Error {
        match error.kind() {
            ErrorKind::InvalidInput | ErrorKind::InvalidData | ErrorKind::UnexpectedEof => {
                self.damage()
            }
            _ => error,
        }
    }
}

impl<D: BufRead, B: Read> Read for Reader<D, B> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if matches!(self.state, State::Filling)
            && let Err(error) = self.fill_block()
        {
            self.state = State::Failed;
            return Err(self.explain(error));
        }
        let given = match self.state {
            State::Giving(given) => given,
            State::Filling => return Err(ErrorKind::Interrupted.into()),
            State::Failed => return Err(self.damage()),
        };
        let length = (&self.block[given..]).read(buffer)?;
        self.state = State::Giving(given + length);
        if given + length == self.block.len() && self.good_bytes < self.size() {
            self.block.clear();
            self.state = State::Filling;
        }
        Ok(length)
    }
}
