//! A zone's terrain: chunks, each with a grid of heights, its colours and its plants.

use glam::Vec2;

use super::stream::{Result, Stream};
use super::{ReadError, Source};

const MAX_CHUNKS: u32 = 1024;
const MAX_SIDE: u32 = 4096;
const MAX_BLOCK_BYTES: u32 = 64 << 20;
const PLANT_BYTES: u64 = 36;
/// A chunk's mesh has a list of indices for each.
const MESH_LEVELS: u64 = 16;

#[derive(Clone, Debug, PartialEq)]
pub struct Terrain {
    pub version: u32,
    pub chunks: Vec<Chunk>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Chunk {
    pub id: u32,
    pub grid: Grid,
    /// Of the heights that are finite.
    pub lowest: f32,
    pub highest: f32,
    pub heights_fingerprint: u64,
    /// Of its textures, colours, plants and all else.
    pub surface_fingerprint: u64,
}

/// Where a chunk's heights lie. A `Vec2` is X and Z.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Grid {
    pub start: Vec2,
    pub step: f32,
    /// One follows the other along X.
    pub row_count: u32,
    /// A row runs along Z.
    pub row_length: u32,
}

impl Grid {
    pub fn end(&self) -> Vec2 {
        let steps = [self.row_count, self.row_length].map(|count| count.saturating_sub(1) as f32);
        self.start + self.step * Vec2::from(steps)
    }
}

/// Is given a chunk's grid, a row's number, and the row's heights.
pub type RowVisitor<'a> = dyn FnMut(&Grid, u32, &[f32]) + 'a;

pub fn read(
    file: &mut dyn Source,
    visit: &mut RowVisitor,
) -> std::result::Result<Terrain, ReadError> {
    let mut stream = Stream::new(file)?;
    let version = stream.get::<u16>()?.into();
    if stream.get::<u8>()? != 0 {
        return Err(ReadError::at(2, "it says that it holds no terrain"));
    }
    let count_offset = stream.position();
    let chunk_count = stream.count("chunks", MAX_CHUNKS)?;
    if chunk_count == 0 {
        return Err(ReadError::at(count_offset, "it has no chunk"));
    }
    let _chunks_along_x_and_z: [u32; 2] = stream.get()?;
    let mut chunks = Vec::new();
    for _ in 0..chunk_count {
        chunks.push(read_chunk(&mut stream, version, visit)?);
    }
    stream.expect_end()?;
    Ok(Terrain { version, chunks })
}

fn read_chunk(stream: &mut Stream, version: u32, visit: &mut RowVisitor) -> Result<Chunk> {
    let id = stream.get()?;
    let row_length = read_side(stream)?;
    let row_count = read_side(stream)?;
    let start = stream.get()?;
    stream.take_fingerprint();
    if version < 32 {
        let _shader: u32 = stream.get()?;
    }
    let _textures: [u32; 4] = stream.get()?;
    let textures = stream.take_fingerprint();
    let grid = Grid {
        start,
        step: stream.get()?,
        row_count,
        row_length,
    };

    let mut lowest = f32::INFINITY;
    let mut highest = f32::NEG_INFINITY;
    let mut row = vec![0.0_f32; row_length as usize];
    for number in 0..row_count {
        stream.fill(bytemuck::cast_slice_mut(&mut row))?;
        for &height in row.iter().filter(|height| height.is_finite()) {
            lowest = lowest.min(height);
            highest = highest.max(height);
        }
        visit(&grid, number, &row);
    }
    let heights_fingerprint = stream.take_fingerprint();

    skip_surface(stream, version, row_length.into())?;
    Ok(Chunk {
        id,
        grid,
        lowest,
        highest,
        heights_fingerprint,
        surface_fingerprint: textures.wrapping_add(stream.take_fingerprint()),
    })
}

fn skip_surface(stream: &mut Stream, version: u32, row_length: u64) -> Result<()> {
    let mut color_side = row_length;
    if version >= 32 {
        color_side = read_side(stream)?.into();
    }
    stream.skip_words(color_side * color_side)?;
    if version >= 32 {
        skip_picture(stream)?;
    }
    let blend_side = u64::from(read_side(stream)?);
    stream.skip_words(blend_side * blend_side)?;
    if version >= 32 {
        let _blend_channels: u8 = stream.get()?;
        skip_picture(stream)?;
    }
    stream.skip_counted(PLANT_BYTES)?;
    let scene_id_count = if version >= 31 {
        color_side * color_side
    } else {
        1
    };
    stream.skip(scene_id_count)?;
    if version >= 32 {
        skip_mesh(stream)?;
    }
    Ok(())
}

fn skip_mesh(stream: &mut Stream) -> Result<()> {
    let vertex_count = u64::from(stream.get::<u32>()?);
    if vertex_count == 0 {
        return Ok(());
    }
    stream.skip(2 * (vertex_count + MESH_LEVELS))?;
    for _ in 0..MESH_LEVELS {
        let index_count = u64::from(stream.get::<u16>()?);
        stream.skip(2 * index_count)?;
    }
    Ok(())
}

fn read_side(stream: &mut Stream) -> Result<u32> {
    stream.count("points along a side", MAX_SIDE)
}

fn skip_picture(stream: &mut Stream) -> Result<()> {
    let byte_count = stream.count("bytes of a picture", MAX_BLOCK_BYTES)?;
    stream.skip(byte_count.into())
}
