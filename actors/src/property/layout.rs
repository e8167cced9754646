//! A property's rows, sorted by what is to be drawn: each mesh once, with the places of its copies.

use std::collections::HashMap;

use glam::Vec3;
use ugc_core::geometry::Placement;
use ugc_core::property::Flaw;

use super::Placed;
use crate::item::Folder;

/// The game's plots lie near it.
const USUAL_PLACE: Vec3 = Vec3::new(0.0, 433.0, 0.0);

#[derive(Debug, Default)]
pub struct Layout {
    /// In the order of their first rows.
    pub meshes: Vec<MeshUse>,
    /// Those that can only be marked, whatever is stored.
    pub lost: Vec<MeshCopy>,
    /// By the indices of their rows.
    pub remarks: HashMap<usize, Remark>,
}

/// What is odd about a row.
#[derive(Debug)]
pub struct Remark {
    /// To stand within a line.
    pub text: String,
    /// If so, it is how DLU has saved most models, and nothing is amiss.
    pub is_usual: bool,
}

#[derive(Debug)]
pub struct MeshUse {
    pub folder: Folder,
    /// Never empty.
    pub copies: Vec<MeshCopy>,
}

#[derive(Clone, Copy, Debug)]
pub struct MeshCopy {
    /// The index of its row.
    pub row: usize,
    pub placement: Placement,
    /// Where it is marked if it cannot be drawn.
    pub marker: Vec3,
}

impl MeshUse {
    pub fn placements(&self) -> Vec<Placement> {
        self.copies.iter().map(|copy| copy.placement).collect()
    }
}

impl Layout {
    pub fn of(rows: &[Placed]) -> Self {
        // An old row does not say where its bricks are.
        let place_for_unknowns = rows.iter().find_map(known_place).unwrap_or(USUAL_PLACE);
        let mut layout = Self::default();
        let mut index_of_mesh = HashMap::new();
        let mut first_of_its_like = HashMap::new();
        for (row, placed) in rows.iter().enumerate() {
            let placement = placed.pose.placement();
            let copy = MeshCopy {
                row,
                placement: placement.unwrap_or(Placement::IDENTITY),
                marker: known_place(placed).unwrap_or(place_for_unknowns),
            };
            if let Some(remark) = remark_on(placed) {
                layout.remarks.insert(row, remark);
            }
            let can_be_drawn = placement.is_some() && !placed.is_model_gone;
            let Some(folder) = placed.folder().filter(|_| can_be_drawn) else {
                layout.lost.push(copy);
                continue;
            };
            let likeness = (folder, bits_of(&copy.placement));
            let first = *first_of_its_like.entry(likeness).or_insert(placed.id);
            if first != placed.id {
                layout.remarks.insert(
                    row,
                    Remark::unusual(format!("it repeats row {first}, and is drawn once")),
                );
                continue;
            }
            let index = *index_of_mesh.entry(folder).or_insert(layout.meshes.len());
            match layout.meshes.get_mut(index) {
                Some(mesh) => mesh.copies.push(copy),
                None => layout.meshes.push(MeshUse {
                    folder,
                    copies: vec![copy],
                }),
            }
        }
        layout
    }
}

fn known_place(placed: &Placed) -> Option<Vec3> {
    let placement = placed.pose.placement()?;
    (!placed.pose.is_at_origin()).then_some(placement.translation)
}

fn bits_of(placement: &Placement) -> ([u32; 9], [u32; 3]) {
    let linear = placement.linear.to_cols_array().map(f32::to_bits);
    (linear, placement.translation.to_array().map(f32::to_bits))
}

impl Remark {
    fn unusual(text: impl Into<String>) -> Self {
        Self {
            text: text.into(),
            is_usual: false,
        }
    }
}

fn remark_on(placed: &Placed) -> Option<Remark> {
    let text = match placed.pose.flaw() {
        _ if placed.folder().is_none() => "its row has no ugc_id, so its bricks are lost",
        _ if placed.is_model_gone => "its row in ugc is gone, so it is only marked",
        Some(Flaw::NoPosition) => "its position is not finite, or far outside the world",
        Some(Flaw::RotationNotFinite) => "its rotation is not finite, so it is not turned",
        _ if placed.pose.is_at_origin() && !placed.is_brick_built() => {
            "its position is all zeros, which is far below the plot"
        }
        Some(Flaw::ZeroRotation) => {
            return Some(Remark {
                text: "its rotation is all zeros, which means no turn".into(),
                is_usual: placed.is_brick_built(),
            });
        }
        None => return None,
    };
    Some(Remark::unusual(text))
}
