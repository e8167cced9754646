//! The state of the server as a whole, and its settings.

use actix_web::{HttpResponse, web};
use serde::Serialize;
use utoipa::ToSchema;

use super::Console;
use crate::http::response::{self, RefusalBody};
use crate::item::{RowCounts, State, unix_now};
use crate::settings::{Concern, InForce};
use crate::status::StatusReport;
use crate::status::usage::HistoryPoint;

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct Overview {
    /// The public port's `/status`.
    status: StatusReport,
    /// Null until the rows have been counted.
    #[schema(required)]
    counts: Option<RowCounts>,
    /// Until the backlog is done, at the recent pace. Null without a backlog or without a pace.
    #[schema(required)]
    seconds_left: Option<u64>,
    /// For the last hour, oldest first: Unix seconds, and the number of results by then.
    history: Vec<(i64, u64)>,
    /// What holds work back, and what is wrong with the settings.
    problems: Vec<String>,
}

#[derive(Serialize, ToSchema)]
struct SettingList {
    settings: Vec<InForce>,
}

/// The queue and the machine
#[utoipa::path(
    get,
    path = "/api/overview",
    tag = "console",
    responses(
        (status = OK, description = "The figures", body = Overview),
        (status = "default", description = "A refusal", body = RefusalBody),
    )
)]
pub async fn overview(console: web::Data<Console>) -> HttpResponse {
    let counts = console.status.database().counts;
    let pending = counts.unwrap_or_default().in_state(State::Pending);
    let history = console.status.history();
    let now = HistoryPoint {
        time: unix_now(),
        settled: console.status.queue().totals.settled(),
    };
    let points = history.points().chain([now]);
    response::json(&Overview {
        status: console.status.report(),
        counts,
        seconds_left: history.seconds_to_finish(now, pending),
        history: points.map(|point| (point.time, point.settled)).collect(),
        problems: problems(&console),
    })
}

fn problems(console: &Console) -> Vec<String> {
    let mut problems = console.status.queue().machine_faults;
    if !console.status.database().is_up {
        problems.push("The game database does not answer.".into());
    }
    problems.extend(console.status.database().problems);
    if console.status.is_stalled() {
        problems.push("Work that is due has stopped moving. The log may say why.".into());
    }
    for remark in &console.settings.current().remarks {
        if remark.concern != Concern::Notice {
            problems.push(remark.to_string());
        }
    }
    problems
}

/// The settings in force, with secrets hidden
#[utoipa::path(
    get,
    path = "/api/settings",
    tag = "console",
    responses(
        (status = OK, description = "Every setting", body = SettingList),
        (status = "default", description = "A refusal", body = RefusalBody),
    )
)]
pub async fn settings(console: web::Data<Console>) -> HttpResponse {
    let settings = console.settings.current().in_force.clone();
    response::json(&SettingList { settings })
}
