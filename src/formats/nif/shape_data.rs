//! The blocks that hold a shape's vertices and triangles.

use std::ops::Range;

use bytemuck::Pod;
use glam::{Vec2, Vec3};

use super::{Link, NONE};
use crate::formats::bytes::{Put, Reader};
use crate::formats::rope::Rope;
use crate::formats::{Malformed, malformed};
use crate::geometry::Shape;

pub const TRIANGLES: &str = "NiTriShapeData";
pub const STRIPS: &str = "NiTriStripsData";

// The data flags.
const UV_SET_COUNT_MASK: u16 = 0x003F;
const HAS_TANGENTS: u16 = 0x1000;
/// The consistency flag that says that the data never changes.
const STATIC: u16 = 0x4000;
/// All that [`write()`] gives beside the arrays.
const FIXED_BYTES: usize = 44;
/// Shorter runs cost more as deflate pieces of their own than sharing them saves.
const MIN_SHARED_BYTES: usize = 8192;

/// Where a shape lies in a file.
pub struct ShapePlace {
    pub block: Range<usize>,
    pub colors: Range<usize>,
}

impl ShapePlace {
    pub fn before_colors(&self) -> Range<usize> {
        self.block.start..self.colors.start
    }

    pub fn after_colors(&self) -> Range<usize> {
        self.colors.end..self.block.end
    }

    /// The long runs that do not depend on the colours.
    pub fn shareable_runs(&self) -> impl Iterator<Item = Range<usize>> {
        let runs = [self.before_colors(), self.after_colors()];
        runs.into_iter().filter(|run| run.len() >= MIN_SHARED_BYTES)
    }
}

/// Appends a block of [`TRIANGLES`].
pub fn write<'a>(bytes: &mut Rope<'a>, shape: &'a Shape, colors: &'a [[f32; 4]]) -> ShapePlace {
    let centre = shape.bounds().centre();
    let distances = shape
        .positions
        .iter()
        .map(|position| position.distance_squared(centre));
    let radius = distances.fold(0.0, f32::max).sqrt();

    let start = bytes.size();
    bytes.put(0i32); // Group.
    bytes.put(shape.positions.len() as u16);
    bytes.put([0u8; 2]); // Keep and compress flags.
    bytes.put(1u8); // It has positions.
    bytes.borrow(&shape.positions);
    bytes.put(u16::from(!shape.uvs.is_empty())); // The number of UV sets.
    bytes.put(1u8); // It has normals.
    bytes.borrow(&shape.normals);
    bytes.put(centre);
    bytes.put(radius);
    bytes.put(1u8); // It has colours.

    let colors_start = bytes.size();
    bytes.borrow(colors);
    let colors_end = bytes.size();

    bytes.borrow(&shape.uvs);
    bytes.put(STATIC);
    bytes.put(NONE); // Additional data.
    bytes.put(shape.triangles.len() as u16);
    bytes.put(shape.triangles.len() as u32 * 3);
    bytes.put(1u8); // It has triangles.
    bytes.borrow(&shape.triangles);
    bytes.put(0u16); // The number of match groups.

    ShapePlace {
        block: start..bytes.size(),
        colors: colors_start..colors_end,
    }
}

/// How many bytes [`write()`] appends.
pub fn written_size(shape: &Shape) -> usize {
    let position_normal_and_color = 2 * size_of::<Vec3>() + size_of::<[f32; 4]>();
    FIXED_BYTES
        + position_normal_and_color * shape.positions.len()
        + size_of_val(shape.uvs.as_slice())
        + size_of_val(shape.triangles.as_slice())
}

/// Reads a block of [`TRIANGLES`] or [`STRIPS`], keeping the UVs of `uv_set`.
pub fn read(kind: &str, mut fields: Reader, uv_set: Option<usize>) -> Result<Shape, Malformed> {
    let _group: i32 = fields.get()?;
    let vertices = usize::from(fields.get::<u16>()?);
    let _keep_and_compress_flags: u16 = fields.get()?;
    let mut shape = read_vertices(&mut fields, vertices, uv_set)?;
    // The consistency flags, and a link to additional data.
    fields.skip::<u8>(size_of::<u16>() + size_of::<Link>())?;
    let triangle_count = usize::from(fields.get::<u16>()?);
    let triangles = if kind == STRIPS {
        read_strips(&mut fields)?
    } else {
        let _corner_count: u32 = fields.get()?;
        optional_array(&mut fields, triangle_count)?
    };
    if shape.positions.is_empty() {
        return Ok(shape);
    }
    let mut corners = triangles.as_flattened().iter();
    if triangles.len() > Shape::LIMIT || corners.any(|&corner| usize::from(corner) >= vertices) {
        malformed!(
            "a shape has too many triangles, or one that uses a vertex beyond its {vertices}"
        );
    }
    shape.triangles = triangles;
    Ok(shape)
}

fn read_vertices(
    fields: &mut Reader,
    count: usize,
    uv_set: Option<usize>,
) -> Result<Shape, Malformed> {
    let positions = optional_array(fields, count)?;
    let data_flags: u16 = fields.get()?;
    let normals = optional_array(fields, count)?;
    if data_flags & HAS_TANGENTS != 0 {
        fields.skip::<[Vec3; 2]>(normals.len())?;
    }
    let _bounding_sphere: [f32; 4] = fields.get()?;
    let colors = optional_array(fields, count)?;
    let mut shape = Shape {
        positions,
        normals,
        colors,
        ..Shape::default()
    };
    for set in 0..usize::from(data_flags & UV_SET_COUNT_MASK) {
        let uvs: Vec<Vec2> = fields.array(count)?;
        if Some(set) == uv_set && uvs.iter().all(|uv| uv.is_finite()) {
            shape.uvs = uvs;
        }
    }
    Ok(shape)
}

fn read_strips(fields: &mut Reader) -> Result<Vec<[u16; 3]>, Malformed> {
    let strip_count: u16 = fields.get()?;
    let lengths: Vec<u16> = fields.array(strip_count.into())?;
    let has_corners = fields.flag()?;
    if !has_corners {
        return Ok(Vec::new());
    }
    let mut triangles = Vec::new();
    for length in lengths {
        let strip: Vec<u16> = fields.array(length.into())?;
        for (index, &[a, b, c]) in strip.array_windows().enumerate() {
            // A strip repeats a corner to jump elsewhere, and every other triangle is turned over.
            if a == b || b == c || a == c {
                continue;
            }
            let is_turned = index % 2 == 1;
            triangles.push(if is_turned { [a, c, b] } else { [a, b, c] });
        }
    }
    Ok(triangles)
}

/// A flag, and then the array if the flag is set.
fn optional_array<T: Pod>(fields: &mut Reader, count: usize) -> Result<Vec<T>, Malformed> {
    if fields.flag()? {
        fields.array(count)
    } else {
        Ok(Vec::new())
    }
}
