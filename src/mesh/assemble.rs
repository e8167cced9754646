//! Gives each part its design's geometry at one level, bending flex parts bone by bone.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::{Brick, paint};
use crate::bricks::{Design, Library, Lookup};
use crate::errors::MakeError;
use crate::formats::lxfml::{Model, Part};
use crate::geometry::Placement;
use crate::settings::{MakeSettings, ModelSettings};
use crate::supervisor::{self, Supervisor};

/// Each bent part has geometry and a ray tree of its own, so it counts this many times against the
/// triangle limit.
const BENT_PART_WEIGHT: u64 = 4;

pub struct Assembly<'a> {
    /// In the order of the model's parts, without those whose design is missing.
    pub bricks: Vec<Brick<'a>>,
    /// Ascending.
    pub missing_designs: Vec<u32>,
    /// Why some of those are missing, where the client has them but damaged.
    pub notes: Vec<String>,
    /// The memory that the geometry in use takes.
    pub design_bytes: usize,
}

/// Fails if the client cannot be read, or if the model has more than `max_model_triangles`. The
/// limit is checked before any part is bent.
pub fn assemble<'a>(
    library: &Library,
    model: &'a Model,
    level: u8,
    settings: &MakeSettings,
    supervisor: &dyn Supervisor,
) -> Result<Assembly<'a>, MakeError> {
    let designs = look_up_designs(library, model, level, supervisor)?;
    let parts = known_parts(model, &designs);
    check_triangle_limit(&parts, settings.limits.max_model_triangles)?;
    let bricks = supervisor::map(supervisor, parts.len(), |index| {
        parts[index].to_brick(library, &settings.model)
    })?;
    Ok(Assembly {
        design_bytes: design_bytes(&designs, &bricks),
        bricks,
        missing_designs: designs.missing,
        notes: designs.damage_notes,
    })
}

/// What the library has of the designs that a model names.
#[derive(Default)]
struct Designs {
    /// By the id in the model.
    found: BTreeMap<u32, FoundDesign>,
    missing: Vec<u32>,
    damage_notes: Vec<String>,
}

struct FoundDesign {
    design: Arc<Design>,
    file_id: u32,
}

/// A part whose design was found.
struct KnownPart<'model, 'designs> {
    /// Its position among all the model's parts.
    index: usize,
    part: &'model Part,
    found: &'designs FoundDesign,
}

fn look_up_designs(
    library: &Library,
    model: &Model,
    level: u8,
    supervisor: &dyn Supervisor,
) -> Result<Designs, MakeError> {
    let distinct_ids: BTreeSet<u32> = model.parts.iter().map(|part| part.design).collect();
    let ids = Vec::from_iter(distinct_ids);
    let lookups = supervisor::map(supervisor, ids.len(), |index| {
        library.design(ids[index], level)
    })?;
    let mut designs = Designs::default();
    for (id, lookup) in ids.into_iter().zip(lookups) {
        match lookup? {
            Lookup::Found { design, file_id } if !design.triangles.is_empty() => {
                designs.found.insert(id, FoundDesign { design, file_id });
            }
            Lookup::Damaged(note) => {
                designs.missing.push(id);
                designs.damage_notes.push(note);
            }
            _ => designs.missing.push(id),
        }
    }
    Ok(designs)
}

fn known_parts<'model, 'designs>(
    model: &'model Model,
    designs: &'designs Designs,
) -> Vec<KnownPart<'model, 'designs>> {
    let mut known = Vec::new();
    for (index, part) in model.parts.iter().enumerate() {
        if let Some(found) = designs.found.get(&part.design) {
            known.push(KnownPart { index, part, found });
        }
    }
    known
}

fn check_triangle_limit(parts: &[KnownPart], limit: u64) -> Result<(), MakeError> {
    let triangles: u64 = parts.iter().map(KnownPart::weighted_triangles).sum();
    if triangles > limit {
        return Err(MakeError::Input(format!(
            "the model has {triangles} triangles, more than max_model_triangles ({limit})"
        )));
    }
    Ok(())
}

fn design_bytes(designs: &Designs, bricks: &[Brick]) -> usize {
    let shared = designs.found.values().map(|found| &found.design);
    let bent_bricks = bricks.iter().filter(|brick| brick.bent);
    let in_use = shared.chain(bent_bricks.map(|brick| &brick.design));
    in_use.map(|design| design.memory_bytes()).sum()
}

impl<'model> KnownPart<'model, '_> {
    fn is_flex(&self) -> bool {
        self.part.bones.len() > 1 && !self.found.design.weights.is_empty()
    }

    fn weighted_triangles(&self) -> u64 {
        let triangles = self.found.design.triangles_as_built as u64;
        if self.is_flex() {
            triangles * BENT_PART_WEIGHT
        } else {
            triangles
        }
    }

    /// A flex part that cannot be bent stays rigid, where its first bone is.
    fn to_brick(&self, library: &Library, settings: &ModelSettings) -> Brick<'model> {
        let design = &self.found.design;
        let mut brick = Brick {
            part: self.part,
            index: self.index,
            file_id: self.found.file_id,
            design: Arc::clone(design),
            placement: self.part.bones[0],
            bent: false,
            transparent: paint::is_transparent(library, self.part, design.surface_count, settings),
        };
        if self.is_flex()
            && let Some(bent_design) = self.bend(library)
        {
            brick.design = Arc::new(bent_design);
            brick.placement = Placement::at(brick.placement.translation);
            brick.bent = true;
        }
        brick
    }

    /// The design as the part's bones pose it, relative to the first bone's position. `None` if the
    /// bones and the design's rest pose do not match.
    fn bend(&self, library: &Library) -> Option<Design> {
        let bones = &self.part.bones;
        let Ok(Some(primitive)) = library.primitive(self.found.file_id) else {
            return None;
        };
        if primitive.rest_pose.len() != bones.len() {
            return None;
        }
        let mut moves = Vec::with_capacity(bones.len());
        for (bone, at_rest) in bones.iter().zip(&primitive.rest_pose) {
            let posed = Placement {
                linear: bone.linear,
                translation: bone.translation - bones[0].translation,
            };
            moves.push(posed.after(&at_rest.inverse()));
        }
        let bent = self.found.design.bent(&moves)?;
        if bent.triangles.is_empty() {
            return None;
        }
        Some(bent)
    }
}
