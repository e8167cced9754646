//! Properties as plain values: their rows, what stands on them, and the rules of their review.

mod contents;
mod layout;
mod review;
mod sums;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

pub use contents::{Contents, MAX_PLACED, Placed};
pub use layout::{Layout, MeshCopy, MeshUse};
pub use review::{Decision, LoggedVerdict, MAIL_SUBJECT, Reason};
pub use sums::{Sums, Tally};

use crate::item::Owner;

const WORLDS: [(i64, &str); 6] = [
    (1150, "Block Yard"),
    (1151, "Avant Grove"),
    (1250, "Nimbus Rock"),
    (1251, "Nimbus Isle"),
    (1350, "Chantey Shanty"),
    (1450, "Raven Bluff"),
];

/// A row of `properties`, with what other tables say of it.
#[derive(Clone, Debug)]
pub struct Property {
    pub id: i64,
    pub naming: Naming,
    pub owner: Owner,
    /// Empty if the character is gone.
    pub owner_name: String,
    pub account_name: String,
    pub zone: i64,
    pub clone: Option<i64>,
    pub privacy: Privacy,
    pub is_approved: bool,
    pub rejection_reason: String,
    /// A world sets it at every save, even if nothing has changed.
    pub last_updated: i64,
    /// `None` until we have seen it approved.
    pub approved_as: Option<Naming>,
    /// `None` until its contents have been counted.
    pub sums: Option<Sums>,
}

/// What the owner has typed. The game lets that be changed without a new approval.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, ToSchema)]
pub struct Naming {
    pub name: String,
    pub description: String,
}

/// Who may visit. A property is private too while its owner edits it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum Privacy {
    Private,
    Friends,
    Public,
}

impl Privacy {
    /// From the column `privacy_option`.
    pub fn numbered(number: i64) -> Self {
        match number {
            1 => Self::Friends,
            2 => Self::Public,
            _ => Self::Private,
        }
    }
}

/// Only a public property awaits review. Any other without a verdict is unreviewed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Approved,
    Rejected,
    Awaiting,
    Unreviewed,
}

impl Property {
    pub fn verdict(&self) -> Verdict {
        if self.is_approved {
            Verdict::Approved
        } else if !self.rejection_reason.is_empty() {
            Verdict::Rejected
        } else if self.privacy == Privacy::Public {
            Verdict::Awaiting
        } else {
            Verdict::Unreviewed
        }
    }

    /// Whether its name or description is no longer the one that was approved.
    pub fn is_renamed(&self) -> bool {
        let approved_as = self.approved_as.as_ref();
        self.is_approved && approved_as.is_some_and(|naming| *naming != self.naming)
    }

    pub fn needs_review(&self) -> bool {
        let is_public = self.privacy == Privacy::Public;
        self.verdict() == Verdict::Awaiting || (is_public && self.is_renamed())
    }

    pub fn world(&self) -> String {
        match WORLDS.iter().find(|(zone, _)| *zone == self.zone) {
            Some(&(_, name)) => name.into(),
            None => format!("Zone {}", self.zone),
        }
    }
}
