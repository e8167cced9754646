//! `brickdb.zip`: the client's colours, each design's aliases, rest pose and collision, and the
//! parts of each assembly.

use std::io::{Cursor, Read};
use std::sync::Arc;

use glam::Vec3;
use rustc_hash::FxHashMap;
use zip::ZipArchive;
use zip::result::ZipError;

use super::lxfml::{self, Model};
use super::{Malformed, inflate, malformed, text, xml};
use crate::geometry::Placement;

const MAX_ENTRY_BYTES: usize = 16 << 20;
/// Annotations open the file of a primitive or an assembly, so the aliases are found without inflating the rest.
const ANNOTATIONS_BYTES: u64 = 1024;
/// A colour channel that `Materials.xml` leaves out is that of a middle grey.
const DEFAULT_CHANNEL: u8 = 160;

#[derive(Clone, Debug, PartialEq)]
pub struct Material {
    /// sRGB and alpha.
    pub rgba: [u8; 4],
    pub kind: String,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct CollisionBox {
    pub placement: Placement,
    pub half_extents: Vec3,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Primitive {
    /// Each bone of a flex design, unbent.
    pub rest_pose: Vec<Placement>,
    /// Spheres are given as the boxes around them. Nothing is checked: a box may be degenerate or
    /// not finite.
    pub collision: Vec<CollisionBox>,
    /// Whether the collision has shapes whose size is unknown to us, such as tubes.
    pub has_other_collision: bool,
}

pub struct BrickDatabase {
    /// Each reader works on a clone, which shares the bytes.
    archive: ZipArchive<Cursor<Arc<[u8]>>>,
    materials_entry: Option<usize>,
    entry_of_design: FxHashMap<u32, usize>,
    entry_of_assembly: FxHashMap<u32, usize>,
}

impl BrickDatabase {
    pub fn open(bytes: Vec<u8>) -> Result<Self, Malformed> {
        let archive = ZipArchive::new(Cursor::new(Arc::from(bytes))).map_err(damaged)?;
        let mut materials_entry = None;
        let mut entry_of_design = FxHashMap::default();
        let mut entry_of_assembly = FxHashMap::default();
        for (index, name) in archive.file_names().enumerate() {
            let name = name.map_err(damaged)?.to_ascii_lowercase();
            let mut segments = name.rsplit(['/', '\\']);
            let file = segments.next().unwrap_or_default();
            let folder = segments.next().unwrap_or_default();
            if file == "materials.xml" {
                materials_entry.get_or_insert(index);
            } else if folder == "primitives"
                && let Some(stem) = file.strip_suffix(".xml")
                && let Ok(design) = stem.parse()
            {
                entry_of_design.insert(design, index);
            } else if folder == "assemblies"
                && let Some(stem) = file.strip_suffix(".lxfml")
                && let Ok(design) = stem.parse()
            {
                entry_of_assembly.insert(design, index);
            }
        }
        Ok(Self {
            archive,
            materials_entry,
            entry_of_design,
            entry_of_assembly,
        })
    }

    pub fn materials(&self) -> Result<FxHashMap<u32, Material>, Malformed> {
        let Some(index) = self.materials_entry else {
            malformed!("it holds no Materials.xml")
        };
        let bytes = self.entry(index)?;
        read_materials(&bytes).map_err(|error| Malformed(format!("Materials.xml, {error}")))
    }

    pub fn primitive(&self, design: u32) -> Result<Option<Primitive>, Malformed> {
        let Some(&index) = self.entry_of_design.get(&design) else {
            return Ok(None);
        };
        let bytes = self.entry(index)?;
        Ok(Some(read_primitive(&bytes)?))
    }

    /// The parts of a brick that has several, such as a hinge, in the brick's own space.
    pub(crate) fn assembly(&self, design: u32) -> Result<Option<Model>, Malformed> {
        let Some(&index) = self.entry_of_assembly.get(&design) else {
            return Ok(None);
        };
        Ok(Some(lxfml::read(&self.entry(index)?, MAX_ENTRY_BYTES)?))
    }

    /// Maps each other id of a design to the id that its files go by. Where several designs claim
    /// an id, the lowest wins.
    pub fn aliases(&self) -> FxHashMap<u32, u32> {
        self.aliases_in(&self.entry_of_design)
    }

    /// [`BrickDatabase::aliases`] of the assemblies.
    pub(crate) fn assembly_aliases(&self) -> FxHashMap<u32, u32> {
        self.aliases_in(&self.entry_of_assembly)
    }

    fn aliases_in(&self, entries: &FxHashMap<u32, usize>) -> FxHashMap<u32, u32> {
        let mut design_of_alias = FxHashMap::default();
        for (&design, &index) in entries {
            let Some(start) = self.start_of_entry(index) else {
                continue;
            };
            for alias in read_aliases(&start) {
                if alias != design {
                    let lowest = design_of_alias.entry(alias).or_insert(design);
                    *lowest = design.min(*lowest);
                }
            }
        }
        design_of_alias
    }

    fn entry(&self, index: usize) -> Result<Vec<u8>, Malformed> {
        let mut archive = self.archive.clone();
        let entry = archive.by_index(index).map_err(damaged)?;
        Ok(inflate::read(entry, "the entry", MAX_ENTRY_BYTES)?)
    }

    fn start_of_entry(&self, index: usize) -> Option<Vec<u8>> {
        let mut archive = self.archive.clone();
        let entry = archive.by_index(index).ok()?;
        let mut start = Vec::new();
        entry.take(ANNOTATIONS_BYTES).read_to_end(&mut start).ok()?;
        Some(start)
    }
}

fn damaged(error: ZipError) -> Malformed {
    Malformed(format!("the zip is damaged: {error}"))
}

fn read_aliases(start_of_file: &[u8]) -> Vec<u32> {
    let mut aliases = Vec::new();
    // The walk ends in an error where the excerpt does.
    let _ = xml::walk(&text::decode(start_of_file), |element| {
        let listed = element.text("aliases").unwrap_or_default().split(';');
        aliases.extend(listed.filter_map(|alias| alias.trim().parse::<u32>().ok()));
        Ok(())
    });
    aliases
}

pub fn read_materials(bytes: &[u8]) -> Result<FxHashMap<u32, Material>, Malformed> {
    let mut materials = FxHashMap::default();
    xml::walk(&text::decode(bytes), |element| {
        if element.is(&["Material"])
            && let Some(id) = element.whole("MatID")
        {
            materials.insert(id, material(element));
        }
        Ok(())
    })?;
    Ok(materials)
}

fn material(element: &xml::Element) -> Material {
    let channel = |name: &str, default: u8| match element.whole(name) {
        Some(value) => u8::try_from(value).unwrap_or(u8::MAX),
        None => default,
    };
    Material {
        rgba: [
            channel("Red", DEFAULT_CHANNEL),
            channel("Green", DEFAULT_CHANNEL),
            channel("Blue", DEFAULT_CHANNEL),
            channel("Alpha", u8::MAX),
        ],
        kind: element.text("MaterialType").unwrap_or_default().into(),
    }
}

pub fn read_primitive(bytes: &[u8]) -> Result<Primitive, Malformed> {
    let mut primitive = Primitive::default();
    xml::walk(&text::decode(bytes), |element| {
        if element.is(&["Flex", "Bone"]) {
            primitive.rest_pose.push(element.axis_angle());
        } else if element.is_within("Collision") && !element.is_within("Flex") {
            let half_extents = if element.is(&["Box"]) {
                element.vector(["sX", "sY", "sZ"])
            } else if element.is(&["Sphere"]) {
                Vec3::splat(element.number("radius"))
            } else {
                primitive.has_other_collision = true;
                return Ok(());
            };
            primitive.collision.push(CollisionBox {
                placement: element.axis_angle(),
                half_extents,
            });
        }
        Ok(())
    })?;
    Ok(primitive)
}
