//! What the check of a set has found.

use std::collections::BTreeMap;
use std::fmt;

use serde::Serialize;
use utoipa::ToSchema;

use super::ZoneChecksum;

/// Of each file, so many errors are listed, and so many warnings.
const MAX_LISTED: usize = 20;

#[derive(Clone, Debug, Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
#[schema(as = ZoneReport)]
pub struct Report {
    /// Whether no file has an error.
    pub ok: bool,
    /// In the order in which they were sent.
    pub files: Vec<FileReport>,
    /// Null if a file that it depends on could not be read.
    #[schema(value_type = Option<String>, required)]
    pub checksum: Option<ZoneChecksum>,
    /// That of the client's own files.
    #[schema(value_type = Option<String>, required)]
    pub client_checksum: Option<ZoneChecksum>,
}

#[derive(Clone, Debug, Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
#[schema(as = ZoneFileReport)]
pub struct FileReport {
    pub path: String,
    pub bytes: u64,
    pub ok: bool,
    /// 0 for triggers, and for a file that was not read.
    pub version: u32,
    #[schema(required)]
    pub revision: Option<u32>,
    /// Such as `objects` or `paths`.
    #[schema(value_type = BTreeMap<String, u64>)]
    pub counts: BTreeMap<&'static str, u64>,
    pub errors: Vec<Problem>,
    /// How many more there are.
    pub unlisted_errors: u64,
    pub warnings: Vec<Problem>,
}

#[derive(Clone, Debug, Serialize, ToSchema)]
#[schema(as = ZoneProblem)]
pub struct Problem {
    pub code: Code,
    pub message: String,
    /// In bytes from the file's start.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub offset: Option<u64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
#[schema(as = ZoneProblemCode)]
pub enum Code {
    NameNotAllowed,
    Duplicate,
    MissingLuz,
    TooLarge,
    ParseFailed,
    UnsupportedVersion,
    SceneMismatch,
    TerrainMismatch,
    TriggerMissingTarget,
    UnknownTriggerEvent,
    UnknownTriggerCommand,
    BadObjectConfig,
    TooManyObjects,
    StockMisreads,
    // The rest are warnings.
    ChecksumChanged,
    UnverifiedVersion,
    SceneNotLoaded,
    RepeatedObjectId,
    IgnoredElement,
    NotCompared,
}

impl fmt::Display for Code {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.serialize(formatter)
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}", self.code)?;
        if let Some(offset) = self.offset {
            write!(formatter, " at byte {offset}")?;
        }
        write!(formatter, ": {}", self.message)
    }
}

impl Report {
    /// Each with its file's path.
    pub fn warnings(&self) -> Vec<String> {
        let mut warnings = Vec::new();
        for file in &self.files {
            let of_file = file.warnings.iter();
            warnings.extend(of_file.map(|warning| format!("{}: {warning}", file.path)));
        }
        warnings
    }
}

impl FileReport {
    pub(super) fn new(path: String, bytes: u64) -> Self {
        Self {
            path,
            bytes,
            ok: true,
            version: 0,
            revision: None,
            counts: BTreeMap::new(),
            errors: Vec::new(),
            unlisted_errors: 0,
            warnings: Vec::new(),
        }
    }

    pub(super) fn refuse(&mut self, code: Code, offset: Option<u64>, message: impl ToString) {
        self.ok = false;
        if self.errors.len() == MAX_LISTED {
            self.unlisted_errors += 1;
            return;
        }
        self.errors.push(Problem {
            code,
            message: message.to_string(),
            offset,
        });
    }

    pub(super) fn warn(&mut self, code: Code, offset: Option<u64>, message: impl ToString) {
        if self.warnings.len() < MAX_LISTED {
            self.warnings.push(Problem {
                code,
                message: message.to_string(),
                offset,
            });
        }
    }
}
