//! The most memory that a job can need, beside the model and the designs that it has loaded.
//!
//! A job's stages follow each other, so it needs what they all keep and the most that one of them
//! adds. `tests/memory/` holds these figures against the allocator's own count.

use super::job::Job;
use crate::geometry::Shape;
use crate::icon;
use crate::mesh::{self, Assembly, Kept, MeshSize};
use crate::settings::IconSettings;
use crate::supervisor::{self, Cancelled, Supervisor};

/// For a brick's place in the ray tracer's tree and in the lists of tasks.
const BYTES_PER_BRICK: usize = 600;
/// For the point of each triangle that is in view.
const BYTES_PER_SEARCHED_TRIANGLE: usize = 8;
/// For a shape's copies while it is joined and simplified, and the tables of those steps.
const MERGING_BYTES_PER_VERTEX: usize = 350;
/// Each thread's compressor, with its input and output.
const DEFLATER_BYTES: usize = 1 << 20;
/// Deflating leaves at most this much of a mesh. It is about a quarter unless every brick lies at
/// an angle of its own.
const MAX_DEFLATED_PERCENT: usize = 70;

/// While a collision box is placed, joined, written and deflated.
const BYTES_PER_BOX: usize = 1000;
/// Its share of the finished file.
const KEPT_BYTES_PER_BOX: usize = 200;

/// A brick's node in a GLB: in lists, and as text.
const BYTES_PER_NODE: usize = 500;
/// The same for one of its surfaces, if no other brick has that colour.
const BYTES_PER_PAINTED_SURFACE: usize = 700;

/// What a job makes of its mesh.
#[derive(Clone, Copy)]
pub enum Product {
    /// All of a model's files, with physics for that many boxes.
    Files {
        boxes: usize,
    },
    PlainNif,
}

pub struct Forecast<'a> {
    product: Product,
    icon_settings: &'a IconSettings,
    has_glass: bool,
    /// What stays from the first stage to the last.
    lasting_bytes: usize,
    /// What the search keeps until the light is baked.
    survey_bytes: usize,
    /// What making one level's grid adds.
    grid_bytes: usize,
    /// What the threads that work on single bricks add.
    scratch_bytes: usize,
    /// By level that is made from bricks. They allow for every face until it has been searched.
    mesh_sizes: Vec<MeshSize>,
    /// How many levels follow those.
    simplified_levels: usize,
}

impl<'a> Forecast<'a> {
    pub fn new(job: &Job<'a>, levels: &[Assembly], product: Product) -> Result<Self, Cancelled> {
        let mut forecast = Self {
            product,
            icon_settings: &job.settings.icon,
            has_glass: levels[0].bricks.iter().any(|brick| brick.transparent),
            lasting_bytes: 0,
            survey_bytes: 0,
            grid_bytes: 0,
            scratch_bytes: 0,
            mesh_sizes: Vec::new(),
            simplified_levels: job.settings.model.lods.len() - levels.len(),
        };
        for level in levels {
            forecast.add_level(job, level)?;
        }
        if forecast.mesh_sizes[0].has_glitter {
            forecast.lasting_bytes += mesh::glitter::memory_bytes(&job.settings.finishes);
        }
        Ok(forecast)
    }

    fn add_level(&mut self, job: &Job, level: &Assembly) -> Result<(), Cancelled> {
        let mut size = MeshSize::default();
        let mut scratch_of_all_bricks = 0;
        for brick in &level.bricks {
            job.reservation.checkpoint()?;
            let kept = Kept::all(brick);
            let brick_size = job.size_of(brick, kept);
            size = size + brick_size;
            scratch_of_all_bricks += brick_size.scratch_bytes;
            self.survey_bytes += BYTES_PER_BRICK + BYTES_PER_SEARCHED_TRIANGLE * kept.triangles;
        }
        let scratch = scratch_of_all_bricks.min(supervisor::max_threads() * size.scratch_bytes);
        self.scratch_bytes = self.scratch_bytes.max(scratch);
        self.mesh_sizes.push(size);
        self.lasting_bytes += level.design_bytes;

        // Any brick may be in the tree of lamps too.
        if job.settings.bakes_glow() {
            self.survey_bytes += BYTES_PER_BRICK * level.bricks.len();
        }

        let settings = &job.settings.model;
        if settings.remove_hidden_faces || settings.bake_ao {
            let grid = mesh::grid_bytes(&level.bricks);
            self.survey_bytes += grid.afterwards;
            self.grid_bytes = self.grid_bytes.max(grid.while_made - grid.afterwards);
        }
        Ok(())
    }

    pub fn set_mesh_size(&mut self, level: usize, size: MeshSize) {
        self.mesh_sizes[level] = size;
    }

    pub fn peak_bytes(&self) -> usize {
        let mut mesh: MeshSize = self.mesh_sizes.iter().copied().sum();
        let mut finer = self.mesh_sizes[self.mesh_sizes.len() - 1];
        // While a level is simplified it can be as large as the one before.
        let mut layer_bytes = 0;
        if self.simplified_levels > 0 {
            layer_bytes = finer.max_memory_bytes - finer.simplified().max_memory_bytes;
        }
        for _ in 0..self.simplified_levels {
            finer = finer.simplified();
            mesh = mesh + finer;
        }
        let merged_at_once = supervisor::max_threads() * Shape::LIMIT;
        let largest_level = self.mesh_sizes.iter().map(|size| size.max_vertices).max();
        let merged_vertices = merged_at_once.min(largest_level.unwrap_or(0));
        let merging = MERGING_BYTES_PER_VERTEX * merged_vertices + layer_bytes;

        let searching = self.survey_bytes + self.grid_bytes.max(self.scratch_bytes);
        let building = self.survey_bytes + mesh.max_memory_bytes + merging.max(self.scratch_bytes);
        let writing = mesh.max_memory_bytes + self.writing_bytes(&mesh);
        self.lasting_bytes + searching.max(building).max(writing)
    }

    /// Beside the mesh.
    fn writing_bytes(&self, mesh: &MeshSize) -> usize {
        let Product::Files { boxes } = self.product else {
            return mesh.max_file_bytes;
        };
        let nearest = &self.mesh_sizes[0];
        let lit = mesh.max_file_bytes / 100 * MAX_DEFLATED_PERCENT;
        let unlit = nearest.max_file_bytes / 100 * MAX_DEFLATED_PERCENT;
        let icon = icon::memory_bytes(self.icon_settings, nearest.max_vertices, self.has_glass);
        // A gzip file is in memory twice while its pieces are joined.
        let encoding = icon + lit + lit.max(2 * unlit) + KEPT_BYTES_PER_BOX * boxes;
        encoding.max(BYTES_PER_BOX * boxes) + deflaters_bytes()
    }
}

pub fn physics_job_bytes(level: &Assembly, boxes: usize) -> usize {
    level.design_bytes + BYTES_PER_BOX * boxes + deflaters_bytes()
}

/// No design is made ready for rays, which leaves room for its copies as a shape and in the file.
pub fn instances_job_bytes(level: &Assembly) -> usize {
    let mut bytes = level.design_bytes;
    for brick in &level.bricks {
        bytes += BYTES_PER_NODE + BYTES_PER_PAINTED_SURFACE * brick.design.surface_count;
    }
    bytes
}

fn deflaters_bytes() -> usize {
    DEFLATER_BYTES * supervisor::max_threads()
}
