//! The frame of a finished mesh: its levels' ranges, and a group for each shader.

use std::sync::Arc;

use super::glitter;
use crate::geometry::{Finish, GROUPS, Group, GroupKind, Level, MODEL_NAME, Mesh, Shape};
use crate::settings::{FinishSettings, MakeSettings, ModelSettings};

/// The client's shader for plastic. Only opaque plastic has a setting to choose another.
const PLASTIC_SHADER: u32 = 1;
/// The value of a `shader_*` setting that switches its finish off.
const NO_SHADER: u32 = 0;

impl Mesh {
    /// A mesh whose levels are yet to be added, nearest first.
    pub fn new(settings: &MakeSettings) -> Self {
        let groups = GROUPS.iter().map(|kind| empty_group(kind, settings));
        Self {
            levels: levels(&settings.model),
            groups: groups.collect(),
        }
    }

    /// Adds the next level's shapes, given by group. A group gets its texture with its first shape.
    pub fn add_level(&mut self, shapes: Vec<Vec<Shape>>, settings: &FinishSettings) {
        for (group, shapes) in self.groups.iter_mut().zip(shapes) {
            if group.texture.is_none() && !shapes.is_empty() {
                group.texture = glitter::texture(group.finish, settings).map(Arc::new);
            }
            group.shapes.push(shapes);
        }
    }
}

pub fn is_switched_on(finish: Finish, settings: &FinishSettings) -> bool {
    shader(finish, settings) != NO_SHADER
}

/// The position in [`GROUPS`] of the group for such surfaces.
pub fn group_index(finish: Finish, transparent: bool) -> usize {
    GROUPS
        .iter()
        .position(|group| group.finish == finish && group.transparent == transparent)
        .expect("only plastic and glitter are transparent")
}

/// Sparkles are cut out by an alpha test, so they count as opaque even on glass.
pub fn sparkle_group() -> usize {
    let transparent = false;
    group_index(Finish::Sparkle, transparent)
}

fn shader(finish: Finish, settings: &FinishSettings) -> u32 {
    match finish {
        Finish::Plastic => PLASTIC_SHADER,
        Finish::Metal => settings.shader_metal,
        Finish::Brushed => settings.shader_brushed,
        Finish::Glow => settings.shader_glow,
        Finish::Glitter => settings.shader_glitter,
        Finish::Sparkle => settings.shader_glitter_sparkle,
    }
}

fn empty_group(kind: &GroupKind, settings: &MakeSettings) -> Group {
    let shader = if kind.finish == Finish::Plastic && !kind.transparent {
        settings.model.shader_opaque.clone()
    } else {
        format!("{:02}", shader(kind.finish, &settings.finishes))
    };
    let emissive = if kind.finish == Finish::Glow {
        settings.finishes.glow_emissive
    } else {
        0.0
    };
    Group {
        name: format!("S{shader}_{}_{MODEL_NAME}", kind.word),
        finish: kind.finish,
        transparent: kind.transparent,
        emissive,
        texture: None,
        shapes: Vec::new(),
    }
}

/// LU Toolbox's ranges: the first level starts at `lod_distance_0`, each other at its own distance,
/// and each ends where the next starts.
fn levels(settings: &ModelSettings) -> Vec<Level> {
    let distance_by_level = [
        settings.lod_distance_0,
        settings.lod_distance_1,
        settings.lod_distance_2,
        settings.lod_distance_3,
    ];
    let mut levels = Vec::new();
    let mut near = settings.lod_distance_0;
    for (index, &number) in settings.lods.iter().enumerate() {
        let far = match settings.lods.get(index + 1) {
            Some(&next) => distance_by_level[usize::from(next)],
            None => settings.lod_cull,
        };
        levels.push(Level { number, near, far });
        near = far;
    }
    levels
}
