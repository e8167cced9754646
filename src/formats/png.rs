//! PNG, for the dashboard's icons.

use image::RgbaImage;
use image::codecs::png::{CompressionType, FilterType, PngEncoder};

pub fn write(picture: &RgbaImage) -> Vec<u8> {
    let mut bytes = Vec::new();
    let encoder =
        PngEncoder::new_with_quality(&mut bytes, CompressionType::Fast, FilterType::Adaptive);
    picture
        .write_with_encoder(encoder)
        .expect("encoding to memory cannot fail");
    bytes
}
