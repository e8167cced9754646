//! The pipeline: all of a model's files from its LXFML.

mod files;

use std::time::Instant;

pub use files::{Download, IconFiles};

use crate::bricks::Library;
pub use crate::errors::MakeError;
use crate::formats::lxfml::{self, Model};
use crate::formats::{hkx, nif};
use crate::mesh::{self, Assembly, Brick, Mesh, Survey};
use crate::physics;
use crate::settings::MakeSettings;
use crate::stats::{self, LevelStats, Milliseconds, PhysicsStats, SettingsUsed, Stats, Timings};
use crate::supervisor::{Cancelled, Supervisor};

/// A job's peak memory apart from its model: the icon's buffers, the deflater and a thread's share
/// of the heap.
pub const BASE_JOB_BYTES: u64 = 10 << 20;
/// What each visible triangle of any level adds: its share of the shapes and the gzip files.
const BYTES_PER_VISIBLE_TRIANGLE: u64 = 135;
const STATS_VERSION: u32 = 1;
/// An error gives no more reasons for missing designs than this.
const MAX_LISTED_REASONS: usize = 3;

pub struct ModelFiles {
    pub nif: Download,
    /// The nearest level before its light was baked, gzipped.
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
    let job = Job::new(library, settings, supervisor);
    let start = Instant::now();
    let mut ms = Timings::default();

    let model = ms.build.time(|| job.read(source))?;
    let levels = ms.build.time(|| job.assemble_levels(&model))?;
    let surveys = ms
        .hidden_surfaces
        .time(|| job.find_visible_faces(&levels))?;
    job.reserve_memory(&levels, &surveys)?;
    let mesh = ms
        .ambient_occlusion
        .time(|| job.build_mesh(surveys, model_id, UnlitTwin::Wanted))?;
    let mut physics = None;
    if settings.model.make_physics {
        physics = Some(ms.physics.time(|| job.physics(&levels[0].bricks))?);
    }
    let lods = level_stats(&mesh, &levels);
    let encoded = files::encode(mesh, &settings.icon, supervisor)?;

    ms.icon = encoded.icon_time;
    ms.compress = encoded.compress_time;
    ms.total = Milliseconds(start.elapsed());
    let stats = Stats {
        version: STATS_VERSION,
        bricks: model.parts.len(),
        missing_designs: levels[0].missing_designs.clone(),
        lods,
        physics: physics.as_ref().map(|physics| physics.stats),
        ms,
        settings: SettingsUsed::new(&settings.model),
        notes: notes(&levels[0], physics.as_ref()),
    };
    Ok(ModelFiles {
        nif: encoded.nif,
        unlit_nif: encoded.unlit_nif,
        icon: encoded.icon,
        hkx: physics.map(|physics| physics.hkx),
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
    let model = job.read(source)?;
    let nearest = job.assemble(&model, settings.model.lods[0])?;
    Ok(job.physics(&nearest.bricks)?)
}

/// The finest level with every face and no light, as a NIF: what the player built, to compare with.
pub fn as_built(
    library: &Library,
    source: &[u8],
    model_id: i64,
    settings: &MakeSettings,
    supervisor: &dyn Supervisor,
) -> Result<Vec<u8>, MakeError> {
    let mut plain = settings.clone();
    plain.model.lods = vec![0];
    plain.model.remove_hidden_faces = false;
    plain.model.bake_ao = false;
    let job = Job::new(library, &plain, supervisor);

    let model = job.read(source)?;
    let levels = job.assemble_levels(&model)?;
    let surveys = job.find_visible_faces(&levels)?;
    job.reserve_memory(&levels, &surveys)?;
    let mesh = job.build_mesh(surveys, model_id, UnlitTwin::Unwanted)?;
    Ok(nif::write_model(&mesh).bytes.to_vec())
}

/// Whether the nearest level keeps its colours from before the bake too, which costs memory.
#[derive(Clone, Copy, PartialEq)]
enum UnlitTwin {
    Wanted,
    Unwanted,
}

/// What every step needs. The steps are its methods.
struct Job<'a> {
    library: &'a Library,
    settings: &'a MakeSettings,
    supervisor: &'a dyn Supervisor,
}

impl<'a> Job<'a> {
    fn new(
        library: &'a Library,
        settings: &'a MakeSettings,
        supervisor: &'a dyn Supervisor,
    ) -> Self {
        Self {
            library,
            settings,
            supervisor,
        }
    }

    fn read(&self, source: &[u8]) -> Result<Model, MakeError> {
        let limits = &self.settings.limits;
        let model = lxfml::read(source, limits.max_lxfml_bytes())?;
        let count = model.parts.len();
        let limit = limits.max_model_bricks as usize;
        if count == 0 {
            return Err(MakeError::NoBricks);
        }
        if limit != 0 && count > limit {
            return Err(MakeError::Input(format!(
                "the model has {count} bricks, more than max_model_bricks ({limit})"
            )));
        }
        Ok(model)
    }

    /// Nearest first.
    fn assemble_levels<'m>(&self, model: &'m Model) -> Result<Vec<Assembly<'m>>, MakeError> {
        let levels = self.settings.model.lods.iter();
        levels.map(|&level| self.assemble(model, level)).collect()
    }

    fn assemble<'m>(&self, model: &'m Model, level: u8) -> Result<Assembly<'m>, MakeError> {
        let assembly = mesh::assemble(self.library, model, level, self.settings, self.supervisor)?;
        if assembly.bricks.is_empty() {
            return Err(self.no_geometry(&assembly));
        }
        Ok(assembly)
    }

    /// It is the machine's fault if the client has lost all its bricks, and else the model's.
    fn no_geometry(&self, assembly: &Assembly) -> MakeError {
        let client = self.library.client();
        if !client.has_bricks() {
            let res = client.res().display();
            return MakeError::Machine(format!("{res} no longer holds brickprimitives"));
        }
        let designs = stats::list_designs(&assembly.missing_designs);
        let mut message =
            format!("the client has no geometry for any of the model's designs ({designs})");
        for reason in assembly.notes.iter().take(MAX_LISTED_REASONS) {
            message += &format!("; {reason}");
        }
        MakeError::Input(message)
    }

    fn find_visible_faces<'l>(&self, levels: &'l [Assembly]) -> Result<Vec<Survey<'l>>, Cancelled> {
        levels
            .iter()
            .map(|level| mesh::survey(&level.bricks, &self.settings.model, self.supervisor))
            .collect()
    }

    /// Only now is the size of the mesh known, and most of the job's memory is still unspent.
    fn reserve_memory(&self, levels: &[Assembly], surveys: &[Survey]) -> Result<(), Cancelled> {
        let design_bytes: usize = levels.iter().map(|level| level.design_bytes).sum();
        let triangles: usize = surveys.iter().map(Survey::visible_triangles).sum();
        let mesh_bytes = triangles as u64 * BYTES_PER_VISIBLE_TRIANGLE;
        self.supervisor
            .reserve_memory(BASE_JOB_BYTES + design_bytes as u64 + mesh_bytes)
    }

    /// Paints the visible faces, bakes their light and joins them into shapes.
    fn build_mesh(
        &self,
        surveys: Vec<Survey>,
        model_id: i64,
        unlit_twin: UnlitTwin,
    ) -> Result<Mesh, Cancelled> {
        let Self {
            library,
            settings,
            supervisor,
        } = *self;
        let mut mesh = Mesh::new(settings);
        for (index, survey) in surveys.into_iter().enumerate() {
            let keeps_unlit = index == 0 && unlit_twin == UnlitTwin::Wanted;
            let shapes =
                survey.into_shapes(library, model_id, keeps_unlit, settings, supervisor)?;
            mesh.add_level(shapes, &settings.finishes);
        }
        Ok(mesh)
    }

    fn physics(&self, bricks: &[Brick]) -> Result<PhysicsFile, Cancelled> {
        let (placed, note) = physics::placed_boxes(self.library, bricks);
        self.supervisor.checkpoint()?;
        let mut joined = physics::join(&placed);
        self.supervisor.checkpoint()?;
        let bodies = physics::bodies(&mut joined);
        let hkx = Download::of(&hkx::write(&bodies), self.supervisor)?;
        let stats = PhysicsStats {
            bodies: bodies.len(),
            boxes: joined.len(),
            boxes_before_joining: placed.len(),
        };
        Ok(PhysicsFile { hkx, stats, note })
    }
}

fn level_stats(mesh: &Mesh, levels: &[Assembly]) -> Vec<LevelStats> {
    let numbered = levels.iter().enumerate();
    numbered
        .map(|(index, level)| LevelStats::new(mesh, index, &level.bricks))
        .collect()
}

fn notes(nearest: &Assembly, physics: Option<&PhysicsFile>) -> Vec<String> {
    let mut notes = nearest.notes.clone();
    if let Some(physics) = physics
        && let Some(note) = &physics.note
    {
        notes.push(note.clone());
    }
    notes
}
