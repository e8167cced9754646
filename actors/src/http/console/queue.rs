//! What the queue is doing, and why not, in words and figures for the operator.

use serde::Serialize;
use utoipa::ToSchema;

use super::{Console, machines};
use crate::item::{Item, Kind, unix_now};
use crate::messages::Task;
use crate::poller::ListedRow;
use crate::settings::LiveSettings;
use crate::status::{PurgeState, RunningJob, Standstill};

/// A job that has started.
#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Job {
    work: JobWork,
    /// Null unless the work is on an item. For the icon of a car or rocket, the id is that of its
    /// combination.
    #[schema(required)]
    item: Option<JobItem>,
    /// Empty if it is not known.
    owner: String,
    /// Since it started.
    seconds: u64,
    /// Null while it works.
    #[schema(required)]
    waits_for: Option<Standstill>,
}

/// All of a row's files, a physics file, an icon alone, a prebuilt model, the picture of a property,
/// or something that a page is waiting for.
#[derive(Serialize, ToSchema)]
#[serde(rename_all = "lowercase")]
enum JobWork {
    Files,
    Physics,
    Icon,
    Prebuilt,
    Picture,
    View,
}

#[derive(Serialize, ToSchema)]
struct JobItem {
    kind: Kind,
    id: String,
}

impl From<RunningJob> for Job {
    fn from(job: RunningJob) -> Self {
        Self {
            work: match job.task {
                Task::Make(_) => JobWork::Files,
                Task::Physics(_) => JobWork::Physics,
                Task::Icon(_) => JobWork::Icon,
                Task::Prebuilt(_) => JobWork::Prebuilt,
                Task::Picture(_) => JobWork::Picture,
                Task::View(_) => JobWork::View,
            },
            item: job.task.item().map(|item| JobItem {
                kind: item.kind,
                id: item.id.to_string(),
            }),
            owner: job.owner,
            seconds: job.started.elapsed().as_secs(),
            waits_for: job.standstill,
        }
    }
}

/// Why no job starts, as a sentence. `None` if they may.
pub fn hold(console: &Console) -> Option<String> {
    let queue = console.status.queue();
    if !console.status.database().is_up {
        return Some("Nothing starts until the game database answers.".into());
    }
    if let Some(lack) = machines::lack_of_bakers(console) {
        return Some(lack);
    }
    if queue.is_in_pause_hours {
        return Some(pause_hours_hold(&console.settings.current().live));
    }
    if queue.is_held() {
        return Some("Work is held back by a fault that the overview names.".into());
    }
    let is_purging = queue
        .purge
        .is_some_and(|purge| !matches!(purge.state, PurgeState::Done));
    is_purging.then(|| "Nothing starts while the dashboard is deleting files.".into())
}

fn pause_hours_hold(settings: &LiveSettings) -> String {
    match settings.first_hour_after_pause() {
        Some(hour) => {
            format!("Paused by pause_hours until {hour:02}:00 on the server's clock.")
        }
        None => "Paused by pause_hours, which covers the whole day.".into(),
    }
}

/// For the pending rows that are due. `None` if there are none, or no pace to go by.
pub fn seconds_left(console: &Console) -> Option<u64> {
    let database = console.status.database();
    let counts = database.counts?;
    let backlog = database.backlog;
    let models = counts
        .model
        .pending
        .saturating_sub(backlog.just_saved + backlog.not_queued);
    let items = models + counts.modular.pending;
    if items == 0 || hold(console).is_some() || console.status.is_stalled() {
        return None;
    }
    let pace = console.status.queue().pace;
    pace.seconds_for(items, models * backlog.mean_source_bytes)
}

pub fn is_being_made(console: &Console, row: Item) -> bool {
    let running = console.status.queue().running;
    running.iter().any(|job| job.task == Task::Make(row)) || machines::is_any_making(console, row)
}

/// What a pending row is waiting for, as a sentence.
pub fn outlook_of(console: &Console, row: &ListedRow) -> String {
    if is_being_made(console, row.item) {
        return "It is being made now.".into();
    }
    if let Some(hold) = hold(console) {
        return hold;
    }
    let to_hurry = "“Make now” puts it first in the queue.";
    if row.due_at > unix_now() {
        return format!("It was saved a moment ago, and its owner may save it again. {to_hurry}");
    }
    if !row.is_queued && console.settings.current().live.queue_on_property_save {
        return format!(
            "No world has queued it, which queue_on_property_save asks for. {to_hurry}"
        );
    }
    format!("It waits for its turn. {to_hurry}")
}
