//! Gives each part its design's geometry at one level, bending flex parts bone by bone.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::brick::MAX_BENT_GROWTH;
use super::{Brick, paint};
use crate::bricks::{Design, Library, Lookup};
use crate::errors::MakeError;
use crate::formats::lxfml::{self, Model, NO_DESIGN, Part};
use crate::geometry::Placement;
use crate::settings::{MakeSettings, ModelSettings};
use crate::supervisor::{self, Cancelled, Reservation, Supervisor};

/// Each bent part has geometry and a ray tree of its own, so it counts this many times against the
/// triangle limit.
const BENT_PART_WEIGHT: u64 = 4;
/// For the lists and tables that a part passes through on its way to being a brick.
const PASSING_BYTES_PER_PART: usize = 400;
/// For a design's entries in our tables and in the library's, even if the client lacks it.
const BYTES_PER_DESIGN_ID: usize = 300;

pub struct Assembly<'a> {
    /// In the order of the model's parts, without those whose design is missing.
    pub bricks: Vec<Brick<'a>>,
    /// Ascending.
    pub missing_designs: Vec<u32>,
    /// Why some of those are missing, where the client has them but damaged.
    pub notes: Vec<String>,
    /// The most memory that the geometry in use takes, bent and ready for rays.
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
    let reservation = Reservation::new(supervisor);
    let mut assembly = place(library, model, level, settings, &reservation)?;
    assembly.bend_flex_parts(library, supervisor)?;
    Ok(assembly)
}

/// The short part of [`assemble`], which leaves flex parts straight. The job holds the bricks and
/// their designs from then on.
pub fn place<'a>(
    library: &Library,
    model: &'a Model,
    level: u8,
    settings: &MakeSettings,
    reservation: &Reservation,
) -> Result<Assembly<'a>, MakeError> {
    let passing_bytes = PASSING_BYTES_PER_PART * model.parts.len();
    reservation.for_step(passing_bytes)?;
    let designs = look_up_designs(library, model, level, reservation)?;
    reservation.hold(size_of::<Brick>() * model.parts.len());
    reservation.for_step(passing_bytes)?;

    let parts = known_parts(model, &designs);
    check_triangle_limit(&parts, settings.limits.max_model_triangles)?;
    let mut bricks = Vec::with_capacity(parts.len());
    for part in &parts {
        reservation.checkpoint()?;
        bricks.push(part.to_brick(library, &settings.model));
    }
    Ok(Assembly {
        design_bytes: design_bytes(&designs, &bricks),
        bricks,
        missing_designs: designs.missing,
        notes: designs.damage_notes,
    })
}

impl Assembly<'_> {
    /// A flex part that cannot be bent stays rigid, where its first bone is.
    pub(crate) fn bend_flex_parts(
        &mut self,
        library: &Library,
        supervisor: &dyn Supervisor,
    ) -> Result<(), Cancelled> {
        let flex_parts = self.bricks.iter_mut().filter(|brick| brick.may_bend());
        supervisor::map_items(supervisor, flex_parts.collect(), |brick: &mut Brick| {
            if let Some(design) = bent_design(library, brick) {
                brick.design = Arc::new(design);
                brick.placement = Placement::at(brick.placement.translation);
                brick.bent = true;
            }
        })?;
        Ok(())
    }

    /// For after the bending.
    pub(crate) fn note_on_straight_flex_parts(&self) -> Option<String> {
        let is_straight = |brick: &&Brick| brick.part.bones.len() > 1 && !brick.bent;
        let straight = self.bricks.iter().filter(is_straight);
        let first_design = straight.clone().next()?.part.design;
        let parts = lxfml::parts_in_words(straight.count());
        Some(format!(
            "drew {parts} straight, as the bones do not fit the client's design (such as \
             {first_design})"
        ))
    }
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
    reservation: &Reservation,
) -> Result<Designs, MakeError> {
    let distinct_ids: BTreeSet<u32> = model.parts.iter().map(|part| part.design).collect();
    let ids = Vec::from_iter(distinct_ids);
    reserve_for_loading(library, &ids, level, reservation)?;
    let lookups = supervisor::map(reservation, ids.len(), |index| {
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
            // The reader's notes give such an id as it was written.
            _ if id == NO_DESIGN => {}
            _ => designs.missing.push(id),
        }
    }
    Ok(designs)
}

fn reserve_for_loading(
    library: &Library,
    ids: &[u32],
    level: u8,
    reservation: &Reservation,
) -> Result<(), Cancelled> {
    let mut passing = Vec::with_capacity(ids.len());
    for &id in ids {
        reservation.checkpoint()?;
        let cost = library.cost_of_loading(id, level);
        reservation.hold(BYTES_PER_DESIGN_ID + cost.kept);
        passing.push(cost.passing);
    }
    // Each thread loads one design at a time.
    passing.sort_unstable();
    let largest = passing.iter().rev().take(supervisor::max_threads());
    reservation.for_step(largest.sum())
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
    let shared = designs.found.values();
    let mut bytes: usize = shared.map(|found| found.design.memory_bytes()).sum();
    for brick in bricks.iter().filter(|brick| brick.may_bend()) {
        bytes += brick.design.memory_bytes_when_bent(MAX_BENT_GROWTH);
    }
    bytes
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

    fn to_brick(&self, library: &Library, settings: &ModelSettings) -> Brick<'model> {
        let design = &self.found.design;
        Brick {
            part: self.part,
            index: self.index,
            file_id: self.found.file_id,
            design: Arc::clone(design),
            placement: self.part.bones[0],
            bent: false,
            transparent: paint::is_transparent(library, self.part, design.surface_count, settings),
        }
    }
}

/// The design as the part's bones pose it, relative to the first bone's position. `None` if the
/// bones do not match the design's rest pose, or tear it apart.
fn bent_design(library: &Library, brick: &Brick) -> Option<Design> {
    let bones = &brick.part.bones;
    let Ok(Some(primitive)) = library.primitive(brick.file_id) else {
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
    let straight = &brick.design;
    let bent = straight.bent(&moves)?;
    let is_torn = bent.area > MAX_BENT_GROWTH * straight.area
        || bent.outline > MAX_BENT_GROWTH * straight.outline;
    if is_torn || bent.triangles.is_empty() {
        return None;
    }
    Some(bent)
}
