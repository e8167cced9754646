//! From placed parts to the shapes of a finished model.

mod assemble;
mod divide;
pub mod glitter;
mod hidden_faces;
mod level;
mod light_fit;
mod merge;
mod occlusion;
mod open_air;
mod paint;
mod pieces;

use std::sync::Arc;

pub use assemble::{Assembly, Brick, assemble};
pub use level::{Survey, survey};

pub use crate::geometry::{Finish, Group, Level, Mesh};
use crate::geometry::{GROUPS, GroupKind, Shape};
use crate::settings::{FinishSettings, MakeSettings, ModelSettings};

impl Finish {
    /// 0 when the finish is switched off.
    fn shader(self, settings: &FinishSettings) -> u32 {
        match self {
            Self::Plastic => 1,
            Self::Metal => settings.shader_metal,
            Self::Brushed => settings.shader_brushed,
            Self::Glow => settings.shader_glow,
            Self::Glitter => settings.shader_glitter,
            Self::Sparkle => settings.shader_glitter_sparkle,
        }
    }

    fn group_index(self, transparent: bool) -> usize {
        GROUPS
            .iter()
            .position(|group| group.finish == self && group.transparent == transparent)
            .expect("only plastic and glitter are transparent")
    }
}

impl Mesh {
    /// A mesh whose levels are yet to be added, nearest first.
    pub fn new(settings: &MakeSettings) -> Self {
        let group = |kind: &GroupKind| {
            let GroupKind {
                word,
                finish,
                transparent,
            } = *kind;
            let shader = match (finish, transparent) {
                (Finish::Plastic, false) => settings.model.shader_opaque.clone(),
                _ => format!("{:02}", finish.shader(&settings.finishes)),
            };
            let emissive = if finish == Finish::Glow {
                settings.finishes.glow_emissive
            } else {
                0.0
            };
            Group {
                name: format!("S{shader}_{word}_Model"),
                finish,
                transparent,
                emissive,
                texture: None,
                shapes: Vec::new(),
            }
        };
        Self {
            levels: levels(&settings.model),
            groups: GROUPS.iter().map(group).collect(),
        }
    }

    /// Adds the next level's shapes, given by group.
    pub fn add_level(&mut self, shapes: Vec<Vec<Shape>>, settings: &FinishSettings) {
        for (group, shapes) in self.groups.iter_mut().zip(shapes) {
            if group.texture.is_none() && !shapes.is_empty() {
                group.texture = glitter::texture(group.finish, settings).map(Arc::new);
            }
            group.shapes.push(shapes);
        }
    }
}

/// LU Toolbox's ranges: the first level starts at `lod_distance_0`, each other at its own distance, and each ends
/// where the next starts.
fn levels(settings: &ModelSettings) -> Vec<Level> {
    let distances = [
        settings.lod_distance_0,
        settings.lod_distance_1,
        settings.lod_distance_2,
        settings.lod_distance_3,
    ];
    let start = |index: usize| match settings.lods.get(index) {
        Some(&number) => distances[if index == 0 { 0 } else { usize::from(number) }],
        None => settings.lod_cull,
    };
    settings
        .lods
        .iter()
        .enumerate()
        .map(|(index, &number)| Level {
            number,
            near: start(index),
            far: start(index + 1),
        })
        .collect()
}
