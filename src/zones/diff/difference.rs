//! The result of a comparison.

use glam::{Vec2, Vec3};
use serde::Serialize;
use utoipa::ToSchema;

use crate::zones::ZoneChecksum;

#[derive(Debug, Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
#[schema(as = ZoneDifference)]
pub struct Difference {
    pub changes: Vec<Change>,
    /// How many more there are.
    pub unlisted_changes: u64,
    #[schema(value_type = String)]
    pub old_checksum: ZoneChecksum,
    #[schema(value_type = String)]
    pub new_checksum: ZoneChecksum,
    pub players_need: PlayersNeed,
    /// That, as a sentence.
    pub advice: &'static str,
    /// Of all changes, listed or not.
    #[serde(skip)]
    pub(in crate::zones) marks: Vec<Mark>,
}

#[derive(Debug, Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
#[schema(as = ZoneChange)]
pub struct Change {
    pub kind: ChangeKind,
    pub subject: Subject,
    /// Which of its kind it is.
    pub name: String,
    pub details: Vec<String>,
    /// Whether the client takes it from its own files.
    pub needs_player_files: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, ToSchema)]
#[serde(rename_all = "lowercase")]
#[schema(as = ZoneChangeKind)]
pub enum ChangeKind {
    Added,
    /// Only its place, turn or size.
    Moved,
    Changed,
    Removed,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, ToSchema)]
#[serde(rename_all = "lowercase")]
#[schema(as = ZoneChangeSubject)]
pub enum Subject {
    Zone,
    Scene,
    Terrain,
    Path,
    Trigger,
    Object,
}

/// What players need the new files for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum PlayersNeed {
    Nothing,
    FilesToSeeIt,
    FilesToEnter,
}

/// Where a map shows a change.
#[derive(Debug)]
pub(in crate::zones) struct Mark {
    pub kind: ChangeKind,
    pub shape: Shape,
}

#[derive(Debug)]
pub(in crate::zones) enum Shape {
    Spot(Vec3),
    Move { from: Vec3, to: Vec3 },
    Line(Vec<Vec3>),
    Area { start: Vec2, end: Vec2 },
}

impl PlayersNeed {
    pub(super) fn advice(self) -> &'static str {
        match self {
            Self::Nothing => "Players need no new files.",
            Self::FilesToSeeIt => {
                "Players need the new files to see all of this. Without them they still get in, and \
                 see those parts as they were."
            }
            Self::FilesToEnter => {
                "Players need the new files to get in. The checksum has changed, so without them they \
                 are thrown out, and at every login while their character is in this zone."
            }
        }
    }
}

impl Change {
    pub(super) fn new(kind: ChangeKind, subject: Subject, name: impl ToString) -> Self {
        Self {
            kind,
            subject,
            name: name.to_string(),
            details: Vec::new(),
            needs_player_files: false,
        }
    }

    pub(super) fn with_details(mut self, details: Vec<String>) -> Self {
        self.details = details;
        self
    }

    pub(super) fn in_players_files(mut self, is_so: bool) -> Self {
        self.needs_player_files = is_so;
        self
    }
}
