//! The pipeline: all of a model's files from its LXFML.

use std::slice;
use std::sync::OnceLock;
use std::time::Instant;

use image::RgbaImage;

use crate::bricks::Library;
pub use crate::errors::MakeError;
use crate::formats::checksum::Checksum;
use crate::formats::deflate::{self, Chunk};
use crate::formats::lxfml::{self, Model};
use crate::formats::rope::Rope;
use crate::formats::{dds, hkx, nif, png};
use crate::icon::{self, Subject};
use crate::mesh::{self, Assembly, Brick, Mesh, Survey};
use crate::physics;
use crate::settings::MakeSettings;
use crate::stats::{LevelStats, Milliseconds, PhysicsStats, SettingsUsed, Stats, Timings};
use crate::supervisor::{self, Cancelled, Supervisor};

/// A job's peak memory apart from its model: the icon's buffers, the deflater and a thread's share of the heap.
pub const BASE_JOB_BYTES: u64 = 10 << 20;
/// And for each visible triangle of any level: its share of the shapes and the gzip files.
const BYTES_PER_VISIBLE_TRIANGLE: u64 = 135;

/// A file that the game client downloads, in the one form that serves both of its download modes.
pub struct Download {
    pub gzip: Vec<u8>,
    pub chunks: Vec<Chunk>,
    pub checksum: Checksum,
}

impl Download {
    fn of(content: &[u8], supervisor: &dyn Supervisor) -> Result<Self, Cancelled> {
        let content = &Rope::of(content);
        let gzipped = deflate::gzip(content, &[], supervisor)?;
        Ok(Self {
            gzip: gzipped.bytes,
            chunks: gzipped.chunks,
            checksum: Checksum::of_large(content, supervisor)?,
        })
    }
}

pub struct IconFiles {
    pub png: Vec<u8>,
    pub dds: Download,
}

impl IconFiles {
    pub fn of(picture: &RgbaImage, supervisor: &dyn Supervisor) -> Result<Self, Cancelled> {
        Ok(Self {
            png: png::write(picture),
            dds: Download::of(&dds::write(picture), supervisor)?,
        })
    }
}

pub struct PhysicsFile {
    pub hkx: Download,
    pub stats: PhysicsStats,
    pub note: Option<String>,
}

pub struct ModelFiles {
    pub nif: Download,
    /// The nearest level before its light was baked, gzipped.
    pub unlit_nif: Vec<u8>,
    pub icon: IconFiles,
    pub hkx: Option<Download>,
    pub stats: Stats,
}

/// `source` is LXFML in any wrapping. `model_id` seeds the colour variation.
///
/// The same arguments give the same bytes whatever the supervisor does, apart from the timings in `stats`.
pub fn model(
    library: &Library,
    source: &[u8],
    model_id: i64,
    settings: &MakeSettings,
    supervisor: &dyn Supervisor,
) -> Result<ModelFiles, MakeError> {
    let (start, mut ms) = (Instant::now(), Timings::default());
    let model = ms.build.time(|| read_model(source, settings))?;
    let assemble_level = |&level: &u8| assemble(library, &model, level, settings, supervisor);
    let levels: Vec<Assembly> = ms.build.time(|| {
        settings
            .model
            .lods
            .iter()
            .map(assemble_level)
            .collect::<Result<_, _>>()
    })?;

    let surveys: Vec<_> = ms.hidden_surfaces.time(|| {
        levels
            .iter()
            .map(|level| mesh::survey(&level.bricks, &settings.model, supervisor))
            .collect::<Result<_, _>>()
    })?;
    supervisor.reserve_memory(peak_memory(&levels, &surveys))?;

    let (mut mesh, mut lods) = (Mesh::new(settings), Vec::new());
    for (index, survey) in surveys.into_iter().enumerate() {
        let shapes = ms
            .ambient_occlusion
            .time(|| survey.into_shapes(library, model_id, index == 0, settings, supervisor))?;
        mesh.add_level(shapes, &settings.finishes);
        lods.push(LevelStats::new(&mesh, index, &levels[index].bricks));
    }
    let physics = settings
        .model
        .make_physics
        .then(|| {
            ms.physics
                .time(|| physics_of(library, &levels[0].bricks, supervisor))
        })
        .transpose()?;
    let (nif, unlit_nif, icon) = pack(mesh, settings, &mut ms, supervisor)?;

    ms.total = Milliseconds(start.elapsed());
    let stats = Stats {
        version: 1,
        bricks: model.parts.len(),
        missing_designs: levels[0].missing_designs.clone(),
        lods,
        physics: physics.as_ref().map(|physics| physics.stats),
        ms,
        settings: SettingsUsed::new(&settings.model),
        notes: levels[0]
            .notes
            .iter()
            .cloned()
            .chain(physics.as_ref().and_then(|physics| physics.note.clone()))
            .collect(),
    };
    Ok(ModelFiles {
        nif,
        unlit_nif,
        icon,
        hkx: physics.map(|physics| physics.hkx),
        stats,
    })
}

/// The physics file alone, for a model whose mesh is already made. It equals the one that [`model`] gives.
pub fn physics(
    library: &Library,
    source: &[u8],
    settings: &MakeSettings,
    supervisor: &dyn Supervisor,
) -> Result<PhysicsFile, MakeError> {
    let model = read_model(source, settings)?;
    let assembly = assemble(
        library,
        &model,
        settings.model.lods[0],
        settings,
        supervisor,
    )?;
    Ok(physics_of(library, &assembly.bricks, supervisor)?)
}

/// The finest level with every face and no light, as a NIF: what the player built, to compare with.
pub fn as_built(
    library: &Library,
    source: &[u8],
    model_id: i64,
    settings: &MakeSettings,
    supervisor: &dyn Supervisor,
) -> Result<Vec<u8>, MakeError> {
    let mut settings = settings.clone();
    (
        settings.model.lods,
        settings.model.remove_hidden_faces,
        settings.model.bake_ao,
    ) = (vec![0], false, false);
    let model = read_model(source, &settings)?;
    let level = assemble(library, &model, 0, &settings, supervisor)?;
    let survey = mesh::survey(&level.bricks, &settings.model, supervisor)?;
    supervisor.reserve_memory(peak_memory(
        slice::from_ref(&level),
        slice::from_ref(&survey),
    ))?;
    let mut mesh = Mesh::new(&settings);
    mesh.add_level(
        survey.into_shapes(library, model_id, false, &settings, supervisor)?,
        &settings.finishes,
    );
    Ok(nif::write_model(&mesh).bytes.to_vec())
}

fn peak_memory(levels: &[Assembly], surveys: &[Survey]) -> u64 {
    let designs: usize = levels.iter().map(|level| level.design_bytes).sum();
    let visible: usize = surveys.iter().map(Survey::visible_triangles).sum();
    BASE_JOB_BYTES + designs as u64 + visible as u64 * BYTES_PER_VISIBLE_TRIANGLE
}

fn read_model(source: &[u8], settings: &MakeSettings) -> Result<Model, MakeError> {
    let model = lxfml::read(source, settings.limits.max_lxfml_bytes())?;
    match (model.parts.len(), settings.limits.max_model_bricks as usize) {
        (0, _) => Err(MakeError::NoBricks),
        (count, limit) if limit != 0 && count > limit => Err(MakeError::Input(format!(
            "the model has {count} bricks, more than max_model_bricks ({limit})"
        ))),
        _ => Ok(model),
    }
}

fn assemble<'a>(
    library: &Library,
    model: &'a Model,
    level: u8,
    settings: &MakeSettings,
    supervisor: &dyn Supervisor,
) -> Result<Assembly<'a>, MakeError> {
    let assembly = mesh::assemble(library, model, level, settings, supervisor)?;
    if !assembly.bricks.is_empty() {
        return Ok(assembly);
    }
    if !library.client().has_bricks() {
        return Err(MakeError::Machine(format!(
            "{} no longer holds brickprimitives",
            library.client().res().display()
        )));
    }
    let designs: Vec<String> = assembly
        .missing_designs
        .iter()
        .take(20)
        .map(u32::to_string)
        .collect();
    let reasons: String = assembly
        .notes
        .iter()
        .take(3)
        .map(|note| format!("; {note}"))
        .collect();
    Err(MakeError::Input(format!(
        "the client has no geometry for any of the model's designs ({}){reasons}",
        designs.join(", ")
    )))
}

fn physics_of(
    library: &Library,
    bricks: &[Brick],
    supervisor: &dyn Supervisor,
) -> Result<PhysicsFile, Cancelled> {
    let (placed, note) = physics::placed_boxes(library, bricks);
    supervisor.checkpoint()?;
    let mut joined = physics::join(&placed);
    supervisor.checkpoint()?;
    let bodies = physics::bodies(&mut joined);
    let stats = PhysicsStats {
        bodies: bodies.len(),
        boxes: joined.len(),
        boxes_before_joining: placed.len(),
    };
    Ok(PhysicsFile {
        hkx: Download::of(&hkx::write(&bodies), supervisor)?,
        stats,
        note,
    })
}

/// The NIF, its unlit twin and the icon.
fn pack(
    mesh: Mesh,
    settings: &MakeSettings,
    ms: &mut Timings,
    supervisor: &dyn Supervisor,
) -> Result<(Download, Vec<u8>, IconFiles), Cancelled> {
    let start = Instant::now();
    let nif::Written { bytes, common } = nif::write_model(&mesh);
    let (gzipped, icon, checksum) = (OnceLock::new(), OnceLock::new(), OnceLock::new());
    // Hashing cannot be shared out, so it runs beside the deflating, which takes up any thread that falls free.
    supervisor::map(supervisor, 3, |task| match task {
        0 => drop(gzipped.set(deflate::gzip(&bytes, &common, supervisor))),
        1 => drop(checksum.set(Checksum::of_large(&bytes, supervisor))),
        _ => {
            let mut spent = Milliseconds::default();
            let files = spent.time(|| {
                IconFiles::of(
                    &icon::draw(&Subject::of_mesh(&mesh), &settings.icon, supervisor)?,
                    supervisor,
                )
            });
            drop(icon.set(files.map(|files| (files, spent))));
        }
    })?;
    let (gzipped, checksum, (icon, icon_time)) =
        (finished(gzipped)?, finished(checksum)?, finished(icon)?);

    let unlit = nif::write_unlit(&mesh);
    let unlit = deflate::gzip_sharing(&unlit.bytes, &unlit.common, &gzipped, &common, supervisor)?;
    (ms.icon, ms.compress) = (
        icon_time,
        Milliseconds(start.elapsed().saturating_sub(icon_time.0)),
    );
    Ok((
        Download {
            gzip: gzipped.bytes,
            chunks: gzipped.chunks,
            checksum,
        },
        unlit,
        icon,
    ))
}

fn finished<T>(slot: OnceLock<Result<T, Cancelled>>) -> Result<T, Cancelled> {
    slot.into_inner().unwrap_or(Err(Cancelled))
}
