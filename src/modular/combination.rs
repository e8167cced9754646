//! A build's module list, and the key and id by which DLU knows all builds of the same modules.

use crate::errors::MakeError;
use crate::formats::text::excerpt;

/// A car has seven.
const MAX_MODULES: usize = 64;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Combination {
    /// Ascending, without repeats; never empty.
    lots: Vec<u32>,
}

impl Combination {
    /// Reads `1:4713+1:4714`, the same with `;` or `,`, and bare LOTs. Items that are no LOT are skipped.
    pub fn parse(ldf_config: &str) -> Result<Self, MakeError> {
        let lot = |item: &str| {
            let digits = item.split_once(':').map_or(item, |(_, lot)| lot).trim();
            digits.parse().ok().filter(|&lot| {
                lot != 0 && digits.len() <= 9 && digits.bytes().all(|digit| digit.is_ascii_digit())
            })
        };
        let mut lots: Vec<u32> = ldf_config.split(['+', ';', ',']).filter_map(lot).collect();
        lots.sort_unstable();
        lots.dedup();
        if !(1..=MAX_MODULES).contains(&lots.len()) {
            let (shown, count) = (excerpt(ldf_config, 80), lots.len());
            return Err(MakeError::Input(format!(
                "the module list {shown} names {count} modules; expected 1 to {MAX_MODULES}, as in 1:4713+1:4714+1:4715"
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
        self.lots
            .iter()
            .map(u32::to_string)
            .collect::<Vec<_>>()
            .join("-")
    }

    /// The key's 64-bit FNV-1a without its top two bits, and never 0.
    pub fn id(&self) -> i64 {
        let hash = self
            .key()
            .bytes()
            .fold(0xCBF2_9CE4_8422_2325, |hash: u64, byte| {
                (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01B3)
            });
        (hash & u64::MAX >> 2).max(1) as i64
    }

    /// The id for a row's `ldf_config`; `None` if that does not parse.
    pub fn id_of(modules: &str) -> Option<i64> {
        Self::parse(modules)
            .ok()
            .map(|combination| combination.id())
    }
}
