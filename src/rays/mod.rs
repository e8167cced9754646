//! The ray kernel: whether anything lies along a ray, eight boxes or eight triangles at a time.
//!
//! Every instruction set gives the same bits, because the arithmetic is plain IEEE addition, multiplication and
//! division in a fixed order: no fused multiply-add and no estimates.

mod blockers;
pub mod hemisphere;
mod scene;
mod tree;
mod triangles;

pub use blockers::Blockers;
pub use fearless_simd::Level as InstructionSet;
pub use scene::{Hit, Ray, Scene};
pub use triangles::TriangleTree;
