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

/// Each text completes "the transformation of brick 1 ...".
#[derive(Debug, thiserror::Error)]
pub enum TransformationError {
    #[error("has {0} numbers instead of {NUMBERS}")]
    WrongCount(usize),
    #[error("holds {0}, which is not a number")]
    NotANumber(String),
    #[error("is not finite")]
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
