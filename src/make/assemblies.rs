//! Replaces each part that is really a brick of several parts, such as a hinge, by those.

use std::collections::{BTreeMap, BTreeSet};
use std::mem;

use crate::bricks::Library;
use crate::errors::MakeError;
use crate::formats::lxfml::{MAX_PARTS, MAX_SURFACES, Model, Part, ReadModel};
use crate::geometry::Placement;
use crate::supervisor::{Reservation, Supervisor};

/// For a part's places in the new lists, and its colours. Its bones come on top.
const BYTES_PER_PART: usize = size_of::<Part>() + size_of::<usize>();
const MATERIALS_BYTES: usize = MAX_SURFACES * size_of::<u32>();
/// For a part's design in the set of those that the model uses.
const PASSING_BYTES_PER_PART: usize = 16;

pub fn expand(
    library: &Library,
    read: &mut ReadModel,
    reservation: &Reservation,
) -> Result<(), MakeError> {
    reservation.for_step(PASSING_BYTES_PER_PART * read.model.parts.len())?;
    let assemblies = look_up(library, read, reservation)?;
    if assemblies.is_empty() {
        return Ok(());
    }
    let count = reserve(&read.model, &assemblies, reservation)?;

    let parts = mem::replace(&mut read.model.parts, Vec::with_capacity(count));
    let elements = mem::replace(&mut read.elements, Vec::with_capacity(count));
    for (part, element) in parts.into_iter().zip(elements) {
        reservation.checkpoint()?;
        match assemblies.get(&part.design) {
            Some(assembly) => {
                let pieces = assembly.parts.iter().map(|piece| placed_as(piece, &part));
                read.model.parts.extend(pieces);
            }
            None => read.model.parts.push(part),
        }
        read.elements.resize(read.model.parts.len(), element);
    }
    Ok(())
}

/// By the id in the model. One that cannot be read gets a note, and stays a missing design.
fn look_up(
    library: &Library,
    read: &mut ReadModel,
    reservation: &Reservation,
) -> Result<BTreeMap<u32, Model>, MakeError> {
    let designs: BTreeSet<u32> = read.model.parts.iter().map(|part| part.design).collect();
    let mut assemblies = BTreeMap::new();
    for design in designs {
        reservation.checkpoint()?;
        match library.assembly(design) {
            Ok(Some(assembly)) if !assembly.parts.is_empty() => {
                assemblies.insert(design, assembly);
            }
            Ok(_) => {}
            Err(error) => read.notes.push(format!(
                "the assembly {design} in the client's brickdb.zip is damaged: {error}"
            )),
        }
    }
    Ok(assemblies)
}

/// Returns how many parts the model will have.
fn reserve(
    model: &Model,
    assemblies: &BTreeMap<u32, Model>,
    reservation: &Reservation,
) -> Result<usize, MakeError> {
    let mut count = 0;
    let mut bytes = 0;
    for part in &model.parts {
        let Some(assembly) = assemblies.get(&part.design) else {
            count += 1;
            continue;
        };
        count += assembly.parts.len();
        for piece in &assembly.parts {
            bytes += MATERIALS_BYTES + size_of_val(piece.bones.as_slice());
        }
    }
    if count > MAX_PARTS {
        return Err(MakeError::Input(format!(
            "with the parts of its assemblies the model has more than the limit of {MAX_PARTS} parts"
        )));
    }
    reservation.hold(bytes + BYTES_PER_PART * count);
    reservation.for_step(0)?;
    Ok(count)
}

/// The colours in an assembly's file are placeholders, so each piece takes those of the whole.
fn placed_as(piece: &Part, whole: &Part) -> Part {
    let in_model = |bone: &Placement| whole.bones[0].after(bone);
    Part {
        design: piece.design,
        materials: whole.materials.clone(),
        bones: piece.bones.iter().map(in_model).collect(),
    }
}
