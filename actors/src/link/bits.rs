//! RakNet's bit strings: bits fill each byte from the top, and integers are little-endian bytes at
//! any bit position.
//!
//! A compressed integer has a set bit in place of each leading zero byte, and then one in place of
//! a zero upper half of its last byte. A clear bit says that all the remaining bytes follow.

const HALF_BYTE_BITS: u32 = 4;

/// Each read gives `None` when the bits run out.
pub struct BitReader<'a> {
    bytes: &'a [u8],
    /// In bits.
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
        let byte = self.bytes.get(self.position / 8)?;
        let is_set = byte & bit_mask(self.position) != 0;
        self.position += 1;
        Some(is_set)
    }

    /// Up to eight, the most significant first.
    pub fn bits(&mut self, count: u32) -> Option<u8> {
        let mut value = 0;
        for _ in 0..count {
            value = (value << 1) | u8::from(self.bit()?);
        }
        Some(value)
    }

    pub fn u16(&mut self) -> Option<u16> {
        Some(self.integer(size_of::<u16>())? as u16)
    }

    pub fn u32(&mut self) -> Option<u32> {
        self.integer(size_of::<u32>())
    }

    pub fn compressed_u16(&mut self) -> Option<u16> {
        Some(self.compressed(size_of::<u16>())? as u16)
    }

    pub fn compressed_u32(&mut self) -> Option<u32> {
        self.compressed(size_of::<u32>())
    }

    /// Skips to the next byte boundary first.
    pub fn aligned_bytes(&mut self, count: usize) -> Option<&'a [u8]> {
        let start = self.position.div_ceil(8);
        let bytes = self.bytes.get(start..start + count)?;
        self.position = (start + count) * 8;
        Some(bytes)
    }

    fn integer(&mut self, byte_count: usize) -> Option<u32> {
        let mut bytes = [0; 4];
        for byte in &mut bytes[..byte_count] {
            *byte = self.bits(8)?;
        }
        Some(u32::from_le_bytes(bytes))
    }

    fn compressed(&mut self, byte_count: usize) -> Option<u32> {
        for remaining in (1..=byte_count).rev() {
            let is_top_zero = self.bit()?;
            if !is_top_zero {
                return self.integer(remaining);
            }
        }
        self.bits(HALF_BYTE_BITS).map(u32::from)
    }
}

#[derive(Default)]
pub struct BitWriter {
    bytes: Vec<u8>,
    /// In bits.
    position: usize,
}

impl BitWriter {
    pub fn bit(&mut self, is_set: bool) {
        let index = self.position / 8;
        self.bytes.resize(index + 1, 0);
        if is_set {
            self.bytes[index] |= bit_mask(self.position);
        }
        self.position += 1;
    }

    /// The lowest `count` bits of `value`, the most significant first.
    pub fn bits(&mut self, value: u8, count: u32) {
        for shift in (0..count).rev() {
            self.bit((value >> shift) & 1 == 1);
        }
    }

    pub fn u16(&mut self, value: u16) {
        self.integer(value.into(), size_of::<u16>());
    }

    pub fn u32(&mut self, value: u32) {
        self.integer(value, size_of::<u32>());
    }

    pub fn compressed_u16(&mut self, value: u16) {
        self.compressed(value.into(), size_of::<u16>());
    }

    pub fn compressed_u32(&mut self, value: u32) {
        self.compressed(value, size_of::<u32>());
    }

    /// Skips to the next byte boundary first.
    pub fn aligned_bytes(&mut self, bytes: &[u8]) {
        self.bytes.extend_from_slice(bytes);
        self.position = self.bytes.len() * 8;
    }

    /// The last byte is filled up with clear bits.
    pub fn into_bytes(self) -> Vec<u8> {
        self.bytes
    }

    fn integer(&mut self, value: u32, byte_count: usize) {
        for byte in &value.to_le_bytes()[..byte_count] {
            self.bits(*byte, 8);
        }
    }

    fn compressed(&mut self, value: u32, byte_count: usize) {
        let bytes = value.to_le_bytes();
        for remaining in (1..=byte_count).rev() {
            let top = if remaining == 1 {
                bytes[0] >> HALF_BYTE_BITS
            } else {
                bytes[remaining - 1]
            };
            self.bit(top == 0);
            if top != 0 {
                self.integer(value, remaining);
                return;
            }
        }
        self.bits(bytes[0], HALF_BYTE_BITS);
    }
}

/// Selects the bit at that position within its byte.
fn bit_mask(position: usize) -> u8 {
    0b1000_0000 >> (position % 8)
}
