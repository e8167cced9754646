//! The blocks of a NIF, and the header around them.
//!
//! A comment beside a value names its field, as NifTools's `nif.xml` describes it.

use std::ops::Range;

use glam::{Mat3, Vec3};

use super::shape_data::{self, ShapePlace};
use super::{HEADER_LINE_START, Link, NONE, VERSION, texture};
use crate::formats::bytes::Put;
use crate::formats::rope::Rope;
use crate::geometry::Shape;
use crate::supervisor::{Pacer, Threads};

const ROOT: Link = 0;
const MAX_NAME_BYTES: usize = 60;
// The flags of the game's own models.
const NODE_FLAGS: u16 = 0x0110;
const SHAPE_FLAGS: u16 = 0x0010;
const SWITCH_FLAGS: u16 = 0x0003;

/// Collects blocks. The root is block 0 and is described last, by [`Builder::finish`].
pub struct Builder<'a> {
    blocks: Vec<Block<'a>>,
    strings: Vec<String>,
}

struct Block<'a> {
    kind: &'static str,
    content: Content<'a>,
}

enum Content<'a> {
    Bytes(Vec<u8>),
    /// Never copied, since these are nearly all of the file.
    ShapeData {
        shape: &'a Shape,
        colors: &'a [[f32; 4]],
    },
}

/// A file whose shapes are still where they were.
pub(super) struct Unjoined<'a> {
    pub bytes: Rope<'a>,
    /// In the order added.
    pub shapes: Vec<ShapePlace>,
    /// The blocks of pixels.
    pub textures: Vec<Range<usize>>,
}

impl Default for Builder<'_> {
    fn default() -> Self {
        let root = Block {
            kind: "NiNode",
            content: Content::Bytes(Vec::new()),
        };
        Self {
            blocks: vec![root],
            strings: Vec::new(),
        }
    }
}

impl<'a> Builder<'a> {
    pub fn node(&mut self, name: &str, translation: Vec3, children: &[Link]) -> Link {
        let fields = self.node_fields(name, translation, children);
        self.add("NiNode", Content::Bytes(fields))
    }

    /// One child for each `[near, far]` range.
    pub fn lod_node(&mut self, name: &str, children: &[Link], ranges: &[[f32; 2]]) -> Link {
        self.lod_node_around(Vec3::ZERO, name, children, ranges)
    }

    /// The client measures distances from `centre`.
    pub(super) fn lod_node_around(
        &mut self,
        centre: Vec3,
        name: &str,
        children: &[Link],
        ranges: &[[f32; 2]],
    ) -> Link {
        let mut data = Vec::new();
        data.put(centre);
        data.put_counted(ranges);
        let data = self.add("NiRangeLODData", Content::Bytes(data));

        let mut fields = self.node_fields(name, Vec3::ZERO, children);
        fields.put(SWITCH_FLAGS);
        fields.put(0u32); // The active child.
        fields.put(data);
        self.add("NiLODNode", Content::Bytes(fields))
    }

    /// `colors` stand in for the shape's own, one for each vertex.
    pub fn shape(
        &mut self,
        name: &str,
        shape: &'a Shape,
        colors: &'a [[f32; 4]],
        properties: &[Link],
    ) -> Link {
        assert!(shape.positions.len() <= Shape::LIMIT);
        assert!(shape.triangles.len() <= Shape::LIMIT);
        assert_eq!(colors.len(), shape.positions.len());
        let data = self.add(shape_data::TRIANGLES, Content::ShapeData { shape, colors });

        let mut fields = self.object_fields(name, SHAPE_FLAGS, Vec3::ZERO, properties);
        fields.put(data);
        fields.put(NONE); // Skin.
        fields.put(0u32); // The number of materials.
        fields.put(NONE); // The active material.
        fields.put(0u8); // Whether the material needs an update.
        self.add("NiTriShape", Content::Bytes(fields))
    }

    pub fn finish(self, root_name: &str, children: &[Link]) -> Vec<u8> {
        let unsupervised = Threads::new(1);
        let file = self.finish_in_place(root_name, children, &Pacer::new(&unsupervised, 1));
        file.bytes.to_vec()
    }

    /// Each shape is a step of `pacer`.
    pub(super) fn finish_in_place(
        mut self,
        root_name: &str,
        children: &[Link],
        pacer: &Pacer,
    ) -> Unjoined<'a> {
        let root = self.node_fields(root_name, Vec3::ZERO, children);
        self.blocks[ROOT as usize].content = Content::Bytes(root);

        let mut bytes = self.header();
        let mut shapes = Vec::new();
        let mut textures = Vec::new();
        for block in &self.blocks {
            match &block.content {
                Content::Bytes(fields) => {
                    let start = bytes.size();
                    bytes.put_all(fields);
                    if block.kind == texture::RENDERER_DATA {
                        textures.push(start..bytes.size());
                    }
                }
                Content::ShapeData { shape, colors } => {
                    pacer.step();
                    shapes.push(shape_data::write(&mut bytes, shape, colors));
                }
            }
        }
        bytes.put_counted(&[ROOT]);
        Unjoined {
            bytes,
            shapes,
            textures,
        }
    }

    fn header(&self) -> Rope<'a> {
        let mut bytes = Rope::default();
        bytes.put_all(format!("{HEADER_LINE_START}20.3.0.9\n").as_bytes());
        bytes.put(VERSION);
        bytes.put(1u8); // Little-endian.
        bytes.put(0u32); // The user version.
        bytes.put(self.blocks.len() as u32);

        let mut kinds: Vec<&str> = self.blocks.iter().map(|block| block.kind).collect();
        kinds.sort_unstable();
        kinds.dedup();
        bytes.put(kinds.len() as u16);
        for kind in &kinds {
            bytes.put_counted(kind.as_bytes());
        }
        for block in &self.blocks {
            bytes.put(kinds.partition_point(|kind| *kind < block.kind) as u16);
        }
        for block in &self.blocks {
            bytes.put(block.content.size() as u32);
        }

        let longest = self.strings.iter().map(String::len).max().unwrap_or(0);
        bytes.put(self.strings.len() as u32);
        bytes.put(longest as u32);
        for string in &self.strings {
            bytes.put_counted(string.as_bytes());
        }
        bytes.put(0u32); // The number of groups.
        bytes
    }

    fn add(&mut self, kind: &'static str, content: Content<'a>) -> Link {
        let link = self.blocks.len() as Link;
        self.blocks.push(Block { kind, content });
        link
    }

    /// Adds a block unless an equal one is there.
    pub(super) fn shared(&mut self, kind: &'static str, fields: Vec<u8>) -> Link {
        for (link, block) in (0..).zip(&self.blocks) {
            if block.kind == kind
                && let Content::Bytes(known) = &block.content
                && *known == fields
            {
                return link;
            }
        }
        self.add(kind, Content::Bytes(fields))
    }

    /// The text's index in the header's table.
    pub(super) fn string(&mut self, text: &str) -> Link {
        let text = &text[..text.floor_char_boundary(MAX_NAME_BYTES)];
        if let Some(index) = self.strings.iter().position(|known| known == text) {
            return index as Link;
        }
        let index = self.strings.len();
        self.strings.push(text.into());
        index as Link
    }

    fn object_fields(
        &mut self,
        name: &str,
        flags: u16,
        translation: Vec3,
        properties: &[Link],
    ) -> Vec<u8> {
        let mut fields = name_fields(self.string(name));
        fields.put(flags);
        fields.put(translation);
        fields.put(Mat3::IDENTITY);
        fields.put(1f32); // Scale.
        fields.put_counted(properties);
        fields.put(NONE); // Collision object.
        fields
    }

    fn node_fields(&mut self, name: &str, translation: Vec3, children: &[Link]) -> Vec<u8> {
        let mut fields = self.object_fields(name, NODE_FLAGS, translation, &[]);
        fields.put_counted(children);
        fields.put(0u32); // The number of effects.
        fields
    }
}

/// The fields that most blocks begin with.
pub(super) fn name_fields(name: Link) -> Vec<u8> {
    let mut fields = Vec::new();
    fields.put(name);
    fields.put(0u32); // The number of extra data blocks.
    fields.put(NONE); // Controller.
    fields
}

impl Content<'_> {
    fn size(&self) -> usize {
        match self {
            Self::Bytes(fields) => fields.len(),
            Self::ShapeData { shape, .. } => shape_data::written_size(shape),
        }
    }
}
