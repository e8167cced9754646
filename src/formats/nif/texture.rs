//! A texturing property's base map, and pixels stored inside a NIF.

use bytemuck::{Pod, Zeroable};
use image::{Rgba, RgbaImage};

use super::container::Container;
use super::{Link, NONE};
use crate::formats::bytes::{Put, Reader};
use crate::formats::dds::{self, PixelFormat};
use crate::formats::{Malformed, malformed};

// The two types of block that hold pixels.
const PIXEL_DATA: &str = "NiPixelData";
pub const RENDERER_DATA: &str = "NiPersistentSrcTextureRendererData";

// The flags of a map.
pub const REPEATS_IN_U: u16 = 0x2000;
pub const REPEATS_IN_V: u16 = 0x1000;
const UV_SET_MASK: u16 = 0x00FF;

const FORMAT_RGB: u32 = 0;
const FORMAT_RGBA: u32 = 1;
const FORMAT_DXT1: u32 = 4;
const FORMAT_DXT3: u32 = 5;
const FORMAT_DXT5: u32 = 6;

/// Bits per pixel, a renderer hint, extra data, flags and tiling.
const FORMAT_DETAILS_BYTES: usize = 14;
/// After a channel's type come its convention, its bits and whether it is signed.
const CHANNEL_DETAILS_BYTES: usize = 6;
const FIRST_VERSION_WITH_SRGB_FLAG: u32 = 0x1403_0004;
/// The types of the channels that we write: blue, green, red and alpha.
const WRITTEN_CHANNELS: [u32; 4] = [2, 1, 0, 3];
const DIRECTX_9: u32 = 3;

#[derive(Clone, Copy)]
pub struct BaseMap {
    pub source: Link,
    pub uv_set: usize,
    /// Whether U and V repeat.
    pub wraps: [bool; 2],
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Mipmap {
    width: u32,
    height: u32,
    offset: u32,
}

/// `fields` stands after the property's name.
pub fn read_base_map(mut fields: Reader) -> Result<Option<BaseMap>, Malformed> {
    let _apply_flags: u16 = fields.get()?;
    let slots = fields.count()?;
    if slots == 0 || !fields.flag()? {
        return Ok(None);
    }
    let source = fields.get()?;
    let flags: u16 = fields.get()?;
    Ok(Some(BaseMap {
        source,
        uv_set: usize::from(flags & UV_SET_MASK),
        wraps: [flags & REPEATS_IN_U != 0, flags & REPEATS_IN_V != 0],
    }))
}

/// The largest mipmap in a block of pixels.
pub fn read_pixels(file: &Container, link: Link) -> Result<RgbaImage, Malformed> {
    let Some((kind @ (PIXEL_DATA | RENDERER_DATA), mut fields)) = file.block(link) else {
        malformed!("a texture links to no pixel data")
    };
    let format: u32 = fields.get()?;
    let has_srgb_flag = file.version >= FIRST_VERSION_WITH_SRGB_FLAG;
    fields.skip::<u8>(FORMAT_DETAILS_BYTES + usize::from(has_srgb_flag))?;
    let masks = read_channel_masks(&mut fields)?;
    let [_palette, mipmap_count, _bytes_per_pixel] = fields.get::<[u32; 3]>()?;
    let mipmaps: Vec<Mipmap> = fields.array(mipmap_count as usize)?;
    let Some(largest) = mipmaps.first() else {
        malformed!("a texture has no pixels")
    };
    let size = fields.count()?;
    // Both give the number of faces. Renderer data also gives a padded size and a platform.
    let words_before_pixels = if kind == PIXEL_DATA { 1 } else { 3 };
    fields.skip::<u32>(words_before_pixels)?;
    let format = pixel_format(format, masks)?;
    let pixels = Reader::at(fields.bytes(size)?, largest.offset as usize).rest();
    dds::decode(format, largest.width, largest.height, pixels)
}

/// The masks of red, green, blue and alpha, where each channel takes a byte.
fn read_channel_masks(fields: &mut Reader) -> Result<[u32; 4], Malformed> {
    let mut masks = [0; 4];
    for position in 0..4 {
        let channel = fields.count()?;
        fields.skip::<u8>(CHANNEL_DETAILS_BYTES)?;
        if let Some(mask) = masks.get_mut(channel) {
            *mask = 0xFF << (8 * position);
        }
    }
    Ok(masks)
}

fn pixel_format(format: u32, masks: [u32; 4]) -> Result<PixelFormat, Malformed> {
    let [red, green, blue, _] = masks;
    Ok(match format {
        FORMAT_RGB => PixelFormat::Masked {
            bytes: 3,
            masks: [red, green, blue, 0],
        },
        FORMAT_RGBA => PixelFormat::Masked { bytes: 4, masks },
        FORMAT_DXT1 => PixelFormat::Dxt1,
        FORMAT_DXT3 => PixelFormat::Dxt3,
        FORMAT_DXT5 => PixelFormat::Dxt5,
        other => malformed!("a texture has pixel format {other}, which is not read"),
    })
}

/// The fields of a block of renderer data.
pub fn write_pixels(mipmaps: &[RgbaImage]) -> Vec<u8> {
    let mut fields = Vec::new();
    fields.put(FORMAT_RGBA);
    fields.put(32u8); // Bits per pixel.
    fields.put(u32::MAX); // No renderer hint.
    fields.put(0u32); // Extra data.
    fields.put(1u8); // Flags.
    fields.put(0u32); // No tiling.
    fields.put(0u8); // The sRGB flag.
    for channel in WRITTEN_CHANNELS {
        fields.put(channel);
        fields.put(0u32); // Convention: a normalised integer.
        fields.put(8u8); // Bits.
        fields.put(0u8); // Unsigned.
    }
    fields.put(NONE); // Palette.
    fields.put(mipmaps.len() as u32);
    fields.put(4u32); // Bytes per pixel.
    let mut size = 0;
    for level in mipmaps {
        fields.put(Mipmap {
            width: level.width(),
            height: level.height(),
            offset: size,
        });
        size += level.as_raw().len() as u32;
    }
    fields.put(size);
    fields.put(size); // With padding, of which there is none.
    fields.put(1u32); // Faces.
    fields.put(DIRECTX_9);
    for &Rgba([red, green, blue, alpha]) in mipmaps.iter().flat_map(RgbaImage::pixels) {
        fields.put([blue, green, red, alpha]);
    }
    fields
}
