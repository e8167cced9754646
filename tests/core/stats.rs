//! The published schema of `stats.json` against the file itself.

use serde_json::{Value, json};
use ugc_core::stats::{Milliseconds, Stats};
use utoipa::PartialSchema;

use crate::support::{Bench, bricks};

fn schema_of<T: PartialSchema>() -> Value {
    serde_json::to_value(T::schema()).unwrap()
}

#[test]
fn the_schema_requires_just_the_fields_that_every_model_has() {
    let files = Bench::new().make(&bricks(&[([0, 0, 0], 21)]), "");
    let stats = serde_json::to_value(files.stats).unwrap();
    let mut written: Vec<String> = stats.as_object().unwrap().keys().cloned().collect();
    written.sort();

    let schema = schema_of::<Stats>();
    let mut required: Vec<String> = serde_json::from_value(schema["required"].clone()).unwrap();
    required.sort();
    assert_eq!(required, written);

    let physics = schema["properties"]["physics"].to_string();
    assert!(
        !physics.contains("null"),
        "it is left out, never null: {physics}"
    );
}

#[test]
fn a_time_is_a_whole_number_in_the_schema_and_in_the_file() {
    let time = Milliseconds(std::time::Duration::from_micros(2500));
    assert_eq!(serde_json::to_value(time).unwrap(), json!(2));
    assert_eq!(schema_of::<Milliseconds>()["type"], "integer");
}
