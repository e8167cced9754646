//! Adding up a property's rows: their weight, and the hashes by which a change is noticed.

use std::collections::HashSet;

use md5::{Digest, Md5};

use super::{MAX_PLACED, Placed};
use crate::item::Weight;

/// Raising this has every picture drawn again.
const PICTURE_VERSION: u8 = 1;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Sums {
    pub models: i64,
    /// How many of them are not in the weight, since they have never been made.
    pub unweighed: i64,
    pub weight: Weight,
    /// It changes when a model is added, moved, swapped or taken off.
    pub contents_key: i64,
    /// It also changes when one of the models is made.
    pub picture_key: i64,
}

/// Takes the rows by ascending id.
#[derive(Default)]
pub struct Tally {
    models: usize,
    unweighed: usize,
    weight: Weight,
    /// A player downloads a model once, however often it stands there.
    downloaded: HashSet<i64>,
    rows: Md5,
    versions: Md5,
}

impl Tally {
    pub fn of(rows: &[Placed]) -> Sums {
        let mut tally = Self::default();
        for placed in rows {
            tally.add(placed);
        }
        tally.finish()
    }

    pub fn add(&mut self, placed: &Placed) {
        self.models += 1;
        if self.models <= MAX_PLACED {
            self.hash(placed);
        }
        let Some(weighed) = placed.weighed else {
            self.unweighed += 1;
            return;
        };
        let mut weight = weighed.weight;
        if !placed
            .model_id()
            .is_some_and(|id| self.downloaded.insert(id))
        {
            weight.download_bytes = 0;
        }
        self.weight += weight;
    }

    fn hash(&mut self, placed: &Placed) {
        for number in [placed.id, placed.lot, placed.ugc_id.unwrap_or(0)] {
            self.rows.update(number.to_le_bytes());
        }
        for number in placed.pose.position.iter().chain(&placed.pose.rotation) {
            // A world keeps single precision, and writes its rows back from that.
            self.rows.update((*number as f32).to_le_bytes());
        }
        let made_at = placed.weighed.map_or(0, |weighed| weighed.made_at);
        self.versions.update(made_at.to_le_bytes());
    }

    pub fn finish(self) -> Sums {
        let contents_key = key_of(self.rows);
        let picture = self.versions.chain_update(contents_key.to_le_bytes());
        Sums {
            models: self.models as i64,
            unweighed: self.unweighed as i64,
            weight: self.weight,
            contents_key,
            picture_key: key_of(picture.chain_update([PICTURE_VERSION])),
        }
    }
}

fn key_of(hash: Md5) -> i64 {
    u128::from_le_bytes(hash.finalize().into()) as i64
}

impl Sums {
    /// What the manifest of a picture of these contents says.
    pub fn picture_recipe(&self) -> String {
        format!(
            "{}{:016x}",
            self.start_of_picture_recipe(),
            self.picture_key
        )
    }

    /// Whether a picture with that recipe shows these contents, though maybe not their latest
    /// meshes.
    pub fn is_shown_by(&self, recipe: &str) -> bool {
        recipe.starts_with(&self.start_of_picture_recipe())
    }

    fn start_of_picture_recipe(&self) -> String {
        format!("{:016x}-", self.contents_key)
    }
}
