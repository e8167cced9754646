//! The tasks that wait for a worker, in a lane for each priority.

use std::collections::{HashMap, HashSet, VecDeque};
use std::time::Instant;

use super::turns::Turns;
use crate::item::{Item, Kind, Owner};
use crate::messages::{ClientAddress, Task, Want};
use crate::poller::{DueRow, Rank};

const MAX_WAITING_VIEWS: usize = 16;
/// A request beyond these is not remembered, and its client asks again.
const MAX_WANTED: usize = 4096;
const MAX_WANTED_PER_ADDRESS: usize = 512;
/// There may be a redraw for every stored item, so only the first of them are looked at.
const REDRAWS_CONSIDERED: usize = 64;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Lane {
    Views,
    Wanted,
    Interrupted,
    Backlog,
    Redraws,
}

impl Lane {
    pub const IN_ORDER: [Self; 5] = [
        Self::Views,
        Self::Wanted,
        Self::Interrupted,
        Self::Backlog,
        Self::Redraws,
    ];
    /// Those whose tasks somebody is waiting for.
    pub const REQUESTED: [Self; 2] = [Self::Views, Self::Wanted];

    pub fn is_requested(self) -> bool {
        Self::REQUESTED.contains(&self)
    }
}

#[derive(Clone, Copy)]
pub struct Waiting {
    pub task: Task,
    pub since: Instant,
    pub owner: Option<Owner>,
    /// Of the client that asked for it.
    pub address: Option<ClientAddress>,
    /// Only the backlog has priorities within it.
    rank: Option<Rank>,
}

impl Waiting {
    fn new(task: Task, since: Instant) -> Self {
        Self {
            task,
            since,
            owner: None,
            address: None,
            rank: None,
        }
    }
}

#[derive(Default)]
pub struct Lanes {
    views: VecDeque<Waiting>,
    /// A task is here once for each address that wants it, and starts at the first one's turn.
    wanted: VecDeque<Waiting>,
    /// The same tasks, once each.
    wanted_tasks: HashSet<Task>,
    interrupted: VecDeque<Waiting>,
    backlog: VecDeque<Waiting>,
    redraws: VecDeque<Waiting>,
}

/// Adding.
impl Lanes {
    /// Returns `false` if too many are waiting.
    pub fn add_view(&mut self, ticket: u64, now: Instant) -> bool {
        if self.views.len() >= MAX_WAITING_VIEWS {
            return false;
        }
        self.views.push_back(Waiting::new(Task::View(ticket), now));
        true
    }

    pub fn add_wanted(&mut self, want: &Want, now: Instant) {
        let mut from_this_address = 0;
        for waiting in &self.wanted {
            if waiting.address == want.address {
                if waiting.task == want.task {
                    return;
                }
                from_this_address += 1;
            }
        }
        if self.wanted.len() >= MAX_WANTED || from_this_address >= MAX_WANTED_PER_ADDRESS {
            return;
        }
        self.remove(Lane::Backlog, want.task);
        self.wanted_tasks.insert(want.task);
        self.wanted.push_back(Waiting {
            owner: want.owner,
            address: want.address,
            ..Waiting::new(want.task, now)
        });
    }

    pub fn set_polled(
        &mut self,
        interrupted: &[Item],
        due: &[DueRow],
        in_flight: &HashSet<Task>,
        now: Instant,
    ) {
        let before = self.interrupted.drain(..).chain(self.backlog.drain(..));
        let known_since: HashMap<Task, Instant> = before
            .map(|waiting| (waiting.task, waiting.since))
            .collect();
        let waiting = |task| Waiting::new(task, known_since.get(&task).copied().unwrap_or(now));

        for &item in interrupted {
            let task = Task::Make(item);
            // Even if a client wants it, it must run alone.
            self.remove(Lane::Wanted, task);
            if !in_flight.contains(&task) {
                self.interrupted.push_back(waiting(task));
            }
        }
        for row in due {
            let task = Task::Make(row.item);
            let is_in_another_lane =
                interrupted.contains(&row.item) || self.wanted_tasks.contains(&task);
            if !is_in_another_lane && !in_flight.contains(&task) {
                self.backlog.push_back(Waiting {
                    owner: Some(row.owner),
                    rank: Some(row.rank),
                    ..waiting(task)
                });
            }
        }
    }

    pub fn add_redraws(&mut self, folders: &[Item], now: Instant) {
        if folders.is_empty() {
            return;
        }
        let known: HashSet<Task> = self.redraws.iter().map(|waiting| waiting.task).collect();
        for &folder in folders {
            let task = Task::Icon(folder);
            if !known.contains(&task) {
                self.redraws.push_back(Waiting::new(task, now));
            }
        }
    }
}

/// Taking.
impl Lanes {
    /// Of the lane's tasks that are ready, the one whose turn it is. Among equals that is the
    /// first.
    pub fn next(
        &self,
        lane: Lane,
        turns: &Turns,
        is_ready: impl Fn(&Waiting) -> bool,
    ) -> Option<Waiting> {
        let (tasks, considered) = match lane {
            Lane::Views => (&self.views, usize::MAX),
            Lane::Wanted => (&self.wanted, usize::MAX),
            Lane::Interrupted => (&self.interrupted, usize::MAX),
            Lane::Backlog => (&self.backlog, usize::MAX),
            Lane::Redraws => (&self.redraws, REDRAWS_CONSIDERED),
        };
        let considered = tasks.iter().take(considered).copied();
        considered
            .filter(is_ready)
            .min_by_key(|waiting| (waiting.rank, turns.place_of(waiting)))
    }

    pub fn remove(&mut self, lane: Lane, task: Task) {
        let tasks = match lane {
            Lane::Views => &mut self.views,
            Lane::Wanted => {
                self.wanted_tasks.remove(&task);
                self.wanted.retain(|waiting| waiting.task != task);
                return;
            }
            Lane::Interrupted => &mut self.interrupted,
            Lane::Backlog => &mut self.backlog,
            Lane::Redraws => &mut self.redraws,
        };
        if let Some(index) = tasks.iter().position(|waiting| waiting.task == task) {
            tasks.remove(index);
        }
    }
}

/// Questions.
impl Lanes {
    pub fn len(&self) -> usize {
        self.views.len()
            + self.wanted_tasks.len()
            + self.interrupted.len()
            + self.backlog.len()
            + self.redraws.len()
    }

    pub fn backlog(&self, kind: Kind) -> usize {
        let items = self
            .backlog
            .iter()
            .filter_map(|waiting| waiting.task.item());
        items.filter(|item| item.kind == kind).count()
    }

    /// All but the views.
    pub fn tasks(&self) -> impl Iterator<Item = Task> {
        let lanes = [
            &self.wanted,
            &self.interrupted,
            &self.backlog,
            &self.redraws,
        ];
        lanes.into_iter().flatten().map(|waiting| waiting.task)
    }
}
