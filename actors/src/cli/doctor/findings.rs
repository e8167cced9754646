//! What the doctor has found.

use std::fmt::{self, Display};

use serde::Serialize;

use crate::platform::logging::one_line;

/// In the order in which they were found.
#[derive(Default)]
pub struct Findings {
    list: Vec<Finding>,
}

/// It prints as its line in the doctor's report.
#[derive(Clone, Debug, Serialize)]
pub struct Finding {
    level: Level,
    /// The setting to look at.
    key: String,
    message: String,
    /// Whether the message begins with the key, so that the line need not.
    #[serde(skip)]
    message_names_key: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    Ok,
    /// Limits a feature.
    Warning,
    Error,
}

impl Findings {
    pub fn count(&self, level: Level) -> usize {
        let levels = self.list.iter().map(|finding| finding.level);
        levels.filter(|found| *found == level).count()
    }

    pub(super) fn add(&mut self, level: Level, key: &str, message: impl Display) {
        self.list.push(Finding::new(level, key, message));
    }

    pub(super) fn ok(&mut self, key: &str, message: impl Display) {
        self.add(Level::Ok, key, message);
    }

    pub(super) fn warning(&mut self, key: &str, message: impl Display) {
        self.add(Level::Warning, key, message);
    }

    pub(super) fn error(&mut self, key: &str, message: impl Display) {
        self.add(Level::Error, key, message);
    }

    /// For an error that would stop the server's start, and whose message begins with its key.
    pub(super) fn error_naming_key(&mut self, key: &str, message: impl Display) {
        self.list.push(Finding {
            message_names_key: true,
            ..Finding::new(Level::Error, key, message)
        });
    }

    pub(super) fn into_list(self) -> Vec<Finding> {
        self.list
    }
}

impl Finding {
    fn new(level: Level, key: &str, message: impl Display) -> Self {
        Self {
            level,
            key: key.to_owned(),
            message: message.to_string(),
            message_names_key: false,
        }
    }
}

impl Display for Finding {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let label = match self.level {
            Level::Ok => "ok",
            Level::Warning => "warning",
            Level::Error => "ERROR",
        };
        write!(formatter, "{label:<8}")?;
        if !self.message_names_key {
            write!(formatter, "{}: ", one_line(&self.key))?;
        }
        formatter.write_str(&one_line(&self.message))
    }
}
