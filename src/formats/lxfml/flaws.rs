//! What the reader skips or guesses, put into words for whoever made the model.

use std::collections::{BTreeMap, BTreeSet};

use crate::formats::text::excerpt;

/// A note quotes no more ids than this.
const MAX_QUOTED_IDS: usize = 20;
const MAX_QUOTED_CHARACTERS: usize = 24;

/// In the order of their notes.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Flaw {
    NoDesign,
    UnreadableDesign,
    LetteredDesign,
    NoColor,
    UnreadableColor,
    NoBone,
    BoneWithoutPlace,
    BrickWithoutPart,
    /// A part outside the elements that hold the model.
    Misplaced,
    /// A part of a second description of the model, in the elements of another version.
    OtherLayout,
    FlexControlPoint,
    Sticker,
    Decoration,
}

#[derive(Default)]
pub struct Flaws {
    found: BTreeMap<Flaw, Occurrences>,
}

#[derive(Default)]
struct Occurrences {
    parts: usize,
    quoted_ids: BTreeSet<String>,
    has_other_ids: bool,
}

impl Flaws {
    pub fn count(&mut self, flaw: Flaw, parts: usize) {
        if parts > 0 {
            self.found.entry(flaw).or_default().parts += parts;
        }
    }

    /// One more part, with an id as the file has it.
    pub fn add(&mut self, flaw: Flaw, id: &str) {
        let found = self.found.entry(flaw).or_default();
        found.parts += 1;
        let id = excerpt(id, MAX_QUOTED_CHARACTERS);
        if found.quoted_ids.len() < MAX_QUOTED_IDS {
            found.quoted_ids.insert(id);
        } else if !found.quoted_ids.contains(&id) {
            found.has_other_ids = true;
        }
    }

    pub fn into_notes(self) -> Vec<String> {
        let mut notes = Vec::new();
        for (flaw, found) in self.found {
            let mut ids = Vec::from_iter(found.quoted_ids).join(", ");
            if found.has_other_ids {
                ids += " and others";
            }
            notes.push(flaw.note(&parts_in_words(found.parts), &ids));
        }
        notes
    }
}

impl Flaw {
    fn note(self, parts: &str, ids: &str) -> String {
        match self {
            Self::NoDesign => format!("skipped {parts} without a design id"),
            Self::UnreadableDesign => format!("skipped {parts} whose id names no design: {ids}"),
            Self::LetteredDesign => {
                format!("went by the leading number of the design id for {parts}: {ids}")
            }
            Self::NoColor => format!("drew {parts} without a colour in black (design {ids})"),
            Self::UnreadableColor => format!(
                "drew {parts} without the colour {ids}, which is no number; the part's first colour \
                 stands in, or else black"
            ),
            Self::NoBone => {
                format!(
                    "skipped {parts} without a Bone element, which gives the place (design {ids})"
                )
            }
            Self::BoneWithoutPlace => {
                format!("put {parts} at the origin, as the Bone gives no place (design {ids})")
            }
            Self::BrickWithoutPart => {
                format!("skipped {parts} whose Brick element holds no Part (design {ids})")
            }
            Self::Misplaced => {
                format!("skipped {parts} outside of Bricks/Brick and Scene (design {ids})")
            }
            Self::OtherLayout => format!(
                "skipped {parts} under Scene or Models, as the file has its model in a newer form too"
            ),
            Self::FlexControlPoint => format!(
                "drew {parts} straight, as version 4's flex parts are not bent (design {ids})"
            ),
            Self::Sticker => format!("skipped {parts} of the type sticker"),
            Self::Decoration => format!("drew {parts} plain, without the printed decoration"),
        }
    }
}

/// Such as `1 part`.
pub fn parts_in_words(count: usize) -> String {
    if count == 1 {
        "1 part".to_owned()
    } else {
        format!("{count} parts")
    }
}
