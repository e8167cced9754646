//! `brickdb.zip`: the client's colours, and each design's aliases, rest pose and collision.

use std::io::{Cursor, Read};
use std::sync::Arc;

use glam::Vec3;
use rustc_hash::FxHashMap;
use zip::ZipArchive;

use super::{Malformed, malformed, sd0, text, xml};
use crate::geometry::Placement;

const MAX_ENTRY_BYTES: usize = 16 << 20;
/// Annotations open a primitive's file, so the aliases are found without inflating the rest.
const ANNOTATIONS_BYTES: u64 = 1024;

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
    /// Spheres are given as the boxes around them. Nothing is checked: a box may be degenerate or not finite.
    pub collision: Vec<CollisionBox>,
    /// Whether the collision has shapes whose size is unknown to us, such as tubes.
    pub has_other_collision: bool,
}

pub struct BrickDatabase {
    archive: ZipArchive<Cursor<Arc<[u8]>>>,
    materials: Option<usize>,
    primitives: FxHashMap<u32, usize>,
}

impl BrickDatabase {
    pub fn open(bytes: Vec<u8>) -> Result<Self, Malformed> {
        let archive = ZipArchive::new(Cursor::new(Arc::from(bytes))).map_err(unreadable)?;
        let (mut materials, mut primitives) = (None, FxHashMap::default());
        for (index, name) in archive.file_names().enumerate() {
            let name = name.map_err(unreadable)?.to_ascii_lowercase();
            let mut segments = name.rsplit(['/', '\\']);
            match (
                segments.next().and_then(|file| file.strip_suffix(".xml")),
                segments.next(),
            ) {
                (Some("materials"), _) => materials = materials.or(Some(index)),
                (Some(stem), Some("primitives")) => {
                    primitives.extend(stem.parse().ok().map(|design: u32| (design, index)))
                }
                _ => {}
            }
        }
        Ok(Self {
            archive,
            materials,
            primitives,
        })
    }

    pub fn materials(&self) -> Result<FxHashMap<u32, Material>, Malformed> {
        let Some(index) = self.materials else {
            malformed!("it holds no Materials.xml")
        };
        read_materials(&self.entry(index)?)
            .map_err(|error| Malformed(format!("Materials.xml, {error}")))
    }

    pub fn primitive(&self, design: u32) -> Result<Option<Primitive>, Malformed> {
        self.primitives
            .get(&design)
            .map(|&index| read_primitive(&self.entry(index)?))
            .transpose()
    }

    /// Maps each other id of a design to the id that its files go by.
    pub fn aliases(&self) -> FxHashMap<u32, u32> {
        let (mut archive, mut aliases) = (self.archive.clone(), FxHashMap::default());
        for (&design, &index) in &self.primitives {
            let mut start = Vec::new();
            if !archive.by_index(index).is_ok_and(|entry| {
                entry
                    .take(ANNOTATIONS_BYTES)
                    .read_to_end(&mut start)
                    .is_ok()
            }) {
                continue;
            }
            // The walk ends in an error where the excerpt does.
            let _ = xml::walk(&text::decode(&start), |element| {
                let listed = element.text("aliases").unwrap_or_default().split(';');
                for alias in listed
                    .filter_map(|alias| alias.trim().parse().ok())
                    .filter(|&alias| alias != design)
                {
                    aliases
                        .entry(alias)
                        .and_modify(|known: &mut u32| *known = design.min(*known))
                        .or_insert(design);
                }
                Ok(())
            });
        }
        aliases
    }

    fn entry(&self, index: usize) -> Result<Vec<u8>, Malformed> {
        let (mut archive, mut content) = (self.archive.clone(), Vec::new());
        sd0::read_limited(
            archive.by_index(index).map_err(unreadable)?,
            "the entry",
            &mut content,
            MAX_ENTRY_BYTES,
        )?;
        Ok(content)
    }
}

fn unreadable(error: zip::result::ZipError) -> Malformed {
    Malformed(format!("the zip is damaged: {error}"))
}

pub fn read_materials(bytes: &[u8]) -> Result<FxHashMap<u32, Material>, Malformed> {
    let mut materials = FxHashMap::default();
    xml::walk(&text::decode(bytes), |element| {
        if let Some(id) = element.whole("MatID").filter(|_| element.is(&["Material"])) {
            let channels = [("Red", 160), ("Green", 160), ("Blue", 160), ("Alpha", 255)];
            let rgba = channels
                .map(|(name, default)| element.whole(name).unwrap_or(default).min(255) as u8);
            materials.insert(
                id,
                Material {
                    rgba,
                    kind: element.text("MaterialType").unwrap_or_default().into(),
                },
            );
        }
        Ok(())
    })?;
    Ok(materials)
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
