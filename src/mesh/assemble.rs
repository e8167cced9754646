//! Gives each part its design's geometry at one level, bending flex parts bone by bone.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use glam::Vec3;

use super::paint;
use crate::bricks::{Design, Library, Lookup};
use crate::errors::MakeError;
use crate::formats::lxfml::{Model, Part};
use crate::geometry::{Bounds, Placement};
use crate::settings::MakeSettings;
use crate::supervisor::{self, Supervisor};

/// Each bent part has geometry and a ray tree of its own, so it counts this many times against the triangle limit.
const BENT_PART_WEIGHT: u64 = 4;

pub struct Brick<'a> {
    pub part: &'a Part,
    /// The part's position in the model, which seeds all that is random about it.
    pub index: usize,
    /// The id that the design's files go by.
    pub file_id: u32,
    pub design: Arc<Design>,
    pub placement: Placement,
    /// Whether `design` is this part's own bent copy.
    pub bent: bool,
    pub transparent: bool,
}

impl Brick<'_> {
    pub fn bounds(&self) -> Bounds {
        self.design.bounds.placed(&self.placement)
    }

    /// Whether the placement turns the triangles' winding around.
    pub fn is_mirrored(&self) -> bool {
        self.placement.linear.determinant() < 0.0
    }

    /// The design's vertices turned into model space, but still relative to the brick's origin.
    pub fn offsets(&self) -> Vec<Vec3> {
        self.design
            .positions
            .iter()
            .map(|position| self.placement.linear * *position)
            .collect()
    }
}

pub struct Assembly<'a> {
    pub bricks: Vec<Brick<'a>>,
    /// Ascending.
    pub missing_designs: Vec<u32>,
    /// Why some of those are missing, where the client has them but damaged.
    pub notes: Vec<String>,
    /// What the geometry in use takes.
    pub design_bytes: usize,
}

pub fn assemble<'a>(
    library: &Library,
    model: &'a Model,
    level: u8,
    settings: &MakeSettings,
    supervisor: &dyn Supervisor,
) -> Result<Assembly<'a>, MakeError> {
    let ids: Vec<u32> = model
        .parts
        .iter()
        .map(|part| part.design)
        .collect::<BTreeSet<_>>()
        .into_iter()
        .collect();
    let lookups = supervisor::map(supervisor, ids.len(), |index| {
        library.design(ids[index], level)
    })?;
    let (mut designs, mut missing_designs, mut notes) = (BTreeMap::new(), Vec::new(), Vec::new());
    for (id, lookup) in ids.into_iter().zip(lookups) {
        match lookup? {
            Lookup::Found { design, file_id } if !design.triangles.is_empty() => {
                drop(designs.insert(id, (design, file_id)))
            }
            Lookup::Damaged(note) => {
                missing_designs.push(id);
                notes.push(note);
            }
            _ => missing_designs.push(id),
        }
    }

    let is_flex = |part: &Part, design: &Design| part.bones.len() > 1 && !design.weights.is_empty();
    let known: Vec<_> = model
        .parts
        .iter()
        .enumerate()
        .filter_map(|(index, part)| Some((index, part, designs.get(&part.design)?)))
        .collect();
    let weight = |part: &Part, design: &Design| {
        design.triangles_as_built as u64
            * if is_flex(part, design) {
                BENT_PART_WEIGHT
            } else {
                1
            }
    };
    let (triangles, limit) = (
        known
            .iter()
            .map(|(_, part, (design, _))| weight(part, design))
            .sum::<u64>(),
        settings.limits.max_model_triangles,
    );
    if triangles > limit {
        return Err(MakeError::Input(format!(
            "the model has {triangles} triangles, more than max_model_triangles ({limit})"
        )));
    }

    let bricks = supervisor::map(supervisor, known.len(), |number| {
        let (index, part, (design, file_id)) = known[number];
        let transparent =
            paint::is_transparent(library, part, design.surface_count, &settings.model);
        let rigid = Brick {
            part,
            index,
            file_id: *file_id,
            design: design.clone(),
            placement: part.bones[0],
            bent: false,
            transparent,
        };
        match is_flex(part, design)
            .then(|| bend(library, &rigid))
            .flatten()
        {
            Some(design) => Brick {
                design: Arc::new(design),
                placement: Placement::at(part.bones[0].translation),
                bent: true,
                ..rigid
            },
            None => rigid,
        }
    })?;
    let in_use = designs.values().map(|(design, _)| design).chain(
        bricks
            .iter()
            .filter(|brick| brick.bent)
            .map(|brick| &brick.design),
    );
    let design_bytes = in_use.map(|design| design.memory_bytes()).sum();
    Ok(Assembly {
        bricks,
        missing_designs,
        notes,
        design_bytes,
    })
}

/// The design as the part's bones pose it, relative to the first bone. `None` if bones and rest pose do not match.
fn bend(library: &Library, brick: &Brick) -> Option<Design> {
    let bones = &brick.part.bones;
    let rest_pose = library.primitive(brick.file_id).ok()??.rest_pose;
    let moved = |(posed, rest): (&Placement, &Placement)| {
        Placement {
            translation: posed.translation - bones[0].translation,
            ..*posed
        }
        .after(&rest.inverse())
    };
    let moves: Vec<Placement> = bones.iter().zip(&rest_pose).map(moved).collect();
    brick
        .design
        .bent(&moves)
        .filter(|bent| rest_pose.len() == bones.len() && !bent.triangles.is_empty())
}
