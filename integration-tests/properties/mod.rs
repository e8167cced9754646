//! Properties: their pictures and weights, their review, blocked models, exports and the gallery.

mod bad_rows;
mod blocks;
mod export;
mod gallery;
mod lists;
mod pictures;
mod review;

use serde_json::Value;
use ugc_core::fixtures::furniture::LAMP;

use crate::harness::properties::{PROPERTY, Placed};
use crate::harness::{BLUE, ID, RED, Site, model};

pub const RED_MODEL: i64 = ID;
pub const BLUE_MODEL: i64 = ID + 1;

/// [`PROPERTY`], with a red brick and a lamp. A blue model is saved too, but not placed.
pub fn furnish(site: &Site) {
    site.db.set_up_properties();
    site.db.add_model(RED_MODEL, &model(1, RED));
    site.db.add_model(BLUE_MODEL, &model(2, BLUE));
    let contents = [Placed::model(RED_MODEL, 0.0), Placed::prebuilt(LAMP, 8.0)];
    site.db.add_property(PROPERTY, "Home", &contents);
}

/// One field of each object in a list.
fn each(list: &Value, field: &str) -> Vec<Value> {
    let objects = list.as_array().unwrap();
    objects.iter().map(|object| object[field].clone()).collect()
}
