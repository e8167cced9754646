//! Collects the parts of an LXFML document.
//!
//! It goes by the elements present, since real files contradict their version attributes.

use super::flaws::{Flaw, Flaws};
use super::transformation::{self, TransformationError};
use super::{MAX_PARTS, MAX_SURFACES, Model, Part, ReadModel, ids};
use crate::formats::xml::{self, AfterRoot, Element};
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
) -> Result<ReadModel, Malformed> {
    let mut reader = PartReader::default();
    let after_root = xml::walk_root(text, |element| {
        reservation.checkpoint()?;
        reservation.for_step(text_bytes + reader.memory_bytes())?;
        reader.visit(element)
    })?;
    reservation.hold(reader.memory_bytes());
    let mut read = reader.finish();
    if after_root == AfterRoot::AnotherElement {
        let note = "skipped the elements after </LXFML>; give each model a file of its own";
        read.notes.push(note.to_owned());
    }
    Ok(read)
}

#[derive(Default)]
struct PartReader {
    /// Version 5 and later keep their parts under `Bricks`.
    bricks: Layout,
    /// Version 4 keeps them under `Scene`.
    scene: Layout,
    /// Version 2 keeps them under `Models`.
    models: Layout,
    /// The `Brick` elements that have a part with a bone.
    whole_bricks: usize,
    /// Whether the `Brick` element that opened last is among them.
    brick_is_counted: bool,
    /// The design of the `Brick` element that opened last, until a part is found in it.
    empty_brick: Option<String>,
    /// The combined placement of the open groups, by depth.
    groups: Vec<Placement>,
    misplaced: Flaws,
}

/// The parts under the elements of one version.
#[derive(Default)]
struct Layout {
    parts: Vec<Part>,
    /// The number of each part's element.
    elements: Vec<usize>,
    flaws: Flaws,
    /// Whether the element for a part that opened last became the last of `parts`.
    part_is_kept: bool,
    part_is_decorated: bool,
    /// The most that the parts read so far can take, even while their lists grow.
    memory_bytes: usize,
}

impl PartReader {
    fn memory_bytes(&self) -> usize {
        self.bricks.memory_bytes + self.scene.memory_bytes + self.models.memory_bytes
    }

    fn visit(&mut self, element: &Element) -> Result<(), Malformed> {
        if element.depth() == 0 && !element.is(&["LXFML"]) {
            malformed!("the root element is not LXFML, so this is not a brick model");
        }
        if element.is(&["LXFML", "Bricks", "Brick", "Part", "Bone"]) {
            self.add_bone(element)?;
        } else if element.is(&["LXFML", "Bricks", "Brick", "Part"]) {
            self.empty_brick = None;
            self.bricks.open_part(element)?;
        } else if element.is(&["LXFML", "Bricks", "Brick"]) {
            self.close_brick();
            self.empty_brick = ids::design_as_written(element).map(str::to_owned);
        } else if element.is_within("Scene") {
            self.visit_scene(element)?;
        } else if element.is_within("Models") {
            self.visit_models(element)?;
        } else if element.is(&["Part"])
            && let Some(design) = ids::design_as_written(element)
        {
            self.misplaced.add(Flaw::Misplaced, design);
        }
        Ok(())
    }

    /// The newest layout that has a part is the model.
    fn finish(mut self) -> ReadModel {
        self.close_brick();
        self.bricks.drop_parts_without_bones();
        let has_bricks = !self.bricks.parts.is_empty();
        let mut layouts = [self.bricks, self.scene, self.models];
        let all_parts: usize = layouts.iter().map(|layout| layout.parts.len()).sum();
        let chosen = layouts.iter().position(|layout| !layout.parts.is_empty());
        let parts = std::mem::take(&mut layouts[chosen.unwrap_or(0)].parts);
        let elements = std::mem::take(&mut layouts[chosen.unwrap_or(0)].elements);

        // The flaws of the layouts before it say why those had no part.
        let tried = layouts
            .into_iter()
            .take(chosen.map_or(usize::MAX, |index| index + 1));
        let mut notes = Vec::from_iter(tried.flat_map(|layout| layout.flaws.into_notes()));
        self.misplaced
            .count(Flaw::OtherLayout, all_parts - parts.len());
        notes.extend(self.misplaced.into_notes());
        ReadModel {
            whole_bricks: if has_bricks {
                self.whole_bricks
            } else {
                parts.len()
            },
            model: Model { parts },
            elements,
            notes,
        }
    }

    fn close_brick(&mut self) {
        self.brick_is_counted = false;
        if let Some(design) = self.empty_brick.take() {
            self.bricks.flaws.add(Flaw::BrickWithoutPart, &design);
        }
    }

    fn add_bone(&mut self, element: &Element) -> Result<(), Malformed> {
        if !self.bricks.part_is_kept {
            return Ok(());
        }
        self.bricks.add_bone(transformation::of_bone(element))?;
        if !transformation::gives_a_place(element) {
            self.bricks.add_flaw_of_last_part(Flaw::BoneWithoutPlace);
        }
        if !self.brick_is_counted {
            self.brick_is_counted = true;
            self.whole_bricks += 1;
        }
        Ok(())
    }

    fn visit_scene(&mut self, element: &Element) -> Result<(), Malformed> {
        if element.is(&["Group"]) {
            self.enter(element, &element.axis_angle());
        } else if element.is(&["Part"]) {
            let bone = self.enter(element, &element.axis_angle());
            self.scene.add_placed_part(element, bone)?;
            if self.scene.part_is_kept && element.text("flexRefID").is_some() {
                self.scene.add_flaw_of_last_part(Flaw::FlexControlPoint);
            }
        } else {
            self.enter(element, &Placement::IDENTITY);
            if element.is(&["Part", "SubMaterial"]) {
                self.scene.add_surface_material(element);
            } else if element.is(&["Part", "Decoration"]) {
                self.scene.add_decoration(element);
            }
        }
        Ok(())
    }

    fn visit_models(&mut self, element: &Element) -> Result<(), Malformed> {
        let placement = self.enter(element, &transformation::of_version_2(element));
        if element.is(&["Brick"]) {
            self.models.add_placed_part(element, placement)?;
        } else if element.is(&["Brick", "SubBrick"]) {
            self.models.add_surface_material(element);
        }
        Ok(())
    }

    /// Returns the element's placement in model space, which its children start from.
    fn enter(&mut self, element: &Element, in_parent: &Placement) -> Placement {
        self.groups.resize(element.depth(), Placement::IDENTITY);
        let placement = self.groups[element.depth() - 1].after(in_parent);
        self.groups.push(placement);
        placement
    }
}

impl Layout {
    fn open_part(&mut self, element: &Element) -> Result<(), Malformed> {
        let part = ids::part_without_bones(element, &mut self.flaws);
        self.part_is_kept = part.is_some();
        self.part_is_decorated = false;
        let Some(part) = part else {
            return Ok(());
        };
        if self.parts.len() == MAX_PARTS {
            malformed!("the model has more than the limit of {MAX_PARTS} parts");
        }
        self.memory_bytes += LIST_GROWTH * (size_of::<Part>() + size_of::<usize>());
        self.memory_bytes += part.materials.capacity() * size_of::<u32>();
        self.memory_bytes += size_of::<Placement>();
        self.parts.push(part);
        self.elements.push(element.number_in_document());
        Ok(())
    }

    fn add_placed_part(&mut self, element: &Element, bone: Placement) -> Result<(), Malformed> {
        self.open_part(element)?;
        if self.part_is_kept {
            self.add_bone(transformation::checked(bone))?;
        }
        Ok(())
    }

    /// To the last part.
    fn add_bone(&mut self, bone: Result<Placement, TransformationError>) -> Result<(), Malformed> {
        let number = self.parts.len();
        let part = &mut self.parts[number - 1];
        let bone = match bone {
            Ok(bone) => bone,
            Err(error) => {
                let design = part.design;
                malformed!("the transformation of brick {number} (design {design}) {error}")
            }
        };
        // A part starts with room for one bone.
        if !part.bones.is_empty() {
            self.memory_bytes += LIST_GROWTH * size_of::<Placement>();
        }
        part.bones.push(bone);
        Ok(())
    }

    /// The first surface has the part's own colour, whatever such an element says.
    fn add_surface_material(&mut self, element: &Element) {
        if self.part_is_kept
            && let Some(part) = self.parts.last_mut()
            && let Some(surface) = element.whole("surfaceID").map(|surface| surface as usize)
            && let Some(written) = element.text("materialID")
            && (1..MAX_SURFACES).contains(&surface)
        {
            let Ok(material) = written.parse() else {
                self.flaws.add(Flaw::UnreadableColor, written);
                return;
            };
            if part.materials.len() <= surface {
                part.materials.resize(surface + 1, 0);
                self.memory_bytes += MAX_MATERIALS_BYTES;
            }
            part.materials[surface] = material;
        }
    }

    fn add_decoration(&mut self, element: &Element) {
        let names_an_image = element.whole("decorationID") != Some(0);
        if self.part_is_kept && names_an_image && !self.part_is_decorated {
            self.part_is_decorated = true;
            self.flaws.count(Flaw::Decoration, 1);
        }
    }

    fn add_flaw_of_last_part(&mut self, flaw: Flaw) {
        let design = self.parts[self.parts.len() - 1].design;
        self.flaws.add(flaw, &design.to_string());
    }

    fn drop_parts_without_bones(&mut self) {
        for part in self.parts.iter().filter(|part| part.bones.is_empty()) {
            self.flaws.add(Flaw::NoBone, &part.design.to_string());
        }
        let mut has_bones = self.parts.iter().map(|part| !part.bones.is_empty());
        self.elements.retain(|_| has_bones.next() == Some(true));
        self.parts.retain(|part| !part.bones.is_empty());
    }
}
