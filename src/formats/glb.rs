//! Binary glTF 2.0, for modders' tools: vertex colours, and one material each for opaque and transparent bricks.

use glam::Vec3;
use serde_json::{Value, json};

use super::bytes::Put;
use super::nif;
use crate::color::to_linear;
use crate::geometry::Finish;

const FLOAT: u32 = 5126;
const UNSIGNED_SHORT: u32 = 5123;
const VERTEX_BUFFER: u32 = 34962;
const INDEX_BUFFER: u32 = 34963;

/// Sparkles are left out, since they are nothing without the client's shader.
pub fn write(scene: &nif::Scene) -> Vec<u8> {
    let (mut buffer, mut primitives) = (Buffer::default(), Vec::new());
    for mesh in scene
        .meshes
        .iter()
        .filter(|mesh| Finish::of_group(&mesh.name) != Finish::Sparkle)
    {
        let (shape, bounds) = (&mesh.shape, mesh.shape.bounds());
        let colors: Vec<[f32; 4]> = shape
            .colors
            .iter()
            .map(|&[r, g, b, a]| [to_linear(r), to_linear(g), to_linear(b), a].map(|c| c.min(1.0)))
            .collect();
        let position = buffer.accessor(&shape.positions, "VEC3", FLOAT, VERTEX_BUFFER);
        let exactly = |corner: Vec3| json!(corner.to_array().map(f64::from));
        buffer.accessors[position]["min"] = exactly(bounds.min);
        buffer.accessors[position]["max"] = exactly(bounds.max);
        primitives.push(json!({
            "attributes": {
                "POSITION": position,
                "NORMAL": buffer.accessor(&shape.normals, "VEC3", FLOAT, VERTEX_BUFFER),
                "COLOR_0": buffer.accessor(&colors, "VEC4", FLOAT, VERTEX_BUFFER),
            },
            "indices": buffer.accessor(shape.triangles.as_flattened(), "SCALAR", UNSIGNED_SHORT, INDEX_BUFFER),
            "material": u8::from(mesh.transparent),
        }));
    }
    let plastic = json!({ "metallicFactor": 0, "roughnessFactor": 0.25 });
    let mut document = json!({ "asset": { "version": "2.0", "generator": "UgcServer" } });
    // The format forbids empty lists, so a scene without triangles is the header alone.
    if !primitives.is_empty() {
        document = json!({
            "asset": document["asset"],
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
        });
    }
    let mut text = document.to_string().into_bytes();
    text.resize(text.len().next_multiple_of(4), b' ');
    let mut file = b"glTF".to_vec();
    file.put([2u32, 0]);
    for (kind, chunk) in [(b"JSON", &text), (b"BIN\0", &buffer.bytes)]
        .into_iter()
        .filter(|(_, chunk)| !chunk.is_empty())
    {
        file.put(chunk.len() as u32).put(*kind).put_all(chunk);
    }
    let length = file.len() as u32;
    file[8..12].copy_from_slice(&length.to_le_bytes());
    file
}

#[derive(Default)]
struct Buffer {
    bytes: Vec<u8>,
    views: Vec<Value>,
    accessors: Vec<Value>,
}

impl Buffer {
    fn accessor<T: bytemuck::Pod>(
        &mut self,
        items: &[T],
        kind: &str,
        component: u32,
        target: u32,
    ) -> usize {
        let index = self.views.len();
        self.views.push(
            json!({ "buffer": 0, "byteOffset": self.bytes.len(), "byteLength": size_of_val(items), "target": target }),
        );
        self.accessors
            .push(json!({ "bufferView": index, "componentType": component, "count": items.len(), "type": kind }));
        self.bytes.put_all(items);
        self.bytes.resize(self.bytes.len().next_multiple_of(4), 0);
        index
    }
}
