//! Binary glTF 2.0, for modders' tools: vertex colours, and one material each for opaque and
//! transparent bricks.

mod document;

use bytemuck::Pod;

use self::document::{
    Accessor, Asset, Attributes, Bounds, Buffer, BufferView, Content, Document, Material, Mesh,
    Node, Primitive, Scene, Surface,
};
use super::bytes::Put;
use super::nif;
use crate::color::to_linear;
use crate::geometry::Finish;

const MAGIC: &[u8; 4] = b"glTF";
const VERSION: u32 = 2;
/// The magic, the version and the file's length.
const HEADER_BYTES: usize = 12;
/// A chunk's length and type.
const CHUNK_HEADER_BYTES: usize = 8;
/// Of chunks, and of the arrays in the binary one.
const ALIGNMENT: usize = 4;

// glTF uses OpenGL's numbers.
const FLOAT: u32 = 5126;
const UNSIGNED_SHORT: u32 = 5123;
const VERTEX_BUFFER: u32 = 34962;
const INDEX_BUFFER: u32 = 34963;

// Positions in the document's list of materials.
const OPAQUE_MATERIAL: usize = 0;
const TRANSPARENT_MATERIAL: usize = 1;

const PLASTIC: Surface = Surface {
    metallic_factor: 0,
    roughness_factor: 0.25,
};

/// Sparkles are left out, since they are nothing without the client's shader.
pub fn write(scene: &nif::Scene) -> Vec<u8> {
    let mut buffer = BinaryChunk::default();
    let mut primitives = Vec::new();
    for mesh in &scene.meshes {
        if Finish::of_group(&mesh.name) != Finish::Sparkle {
            primitives.push(primitive(mesh, &mut buffer));
        }
    }
    let document = Document {
        asset: Asset {
            version: "2.0",
            generator: "UgcServer",
        },
        content: content(primitives, &buffer),
    };
    // A `Value` has its keys sorted, so the bytes do not depend on the order of any struct's
    // fields.
    let json = serde_json::to_value(document).expect("the document has only text for keys");
    let mut text = json.to_string().into_bytes();
    text.resize(text.len().next_multiple_of(ALIGNMENT), b' ');

    let mut chunks = vec![(b"JSON", text)];
    if !buffer.bytes.is_empty() {
        chunks.push((b"BIN\0", buffer.bytes));
    }
    let chunk_sizes = chunks
        .iter()
        .map(|(_, data)| CHUNK_HEADER_BYTES + data.len());
    let length = HEADER_BYTES + chunk_sizes.sum::<usize>();
    let mut file = MAGIC.to_vec();
    file.put(VERSION);
    file.put(length as u32);
    for (kind, data) in chunks {
        file.put(data.len() as u32);
        file.put(*kind);
        file.put_all(&data);
    }
    file
}

fn primitive(mesh: &nif::Mesh, buffer: &mut BinaryChunk) -> Primitive {
    let shape = &mesh.shape;
    let linear_colors: Vec<[f32; 4]> = shape.colors.iter().map(linear_color).collect();
    let positions = buffer.add(&shape.positions, "VEC3", FLOAT, VERTEX_BUFFER);
    let normals = buffer.add(&shape.normals, "VEC3", FLOAT, VERTEX_BUFFER);
    let colors = buffer.add(&linear_colors, "VEC4", FLOAT, VERTEX_BUFFER);
    let corners = shape.triangles.as_flattened();
    let indices = buffer.add(corners, "SCALAR", UNSIGNED_SHORT, INDEX_BUFFER);

    let bounds = shape.bounds();
    buffer.accessors[positions].bounds = Some(Bounds {
        min: bounds.min.to_array().map(f64::from),
        max: bounds.max.to_array().map(f64::from),
    });

    let material = if mesh.transparent {
        TRANSPARENT_MATERIAL
    } else {
        OPAQUE_MATERIAL
    };
    Primitive {
        attributes: Attributes {
            positions,
            normals,
            colors,
        },
        indices,
        material,
    }
}

fn linear_color(&[red, green, blue, alpha]: &[f32; 4]) -> [f32; 4] {
    let linear = [to_linear(red), to_linear(green), to_linear(blue), alpha];
    linear.map(|channel| channel.min(1.0))
}

/// One scene of one node with one mesh. `None` without any primitive.
fn content(primitives: Vec<Primitive>, buffer: &BinaryChunk) -> Option<Content> {
    if primitives.is_empty() {
        return None;
    }
    let opaque = Material {
        name: "Opaque",
        pbr_metallic_roughness: PLASTIC,
        alpha_mode: None,
    };
    let transparent = Material {
        name: "Transparent",
        pbr_metallic_roughness: PLASTIC,
        alpha_mode: Some("BLEND"),
    };
    Some(Content {
        scene: 0,
        scenes: vec![Scene { nodes: vec![0] }],
        nodes: vec![Node {
            name: "Model",
            mesh: 0,
        }],
        meshes: vec![Mesh { primitives }],
        materials: vec![opaque, transparent],
        accessors: buffer.accessors.clone(),
        buffer_views: buffer.views.clone(),
        buffers: vec![Buffer {
            byte_length: buffer.bytes.len(),
        }],
    })
}

/// The arrays, with one view and one accessor for each.
#[derive(Default)]
struct BinaryChunk {
    bytes: Vec<u8>,
    views: Vec<BufferView>,
    accessors: Vec<Accessor>,
}

impl BinaryChunk {
    /// Returns the index of the array's accessor.
    fn add<T: Pod>(
        &mut self,
        items: &[T],
        element_type: &'static str,
        component_type: u32,
        target: u32,
    ) -> usize {
        let index = self.views.len();
        self.views.push(BufferView {
            buffer: 0,
            byte_offset: self.bytes.len(),
            byte_length: size_of_val(items),
            target,
        });
        self.accessors.push(Accessor {
            buffer_view: index,
            component_type,
            count: items.len(),
            element_type,
            bounds: None,
        });
        self.bytes.put_all(items);
        let padded = self.bytes.len().next_multiple_of(ALIGNMENT);
        self.bytes.resize(padded, 0);
        index
    }
}
