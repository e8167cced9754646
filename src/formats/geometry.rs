//! `.g` files: one surface of a brick design, as LEGO Digital Designer stores it.

use glam::Vec3;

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

pub fn read(bytes: &[u8]) -> Result<Surface, Malformed> {
    let mut reader = Reader::new(bytes);
    if reader.bytes(4)? != MAGIC {
        malformed!("it does not start with 10GB");
    }
    let (vertices, indices, options) = (reader.count()?, reader.count()?, reader.get::<u32>()?);
    let if_present = |option: u32| if options & option == 0 { 0 } else { vertices };
    if indices % 3 != 0 {
        malformed!("its {indices} indices do not make whole triangles");
    }
    let positions: Vec<Vec3> = reader.array(vertices)?;
    let normals = reader.array(if_present(HAS_NORMALS))?;
    reader.skip::<[f32; 2]>(if_present(HAS_UVS))?;
    let triangles: Vec<[u32; 3]> = reader.array(indices / 3)?;
    if let Some(index) = triangles
        .as_flattened()
        .iter()
        .find(|&&index| index as usize >= vertices)
    {
        malformed!("a triangle uses vertex {index} of {vertices}");
    }
    if !positions
        .iter()
        .all(|position| position.abs().cmple(Vec3::splat(MAX_COORDINATE)).all())
    {
        malformed!("a vertex is not finite or more than {MAX_COORDINATE} units out");
    }
    let weights = if options & HAS_BONE_WEIGHTS == 0 {
        Vec::new()
    } else {
        weights(&mut reader, options, vertices, indices)?
    };
    Ok(Surface {
        positions,
        normals,
        triangles,
        weights,
    })
}

fn weights(
    reader: &mut Reader,
    options: u32,
    vertices: usize,
    indices: usize,
) -> Result<Vec<BoneWeights>, Malformed> {
    for (option, floats_each) in [(HAS_ROUNDED_EDGES, 1), (HAS_AVERAGED_NORMALS, 3)] {
        if options & option != 0 {
            let count = reader.count()?;
            reader.skip::<f32>(count.saturating_mul(floats_each).saturating_add(indices))?;
        }
    }
    let size = reader.count()?;
    let records = reader.bytes(size)?;
    let read_record = |offset: u32| {
        let mut record = Reader::at(records, offset as usize);
        let count = record.count()?;
        if count > MAX_WEIGHTS {
            malformed!("a vertex has {count} bone weights");
        }
        (0..count)
            .map(|_| Ok((record.get()?, record.get()?)))
            .collect()
    };
    reader
        .array(vertices)?
        .into_iter()
        .map(read_record)
        .collect()
}

pub fn write(surface: &Surface) -> Vec<u8> {
    let option = |present: bool, option: u32| if present { option } else { 0 };
    let options = option(!surface.normals.is_empty(), HAS_NORMALS)
        | option(!surface.weights.is_empty(), HAS_BONE_WEIGHTS);
    let mut bytes = MAGIC.to_vec();
    bytes.put([
        surface.positions.len() as u32,
        surface.triangles.len() as u32 * 3,
        options,
    ]);
    bytes
        .put_all(&surface.positions)
        .put_all(&surface.normals)
        .put_all(&surface.triangles);
    if !surface.weights.is_empty() {
        let (mut records, mut offsets) = (Vec::new(), Vec::new());
        for weights in &surface.weights {
            offsets.push(records.len() as u32);
            records.put(weights.len() as u32);
            for &(bone, weight) in weights {
                records.put(bone).put(weight);
            }
        }
        bytes.put_counted(&records).put_all(&offsets);
    }
    bytes
}
