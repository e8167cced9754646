//! A build's module list, and the key and id by which DLU knows all builds of the same modules.

use crate::errors::MakeError;
use crate::formats::text::excerpt;

/// A car has seven.
const MAX_MODULES: usize = 64;
const MAX_LOT_DIGITS: usize = 9;
const MAX_QUOTED_CHARACTERS: usize = 80;
const FNV_OFFSET_BASIS: u64 = 0xCBF2_9CE4_8422_2325;
const FNV_PRIME: u64 = 0x100_0000_01B3;
const ID_MASK: u64 = u64::MAX >> 2;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Combination {
    /// Ascending, without repeats; never empty.
    lots: Vec<u32>,
}

impl Combination {
    /// Reads `1:4713+1:4714`, the same with `;` or `,`, and bare LOTs. Items that are no LOT are
    /// skipped.
    pub fn parse(ldf_config: &str) -> Result<Self, MakeError> {
        let items = ldf_config.split(['+', ';', ',']);
        let mut lots: Vec<u32> = items.filter_map(parse_lot).collect();
        lots.sort_unstable();
        lots.dedup();
        let count = lots.len();
        if !(1..=MAX_MODULES).contains(&count) {
            let shown = excerpt(ldf_config, MAX_QUOTED_CHARACTERS);
            return Err(MakeError::Input(format!(
                "the module list {shown} names {count} modules; \
                 expected 1 to {MAX_MODULES}, as in 1:4713+1:4714+1:4715"
            )));
        }
        Ok(Self { lots })
    }

    pub fn from_key(key: &str) -> Result<Self, MakeError> {
        Self::parse(&key.replace('-', "+"))
    }

    pub fn lots(&self) -> &[u32] {
        &self.lots
    }

    pub fn key(&self) -> String {
        let lots: Vec<String> = self.lots.iter().map(u32::to_string).collect();
        lots.join("-")
    }

    /// The key's 64-bit FNV-1a without its top two bits, and never 0.
    pub fn id(&self) -> i64 {
        let mut hash = FNV_OFFSET_BASIS;
        for byte in self.key().bytes() {
            hash = (hash ^ u64::from(byte)).wrapping_mul(FNV_PRIME);
        }
        (hash & ID_MASK).max(1) as i64
    }

    /// The id for a row's `ldf_config`; `None` if that does not parse.
    pub fn id_of(modules: &str) -> Option<i64> {
        let combination = Self::parse(modules).ok()?;
        Some(combination.id())
    }
}

/// From `1:4713` or `4713`.
fn parse_lot(item: &str) -> Option<u32> {
    let digits = item.split_once(':').map_or(item, |(_, lot)| lot).trim();
    if digits.len() > MAX_LOT_DIGITS || !digits.bytes().all(|digit| digit.is_ascii_digit()) {
        return None;
    }
    digits.parse().ok().filter(|&lot| lot != 0)
}
