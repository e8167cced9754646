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
/// Whoever wants more for properties asks again.
const MAX_LOOKED_AT: usize = 256;
const MAX_FOR_PROPERTIES: usize = 4096;
/// The last two lanes may be very long, so only the first of their tasks are looked at.
const CONSIDERED_IN_LONG_LANE: usize = 64;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Lane {
    Views,
    Wanted,
    Interrupted,
    /// Work for properties that the console shows.
    LookedAt,
    Backlog,
    Redraws,
    Properties,
}

impl Lane {
    pub const IN_ORDER: [Self; 7] = [
        Self::Views,
        Self::Wanted,
        Self::Interrupted,
        Self::LookedAt,
        Self::Backlog,
        Self::Redraws,
        Self::Properties,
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
    looked_at: VecDeque<Waiting>,
    backlog: VecDeque<Waiting>,
    redraws: VecDeque<Waiting>,
    properties: VecDeque<Waiting>,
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

    pub fn add_for_properties(&mut self, tasks: &[Task], is_looked_at: bool, now: Instant) {
        let mut known: HashSet<Task> = self.looked_at.iter().map(|waiting| waiting.task).collect();
        if !is_looked_at {
            known.extend(self.properties.iter().map(|waiting| waiting.task));
        }
        for &task in tasks.iter().filter(|&&task| known.insert(task)) {
            if is_looked_at && self.looked_at.len() < MAX_LOOKED_AT {
                self.remove(Lane::Properties, task);
                self.looked_at.push_back(Waiting::new(task, now));
            } else if !is_looked_at && self.properties.len() < MAX_FOR_PROPERTIES {
                self.properties.push_back(Waiting::new(task, now));
            }
        }
    }

    pub fn clear_for_properties(&mut self) {
        self.looked_at.clear();
        self.properties.clear();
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
            Lane::LookedAt => (&self.looked_at, usize::MAX),
            Lane::Redraws => (&self.redraws, CONSIDERED_IN_LONG_LANE),
            Lane::Properties => (&self.properties, CONSIDERED_IN_LONG_LANE),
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
            Lane::LookedAt => &mut self.looked_at,
            Lane::Redraws => &mut self.redraws,
            Lane::Properties => &mut self.properties,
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
            + self.looked_at.len()
            + self.properties.len()
    }

    pub fn backlog(&self, kind: Kind) -> usize {
        let items = self
            .backlog
            .iter()
            .filter_map(|waiting| waiting.task.item());
        items.filter(|item| item.kind == kind).count()
    }

    /// Those that change an item.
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
