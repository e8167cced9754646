//! The Scheduler's rules on a simulated clock, with jobs of every size.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use proptest::prelude::*;

use super::tests::{peak, row, want};
use super::{Limits, Rules};
use crate::item::{Item, Kind, Owner};
use crate::messages::{MemoryNeed, Task};
use crate::platform::machine::MIB;

const TICK: Duration = Duration::from_millis(300);

#[derive(Clone, Debug)]
struct SimulatedJob {
    owner: Owner,
    /// What it asks for at each of its first ticks.
    needs: Vec<MemoryNeed>,
    /// How long it runs after that.
    ticks: usize,
    was_interrupted: bool,
    /// The tick at which a client asks for it.
    wanted_at: Option<u32>,
}

prop_compose! {
    fn simulated_job()(
        owner in 0..4i64,
        steps in prop::collection::vec(11..100u64, 0..3),
        mebibytes in 10..300u64,
        ticks in 1..12usize,
        was_interrupted in prop::bool::weighted(0.1),
        wanted_at in prop::option::weighted(0.5, 0..60u32),
    ) -> SimulatedJob {
        let step = |mebibytes| MemoryNeed { is_peak: false, ..peak(mebibytes) };
        let mut needs: Vec<MemoryNeed> = steps.into_iter().map(step).collect();
        needs.extend([peak(mebibytes), peak(mebibytes / 2 + 5)]);
        SimulatedJob { owner: Owner(owner), needs, ticks, was_interrupted, wanted_at }
    }
}

/// Plays the database and the workers. A job's place in `jobs` is its model's id.
struct Simulation {
    rules: Rules,
    limits: Limits,
    jobs: Vec<SimulatedJob>,
    pending: Vec<Item>,
    /// The ticks that each running job has had.
    running: BTreeMap<Item, usize>,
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

    /// For just long enough that the jobs could run one after another.
    fn run(&mut self) {
        let epoch = Instant::now();
        let lengths = self.jobs.iter().map(|job| job.needs.len() + job.ticks);
        for tick in 0..lengths.sum::<usize>() as u32 {
            let now = epoch + TICK * tick;
            self.request_and_poll(tick, now);
            self.start_jobs(now);
            self.check_limits();
            self.work(now);
        }
    }

    fn job(&self, item: Item) -> &SimulatedJob {
        &self.jobs[item.id as usize]
    }

    fn request_and_poll(&mut self, tick: u32, now: Instant) {
        let mut interrupted = Vec::new();
        let mut due = Vec::new();
        for &item in &self.pending {
            let job = &self.jobs[item.id as usize];
            due.push(row(item.id, job.owner));
            if job.wanted_at == Some(tick) {
                self.rules.want(&want(item.id, job.owner, 1), now);
            }
            if job.was_interrupted {
                interrupted.push(item);
            }
        }
        self.rules.set_polled(&interrupted, &due, now);
    }

    fn start_jobs(&mut self, now: Instant) {
        while self.rules.grant_memory(self.limits).is_some() {}
        self.rules.share_workers(self.limits, now);
        while let Some(start) = self.rules.start_next(self.limits, now) {
            let item = start.task.item().unwrap();
            assert!(self.pending.contains(&item), "{item} ran twice");
            assert_eq!(self.running.insert(item, 0), None, "{item} runs twice");
            assert_eq!(start.runs_alone, self.job(item).was_interrupted);
            self.rules.share_workers(self.limits, now);
        }
    }

    fn check_limits(&self) {
        let Limits {
            workers,
            memory_bytes,
            ..
        } = self.limits;
        assert!(self.rules.active() <= workers);
        assert!(self.running.len() <= workers + 4);
        if self.rules.parked() > 0 {
            assert_eq!(self.rules.active(), workers, "a worker idles");
        }
        if self.running.len() > 1 {
            for &item in self.running.keys() {
                assert!(!self.job(item).was_interrupted, "{item} has company");
            }
        }
        if memory_bytes > 0 && self.rules.memory_bytes() > memory_bytes {
            let mut holdings = self.rules.running.iter().map(|job| job.memory_bytes);
            let total = self.rules.memory_bytes();
            assert!(holdings.any(|bytes| bytes == total), "it is not one job's");
        }
    }

    fn work(&mut self, now: Instant) {
        for (item, age) in self.running.clone() {
            let task = Task::Make(item);
            if self.rules.waits_for_memory(task) || self.rules.is_parked(task) {
                continue;
            }
            self.running.insert(item, age + 1);
            self.rules.note_cpu_time(task, TICK * (age as u32 + 1), now);
            let job = self.job(item);
            if let Some(&need) = job.needs.get(age) {
                self.rules.reserve_memory(task, need);
            } else if age + 1 == job.needs.len() + job.ticks {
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
        memory_mebibytes in prop_oneof![Just(0), 1..400u64],
    ) {
        let limits = Limits { workers, memory_bytes: memory_mebibytes * MIB, is_paused: false };
        let mut simulation = Simulation::new(jobs, limits);
        simulation.run();
        prop_assert!(simulation.pending.is_empty(), "never ran: {:?}", simulation.pending);
    }
}
