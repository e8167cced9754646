//! A part's design and colours, from the ids that its element gives.

use super::flaws::{Flaw, Flaws};
use super::{MAX_SURFACES, NO_DESIGN, Part};
use crate::formats::xml::Element;

/// `None` for a sticker, and for an element that names no design.
pub fn part_without_bones(element: &Element, flaws: &mut Flaws) -> Option<Part> {
    let kind = element.text("partType").unwrap_or_default();
    if kind.eq_ignore_ascii_case("sticker") {
        flaws.count(Flaw::Sticker, 1);
        return None;
    }
    let Some(design) = design_as_written(element) else {
        flaws.count(Flaw::NoDesign, 1);
        return None;
    };
    let mut decorations = element.text("decoration").unwrap_or_default().split(',');
    if decorations.any(|image| !matches!(image.trim(), "" | "0")) {
        flaws.count(Flaw::Decoration, 1);
    }
    Some(Part {
        design: read_design(design, flaws),
        materials: read_materials(element, design, flaws),
        bones: Vec::with_capacity(1),
    })
}

/// Version 2 has a name of its own for the attribute.
pub fn design_as_written<'a>(element: &Element<'a, '_>) -> Option<&'a str> {
    element.text("designID").or_else(|| element.text("brickID"))
}

/// Catalogues tell the moulds of a design apart by a letter, as in `3069b`, and converters copy
/// that.
fn read_design(written: &str, flaws: &mut Flaws) -> u32 {
    let id = without_suffix(written);
    let digits = id.bytes().take_while(u8::is_ascii_digit).count();
    let design = id[..digits].parse().unwrap_or(NO_DESIGN);
    if design == NO_DESIGN {
        flaws.add(Flaw::UnreadableDesign, written);
    } else if digits < id.len() {
        flaws.add(Flaw::LetteredDesign, written);
    }
    design
}

/// What is no number becomes 0, like an entry that is left out.
fn read_materials(element: &Element, design: &str, flaws: &mut Flaws) -> Vec<u32> {
    let list = element
        .text("materials")
        .or_else(|| element.text("materialID"))
        .unwrap_or_default();
    let mut materials = Vec::new();
    let mut unreadable = None;
    for written in list.split(',').take(MAX_SURFACES) {
        let id = without_suffix(written);
        let material = id.parse();
        if material.is_err() && !id.is_empty() {
            unreadable.get_or_insert(written.trim());
        }
        materials.push(material.unwrap_or(0));
    }
    if let Some(written) = unreadable {
        flaws.add(Flaw::UnreadableColor, written);
    } else if materials[0] == 0 {
        flaws.add(Flaw::NoColor, design);
    }
    materials
}

/// From version 6 on, a mould revision follows a design (`3001;G`) and a shader follows a material
/// (`21:0`).
fn without_suffix(id: &str) -> &str {
    id.split([';', ':']).next().unwrap_or_default().trim()
}
