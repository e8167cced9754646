//! `stats.json`. Its names are those that DLU's dashboard reads.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::formats::text::list_ids;
use crate::geometry::{Finish, Mesh};
use crate::mesh::Brick;
use crate::settings::ModelSettings;

/// What went into a model's files, and how long they took to make.
#[derive(Clone, Debug, Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Stats {
    /// The version of this format.
    pub version: u32,
    /// Parts in the LXFML, with an assembly counted as the parts that it stands for.
    pub bricks: usize,
    /// Bricks as a builder counts them: a hinge is one brick of two parts. Files that version 0.1
    /// or DLU's own server wrote lack this.
    pub whole_bricks: usize,
    /// Designs that the client has no geometry for, ascending. Left out when there are none.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub missing_designs: Vec<u32>,
    /// Colours that neither the palette nor the client has, ascending. They are drawn in black.
    /// Left out when there are none.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub unknown_colors: Vec<u32>,
    /// The levels of detail, nearest first.
    pub lods: Vec<LevelStats>,
    /// Left out unless the model was simplified to fit `max_mesh_triangles`.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub budget: Option<BudgetStats>,
    /// Left out when no physics file was made.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub physics: Option<PhysicsStats>,
    /// The time that each step took.
    pub ms: Timings,
    /// The settings that the model was made with.
    pub settings: SettingsUsed,
    /// Flaws that did not stop the job, in words. Left out when there are none.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
}

impl Stats {
    /// What a person should hear about the model.
    pub fn remarks(&self) -> Vec<String> {
        let mut remarks = Vec::new();
        if !self.missing_designs.is_empty() {
            let designs = list_ids(&self.missing_designs);
            remarks.push(format!("skipped designs that the client lacks: {designs}"));
        }
        if !self.unknown_colors.is_empty() {
            let colors = list_ids(&self.unknown_colors);
            remarks.push(format!("drew unknown colours in black: {colors}"));
        }
        remarks.extend_from_slice(&self.notes);
        remarks
    }
}

/// One level of detail.
#[derive(Clone, Debug, Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct LevelStats {
    /// The level's number; 0 is the finest.
    pub lod: u8,
    /// The distance from which the level is shown.
    pub near: f32,
    /// The distance up to which the level is shown.
    pub far: f32,
    /// Triangles of opaque bricks, as built.
    pub opaque_before: usize,
    /// Opaque triangles in the finished mesh, not counting sparkles.
    pub opaque_after: usize,
    /// Triangles of transparent bricks, as built.
    pub transparent: usize,
    /// Transparent triangles in the finished mesh.
    pub transparent_after: usize,
    /// Vertices in the finished mesh.
    pub vertices: usize,
    /// NIF shapes in the finished mesh.
    pub shapes: usize,
    /// Triangles by node name. Nodes without any are left out.
    pub groups: BTreeMap<String, usize>,
}

impl LevelStats {
    /// The figures of `mesh.levels[index]`, which was made from `bricks` or simplified from them.
    pub fn new(mesh: &Mesh, index: usize, bricks: &[Brick]) -> Self {
        let level = mesh.levels[index];
        let mut stats = Self {
            lod: level.number,
            near: level.near,
            far: level.far,
            opaque_before: 0,
            opaque_after: 0,
            transparent: 0,
            transparent_after: 0,
            vertices: 0,
            shapes: 0,
            groups: BTreeMap::new(),
        };
        for brick in bricks {
            if brick.transparent {
                stats.transparent += brick.design.triangles_as_built;
            } else {
                stats.opaque_before += brick.design.triangles_as_built;
            }
        }
        for group in &mesh.groups {
            let mut triangles = 0;
            for shape in &group.shapes[index] {
                triangles += shape.triangles.len();
                stats.vertices += shape.positions.len();
                stats.shapes += 1;
            }
            if group.transparent {
                stats.transparent_after += triangles;
            } else if group.finish != Finish::Sparkle {
                stats.opaque_after += triangles;
            }
            if triangles > 0 {
                stats.groups.insert(group.name.clone(), triangles);
            }
        }
        stats
    }
}

/// How the nearest level was made to fit. Its triangles count with glass and sparkles.
#[derive(Clone, Copy, Debug, Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct BudgetStats {
    /// The setting `max_mesh_triangles`.
    pub max_triangles: usize,
    /// Before it was simplified.
    pub triangles_before: usize,
    /// In the finished mesh.
    pub triangles_after: usize,
}

impl BudgetStats {
    pub(crate) fn new(
        triangles_before: usize,
        nearest: &LevelStats,
        settings: &ModelSettings,
    ) -> Self {
        Self {
            max_triangles: settings.max_mesh_triangles as usize,
            triangles_before,
            triangles_after: nearest.groups.values().sum(),
        }
    }

    pub(crate) fn note(&self) -> String {
        format!(
            "simplified from {} to {} triangles to fit max_mesh_triangles ({})",
            self.triangles_before, self.triangles_after, self.max_triangles
        )
    }
}

/// What the physics file holds.
#[derive(Clone, Copy, Debug, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct PhysicsStats {
    /// Rigid bodies.
    pub bodies: usize,
    /// Boxes in all bodies.
    pub boxes: usize,
    /// Boxes of all bricks, before neighbours were joined.
    pub boxes_before_joining: usize,
}

/// Wall time, written as whole milliseconds.
#[derive(Clone, Copy, Debug, Default, ToSchema)]
#[schema(value_type = u64)]
pub struct Milliseconds(pub Duration);

impl Milliseconds {
    /// Runs `work` and adds the time that it takes.
    pub fn time<T>(&mut self, work: impl FnOnce() -> T) -> T {
        let start = Instant::now();
        let result = work();
        self.0 += start.elapsed();
        result
    }
}

impl Serialize for Milliseconds {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_u64(self.0.as_millis() as u64)
    }
}

/// The wall time of each step of a job.
#[derive(Clone, Copy, Debug, Default, Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Timings {
    /// Reading the LXFML and loading its designs.
    pub build: Milliseconds,
    /// Finding the faces that can be seen.
    pub hidden_surfaces: Milliseconds,
    /// Baking the light, building the shapes and simplifying them.
    pub ambient_occlusion: Milliseconds,
    /// Drawing and encoding the icon.
    pub icon: Milliseconds,
    /// Writing the NIFs, hashing and deflating.
    pub compress: Milliseconds,
    /// Making the physics file.
    pub physics: Milliseconds,
    /// The whole job, pauses included.
    pub total: Milliseconds,
}

/// The settings that the dashboard shows beside a model.
#[derive(Clone, Debug, Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct SettingsUsed {
    /// The setting `color_palette`.
    palette: &'static str,
    /// The setting `color_variation`.
    color_variation: f32,
    /// The setting `transparent_opacity`.
    transparent_opacity: f32,
    /// The setting `bake_ao`.
    ao: bool,
    /// The setting `ao_samples`.
    ao_samples: u32,
    /// The setting `ao_distance`.
    ao_distance: f32,
    /// The setting `ao_strength`.
    ao_strength: f32,
    /// The setting `remove_hidden_faces`.
    remove_hidden_faces: bool,
    /// The setting `hsr_ground_plane`.
    ground_plane: bool,
    /// The setting `hsr_resolution`.
    hsr_resolution: u32,
    /// Always `native`, since there is one ray tracer.
    rays: &'static str,
    /// Always `off`, since there is no denoiser.
    denoise: &'static str,
}

impl SettingsUsed {
    pub fn new(settings: &ModelSettings) -> Self {
        Self {
            palette: settings.color_palette.name(),
            color_variation: settings.color_variation,
            transparent_opacity: settings.transparent_opacity,
            ao: settings.bake_ao,
            ao_samples: settings.ao_samples,
            ao_distance: settings.ao_distance,
            ao_strength: settings.ao_strength,
            remove_hidden_faces: settings.remove_hidden_faces,
            ground_plane: settings.hsr_ground_plane,
            hsr_resolution: settings.hsr_resolution,
            rays: "native",
            denoise: "off",
        }
    }
}
