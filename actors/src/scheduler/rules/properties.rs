//! When prebuilt models and pictures are made. They have no row in which to count attempts, and are
//! asked for again and again, so their failures are remembered here.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use super::{Limits, Rules};
use crate::messages::{Task, WantForProperties};

/// A task that has failed by itself is not taken again for this long.
const REST_OF_ONE: Duration = Duration::from_secs(600);
/// After a fault of the machine, none is taken for this long.
const REST_OF_ALL: Duration = Duration::from_secs(10);

#[derive(Default)]
pub struct Rests {
    /// Until when each task rests.
    of_one: HashMap<Task, Instant>,
    of_all: Option<Instant>,
}

impl Rules {
    pub fn want_for_properties(&mut self, want: WantForProperties, now: Instant) {
        if self.rests.of_all.is_some_and(|until| until > now) {
            return;
        }
        self.rests.of_one.retain(|_, until| *until > now);
        let mut tasks = want.tasks;
        tasks.retain(|task| !self.rests.of_one.contains_key(task) && self.job(*task).is_none());
        self.lanes
            .add_for_properties(&tasks, want.is_looked_at, now);
    }

    pub fn rest_task(&mut self, task: Task, now: Instant) {
        self.rests.of_one.insert(task, now + REST_OF_ONE);
    }

    /// Those that wait are dropped, since they would fail too. Returns whether the last job for
    /// properties had not met such a fault.
    pub fn rest_properties(&mut self, now: Instant) -> bool {
        self.lanes.clear_for_properties();
        self.rests.of_all.replace(now + REST_OF_ALL).is_none()
    }

    pub fn recover_properties(&mut self) {
        self.rests.of_all = None;
    }

    /// A picture waits for the prebuilt models that were ahead of it, which it may show.
    pub(super) fn is_ready_for_properties(&self, task: Task, limits: Limits) -> bool {
        let is_prebuilt = |task: Task| matches!(task, Task::Prebuilt(_));
        let is_one_being_made = self.running.iter().any(|job| is_prebuilt(job.task));
        !limits.is_paused && (is_prebuilt(task) || !is_one_being_made)
    }
}
