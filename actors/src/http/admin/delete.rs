//! The request to delete stored files. The deleting itself is the job in `jobs/purge.rs`.

use std::time::Duration;

use actix_web::HttpResponse;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;

use super::Admin;
use crate::http::response::{self, Refusal, RefusalBody};
use crate::item::{Kind, parse_id};
use crate::jobs::purge::{Afterwards, Purge};
use crate::poller::Rows;
use crate::scheduler::StartPurge;
use crate::storage::MinimumAge;

const SECONDS_PER_DAY: f64 = 86_400.0;

#[derive(Default, Deserialize, ToSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct DeleteRequest {
    /// `modular` for cars and rockets. Anything else means models.
    kind: String,
    /// Each as a number or as text.
    ids: Vec<Value>,
    /// Every stored item of the kind, in place of `ids`.
    all: bool,
    /// Only items that were made at least this long ago.
    older_than_days: f64,
    /// Only items that nobody has asked for in this long.
    unused_days: f64,
    /// `now` makes them again at once, and `gone` marks their rows failed. Anything else, such as
    /// `on_demand`, has them made again when a client asks.
    after: String,
}

/// The progress is in `/status`, under `purge`.
#[derive(Default, Serialize, ToSchema)]
struct DeleteAnswer {
    /// Always true.
    success: bool,
    started: bool,
    /// How many ids were named.
    queued: usize,
    /// Always 0, since nothing is deleted before the answer.
    deleted: usize,
    /// Always 0.
    bytes: u64,
    /// Always 0.
    busy: usize,
    /// Why it has not started.
    notes: Vec<String>,
}

/// Delete stored files in the background
#[utoipa::path(
    post,
    path = "/admin/delete",
    operation_id = "delete",
    tag = "dashboard",
    security(("master_password" = [])),
    request_body = DeleteRequest,
    responses(
        (status = OK, description = "Whether it has started", body = DeleteAnswer),
        (status = "default", description = "A refusal", body = RefusalBody),
    )
)]
pub async fn start(admin: &Admin, request: DeleteRequest) -> Result<HttpResponse, Refusal> {
    if request.unused_days > 0.0 && admin.stored_files.knows_store() {
        return Err(Refusal::bad_request(
            "with an object store no machine knows when an item was last used on the others; \
             leave unusedDays out",
        ));
    }
    let purge = request.to_purge();
    let ids_named = purge.ids_named();
    let Ok(started) = admin.start_purge.send(StartPurge(purge)).await else {
        return Err(Refusal::Unavailable);
    };
    let mut answer = DeleteAnswer {
        success: true,
        ..DeleteAnswer::default()
    };
    match started {
        Ok(()) => {
            answer.started = true;
            answer.queued = ids_named;
        }
        Err(reason) => answer.notes.push(reason.to_string()),
    }
    Ok(response::json(&answer))
}

impl DeleteRequest {
    fn to_purge(&self) -> Purge {
        Purge {
            kind: Kind::named(&self.kind).unwrap_or(Kind::Model),
            rows: if self.all {
                Rows::All
            } else {
                Rows::WithIds(self.distinct_ids())
            },
            minimum_age: MinimumAge {
                since_made: days(self.older_than_days),
                since_used: days(self.unused_days),
            },
            afterwards: match self.after.as_str() {
                "now" => Afterwards::MakeNow,
                "gone" => Afterwards::NeverMake,
                _ => Afterwards::MakeOnDemand,
            },
        }
    }

    fn distinct_ids(&self) -> Vec<i64> {
        let mut ids: Vec<i64> = self.ids.iter().filter_map(id_in).collect();
        ids.sort_unstable();
        ids.dedup();
        ids
    }
}

fn id_in(value: &Value) -> Option<i64> {
    match value {
        Value::Number(number) => number.as_i64(),
        Value::String(text) => parse_id(text.trim()),
        _ => None,
    }
}

fn days(count: f64) -> Duration {
    Duration::try_from_secs_f64(count.max(0.0) * SECONDS_PER_DAY).unwrap_or(Duration::MAX)
}
