//! Deflates one piece of a file, so that the next piece can follow it in the same stream.
//!
//! libdeflate finds repeats of three bytes, which zlib-rs passes over and which a mesh is full of:
//! it makes a mesh a sixth smaller in the same time. It only writes whole streams, though. So the
//! stream is read once more to find its last block, and is opened again there, as zlib's `gzjoin`
//! does.

use libdeflater::{CompressionLvl, Compressor};
use miniz_oxide::inflate::core::inflate_flags::{
    TINFL_FLAG_STOP_ON_BLOCK_BOUNDARY, TINFL_FLAG_USING_NON_WRAPPING_OUTPUT_BUF,
};
use miniz_oxide::inflate::core::{BlockBoundaryState, DecompressorOxide, decompress};

/// Higher levels gain about one percent for each fifth more time.
const COMPRESSION_LEVEL: i32 = 4;
/// A block's header: whether it is the last, and its type. All are zero for a stored one.
const HEADER_BITS: usize = 3;
/// A stored block's length of zero, and the complement of that.
const EMPTY_LENGTH: [u8; 4] = [0, 0, 0xFF, 0xFF];

/// The result has no last block, and ends on a byte boundary.
pub fn deflate(piece: &[u8]) -> Vec<u8> {
    let mut stream = whole_stream(piece);
    let end_bit = unmark_last_block(&mut stream, piece.len());
    // An empty stored block follows, since that ends on a byte boundary.
    stream.resize((end_bit + HEADER_BITS).div_ceil(8), 0);
    // The copy has no spare room, which all of a file's pieces would otherwise hold at once.
    [&stream[..], &EMPTY_LENGTH].concat()
}

/// The bits after its end are zero.
fn whole_stream(piece: &[u8]) -> Vec<u8> {
    let level = CompressionLvl::new(COMPRESSION_LEVEL).expect("libdeflate has this level");
    let mut compressor = Compressor::new(level);
    let mut stream = vec![0; compressor.deflate_compress_bound(piece.len())];
    let length = compressor
        .deflate_compress(piece, &mut stream)
        .expect("the bound holds for any input");
    stream.truncate(length);
    stream
}

/// Returns where that block ends, in bits.
fn unmark_last_block(stream: &mut [u8], content_size: usize) -> usize {
    let mut content = vec![0; content_size];
    let mut place = Place::default();
    loop {
        let byte = &mut stream[place.bit / 8];
        let last_block_mark = 1 << (place.bit % 8);
        let is_last = *byte & last_block_mark != 0;
        *byte &= !last_block_mark;
        place = end_of_block(stream, place, &mut content);
        if is_last {
            return place.bit;
        }
    }
}

/// A border between two blocks.
#[derive(Clone, Copy, Default)]
struct Place {
    bit: usize,
    content_before: usize,
}

/// The block must not be marked as the last. `content` holds that of the blocks before it.
fn end_of_block(stream: &[u8], start: Place, content: &mut [u8]) -> Place {
    let first_whole_byte = start.bit.div_ceil(8);
    let bits_before_it = (8 * first_whole_byte - start.bit) as u8;
    let mut inflater = DecompressorOxide::from_block_boundary_state(&BlockBoundaryState {
        num_bits: bits_before_it,
        bit_buf: stream[start.bit / 8].unbounded_shr((8 - bits_before_it).into()),
        ..BlockBoundaryState::default()
    });
    let flags = TINFL_FLAG_STOP_ON_BLOCK_BOUNDARY | TINFL_FLAG_USING_NON_WRAPPING_OUTPUT_BUF;
    let input = &stream[first_whole_byte..];
    let (_, read, written) = decompress(&mut inflater, input, content, start.content_before, flags);
    let end = inflater
        .block_boundary_state()
        .expect("libdeflate writes whole blocks");
    Place {
        bit: 8 * (first_whole_byte + read) - usize::from(end.num_bits),
        content_before: start.content_before + written,
    }
}
