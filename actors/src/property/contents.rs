//! What stands on a property, as it was read at one moment.

use std::collections::{BTreeSet, HashMap};

use ugc_core::property::SavedPose;

use super::{Property, Sums, Tally};
use crate::item::{Folder, Kind, State, Weighed};

/// Of a property with more, only this many are drawn, exported and covered by a verdict.
pub const MAX_PLACED: usize = 20_000;

/// A row of `properties_contents`.
#[derive(Clone, Debug)]
pub struct Placed {
    pub id: i64,
    pub property_id: i64,
    pub lot: i64,
    pub ugc_id: Option<i64>,
    pub pose: SavedPose,
    /// `None` until its model has been made.
    pub weighed: Option<Weighed>,
    /// The files of a brick-built model outlast its row in `ugc` for a while, but the game has lost
    /// it. This is not looked up where rows are only counted.
    pub is_model_gone: bool,
}

impl Placed {
    pub const BRICK_BUILT_LOT: i64 = 14;

    pub fn is_brick_built(&self) -> bool {
        self.lot == Self::BRICK_BUILT_LOT
    }

    /// Its row in `ugc`.
    pub fn model_id(&self) -> Option<i64> {
        self.ugc_id.filter(|&id| id != 0 && self.is_brick_built())
    }

    /// Where its mesh belongs. `None` for a brick-built model whose row names no bricks.
    pub fn folder(&self) -> Option<Folder> {
        if self.is_brick_built() {
            self.model_id().map(|id| Kind::Model.item(id).into())
        } else {
            Some(Folder::Prebuilt(self.lot))
        }
    }
}

#[derive(Debug)]
pub struct Contents {
    pub property: Property,
    /// By ascending id.
    pub placed: Vec<Placed>,
    /// Whether it has more than [`MAX_PLACED`].
    pub is_cut_short: bool,
    /// Of the brick-built models that have a row in `ugc`.
    pub states: HashMap<i64, State>,
    /// Why prebuilt models could not be made, by LOT.
    pub problems: HashMap<i64, String>,
}

impl Contents {
    pub fn sums(&self) -> Sums {
        Tally::of(&self.placed)
    }

    pub fn note_on_limit(&self) -> Option<String> {
        self.is_cut_short.then(|| {
            format!(
                "It has more than {MAX_PLACED} models. Only those with the lowest ids are shown \
                 and exported, and it is left out of the gallery."
            )
        })
    }

    /// Of its brick-built models, each once.
    pub fn model_ids(&self) -> BTreeSet<i64> {
        self.placed.iter().filter_map(Placed::model_id).collect()
    }

    /// Whether a model that has no stored mesh may yet get one.
    pub fn can_be_made(&self, folder: Folder) -> bool {
        match folder {
            Folder::Item(model) => {
                matches!(
                    self.states.get(&model.id),
                    Some(State::Pending | State::Done)
                )
            }
            _ => !self.problems.contains_key(&folder.id()),
        }
    }

    /// Why a model has no stored mesh, to stand within a line.
    pub fn why_not_stored(&self, folder: Folder) -> String {
        let Folder::Item(model) = folder else {
            return match self.problems.get(&folder.id()) {
                Some(problem) => problem.clone(),
                None => "it has not been made yet".into(),
            };
        };
        let reason = match self.states.get(&model.id) {
            None => "its row in ugc is gone",
            Some(State::Pending) => "it has not been made yet",
            Some(State::Done) => "its files were evicted or deleted",
            Some(State::Failed) => "it could not be made",
            Some(State::Empty) => "it has no bricks",
        };
        reason.into()
    }
}
