//! One module for each file format.
//!
//! Readers check every count against the bytes at hand before they allocate.

pub mod brickdb;
pub(crate) mod bytes;
pub mod checksum;
pub mod dds;
pub mod deflate;
mod deflate_piece;
pub mod delta;
pub mod fdb;
pub mod geometry;
pub mod glb;
pub mod hkx;
mod inflate;
pub mod lxfml;
pub mod nif;
pub mod pack;
pub mod png;
pub mod rope;
pub mod sd0;
pub mod source;
pub mod text;
pub(crate) mod xml;
pub mod zone;

pub use crate::errors::Malformed;

/// Returns from the function with a [`Malformed`] error, whose text is formatted as by `format!`.
macro_rules! malformed {
    ($($message:tt)*) => {
        return Err($crate::errors::Malformed(format!($($message)*)).into())
    };
}
pub(crate) use malformed;
