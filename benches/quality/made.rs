//! What a method makes of a model, and the server's own job as one such method.

use std::error::Error;
use std::time::Duration;

use cpu_time::ThreadTime;
use glam::Vec3;
use ugc_core::formats::deflate;
use ugc_core::make;
use ugc_core::settings::MakeSettings;
use ugc_core::supervisor::Threads;

use crate::inputs::{Inputs, Source};
use crate::surface::Surface;

const MODEL_ID: i64 = 1;

pub struct Made {
    pub near: Surface,
    /// The near level before its light was baked.
    pub unlit: Surface,
    pub far: Surface,
    pub download_bytes: usize,
    pub cpu_time: Duration,
}

/// The defaults, without two things that the plain method lacks: glow, which would count as wrong
/// light, and sparkles, which would count as a second opaque surface.
pub fn settings() -> MakeSettings {
    let mut settings = MakeSettings::default();
    settings.model.glow_strength = 0.0;
    settings.finishes.shader_glow = 0;
    settings.finishes.shader_glitter_sparkle = 0;
    settings
}

/// Runs the whole job on one thread, and reads its files back with `origin` moved to zero.
pub fn by_the_server(
    inputs: &Inputs,
    source: &Source,
    origin: Vec3,
) -> Result<Made, Box<dyn Error>> {
    let settings = settings();
    let start = ThreadTime::now();
    let library = inputs.new_library()?;
    let one_thread = Threads::new(1);
    let files = make::model(&library, &source.bytes, MODEL_ID, &settings, &one_thread)?;
    let cpu_time = start.elapsed();

    let nif = deflate::gunzip(&files.nif.gzip, usize::MAX)?;
    let unlit_nif = deflate::gunzip(&files.unlit_nif, usize::MAX)?;
    let farthest = settings.model.lods.len() - 1;
    Ok(Made {
        near: Surface::of_nif(&nif, 0, origin)?,
        unlit: Surface::of_nif(&unlit_nif, 0, origin)?,
        far: Surface::of_nif(&nif, farthest, origin)?,
        download_bytes: files.nif.gzip.len(),
        cpu_time,
    })
}
