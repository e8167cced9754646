//! A moderator's verdict: what it may say, what it applies to, and what the owner is told.

use md5::{Digest, Md5};
use serde::Serialize;
use utoipa::ToSchema;

use super::{Contents, Property};

pub const MAIL_SUBJECT: &str = "Property Rejected";
// The game's own mail holds 400 UTF-16 units, and these two with our words fit that.
const MAX_REASON_UNITS: usize = 300;
const MAX_NAME_UNITS: usize = 50;

#[derive(Clone, Debug)]
pub enum Decision {
    Approve,
    Reject(Reason),
}

/// One line that is not empty, since DLU takes an empty reason for no verdict at all.
#[derive(Clone, Debug)]
pub struct Reason(String);

#[derive(Debug, thiserror::Error)]
pub enum BadReason {
    #[error("a rejection needs a reason, which the owner gets as mail")]
    Empty,
    #[error("the reason is longer than {MAX_REASON_UNITS} characters")]
    TooLong,
}

impl Reason {
    pub fn parse(text: &str) -> Result<Self, BadReason> {
        let line = one_line(text);
        if line.is_empty() {
            return Err(BadReason::Empty);
        }
        if line.encode_utf16().count() > MAX_REASON_UNITS {
            return Err(BadReason::TooLong);
        }
        Ok(Self(line))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The game shows an owner no reason, so it is sent as mail.
    pub fn mail_about(&self, property: &Property) -> String {
        let mut name = one_line(&property.naming.name);
        while name.encode_utf16().count() > MAX_NAME_UNITS {
            name.pop();
        }
        if name.is_empty() {
            return format!(
                "Your property on {} was rejected: {}",
                property.world(),
                self.0
            );
        }
        format!("Your property \"{name}\" was rejected: {}", self.0)
    }
}

fn one_line(text: &str) -> String {
    let parts = text.split(|character: char| character.is_whitespace() || character.is_control());
    let words: Vec<&str> = parts.filter(|word| !word.is_empty()).collect();
    words.join(" ")
}

/// A verdict that was given in the console.
#[derive(Debug, Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct LoggedVerdict {
    #[serde(skip)]
    pub id: i64,
    /// In Unix seconds.
    pub decided_at: i64,
    pub approved: bool,
    pub reason: String,
    /// The property's, at that time.
    pub name: String,
    /// Of the moderator's browser, or of a proxy before the console.
    pub address: String,
}

impl Contents {
    /// It changes with all that a moderator has judged by, and with each verdict. So a verdict that
    /// comes with it is of what was seen, and is not a second click.
    pub fn review_token(&self, latest_verdict: Option<&LoggedVerdict>) -> String {
        let property = &self.property;
        let judged = (
            self.sums().contents_key,
            &property.naming,
            property.privacy,
            property.is_approved,
            &property.rejection_reason,
            latest_verdict.map(|verdict| verdict.id),
        );
        let json = serde_json::to_vec(&judged).expect("our own types serialise");
        format!("{:032x}", u128::from_be_bytes(Md5::digest(json).into()))
    }
}
