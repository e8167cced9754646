//! Edited zones: checking a set of their files, comparing two versions, and drawing a map.
//!
//! A path here is from the client's `res/maps`, in lower case and with forward slashes.

mod check;
mod checksum;
mod diff;
mod files;
mod map;
mod names;
mod report;
mod table;
mod zone;

pub use check::{Limits, SentFile, Set, check};
pub use checksum::ZoneChecksum;
pub use diff::{Change, ChangeKind, Difference, PlayersNeed, Subject, compare};
pub use files::{Layered, ZoneFiles};
pub use map::{Map, draw_map};
pub use names::{FileKind, ZonePath, check_name};
pub use report::{Code, FileReport, Problem, Report};
pub use table::{ListedZone, ZoneTable};
pub use zone::{LoadError, Zone, checksum_of, files_of_zone};
