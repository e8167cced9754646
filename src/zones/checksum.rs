//! The number that a world sends with its zone. A client that works out another from its own files
//! leaves. It is Fletcher's checksum of the revisions, and of nothing else.

use std::fmt;

use serde::{Serialize, Serializer};

use crate::formats::zone::luz::{Index, ListedScene};

/// It is written as eight hexadecimal digits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ZoneChecksum(pub u32);

impl ZoneChecksum {
    /// `None` if a scene's revision is not known.
    pub fn of(
        index: &Index,
        mut revision_of: impl FnMut(&ListedScene) -> Option<u32>,
    ) -> Option<Self> {
        let mut words = vec![u32::MAX, 0, index.revision];
        for scene in index.loaded_scenes() {
            words.extend([scene.id, scene.layer, revision_of(scene)?]);
        }
        let mut sum = 0xFFFF_u32;
        let mut sum_of_sums = 0xFFFF_u32;
        for half in words
            .into_iter()
            .flat_map(|word| [word >> 16, word & 0xFFFF])
        {
            sum = sum.wrapping_add(half);
            sum_of_sums = sum_of_sums.wrapping_add(sum);
        }
        let fold = |value: u32| (value & 0xFFFF) + (value >> 16);
        Some(Self(fold(sum_of_sums) << 16 | fold(sum)))
    }
}

impl fmt::Display for ZoneChecksum {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{:08x}", self.0)
    }
}

impl Serialize for ZoneChecksum {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}
