//! Where a part's bone lies, and the checks that keep the later steps' arithmetic sound.

use glam::{Mat3, Vec3};

use crate::formats::text::excerpt;
use crate::formats::xml::Element;
use crate::geometry::Placement;

/// The images of the X, Y and Z axes, and then the translation.
const NUMBERS: usize = 12;
/// Beyond this, single precision cannot tell one side of a plate from the other.
const MAX_DISTANCE: f32 = 1_000_000.0;
const MAX_SCALE: f32 = 100.0;
const MIN_DETERMINANT: f32 = 1e-6;
const MAX_QUOTED_CHARACTERS: usize = 24;
/// Points that are closer than this differ only by rounding.
const SAME_PLACE: f32 = 1e-4;

/// Each text completes "the transformation of brick 1 ...".
#[derive(Debug, thiserror::Error)]
pub enum TransformationError {
    #[error("has {0} numbers instead of {NUMBERS}")]
    WrongCount(usize),
    #[error("holds {0}, which is not a number")]
    NotANumber(String),
    #[error("is not finite, or has a value that is no number")]
    NotFinite,
    #[error("is more than {MAX_DISTANCE} units from the origin")]
    TooFar,
    #[error("scales by more than {MAX_SCALE}")]
    TooLarge,
    #[error("flattens the brick to nothing")]
    Flat,
}

/// From a `Bone` element's matrix, or else from its axis and angle.
pub fn of_bone(element: &Element) -> Result<Placement, TransformationError> {
    let placement = match element.text("transformation") {
        Some(text) => parse(text)?,
        None => element.axis_angle(),
    };
    checked(placement)
}

/// Whether a `Bone` element has any of the attributes that [`of_bone`] reads.
pub fn gives_a_place(element: &Element) -> bool {
    let mut names = ["transformation", "angle", "tx", "ty", "tz"].into_iter();
    names.any(|name| element.text(name).is_some())
}

/// A model, group or brick of version 2 is turned about its pivot, and then moved. Nothing
/// documents this. It is what puts the hinges of the game's own models on their pins.
pub fn of_version_2(element: &Element) -> Placement {
    let turn = element.axis_angle();
    let pivot = element.vector(["rotPivX", "rotPivY", "rotPivZ"]);
    let about_pivot = pivot - turn.apply(pivot);
    let mut offset = element.vector(["x", "y", "z"]);
    // The door of the game's outhouse is a group with an offset that only undoes its pivot. The
    // game's later saves of that model have the door on its hinge, as if there were no offset.
    if element.is(&["Group"]) && offset.abs_diff_eq(-about_pivot, SAME_PLACE) {
        offset = Vec3::ZERO;
    }
    Placement {
        linear: turn.linear,
        translation: about_pivot + offset,
    }
}

fn parse(text: &str) -> Result<Placement, TransformationError> {
    let words = text
        .split(',')
        .map(str::trim)
        .filter(|word| !word.is_empty());
    let count = words.clone().count();
    if count != NUMBERS {
        return Err(TransformationError::WrongCount(count));
    }
    let mut numbers = [0.0; NUMBERS];
    for (number, word) in numbers.iter_mut().zip(words) {
        let Ok(parsed) = word.parse() else {
            let quoted = excerpt(word, MAX_QUOTED_CHARACTERS);
            return Err(TransformationError::NotANumber(quoted));
        };
        *number = parsed;
    }
    let [axes @ .., x, y, z] = numbers;
    Ok(Placement {
        linear: Mat3::from_cols_array(&axes),
        translation: Vec3::new(x, y, z),
    })
}

pub fn checked(placement: Placement) -> Result<Placement, TransformationError> {
    if !placement.is_finite() {
        return Err(TransformationError::NotFinite);
    }
    if placement.translation.abs().max_element() > MAX_DISTANCE {
        return Err(TransformationError::TooFar);
    }
    let entries = placement.linear.to_cols_array();
    if entries.iter().any(|entry| entry.abs() > MAX_SCALE) {
        return Err(TransformationError::TooLarge);
    }
    if placement.linear.determinant().abs() < MIN_DETERMINANT {
        return Err(TransformationError::Flat);
    }
    Ok(placement)
}
