//! The container: a header, the JSON chunk, and the binary chunk with the shapes' arrays.
//!
//! The file is measured first and written once, so that it takes its size in memory and no more.

use std::io::{self, Write};

use bytemuck::Pod;
use rustc_hash::FxHashSet;

use super::document::{
    Accessor, Asset, Attributes, Buffer, BufferView, Content, Document, Extras, Image, Material,
    Mesh, Node, Primitive, Scene,
};
use super::linear_color;
use crate::formats::bytes::Put;
use crate::geometry::Shape;
use crate::supervisor::{Cancelled, Pacer, Supervisor};

const MAGIC: &[u8; 4] = b"glTF";
const VERSION: u32 = 2;
/// The magic, the version and the file's length.
const HEADER_BYTES: usize = 12;
/// A chunk's length and type.
const CHUNK_HEADER_BYTES: usize = 8;
/// Of chunks, and of the arrays in the binary one.
const ALIGNMENT: usize = 4;
const TOKENS_BETWEEN_CHECKPOINTS: u32 = 16_384;

// glTF uses OpenGL's numbers.
const FLOAT: u32 = 5126;
const UNSIGNED_SHORT: u32 = 5123;
const VERTEX_BUFFER: u32 = 34962;
const INDEX_BUFFER: u32 = 34963;

/// What the binary chunk will hold, with a view for each array and each image.
#[derive(Default)]
pub struct Arrays<'a> {
    sources: Vec<Source<'a>>,
    views: Vec<BufferView>,
    accessors: Vec<Accessor>,
    images: Vec<Image>,
    size: usize,
}

enum Source<'a> {
    Bytes(&'a [u8]),
    Png(Vec<u8>),
    Triangles(Vec<[u16; 3]>),
    /// They are sRGB, and are written as linear.
    Colors(&'a [[f32; 4]]),
}

impl<'a> Arrays<'a> {
    /// The primitive has the first material.
    pub fn add_shape(&mut self, shape: &'a Shape) -> Primitive {
        let attributes = self.add_vertices(shape);
        let corners = shape.triangles.as_flattened();
        Primitive {
            attributes,
            indices: self.add(corners, "SCALAR", UNSIGNED_SHORT, INDEX_BUFFER),
            material: 0,
        }
    }

    pub fn add_vertices(&mut self, shape: &'a Shape) -> Attributes {
        let positions = self.add(&shape.positions, "VEC3", FLOAT, VERTEX_BUFFER);
        self.accessors[positions].bounds = Some(shape.bounds().into());
        let normals = self.add(&shape.normals, "VEC3", FLOAT, VERTEX_BUFFER);
        let mut colors = None;
        if !shape.colors.is_empty() {
            let size = size_of_val(shape.colors.as_slice());
            let view = self.add_view(Source::Colors(&shape.colors), size, Some(VERTEX_BUFFER));
            colors = Some(self.add_accessor(view, shape.colors.len(), "VEC4", FLOAT));
        }
        Attributes {
            positions,
            normals,
            colors,
            uvs: None,
        }
    }

    /// Returns the index of their accessor.
    pub fn add_triangles(&mut self, triangles: Vec<[u16; 3]>) -> usize {
        let corner_count = triangles.as_flattened().len();
        let size = size_of_val(triangles.as_slice());
        let view = self.add_view(Source::Triangles(triangles), size, Some(INDEX_BUFFER));
        self.add_accessor(view, corner_count, "SCALAR", UNSIGNED_SHORT)
    }

    /// Returns the index of their accessor.
    pub fn add_uvs(&mut self, shape: &'a Shape) -> usize {
        self.add(&shape.uvs, "VEC2", FLOAT, VERTEX_BUFFER)
    }

    /// Returns the index of the image.
    pub fn add_png(&mut self, png: Vec<u8>) -> usize {
        let size = png.len();
        let buffer_view = self.add_view(Source::Png(png), size, None);
        self.images.push(Image {
            buffer_view,
            mime_type: "image/png",
        });
        self.images.len() - 1
    }

    /// Of the binary chunk.
    pub fn size(&self) -> usize {
        self.size
    }

    /// Goes on to another model's arrays. Those so far keep their places, but not their content.
    pub fn without_content<'next>(self) -> Arrays<'next> {
        Arrays {
            sources: Vec::new(),
            views: self.views,
            accessors: self.accessors,
            images: self.images,
            size: self.size,
        }
    }

    /// Appends the content of those that have it, as the binary chunk holds it.
    pub fn write_content(
        &self,
        file: &mut Vec<u8>,
        supervisor: &dyn Supervisor,
    ) -> Result<(), Cancelled> {
        write_arrays(&self.sources, file, supervisor)
    }

    /// One scene of all the nodes. Without any array the file is empty of them too. The file ends
    /// early if the arrays have lost their content.
    pub fn into_file(
        self,
        nodes: Vec<Node>,
        meshes: Vec<Mesh>,
        materials: Vec<Material>,
        extras: Extras,
        supervisor: &dyn Supervisor,
    ) -> Result<Vec<u8>, Cancelled> {
        let has_arrays = !self.views.is_empty();
        let content = Content {
            scene: 0,
            scenes: vec![Scene {
                nodes: roots_among(&nodes),
                extras,
            }],
            nodes,
            meshes,
            materials,
            images: self.images,
            accessors: self.accessors,
            buffer_views: self.views,
            buffers: vec![Buffer {
                byte_length: self.size,
            }],
        };
        let document = Document {
            asset: Asset {
                version: "2.0",
                generator: "UgcServer",
            },
            content: has_arrays.then_some(content),
        };
        let json_size = write_json(&document, io::sink(), supervisor).next_multiple_of(ALIGNMENT);
        let json_end = HEADER_BYTES + CHUNK_HEADER_BYTES + json_size;
        let mut length = json_end;
        if has_arrays {
            length += CHUNK_HEADER_BYTES + self.size;
        }

        let missing_bytes = if self.sources.is_empty() {
            self.size
        } else {
            0
        };
        let mut file = Vec::with_capacity(length - missing_bytes);
        file.put(*MAGIC).put(VERSION).put(length as u32);
        file.put(json_size as u32).put(*b"JSON");
        write_json(&document, &mut file, supervisor);
        file.resize(json_end, b' ');
        if has_arrays {
            file.put(self.size as u32).put(*b"BIN\0");
            write_arrays(&self.sources, &mut file, supervisor)?;
        }
        Ok(file)
    }

    /// Returns the index of the array's accessor.
    fn add<T: Pod>(
        &mut self,
        items: &'a [T],
        element_type: &'static str,
        component_type: u32,
        target: u32,
    ) -> usize {
        let source = Source::Bytes(bytemuck::cast_slice(items));
        let buffer_view = self.add_view(source, size_of_val(items), Some(target));
        self.add_accessor(buffer_view, items.len(), element_type, component_type)
    }

    /// Returns its index.
    fn add_accessor(
        &mut self,
        buffer_view: usize,
        count: usize,
        element_type: &'static str,
        component_type: u32,
    ) -> usize {
        self.accessors.push(Accessor {
            buffer_view,
            component_type,
            count,
            element_type,
            bounds: None,
        });
        self.accessors.len() - 1
    }

    /// Returns the index of the view.
    fn add_view(&mut self, source: Source<'a>, size: usize, target: Option<u32>) -> usize {
        self.sources.push(source);
        self.views.push(BufferView {
            buffer: 0,
            byte_offset: self.size,
            byte_length: size,
            target,
        });
        self.size += size.next_multiple_of(ALIGNMENT);
        self.views.len() - 1
    }
}

fn roots_among(nodes: &[Node]) -> Vec<usize> {
    let children: FxHashSet<&usize> = nodes.iter().flat_map(|node| &node.children).collect();
    (0..nodes.len())
        .filter(|index| !children.contains(index))
        .collect()
}

fn write_arrays(
    sources: &[Source],
    file: &mut Vec<u8>,
    supervisor: &dyn Supervisor,
) -> Result<(), Cancelled> {
    for source in sources {
        supervisor.checkpoint()?;
        match *source {
            Source::Bytes(bytes) => file.extend_from_slice(bytes),
            Source::Png(ref png) => file.extend_from_slice(png),
            Source::Triangles(ref triangles) => {
                file.extend_from_slice(bytemuck::cast_slice(triangles))
            }
            Source::Colors(colors) => {
                for &color in colors {
                    file.put(linear_color(color));
                }
            }
        }
        file.resize(file.len().next_multiple_of(ALIGNMENT), 0);
    }
    Ok(())
}

/// Returns the number of bytes written.
fn write_json(document: &Document, target: impl Write, supervisor: &dyn Supervisor) -> usize {
    let mut writer = CountingWriter {
        target,
        count: 0,
        pacer: Pacer::new(supervisor, TOKENS_BETWEEN_CHECKPOINTS),
    };
    serde_json::to_writer(&mut writer, document).expect("the document has only text for keys");
    writer.count
}

struct CountingWriter<'a, W> {
    target: W,
    count: usize,
    pacer: Pacer<'a>,
}

impl<W: Write> Write for CountingWriter<'_, W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.pacer.step();
        let written = self.target.write(bytes)?;
        self.count += written;
        Ok(written)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.target.flush()
    }
}
