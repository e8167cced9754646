//! Which job starts when. Time is an argument, so all of this is tested without sleeping.

#[cfg(test)]
mod tests;

use std::collections::{HashMap, HashSet, VecDeque};
use std::time::{Duration, Instant};

use ugc_core::make::BASE_JOB_BYTES;

use crate::item::{Item, Kind};
use crate::messages::Task;

const MAX_WAITING_VIEWS: usize = 16;
/// A request beyond this is not remembered, and its client asks again.
const MAX_WANTED: usize = 4096;
/// There may be a redraw for every stored item, so only the first of them are looked at.
const REDRAWS_CONSIDERED: usize = 64;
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
    // The lanes, in the order in which they are served.
    views: Lane,
    wanted: Lane,
    interrupted: Lane,
    backlog: Lane,
    redraws: VecDeque<Item>,

    running: Vec<Running>,
    /// Running jobs that stand still until they get the memory they asked for, in order of asking.
    memory_requests: VecDeque<MemoryRequest>,
    /// Jobs that need their worker no more, but whose rows do not say so yet.
    unrecorded: HashSet<Task>,

    holds: HashMap<Kind, Hold>,
    /// Until when each task waits.
    deferred: HashMap<Task, Instant>,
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

type Lane = VecDeque<Waiting>;

#[derive(Clone, Copy)]
struct Waiting {
    task: Task,
    since: Instant,
}

impl Waiting {
    fn start(self, now: Instant) -> Start {
        Start {
            task: self.task,
            runs_alone: false,
            is_requested: false,
            waited: now - self.since,
        }
    }
}

struct Running {
    task: Task,
    runs_alone: bool,
    is_requested: bool,
    memory_bytes: u64,
}

#[derive(Clone, Copy)]
struct MemoryRequest {
    task: Task,
    bytes: u64,
}

struct Hold {
    until: Instant,
    length: Duration,
}

/// Adding to the queue.
impl Rules {
    /// Returns `false` if too many are waiting.
    pub fn add_view(&mut self, ticket: u64, now: Instant) -> bool {
        if self.views.len() >= MAX_WAITING_VIEWS {
            return false;
        }
        let task = Task::View(ticket);
        self.views.push_back(Waiting { task, since: now });
        true
    }

    /// A client is waiting for this task's files.
    pub fn want(&mut self, task: Task, now: Instant) {
        if let Some(job) = self.running.iter_mut().find(|job| job.task == task) {
            job.is_requested = true;
            return;
        }
        if self.wanted.len() >= MAX_WANTED || self.is_wanted(task) {
            return;
        }
        self.backlog.retain(|waiting| waiting.task != task);
        self.wanted.push_back(Waiting { task, since: now });
    }

    /// Replaces the backlog and the interrupted rows with a poll's result.
    pub fn set_polled(&mut self, interrupted: &[Item], due: &[Item], now: Instant) {
        let before = self.interrupted.drain(..).chain(self.backlog.drain(..));
        let known_since: HashMap<Task, Instant> = before
            .map(|waiting| (waiting.task, waiting.since))
            .collect();
        let waiting = |task| Waiting {
            task,
            since: known_since.get(&task).copied().unwrap_or(now),
        };

        for &item in interrupted {
            let task = Task::Make(item);
            // Even if a client wants it, it must run alone.
            self.wanted.retain(|wanted| wanted.task != task);
            if !self.is_in_flight(task) {
                self.interrupted.push_back(waiting(task));
            }
        }
        for &item in due {
            let task = Task::Make(item);
            let is_in_another_lane = interrupted.contains(&item) || self.is_wanted(task);
            if !is_in_another_lane && !self.is_in_flight(task) {
                self.backlog.push_back(waiting(task));
            }
        }
    }

    pub fn add_redraws(&mut self, folders: &[Item]) {
        let known: HashSet<Item> = self.redraws.iter().copied().collect();
        let new = folders.iter().filter(|folder| !known.contains(folder));
        self.redraws.extend(new);
    }

    /// Drops all that has not started.
    pub fn clear_queue(&mut self) {
        self.views.clear();
        self.wanted.clear();
        self.interrupted.clear();
        self.backlog.clear();
        self.redraws.clear();
    }

    fn is_wanted(&self, task: Task) -> bool {
        self.wanted.iter().any(|waiting| waiting.task == task)
    }
}

/// Starting jobs.
impl Rules {
    /// The next job to start now, if any. It counts as running from here on.
    pub fn start_next(&mut self, limits: Limits, now: Instant) -> Option<Start> {
        if !self.has_room_for_a_job(limits) {
            return None;
        }
        self.deferred.retain(|_, until| *until > now);
        let start = self.take_next(limits, now)?;
        self.running.push(Running {
            task: start.task,
            runs_alone: start.runs_alone,
            is_requested: start.is_requested,
            memory_bytes: BASE_JOB_BYTES,
        });
        Some(start)
    }

    fn has_room_for_a_job(&self, limits: Limits) -> bool {
        let has_idle_worker = self.running.len() < limits.workers;
        let is_one_running_alone = self.running.iter().any(|job| job.runs_alone);
        // While a job waits for memory nothing new starts, or small jobs would starve it.
        let has_memory = self.memory_requests.is_empty() && self.fits(BASE_JOB_BYTES, limits);
        has_idle_worker && has_memory && !is_one_running_alone
    }

    fn take_next(&mut self, limits: Limits, now: Instant) -> Option<Start> {
        if let Some(waiting) = self.views.pop_front() {
            return Some(Start {
                is_requested: true,
                ..waiting.start(now)
            });
        }
        if limits.is_paused {
            return None;
        }
        if let Some(index) = self.first_ready(&self.wanted, now) {
            let waiting = self.wanted.remove(index)?;
            return Some(Start {
                is_requested: true,
                ..waiting.start(now)
            });
        }
        if let Some(index) = self.first_ready(&self.interrupted, now) {
            // The others end first, and their results are written, so that another crash takes none
            // of them with it.
            if self.in_flight() > 0 {
                return None;
            }
            let waiting = self.interrupted.remove(index)?;
            return Some(Start {
                runs_alone: true,
                ..waiting.start(now)
            });
        }
        if let Some(index) = self.first_ready(&self.backlog, now) {
            let waiting = self.backlog.remove(index)?;
            return Some(waiting.start(now));
        }
        self.take_redraw(now)
    }

    fn take_redraw(&mut self, now: Instant) -> Option<Start> {
        let mut considered = self.redraws.iter().take(REDRAWS_CONSIDERED);
        let index = considered.position(|&folder| self.is_ready(Task::Icon(folder), now))?;
        let task = Task::Icon(self.redraws.remove(index)?);
        Some(Waiting { task, since: now }.start(now))
    }

    fn first_ready(&self, lane: &Lane, now: Instant) -> Option<usize> {
        lane.iter()
            .position(|waiting| self.is_ready(waiting.task, now))
    }

    fn is_ready(&self, task: Task, now: Instant) -> bool {
        let Some(item) = task.item() else {
            return true;
        };
        let hold = self.holds.get(&item.kind);
        if hold.is_some_and(|hold| hold.until > now) || self.deferred.contains_key(&task) {
            return false;
        }
        if self
            .unrecorded
            .iter()
            .any(|other| other.item() == Some(item))
        {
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

/// Memory.
impl Rules {
    /// The running job stands still until [`Rules::grant_memory`] names it.
    pub fn reserve_memory(&mut self, task: Task, bytes: u64) {
        if self.running.iter().any(|job| job.task == task) {
            self.memory_requests
                .push_back(MemoryRequest { task, bytes });
        }
    }

    /// The job that may now have the memory it asked for, if any.
    pub fn grant_memory(&mut self, limits: Limits) -> Option<Task> {
        let request = *self.memory_requests.front()?;
        if !self.fits(request.bytes, limits) {
            return None;
        }
        self.memory_requests.pop_front();
        let job = self
            .running
            .iter_mut()
            .find(|job| job.task == request.task)?;
        job.memory_bytes = request.bytes;
        Some(request.task)
    }

    pub fn waits_for_memory(&self, task: Task) -> bool {
        self.memory_requests
            .iter()
            .any(|request| request.task == task)
    }

    /// A job that waits for memory counts neither as active nor towards the memory in use. So one
    /// that is larger than the limit fits once all others have ended or are waiting too.
    fn fits(&self, bytes: u64, limits: Limits) -> bool {
        if limits.memory_bytes == 0 || self.active() == 0 {
            return true;
        }
        self.memory_bytes() + bytes <= limits.memory_bytes
    }
}

/// Ending jobs.
impl Rules {
    /// The job's worker and memory are free, but its row is not written yet.
    pub fn free_worker(&mut self, task: Task) {
        // The message may come after the job has ended.
        if self.running.iter().any(|job| job.task == task) {
            self.end(task);
            self.unrecorded.insert(task);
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
    /// Whether the task is running and a client has asked for it.
    pub fn is_requested(&self, task: Task) -> bool {
        self.running
            .iter()
            .any(|job| job.task == task && job.is_requested)
    }

    /// The jobs that are running or not yet recorded.
    fn tasks_in_flight(&self) -> impl Iterator<Item = Task> {
        let running = self.running.iter().map(|job| job.task);
        running.chain(self.unrecorded.iter().copied())
    }

    fn is_in_flight(&self, task: Task) -> bool {
        self.tasks_in_flight().any(|other| other == task)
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

    /// Running jobs that do not wait for memory.
    pub fn active(&self) -> usize {
        self.running.len() - self.memory_requests.len()
    }

    /// Jobs that wait for a worker or for memory.
    pub fn queued(&self) -> usize {
        self.views.len()
            + self.wanted.len()
            + self.interrupted.len()
            + self.backlog.len()
            + self.redraws.len()
            + self.memory_requests.len()
    }

    /// Polled rows of the kind that have yet to start.
    pub fn backlog(&self, kind: Kind) -> usize {
        let items = self
            .backlog
            .iter()
            .filter_map(|waiting| waiting.task.item());
        items.filter(|item| item.kind == kind).count()
    }

    /// Of the active jobs.
    pub fn memory_bytes(&self) -> u64 {
        let active = self
            .running
            .iter()
            .filter(|job| !self.waits_for_memory(job.task));
        active.map(|job| job.memory_bytes).sum()
    }
}
