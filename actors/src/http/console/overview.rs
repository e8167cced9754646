//! The state of the server as a whole.

use actix_web::{HttpResponse, web};
use serde::Serialize;
use utoipa::ToSchema;

use super::Console;
use super::machines::{self, ListedMachine};
use super::queue::{self, Job};
use crate::http::response::{self, RefusalBody};
use crate::item::{RowCounts, unix_now};
use crate::poller::WeighBacklog;
use crate::settings::Concern;
use crate::status::StatusReport;
use crate::status::usage::HistoryPoint;

const DATABASE_IS_DOWN: &str = "The game database does not answer, so nothing is made until it \
                                does. The log says whether it is locked, stopped or gone.";

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct Overview {
    /// The public port's `/status`.
    status: StatusReport,
    /// Null until the rows have been counted. While the database is down, the last count.
    #[schema(required)]
    counts: Option<RowCounts>,
    /// Until the rows that are due are done, by their sizes and the recent pace. Null without such
    /// rows, without a pace, and while work stands still.
    #[schema(required)]
    seconds_left: Option<u64>,
    /// Why no job starts. Null if they may.
    #[schema(required)]
    hold: Option<String>,
    /// Pending models whose wait after a save is not over.
    just_saved: u64,
    /// Pending models that wait for a world to queue them, as `queue_on_property_save` has it.
    not_queued: u64,
    /// Icons that wait to be drawn again, and those drawn again since the start.
    icons_waiting: u64,
    icons_redrawn: u64,
    /// Oldest first.
    running: Vec<Job>,
    /// All that share the object store, this one too. Empty without a store.
    machines: Vec<ListedMachine>,
    /// The process's share of all cores, as `max_cpu_percent` counts it.
    cpu_percent_of_machine: f64,
    /// That setting; 0 for no limit.
    max_cpu_percent: f32,
    /// For the last hour, oldest first: Unix seconds, and the number of results by then. The points
    /// are five seconds apart, but for the last, which is of this moment.
    history: Vec<(i64, u64)>,
    /// What holds work back, and what is wrong with the settings.
    problems: Vec<String>,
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
    // For the next request. A full mailbox loses nothing, since that one asks again.
    let _ = console.weigh_backlog.try_send(WeighBacklog);
    let database = console.status.database();
    let queue = console.status.queue();
    let history = console.status.history();
    let now = HistoryPoint {
        time: unix_now(),
        settled: queue.totals.settled(),
    };
    let points = history.points().chain([now]);
    response::json(&Overview {
        status: console.status.report(),
        counts: database.counts,
        seconds_left: queue::seconds_left(&console),
        hold: queue::hold(&console),
        just_saved: database.backlog.just_saved,
        not_queued: database.backlog.not_queued,
        icons_waiting: database.backlog.icons,
        icons_redrawn: queue.totals.icons_redrawn,
        running: queue.running.into_iter().map(Job::from).collect(),
        machines: machines::list(&console),
        cpu_percent_of_machine: console.status.percent_of_machine(),
        max_cpu_percent: console.settings.current().live.max_cpu_percent,
        history: points.map(|point| (point.time, point.settled)).collect(),
        problems: problems(&console),
    })
}

fn problems(console: &Console) -> Vec<String> {
    let database = console.status.database();
    // Without the database, what the jobs have met is that same outage.
    let mut problems = if database.is_up {
        console.status.queue().machine_faults
    } else {
        vec![DATABASE_IS_DOWN.into()]
    };
    problems.extend(console.status.store().and_then(|store| store.problem));
    // Both kinds of item may have met the same fault, and that may be the store's.
    problems.dedup();
    problems.extend(database.problems);
    if console.status.is_stalled() {
        problems.push("Work that is due has stopped moving. The log may say why.".into());
    }
    let settings = console.settings.current();
    if let Some(refused) = &settings.refused_reload {
        problems.push(format!(
            "The last reload of the settings was refused: {}",
            refused.reason
        ));
    }
    if !settings.awaiting_restart.is_empty() {
        let keys = settings.awaiting_restart.join(", ");
        problems.push(format!(
            "These settings have changed, and wait for a restart: {keys}"
        ));
    }
    for remark in &settings.remarks {
        if remark.concern != Concern::Notice {
            problems.push(remark.to_string());
        }
    }
    problems
}
