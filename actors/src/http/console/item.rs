//! The details of one item.

use actix_web::{HttpResponse, web};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use ugc_core::stats::Stats;
use utoipa::{IntoParams, ToSchema};

use super::items::Row;
use super::{Console, queue};
use crate::http::response::{self, Refusal, RefusalBody};
use crate::http::stored::{SHOWN_FILES, ShownFile};
use crate::item::{Item, Kind, State, Weight, parse_id};
use crate::jobs::outdated::{Judge, Outdated, own_preset_target};
use crate::poller::{
    ListRows, ListedRow, MeasureSource, ReadIconPresets, ReadRecordedWeight, RowFilter,
};
use crate::storage::layout::{self, CombinationFile};

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Path)]
pub struct ItemPath {
    kind: Kind,
    /// The row's id, in decimal.
    id: String,
}

impl ItemPath {
    pub fn item(&self) -> Result<Item, Refusal> {
        let id = parse_id(&self.id).ok_or(Refusal::NoSuchThing)?;
        Ok(self.kind.item(id))
    }

    /// For what a car or rocket does not have.
    pub fn model(&self) -> Result<Item, Refusal> {
        match self.kind {
            Kind::Model => self.item(),
            Kind::Modular => Err(Refusal::NoSuchThing),
        }
    }
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct ItemDetails {
    #[serde(flatten)]
    row: Row,
    /// The size of its LXFML or its list of modules, as stored.
    source_bytes: u64,
    /// Whether a server is making it at this moment.
    is_being_made: bool,
    /// What a pending item is waiting for. Null in any other state.
    #[schema(required)]
    outlook: Option<String>,
    /// Whether the public port refuses its files.
    is_blocked: bool,
    /// Null for a car or rocket, and for a model that has never been made.
    #[schema(required)]
    weight: Option<Weight>,
    #[serde(flatten)]
    stored: StoredDetails,
}

#[derive(Default, Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct StoredDetails {
    /// The stored files that can be asked for now.
    #[schema(value_type = Vec<ShownFile>)]
    files: Vec<&'static str>,
    /// When its mesh was made, in Unix milliseconds; 0 if it has none.
    mesh_made_at: u64,
    /// Its `stats.json`, as stored.
    #[schema(required, value_type = Option<Stats>)]
    stats: Option<Value>,
    /// That of the version before the last remake that changed anything.
    #[schema(required, value_type = Option<Stats>)]
    previous_stats: Option<Value>,
    /// Whether the icon of the version before is kept.
    has_previous: bool,
    /// What the icon of a car or rocket leaves out, and why.
    module_notes: Vec<String>,
    /// What the present settings would make differently. Null if nothing.
    #[schema(required)]
    outdated: Option<Outdated>,
    /// Whether a preset from the dashboard lies over the icon settings.
    has_icon_preset: bool,
}

/// One row with its stats
#[utoipa::path(
    get,
    path = "/api/items/{kind}/{id}",
    tag = "console",
    params(ItemPath),
    responses(
        (status = OK, description = "The item", body = ItemDetails),
        (status = "default", description = "A refusal", body = RefusalBody),
    )
)]
pub async fn details(
    console: web::Data<Console>,
    path: web::Path<ItemPath>,
) -> Result<HttpResponse, Refusal> {
    let row = console.row(path.item()?).await?;
    let source_bytes = console
        .measure_source
        .send(MeasureSource(row.item))
        .await??;
    let stored = match console.stored_folder(&row) {
        Some(folder) => console.stored_details(folder).await?,
        None => StoredDetails::default(),
    };
    let mut weight = None;
    if row.item.kind == Kind::Model {
        weight = console
            .read_recorded_weight
            .send(ReadRecordedWeight(row.item.into()))
            .await??;
    }
    let is_pending = row.state == State::Pending;
    Ok(response::json(&ItemDetails {
        is_being_made: is_pending && queue::is_being_made(&console, row.item),
        outlook: is_pending.then(|| queue::outlook_of(&console, &row)),
        is_blocked: console.stored_files.is_blocked(row.item.id),
        weight,
        row: console.describe(row),
        source_bytes,
        stored,
    }))
}

impl Console {
    pub(super) async fn row(&self, item: Item) -> Result<ListedRow, Refusal> {
        let this_or_the_next_lower = ListRows {
            filter: RowFilter {
                kind: Some(item.kind),
                before: item.id.checked_add(1),
                ..RowFilter::default()
            },
            limit: 1,
        };
        match self.list_rows.send(this_or_the_next_lower).await??.pop() {
            Some(row) if row.item == item => Ok(row),
            _ => Err(Refusal::NoSuchThing),
        }
    }

    /// By the settings and the presets as they are now. With a `target`, it knows only that one's.
    pub(super) async fn judge(&self, target: Option<String>) -> Result<Judge, Refusal> {
        let presets = self
            .read_icon_presets
            .send(ReadIconPresets { target })
            .await??;
        let settings = self.settings.current();
        Ok(Judge::new(
            self.stored_files.clone(),
            &settings.make,
            presets,
        ))
    }

    async fn stored_details(&self, folder: Item) -> Result<StoredDetails, Refusal> {
        let files = &self.stored_files;
        // Without its files, the page still shows the row, and the overview says what is wrong.
        let _ = files.fetch(folder).await;
        let judge = self.judge(Some(own_preset_target(files, folder))).await?;
        let combination: Option<CombinationFile> = files.read_json(folder, layout::COMBINATION);
        let shown_files = SHOWN_FILES.into_iter();
        Ok(StoredDetails {
            files: shown_files
                .filter(|name| files.can_give(folder, name))
                .collect(),
            mesh_made_at: self.written_at(Some(folder), layout::MESH),
            stats: files.read_json(folder, layout::STATS),
            previous_stats: files.read_json(folder, &layout::previous(layout::STATS)),
            has_previous: files.has_file(folder, &layout::previous(layout::ICON)),
            module_notes: combination.map(|file| file.notes).unwrap_or_default(),
            outdated: judge.what_is_outdated(folder),
            has_icon_preset: judge.has_preset(folder),
        })
    }
}
