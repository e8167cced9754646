//! LXFML 4, 5 and later: which designs a model uses, in which colours, and where.

use glam::{Mat3, Vec3};

use super::text::{self, excerpt};
use super::xml::{self, Element};
use super::{Malformed, malformed, sd0, source};
use crate::geometry::Placement;

pub const MAX_PARTS: usize = 200_000;
/// As many as a design can have geometry files.
pub const MAX_SURFACES: usize = 64;
/// Beyond this, single precision cannot tell one side of a plate from the other.
const MAX_DISTANCE: f32 = 1_000_000.0;
const MAX_SCALE: f32 = 100.0;
const BLACK: u32 = 26;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Model {
    /// In document order.
    pub parts: Vec<Part>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Part {
    /// 0 when the file's id is not a number.
    pub design: u32,
    pub materials: Vec<u32>,
    /// In model space; never empty. More than one means a flex part.
    pub bones: Vec<Placement>,
}

impl Part {
    /// A missing entry or a 0 means the first material, and without one the part is black.
    pub fn material(&self, surface: usize) -> u32 {
        let listed = |index| {
            self.materials
                .get(index)
                .copied()
                .filter(|&id: &u32| id != 0)
        };
        listed(surface).or(listed(0)).unwrap_or(BLACK)
    }
}

/// Reads a model as a database row or a file holds it. No content at all is a model without parts.
pub fn read(blob: &[u8], max_bytes: usize) -> Result<Model, Malformed> {
    let bytes = source::unwrap(blob, max_bytes)?;
    let text = text::decode(&bytes);
    match text.trim_start().chars().next() {
        None => Ok(Model::default()),
        Some('<') => parse(&text).map_err(|Malformed(reason)| {
            let cut_between_chunks = blob.starts_with(sd0::HEADER) && bytes.len() % sd0::CHUNK == 0;
            Malformed(
                if cut_between_chunks && !text.trim_end().ends_with("</LXFML>") {
                    format!(
                        "the sd0 stream stops after chunk {}; it was cut short when saved",
                        bytes.len() / sd0::CHUNK
                    )
                } else {
                    format!("LXFML {reason}")
                },
            )
        }),
        Some(_) => malformed!(
            "the data is not sd0, zlib, an .lxf zip or XML; it starts with {:02x?}",
            &bytes[..bytes.len().min(8)]
        ),
    }
}

fn parse(text: &str) -> Result<Model, Malformed> {
    let mut reader = PartReader::default();
    xml::walk(text, |element| reader.visit(element))?;
    let PartReader {
        mut bricks,
        scene,
        has_version_2_bricks,
        ..
    } = reader;
    bricks.retain(|part| !part.bones.is_empty());
    if bricks.is_empty() && scene.is_empty() && has_version_2_bricks {
        malformed!(
            "version 2 is not supported; open the model in LEGO Digital Designer and save it again"
        );
    }
    Ok(Model {
        parts: if bricks.is_empty() { scene } else { bricks },
    })
}

/// Goes by the elements present, since real files contradict their version attributes.
#[derive(Default)]
struct PartReader {
    /// Version 5 and later.
    bricks: Vec<Part>,
    /// Version 4.
    scene: Vec<Part>,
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
            let number = self.bricks.len();
            if let Some(part) = self.bricks.last_mut().filter(|_| self.part_is_kept) {
                part.bones
                    .push(checked(bone(element), number, part.design)?);
            }
        } else if element.is(&["LXFML", "Bricks", "Brick", "Part"]) {
            let part = part(element);
            self.part_is_kept = part.is_some();
            self.bricks.extend(part);
        } else if element.is_within("Scene") {
            self.visit_scene(element)?;
        } else if element.is(&["Brick"]) && element.is_within("Models") {
            self.has_version_2_bricks = true;
        }
        if self.bricks.len().max(self.scene.len()) > MAX_PARTS {
            malformed!("the model has more than the limit of {MAX_PARTS} parts");
        }
        Ok(())
    }

    fn visit_scene(&mut self, element: &Element) -> Result<(), Malformed> {
        self.groups.resize(element.depth(), Placement::IDENTITY);
        let parent = self.groups[element.depth() - 1];
        self.groups.push(if element.is(&["Group"]) {
            parent.after(&element.axis_angle())
        } else {
            parent
        });
        if element.is(&["Part"]) {
            let part = part(element);
            self.part_is_kept = part.is_some();
            if let Some(mut part) = part {
                part.bones.push(checked(
                    Ok(parent.after(&element.axis_angle())),
                    self.scene.len() + 1,
                    part.design,
                )?);
                self.scene.push(part);
            }
        } else if element.is(&["Part", "SubMaterial"])
            && let Some(part) = self.scene.last_mut().filter(|_| self.part_is_kept)
            && let Some(surface) = element.whole("surfaceID").map(|surface| surface as usize)
            && let Some(material) = element.whole("materialID")
            && (1..MAX_SURFACES).contains(&surface)
        {
            part.materials
                .resize(part.materials.len().max(surface + 1), 0);
            part.materials[surface] = material;
        }
        Ok(())
    }
}

fn part(element: &Element) -> Option<Part> {
    if element
        .text("partType")
        .is_some_and(|kind| kind.eq_ignore_ascii_case("sticker"))
    {
        return None;
    }
    // From version 6 on, a mould revision follows the design (`3001;G`) and a shader the material (`21:0`).
    let id = |text: &str| {
        text.split([';', ':'])
            .next()
            .and_then(|id| id.trim().parse().ok())
            .unwrap_or(0)
    };
    let materials = element
        .text("materials")
        .or_else(|| element.text("materialID"))
        .unwrap_or_default();
    Some(Part {
        design: id(element.text("designID")?),
        materials: materials.split(',').take(MAX_SURFACES).map(id).collect(),
        bones: Vec::new(),
    })
}

fn bone(element: &Element) -> Result<Placement, String> {
    let Some(text) = element.text("transformation") else {
        return Ok(element.axis_angle());
    };
    let words = || {
        text.split(',')
            .map(str::trim)
            .filter(|word| !word.is_empty())
    };
    if words().count() != 12 {
        return Err(format!("has {} numbers instead of 12", words().count()));
    }
    let mut numbers = [0.0; 12];
    for (number, word) in numbers.iter_mut().zip(words()) {
        *number = word
            .parse()
            .map_err(|_| format!("holds {}, which is not a number", excerpt(word, 24)))?;
    }
    Ok(Placement {
        linear: Mat3::from_cols_slice(&numbers),
        translation: Vec3::from_slice(&numbers[9..]),
    })
}

fn checked(
    placement: Result<Placement, String>,
    number: usize,
    design: u32,
) -> Result<Placement, Malformed> {
    let problem = match placement {
        Err(problem) => problem,
        Ok(found) if !found.is_finite() => "is not finite".into(),
        Ok(found) if found.translation.abs().max_element() > MAX_DISTANCE => {
            format!("is more than {MAX_DISTANCE} units from the origin")
        }
        Ok(found)
            if found
                .linear
                .to_cols_array()
                .iter()
                .any(|entry| entry.abs() > MAX_SCALE) =>
        {
            format!("scales by more than {MAX_SCALE}")
        }
        Ok(found) if found.linear.determinant().abs() < 1e-6 => {
            "flattens the brick to nothing".into()
        }
        Ok(found) => return Ok(found),
    };
    malformed!("the transformation of brick {number} (design {design}) {problem}")
}

/// Writes version 5, as the game saves it.
pub fn write(model: &Model) -> String {
    fn joined<T: ToString>(values: impl IntoIterator<Item = T>) -> String {
        values
            .into_iter()
            .map(|value| value.to_string())
            .collect::<Vec<_>>()
            .join(",")
    }
    let mut xml = String::from(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<LXFML versionMajor=\"5\" versionMinor=\"0\">\n<Bricks>\n",
    );
    let mut bone_number = 0;
    for (index, part) in model.parts.iter().enumerate() {
        let ids = format!("refID=\"{index}\" designID=\"{}\"", part.design);
        xml += &format!(
            "<Brick {ids}><Part {ids} materials=\"{}\">",
            joined(&part.materials)
        );
        for bone in &part.bones {
            let numbers = joined(
                bone.linear
                    .to_cols_array()
                    .into_iter()
                    .chain(bone.translation.to_array()),
            );
            xml += &format!("<Bone refID=\"{bone_number}\" transformation=\"{numbers}\"/>");
            bone_number += 1;
        }
        xml += "</Part></Brick>\n";
    }
    xml + "</Bricks>\n</LXFML>\n"
}
