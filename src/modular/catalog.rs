//! What the client's database says about modules, whether it was read from SQLite or from `cdclient.fdb`.

use rustc_hash::FxHashMap;

use crate::client::database::{CATALOG_TABLES, MODULE_COMPONENT, RENDER_COMPONENT};
use crate::formats::Malformed;
use crate::formats::fdb::{self, Row, Value};

#[derive(Clone, Debug, PartialEq)]
pub struct Module {
    pub part_code: i64,
    pub build_type: i64,
    pub xml: String,
    /// A path under `res`; may be empty.
    pub render_asset: String,
}

#[derive(Debug, Default, PartialEq)]
pub struct Catalog {
    modules: FxHashMap<u32, Module>,
    topologies: FxHashMap<i64, String>,
}

impl Catalog {
    /// Any value may be null, and the columns' declared types mean nothing.
    pub fn new([registry, modules, mut builds, renders]: [Vec<Row>; 4]) -> Self {
        let by_id = |rows: Vec<Row>| -> FxHashMap<i64, Row> {
            rows.into_iter()
                .rev()
                .filter_map(|row| Some((number(&row[0])?, row)))
                .collect()
        };
        let (modules, renders) = (by_id(modules), by_id(renders));
        let components = |kind| {
            registry
                .iter()
                .rev()
                .filter(move |row| number(&row[1]) == Some(kind))
                .filter_map(|row| Some((number(&row[0])?, number(&row[2])?)))
        };
        let render_of_lot: FxHashMap<i64, i64> = components(RENDER_COMPONENT).collect();
        let module = |(lot, component): (i64, i64)| {
            let row = modules.get(&component)?;
            let render_asset = render_of_lot
                .get(&lot)
                .and_then(|id| renders.get(id))
                .map(|row| text(&row[1]))
                .unwrap_or_default();
            Some((
                u32::try_from(lot).ok()?,
                Module {
                    part_code: number(&row[1]).unwrap_or(0),
                    build_type: number(&row[2])?,
                    xml: text(&row[3]),
                    render_asset,
                },
            ))
        };
        // Several rows can share a build type, and the lowest id counts.
        builds.sort_by_key(|row| std::cmp::Reverse(number(&row[0]).unwrap_or(i64::MAX)));
        Self {
            modules: components(MODULE_COMPONENT).filter_map(module).collect(),
            topologies: builds
                .iter()
                .filter_map(|row| Some((number(&row[1])?, text(&row[2]))))
                .collect(),
        }
    }

    pub fn from_fdb(bytes: &[u8]) -> Result<Self, Malformed> {
        let [registry, modules, builds, renders] =
            CATALOG_TABLES.map(|(table, columns)| fdb::select(bytes, table, columns));
        Ok(Self::new([registry?, modules?, builds?, renders?]))
    }

    pub fn module(&self, lot: u32) -> Option<&Module> {
        self.modules.get(&lot)
    }

    pub fn modules(&self) -> impl Iterator<Item = &Module> {
        self.modules.values()
    }

    /// That of the first module known.
    pub fn build_type(&self, lots: &[u32]) -> Option<i64> {
        lots.iter()
            .find_map(|&lot| self.module(lot))
            .map(|module| module.build_type)
    }

    pub fn topology_xml(&self, build_type: i64) -> Option<&str> {
        self.topologies.get(&build_type).map(String::as_str)
    }
}

fn number(value: &Value) -> Option<i64> {
    match value {
        Value::Integer(number) => Some(*number),
        Value::Text(text) => text.trim().parse().ok(),
        Value::Null => None,
    }
}

fn text(value: &Value) -> String {
    if let Value::Text(text) = value {
        text.clone()
    } else {
        String::new()
    }
}
