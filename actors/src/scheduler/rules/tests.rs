//! The Scheduler's rules on a simulated clock.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use proptest::prelude::*;

use super::{Limits, Rules};
use crate::item::{Item, Kind};
use crate::messages::Task;
use crate::platform::machine::MIB;

const ONE_WORKER: Limits = Limits {
    workers: 1,
    memory_bytes: 0,
    is_paused: false,
};
const PAUSED: Limits = Limits {
    is_paused: true,
    ..ONE_WORKER
};

fn make(id: i64) -> Task {
    Task::Make(Kind::Model.item(id))
}

#[derive(Clone, Debug)]
struct SimulatedJob {
    mebibytes: u64,
    /// How long it runs once it has its memory.
    ticks: u32,
    was_interrupted: bool,
    /// The tick at which a client asks for it.
    wanted_at: Option<u32>,
}

prop_compose! {
    fn simulated_job()(
        mebibytes in 10..300u64,
        ticks in 1..8u32,
        was_interrupted in prop::bool::weighted(0.1),
        wanted_at in prop::option::weighted(0.2, 0..30u32),
    ) -> SimulatedJob {
        SimulatedJob { mebibytes, ticks, was_interrupted, wanted_at }
    }
}

/// Plays the database and the workers. A job's place in `jobs` is its model's id.
struct Simulation {
    rules: Rules,
    limits: Limits,
    jobs: Vec<SimulatedJob>,
    pending: Vec<Item>,
    /// The ticks that each running job has had.
    running: BTreeMap<Item, u32>,
}

impl Simulation {
    fn new(jobs: Vec<SimulatedJob>, limits: Limits) -> Self {
        let ids = 0..jobs.len() as i64;
        Self {
            rules: Rules::default(),
            limits,
            jobs,
            pending: ids.map(|id| Kind::Model.item(id)).collect(),
            running: BTreeMap::new(),
        }
    }

    /// For long enough that the jobs could run one after another.
    fn run(&mut self) {
        let epoch = Instant::now();
        let ticks = self.jobs.iter().map(|job| job.ticks + 2).sum();
        for tick in 0..ticks {
            let now = epoch + Duration::from_secs(tick.into());
            self.request_and_poll(tick, now);
            self.start_jobs(now);
            self.check_limits();
            self.work();
        }
    }

    fn job(&self, item: Item) -> &SimulatedJob {
        &self.jobs[item.id as usize]
    }

    fn request_and_poll(&mut self, tick: u32, now: Instant) {
        let mut interrupted = Vec::new();
        for &item in &self.pending {
            if self.job(item).wanted_at == Some(tick) {
                self.rules.want(Task::Make(item), now);
            }
            if self.job(item).was_interrupted {
                interrupted.push(item);
            }
        }
        self.rules.set_polled(&interrupted, &self.pending, now);
    }

    fn start_jobs(&mut self, now: Instant) {
        while self.rules.grant_memory(self.limits).is_some() {}
        while let Some(start) = self.rules.start_next(self.limits, now) {
            let item = start.task.item().unwrap();
            assert!(self.pending.contains(&item), "{item} ran twice");
            assert_eq!(self.running.insert(item, 0), None, "{item} runs twice");
            assert_eq!(start.runs_alone, self.job(item).was_interrupted);
        }
    }

    fn check_limits(&self) {
        assert!(self.running.len() <= self.limits.workers);
        if self.running.len() > 1 {
            for &item in self.running.keys() {
                assert!(!self.job(item).was_interrupted, "{item} has company");
            }
        }
        if self.limits.memory_bytes > 0 && self.rules.active() > 1 {
            assert!(self.rules.memory_bytes() <= self.limits.memory_bytes);
        }
    }

    fn work(&mut self) {
        for (item, age) in self.running.clone() {
            let task = Task::Make(item);
            if self.rules.waits_for_memory(task) {
                continue;
            }
            self.running.insert(item, age + 1);
            if age == 0 {
                let bytes = self.job(item).mebibytes * MIB;
                self.rules.reserve_memory(task, bytes);
            } else if age == self.job(item).ticks {
                self.running.remove(&item);
                self.pending.retain(|&other| other != item);
                self.rules.end(task);
            }
        }
    }
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn every_job_runs_once_and_no_limit_is_ever_passed(
        jobs in prop::collection::vec(simulated_job(), 1..40),
        workers in 1..5usize,
        memory_mebibytes in 0..400u64,
    ) {
        let limits = Limits { workers, memory_bytes: memory_mebibytes * MIB, is_paused: false };
        let mut simulation = Simulation::new(jobs, limits);
        simulation.run();
        prop_assert!(simulation.pending.is_empty(), "never ran: {:?}", simulation.pending);
    }
}

fn with_three_in_the_backlog(now: Instant) -> Rules {
    let mut rules = Rules::default();
    let due = [1, 2, 3].map(|id| Kind::Model.item(id));
    rules.set_polled(&[], &due, now);
    rules
}

fn next_task(rules: &mut Rules, limits: Limits, now: Instant) -> Option<Task> {
    rules.start_next(limits, now).map(|start| start.task)
}

#[test]
fn a_large_job_is_not_starved_by_small_ones() {
    let now = Instant::now();
    let limits = Limits {
        workers: 3,
        memory_bytes: 100 * MIB,
        is_paused: false,
    };
    let mut rules = with_three_in_the_backlog(now);
    let small = next_task(&mut rules, limits, now).unwrap();
    let large = next_task(&mut rules, limits, now).unwrap();

    rules.reserve_memory(large, 500 * MIB);
    assert_eq!(rules.grant_memory(limits), None);
    assert_eq!(next_task(&mut rules, limits, now), None);

    rules.end(small);
    assert_eq!(rules.grant_memory(limits), Some(large));
    assert_eq!(next_task(&mut rules, limits, now), None);
}

#[test]
fn a_pause_lets_only_open_requests_through_and_a_wanted_model_leads_afterwards() {
    let now = Instant::now();
    let mut rules = with_three_in_the_backlog(now);
    rules.want(make(99), now);
    assert_eq!(next_task(&mut rules, PAUSED, now), None);

    rules.add_view(7, now);
    assert_eq!(next_task(&mut rules, PAUSED, now), Some(Task::View(7)));

    rules.end(Task::View(7));
    assert_eq!(next_task(&mut rules, ONE_WORKER, now), Some(make(99)));
}

#[test]
fn after_a_fault_work_waits_and_then_another_item_goes_first() {
    let now = Instant::now();
    let after = |milliseconds| now + Duration::from_millis(milliseconds);
    let mut rules = with_three_in_the_backlog(now);
    rules.back_off(make(1), now);
    assert_eq!(next_task(&mut rules, ONE_WORKER, after(499)), None);
    assert_eq!(next_task(&mut rules, ONE_WORKER, after(500)), Some(make(2)));

    rules.end(make(2));
    assert_eq!(
        next_task(&mut rules, ONE_WORKER, after(2000)),
        Some(make(1))
    );
}

#[test]
fn a_job_is_in_flight_until_it_ends_even_if_its_worker_is_freed_late() {
    let now = Instant::now();
    let mut rules = with_three_in_the_backlog(now);
    let task = next_task(&mut rules, ONE_WORKER, now).unwrap();
    rules.free_worker(task);
    assert_eq!(rules.active(), 0);
    assert_eq!(rules.in_flight(), 1);

    rules.end(task);
    rules.free_worker(task);
    assert_eq!(rules.in_flight(), 0);
}
