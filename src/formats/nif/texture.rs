//! A texturing property's base map, and pixels stored inside a NIF.

use image::RgbaImage;

use super::Link;
use super::container::Container;
use crate::formats::bytes::Reader;
use crate::formats::dds::{self, PixelFormat};
use crate::formats::{Malformed, malformed};

const FIRST_VERSION_WITH_SRGB_FLAG: u32 = 0x1403_0004;

#[derive(Clone, Copy)]
pub struct BaseMap {
    pub source: Link,
    pub uv_set: usize,
    /// Whether U and V repeat.
    pub wraps: [bool; 2],
}

/// `fields` stands after the property's name.
pub fn base_map(mut fields: Reader) -> Result<Option<BaseMap>, Malformed> {
    let (_flags, slots) = (fields.get::<u16>()?, fields.count()?);
    if slots == 0 || !fields.flag()? {
        return Ok(None);
    }
    let (source, flags) = (fields.get()?, fields.get::<u16>()?);
    Ok(Some(BaseMap {
        source,
        uv_set: usize::from(flags & 0xFF),
        wraps: [flags & 0x2000 != 0, flags & 0x1000 != 0],
    }))
}

/// The largest mipmap of an `NiPixelData` or `NiPersistentSrcTextureRendererData`.
pub fn embedded(file: &Container, link: Link) -> Result<RgbaImage, Malformed> {
    let Some((kind @ ("NiPixelData" | "NiPersistentSrcTextureRendererData"), mut fields)) =
        file.block(link)
    else {
        malformed!("a texture links to no pixel data")
    };
    let format = fields.get::<u32>()?;
    fields.bytes(14 + usize::from(file.version >= FIRST_VERSION_WITH_SRGB_FLAG))?;
    let mut masks = [0; 4];
    for position in 0..4 {
        let channel = fields.count()?;
        fields.bytes(6)?;
        if let Some(mask) = masks.get_mut(channel) {
            *mask = 0xFF << (8 * position);
        }
    }
    let [_palette, mipmaps, _bytes_per_pixel] = fields.get::<[u32; 3]>()?;
    let Some(&[width, height, offset]) = fields.array::<[u32; 3]>(mipmaps as usize)?.first() else {
        malformed!("a texture has no pixels")
    };
    let total = fields.count()?;
    fields.skip::<u32>(if kind == "NiPixelData" { 1 } else { 3 })?;
    let format = match format {
        0 => PixelFormat::Masked {
            bytes: 3,
            masks: [masks[0], masks[1], masks[2], 0],
        },
        1 => PixelFormat::Masked { bytes: 4, masks },
        4 => PixelFormat::Dxt1,
        5 => PixelFormat::Dxt3,
        6 => PixelFormat::Dxt5,
        other => malformed!("a texture has pixel format {other}, which is not read"),
    };
    dds::decode(
        format,
        width,
        height,
        fields
            .bytes(total)?
            .get(offset as usize..)
            .unwrap_or_default(),
    )
}
