//! The pipeline: all of a model's files from its LXFML.

mod assemblies;
mod bake;
mod files;
mod forecast;
mod job;
mod prop;
mod prop_glb;
mod stored;

use std::time::Instant;

pub use files::{Download, IconFiles, UnlitForm};
pub use prop::{PropFiles, PropOptions, prop};
pub use stored::{LoadError, glb_of_nif, load_nif};

use self::bake::{Baked, bake};
use self::forecast::{Forecast, Product};
use self::job::Job;
use crate::bricks::Library;
pub use crate::errors::MakeError;
use crate::formats::{glb, nif};
use crate::icon;
use crate::mesh;
use crate::settings::MakeSettings;
use crate::stats::{Milliseconds, PhysicsStats, Stats, Timings};
pub use crate::supervisor::BASE_JOB_BYTES;
use crate::supervisor::Supervisor;

pub struct ModelFiles {
    pub nif: Download,
    /// The nearest level before its light was baked: gzipped, unless another form was asked for.
    pub unlit_nif: Vec<u8>,
    pub icon: IconFiles,
    pub hkx: Option<Download>,
    pub stats: Stats,
}

pub struct PhysicsFile {
    pub hkx: Download,
    pub stats: PhysicsStats,
    pub note: Option<String>,
}

/// `source` is LXFML in any wrapping. `model_id` seeds the colour variation.
///
/// The same arguments give the same bytes whatever the supervisor does, apart from the timings in
/// `stats`.
pub fn model(
    library: &Library,
    source: &[u8],
    model_id: i64,
    settings: &MakeSettings,
    supervisor: &dyn Supervisor,
) -> Result<ModelFiles, MakeError> {
    let form = UnlitForm::Gzip;
    model_with_unlit_form(library, source, model_id, settings, form, supervisor)
}

/// As [`model`], with [`ModelFiles::unlit_nif`] in the given form.
pub fn model_with_unlit_form(
    library: &Library,
    source: &[u8],
    model_id: i64,
    settings: &MakeSettings,
    unlit_form: UnlitForm,
    supervisor: &dyn Supervisor,
) -> Result<ModelFiles, MakeError> {
    let job = Job::new(library, settings, supervisor);
    let start = Instant::now();
    let mut ms = Timings::default();

    let read = ms.build.time(|| job.read(source))?;
    let Baked {
        mesh,
        hkx,
        mut stats,
    } = bake(&job, &read, model_id, ms)?;
    let encoded = files::encode(mesh, unlit_form, &settings.icon, &job.reservation)?;

    stats.ms.icon = encoded.icon_time;
    stats.ms.compress = encoded.compress_time;
    stats.ms.total = Milliseconds(start.elapsed());
    Ok(ModelFiles {
        nif: encoded.nif,
        unlit_nif: encoded.unlit_nif,
        icon: encoded.icon,
        hkx,
        stats,
    })
}

/// The physics file alone, for a model whose mesh is already made. It equals the one that
/// [`model`] gives.
pub fn physics(
    library: &Library,
    source: &[u8],
    settings: &MakeSettings,
    supervisor: &dyn Supervisor,
) -> Result<PhysicsFile, MakeError> {
    let job = Job::new(library, settings, supervisor);
    let read = job.read(source)?;
    let mut levels = job.place_levels(&read)?;
    levels.truncate(1);
    let boxes = job.count_boxes(&levels[0].bricks)?;
    job.reservation
        .for_the_rest(forecast::physics_job_bytes(&levels[0], boxes))?;

    job.bend(&mut levels)?;
    Ok(job.physics(&levels[0].bricks)?)
}

/// The finest level with every face and no light, as a NIF: what the player built, to compare with.
pub fn as_built(
    library: &Library,
    source: &[u8],
    model_id: i64,
    settings: &MakeSettings,
    supervisor: &dyn Supervisor,
) -> Result<Vec<u8>, MakeError> {
    let plain = without_rays(settings);
    let job = Job::new(library, &plain, supervisor);
    let read = job.read(source)?;
    let mut levels = job.place_levels(&read)?;
    let mut forecast = Forecast::new(&job, &levels, Product::PlainNif)?;
    job.reservation.for_the_rest(forecast.peak_bytes())?;

    job.bend(&mut levels)?;
    let surveys = job.find_visible_faces(&levels, &mut forecast)?;
    let mesh = job.build_mesh(surveys, model_id)?.mesh;
    let nif = nif::write_model_pausing(&mesh, &job.reservation).file.bytes;
    let mut file = Vec::with_capacity(nif.size());
    for block in nif.blocks(usize::MAX) {
        job.reservation.checkpoint()?;
        file.extend_from_slice(block);
    }
    Ok(file)
}

/// What [`as_built`] shows, as a GLB that holds each design once and a node for each brick.
pub fn as_built_glb(
    library: &Library,
    source: &[u8],
    model_id: i64,
    settings: &MakeSettings,
    supervisor: &dyn Supervisor,
) -> Result<Vec<u8>, MakeError> {
    let plain = without_rays(settings);
    let job = Job::new(library, &plain, supervisor);
    let read = job.read(source)?;
    let mut levels = job.place_levels(&read)?;
    job.reservation
        .for_the_rest(forecast::instances_job_bytes(&levels[0]))?;

    job.bend(&mut levels)?;
    let bricks = &levels[0].bricks;
    let instances = mesh::instances(library, model_id, bricks, &plain, &job.reservation)?;
    let boxes = bricks.iter().map(mesh::Brick::bounds).collect();
    let triangles = bricks.iter().map(|brick| brick.design.triangles_as_built);
    let extras = glb::Extras {
        main_build: icon::main_build_among(boxes, &job.reservation)?.map(Into::into),
        triangles_as_built: Some(triangles.sum()),
    };
    Ok(glb::write_instances(&instances, extras, &job.reservation)?)
}

/// The finest level alone, with every face and no light.
fn without_rays(settings: &MakeSettings) -> MakeSettings {
    let mut plain = settings.clone();
    plain.model.lods = vec![0];
    plain.model.remove_hidden_faces = false;
    plain.model.bake_ao = false;
    plain.model.max_mesh_triangles = 0;
    plain
}
