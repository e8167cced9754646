//! What the server makes: models, and the icons of cars and rockets.

use std::fmt;
use std::ops::AddAssign;
use std::time::{SystemTime, UNIX_EPOCH};

use serde::{Deserialize, Serialize};
use ugc_core::formats::checksum::Checksum;
use utoipa::ToSchema;

/// A row, or a folder under the output folder. The id of a modular folder is that of a combination,
/// or of a build if an early version of DLU's own server made it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Item {
    pub kind: Kind,
    pub id: i64,
}

impl Item {
    /// Where this row's files may lie, the likelier first. Only a build has a combination.
    pub fn folders(self, combination_id: Option<i64>) -> impl Iterator<Item = Item> {
        let combination = combination_id.map(|id| Kind::Modular.item(id));
        combination.into_iter().chain([self])
    }
}

impl fmt::Display for Item {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{} {}", self.kind.name(), self.id)
    }
}

/// Anything that is stored: an item's files, or something that is made for properties.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Folder {
    Item(Item),
    /// The files of a prebuilt model, by its LOT.
    Prebuilt(i64),
    /// The picture of a property, by its id.
    Picture(i64),
}

/// A sort of folder, as the function that names one by its id.
pub type Shelf = fn(i64) -> Folder;

pub const SHELVES: [Shelf; 4] = [
    |id| Kind::Model.item(id).into(),
    |id| Kind::Modular.item(id).into(),
    Folder::Prebuilt,
    Folder::Picture,
];

impl Folder {
    /// The name of the folder that holds all of this sort.
    pub fn shelf_name(self) -> &'static str {
        match self {
            Self::Item(item) if item.kind == Kind::Model => "models",
            Self::Item(_) => "modular",
            Self::Prebuilt(_) => "prebuilt",
            Self::Picture(_) => "properties",
        }
    }

    /// As our tables store it. It is the index in [`SHELVES`].
    pub fn shelf_number(self) -> i32 {
        match self {
            Self::Item(item) => item.kind.number(),
            Self::Prebuilt(_) => 2,
            Self::Picture(_) => 3,
        }
    }

    pub fn on_shelf(number: i32, id: i64) -> Option<Self> {
        let shelf = SHELVES.get(usize::try_from(number).ok()?)?;
        Some(shelf(id))
    }

    pub fn item(self) -> Option<Item> {
        match self {
            Self::Item(item) => Some(item),
            Self::Prebuilt(_) | Self::Picture(_) => None,
        }
    }

    pub fn id(self) -> i64 {
        match self {
            Self::Item(Item { id, .. }) | Self::Prebuilt(id) | Self::Picture(id) => id,
        }
    }
}

impl From<Item> for Folder {
    fn from(item: Item) -> Self {
        Self::Item(item)
    }
}

impl fmt::Display for Folder {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Item(item) => item.fmt(formatter),
            Self::Prebuilt(lot) => write!(formatter, "prebuilt model {lot}"),
            Self::Picture(id) => write!(formatter, "the picture of property {id}"),
        }
    }
}

/// A brick-built model, or a car or rocket.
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
    ToSchema,
    clap::ValueEnum,
)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    /// A brick-built model
    Model,
    /// A car or rocket
    Modular,
}

impl Kind {
    pub const ALL: [Self; 2] = [Self::Model, Self::Modular];

    pub fn name(self) -> &'static str {
        match self {
            Self::Model => "model",
            Self::Modular => "modular",
        }
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|kind| kind.name() == name)
    }

    /// As `ugc_file_checksums` and our leases store it.
    pub fn number(self) -> i32 {
        match self {
            Self::Model => 0,
            Self::Modular => 1,
        }
    }

    pub fn numbered(number: i32) -> Option<Self> {
        Self::ALL.into_iter().find(|kind| kind.number() == number)
    }

    pub fn item(self, id: i64) -> Item {
        Item { kind: self, id }
    }
}

/// The character who saved a row, by its id. Owners share the workers and the storage fairly.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Owner(pub i64);

/// How far a row has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum State {
    Pending,
    Done,
    Failed,
    Empty,
}

impl State {
    pub const ALL: [Self; 4] = [Self::Pending, Self::Done, Self::Failed, Self::Empty];

    pub fn name(self) -> &'static str {
        match self {
            Self::Pending => "pending",
            Self::Done => "done",
            Self::Failed => "failed",
            Self::Empty => "empty",
        }
    }

    /// As the column `is_optimized` stores it.
    pub fn number(self) -> i64 {
        match self {
            Self::Pending => 0,
            Self::Done => 1,
            Self::Failed => 2,
            Self::Empty => 3,
        }
    }

    /// A row with a number that no DLU writes is never polled, which is what failed means.
    pub fn numbered(number: i64) -> Self {
        let known = Self::ALL.into_iter().find(|state| state.number() == number);
        known.unwrap_or(Self::Failed)
    }
}

/// How many rows there are, by kind and state.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, ToSchema)]
pub struct RowCounts {
    pub model: StateCounts,
    pub modular: StateCounts,
}

impl RowCounts {
    pub fn of_kind(&self, kind: Kind) -> StateCounts {
        match kind {
            Kind::Model => self.model,
            Kind::Modular => self.modular,
        }
    }

    /// Of both kinds together.
    pub fn in_state(&self, state: State) -> u64 {
        self.model.in_state(state) + self.modular.in_state(state)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, ToSchema)]
pub struct StateCounts {
    pub pending: u64,
    pub done: u64,
    pub failed: u64,
    pub empty: u64,
}

impl StateCounts {
    pub fn in_state(&self, state: State) -> u64 {
        match state {
            State::Pending => self.pending,
            State::Done => self.done,
            State::Failed => self.failed,
            State::Empty => self.empty,
        }
    }

    pub fn add(&mut self, state: State, rows: u64) {
        match state {
            State::Pending => self.pending += rows,
            State::Done => self.done += rows,
            State::Failed => self.failed += rows,
            State::Empty => self.empty += rows,
        }
    }

    pub fn total(&self) -> u64 {
        self.pending + self.done + self.failed + self.empty
    }
}

/// What a world tells a client about one of an item's downloads.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct FileChecksum {
    /// Such as `model.nif`.
    pub file: String,
    pub checksum: Checksum,
}

/// The size of a model's nearest level, as DLU's later columns keep it for the dashboard.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ModelCounts {
    pub bricks: i64,
    pub triangles: i64,
    /// Before hidden faces were removed.
    pub triangles_before: i64,
}

/// What a model's nearest level costs a player's machine, or several models together.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Weight {
    pub bricks: i64,
    pub triangles: i64,
    pub draw_calls: i64,
    /// Of the mesh, the icon and the physics file, compressed. A prebuilt model has none, since the
    /// game comes with it.
    pub download_bytes: i64,
}

impl AddAssign for Weight {
    fn add_assign(&mut self, other: Self) {
        self.bricks += other.bricks;
        self.triangles += other.triangles;
        self.draw_calls += other.draw_calls;
        self.download_bytes += other.download_bytes;
    }
}

/// The weight of one version of a model.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Weighed {
    pub weight: Weight,
    /// In Unix milliseconds.
    pub made_at: i64,
}

/// An id as the client writes it: unsigned, with any number of leading zeros. The database holds
/// the same 64 bits as a signed number.
pub fn parse_id(text: &str) -> Option<i64> {
    // `parse` alone would accept a plus sign.
    if !text.bytes().all(|byte| byte.is_ascii_digit()) {
        return None;
    }
    text.parse().ok().map(u64::cast_signed)
}

pub fn unix_seconds(time: SystemTime) -> i64 {
    let since_epoch = time.duration_since(UNIX_EPOCH).unwrap_or_default();
    since_epoch.as_secs() as i64
}

pub fn unix_milliseconds(time: SystemTime) -> i64 {
    let since_epoch = time.duration_since(UNIX_EPOCH).unwrap_or_default();
    since_epoch.as_millis() as i64
}

pub fn unix_now() -> i64 {
    unix_seconds(SystemTime::now())
}
