//! Repeatable randomness. Nothing in a model's files may depend on the clock or on thread order.

/// A hash of 64 bits: one step of SplitMix64, with its constants (Steele, Lea and Flood, 2014).
pub fn mix(state: u64) -> u64 {
    let mut bits = state.wrapping_add(0x9E37_79B9_7F4A_7C15);
    bits = (bits ^ (bits >> 30)).wrapping_mul(0xBF58_476D_1CE4_E5B9);
    bits = (bits ^ (bits >> 27)).wrapping_mul(0x94D0_49BB_1331_11EB);
    bits ^ (bits >> 31)
}

/// As many of the top bits as an `f32` holds, as a number from 0 up to but not including 1.
pub fn unit(bits: u64) -> f32 {
    let top_bits = bits >> (u64::BITS - f32::MANTISSA_DIGITS);
    top_bits as f32 / (1 << f32::MANTISSA_DIGITS) as f32
}

/// A sequence that its seed alone decides. It is not for secrets.
pub struct Random {
    state: u64,
}

impl Random {
    pub fn new(seed: u64) -> Self {
        Self { state: mix(seed) }
    }

    pub fn bits(&mut self) -> u64 {
        self.state = mix(self.state);
        self.state
    }

    /// From 0 up to but not including 1.
    pub fn unit(&mut self) -> f32 {
        unit(self.bits())
    }

    pub fn between(&mut self, low: f32, high: f32) -> f32 {
        low + (high - low) * self.unit()
    }
}
