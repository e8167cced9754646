//! The blocks of a NIF, and the header around them.

use std::ops::Range;

use glam::{Mat3, Vec3};
use image::RgbaImage;

use super::{HEADER_LINE_START, VERSION};
use crate::formats::bytes::Put;
use crate::formats::rope::Rope;
use crate::geometry::Shape;

/// A block's number.
pub type Link = i32;
const NONE: Link = -1;
const MAX_NAME_BYTES: usize = 60;
const NODE_FLAGS: u16 = 0x0110;
const SHAPE_FLAGS: u16 = 0x0010;
/// Shorter runs cost more as deflate pieces of their own than sharing them saves.
const MIN_SHARED_BYTES: usize = 8192;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Material {
    pub transparent: bool,
    pub emissive: f32,
    /// Cut out by the texture's alpha instead of blended.
    pub alpha_tested: bool,
}

pub struct Texturing<'a> {
    pub file_name: &'a str,
    /// Every level down to one pixel. Without any, the texture is the file of that name.
    pub mipmaps: &'a [RgbaImage],
    /// Laid over the vertex colour by its alpha, with a texture transform.
    pub decal: bool,
}

enum Block<'a> {
    Bytes(Vec<u8>),
    /// Never copied, since these are nearly all of it.
    ShapeData(&'a Shape, &'a [[f32; 4]]),
}

/// Collects blocks. The root is block 0 and is described last, by [`Builder::finish`].
pub struct Builder<'a> {
    blocks: Vec<(&'static str, Block<'a>)>,
    strings: Vec<String>,
}

impl Default for Builder<'_> {
    fn default() -> Self {
        Self {
            blocks: vec![("NiNode", Block::Bytes(Vec::new()))],
            strings: Vec::new(),
        }
    }
}

impl<'a> Builder<'a> {
    pub fn node(&mut self, name: &str, translation: Vec3, children: &[Link]) -> Link {
        let bytes = self.node_fields(name, translation, children);
        self.add("NiNode", bytes)
    }

    /// One child for each `[near, far]` range.
    pub fn lod_node(&mut self, name: &str, children: &[Link], ranges: &[[f32; 2]]) -> Link {
        let mut data = Vec::new();
        data.put(Vec3::ZERO).put_counted(ranges);
        let data = self.add("NiRangeLODData", data);
        let mut bytes = self.node_fields(name, Vec3::ZERO, children);
        bytes.put(3u16).put(0u32).put(data);
        self.add("NiLODNode", bytes)
    }

    pub fn shape(
        &mut self,
        name: &str,
        shape: &'a Shape,
        colors: &'a [[f32; 4]],
        properties: &[Link],
    ) -> Link {
        assert!(
            shape.positions.len().max(shape.triangles.len()) <= Shape::LIMIT
                && colors.len() == shape.positions.len()
        );
        self.blocks
            .push(("NiTriShapeData", Block::ShapeData(shape, colors)));
        let data = self.blocks.len() as Link - 1;
        let mut bytes = self.object_fields(name, SHAPE_FLAGS, Vec3::ZERO, properties);
        bytes.put([data, NONE, 0, NONE]).put(0u8);
        self.add("NiTriShape", bytes)
    }

    /// The four properties that the client wants on every shape.
    pub fn properties(&mut self, material: Material) -> Vec<Link> {
        // The client blends a shape only when its material's alpha is below 0.99999, whatever the blend flags say.
        let alpha: f32 = if material.transparent { 0.9999 } else { 1.0 };
        let colors = [
            Vec3::ONE,
            Vec3::ONE,
            Vec3::ZERO,
            Vec3::splat(material.emissive),
        ];
        let (alpha_flags, threshold): (u16, u8) = if material.alpha_tested {
            (0x1A00, 127)
        } else {
            (0x00ED, 0)
        };
        vec![
            self.property(
                "NiMaterialProperty",
                Vec::new().put(colors).put([4.0, alpha]),
            ),
            self.property(
                "NiAlphaProperty",
                Vec::new().put(alpha_flags).put(threshold),
            ),
            self.property("NiSpecularProperty", Vec::new().put(0u16)),
            self.property("NiVertexColorProperty", Vec::new().put(0x0028u16)),
        ]
    }

    pub fn texturing(&mut self, texturing: &Texturing) -> Link {
        let external = texturing.mipmaps.is_empty();
        let pixels = if external {
            NONE
        } else {
            self.shared(
                "NiPersistentSrcTextureRendererData",
                pixel_data(texturing.mipmaps),
            )
        };
        let mut source = Vec::new();
        source
            .put(u8::from(external))
            .put([self.string(texturing.file_name), pixels, 6, 2, 3])
            .put([1, 0, u8::from(!external)]);
        let source = self.property("NiSourceTexture", &source);
        let mut fields = Vec::new();
        fields
            .put(if texturing.decal { 2u16 } else { 0 })
            .put(9u32)
            .put(1u8)
            .put(source)
            .put(0x3200u16);
        fields.put(u8::from(texturing.decal));
        if texturing.decal {
            fields
                .put([0f32, 0.0, 1.0, 1.0, 0.0])
                .put(2u32)
                .put([0.5f32; 2]);
        }
        self.property("NiTexturingProperty", fields.put([0u8; 8]).put(0u32))
    }

    pub fn finish(self, root_name: &str, children: &[Link]) -> Vec<u8> {
        self.finish_in_place(root_name, children).0.to_vec()
    }

    /// The file, and for each shape in the order added, the long runs in it that do not depend on its colours.
    pub(super) fn finish_in_place(
        mut self,
        root_name: &str,
        children: &[Link],
    ) -> (Rope<'a>, Vec<Vec<Range<usize>>>) {
        self.blocks[0].1 = Block::Bytes(self.node_fields(root_name, Vec3::ZERO, children));
        let mut bytes = self.header();

        let mut colorless = Vec::new();
        for (_, block) in &self.blocks {
            match block {
                Block::Bytes(block) => _ = bytes.put_all(block),
                Block::ShapeData(shape, colors) => {
                    colorless.push(put_shape_data(&mut bytes, shape, colors))
                }
            }
        }
        bytes.put([1u32, 0]);
        (bytes, colorless)
    }

    fn header(&self) -> Rope<'a> {
        let mut kinds: Vec<&str> = self.blocks.iter().map(|(kind, _)| *kind).collect();
        kinds.sort_unstable();
        kinds.dedup();
        let mut bytes = Rope::default();
        bytes.put_all(format!("{HEADER_LINE_START}20.3.0.9\n").as_bytes());
        bytes
            .put(VERSION)
            .put(1u8)
            .put([0, self.blocks.len() as u32])
            .put(kinds.len() as u16);
        for kind in &kinds {
            bytes.put_counted(kind.as_bytes());
        }
        for (kind, _) in &self.blocks {
            bytes.put(kinds.partition_point(|known| known < kind) as u16);
        }
        for (_, block) in &self.blocks {
            bytes.put(block.size() as u32);
        }
        bytes.put([
            self.strings.len() as u32,
            self.strings.iter().map(String::len).max().unwrap_or(0) as u32,
        ]);
        for string in &self.strings {
            bytes.put_counted(string.as_bytes());
        }
        bytes.put(0u32);
        bytes
    }

    fn add(&mut self, kind: &'static str, bytes: Vec<u8>) -> Link {
        self.blocks.push((kind, Block::Bytes(bytes)));
        self.blocks.len() as Link - 1
    }

    /// Adds a block unless an equal one is there.
    fn shared(&mut self, kind: &'static str, bytes: Vec<u8>) -> Link {
        let equal = |(other, block): &(&str, Block)| {
            *other == kind && matches!(block, Block::Bytes(known) if *known == bytes)
        };
        self.blocks
            .iter()
            .position(equal)
            .map_or_else(|| self.add(kind, bytes.clone()), |index| index as Link)
    }

    fn property(&mut self, kind: &'static str, fields: &[u8]) -> Link {
        self.shared(
            kind,
            [bytemuck::bytes_of(&[NONE, 0, NONE]), fields].concat(),
        )
    }

    fn string(&mut self, text: &str) -> Link {
        let text = &text[..text.floor_char_boundary(MAX_NAME_BYTES)];
        self.strings
            .iter()
            .position(|known| known == text)
            .unwrap_or_else(|| {
                self.strings.push(text.into());
                self.strings.len() - 1
            }) as Link
    }

    fn object_fields(
        &mut self,
        name: &str,
        flags: u16,
        translation: Vec3,
        properties: &[Link],
    ) -> Vec<u8> {
        let mut bytes = Vec::new();
        bytes
            .put([self.string(name), 0, NONE])
            .put(flags)
            .put(translation)
            .put(Mat3::IDENTITY)
            .put(1f32);
        bytes.put_counted(properties).put(NONE);
        bytes
    }

    fn node_fields(&mut self, name: &str, translation: Vec3, children: &[Link]) -> Vec<u8> {
        let mut bytes = self.object_fields(name, NODE_FLAGS, translation, &[]);
        bytes.put_counted(children).put(0u32);
        bytes
    }
}

impl Block<'_> {
    fn size(&self) -> usize {
        match self {
            Self::Bytes(bytes) => bytes.len(),
            Self::ShapeData(shape, _) => {
                44 + 40 * shape.positions.len() + 8 * shape.uvs.len() + 6 * shape.triangles.len()
            }
        }
    }
}

fn put_shape_data<'a>(
    bytes: &mut Rope<'a>,
    shape: &'a Shape,
    colors: &'a [[f32; 4]],
) -> Vec<Range<usize>> {
    let centre = shape.bounds().centre();
    let radius = shape
        .positions
        .iter()
        .map(|position| position.distance_squared(centre))
        .fold(0.0, f32::max)
        .sqrt();
    let start = bytes.size();
    bytes
        .put(0i32)
        .put(shape.positions.len() as u16)
        .put([0u8, 0, 1])
        .borrow(&shape.positions);
    bytes
        .put(u16::from(!shape.uvs.is_empty()))
        .put(1u8)
        .borrow(&shape.normals)
        .put(centre)
        .put(radius)
        .put(1u8);
    let before_colors = start..bytes.size();
    let colors_end = bytes.borrow(colors).size();
    bytes.borrow(&shape.uvs).put(0x4000u16).put(NONE);
    bytes
        .put(shape.triangles.len() as u16)
        .put(shape.triangles.len() as u32 * 3)
        .put(1u8)
        .borrow(&shape.triangles)
        .put(0u16);
    [before_colors, colors_end..bytes.size()]
        .into_iter()
        .filter(|run| run.len() >= MIN_SHARED_BYTES)
        .collect()
}

fn pixel_data(mipmaps: &[RgbaImage]) -> Vec<u8> {
    let mut bytes = Vec::new();
    bytes
        .put(1u32)
        .put(32u8)
        .put([u32::MAX, 0])
        .put(1u8)
        .put(0u32)
        .put(0u8);
    for channel in [2u32, 1, 0, 3] {
        bytes.put([channel, 0]).put([8u8, 0]);
    }
    bytes.put(NONE).put([mipmaps.len() as u32, 4]);
    let mut total = 0;
    for level in mipmaps {
        bytes.put([level.width(), level.height(), total]);
        total += level.as_raw().len() as u32;
    }
    bytes.put([total, total, 1, 3]);
    for [red, green, blue, alpha] in mipmaps
        .iter()
        .flat_map(RgbaImage::pixels)
        .map(|pixel| pixel.0)
    {
        bytes.put([blue, green, red, alpha]);
    }
    bytes
}
