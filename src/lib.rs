//! Turns a brick model's LXFML into its mesh, icon and physics files. [`make`] is the way in.
//!
//! Functions take values and return values, and nothing here knows of actors, the database or
//! HTTP. There are three exceptions: [`client`] reads the game client's files,
//! [`fixtures::write_files`] writes a client for the demo and the tests, and [`make`] reads the
//! clock for the timings in [`stats`]. A job's [`supervisor`] decides how many threads it gets.
//!
//! The modules lie in layers, and each imports only from those below it:
//!
//! | Modules | Purpose |
//! | --- | --- |
//! | [`make`] | The pipeline. |
//! | [`modular`], [`property`] | Cars and rockets; all that stands on a property. |
//! | [`zones`] | Checking, comparing and drawing edited zones. |
//! | [`icon`], [`physics`], [`stats`] | What is derived from a model. |
//! | [`mesh`] | From placed bricks to finished shapes. |
//! | [`bricks`] | The shared library of designs, and the palette. |
//! | [`fixtures`] | A small client of our own. |
//! | [`client`] | The game client's files. |
//! | [`formats`], [`rays`] | File formats, and ray tracing. |
//! | [`settings`], [`supervisor`] | What a job is told, and how it shares the machine. |
//! | [`color`], [`errors`], [`geometry`], [`random`] | Plain types and arithmetic. |

pub mod bricks;
pub mod client;
pub mod color;
pub mod errors;
pub mod fixtures;
pub mod formats;
pub mod geometry;
pub mod icon;
pub mod make;
pub mod mesh;
pub mod modular;
pub mod physics;
pub mod property;
pub mod random;
pub mod rays;
pub mod settings;
pub mod stats;
pub mod supervisor;
pub mod zones;
