//! What the Scheduler tells others about its jobs: the log and the status.

use std::collections::{BTreeMap, HashSet};
use std::time::Instant;

use tokio::sync::watch;
use ugc_core::make::MakeError;

use super::rules::Rules;
use crate::item::{Item, Kind, unix_now};
use crate::jobs::JobError;
use crate::jobs::purge::{Purge, PurgeEvent};
use crate::jobs::row::RowResult;
use crate::messages::Task;
use crate::poller::Outcome;
use crate::settings::LiveSettings;
use crate::status::{PurgeProgress, PurgeState, QueueStatus, RecentResult, RunningJob, Totals};

const MAX_MESSAGE_BYTES: usize = 1000;
/// Beyond this the list starts afresh, which costs each item on it one more warning.
const MAX_WARNED_ITEMS: usize = 256;

pub struct Ledger {
    status: watch::Sender<QueueStatus>,
    /// Why work of each kind is being held back.
    machine_faults: BTreeMap<Kind, MachineFault>,
    /// Items that have met a fault of the machine with a warning, and have not got past it since.
    warned_items: HashSet<Item>,
    is_stalled: bool,
    /// Since when a row has been in the making without that time being counted.
    busy_since: Option<Instant>,
}

struct MachineFault {
    reason: String,
    is_logged: bool,
}

impl Ledger {
    pub fn new(status: watch::Sender<QueueStatus>) -> Self {
        Self {
            status,
            machine_faults: BTreeMap::new(),
            warned_items: HashSet::new(),
            is_stalled: false,
            busy_since: None,
        }
    }

    pub(super) fn publish_load(&self, rules: &Rules, is_in_pause_hours: bool) {
        self.status.send_modify(|status| {
            status.active = rules.active();
            status.queued = rules.queued();
            status.job_memory_bytes = rules.memory_bytes();
            status.is_in_pause_hours = is_in_pause_hours;
        });
    }

    pub(super) fn publish_running(&mut self, running: Vec<RunningJob>, now: Instant) {
        let is_making = running.iter().any(|job| matches!(job.task, Task::Make(_)));
        let is_busy = is_making && self.machine_faults.is_empty();
        let busy_since = std::mem::replace(&mut self.busy_since, is_busy.then_some(now));
        self.status.send_modify(|status| {
            status.running = running;
            if let Some(since) = busy_since {
                status.pace.add_busy_time(now - since);
            }
        });
    }

    /// Readers compare this with the time, so that they notice a Scheduler that has stopped too.
    pub(super) fn publish_last_movement(&mut self, moved_at: Instant, settings: &LiveSettings) {
        self.status
            .send_modify(|status| status.moved_at = Some(moved_at));
        let is_stalled = self.status.borrow().is_stalled(settings);
        let seconds = settings.max_stall_seconds;
        if is_stalled && !self.is_stalled {
            tracing::warn!(
                "work has not moved for {seconds} s (max_stall_seconds); look at the database and \
                 the disk"
            );
        } else if !is_stalled && self.is_stalled {
            tracing::info!("Work moves again");
        }
        self.is_stalled = is_stalled;
    }

    pub(super) fn count_memory_wait(&self) {
        self.status
            .send_modify(|status| status.totals.memory_waits += 1);
    }

    pub(super) fn count_redrawn_icon(&self) {
        self.status
            .send_modify(|status| status.totals.icons_redrawn += 1);
    }

    pub(super) fn record(&self, result: &RowResult) {
        let RowResult { item, outcome, .. } = result;
        let mut message = message_of(outcome);
        message.truncate(message.floor_char_boundary(MAX_MESSAGE_BYTES));
        let ms = result.took.as_millis() as u64;
        match outcome {
            Outcome::Made(_) if message.is_empty() => tracing::info!("Made {item} in {ms} ms"),
            Outcome::Made(_) => tracing::info!("Made {item} in {ms} ms: {message}"),
            Outcome::NoBricks => tracing::info!("Nothing to make of {item}: {message}"),
            _ => tracing::warn!("{item} failed: {message}"),
        }

        self.status.send_modify(|status| {
            add_to_totals(&mut status.totals, outcome);
            status.pace.add_result(result.bytes_made);
            status.add_recent(RecentResult {
                kind: item.kind,
                id: item.id.to_string(),
                ok: matches!(outcome, Outcome::Made(_) | Outcome::NoBricks),
                ms,
                message,
                time: unix_now(),
            });
        });
    }

    /// Only the first fault in a row is logged, and only the first of an item that keeps meeting
    /// one while others are made.
    pub(super) fn set_machine_fault(&mut self, item: Item, error: &JobError) {
        let earlier = self.machine_faults.get(&item.kind);
        let mut is_logged = earlier.is_some_and(|fault| fault.is_logged);
        if self.warned_items.len() == MAX_WARNED_ITEMS {
            self.warned_items.clear();
        }
        let is_new_for_item = self.warned_items.insert(item);
        if is_new_for_item && !is_logged {
            tracing::warn!("{item} must wait, and is not marked failed: {error}");
            is_logged = true;
        }
        self.status
            .send_modify(|status| status.pace.forget_work_under_way());
        let reason = error.in_plain_words();
        self.machine_faults
            .insert(item.kind, MachineFault { reason, is_logged });
        self.publish_machine_faults();
    }

    pub(super) fn clear_machine_fault(&mut self, kind: Kind) {
        let Some(fault) = self.machine_faults.remove(&kind) else {
            return;
        };
        self.publish_machine_faults();
        if fault.is_logged {
            tracing::info!("Work goes on");
        }
    }

    pub(super) fn forget_faults_of(&mut self, item: Item) {
        self.warned_items.remove(&item);
    }

    fn publish_machine_faults(&self) {
        let faults = self.machine_faults.values();
        let reasons = faults.map(|fault| fault.reason.clone()).collect();
        self.status
            .send_modify(|status| status.machine_faults = reasons);
    }

    pub(super) fn start_purge(&self, purge: &Purge) {
        let progress = PurgeProgress {
            state: PurgeState::Running,
            kind: purge.kind,
            checked: 0,
            total: purge.ids_named(),
            deleted: 0,
            bytes: 0,
            started: unix_now(),
            finished: 0,
        };
        self.status
            .send_modify(|status| status.purge = Some(progress));
    }

    pub(super) fn add_to_purge(&self, event: &PurgeEvent) {
        self.change_purge(|progress| match *event {
            PurgeEvent::StepDone {
                items_checked,
                folders_deleted,
                bytes_deleted,
            } => {
                progress.checked += items_checked;
                progress.deleted += folders_deleted;
                progress.bytes += bytes_deleted;
            }
            PurgeEvent::WritingRows => progress.state = PurgeState::Saving,
        });
    }

    pub(super) fn end_purge(&self) {
        self.change_purge(|progress| {
            progress.state = PurgeState::Done;
            progress.finished = unix_now();
        });
    }

    fn change_purge(&self, change: impl FnOnce(&mut PurgeProgress)) {
        self.status.send_modify(|status| {
            if let Some(progress) = &mut status.purge {
                change(progress);
            }
        });
    }
}

fn message_of(outcome: &Outcome) -> String {
    match outcome {
        Outcome::Made(made) => made.notes.join("; "),
        Outcome::NoBricks => MakeError::NoBricks.to_string(),
        Outcome::Failed { reason } | Outcome::Crashed { reason } => reason.clone(),
    }
}

fn add_to_totals(totals: &mut Totals, outcome: &Outcome) {
    match outcome {
        Outcome::Made(made) => {
            totals.made += 1;
            if made.cost.is_none() {
                totals.reused += 1;
            }
        }
        Outcome::NoBricks => totals.empty += 1,
        Outcome::Failed { .. } | Outcome::Crashed { .. } => totals.failed += 1,
    }
}
