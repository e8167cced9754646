//! Collects the parts of an LXFML document.
//!
//! It goes by the elements present, since real files contradict their version attributes.

use super::transformation::{self, TransformationError};
use super::{CountedModel, MAX_PARTS, MAX_SURFACES, Model, Part};
use crate::formats::xml::{self, Element};
use crate::formats::{Malformed, malformed};
use crate::geometry::Placement;
use crate::supervisor::{Reservation, Supervisor};

/// A list that doubles its room holds its items three times over while it moves them.
const LIST_GROWTH: usize = 3;
/// The most that one element adds beside its place in a list.
const MAX_MATERIALS_BYTES: usize = MAX_SURFACES * size_of::<u32>() * LIST_GROWTH;

/// `text_bytes` is the memory that the text and its reader take meanwhile.
pub fn read(
    text: &str,
    text_bytes: usize,
    reservation: &Reservation,
) -> Result<CountedModel, Malformed> {
    let mut reader = PartReader::default();
    xml::walk(text, |element| {
        reservation.checkpoint()?;
        reservation.for_step(text_bytes + reader.memory_bytes)?;
        reader.visit(element)
    })?;
    reservation.hold(reader.memory_bytes);
    reader.finish()
}

#[derive(Default)]
struct PartReader {
    /// The most that the parts read so far can take, even while their lists grow.
    memory_bytes: usize,
    /// Version 5 and later keep their parts under `Bricks`.
    brick_parts: Vec<Part>,
    /// The `Brick` elements that have a part with a bone.
    whole_bricks: usize,
    /// Whether the `Brick` element that opened last is among them.
    brick_is_counted: bool,
    /// Version 4 keeps its parts under `Scene`.
    scene_parts: Vec<Part>,
    /// The combined placement of the open groups, by depth.
    groups: Vec<Placement>,
    /// Whether the `Part` element that opened last became a part.
    part_is_kept: bool,
    has_version_2_bricks: bool,
}

impl PartReader {
    fn visit(&mut self, element: &Element) -> Result<(), Malformed> {
        if element.depth() == 0 && !element.is(&["LXFML"]) {
            malformed!("the root element is not LXFML, so this is not a brick model");
        }
        if element.is(&["LXFML", "Bricks", "Brick", "Part", "Bone"]) {
            self.add_bone(element)?;
        } else if element.is(&["LXFML", "Bricks", "Brick", "Part"]) {
            if let Some(part) = self.open_part(element) {
                self.brick_parts.push(part);
            }
        } else if element.is(&["LXFML", "Bricks", "Brick"]) {
            self.brick_is_counted = false;
        } else if element.is_within("Scene") {
            self.visit_scene(element)?;
        } else if element.is(&["Brick"]) && element.is_within("Models") {
            self.has_version_2_bricks = true;
        }
        if self.brick_parts.len().max(self.scene_parts.len()) > MAX_PARTS {
            malformed!("the model has more than the limit of {MAX_PARTS} parts");
        }
        Ok(())
    }

    fn finish(mut self) -> Result<CountedModel, Malformed> {
        self.brick_parts.retain(|part| !part.bones.is_empty());
        if !self.brick_parts.is_empty() {
            let parts = self.brick_parts;
            return Ok(CountedModel {
                whole_bricks: self.whole_bricks,
                model: Model { parts },
            });
        }
        if self.scene_parts.is_empty() && self.has_version_2_bricks {
            malformed!(
                "version 2 is not supported; \
                 open the model in LEGO Digital Designer and save it again"
            );
        }
        let parts = self.scene_parts;
        Ok(CountedModel {
            whole_bricks: parts.len(),
            model: Model { parts },
        })
    }

    fn open_part(&mut self, element: &Element) -> Option<Part> {
        let part = part_without_bones(element);
        self.part_is_kept = part.is_some();
        let part = part?;
        self.memory_bytes += LIST_GROWTH * size_of::<Part>();
        self.memory_bytes += part.materials.capacity() * size_of::<u32>();
        self.memory_bytes += size_of::<Placement>();
        Some(part)
    }

    fn add_bone(&mut self, element: &Element) -> Result<(), Malformed> {
        let number = self.brick_parts.len();
        if self.part_is_kept
            && let Some(part) = self.brick_parts.last_mut()
        {
            let bone = transformation::of_bone(element);
            let bone = bone.map_err(|error| badly_placed(number, part, error))?;
            // A part starts with room for one bone.
            if !part.bones.is_empty() {
                self.memory_bytes += LIST_GROWTH * size_of::<Placement>();
            }
            part.bones.push(bone);
            if !self.brick_is_counted {
                self.brick_is_counted = true;
                self.whole_bricks += 1;
            }
        }
        Ok(())
    }

    fn visit_scene(&mut self, element: &Element) -> Result<(), Malformed> {
        self.groups.resize(element.depth(), Placement::IDENTITY);
        let parent = self.groups[element.depth() - 1];
        if element.is(&["Group"]) {
            self.groups.push(parent.after(&element.axis_angle()));
        } else {
            self.groups.push(parent);
        }
        if element.is(&["Part"]) {
            self.add_scene_part(element, &parent)?;
        } else if element.is(&["Part", "SubMaterial"]) {
            self.add_sub_material(element);
        }
        Ok(())
    }

    fn add_scene_part(&mut self, element: &Element, parent: &Placement) -> Result<(), Malformed> {
        let Some(mut part) = self.open_part(element) else {
            return Ok(());
        };
        let number = self.scene_parts.len() + 1;
        let bone = transformation::checked(parent.after(&element.axis_angle()));
        let bone = bone.map_err(|error| badly_placed(number, &part, error))?;
        part.bones.push(bone);
        self.scene_parts.push(part);
        Ok(())
    }

    fn add_sub_material(&mut self, element: &Element) {
        if self.part_is_kept
            && let Some(part) = self.scene_parts.last_mut()
            && let Some(surface) = element.whole("surfaceID").map(|surface| surface as usize)
            && let Some(material) = element.whole("materialID")
            && (1..MAX_SURFACES).contains(&surface)
        {
            if part.materials.len() <= surface {
                part.materials.resize(surface + 1, 0);
                self.memory_bytes += MAX_MATERIALS_BYTES;
            }
            part.materials[surface] = material;
        }
    }
}

/// `None` for a sticker, and for an element that names no design.
fn part_without_bones(element: &Element) -> Option<Part> {
    let kind = element.text("partType").unwrap_or_default();
    if kind.eq_ignore_ascii_case("sticker") {
        return None;
    }
    let design = element.text("designID")?;
    let materials = element
        .text("materials")
        .or_else(|| element.text("materialID"))
        .unwrap_or_default();
    Some(Part {
        design: parse_id(design),
        materials: materials
            .split(',')
            .take(MAX_SURFACES)
            .map(parse_id)
            .collect(),
        bones: Vec::with_capacity(1),
    })
}

/// 0 when it is no number. From version 6 on, a mould revision follows a design (`3001;G`) and a
/// shader follows a material (`21:0`).
fn parse_id(text: &str) -> u32 {
    let id = text.split([';', ':']).next().unwrap_or_default();
    id.trim().parse().unwrap_or(0)
}

fn badly_placed(number: usize, part: &Part, error: TransformationError) -> Malformed {
    let design = part.design;
    Malformed(format!(
        "the transformation of brick {number} (design {design}) {error}"
    ))
}
