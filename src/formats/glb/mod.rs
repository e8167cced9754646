//! Binary glTF 2.0, for modders' tools: vertex colours, and one material each for opaque and
//! transparent bricks.

use bytemuck::Pod;
use serde_json::{Value, json};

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
const OPAQUE_MATERIAL: u32 = 0;
const TRANSPARENT_MATERIAL: u32 = 1;

/// Sparkles are left out, since they are nothing without the client's shader.
pub fn write(scene: &nif::Scene) -> Vec<u8> {
    let mut buffer = Buffer::default();
    let mut primitives = Vec::new();
    for mesh in &scene.meshes {
        if Finish::of_group(&mesh.name) != Finish::Sparkle {
            primitives.push(primitive(mesh, &mut buffer));
        }
    }
    let mut text = document(&primitives, &buffer).to_string().into_bytes();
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

fn primitive(mesh: &nif::Mesh, buffer: &mut Buffer) -> Value {
    let shape = &mesh.shape;
    let linear_colors: Vec<[f32; 4]> = shape.colors.iter().map(linear_color).collect();
    let positions = buffer.add(&shape.positions, "VEC3", FLOAT, VERTEX_BUFFER);
    let normals = buffer.add(&shape.normals, "VEC3", FLOAT, VERTEX_BUFFER);
    let colors = buffer.add(&linear_colors, "VEC4", FLOAT, VERTEX_BUFFER);
    let corners = shape.triangles.as_flattened();
    let indices = buffer.add(corners, "SCALAR", UNSIGNED_SHORT, INDEX_BUFFER);

    // The bounds must equal the stored numbers exactly, which they do when written as doubles.
    let bounds = shape.bounds();
    buffer.accessors[positions]["min"] = json!(bounds.min.to_array().map(f64::from));
    buffer.accessors[positions]["max"] = json!(bounds.max.to_array().map(f64::from));

    let material = if mesh.transparent {
        TRANSPARENT_MATERIAL
    } else {
        OPAQUE_MATERIAL
    };
    json!({
        "attributes": { "POSITION": positions, "NORMAL": normals, "COLOR_0": colors },
        "indices": indices,
        "material": material,
    })
}

fn linear_color(&[red, green, blue, alpha]: &[f32; 4]) -> [f32; 4] {
    let linear = [to_linear(red), to_linear(green), to_linear(blue), alpha];
    linear.map(|channel| channel.min(1.0))
}

fn document(primitives: &[Value], buffer: &Buffer) -> Value {
    let asset = json!({ "version": "2.0", "generator": "UgcServer" });
    // The format forbids empty lists, so a scene without triangles is the header alone.
    if primitives.is_empty() {
        return json!({ "asset": asset });
    }
    let plastic = json!({ "metallicFactor": 0, "roughnessFactor": 0.25 });
    json!({
        "asset": asset,
        "scene": 0,
        "scenes": [{ "nodes": [0] }],
        "nodes": [{ "name": "Model", "mesh": 0 }],
        "meshes": [{ "primitives": primitives }],
        "materials": [
            { "name": "Opaque", "pbrMetallicRoughness": plastic },
            { "name": "Transparent", "pbrMetallicRoughness": plastic, "alphaMode": "BLEND" },
        ],
        "accessors": buffer.accessors,
        "bufferViews": buffer.views,
        "buffers": [{ "byteLength": buffer.bytes.len() }],
    })
}

/// The binary chunk, with one view and one accessor for each array in it.
#[derive(Default)]
struct Buffer {
    bytes: Vec<u8>,
    views: Vec<Value>,
    accessors: Vec<Value>,
}

impl Buffer {
    /// Returns the index of the array's accessor.
    fn add<T: Pod>(&mut self, items: &[T], kind: &str, component: u32, target: u32) -> usize {
        let index = self.views.len();
        self.views.push(json!({
            "buffer": 0,
            "byteOffset": self.bytes.len(),
            "byteLength": size_of_val(items),
            "target": target,
        }));
        self.accessors.push(json!({
            "bufferView": index,
            "componentType": component,
            "count": items.len(),
            "type": kind,
        }));
        self.bytes.put_all(items);
        let padded = self.bytes.len().next_multiple_of(ALIGNMENT);
        self.bytes.resize(padded, 0);
        index
    }
}
