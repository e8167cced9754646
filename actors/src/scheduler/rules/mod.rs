//! Which job runs when. Time is an argument, so all of this is tested without sleeping.

mod lanes;
mod memory;
mod parking;
mod properties;
#[cfg(test)]
mod simulation;
mod stalls;
#[cfg(test)]
mod tests;
mod turns;

use std::collections::{HashMap, VecDeque};
use std::time::{Duration, Instant};

use ugc_core::make::BASE_JOB_BYTES;

use self::lanes::{Lane, Lanes, Waiting};
use self::memory::MemoryRequest;
use self::properties::Rests;
use self::turns::Turns;
use crate::item::{Item, Kind, Owner};
use crate::messages::{ClientAddress, Task, Want};
use crate::poller::DueRow;
use crate::status::Standstill;

/// After a fault of the machine nothing of that kind starts for a time, which doubles with each
/// fault in a row.
const FIRST_HOLD: Duration = Duration::from_millis(500);
const LONGEST_HOLD: Duration = Duration::from_secs(8);
/// The task that met the fault waits this much longer, so that one bad folder does not block the
/// queue.
const DEFERRAL: Duration = Duration::from_secs(1);
const MAX_DEFERRED: usize = 256;

#[derive(Default)]
pub struct Rules {
    lanes: Lanes,
    turns: Turns,

    running: Vec<Running>,
    /// Running jobs that stand still until they get the memory they asked for, in order of asking.
    memory_requests: VecDeque<MemoryRequest>,
    /// Jobs that need their worker no more but whose rows do not say so yet, and since when.
    unrecorded: HashMap<Task, Instant>,

    holds: HashMap<Kind, Hold>,
    /// Until when each task waits.
    deferred: HashMap<Task, Instant>,
    rests: Rests,
}

#[derive(Clone, Copy, Debug)]
pub struct Limits {
    pub workers: usize,
    /// 0 for none.
    pub memory_bytes: u64,
    /// If so, only views start.
    pub is_paused: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Start {
    pub task: Task,
    /// It was interrupted, and nothing else will run beside it.
    pub runs_alone: bool,
    /// Somebody is waiting for it.
    pub is_requested: bool,
    pub waited: Duration,
}

struct Running {
    task: Task,
    owner: Option<Owner>,
    address: Option<ClientAddress>,
    runs_alone: bool,
    is_requested: bool,
    started_at: Instant,

    memory_bytes: u64,
    /// Whether that memory is for one step only, after which the job will ask for more.
    is_growing: bool,
    /// Whether it started while the jobs that now wait for memory were already waiting.
    has_passed_the_line: bool,

    cpu_time: Duration,
    /// Its CPU time when it last got a worker.
    cpu_time_at_resume: Duration,
    parked_at: Option<Instant>,
    /// When it was last seen to work, or to wait for nothing but these rules.
    moved_at: Instant,
}

struct Hold {
    until: Instant,
    length: Duration,
}

/// Adding to the queue.
impl Rules {
    /// Returns `false` if too many are waiting.
    pub fn add_view(&mut self, ticket: u64, now: Instant) -> bool {
        self.lanes.add_view(ticket, now)
    }

    /// For a view that has not started.
    pub fn drop_view(&mut self, ticket: u64) {
        self.lanes.remove(Lane::Views, Task::View(ticket));
    }

    pub fn want(&mut self, want: &Want, now: Instant) {
        match self.job_mut(want.task) {
            Some(job) => job.is_requested = true,
            None => self.lanes.add_wanted(want, now),
        }
    }

    /// Replaces the backlog and the interrupted rows with a poll's result.
    pub fn set_polled(&mut self, interrupted: &[Item], due: &[DueRow], now: Instant) {
        let in_flight = self.tasks_in_flight().collect();
        self.lanes.set_polled(interrupted, due, &in_flight, now);
    }

    pub fn add_redraws(&mut self, folders: &[Item], now: Instant) {
        self.lanes.add_redraws(folders, now);
    }

    /// Drops all that has not started.
    pub fn clear_queue(&mut self) {
        self.lanes = Lanes::default();
    }
}

/// Starting jobs.
impl Rules {
    /// The next job to start now, if any. It counts as running from here on.
    pub fn start_next(&mut self, limits: Limits, now: Instant) -> Option<Start> {
        if self.active() >= limits.workers || !self.has_room_for_a_job(limits) {
            return None;
        }
        self.deferred.retain(|_, until| *until > now);
        let (lane, waiting) = self.next_in_line(limits, now)?;
        self.lanes.remove(lane, waiting.task);
        self.turns.count(&waiting);

        let start = Start {
            task: waiting.task,
            runs_alone: lane == Lane::Interrupted,
            is_requested: lane.is_requested(),
            waited: now - waiting.since,
        };
        self.running.push(Running {
            task: start.task,
            owner: waiting.owner,
            address: waiting.address,
            runs_alone: start.runs_alone,
            is_requested: start.is_requested,
            started_at: now,
            memory_bytes: BASE_JOB_BYTES,
            is_growing: false,
            has_passed_the_line: !self.memory_requests.is_empty(),
            cpu_time: Duration::ZERO,
            cpu_time_at_resume: Duration::ZERO,
            parked_at: None,
            moved_at: now,
        });
        Some(start)
    }

    /// Apart from a worker.
    fn has_room_for_a_job(&self, limits: Limits) -> bool {
        let is_one_running_alone = self.running.iter().any(|job| job.runs_alone);
        !is_one_running_alone && self.has_memory_for_a_new_job(limits)
    }

    fn next_in_line(&self, limits: Limits, now: Instant) -> Option<(Lane, Waiting)> {
        if self.parked() > 0 || !self.memory_requests.is_empty() {
            return self.next_to_overtake(limits, now);
        }
        let is_ready = |waiting: &Waiting| self.is_ready(waiting.task, limits, now);
        for lane in Lane::IN_ORDER {
            let Some(waiting) = self.lanes.next(lane, &self.turns, is_ready) else {
                continue;
            };
            // The others end first, and their results are written, so that another crash takes none
            // of them with it.
            if lane == Lane::Interrupted && self.in_flight() > 0 {
                return None;
            }
            return Some((lane, waiting));
        }
        None
    }

    fn is_ready(&self, task: Task, limits: Limits, now: Instant) -> bool {
        let Some(item) = task.item() else {
            return task.is_view() || self.is_ready_for_properties(task, limits);
        };
        let hold = self.holds.get(&item.kind);
        let is_held = hold.is_some_and(|hold| hold.until > now);
        let is_deferred = self.deferred.get(&task).is_some_and(|until| *until > now);
        if limits.is_paused || is_held || is_deferred {
            return false;
        }
        let mut unrecorded_items = self.unrecorded.keys().filter_map(|other| other.item());
        if unrecorded_items.any(|other| other == item) {
            return false;
        }
        let mut running_items = self.running.iter().filter_map(|job| job.task.item());
        !running_items.any(|other| may_share_a_folder(item, other))
    }
}

/// Builds share folders, and which one is not known before the row is read, so they take turns.
/// Each takes milliseconds.
fn may_share_a_folder(one: Item, other: Item) -> bool {
    one == other || (one.kind == Kind::Modular && other.kind == Kind::Modular)
}

/// Ending jobs.
impl Rules {
    /// The job's worker and memory are free, but its row is not written yet.
    pub fn free_worker(&mut self, task: Task, now: Instant) {
        // The message may come after the job has ended.
        if self.job(task).is_some() {
            self.end(task);
            self.unrecorded.insert(task, now);
        }
    }

    pub fn end(&mut self, task: Task) {
        self.running.retain(|job| job.task != task);
        self.memory_requests.retain(|request| request.task != task);
        self.unrecorded.remove(&task);
    }

    /// The machine failed the task, so others of its kind are held back too.
    pub fn back_off(&mut self, task: Task, now: Instant) {
        let Some(item) = task.item() else {
            return;
        };
        let length = match self.holds.get(&item.kind) {
            Some(last) => (2 * last.length).min(LONGEST_HOLD),
            None => FIRST_HOLD,
        };
        let until = now + length;
        self.holds.insert(item.kind, Hold { until, length });
        if self.deferred.len() < MAX_DEFERRED {
            self.deferred.insert(task, until + DEFERRAL);
        }
    }

    /// A job of this kind ended without a fault of the machine.
    pub fn recover(&mut self, kind: Kind) {
        self.holds.remove(&kind);
    }
}

/// Questions.
impl Rules {
    fn job(&self, task: Task) -> Option<&Running> {
        self.running.iter().find(|job| job.task == task)
    }

    fn job_mut(&mut self, task: Task) -> Option<&mut Running> {
        self.running.iter_mut().find(|job| job.task == task)
    }

    /// Whether the task is running and a client has asked for it.
    pub fn is_requested(&self, task: Task) -> bool {
        self.job(task).is_some_and(|job| job.is_requested)
    }

    /// The tasks that hold a worker or memory, oldest first, and when each started.
    pub fn started_tasks(&self) -> impl Iterator<Item = (Task, Instant)> {
        self.running.iter().map(|job| (job.task, job.started_at))
    }

    pub fn standstill_of(&self, task: Task) -> Option<Standstill> {
        if self.waits_for_memory(task) {
            Some(Standstill::Memory)
        } else if self.is_parked(task) {
            Some(Standstill::Worker)
        } else {
            None
        }
    }

    /// The jobs that are running or not yet recorded.
    fn tasks_in_flight(&self) -> impl Iterator<Item = Task> {
        let running = self.running.iter().map(|job| job.task);
        running.chain(self.unrecorded.keys().copied())
    }

    pub fn in_flight(&self) -> usize {
        self.tasks_in_flight().count()
    }

    pub fn busy_items(&self) -> Vec<Item> {
        self.tasks_in_flight().filter_map(Task::item).collect()
    }

    /// How many rows a poll may find although they cannot start.
    pub fn unavailable(&self) -> usize {
        self.in_flight() + self.deferred.len()
    }

    /// The running jobs that are neither parked nor waiting for memory.
    fn active_jobs(&self) -> impl Iterator<Item = &Running> {
        let is_active =
            |job: &&Running| job.parked_at.is_none() && !self.waits_for_memory(job.task);
        self.running.iter().filter(is_active)
    }

    pub fn active(&self) -> usize {
        self.active_jobs().count()
    }

    /// Jobs that wait for a worker or for memory, parked ones among them.
    pub fn queued(&self) -> usize {
        self.lanes.len() + self.running.len() - self.active()
    }

    /// Polled rows of the kind that have yet to start.
    pub fn backlog(&self, kind: Kind) -> usize {
        self.lanes.backlog(kind)
    }

    /// Whether any job of the kind waits or runs.
    pub fn has_work(&self, kind: Kind) -> bool {
        let tasks = self.lanes.tasks().chain(self.tasks_in_flight());
        tasks.filter_map(Task::item).any(|item| item.kind == kind)
    }
}
