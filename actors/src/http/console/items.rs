//! The list of items.

use std::time::{SystemTime, UNIX_EPOCH};

use actix_web::{HttpResponse, web};
use serde::{Deserialize, Serialize};
use ugc_core::modular::Combination;
use utoipa::{IntoParams, ToSchema};

use super::Console;
use crate::http::response::{self, Refusal, RefusalBody};
use crate::item::{Item, Kind, State};
use crate::poller::{ListedRow, ReadPage, RowFilter};
use crate::storage::layout;

const PAGE_SIZE: usize = 60;

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct ListQuery {
    /// Only this kind.
    kind: Option<Kind>,
    /// Only this state.
    state: Option<State>,
    /// An id, or part of an owner's name, in any case and with or without accents.
    search: Option<String>,
    /// The `next` or `previous` of another page.
    #[param(value_type = Option<String>)]
    before: Option<i64>,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct Page {
    items: Vec<Row>,
    /// How many rows there are on all pages.
    total: u64,
    /// How many there are on the pages before this one.
    offset: u64,
    /// To send as `before` for the next page. Null on the last.
    #[schema(required)]
    next: Option<String>,
    /// To send as `before` for the page before. Null where that is the first, which needs none.
    #[schema(required)]
    previous: Option<String>,
    /// Whether the search matched more than 2,000 owners, and left the others' rows out.
    has_more_owners: bool,
}

/// A model, car or rocket, as the game database has it.
#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Row {
    kind: Kind,
    /// As text, since ids pass what a JavaScript number holds.
    id: String,
    /// The character's name; empty if the character is gone.
    owner: String,
    /// A model without bricks is empty, whatever the schema.
    state: State,
    attempts: i64,
    /// In Unix seconds; 0 for never.
    processed_at: i64,
    error: String,
    /// The modules of a car or rocket; empty for a model.
    modules: String,
    /// Whether its files are in the output folder now.
    stored: bool,
    /// When its icon was drawn, in Unix milliseconds; 0 if it has none.
    icon_made_at: u64,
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
    let request = ReadPage {
        filter,
        size: PAGE_SIZE,
    };
    let page = console.read_page.send(request).await??;
    Ok(response::json(&Page {
        items: page
            .rows
            .into_iter()
            .map(|row| console.describe(row))
            .collect(),
        total: page.total,
        offset: page.offset,
        next: page.next.map(|id| id.to_string()),
        previous: page.previous.map(|id| id.to_string()),
        has_more_owners: page.has_more_owners,
    }))
}

impl Console {
    /// The folder that holds the row's files now.
    pub(super) fn stored_folder(&self, row: &ListedRow) -> Option<Item> {
        let mut folders = row.item.folders(Combination::id_of(&row.modules));
        folders.find(|&folder| self.stored_files.is_kept(folder))
    }

    /// In Unix milliseconds; 0 if there is no such file.
    pub(super) fn written_at(&self, folder: Option<Item>, name: &str) -> u64 {
        let time = folder.and_then(|folder| self.stored_files.written_at(folder, name));
        let since_epoch = |time: SystemTime| time.duration_since(UNIX_EPOCH).ok();
        time.and_then(since_epoch).unwrap_or_default().as_millis() as u64
    }

    pub(super) fn describe(&self, row: ListedRow) -> Row {
        let folder = self.stored_folder(&row);
        Row {
            stored: folder.is_some(),
            icon_made_at: self.written_at(folder, layout::ICON),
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
