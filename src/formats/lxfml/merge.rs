//! Writes LXFML 5: the bricks of one model, or of many, each moved to its place.

use super::{Model, read_reserving, transformation};
use crate::errors::MakeError;
use crate::formats::xml::{self, Element};
use crate::formats::{Malformed, source, text};
use crate::geometry::Placement;
use crate::supervisor::{Reservation, Supervisor};

// What is carried over of each element. Groups and rigid systems refer to numbers that change, and
// editors work them out again.
const BRICK_ATTRIBUTES: [&str; 2] = ["designID", "itemNos"];
const PART_ATTRIBUTES: [&str; 5] = [
    "designID",
    "partType",
    "materials",
    "materialID",
    "decoration",
];
/// The text as read, its reader's copies, and the attributes that are carried over.
const COPIES_OF_THE_TEXT: usize = 8;
/// For its place in the lists, and for its text, which may be far longer than it was.
const BYTES_PER_BONE: usize = 1500;

/// A document is [`Merger::HEAD`], the results of [`Merger::add`], and [`Merger::TAIL`].
#[derive(Default)]
pub struct Merger {
    // How many have been written, which gives the next one its number.
    bricks: usize,
    parts: usize,
    bones: usize,
}

/// A `Brick` element with all that it holds.
struct Brick {
    attributes: String,
    parts: Vec<Part>,
}

struct Part {
    attributes: String,
    bones: Vec<Placement>,
}

impl Merger {
    pub const HEAD: &str = "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n\
                            <LXFML versionMajor=\"5\" versionMinor=\"0\">\n\
                            <Bricks>\n";
    pub const TAIL: &str = "</Bricks>\n</LXFML>\n";

    /// The bricks of a model, in any wrapping and version, at that placement.
    pub fn add(
        &mut self,
        blob: &[u8],
        max_bytes: usize,
        placement: &Placement,
        supervisor: &dyn Supervisor,
    ) -> Result<String, MakeError> {
        let reservation = Reservation::new(supervisor);
        let read = read_reserving(blob, max_bytes, &reservation);
        // A reader that was stopped fails as if its input were damaged.
        reservation.checkpoint()?;
        let model = read?.model;
        let document = source::unwrap(blob, max_bytes)?;
        let bones: usize = model.parts.iter().map(|part| part.bones.len()).sum();
        reservation.for_the_rest(COPIES_OF_THE_TEXT * document.len() + BYTES_PER_BONE * bones)?;

        let bricks = bricks_of(&text::decode(&document))?;
        if bricks.is_empty() {
            // Versions 2 and 4 have no such elements.
            return Ok(self.write_parts(&model, placement));
        }
        let written = bricks.iter().map(|brick| self.write(brick, placement));
        Ok(written.collect())
    }

    /// Each part becomes a brick of its own.
    pub(super) fn write_parts(&mut self, model: &Model, placement: &Placement) -> String {
        let mut xml = String::new();
        for part in &model.parts {
            let design = format!(" designID=\"{}\"", part.design);
            let only_part = Part {
                attributes: format!("{design} materials=\"{}\"", with_commas(&part.materials)),
                bones: part.bones.clone(),
            };
            let brick = Brick {
                attributes: design,
                parts: vec![only_part],
            };
            xml += &self.write(&brick, placement);
        }
        xml
    }

    fn write(&mut self, brick: &Brick, placement: &Placement) -> String {
        let mut xml = format!("<Brick refID=\"{}\"{}>", self.bricks, brick.attributes);
        self.bricks += 1;
        for part in &brick.parts {
            xml += &format!("<Part refID=\"{}\"{}>", self.parts, part.attributes);
            self.parts += 1;
            for bone in &part.bones {
                xml += &self.write_bone(bone, placement);
            }
            xml += "</Part>";
        }
        xml + "</Brick>\n"
    }

    fn write_bone(&mut self, bone: &Placement, placement: &Placement) -> String {
        // Arithmetic would change the sign of a zero.
        let is_moved = *placement != Placement::IDENTITY;
        let bone = if is_moved {
            placement.after(bone)
        } else {
            *bone
        };
        let axes = with_commas(&bone.linear.to_cols_array());
        let origin = with_commas(&bone.translation.to_array());
        let number = self.bones;
        self.bones += 1;
        format!("<Bone refID=\"{number}\" transformation=\"{axes},{origin}\"/>")
    }
}

/// Those that have a part with a bone.
fn bricks_of(document: &str) -> Result<Vec<Brick>, Malformed> {
    let mut bricks: Vec<Brick> = Vec::new();
    xml::walk(document, |element| {
        if element.is(&["LXFML", "Bricks", "Brick"]) {
            bricks.push(Brick {
                attributes: copy_attributes(element, &BRICK_ATTRIBUTES),
                parts: Vec::new(),
            });
        } else if element.is(&["LXFML", "Bricks", "Brick", "Part"])
            && let Some(brick) = bricks.last_mut()
        {
            brick.parts.push(Part {
                attributes: copy_attributes(element, &PART_ATTRIBUTES),
                bones: Vec::new(),
            });
        } else if element.is(&["LXFML", "Bricks", "Brick", "Part", "Bone"])
            && let Some(part) = bricks.last_mut().and_then(|brick| brick.parts.last_mut())
        {
            // The reader has refused the model if a bone that counts is bad.
            part.bones.extend(transformation::of_bone(element));
        }
        Ok(())
    })?;
    for brick in &mut bricks {
        brick.parts.retain(|part| !part.bones.is_empty());
    }
    bricks.retain(|brick| !brick.parts.is_empty());
    Ok(bricks)
}

/// Each with a space before it.
fn copy_attributes(element: &Element, names: &[&str]) -> String {
    let mut attributes = String::new();
    for name in names {
        if let Some(value) = element.text(name) {
            attributes += &format!(" {name}=\"{}\"", quick_xml::escape::escape(value));
        }
    }
    attributes
}

fn with_commas<T: ToString>(values: &[T]) -> String {
    let words: Vec<String> = values.iter().map(T::to_string).collect();
    words.join(",")
}
