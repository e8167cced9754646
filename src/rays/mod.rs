//! The ray kernel: whether anything lies along a ray, eight boxes or eight triangles at a time.
//!
//! A [`TriangleTree`] holds one design, a [`Scene`] places many copies of those, and [`Blockers`]
//! remembers what a scene's latest rays hit.
//!
//! Every instruction set gives the same bits, because the arithmetic is plain IEEE addition,
//! multiplication and division in a fixed order: no fused multiply-add and no estimates.
//!
//! Whatever runs inside a `dispatch!` is `#[inline(always)]`, closures too. Only inlined code is
//! compiled for the chosen instruction set; any other would call each vector operation.

mod blockers;
mod boxes;
pub mod hemisphere;
mod parallelograms;
mod scene;
pub(crate) mod sequences;
mod tree;
mod triangles;

pub use blockers::Blockers;
pub(crate) use boxes::Boxes;
pub use fearless_simd::Level as InstructionSet;
pub use scene::{Hit, Ray, Scene};
pub use triangles::TriangleTree;
