//! DDS: icons are written as DXT5, and the client's textures are read.

use image::RgbaImage;
use texpresso::{Algorithm, Format, Params};

use super::bytes::{Put, Reader};
use super::{Malformed, malformed};

const MAGIC: &[u8; 4] = b"DDS ";
const HAS_FOUR_CC: u32 = 0x4;
const HAS_ALPHA: u32 = 0x1;
pub const MAX_SIDE: u32 = 4096;

/// DXT5 without mipmaps, under the header of the client's own icons.
pub fn write(picture: &RgbaImage) -> Vec<u8> {
    let (width, height) = picture.dimensions();
    let data_bytes = Format::Bc3.compressed_size(width as usize, height as usize);
    let mut bytes = MAGIC.to_vec();
    bytes
        .put([124, 0x0008_1007, height, width, data_bytes as u32])
        .put([0u32; 13]);
    bytes
        .put([32, HAS_FOUR_CC])
        .put(*b"DXT5")
        .put([0u32; 5])
        .put([0x1000u32, 0, 0, 0, 0]);
    for top in (0..height).step_by(4) {
        for left in (0..width).step_by(4) {
            let pixel = |index: usize| {
                picture
                    .get_pixel(
                        (left + index as u32 % 4).min(width - 1),
                        (top + index as u32 / 4).min(height - 1),
                    )
                    .0
            };
            bytes.put(encode_block(std::array::from_fn(pixel)));
        }
    }
    bytes
}

fn encode_block(mut pixels: [[u8; 4]; 16]) -> [u8; 16] {
    // Invisible pixels repeat a visible one: they then cost the fit nothing, and filtering drags no black in.
    let [red, green, blue, _] = pixels
        .into_iter()
        .max_by_key(|pixel| pixel[3])
        .unwrap_or_default();
    pixels
        .iter_mut()
        .filter(|pixel| pixel[3] == 0)
        .for_each(|pixel| *pixel = [red, green, blue, 0]);
    let spread = |channel: usize| {
        let values = || pixels.iter().map(|pixel| pixel[channel]);
        values().max().unwrap_or(0) - values().min().unwrap_or(0)
    };
    // The slow search only shows on blocks with much contrast.
    let algorithm = if (0..3).any(|channel| spread(channel) > 96) {
        Algorithm::ClusterFit
    } else {
        Algorithm::RangeFit
    };
    let mut block = [0; 16];
    Format::Bc3.compress_block_masked(
        pixels,
        0xFFFF,
        Params {
            algorithm,
            ..Params::default()
        },
        &mut block,
    );
    block
}

/// How pixels are stored, in a DDS file or inside a NIF.
#[derive(Clone, Copy, Debug)]
pub enum PixelFormat {
    Dxt1,
    Dxt3,
    Dxt5,
    /// 3 or 4 bytes a pixel, with the masks of red, green, blue and alpha; an alpha mask of 0 means opaque.
    Masked {
        bytes: usize,
        masks: [u32; 4],
    },
}

/// The largest mipmap.
pub fn read(bytes: &[u8]) -> Result<RgbaImage, Malformed> {
    let mut reader = Reader::new(bytes);
    if reader.bytes(4)? != MAGIC {
        malformed!("it does not start with DDS");
    }
    let header: Vec<u32> = reader.array(31)?;
    let (height, width, flags, bits) = (header[2], header[3], header[19], header[21]);
    let format = match (flags & HAS_FOUR_CC != 0, &header[20].to_le_bytes(), bits) {
        (true, b"DXT1", _) => PixelFormat::Dxt1,
        (true, b"DXT2" | b"DXT3", _) => PixelFormat::Dxt3,
        (true, b"DXT4" | b"DXT5", _) => PixelFormat::Dxt5,
        (false, _, 24 | 32) => {
            let alpha = if flags & HAS_ALPHA == 0 {
                0
            } else {
                header[25]
            };
            PixelFormat::Masked {
                bytes: bits as usize / 8,
                masks: [header[22], header[23], header[24], alpha],
            }
        }
        _ => malformed!("its pixel format is not DXT1, DXT3, DXT5 or 24- or 32-bit colour"),
    };
    decode(format, width, height, &bytes[reader.position()..])
}

pub(super) fn decode(
    format: PixelFormat,
    width: u32,
    height: u32,
    data: &[u8],
) -> Result<RgbaImage, Malformed> {
    if !(1..=MAX_SIDE).contains(&width) || !(1..=MAX_SIDE).contains(&height) {
        malformed!(
            "the texture is {width} by {height} pixels; sides from 1 to {MAX_SIDE} are read"
        );
    }
    let mut reader = Reader::new(data);
    let codec = match format {
        PixelFormat::Dxt1 => Format::Bc1,
        PixelFormat::Dxt3 => Format::Bc2,
        PixelFormat::Dxt5 => Format::Bc3,
        PixelFormat::Masked { bytes, masks } => {
            let pixels = reader.bytes(width as usize * height as usize * bytes)?;
            return Ok(RgbaImage::from_fn(width, height, |x, y| {
                let stored = &pixels[(y * width + x) as usize * bytes..][..bytes];
                let value = stored
                    .iter()
                    .rev()
                    .fold(0, |value, &byte| value << 8 | u32::from(byte));
                masks
                    .map(|mask| {
                        if mask == 0 {
                            255
                        } else {
                            (u64::from(value & mask) * 255 / u64::from(mask)) as u8
                        }
                    })
                    .into()
            }));
        }
    };
    let blocks = reader.bytes(codec.compressed_size(width as usize, height as usize))?;
    let mut picture = RgbaImage::new(width, height);
    for (index, block) in blocks.chunks_exact(codec.block_size()).enumerate() {
        let (left, top) = (
            index as u32 % width.div_ceil(4) * 4,
            index as u32 / width.div_ceil(4) * 4,
        );
        for (at, rgba) in (0..).zip(codec.decompress_block(block)) {
            if let Some(pixel) = picture.get_pixel_mut_checked(left + at % 4, top + at / 4) {
                pixel.0 = rgba;
            }
        }
    }
    Ok(picture)
}
