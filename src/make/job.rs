//! The steps of the pipeline, and the limits that each checks before it spends.

use std::sync::{Mutex, PoisonError};

use super::forecast::Forecast;
use super::{Download, PhysicsFile, assemblies};
use crate::bricks::Library;
use crate::errors::MakeError;
use crate::formats::lxfml::{self, ReadModel};
use crate::formats::{hkx, text};
use crate::mesh::{self, Assembly, Brick, Built, Kept, Mesh, MeshSize, Survey};
use crate::physics;
use crate::settings::MakeSettings;
use crate::stats::PhysicsStats;
use crate::supervisor::{Cancelled, Reservation, Supervisor};

/// An error gives no more reasons for missing designs than this.
const MAX_LISTED_REASONS: usize = 3;
/// Before they are joined.
const MAX_COLLISION_BOXES: usize = 1_000_000;
/// For the tree that counts a brick's neighbours, while it is built.
const CROWDING_BYTES_PER_BRICK: usize = 500;

/// What every step needs. The steps are its methods.
pub struct Job<'a> {
    pub library: &'a Library,
    pub settings: &'a MakeSettings,
    /// The job's supervisor.
    pub reservation: Reservation<'a>,
}

impl<'a> Job<'a> {
    pub fn new(
        library: &'a Library,
        settings: &'a MakeSettings,
        supervisor: &'a dyn Supervisor,
    ) -> Self {
        Self {
            library,
            settings,
            reservation: Reservation::new(supervisor),
        }
    }

    pub fn read(&self, source: &[u8]) -> Result<ReadModel, MakeError> {
        let limits = &self.settings.limits;
        self.reservation.hold(source.len());
        let read = lxfml::read_reserving(source, limits.max_lxfml_bytes(), &self.reservation);
        // A reader that was stopped fails as if its input were damaged.
        self.reservation.checkpoint()?;
        let mut read = read?;
        assemblies::expand(self.library, &mut read, &self.reservation)?;

        let count = read.model.parts.len();
        let limit = limits.max_model_bricks as usize;
        if count == 0 && read.notes.is_empty() {
            return Err(MakeError::NoBricks);
        }
        if count == 0 {
            let reasons = read.notes.join("; ");
            return Err(MakeError::Input(format!("no part is usable: {reasons}")));
        }
        if limit != 0 && count > limit {
            return Err(MakeError::Input(format!(
                "the model has {count} bricks, more than max_model_bricks ({limit})"
            )));
        }
        Ok(read)
    }

    /// Nearest first, with flex parts still straight.
    pub fn place_levels<'m>(&self, read: &'m ReadModel) -> Result<Vec<Assembly<'m>>, MakeError> {
        let mut levels = Vec::new();
        for &level in mesh::levels_from_bricks(&self.settings.model) {
            levels.push(self.place(read, level)?);
        }
        self.check_unsearched_size(&levels)?;
        for level in &mut levels {
            mesh::leave_out_copies(level, &self.reservation)?;
        }
        Ok(levels)
    }

    fn place<'m>(&self, read: &'m ReadModel, level: u8) -> Result<Assembly<'m>, MakeError> {
        let model = &read.model;
        let assembly = mesh::place(self.library, model, level, self.settings, &self.reservation)?;
        if assembly.bricks.is_empty() {
            return Err(self.no_geometry(read, &assembly));
        }
        Ok(assembly)
    }

    /// It is the machine's fault if the client has lost all its bricks, and else the model's.
    fn no_geometry(&self, read: &ReadModel, assembly: &Assembly) -> MakeError {
        let client = self.library.client();
        if !client.has_bricks() {
            let res = client.res().display();
            return MakeError::Machine(format!("{res} no longer holds brickprimitives"));
        }
        let mut message = "the client has no geometry for any of the model's designs".to_owned();
        if !assembly.missing_designs.is_empty() {
            message += &format!(" ({})", text::list_ids(&assembly.missing_designs));
        }
        let reasons = assembly.notes.iter().chain(&read.notes);
        for reason in reasons.take(MAX_LISTED_REASONS) {
            message += &format!("; {reason}");
        }
        MakeError::Input(message)
    }

    /// Bricks that keep all their faces tell at once whether the mesh will be too large.
    fn check_unsearched_size(&self, levels: &[Assembly]) -> Result<(), MakeError> {
        let is_searched = self.settings.model.remove_hidden_faces;
        let mut bytes = 0;
        for brick in levels.iter().flat_map(|level| &level.bricks) {
            self.reservation.checkpoint()?;
            if brick.transparent || !is_searched {
                bytes += self.size_of(brick, Kept::all(brick)).file_bytes;
            }
        }
        if bytes <= self.max_mesh_bytes() {
            return Ok(());
        }
        let size = bytes.div_ceil(1 << 20);
        let limit = self.settings.limits.max_mesh_mb;
        let (what, fewer) = if is_searched {
            ("the model's transparent bricks", "transparent or glitter")
        } else {
            ("the model with all its faces", "detailed")
        };
        Err(MakeError::Input(format!(
            "{what} would make a mesh of {size} MiB, more than max_mesh_mb ({limit}); use fewer \
             {fewer} bricks, or raise the setting"
        )))
    }

    pub fn size_of(&self, brick: &Brick, kept: Kept) -> MeshSize {
        MeshSize::of(self.library, brick, kept, self.settings)
    }

    fn max_mesh_bytes(&self) -> usize {
        (self.settings.limits.max_mesh_mb as usize) << 20
    }

    pub fn check_crowding(&self, level: &Assembly) -> Result<(), MakeError> {
        self.reservation
            .for_step(CROWDING_BYTES_PER_BRICK * level.bricks.len())?;
        let limit = self.settings.limits.max_brick_crowding;
        mesh::check_crowding(&level.bricks, limit, &self.reservation)
    }

    pub fn count_boxes(&self, bricks: &[Brick]) -> Result<usize, MakeError> {
        let count = physics::count_boxes(self.library, bricks, &self.reservation)?;
        if count > MAX_COLLISION_BOXES {
            return Err(MakeError::Input(format!(
                "the model gets no physics file: its bricks have {count} collision boxes, more \
                 than the limit of {MAX_COLLISION_BOXES}; split it into several models"
            )));
        }
        Ok(count)
    }

    pub fn bend(&self, levels: &mut [Assembly]) -> Result<(), Cancelled> {
        for level in levels {
            level.bend_flex_parts(self.library, &self.reservation)?;
        }
        Ok(())
    }

    /// Each level's result lowers the reservation. It stops as soon as the faces found are too many
    /// for `max_mesh_mb`, which they are in the end whatever the order of the bricks.
    pub fn find_visible_faces<'l>(
        &self,
        levels: &'l [Assembly],
        forecast: &mut Forecast,
    ) -> Result<Vec<Survey<'l>>, MakeError> {
        let mut surveys = Vec::new();
        let mut bytes_left = self.max_mesh_bytes();
        for (index, level) in levels.iter().enumerate() {
            let (survey, size) = self.survey(&level.bricks, bytes_left)?;
            if size.file_bytes > bytes_left {
                return Err(self.too_much_in_view(&levels[0].bricks));
            }
            bytes_left -= size.file_bytes;
            surveys.push(survey);
            forecast.set_mesh_size(index, size);
            self.reservation.for_the_rest(forecast.peak_bytes())?;
        }
        Ok(surveys)
    }

    /// The survey is of no use if its size is more than `max_bytes`.
    fn survey<'l>(
        &self,
        bricks: &'l [Brick],
        max_bytes: usize,
    ) -> Result<(Survey<'l>, MeshSize), Cancelled> {
        let total = Mutex::new(MeshSize::default());
        let lock_total = || total.lock().unwrap_or_else(PoisonError::into_inner);
        let still_fits = |brick: &Brick, kept| {
            let size = self.size_of(brick, kept);
            let mut total = lock_total();
            *total = *total + size;
            total.file_bytes <= max_bytes
        };
        let settings = &self.settings.model;
        let survey = mesh::survey_while(bricks, settings, &self.reservation, &still_fits)?;
        Ok((survey, *lock_total()))
    }

    fn too_much_in_view(&self, bricks: &[Brick]) -> MakeError {
        let count = bricks.len();
        let triangles: usize = bricks
            .iter()
            .map(|brick| brick.design.triangles.len())
            .sum();
        let limit = self.settings.limits.max_mesh_mb;
        MakeError::Input(format!(
            "the visible faces of the model's {count} bricks ({triangles} triangles as built) \
             would make a mesh of more than max_mesh_mb ({limit}); use fewer detailed bricks, or \
             raise the setting"
        ))
    }

    /// Paints the visible faces, bakes their light, joins them into shapes and simplifies those.
    pub fn build_mesh(&self, surveys: Vec<Survey>, model_id: i64) -> Result<Built, MakeError> {
        let built = mesh::build(
            surveys,
            self.library,
            model_id,
            self.settings,
            &self.reservation,
        )?;
        self.check_finished_size(&built.mesh)?;
        Ok(built)
    }

    /// The size of a simplified level is not known before it is made.
    fn check_finished_size(&self, mesh: &Mesh) -> Result<(), MakeError> {
        let bytes = mesh::file_bytes(mesh);
        if bytes <= self.max_mesh_bytes() {
            return Ok(());
        }
        let size = bytes.div_ceil(1 << 20);
        let limit = self.settings.limits.max_mesh_mb;
        Err(MakeError::Input(format!(
            "with its far levels the model makes a mesh of {size} MiB, more than max_mesh_mb \
             ({limit}); use fewer detailed bricks, set max_mesh_triangles, or raise the setting"
        )))
    }

    pub fn physics(&self, bricks: &[Brick]) -> Result<PhysicsFile, Cancelled> {
        let supervisor = &self.reservation;
        let (placed, note) = physics::placed_boxes_pausing(self.library, bricks, supervisor)?;
        let mut joined = physics::join_pausing(&placed, supervisor);
        supervisor.checkpoint()?;
        let bodies = physics::bodies_pausing(&mut joined, supervisor);
        supervisor.checkpoint()?;
        let hkx = Download::of(&hkx::write_pausing(&bodies, supervisor), supervisor)?;
        let stats = PhysicsStats {
            bodies: bodies.len(),
            boxes: joined.len(),
            boxes_before_joining: placed.len(),
        };
        Ok(PhysicsFile { hkx, stats, note })
    }
}
