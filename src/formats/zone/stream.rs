//! Little-endian values from a file that is not held in memory.

use std::hash::{DefaultHasher, Hasher};
use std::io::{BufReader, Read, Seek, SeekFrom};

use bytemuck::Pod;

use super::{ReadError, Source};
use crate::formats::text;

/// The longest text of a real object has a few thousand.
const MAX_TEXT_UNITS: u64 = 256 << 10;
const BLOCK_BYTES: usize = 4096;

pub type Result<T> = std::result::Result<T, ReadError>;

pub struct Stream<'a> {
    file: BufReader<&'a mut dyn Source>,
    position: u64,
    /// Nothing at or after this is read.
    end: u64,
    /// Of what has been read since the last fingerprint.
    hasher: DefaultHasher,
}

impl<'a> Stream<'a> {
    pub fn new(file: &'a mut dyn Source) -> Result<Self> {
        let length = file.seek(SeekFrom::End(0));
        let length = length.map_err(|error| ReadError::at(0, error))?;
        let mut stream = Self {
            file: BufReader::new(file),
            position: 0,
            end: 0,
            hasher: DefaultHasher::new(),
        };
        stream.go_to(0, length)?;
        Ok(stream)
    }

    /// From now on it reads from `start`, and no further than `end`.
    pub fn go_to(&mut self, start: u64, end: u64) -> Result<()> {
        let sought = self.file.seek(SeekFrom::Start(start));
        sought.map_err(|error| self.error(error))?;
        self.position = start;
        self.end = end;
        Ok(())
    }

    pub fn position(&self) -> u64 {
        self.position
    }

    pub fn left(&self) -> u64 {
        self.end.saturating_sub(self.position)
    }

    pub fn error(&self, reason: impl ToString) -> ReadError {
        ReadError::at(self.position, reason)
    }

    pub fn expect_end(&self) -> Result<()> {
        match self.left() {
            0 => Ok(()),
            left => Err(self.error(format!("it should end here, but has {left} more bytes"))),
        }
    }

    /// Of what has been read since this was last called.
    pub fn take_fingerprint(&mut self) -> u64 {
        std::mem::take(&mut self.hasher).finish()
    }

    pub fn get<T: Pod>(&mut self) -> Result<T> {
        let mut value = T::zeroed();
        self.fill(bytemuck::bytes_of_mut(&mut value))?;
        Ok(value)
    }

    pub fn fill(&mut self, bytes: &mut [u8]) -> Result<()> {
        self.expect(bytes.len() as u64)?;
        let read = self.file.read_exact(bytes);
        read.map_err(|error| self.error(error))?;
        self.position += bytes.len() as u64;
        self.hasher.write(bytes);
        Ok(())
    }

    pub fn skip(&mut self, mut byte_count: u64) -> Result<()> {
        self.expect(byte_count)?;
        let mut block = [0; BLOCK_BYTES];
        while byte_count > 0 {
            let length = byte_count.min(BLOCK_BYTES as u64);
            self.fill(&mut block[..length as usize])?;
            byte_count -= length;
        }
        Ok(())
    }

    /// Passes over that many numbers of 32 bits.
    pub fn skip_words(&mut self, count: u64) -> Result<()> {
        self.skip(4 * count)
    }

    /// Passes over a 32-bit count and that many items.
    pub fn skip_counted(&mut self, item_bytes: u64) -> Result<()> {
        let count = self.get::<u32>()?;
        self.skip(u64::from(count) * item_bytes)
    }

    /// A 32-bit count of things of which there may be no more than `most`.
    pub fn count(&mut self, things: &str, most: u32) -> Result<u32> {
        let offset = self.position;
        let count = self.get::<u32>()?;
        if count > most {
            let reason = format!("it gives {count} {things}, and at most {most} are allowed");
            return Err(ReadError::at(offset, reason));
        }
        Ok(count)
    }

    /// An 8-bit length and that many bytes.
    pub fn short_text(&mut self) -> Result<String> {
        let mut bytes = vec![0; self.get::<u8>()?.into()];
        self.fill(&mut bytes)?;
        Ok(text::latin1(&bytes))
    }

    /// An 8-bit length and that many UTF-16 units.
    pub fn short_wide_text(&mut self) -> Result<String> {
        let length = self.get::<u8>()?;
        self.units(length.into())
    }

    /// A 32-bit length and that many UTF-16 units.
    pub fn wide_text(&mut self) -> Result<String> {
        let length = self.count("characters of text", MAX_TEXT_UNITS as u32)?;
        self.units(length as usize)
    }

    fn units(&mut self, count: usize) -> Result<String> {
        self.expect(2 * count as u64)?;
        let mut units = vec![0_u16; count];
        self.fill(bytemuck::cast_slice_mut(&mut units))?;
        Ok(String::from_utf16_lossy(&units))
    }

    fn expect(&self, byte_count: u64) -> Result<()> {
        let left = self.left();
        if byte_count > left {
            return Err(self.error(format!(
                "it is cut short: {byte_count} bytes are needed, and {left} remain"
            )));
        }
        Ok(())
    }
}
