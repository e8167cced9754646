//! `placements.json`: the property's rows, and what became of each in the other files.

use std::collections::HashMap;

use serde::Serialize;

use crate::property::{Contents, Layout, MeshCopy, Naming, Privacy};
use crate::storage::StoredFiles;

const FORMAT_VERSION: u32 = 1;

/// Ids are text, since they pass what a JavaScript number holds. No account is named, since the
/// file is meant for players.
#[derive(Serialize)]
pub struct Report {
    version: u32,
    property: PropertyFacts,
    notes: Vec<String>,
    /// In the order of [`Contents::placed`].
    placements: Vec<Placement>,
    /// The indices of each model's placements.
    #[serde(skip)]
    rows_of_model: HashMap<i64, Vec<usize>>,
}

#[derive(Serialize)]
struct PropertyFacts {
    id: String,
    #[serde(flatten)]
    naming: Naming,
    owner: String,
    world: String,
    zone: i64,
    privacy: Privacy,
}

#[derive(Serialize)]
struct Placement {
    id: String,
    lot: i64,
    model: Option<String>,
    file: Option<String>,
    /// As the row has them. A number that is not finite becomes null.
    position: [f32; 3],
    rotation: [f32; 4],
    blocked: bool,
    drawn: Drawn,
    notes: Vec<String>,
}

/// How the GLB and the picture show a placement.
#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Drawn {
    Made,
    /// With every face, and without baked light.
    AsBuilt,
    Marker,
    /// It repeats another.
    No,
}

impl Report {
    pub fn new(contents: &Contents, layout: &Layout, stored_files: &StoredFiles) -> Self {
        let property = &contents.property;
        let mut report = Self {
            version: FORMAT_VERSION,
            property: PropertyFacts {
                id: property.id.to_string(),
                naming: property.naming.clone(),
                owner: property.owner_name.clone(),
                world: property.world(),
                zone: property.zone,
                privacy: property.privacy,
            },
            notes: contents.note_on_limit().into_iter().collect(),
            placements: Vec::new(),
            rows_of_model: HashMap::new(),
        };
        for (row, placed) in contents.placed.iter().enumerate() {
            let model_id = placed.model_id();
            if let Some(id) = model_id {
                report.rows_of_model.entry(id).or_default().push(row);
            }
            report.placements.push(Placement {
                id: placed.id.to_string(),
                lot: placed.lot,
                model: model_id.map(|id| id.to_string()),
                file: None,
                position: placed.pose.position.map(|number| number as f32),
                rotation: placed.pose.rotation.map(|number| number as f32),
                blocked: model_id.is_some_and(|id| stored_files.is_blocked(id)),
                drawn: Drawn::No,
                notes: Vec::from_iter(layout.remarks.get(&row).map(|remark| remark.text.clone())),
            });
        }
        report
    }

    pub fn set_file(&mut self, model_id: i64, name: String) {
        for &row in self.rows_of_model.get(&model_id).into_iter().flatten() {
            self.placements[row].file = Some(name.clone());
        }
    }

    pub fn set_drawn(&mut self, copies: &[MeshCopy], drawn: Drawn) {
        for copy in copies {
            self.placements[copy.row].drawn = drawn;
        }
    }

    pub fn add_note(&mut self, row: usize, note: String) {
        self.placements[row].notes.push(note);
    }

    pub fn to_json(&self) -> Vec<u8> {
        serde_json::to_vec_pretty(self).expect("our own types serialise")
    }

    /// What somebody who passes the file on should know, a sentence each.
    pub fn summary(&self) -> Vec<String> {
        let count = |has_it: fn(&&Placement) -> bool| self.placements.iter().filter(has_it).count();
        let mut sentences = self.notes.clone();
        for (what, count) in [
            (
                "Only marked, for reasons that placements.json gives",
                count(|placement| placement.drawn == Drawn::Marker),
            ),
            (
                "Drawn as built, since no mesh is stored",
                count(|placement| placement.drawn == Drawn::AsBuilt),
            ),
            (
                "Blocked, and exported all the same",
                count(|placement| placement.blocked),
            ),
        ] {
            if count > 0 {
                sentences.push(format!("{what}: {count}."));
            }
        }
        sentences
    }
}
