//! LXFML 2, 4, 5 and later: which designs a model uses, in which colours, and where.

mod flaws;
mod groups;
mod ids;
mod merge;
mod parts;
mod transformation;

use std::borrow::Cow;

pub(crate) use flaws::parts_in_words;
pub(crate) use groups::Groups;
pub use merge::Merger;

use super::{Malformed, malformed, sd0, source, text};
use crate::geometry::Placement;
use crate::supervisor::{Reservation, Threads};

pub const MAX_PARTS: usize = 200_000;
/// As many as a design can have geometry files.
pub const MAX_SURFACES: usize = 64;
/// The material of a part that names none, and the colour of a material that nobody knows.
pub(crate) const BLACK: u32 = 26;
/// The design of a part whose id starts with no number.
pub(crate) const NO_DESIGN: u32 = 0;
/// How many of its first bytes an error shows of data that is not XML.
const MAX_SHOWN_BYTES: usize = 16;
/// The XML reader copies the names of open elements into a list that grows by doubling, and a name
/// can be all of the text.
const COPIES_BY_READER: usize = 3;
/// Each byte that is not UTF-8 becomes three.
const REPAIR_GROWTH: usize = 3;
/// Repairing text makes room for it twice, and dropping NULs copies it.
const COPIES_BY_REPAIR: usize = 3;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Model {
    /// In document order.
    pub parts: Vec<Part>,
}

/// A model, and what else its document has told.
#[derive(Default)]
pub(crate) struct ReadModel {
    pub model: Model,
    /// As a builder counts them: a hinge is one brick of two parts.
    pub whole_bricks: usize,
    /// For each part, the number of its element in the document.
    pub elements: Vec<usize>,
    /// What was skipped or guessed, in words.
    pub notes: Vec<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Part {
    /// 0 when the file's id does not start with a number.
    pub design: u32,
    pub materials: Vec<u32>,
    /// In model space; never empty. More than one means a flex part.
    pub bones: Vec<Placement>,
}

impl Part {
    /// A missing entry or a 0 means the first material, and without one the part is black.
    pub fn material(&self, surface: usize) -> u32 {
        let listed = |index: usize| self.materials.get(index).copied().filter(|&id| id != 0);
        listed(surface).or(listed(0)).unwrap_or(BLACK)
    }
}

/// Reads a model as a database row or a file holds it. No content at all is a model without parts.
pub fn read(blob: &[u8], max_bytes: usize) -> Result<Model, Malformed> {
    Ok(read_reserving(blob, max_bytes, &Reservation::new(&Threads::new(1)))?.model)
}

/// [`read`] for a job, which holds the model from then on.
pub(crate) fn read_reserving(
    blob: &[u8],
    max_bytes: usize,
    reservation: &Reservation,
) -> Result<ReadModel, Malformed> {
    let bytes = source::unwrap_reserving(blob, max_bytes, reservation)?;
    let mut text_bytes = bytes_to_read(&bytes);
    if let Cow::Owned(inflated) = &bytes {
        text_bytes += inflated.len();
    }
    reservation.for_step(text_bytes)?;
    let text = text::decode(&bytes);
    let content = text.trim_matches(is_padding);
    if content.is_empty() {
        return Ok(ReadModel::default());
    }
    if !starts_as_xml(content) {
        let start = bytes[..bytes.len().min(MAX_SHOWN_BYTES)].escape_ascii();
        malformed!("the data is not sd0, zlib, an .lxf zip or XML; it starts with \"{start}\"");
    }
    let error = match parts::read(&text, text_bytes, reservation) {
        Ok(read) => return Ok(read),
        Err(error) => error,
    };
    // A stream that was cut between two chunks inflates well, and only its XML shows the loss.
    let ends_with_full_chunk =
        blob.starts_with(sd0::HEADER) && bytes.len().is_multiple_of(sd0::CHUNK);
    if ends_with_full_chunk && !content.ends_with("</LXFML>") {
        let chunks = bytes.len() / sd0::CHUNK;
        malformed!("the sd0 stream stops after chunk {chunks}; it was cut short when saved");
    }
    malformed!("LXFML {error}")
}

/// The most memory that walking through a document takes, beside the document itself.
fn bytes_to_read(document: &[u8]) -> usize {
    if str::from_utf8(document).is_ok_and(|text| !text.contains('\0')) {
        return COPIES_BY_READER * document.len();
    }
    (COPIES_BY_READER + COPIES_BY_REPAIR) * REPAIR_GROWTH * document.len()
}

/// Whether [`read`] would take this text for XML at all. It may still be flawed further on.
pub fn starts_as_xml(text: &str) -> bool {
    text.trim_start_matches(is_padding).starts_with('<')
}

/// What may stand around a document: blanks, NULs, and byte order marks that tools have piled up.
fn is_padding(character: char) -> bool {
    character.is_whitespace() || matches!(character, '\0' | '\u{feff}')
}

/// Writes version 5, as the game saves it.
pub fn write(model: &Model) -> String {
    let bricks = Merger::default().write_parts(model, &Placement::IDENTITY);
    [Merger::HEAD, &bricks, Merger::TAIL].concat()
}
