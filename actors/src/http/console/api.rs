//! The console's JSON, which `actors/web/openapi.json` describes. Looking at an item never has it made.

use std::time::Duration;

use actix_web::http::StatusCode;
use actix_web::{HttpResponse, web};
use sea_orm::DbErr;
use serde::Deserialize;
use serde_json::{Value, json};
use ugc_core::modular::Combination;

use super::{bad_request, no_such_thing};
use crate::db::{Db, ListedRow, RowFilter};
use crate::http::admin::{Refusal, refusal};
use crate::http::json_response;
use crate::item::{Item, Kind, State, parse_id, unix_now};
use crate::scheduler::{Task, Wake, Want};
use crate::shared::Shared;
use crate::status;
use crate::storage::layout;

const PAGE: usize = 60;
/// The backlog's time to finish goes by the pace of this many seconds.
const PACE_WINDOW: i64 = 120;

pub async fn query<T: Send + 'static, F>(
    shared: &Shared,
    query: impl FnOnce(Db) -> F,
) -> Result<T, Refusal>
where
    F: Future<Output = Result<T, DbErr>> + Send + 'static,
{
    shared
        .query(Duration::from_secs(600), query)
        .await
        .map_err(|error| {
            refusal(
                StatusCode::SERVICE_UNAVAILABLE,
                &format!("the game database failed: {error}"),
            )
        })
}

fn ok(body: Value) -> HttpResponse {
    json_response(StatusCode::OK, &body)
}

pub fn overview(shared: &Shared) -> HttpResponse {
    let (status, settings) = (status::json(shared), shared.settings());
    let board = shared.board();
    let pending = board.counts.unwrap_or_default().in_state(State::Pending);
    let settled = board.totals.settled();
    // The pace is measured from when the present run of work began, not over the idle time before it.
    let recent = || {
        board
            .history
            .iter()
            .filter(|(time, _)| unix_now() - time <= PACE_WINDOW)
    };
    let start = recent()
        .next()
        .and_then(|first| recent().rfind(|(_, count)| *count == first.1));
    let seconds_left = start
        .filter(|(_, count)| settled > *count && pending > 0)
        .map(|(time, count)| pending * (unix_now() - time).max(1) as u64 / (settled - count));
    let problems = board
        .trouble
        .iter()
        .flatten()
        .cloned()
        .chain((!board.database_is_up).then(|| "The game database does not answer.".into()));
    ok(json!({
        "status": status,
        "counts": board.counts,
        "secondsLeft": seconds_left,
        "history": Vec::from_iter(board.history.iter().copied().chain([(unix_now(), settled)])),
        "problems": Vec::from_iter(problems.chain(settings.remarks.iter().filter(|remark| remark.concern != crate::settings::Concern::Notice).map(|remark| remark.to_string()))),
    }))
}

pub fn settings(shared: &Shared) -> HttpResponse {
    ok(json!({ "settings": shared.settings().in_force }))
}

/// The folder that holds the row's files now.
pub fn stored_folder(shared: &Shared, row: &ListedRow) -> Option<Item> {
    let combination = Combination::id_of(&row.modules);
    combination
        .into_iter()
        .chain([row.item.id])
        .map(|id| row.item.kind.item(id))
        .find(|folder| shared.layout.is_stored(*folder))
}

fn described(shared: &Shared, row: &ListedRow) -> Value {
    let mut described = json!({
        "kind": row.item.kind,
        "id": row.item.id.to_string(),
        "owner": row.owner,
        "state": row.state,
        "attempts": row.attempts,
        "processedAt": row.processed_at,
        "error": row.error,
        "modules": row.modules,
    });
    described["stored"] = stored_folder(shared, row).is_some().into();
    described
}

#[derive(Deserialize)]
struct Filter {
    kind: Option<Kind>,
    state: Option<State>,
    #[serde(default)]
    search: String,
    before: Option<i64>,
}

pub async fn items(shared: &Shared, query_string: &str) -> Result<HttpResponse, Refusal> {
    let filter = web::Query::<Filter>::from_query(query_string)
        .map_err(bad_request)?
        .into_inner();
    let filter = RowFilter {
        kind: filter.kind,
        state: filter.state,
        search: filter.search,
        before: filter.before,
    };
    let rows = query(shared, async move |db| db.list(&filter, PAGE + 1).await).await?;
    let next = (rows.len() > PAGE).then(|| rows[PAGE - 1].item.id.to_string());
    Ok(ok(
        json!({ "items": Vec::from_iter(rows.iter().take(PAGE).map(|row| described(shared, row))), "next": next }),
    ))
}

pub async fn row(shared: &Shared, item: Item) -> Result<ListedRow, Refusal> {
    let filter = RowFilter {
        kind: Some(item.kind),
        before: item.id.checked_add(1),
        ..RowFilter::default()
    };
    query(shared, async move |db| db.list(&filter, 1).await)
        .await?
        .pop()
        .filter(|row| row.item.id == item.id)
        .ok_or_else(no_such_thing)
}

pub async fn item(shared: &Shared, item: Item) -> Result<HttpResponse, Refusal> {
    let row = row(shared, item).await?;
    let (mut described, folder) = (described(shared, &row), stored_folder(shared, &row));
    let stats =
        |name: &str| folder.and_then(|folder| shared.layout.read_json::<Value>(folder, name));
    described["stats"] = stats(layout::STATS).into();
    described["previousStats"] = stats("previous.stats.json").into();
    described["hasPrevious"] = folder
        .is_some_and(|folder| {
            shared
                .layout
                .folder(folder)
                .join("previous.icon.png")
                .exists()
        })
        .into();
    Ok(ok(described))
}

#[derive(Deserialize)]
#[serde(tag = "scope", rename_all = "lowercase")]
enum Remake {
    One { kind: Kind, id: String },
    Failed,
    All,
}

pub async fn remake(shared: &Shared, body: &[u8]) -> Result<HttpResponse, Refusal> {
    let every =
        async |db: Db, only_if| {
            Ok(db.reset_all(Kind::Model, only_if).await?
                + db.reset_all(Kind::Modular, only_if).await?)
        };
    let reset = match serde_json::from_slice(body).map_err(bad_request)? {
        Remake::Failed => query(shared, |db| every(db, Some(State::Failed))).await?,
        Remake::All => query(shared, |db| every(db, None)).await?,
        Remake::One { kind, id } => {
            let id = parse_id(&id).ok_or_else(|| bad_request("id is not a number"))?;
            let reset =
                Some(query(shared, async move |db| db.reset(kind, &[id], None).await).await?)
                    .filter(|rows| *rows > 0)
                    .ok_or_else(no_such_thing)?;
            shared
                .actors()
                .scheduler
                .do_send(Want(Task::Make(kind.item(id))));
            reset
        }
    };
    shared.actors().scheduler.do_send(Wake);
    Ok(ok(json!({ "reset": reset })))
}
