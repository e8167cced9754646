//! A finished model as plain data: what the mesh steps build, and the NIF writer and the icon read.

use std::sync::Arc;

use glam::Vec3;
use image::RgbaImage;

use super::{Bounds, Shape};

/// What the names of a mesh's nodes end in, unless it has a name of its own.
pub(crate) const MODEL_NAME: &str = "Model";

/// A model's shapes, by shader and by level of detail.
pub struct Mesh {
    /// Nearest first; never empty.
    pub levels: Vec<Level>,
    /// In the order of `GROUPS`, empty ones too.
    pub groups: Vec<Group>,
}

/// A level of detail, and the distances between which the client shows it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Level {
    pub number: u8,
    pub near: f32,
    pub far: f32,
}

impl Level {
    /// The point that the client measures a model's distance from. It is the origin, as in the
    /// game's own files, unless the model lies far from that. DLU once saved models in world
    /// coordinates, and those would show only their farthest level.
    pub(crate) fn switching_point(model: Bounds) -> Vec3 {
        const MAX_GAP: f32 = 10.0;
        if model.is_empty() || model.grown(MAX_GAP).contains(Vec3::ZERO) {
            Vec3::ZERO
        } else {
            model.centre()
        }
    }

    /// What a pixel covers where the level starts, in model units, on 1,080 lines that span 60°.
    pub(crate) fn pixel(&self) -> f32 {
        const PIXEL_AT_ONE_UNIT: f32 = 0.00107;
        /// A camera comes no closer than this, whatever the settings say.
        const MIN_DISTANCE: f32 = 1.0;
        PIXEL_AT_ONE_UNIT * self.near.max(MIN_DISTANCE)
    }
}

/// The shapes that the client draws with one shader, which it picks by the number in the name.
pub struct Group {
    pub name: String,
    pub finish: Finish,
    pub transparent: bool,
    pub emissive: f32,
    /// Every mipmap.
    pub texture: Option<Arc<Vec<RgbaImage>>>,
    /// By level.
    pub shapes: Vec<Vec<Shape>>,
}

/// What a surface is made of. Each finish has a shader of its own in the client.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Finish {
    Plastic,
    Metal,
    Brushed,
    Glow,
    Glitter,
    Sparkle,
}

impl Finish {
    /// The finish of a shape in a stored model, by its name.
    pub fn of_group(name: &str) -> Self {
        // As in `S88_Metal_Model`, where the last word may be any name.
        let Some(word) = name
            .strip_prefix('S')
            .and_then(|rest| rest.split('_').nth(1))
        else {
            return Self::Plastic;
        };
        let group = GROUPS.iter().find(|group| group.word == word);
        group.map_or(Self::Plastic, |group| group.finish)
    }
}

/// What tells one [`Group`] from the others, whatever the settings.
#[derive(Clone, Copy)]
pub(crate) struct GroupKind {
    /// The middle of the group's name, as in `S01_Opaque_Model`.
    pub word: &'static str,
    pub finish: Finish,
    pub transparent: bool,
}

/// In file order.
pub(crate) const GROUPS: [GroupKind; 8] = [
    GroupKind::opaque("Opaque", Finish::Plastic),
    GroupKind::opaque("Metal", Finish::Metal),
    GroupKind::opaque("Brushed", Finish::Brushed),
    GroupKind::opaque("Glow", Finish::Glow),
    GroupKind::opaque("Glitter", Finish::Glitter),
    GroupKind::transparent("Alpha", Finish::Plastic),
    GroupKind::transparent("GlitterAlpha", Finish::Glitter),
    GroupKind::opaque("GlitterSparkle", Finish::Sparkle),
];

impl GroupKind {
    const fn opaque(word: &'static str, finish: Finish) -> Self {
        Self {
            word,
            finish,
            transparent: false,
        }
    }

    const fn transparent(word: &'static str, finish: Finish) -> Self {
        Self {
            word,
            finish,
            transparent: true,
        }
    }
}
