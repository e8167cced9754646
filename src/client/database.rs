//! The parts of the client's database, CDClient, that describe cars and rockets, and ways to read
//! its rows, in which any value may be null and the columns' declared types mean nothing.

use rustc_hash::FxHashMap;

use crate::formats::fdb::{Row, Value};

// Values of `ComponentsRegistry.component_type`.
pub const RENDER_COMPONENT: i64 = 2;
pub const MODULE_COMPONENT: i64 = 28;

/// The tables and columns that `Catalog::new` takes, in order.
pub const CATALOG_TABLES: [(&str, &[&str]); 4] = [
    (
        "ComponentsRegistry",
        &["id", "component_type", "component_id"],
    ),
    ("ModuleComponent", &["id", "partCode", "buildType", "xml"]),
    ("ModularBuildComponent", &["id", "buildType", "xml"]),
    ("RenderComponent", &["id", "render_asset"]),
];

/// A row of the registry: an object has the component of this id.
pub struct Component {
    pub lot: u32,
    pub id: i64,
}

pub fn components(registry: &[Row], wanted_kind: i64) -> impl Iterator<Item = Component> {
    registry.iter().filter_map(move |row| {
        let [lot, kind, id, ..] = row.as_slice() else {
            return None;
        };
        if number(kind) != Some(wanted_kind) {
            return None;
        }
        Some(Component {
            lot: number(lot)?.try_into().ok()?,
            id: number(id)?,
        })
    })
}

pub fn by_id(rows: &[Row]) -> FxHashMap<i64, &[Value]> {
    let mut by_id = FxHashMap::default();
    for row in rows {
        if let Some(id) = id_of(row) {
            by_id.entry(id).or_insert(row.as_slice());
        }
    }
    by_id
}

pub fn id_of(row: &Row) -> Option<i64> {
    number(row.first()?)
}

pub fn number(value: &Value) -> Option<i64> {
    match value {
        Value::Integer(number) => Some(*number),
        Value::Text(text) => text.trim().parse().ok(),
        Value::Null => None,
    }
}

pub fn text(value: &Value) -> String {
    match value {
        Value::Text(text) => text.clone(),
        Value::Integer(_) | Value::Null => String::new(),
    }
}
