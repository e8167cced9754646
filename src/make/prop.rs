//! A model as a modder wants it: plain files for the game and for other tools.

use std::time::Instant;

use glam::Vec3;

use super::bake::{Baked, bake};
use super::job::Job;
use super::prop_glb;
use crate::bricks::Library;
use crate::errors::MakeError;
use crate::formats::lxfml::ReadModel;
use crate::formats::{dds, deflate, nif, png};
use crate::geometry::{Bounds, MODEL_NAME, Mesh};
use crate::icon::{self, Subject};
use crate::settings::{IconSettings, MakeSettings};
use crate::stats::{Milliseconds, Stats, Timings};
use crate::supervisor::{Cancelled, Supervisor};

/// A file has no row, and so no id to seed its colour variation.
pub(super) const MODEL_ID: i64 = 0;

/// The default leaves the model as [`model`](super::model) makes it.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct PropOptions {
    /// What the nodes are named after, in place of `Model`. A NIF gets only its ASCII letters and
    /// digits.
    pub name: Option<String>,
    /// Moves the middle of the model's underside to the origin.
    pub stands_on_origin: bool,
    /// Gives the GLB a node for each of the LXFML's groups.
    pub keeps_groups: bool,
    /// The side in pixels of a larger picture, up to [`PropOptions::MAX_PICTURE_SIZE`].
    pub picture_size: Option<u32>,
}

impl PropOptions {
    pub const MAX_PICTURE_SIZE: u32 = 2048;
}

/// The NIF, the DDS and the HKX are not gzipped, as they are for a download.
#[non_exhaustive]
pub struct PropFiles {
    pub nif: Vec<u8>,
    pub glb: Vec<u8>,
    pub icon_png: Vec<u8>,
    pub icon_dds: Vec<u8>,
    pub picture_png: Option<Vec<u8>>,
    pub hkx: Option<Vec<u8>>,
    pub stats: Stats,
}

/// `source` is LXFML in any wrapping. Unlike the server's jobs, this may take more memory than it
/// tells its supervisor.
pub fn prop(
    library: &Library,
    source: &[u8],
    settings: &MakeSettings,
    options: &PropOptions,
    supervisor: &dyn Supervisor,
) -> Result<PropFiles, MakeError> {
    let job = Job::new(library, settings, supervisor);
    let supervisor = &job.reservation;
    let start = Instant::now();
    let mut ms = Timings::default();

    let mut read = ms.build.time(|| job.read(source))?;
    if options.stands_on_origin {
        ms.build.time(|| stand_on_origin(&job, &mut read))?;
    }
    let Baked {
        mut mesh,
        hkx,
        mut stats,
    } = bake(&job, &read, MODEL_ID, ms)?;

    let subject = Subject::of_mesh(&mesh);
    let icon = stats
        .ms
        .icon
        .time(|| icon::draw(&subject, &settings.icon, supervisor))?;
    let picture = options
        .picture_size
        .map(|size| draw_picture(&subject, size, &job));
    let picture_png = picture.transpose()?;

    let name = options.name.as_deref().unwrap_or(MODEL_NAME);
    let nif = stats
        .ms
        .compress
        .time(|| write_nif(&mut mesh, name, supervisor));
    drop(mesh);
    let grouped_source = options.keeps_groups.then_some(source);
    let glb = prop_glb::write(&job, &read, &nif, name, grouped_source, &mut stats.notes)?;
    stats.ms.total = Milliseconds(start.elapsed());
    Ok(PropFiles {
        nif,
        glb,
        icon_png: png::write(&icon),
        icon_dds: dds::write_pausing(&icon, supervisor),
        picture_png,
        hkx: hkx
            .map(|hkx| deflate::gunzip(&hkx.gzip, usize::MAX))
            .transpose()?,
        stats,
    })
}

fn stand_on_origin(job: &Job, read: &mut ReadModel) -> Result<(), MakeError> {
    let mut levels = job.place_levels(read)?;
    levels.truncate(1);
    job.bend(&mut levels)?;
    let mut bounds = Bounds::EMPTY;
    for brick in &levels[0].bricks {
        job.reservation.checkpoint()?;
        let vertices = brick.design.positions.iter();
        bounds = bounds.union(Bounds::of(
            vertices.map(|&vertex| brick.placement.apply(vertex)),
        ));
    }
    let foot: Vec3 = bounds.centre().with_y(bounds.min.y);

    for bone in read.model.parts.iter_mut().flat_map(|part| &mut part.bones) {
        bone.translation -= foot;
    }
    // Adding zero turns -0 into 0.
    let rounded = (foot * 1000.0).round() / 1000.0 + Vec3::ZERO;
    let [x, y, z] = rounded.to_array();
    read.notes
        .push(format!("moved to the origin from ({x:.3}, {y:.3}, {z:.3})"));
    Ok(())
}

fn draw_picture(subject: &Subject, size: u32, job: &Job) -> Result<Vec<u8>, Cancelled> {
    let settings = IconSettings {
        icon_size: size.clamp(1, PropOptions::MAX_PICTURE_SIZE),
        ..job.settings.icon.clone()
    };
    Ok(png::write_compact(&icon::draw(
        subject,
        &settings,
        &job.reservation,
    )?))
}

/// Its nodes are named as LU Toolbox names them, such as `S01_Opaque_gate`.
pub(super) fn write_nif(mesh: &mut Mesh, name: &str, supervisor: &dyn Supervisor) -> Vec<u8> {
    let name = name.replace(|letter: char| !letter.is_ascii_alphanumeric(), "_");
    for group in &mut mesh.groups {
        if let Some(shader_and_finish) = group.name.strip_suffix(MODEL_NAME) {
            group.name = format!("{shader_and_finish}{name}");
        }
    }
    let file = nif::write_model_named(mesh, &name, supervisor).file.bytes;
    Vec::from_iter(file.blocks(usize::MAX)).concat()
}
