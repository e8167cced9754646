//! What the server makes: models, and the icons of cars and rockets.

use std::fmt;
use std::time::{SystemTime, UNIX_EPOCH};

use serde::{Deserialize, Serialize};

/// The numbers are those of `ugc_file_checksums.kind`.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Hash,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    clap::ValueEnum,
)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    /// A brick-built model
    Model = 0,
    /// A car or rocket
    Modular = 1,
}

impl Kind {
    pub const ALL: [Self; 2] = [Self::Model, Self::Modular];

    pub fn name(self) -> &'static str {
        ["model", "modular"][self as usize]
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|kind| kind.name() == name)
    }

    pub fn table(self) -> &'static str {
        ["ugc", "ugc_modular_build"][self as usize]
    }

    pub fn id_column(self) -> &'static str {
        ["id", "ugc_id"][self as usize]
    }

    pub fn item(self, id: i64) -> Item {
        Item { kind: self, id }
    }
}

/// A row, or a folder under the output folder. A modular folder's id is a combination's or an older build's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Item {
    pub kind: Kind,
    pub id: i64,
}

impl fmt::Display for Item {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{} {}", self.kind.name(), self.id)
    }
}

/// `is_optimized`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum State {
    Pending = 0,
    Done = 1,
    Failed = 2,
    Empty = 3,
}

impl State {
    pub const ALL: [Self; 4] = [Self::Pending, Self::Done, Self::Failed, Self::Empty];

    /// A value that no DLU writes is never polled, which is what failed means.
    pub fn from_column(value: i64) -> Self {
        Self::ALL
            .into_iter()
            .find(|state| *state as i64 == value)
            .unwrap_or(Self::Failed)
    }

    pub fn name(self) -> &'static str {
        ["pending", "done", "failed", "empty"][self as usize]
    }
}

/// An id as the client writes it: unsigned, with any number of leading zeros, and read as signed.
pub fn parse_id(text: &str) -> Option<i64> {
    text.bytes()
        .all(|digit| digit.is_ascii_digit())
        .then(|| text.parse::<u64>().ok())
        .flatten()
        .map(|id| id as i64)
}

pub fn unix_seconds(time: SystemTime) -> i64 {
    time.duration_since(UNIX_EPOCH)
        .map_or(0, |since| since.as_secs() as i64)
}

pub fn unix_now() -> i64 {
    unix_seconds(SystemTime::now())
}
