//! The list of items, and the details of one.

use actix_web::{HttpResponse, web};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use ugc_core::modular::Combination;
use ugc_core::stats::Stats;
use utoipa::{IntoParams, ToSchema};

use super::Console;
use crate::http::response::{self, Refusal, RefusalBody};
use crate::item::{Item, Kind, State, parse_id};
use crate::poller::{ListRows, ListedRow, QueryError, RowFilter};
use crate::storage::layout;

const PAGE_SIZE: usize = 60;

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct ListQuery {
    /// Only this kind.
    kind: Option<Kind>,
    /// Only this state.
    state: Option<State>,
    /// An id, or part of an owner's name.
    search: Option<String>,
    /// The `next` of the page before.
    #[param(value_type = Option<String>)]
    before: Option<i64>,
}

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
}

#[derive(Serialize, ToSchema)]
struct Page {
    items: Vec<Row>,
    /// To send as `before` for the next page. Null on the last.
    #[schema(required)]
    next: Option<String>,
}

/// A model, car or rocket, as the game database has it.
#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct Row {
    kind: Kind,
    /// As text, since ids pass what a JavaScript number holds.
    id: String,
    /// The character's name; empty if the character is gone.
    owner: String,
    state: State,
    attempts: i64,
    /// In Unix seconds; 0 for never.
    processed_at: i64,
    error: String,
    /// The modules of a car or rocket; empty for a model.
    modules: String,
    /// Whether its files are in the output folder now.
    stored: bool,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct ItemDetails {
    #[serde(flatten)]
    row: Row,
    /// Its `stats.json`, as stored.
    #[schema(required, value_type = Option<Stats>)]
    stats: Option<Value>,
    /// That of the version before the last remake.
    #[schema(required, value_type = Option<Stats>)]
    previous_stats: Option<Value>,
    /// Whether the icon of the version before is kept.
    has_previous: bool,
}

/// Up to 60 rows, highest id first
#[utoipa::path(
    get,
    path = "/api/items",
    tag = "console",
    params(ListQuery),
    responses(
        (status = OK, description = "One page", body = Page),
        (status = "default", description = "A refusal", body = RefusalBody),
    )
)]
pub async fn list(
    console: web::Data<Console>,
    web::Query(query): web::Query<ListQuery>,
) -> Result<HttpResponse, Refusal> {
    let filter = RowFilter {
        kind: query.kind,
        state: query.state,
        search: query.search.unwrap_or_default(),
        before: query.before,
    };
    // One row more than fits shows whether there is a next page.
    let mut rows = console.list(filter, PAGE_SIZE + 1).await?;
    let mut next = None;
    if rows.len() > PAGE_SIZE {
        rows.truncate(PAGE_SIZE);
        next = rows.last().map(|row| row.item.id.to_string());
    }
    let items = rows.into_iter().map(|row| console.describe(row)).collect();
    Ok(response::json(&Page { items, next }))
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
    let folder = console.stored_folder(&row);
    let mut details = ItemDetails {
        row: console.describe(row),
        stats: None,
        previous_stats: None,
        has_previous: false,
    };
    if let Some(folder) = folder {
        let files = &console.stored_files;
        details.stats = files.read_json(folder, layout::STATS);
        details.previous_stats = files.read_json(folder, &layout::previous(layout::STATS));
        details.has_previous = files.has_file(folder, &layout::previous(layout::ICON));
    }
    Ok(response::json(&details))
}

impl Console {
    async fn list(&self, filter: RowFilter, limit: usize) -> Result<Vec<ListedRow>, QueryError> {
        self.list_rows.send(ListRows { filter, limit }).await?
    }

    pub(super) async fn row(&self, item: Item) -> Result<ListedRow, Refusal> {
        let this_or_the_next_lower = RowFilter {
            kind: Some(item.kind),
            before: item.id.checked_add(1),
            ..RowFilter::default()
        };
        match self.list(this_or_the_next_lower, 1).await?.pop() {
            Some(row) if row.item == item => Ok(row),
            _ => Err(Refusal::NoSuchThing),
        }
    }

    /// The folder that holds the row's files now.
    pub(super) fn stored_folder(&self, row: &ListedRow) -> Option<Item> {
        let mut folders = row.item.folders(Combination::id_of(&row.modules));
        folders.find(|&folder| self.stored_files.is_stored(folder))
    }

    fn describe(&self, row: ListedRow) -> Row {
        Row {
            stored: self.stored_folder(&row).is_some(),
            kind: row.item.kind,
            id: row.item.id.to_string(),
            owner: row.owner,
            state: row.state,
            attempts: row.attempts,
            processed_at: row.processed_at,
            error: row.error,
            modules: row.modules,
        }
    }
}
