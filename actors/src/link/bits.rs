//! RakNet's bit strings: bits fill each byte from the top, and integers are little-endian bytes at any bit position.

pub struct BitReader<'a> {
    bytes: &'a [u8],
    position: usize,
}

impl<'a> BitReader<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Self { bytes, position: 0 }
    }

    pub fn bits_left(&self) -> usize {
        self.bytes.len() * 8 - self.position
    }

    pub fn bit(&mut self) -> Option<bool> {
        let bit = self.bytes.get(self.position / 8)? >> (7 - self.position % 8) & 1;
        self.position += 1;
        Some(bit == 1)
    }

    /// Up to eight.
    pub fn bits(&mut self, count: u32) -> Option<u8> {
        (0..count).try_fold(0, |value, _| Some(value << 1 | u8::from(self.bit()?)))
    }

    /// Of up to four bytes.
    pub fn integer(&mut self, bytes: u32) -> Option<u32> {
        (0..bytes).try_fold(0, |value, byte| {
            Some(value | u32::from(self.bits(8)?) << (8 * byte))
        })
    }

    /// A set bit stands for each leading zero byte, and then for a zero upper half of the last.
    pub fn compressed(&mut self, bytes: u32) -> Option<u32> {
        for remaining in (1..=bytes).rev() {
            if !self.bit()? {
                return self.integer(remaining);
            }
        }
        self.bits(4).map(u32::from)
    }

    /// From the next byte boundary.
    pub fn aligned(&mut self, count: usize) -> Option<&'a [u8]> {
        let start = self.position.div_ceil(8);
        let bytes = self.bytes.get(start..start + count)?;
        self.position = (start + count) * 8;
        Some(bytes)
    }
}

#[derive(Default)]
pub struct BitWriter {
    pub bytes: Vec<u8>,
    position: usize,
}

impl BitWriter {
    /// Returns the bit, which usually says whether something follows.
    pub fn bit(&mut self, bit: bool) -> bool {
        self.bytes.resize(self.position / 8 + 1, 0);
        self.bytes[self.position / 8] |= u8::from(bit) << (7 - self.position % 8);
        self.position += 1;
        bit
    }

    pub fn bits(&mut self, value: u8, count: u32) {
        for shift in (0..count).rev() {
            self.bit(value >> shift & 1 == 1);
        }
    }

    pub fn integer(&mut self, value: u32, bytes: u32) {
        value
            .to_le_bytes()
            .into_iter()
            .take(bytes as usize)
            .for_each(|byte| self.bits(byte, 8));
    }

    pub fn compressed(&mut self, value: u32, bytes: u32) {
        for remaining in (1..=bytes).rev() {
            if !self.bit(value >> (8 * (remaining - 1)).max(4) == 0) {
                return self.integer(value, remaining);
            }
        }
        self.bits(value as u8, 4);
    }

    pub fn aligned(&mut self, bytes: &[u8]) {
        self.bytes.extend_from_slice(bytes);
        self.position = self.bytes.len() * 8;
    }
}
