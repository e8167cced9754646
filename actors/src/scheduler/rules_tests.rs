//! The Scheduler's rules on a simulated clock.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use proptest::prelude::*;

use super::rules::{Limits, Rules, Task};
use crate::item::{Item, Kind};

const MIB: u64 = 1 << 20;
const ROOMY: Limits = Limits {
    workers: 1,
    memory_bytes: 0,
    paused: false,
};

fn make(id: i64) -> Task {
    Task::Make(Kind::Model.item(id))
}

#[derive(Clone, Debug)]
struct Job {
    mib: u64,
    ticks: u32,
    interrupted: bool,
    wanted_at: Option<u32>,
}

fn job() -> impl Strategy<Value = Job> {
    (
        10..300u64,
        1..8u32,
        prop::bool::weighted(0.1),
        prop::option::weighted(0.2, 0..30u32),
    )
        .prop_map(|(mib, ticks, interrupted, wanted_at)| Job {
            mib,
            ticks,
            interrupted,
            wanted_at,
        })
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn every_job_runs_once_and_no_limit_is_ever_passed(jobs in prop::collection::vec(job(), 1..40), workers in 1..5usize, limit in 0..400u64) {
        let (mut rules, epoch, limits) = (Rules::default(), Instant::now(), Limits { workers, memory_bytes: limit * MIB, paused: false });
        let job_of = |task: Task| &jobs[task.item().unwrap().id as usize];
        let (mut pending, mut running): (Vec<Item>, HashMap<Task, u32>) = ((0..jobs.len() as i64).map(|id| Kind::Model.item(id)).collect(), HashMap::new());
        for tick in 0..jobs.iter().map(|job| job.ticks + 2).sum() {
            let now = epoch + Duration::from_secs(tick.into());
            pending.iter().filter(|item| job_of(Task::Make(**item)).wanted_at == Some(tick)).for_each(|item| rules.want(Task::Make(*item), now));
            let interrupted: Vec<Item> = pending.iter().copied().filter(|item| job_of(Task::Make(*item)).interrupted).collect();
            rules.set_polled(&interrupted, &pending, now);
            while rules.grant(limits).is_some() {}
            while let Some(start) = rules.next(limits, now) {
                prop_assert!(pending.contains(&start.task.item().unwrap()) && running.insert(start.task, 0).is_none());
                prop_assert_eq!(start.alone, job_of(start.task).interrupted);
            }
            prop_assert!(running.len() <= workers);
            prop_assert!(running.len() == 1 || running.keys().all(|task| !job_of(*task).interrupted));
            prop_assert!(limit == 0 || rules.active() <= 1 || rules.memory_bytes() <= limit * MIB);

            let mut tasks: Vec<Task> = running.keys().copied().filter(|task| !rules.is_parked(*task)).collect();
            tasks.sort_by_key(|task| task.item());
            for task in tasks {
                let age = running[&task];
                running.insert(task, age + 1);
                if age == 0 {
                    rules.reserve(task, job_of(task).mib * MIB);
                } else if age == job_of(task).ticks {
                    running.remove(&task);
                    pending.retain(|item| Some(*item) != task.item());
                    rules.settle(task);
                }
            }
        }
        prop_assert!(pending.is_empty(), "never ran: {pending:?}");
    }
}

fn with_backlog(now: Instant) -> Rules {
    let mut rules = Rules::default();
    rules.set_polled(&[], &[1, 2, 3].map(|id| Kind::Model.item(id)), now);
    rules
}

#[test]
fn a_large_job_is_not_starved_by_small_ones() {
    let (now, limits) = (
        Instant::now(),
        Limits {
            workers: 3,
            memory_bytes: 100 * MIB,
            ..ROOMY
        },
    );
    let mut rules = with_backlog(now);
    let [small, large] = [(); 2].map(|()| rules.next(limits, now).unwrap().task);
    rules.reserve(large, 500 * MIB);
    assert_eq!((rules.grant(limits), rules.next(limits, now)), (None, None));
    rules.settle(small);
    assert_eq!(
        (rules.grant(limits), rules.next(limits, now)),
        (Some(large), None)
    );
}

#[test]
fn a_pause_lets_only_open_requests_through_and_a_wanted_model_leads_afterwards() {
    let now = Instant::now();
    let mut rules = with_backlog(now);
    rules.want(make(99), now);
    assert_eq!(
        rules.next(
            Limits {
                paused: true,
                ..ROOMY
            },
            now
        ),
        None
    );
    rules.ask(7, now);
    assert_eq!(
        rules
            .next(
                Limits {
                    paused: true,
                    ..ROOMY
                },
                now
            )
            .unwrap()
            .task,
        Task::Ask(7)
    );
    rules.settle(Task::Ask(7));
    assert_eq!(rules.next(ROOMY, now).unwrap().task, make(99));
}

#[test]
fn after_a_fault_work_waits_and_then_another_item_goes_first() {
    let now = Instant::now();
    let mut rules = with_backlog(now);
    rules.back_off(make(1), now);
    assert_eq!(rules.next(ROOMY, now + Duration::from_millis(499)), None);
    assert_eq!(
        rules
            .next(ROOMY, now + Duration::from_millis(500))
            .unwrap()
            .task,
        make(2)
    );
    rules.settle(make(2));
    assert_eq!(
        rules
            .next(ROOMY, now + Duration::from_secs(2))
            .unwrap()
            .task,
        make(1)
    );
}
