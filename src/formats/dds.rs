//! DDS: icons are written as DXT5, and the client's textures are read.

use bytemuck::{Pod, Zeroable};
use image::{Rgba, RgbaImage};
use texpresso::{Algorithm, Format, Params};

use super::bytes::{Put, Reader};
use super::{Malformed, malformed};
use crate::supervisor::{Pacer, Supervisor, Threads};

pub const MAX_SIDE: u32 = 4096;

const MAGIC: &[u8; 4] = b"DDS ";
/// `DDSD_CAPS`, `DDSD_HEIGHT`, `DDSD_WIDTH`, `DDSD_PIXELFORMAT` and `DDSD_LINEARSIZE`.
const ICON_FLAGS: u32 = 0x0008_1007;
const IS_TEXTURE: u32 = 0x1000;
const HAS_FOUR_CC: u32 = 0x4;
const HAS_ALPHA: u32 = 0x1;

/// DXT compresses squares of pixels with this side.
const BLOCK_SIDE: u32 = 4;
const BLOCK_PIXELS: usize = 16;
/// The slow search only shows on blocks in which a colour channel spreads further than this.
const HIGH_CONTRAST: u8 = 96;
const BLOCKS_BETWEEN_CHECKPOINTS: u32 = 64;

/// Direct3D's `DDS_HEADER`.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
struct Header {
    size: u32,
    flags: u32,
    height: u32,
    width: u32,
    data_bytes: u32,
    depth: u32,
    mipmaps: u32,
    reserved: [u32; 11],
    format: FormatHeader,
    capabilities: u32,
    unused: [u32; 4],
}

/// Direct3D's `DDS_PIXELFORMAT`.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
struct FormatHeader {
    size: u32,
    flags: u32,
    four_cc: [u8; 4],
    bits_per_pixel: u32,
    color_masks: [u32; 3],
    alpha_mask: u32,
}

/// DXT5 without mipmaps, under the header of the client's own icons.
pub fn write(picture: &RgbaImage) -> Vec<u8> {
    write_pausing(picture, &Threads::new(1))
}

pub(crate) fn write_pausing(picture: &RgbaImage, supervisor: &dyn Supervisor) -> Vec<u8> {
    let pacer = Pacer::new(supervisor, BLOCKS_BETWEEN_CHECKPOINTS);
    let (width, height) = picture.dimensions();
    let header = Header {
        size: size_of::<Header>() as u32,
        flags: ICON_FLAGS,
        height,
        width,
        data_bytes: Format::Bc3.compressed_size(width as usize, height as usize) as u32,
        format: FormatHeader {
            size: size_of::<FormatHeader>() as u32,
            flags: HAS_FOUR_CC,
            four_cc: *b"DXT5",
            ..FormatHeader::default()
        },
        capabilities: IS_TEXTURE,
        ..Header::default()
    };
    let mut bytes = MAGIC.to_vec();
    bytes.put(header);
    for top in (0..height).step_by(BLOCK_SIDE as usize) {
        for left in (0..width).step_by(BLOCK_SIDE as usize) {
            pacer.step();
            bytes.put(encode_block(block_at(picture, left, top)));
        }
    }
    bytes
}

/// A block that overhangs the picture repeats its last row or column.
fn block_at(picture: &RgbaImage, left: u32, top: u32) -> [Rgba<u8>; BLOCK_PIXELS] {
    std::array::from_fn(|index| {
        let x = left + index as u32 % BLOCK_SIDE;
        let y = top + index as u32 / BLOCK_SIDE;
        *picture.get_pixel(x.min(picture.width() - 1), y.min(picture.height() - 1))
    })
}

fn encode_block(pixels: [Rgba<u8>; BLOCK_PIXELS]) -> [u8; 16] {
    let mut pixels = pixels.map(|Rgba(channels)| channels);
    color_invisible_pixels(&mut pixels);
    let has_high_contrast = (0..3).any(|channel| spread(&pixels, channel) > HIGH_CONTRAST);
    let algorithm = if has_high_contrast {
        Algorithm::ClusterFit
    } else {
        Algorithm::RangeFit
    };
    let parameters = Params {
        algorithm,
        ..Params::default()
    };
    let every_pixel = (1 << BLOCK_PIXELS) - 1;
    let mut block = [0; 16];
    Format::Bc3.compress_block_masked(pixels, every_pixel, parameters, &mut block);
    block
}

/// Invisible pixels repeat a visible one. They then cost the fit nothing, and filtering drags no
/// black in.
fn color_invisible_pixels(pixels: &mut [[u8; 4]]) {
    let alpha = |&[_, _, _, alpha]: &[u8; 4]| alpha;
    let most_visible = pixels.iter().copied().max_by_key(alpha);
    let [red, green, blue, _] = most_visible.unwrap_or_default();
    for pixel in pixels {
        if alpha(pixel) == 0 {
            *pixel = [red, green, blue, 0];
        }
    }
}

fn spread(pixels: &[[u8; 4]], channel: usize) -> u8 {
    let values = pixels.iter().map(|pixel| pixel[channel]);
    let highest = values.clone().max().unwrap_or(0);
    let lowest = values.min().unwrap_or(0);
    highest - lowest
}

/// How pixels are stored, in a DDS file or inside a NIF.
#[derive(Clone, Copy, Debug)]
pub enum PixelFormat {
    Dxt1,
    Dxt3,
    Dxt5,
    /// 3 or 4 bytes a pixel, with the masks of red, green, blue and alpha. An alpha mask of 0 means
    /// opaque.
    Masked {
        bytes: usize,
        masks: [u32; 4],
    },
}

/// The largest mipmap.
pub fn read(bytes: &[u8]) -> Result<RgbaImage, Malformed> {
    let mut reader = Reader::new(bytes);
    if reader.bytes(MAGIC.len())? != MAGIC {
        malformed!("it does not start with DDS");
    }
    let header: Header = reader.get()?;
    let Some(format) = pixel_format(&header.format) else {
        malformed!("its pixel format is not DXT1, DXT3, DXT5 or 24- or 32-bit colour")
    };
    decode(format, header.width, header.height, reader.rest())
}

fn pixel_format(header: &FormatHeader) -> Option<PixelFormat> {
    if header.flags & HAS_FOUR_CC != 0 {
        return match &header.four_cc {
            b"DXT1" => Some(PixelFormat::Dxt1),
            b"DXT2" | b"DXT3" => Some(PixelFormat::Dxt3),
            b"DXT4" | b"DXT5" => Some(PixelFormat::Dxt5),
            _ => None,
        };
    }
    if !matches!(header.bits_per_pixel, 24 | 32) {
        return None;
    }
    let [red, green, blue] = header.color_masks;
    let has_alpha = header.flags & HAS_ALPHA != 0;
    let alpha = if has_alpha { header.alpha_mask } else { 0 };
    Some(PixelFormat::Masked {
        bytes: header.bits_per_pixel as usize / 8,
        masks: [red, green, blue, alpha],
    })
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
    match format {
        PixelFormat::Dxt1 => decode_blocks(Format::Bc1, width, height, data),
        PixelFormat::Dxt3 => decode_blocks(Format::Bc2, width, height, data),
        PixelFormat::Dxt5 => decode_blocks(Format::Bc3, width, height, data),
        PixelFormat::Masked { bytes, masks } => {
            let pixels = Reader::new(data).bytes(width as usize * height as usize * bytes)?;
            Ok(RgbaImage::from_fn(width, height, |x, y| {
                let start = (y * width + x) as usize * bytes;
                decode_masked(&pixels[start..start + bytes], masks)
            }))
        }
    }
}

fn decode_masked(stored: &[u8], masks: [u32; 4]) -> Rgba<u8> {
    let mut word = [0; 4];
    word[..stored.len()].copy_from_slice(stored);
    let value = u32::from_le_bytes(word);
    Rgba(masks.map(|mask| {
        if mask == 0 {
            return u8::MAX;
        }
        (u64::from(value & mask) * 255 / u64::from(mask)) as u8
    }))
}

fn decode_blocks(
    codec: Format,
    width: u32,
    height: u32,
    data: &[u8],
) -> Result<RgbaImage, Malformed> {
    let size = codec.compressed_size(width as usize, height as usize);
    let blocks = Reader::new(data).bytes(size)?;
    let blocks_in_row = width.div_ceil(BLOCK_SIDE);
    let mut picture = RgbaImage::new(width, height);
    for (block_index, block) in (0..).zip(blocks.chunks_exact(codec.block_size())) {
        let left = block_index % blocks_in_row * BLOCK_SIDE;
        let top = block_index / blocks_in_row * BLOCK_SIDE;
        for (index, channels) in (0..).zip(codec.decompress_block(block)) {
            let x = left + index % BLOCK_SIDE;
            let y = top + index / BLOCK_SIDE;
            if let Some(pixel) = picture.get_pixel_mut_checked(x, y) {
                *pixel = Rgba(channels);
            }
        }
    }
    Ok(picture)
}
