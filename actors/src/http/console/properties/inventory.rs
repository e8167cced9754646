//! What a property's page shows of its models: the scene, the list, and what is odd about them.

use std::cmp::Reverse;
use std::collections::HashMap;

use serde::Serialize;
use utoipa::ToSchema;

use crate::http::scene::{Addresses, FARTHEST_LEVEL, MeshUrls, Scene};
use crate::item::{Folder, Weight};
use crate::messages::Task;
use crate::property::{Contents, Layout, MeshCopy, MeshUse, Placed};
use crate::storage::StoredFiles;

const MAX_LISTED: usize = 200;
const MAX_NOTES: usize = 6;
/// Each takes a worker, ahead of the queue. Any more are marked.
const MAX_AS_BUILT: usize = 100;

pub struct Inventory {
    pub scene: Scene,
    pub listed_models: Vec<ListedModel>,
    pub unlisted_models: usize,
    pub notes: Vec<String>,
    /// The prebuilt models that are missing.
    pub wanted: Vec<Task>,
}

/// All copies of a model that have the same note.
#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct ListedModel {
    /// The id of the first one's row in `properties_contents`.
    row: String,
    lot: i64,
    /// The id of a brick-built model.
    #[schema(required)]
    model: Option<String>,
    copies: usize,
    /// Of one copy. Null if it has never been made.
    #[schema(required)]
    weight: Option<Weight>,
    is_blocked: bool,
    /// To stand within a line. Empty if there is none.
    note: String,
    #[serde(skip)]
    is_amiss: bool,
}

impl Inventory {
    /// This looks at the disk.
    pub fn of(contents: &Contents, stored_files: &StoredFiles) -> Self {
        let layout = Layout::of(&contents.placed);
        let mut addresses = ConsoleAddresses {
            contents,
            stored_files,
            shown_as_built: 0,
            lacks: HashMap::new(),
            wanted: Vec::new(),
        };
        let id = contents.property.id;
        let scene = Scene::of(id, &layout, &contents.sums(), stored_files, &mut addresses);

        let mut models = list_models(&layout, &addresses);
        let triangles =
            |model: &ListedModel| model.weight.unwrap_or_default().triangles * model.copies as i64;
        models.sort_by_key(|model| Reverse((model.is_blocked, model.is_amiss, triangles(model))));
        let notes = notes_on(&models);
        let unlisted_models = models.len().saturating_sub(MAX_LISTED);
        models.truncate(MAX_LISTED);
        Self {
            scene,
            listed_models: models,
            unlisted_models,
            notes,
            wanted: addresses.wanted,
        }
    }
}

struct ConsoleAddresses<'a> {
    contents: &'a Contents,
    stored_files: &'a StoredFiles,
    shown_as_built: usize,
    /// What is shown in place of each mesh that is not stored, and why.
    lacks: HashMap<Folder, String>,
    wanted: Vec<Task>,
}

impl Addresses for ConsoleAddresses<'_> {
    fn of_mesh(&mut self, _: usize, mesh: &MeshUse) -> Option<MeshUrls> {
        let folder = mesh.folder;
        let path = match folder {
            Folder::Item(model) => format!("items/model/{}/model.glb", model.id),
            _ => format!("prebuilt/{}/model.glb", folder.id()),
        };
        if self.stored_files.is_kept(folder) {
            // A remake gives it another address, at which the page loads it again.
            let weighed = self.contents.placed[mesh.copies[0].row].weighed;
            let made_at = weighed.map_or(0, |weighed| weighed.made_at);
            return Some(MeshUrls {
                near: format!("{path}?made={made_at}"),
                far: Some(format!("{path}?made={made_at}&level={FARTHEST_LEVEL}")),
            });
        }

        let reason = self.contents.why_not_stored(folder);
        let can_be_made = self.contents.can_be_made(folder);
        if let Folder::Prebuilt(lot) = folder
            && can_be_made
        {
            self.wanted.push(Task::Prebuilt(lot));
        } else if can_be_made && self.shown_as_built < MAX_AS_BUILT {
            // A moderator must see it all the same.
            self.shown_as_built += 1;
            self.lacks.insert(
                folder,
                format!("{reason}, so it is shown as built, and only marked in the picture"),
            );
            return Some(MeshUrls {
                near: format!("{path}?version=built"),
                far: None,
            });
        }
        self.lacks
            .insert(folder, format!("{reason}, so it is only marked"));
        None
    }

    fn of_scenery(&self, name: &str) -> String {
        format!("properties/{}/{name}", self.contents.property.id)
    }

    fn model_of(&self, copy: &MeshCopy) -> Option<i64> {
        self.contents.placed[copy.row].model_id()
    }
}

fn list_models(layout: &Layout, addresses: &ConsoleAddresses) -> Vec<ListedModel> {
    let mut models: Vec<ListedModel> = Vec::new();
    let mut index_of_like = HashMap::new();
    for (row, placed) in addresses.contents.placed.iter().enumerate() {
        let lack = placed
            .folder()
            .and_then(|folder| addresses.lacks.get(&folder));
        let remark = layout.remarks.get(&row);
        let texts = [lack, remark.map(|remark| &remark.text)];
        let note = Vec::from_iter(texts.into_iter().flatten().map(String::as_str)).join("; ");

        let index = *index_of_like
            .entry((placed.folder(), note.clone()))
            .or_insert(models.len());
        match models.get_mut(index) {
            Some(model) => model.copies += 1,
            None => models.push(ListedModel {
                is_amiss: lack.is_some() || remark.is_some_and(|remark| !remark.is_usual),
                note,
                ..ListedModel::of(placed, addresses.stored_files)
            }),
        }
    }
    models
}

impl ListedModel {
    fn of(placed: &Placed, stored_files: &StoredFiles) -> Self {
        let model_id = placed.model_id();
        Self {
            row: placed.id.to_string(),
            lot: placed.lot,
            model: model_id.map(|id| id.to_string()),
            copies: 1,
            weight: placed.weighed.map(|weighed| weighed.weight),
            is_blocked: model_id.is_some_and(|id| stored_files.is_blocked(id)),
            note: String::new(),
            is_amiss: false,
        }
    }

    fn name(&self) -> String {
        match &self.model {
            Some(id) => format!("Model {id}"),
            None if self.lot == Placed::BRICK_BUILT_LOT => format!("Row {}", self.row),
            None => format!("Prebuilt model {}", self.lot),
        }
    }
}

fn notes_on(models: &[ListedModel]) -> Vec<String> {
    let mut notes = Vec::new();
    if models.iter().any(|model| model.is_blocked) {
        notes.push("A blocked model stands on it, which keeps it out of the gallery.".into());
    }
    let amiss: Vec<&ListedModel> = models.iter().filter(|model| model.is_amiss).collect();
    for model in amiss.iter().take(MAX_NOTES) {
        notes.push(format!("{}: {}.", model.name(), model.note));
    }
    if amiss.len() > MAX_NOTES {
        notes.push(format!(
            "More models with a note: {}.",
            amiss.len() - MAX_NOTES
        ));
    }
    notes
}
