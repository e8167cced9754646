//! What the client's database says about modules, whether read from SQLite or `cdclient.fdb`.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;

use crate::client::database::{
    CATALOG_TABLES, Component, MODULE_COMPONENT, RENDER_COMPONENT, by_id, components, id_of,
    number, text,
};
use crate::formats::Malformed;
use crate::formats::fdb::{self, Row};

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
    /// Takes the rows of [`CATALOG_TABLES`]. Any value may be null, and the columns' declared types
    /// mean nothing.
    pub fn new([registry, modules, builds, renders]: [Vec<Row>; 4]) -> Self {
        Self {
            modules: modules_by_lot(&registry, &modules, &renders),
            topologies: topologies_by_build_type(builds),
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
        let module = lots.iter().find_map(|&lot| self.module(lot))?;
        Some(module.build_type)
    }

    pub fn topology_xml(&self, build_type: i64) -> Option<&str> {
        self.topologies.get(&build_type).map(String::as_str)
    }
}

/// Where rows repeat an id or a LOT, the first usable one counts.
fn modules_by_lot(registry: &[Row], modules: &[Row], renders: &[Row]) -> FxHashMap<u32, Module> {
    let module_rows = by_id(modules);
    let render_rows = by_id(renders);
    let mut render_of_lot = FxHashMap::default();
    for Component { lot, id } in components(registry, RENDER_COMPONENT) {
        render_of_lot.entry(lot).or_insert(id);
    }
    let mut modules = FxHashMap::default();
    for Component { lot, id } in components(registry, MODULE_COMPONENT) {
        let Some([_, part_code, build_type, xml, ..]) = module_rows.get(&id) else {
            continue;
        };
        let Some(build_type) = number(build_type) else {
            continue;
        };
        let render_row = render_of_lot.get(&lot).and_then(|id| render_rows.get(id));
        let render_asset = match render_row {
            Some([_, render_asset, ..]) => text(render_asset),
            _ => String::new(),
        };
        modules.entry(lot).or_insert(Module {
            part_code: number(part_code).unwrap_or(0),
            build_type,
            xml: text(xml),
            render_asset,
        });
    }
    modules
}

/// Several rows can share a build type. The lowest id counts, and of equal ids the last.
fn topologies_by_build_type(mut builds: Vec<Row>) -> FxHashMap<i64, String> {
    builds.sort_by_key(|row| Reverse(id_of(row).unwrap_or(i64::MAX)));
    let mut topologies = FxHashMap::default();
    for row in &builds {
        if let [_, build_type, xml, ..] = row.as_slice()
            && let Some(build_type) = number(build_type)
        {
            topologies.insert(build_type, text(xml));
        }
    }
    topologies
}
