//! `stats.json`. Its names are those that DLU's dashboard reads.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use serde::Serialize;

use crate::mesh::{Brick, Finish, Mesh};
use crate::settings::ModelSettings;

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Stats {
    pub version: u32,
    /// Parts in the LXFML.
    pub bricks: usize,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub missing_designs: Vec<u32>,
    pub lods: Vec<LevelStats>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub physics: Option<PhysicsStats>,
    pub ms: Timings,
    pub settings: SettingsUsed,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
}

impl Stats {
    /// What a person should hear about the model.
    pub fn remarks(&self) -> Vec<String> {
        let designs: Vec<String> = self
            .missing_designs
            .iter()
            .take(20)
            .map(u32::to_string)
            .collect();
        let skipped = (!designs.is_empty()).then(|| {
            format!(
                "skipped designs that the client lacks: {}",
                designs.join(", ")
            )
        });
        skipped
            .into_iter()
            .chain(self.notes.iter().cloned())
            .collect()
    }
}

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct LevelStats {
    pub lod: u8,
    pub near: f32,
    pub far: f32,
    pub opaque_before: usize,
    pub opaque_after: usize,
    pub transparent: usize,
    pub vertices: usize,
    pub shapes: usize,
    /// Triangles by node name.
    pub groups: BTreeMap<String, usize>,
}

impl LevelStats {
    pub fn new(mesh: &Mesh, index: usize, bricks: &[Brick]) -> Self {
        let as_built = |transparent| {
            bricks
                .iter()
                .filter(|brick| brick.transparent == transparent)
                .map(|brick| brick.design.triangles_as_built)
                .sum()
        };
        let groups = || {
            mesh.groups.iter().map(|group| {
                (
                    group,
                    group.shapes[index]
                        .iter()
                        .map(|shape| shape.triangles.len())
                        .sum::<usize>(),
                )
            })
        };
        let shapes = || mesh.groups.iter().flat_map(|group| &group.shapes[index]);
        let level = mesh.levels[index];
        Self {
            lod: level.number,
            near: level.near,
            far: level.far,
            opaque_before: as_built(false),
            opaque_after: groups()
                .filter(|(group, _)| !group.transparent && group.finish != Finish::Sparkle)
                .map(|(_, count)| count)
                .sum(),
            transparent: as_built(true),
            vertices: shapes().map(|shape| shape.positions.len()).sum(),
            shapes: shapes().count(),
            groups: groups()
                .filter(|(_, count)| *count > 0)
                .map(|(group, count)| (group.name.clone(), count))
                .collect(),
        }
    }
}

#[derive(Clone, Copy, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct PhysicsStats {
    pub bodies: usize,
    pub boxes: usize,
    pub boxes_before_joining: usize,
}

/// Wall time, written as whole milliseconds.
#[derive(Clone, Copy, Debug, Default)]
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

#[derive(Clone, Copy, Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Timings {
    pub build: Milliseconds,
    pub hidden_surfaces: Milliseconds,
    pub ambient_occlusion: Milliseconds,
    pub icon: Milliseconds,
    /// Writing the NIFs, hashing and deflating.
    pub compress: Milliseconds,
    pub physics: Milliseconds,
    pub total: Milliseconds,
}

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct SettingsUsed {
    palette: &'static str,
    color_variation: f32,
    transparent_opacity: f32,
    ao: bool,
    ao_samples: u32,
    ao_distance: f32,
    ao_strength: f32,
    remove_hidden_faces: bool,
    ground_plane: bool,
    hsr_resolution: u32,
    rays: &'static str,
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
