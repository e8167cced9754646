//! `.g` files: one surface of a brick design, as LEGO Digital Designer stores it.

use glam::{Vec2, Vec3};

use super::bytes::{Put, Reader};
use super::{Malformed, malformed};

const MAGIC: &[u8; 4] = b"10GB";
const HAS_UVS: u32 = 0x01;
const HAS_NORMALS: u32 = 0x02;
const HAS_BONE_WEIGHTS: u32 = 0x04;
const HAS_ROUNDED_EDGES: u32 = 0x10;
const HAS_AVERAGED_NORMALS: u32 = 0x20;
/// Real vertices have up to five.
const MAX_WEIGHTS: usize = 16;
/// The largest real design, a baseplate, is under 40 units across.
const MAX_COORDINATE: f32 = 1000.0;

/// The bones that move one vertex, each with its share.
pub type BoneWeights = Vec<(u32, f32)>;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Surface {
    pub positions: Vec<Vec3>,
    /// Empty when the file has none. Not always of unit length.
    pub normals: Vec<Vec3>,
    pub triangles: Vec<[u32; 3]>,
    /// One entry for each vertex of a flex design, else empty.
    pub weights: Vec<BoneWeights>,
}

struct Header {
    vertices: usize,
    indices: usize,
    options: u32,
}

impl Header {
    fn has(&self, option: u32) -> bool {
        self.options & option != 0
    }
}

pub fn read(bytes: &[u8]) -> Result<Surface, Malformed> {
    let mut reader = Reader::new(bytes);
    if reader.bytes(MAGIC.len())? != MAGIC {
        malformed!("it does not start with 10GB");
    }
    let header = Header {
        vertices: reader.count()?,
        indices: reader.count()?,
        options: reader.get()?,
    };
    if !header.indices.is_multiple_of(3) {
        malformed!("its {} indices do not make whole triangles", header.indices);
    }
    let mut surface = Surface {
        positions: reader.array(header.vertices)?,
        ..Surface::default()
    };
    if header.has(HAS_NORMALS) {
        surface.normals = reader.array(header.vertices)?;
    }
    if header.has(HAS_UVS) {
        reader.skip::<Vec2>(header.vertices)?;
    }
    surface.triangles = reader.array(header.indices / 3)?;
    check(&surface)?;
    if header.has(HAS_BONE_WEIGHTS) {
        skip_edge_data(&mut reader, &header)?;
        surface.weights = read_weights(&mut reader, header.vertices)?;
    }
    Ok(surface)
}

fn check(surface: &Surface) -> Result<(), Malformed> {
    let vertices = surface.positions.len();
    for &index in surface.triangles.as_flattened() {
        if index as usize >= vertices {
            malformed!("a triangle uses vertex {index} of {vertices}");
        }
    }
    for position in &surface.positions {
        if !position.abs().cmple(Vec3::splat(MAX_COORDINATE)).all() {
            malformed!("a vertex is not finite or more than {MAX_COORDINATE} units out");
        }
    }
    Ok(())
}

/// What LEGO Digital Designer outlines edges with. Each kind is a table, and then a number for
/// each of the triangles' indices.
fn skip_edge_data(reader: &mut Reader, header: &Header) -> Result<(), Malformed> {
    if header.has(HAS_ROUNDED_EDGES) {
        let floats = reader.count()?;
        reader.skip::<u32>(floats.saturating_add(header.indices))?;
    }
    if header.has(HAS_AVERAGED_NORMALS) {
        let floats = reader.count()?.saturating_mul(3);
        reader.skip::<u32>(floats.saturating_add(header.indices))?;
    }
    Ok(())
}

/// A block of records, and then the offset of each vertex's record in it.
fn read_weights(reader: &mut Reader, vertices: usize) -> Result<Vec<BoneWeights>, Malformed> {
    let size = reader.count()?;
    let records = reader.bytes(size)?;
    let offsets: Vec<u32> = reader.array(vertices)?;
    offsets
        .into_iter()
        .map(|offset| read_weight_record(Reader::at(records, offset as usize)))
        .collect()
}

fn read_weight_record(mut record: Reader) -> Result<BoneWeights, Malformed> {
    let count = record.count()?;
    if count > MAX_WEIGHTS {
        malformed!("a vertex has {count} bone weights");
    }
    let mut weights = Vec::with_capacity(count);
    for _ in 0..count {
        let bone = record.get()?;
        let weight = record.get()?;
        weights.push((bone, weight));
    }
    Ok(weights)
}

pub fn write(surface: &Surface) -> Vec<u8> {
    let mut options = 0;
    if !surface.normals.is_empty() {
        options |= HAS_NORMALS;
    }
    if !surface.weights.is_empty() {
        options |= HAS_BONE_WEIGHTS;
    }
    let mut bytes = MAGIC.to_vec();
    bytes.put(surface.positions.len() as u32);
    bytes.put(surface.triangles.len() as u32 * 3);
    bytes.put(options);
    bytes.put_all(&surface.positions);
    bytes.put_all(&surface.normals);
    bytes.put_all(&surface.triangles);
    if !surface.weights.is_empty() {
        write_weights(&mut bytes, &surface.weights);
    }
    bytes
}

fn write_weights(bytes: &mut Vec<u8>, weights_by_vertex: &[BoneWeights]) {
    let mut records = Vec::new();
    let mut offsets = Vec::new();
    for weights in weights_by_vertex {
        offsets.push(records.len() as u32);
        records.put(weights.len() as u32);
        for &(bone, weight) in weights {
            records.put(bone).put(weight);
        }
    }
    bytes.put_counted(&records);
    bytes.put_all(&offsets);
}
