//! Which job starts when. Time is an argument, so all of this is tested without sleeping.

use std::collections::{HashMap, HashSet, VecDeque};
use std::time::{Duration, Instant};

use ugc_core::make::BASE_JOB_BYTES;

use crate::item::{Item, Kind};

const MAX_ASKS: usize = 16;
/// A request beyond this is not remembered; its client asks again.
const MAX_WANTED: usize = 4096;
const MAX_DEFERRED: usize = 256;
const FIRST_HOLD: Duration = Duration::from_millis(500);
const LONGEST_HOLD: Duration = Duration::from_secs(8);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Task {
    /// A row's files.
    Make(Item),
    /// The physics file of a model that was made without.
    Physics(i64),
    /// A stored folder's icon, again.
    Icon(Item),
    /// Something that an HTTP request is waiting for, by ticket.
    Ask(u64),
}

impl Task {
    pub fn item(self) -> Option<Item> {
        match self {
            Self::Make(item) | Self::Icon(item) => Some(item),
            Self::Physics(id) => Some(Kind::Model.item(id)),
            Self::Ask(_) => None,
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Limits {
    pub workers: usize,
    /// 0 for none.
    pub memory_bytes: u64,
    /// Only what someone is waiting for on an open request starts.
    pub paused: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Start {
    pub task: Task,
    /// It was interrupted, and nothing else will run beside it.
    pub alone: bool,
    pub waited: Duration,
    pub requested: bool,
}

struct Running {
    start: Start,
    bytes: u64,
}

type Lane = VecDeque<(Task, Instant)>;

#[derive(Default)]
pub struct Rules {
    /// The lanes, in the order in which they are served.
    asks: Lane,
    wanted: Lane,
    interrupted: Lane,
    polled: Lane,
    redraws: VecDeque<Item>,
    running: Vec<Running>,
    /// Running jobs that are parked until they get the memory that they asked for, in the order of asking.
    parked: VecDeque<(Task, u64)>,
    /// Finished, but their rows do not say so yet.
    unrecorded: HashSet<Task>,
    /// After a fault of the machine, by kind: until when nothing starts, and how long that hold was.
    holds: [Option<(Instant, Duration)>; 2],
    /// The task that met the fault waits longer still, so that one bad folder does not block the queue.
    deferred: HashMap<Task, Instant>,
}

impl Rules {
    /// `false` if too many are waiting.
    pub fn ask(&mut self, ticket: u64, now: Instant) -> bool {
        (self.asks.len() < MAX_ASKS)
            .then(|| self.asks.push_back((Task::Ask(ticket), now)))
            .is_some()
    }

    /// A client is waiting for this task's files.
    pub fn want(&mut self, task: Task, now: Instant) {
        if let Some(running) = self
            .running
            .iter_mut()
            .find(|running| running.start.task == task)
        {
            running.start.requested = true;
        } else if self.wanted.len() < MAX_WANTED
            && !self.wanted.iter().any(|(known, _)| *known == task)
        {
            self.polled.retain(|(known, _)| *known != task);
            self.wanted.push_back((task, now));
        }
    }

    /// Replaces the backlog with a poll's result.
    pub fn set_polled(&mut self, interrupted: &[Item], due: &[Item], now: Instant) {
        let since: HashMap<Task, Instant> = self
            .interrupted
            .drain(..)
            .chain(self.polled.drain(..))
            .collect();
        let lane = |items: &[Item], is_elsewhere: &dyn Fn(Task) -> bool| -> Lane {
            let tasks = items
                .iter()
                .map(|item| Task::Make(*item))
                .filter(|&task| !self.is_in_flight(task) && !is_elsewhere(task));
            tasks
                .map(|task| (task, since.get(&task).copied().unwrap_or(now)))
                .collect()
        };
        let is_interrupted =
            |task: Task| matches!(task, Task::Make(item) if interrupted.contains(&item));
        let lanes = (
            lane(interrupted, &|_| false),
            lane(due, &|task| {
                is_interrupted(task) || self.wanted.iter().any(|(wanted, _)| *wanted == task)
            }),
        );
        (self.interrupted, self.polled) = lanes;
        self.wanted.retain(|(task, _)| !is_interrupted(*task));
    }

    pub fn add_redraws(&mut self, folders: Vec<Item>) {
        let known: HashSet<Item> = self.redraws.iter().copied().collect();
        self.redraws
            .extend(folders.into_iter().filter(|folder| !known.contains(folder)));
    }

    /// Drops all that has not started.
    pub fn clear_queue(&mut self) {
        [
            &mut self.asks,
            &mut self.wanted,
            &mut self.interrupted,
            &mut self.polled,
        ]
        .into_iter()
        .for_each(Lane::clear);
        self.redraws.clear();
    }

    /// The next job to start now, if any. It counts as running from here on.
    pub fn next(&mut self, limits: Limits, now: Instant) -> Option<Start> {
        // While a job waits for memory nothing new starts, or small jobs would starve it.
        let has_room = self.parked.is_empty() && self.fits(BASE_JOB_BYTES, limits);
        if !has_room
            || self.running.len() >= limits.workers
            || self.running.iter().any(|running| running.start.alone)
        {
            return None;
        }
        self.deferred.retain(|_, until| *until > now);
        let first_ready = |lane: &Lane| lane.iter().position(|(task, _)| self.is_ready(*task, now));
        let ((task, since), alone, requested) = if !self.asks.is_empty() {
            (self.asks.pop_front()?, false, true)
        } else if limits.paused {
            return None;
        } else if let Some(index) = first_ready(&self.wanted) {
            (self.wanted.remove(index)?, false, true)
        } else if let Some(index) = first_ready(&self.interrupted) {
            // The others run out first, and their results are written, so that a crash takes none of them with it.
            (
                self.interrupted
                    .remove(Some(index).filter(|_| self.in_flight() == 0)?)?,
                true,
                false,
            )
        } else if let Some(index) = first_ready(&self.polled) {
            (self.polled.remove(index)?, false, false)
        } else {
            let index = self
                .redraws
                .iter()
                .take(64)
                .position(|folder| self.is_ready(Task::Icon(*folder), now))?;
            ((Task::Icon(self.redraws.remove(index)?), now), false, false)
        };
        let start = Start {
            task,
            alone,
            waited: now - since,
            requested,
        };
        self.running.push(Running {
            start,
            bytes: BASE_JOB_BYTES,
        });
        Some(start)
    }

    fn is_ready(&self, task: Task, now: Instant) -> bool {
        let Some(item) = task.item() else { return true };
        // Builds share folders, and which one is not known yet, so they take turns. Each takes milliseconds.
        let collides = |other: Item| {
            other == item || other.kind == Kind::Modular && item.kind == Kind::Modular
        };
        self.holds[item.kind as usize].is_none_or(|(until, _)| until <= now)
            && !self.deferred.contains_key(&task)
            && !self
                .unrecorded
                .iter()
                .any(|other| other.item() == Some(item))
            && !self
                .running
                .iter()
                .filter_map(|running| running.start.task.item())
                .any(collides)
    }

    fn fits(&self, bytes: u64, limits: Limits) -> bool {
        limits.memory_bytes == 0
            || self.active() == 0
            || self.memory_bytes() + bytes <= limits.memory_bytes
    }

    /// Parks a running job until [`Rules::grant`] names it.
    pub fn reserve(&mut self, task: Task, bytes: u64) {
        self.parked.extend(
            self.running
                .iter()
                .any(|running| running.start.task == task)
                .then_some((task, bytes)),
        );
    }

    /// The parked job that may go on now, if any. One that is larger than the limit goes on when all others have stopped.
    pub fn grant(&mut self, limits: Limits) -> Option<Task> {
        let (task, bytes) = self
            .parked
            .front()
            .copied()
            .filter(|(_, bytes)| self.fits(*bytes, limits))?;
        self.parked.pop_front();
        self.running
            .iter_mut()
            .find(|running| running.start.task == task)?
            .bytes = bytes;
        Some(task)
    }

    pub fn is_parked(&self, task: Task) -> bool {
        self.parked.iter().any(|(parked, _)| *parked == task)
    }

    /// The job's worker and memory are free. Returns whether a client has asked for it.
    pub fn finish(&mut self, task: Task) -> bool {
        self.parked.retain(|(parked, _)| *parked != task);
        self.unrecorded.insert(task);
        self.running
            .extract_if(.., |running| running.start.task == task)
            .any(|running| running.start.requested)
    }

    /// Its row is written too.
    pub fn settle(&mut self, task: Task) {
        self.finish(task);
        self.unrecorded.remove(&task);
    }

    /// The machine failed the task. Holds its kind back, for twice as long each time in a row.
    pub fn back_off(&mut self, task: Task, now: Instant) {
        let Some(item) = task.item() else { return };
        let hold = self.holds[item.kind as usize]
            .map_or(FIRST_HOLD, |(_, last)| (2 * last).min(LONGEST_HOLD));
        self.holds[item.kind as usize] = Some((now + hold, hold));
        if self.deferred.len() < MAX_DEFERRED {
            self.deferred.insert(task, now + hold + 2 * FIRST_HOLD);
        }
    }

    pub fn recover(&mut self, kind: Kind) {
        self.holds[kind as usize] = None;
    }

    fn is_in_flight(&self, task: Task) -> bool {
        self.unrecorded.contains(&task)
            || self
                .running
                .iter()
                .any(|running| running.start.task == task)
    }

    pub fn busy_items(&self) -> Vec<Item> {
        self.running
            .iter()
            .map(|running| running.start.task)
            .chain(self.unrecorded.iter().copied())
            .filter_map(Task::item)
            .collect()
    }

    pub fn in_flight(&self) -> usize {
        self.running.len() + self.unrecorded.len()
    }

    /// Rows that a poll will find although they cannot start.
    pub fn unavailable(&self) -> usize {
        self.in_flight() + self.deferred.len()
    }

    pub fn active(&self) -> usize {
        self.running.len() - self.parked.len()
    }

    pub fn queued(&self) -> usize {
        self.asks.len()
            + self.wanted.len()
            + self.interrupted.len()
            + self.polled.len()
            + self.redraws.len()
            + self.parked.len()
    }

    /// Polled rows of the kind that have yet to start.
    pub fn backlog(&self, kind: Kind) -> usize {
        self.polled
            .iter()
            .filter(|(task, _)| task.item().is_some_and(|item| item.kind == kind))
            .count()
    }

    /// Of the jobs that are not parked.
    pub fn memory_bytes(&self) -> u64 {
        self.running
            .iter()
            .filter(|running| !self.is_parked(running.start.task))
            .map(|running| running.bytes)
            .sum()
    }
}
