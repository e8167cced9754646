//! Tests of the core library through its public interface.

mod client;
mod client_changes;
mod cost;
#[expect(dead_code, reason = "the tests of memory use the rest")]
mod costly;
mod delta;
mod flawed_models;
mod formats;
mod hkx_reader;
mod icon;
mod icon_pose;
mod library;
mod lxfml;
mod mesh;
mod modular;
mod parsers;
mod physics;
mod pinned_bytes;
mod prop;
mod property;
mod rays;
mod real_data;
mod requirements;
mod stats;
mod support;
mod text;
mod zones;
