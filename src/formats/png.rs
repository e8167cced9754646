//! PNG, for the dashboard's icons and the pictures of properties.

use image::RgbaImage;
use image::codecs::png::{CompressionType, FilterType, PngEncoder};

pub fn write(picture: &RgbaImage) -> Vec<u8> {
    encode(picture, CompressionType::Fast)
}

/// Slower, for a picture that is large.
pub fn write_compact(picture: &RgbaImage) -> Vec<u8> {
    encode(picture, CompressionType::Default)
}

fn encode(picture: &RgbaImage, compression: CompressionType) -> Vec<u8> {
    let mut bytes = Vec::new();
    let encoder = PngEncoder::new_with_quality(&mut bytes, compression, FilterType::Adaptive);
    picture
        .write_with_encoder(encoder)
        .expect("encoding to memory cannot fail");
    bytes
}
