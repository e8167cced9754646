//! Counting the items that are outdated or whose files are gone. That reads a file of every item,
//! so it is done only while somebody asks, and in a small share of the time.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::{Duration, Instant};

use actix_web::{HttpResponse, web};
use serde::Serialize;
use tokio::sync::{Mutex, OwnedMutexGuard, watch};
use tokio::time::timeout;
use utoipa::ToSchema;

use super::Console;
use crate::http::response::{self, Refusal, RefusalBody};
use crate::item::{Item, Kind, State, unix_now};
use crate::jobs::outdated::{Outdated, Verdict};
use crate::messages::Task;
use crate::platform::blocking;
use crate::poller::{ListRedraws, ReadAllRows};
use crate::settings::Settings;

/// A count is followed by this many times its own length without, unless the settings change.
const REST_FACTOR: u32 = 20;
const SHORTEST_REST: Duration = Duration::from_secs(1);
/// A count that has waited out an outage is long too.
const LONGEST_REST: Duration = Duration::from_secs(60);
/// A request waits this long for a count. One that takes longer goes on for a later request.
const COUNT_TIMEOUT: Duration = Duration::from_secs(2);

#[derive(Default)]
pub struct Surveys {
    /// Held for the length of a survey, so that only one runs at a time.
    turn: Arc<Mutex<()>>,
    last: watch::Sender<Option<LastCount>>,
}

#[derive(Clone)]
struct LastCount {
    counts: Result<OutdatedCounts, Arc<Refusal>>,
    /// Those that it went by.
    settings: Arc<Settings>,
    stands_until: Instant,
}

/// Of the rows that are done.
#[derive(Clone, Copy, Default, Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct OutdatedCounts {
    /// Those that must be made again as a whole.
    whole: u64,
    /// Those of which only the icon is outdated.
    icon_only: u64,
    /// Those whose icons wait to be drawn again. They are not among the others.
    icons_waiting: u64,
    /// Those whose files are gone.
    missing: u64,
    /// In Unix seconds.
    counted_at: i64,
}

#[derive(Serialize, ToSchema)]
struct OutdatedAnswer {
    /// Null while they are being counted for the settings in force.
    #[schema(required)]
    counts: Option<OutdatedCounts>,
}

/// How many items the present settings would make differently, and how many have no files
#[utoipa::path(
    get,
    path = "/api/outdated",
    tag = "console",
    responses(
        (status = OK, description = "The counts", body = OutdatedAnswer),
        (status = "default", description = "A refusal", body = RefusalBody),
    )
)]
pub async fn outdated(console: web::Data<Console>) -> Result<HttpResponse, Refusal> {
    let surveys = &console.surveys;
    let settings = console.settings.current();
    let last = surveys.last_count_by(&settings);
    let is_due = last.is_none_or(|last| Instant::now() >= last.stands_until);
    if is_due && let Ok(turn) = surveys.turn.clone().try_lock_owned() {
        let counting = actix_web::rt::spawn(count_and_keep(console.clone(), turn));
        // Whichever comes first.
        let _ = timeout(COUNT_TIMEOUT, counting).await;
    }
    let last = surveys.last_count_by(&settings);
    let counts = last.map(|last| last.counts).transpose();
    Ok(response::json(&OutdatedAnswer {
        counts: counts.map_err(Refusal::NotNow)?,
    }))
}

async fn count_and_keep(console: web::Data<Console>, _turn: OwnedMutexGuard<()>) {
    let start = Instant::now();
    let settings = console.settings.current();
    let counts = count(&console).await.map_err(Arc::new);
    let mut rest = SHORTEST_REST;
    if counts.is_ok() {
        rest = (start.elapsed() * REST_FACTOR).clamp(SHORTEST_REST, LONGEST_REST);
    }
    console.surveys.last.send_replace(Some(LastCount {
        counts,
        settings,
        stands_until: Instant::now() + rest,
    }));
}

async fn count(console: &Console) -> Result<OutdatedCounts, Refusal> {
    let waiting = console.list_redraws.send(ListRedraws).await??;
    let mut waiting: HashSet<Item> = waiting.into_iter().collect();
    // A job takes its request out of the database before it draws.
    for job in console.status.queue().running {
        if let Task::Icon(folder) = job.task {
            waiting.insert(folder);
        }
    }
    let mut counts = OutdatedCounts {
        counted_at: unix_now(),
        ..OutdatedCounts::default()
    };
    for verdict in console.judge_all().await? {
        match (verdict.folder, verdict.outdated) {
            (None, _) => counts.missing += 1,
            (_, Some(Outdated::All)) => counts.whole += 1,
            (Some(folder), _) if waiting.contains(&folder) => counts.icons_waiting += 1,
            (_, Some(Outdated::Icon)) => counts.icon_only += 1,
            (_, None) => {}
        }
    }
    Ok(counts)
}

impl Surveys {
    /// `None` if it went by other settings.
    fn last_count_by(&self, settings: &Settings) -> Option<LastCount> {
        let last = self.last.borrow().clone();
        last.filter(|last| last.settings.make == settings.make)
    }

    /// For when many rows have been put back in the queue. The caller holds the turn.
    pub(super) fn forget_count(&self) {
        self.last.send_replace(None);
    }

    pub(super) async fn wait_for_turn(&self) -> OwnedMutexGuard<()> {
        self.turn.clone().lock_owned().await
    }
}

impl Console {
    /// Of every row that is done. The caller holds the turn.
    pub(super) async fn judge_all(&self) -> Result<Vec<Verdict>, Refusal> {
        let judge = self.judge(None).await?;
        let mut rows = Vec::new();
        for kind in Kind::ALL {
            let request = ReadAllRows(kind, Some(State::Done));
            rows.extend(self.read_all_rows.send(request).await??);
        }
        let judge_each = move || rows.iter().map(|row| judge.judge(row)).collect();
        Ok(blocking::run(judge_each).await)
    }
}
