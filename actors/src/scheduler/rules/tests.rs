//! The Scheduler's rules, case by case.

use std::net::IpAddr;
use std::time::{Duration, Instant};

use super::{Limits, Rules};
use crate::item::{Kind, Owner};
use crate::messages::{MemoryNeed, Task, Want, WantForProperties};
use crate::platform::machine::MIB;
use crate::poller::{DueRow, Rank};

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

const ANNA: Owner = Owner(1);
const BERT: Owner = Owner(2);
const SECOND: Duration = Duration::from_secs(1);

pub fn row(id: i64, owner: Owner) -> DueRow {
    DueRow {
        item: Kind::Model.item(id),
        owner,
        rank: Rank::Model,
    }
}

pub fn want(id: i64, owner: Owner, host: u8) -> Want {
    Want {
        task: make(id),
        owner: Some(owner),
        address: Some(IpAddr::from([192, 0, 2, host]).into()),
    }
}

pub fn peak(mebibytes: u64) -> MemoryNeed {
    MemoryNeed {
        bytes: mebibytes * MIB,
        is_peak: true,
    }
}

fn with_three_in_the_backlog(now: Instant) -> Rules {
    let mut rules = Rules::default();
    let due = [1, 2, 3].map(|id| row(id, ANNA));
    rules.set_polled(&[], &due, now);
    rules
}

fn next_task(rules: &mut Rules, limits: Limits, now: Instant) -> Option<Task> {
    rules.share_workers(limits, now);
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

    rules.reserve_memory(large, peak(500));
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
    rules.want(&want(99, ANNA, 1), now);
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
    rules.free_worker(task, now);
    assert_eq!(rules.active(), 0);
    assert_eq!(rules.in_flight(), 1);

    rules.end(task);
    rules.free_worker(task, now);
    assert_eq!(rules.in_flight(), 0);
}

/// The ids of all waiting models, as one worker makes them.
fn order_of_making(mut rules: Rules, now: Instant) -> Vec<i64> {
    let mut ids = Vec::new();
    while let Some(task) = next_task(&mut rules, ONE_WORKER, now) {
        ids.push(task.item().unwrap().id);
        rules.end(task);
    }
    ids
}

#[test]
fn owners_take_turns_within_a_rank_but_not_across_ranks() {
    let now = Instant::now();
    let mut due = [
        (1, ANNA),
        (2, ANNA),
        (3, ANNA),
        (4, BERT),
        (5, BERT),
        (6, BERT),
    ]
    .map(|(id, owner)| row(id, owner));
    due[5].rank = Rank::ModelTriedBefore;
    due[4].rank = Rank::ModelTriedBefore;
    let mut rules = Rules::default();
    rules.set_polled(&[], &due, now);
    assert_eq!(order_of_making(rules, now), [1, 4, 2, 3, 5, 6]);
}

#[test]
fn neither_many_owners_nor_many_addresses_win_more_turns() {
    let now = Instant::now();
    let mut rules = Rules::default();
    for id in 1..=3 {
        rules.want(&want(id, Owner(100 + id), 1), now);
    }
    for host in 11..=13 {
        rules.want(&want(host.into(), ANNA, host), now);
    }
    rules.want(&want(99, BERT, 99), now);
    assert_eq!(order_of_making(rules, now), [1, 11, 99, 2, 12, 3, 13]);
}

#[test]
fn a_flood_neither_fills_the_lane_nor_buries_a_model_by_asking_for_it_first() {
    let now = Instant::now();
    let mut rules = Rules::default();
    for id in 1..=5000 {
        rules.want(&want(id, Owner(id), 1), now);
    }
    rules.want(&want(300, Owner(300), 2), now);
    rules.want(&want(9000, Owner(9000), 3), now);
    assert_eq!(rules.queued(), 513);
    let order = order_of_making(rules, now);
    assert_eq!(order[..4], [1, 300, 9000, 2]);
    assert_eq!(order.len(), 513);
}

/// Anna's first model has had the only worker for a second.
fn with_a_long_job_running(limits: Limits, now: Instant) -> Rules {
    let mut rules = with_three_in_the_backlog(now);
    assert_eq!(next_task(&mut rules, limits, now), Some(make(1)));
    rules.note_cpu_time(make(1), SECOND, now);
    rules
}

#[test]
fn a_long_job_is_parked_for_a_request_but_not_for_the_backlog() {
    let now = Instant::now();
    let mut rules = with_a_long_job_running(ONE_WORKER, now);
    assert_eq!(next_task(&mut rules, ONE_WORKER, now), None);
    assert!(!rules.is_parked(make(1)));

    rules.want(&want(9, BERT, 1), now);
    assert_eq!(next_task(&mut rules, ONE_WORKER, now), Some(make(9)));
    assert!(rules.is_parked(make(1)));

    rules.end(make(9));
    assert_eq!(next_task(&mut rules, ONE_WORKER, now), None);
    assert!(!rules.is_parked(make(1)));
}

#[test]
fn two_long_jobs_take_turns_and_their_owner_parks_no_third() {
    let now = Instant::now();
    let mut rules = with_a_long_job_running(ONE_WORKER, now);
    rules.want(&want(2, ANNA, 1), now);
    rules.want(&want(3, ANNA, 1), now);
    assert_eq!(next_task(&mut rules, ONE_WORKER, now), Some(make(2)));

    let later = now + SECOND;
    rules.note_cpu_time(make(2), SECOND, later);
    assert_eq!(next_task(&mut rules, ONE_WORKER, later), None);
    assert!(rules.is_parked(make(2)) && !rules.is_parked(make(1)));

    rules.note_cpu_time(make(1), 2 * SECOND, later);
    rules.want(&want(9, BERT, 2), later);
    assert_eq!(next_task(&mut rules, ONE_WORKER, later), Some(make(9)));
}

#[test]
fn a_parked_job_goes_on_when_the_one_that_overtook_needs_its_memory() {
    let now = Instant::now();
    let limits = Limits {
        memory_bytes: 100 * MIB,
        ..ONE_WORKER
    };
    let mut rules = with_a_long_job_running(limits, now);
    rules.reserve_memory(make(1), peak(80));
    assert_eq!(rules.grant_memory(limits), Some(make(1)));
    rules.want(&want(9, BERT, 1), now);
    assert_eq!(next_task(&mut rules, limits, now), Some(make(9)));

    rules.reserve_memory(make(9), peak(30));
    assert_eq!(rules.grant_memory(limits), None);
    assert_eq!(next_task(&mut rules, limits, now), None);
    assert!(!rules.is_parked(make(1)));

    rules.reserve_memory(make(1), peak(60));
    assert_eq!(rules.grant_memory(limits), Some(make(1)));
    assert_eq!(rules.grant_memory(limits), Some(make(9)));
    rules.share_workers(limits, now);
    assert_eq!(rules.active(), 1);
}

#[test]
fn a_job_stands_still_only_while_it_neither_works_nor_is_held_back() {
    let now = Instant::now();
    let mut rules = with_a_long_job_running(ONE_WORKER, now);
    rules.note_cpu_time(make(1), SECOND, now + 5 * SECOND);
    assert_eq!(rules.oldest_standstill(), Some(now));

    rules.reserve_memory(make(1), peak(80));
    rules.note_cpu_time(make(1), SECOND, now + 6 * SECOND);
    assert_eq!(rules.oldest_standstill(), Some(now + 6 * SECOND));

    rules.free_worker(make(1), now + 7 * SECOND);
    assert_eq!(rules.oldest_standstill(), Some(now + 7 * SECOND));
    rules.end(make(1));
    assert_eq!(rules.oldest_standstill(), None);
}

#[test]
fn a_request_passes_a_job_that_waits_for_memory_but_never_delays_it() {
    let now = Instant::now();
    let limits = Limits {
        workers: 4,
        memory_bytes: 1000 * MIB,
        is_paused: false,
    };
    let mut rules = with_three_in_the_backlog(now);
    for id in [1, 2] {
        assert_eq!(next_task(&mut rules, limits, now), Some(make(id)));
    }
    for id in [1, 2] {
        rules.reserve_memory(make(id), peak(if id == 1 { 600 } else { 2000 }));
    }
    assert_eq!(rules.grant_memory(limits), Some(make(1)));
    assert_eq!(next_task(&mut rules, limits, now), None);

    rules.want(&want(8, BERT, 1), now);
    assert_eq!(next_task(&mut rules, limits, now), Some(make(8)));
    rules.reserve_memory(make(8), peak(30));
    assert_eq!(rules.grant_memory(limits), Some(make(8)));

    rules.end(make(1));
    rules.want(&want(9, BERT, 1), now);
    assert_eq!(next_task(&mut rules, limits, now), None);
    rules.end(make(8));
    assert_eq!(rules.grant_memory(limits), Some(make(2)));
}

fn want_for_properties(rules: &mut Rules, tasks: &[Task], is_looked_at: bool, now: Instant) {
    let tasks = tasks.to_vec();
    rules.want_for_properties(
        WantForProperties {
            tasks,
            is_looked_at,
        },
        now,
    );
}

#[test]
fn work_for_properties_comes_last_unless_it_is_looked_at_and_never_before_a_request() {
    let now = Instant::now();
    let mut rules = Rules::default();
    let [lamp, first, second] = [Task::Prebuilt(9), Task::Picture(1), Task::Picture(2)];
    want_for_properties(&mut rules, &[lamp, first, second, first], false, now);
    want_for_properties(&mut rules, &[second], true, now);
    want_for_properties(&mut rules, &[second], false, now);
    rules.set_polled(&[], &[row(1, ANNA)], now);
    rules.want(&want(2, BERT, 1), now);
    assert_eq!(next_task(&mut rules, PAUSED, now), None);

    let two_workers = Limits {
        workers: 2,
        ..ONE_WORKER
    };
    for expected in [make(2), second, make(1), lamp, first] {
        assert_eq!(next_task(&mut rules, ONE_WORKER, now), Some(expected));
        if expected == lamp {
            assert_eq!(next_task(&mut rules, two_workers, now), None);
        }
        rules.end(expected);
    }
    assert_eq!(rules.queued(), 0);
}

#[test]
fn a_picture_that_has_failed_rests_however_often_it_is_asked_for() {
    let now = Instant::now();
    let mut rules = Rules::default();
    let pictures = [Task::Picture(1), Task::Picture(2)];
    rules.rest_task(pictures[0], now);
    want_for_properties(&mut rules, &pictures, true, now + 599 * SECOND);
    assert_eq!(rules.queued(), 1);

    assert!(rules.rest_properties(now + 599 * SECOND));
    want_for_properties(&mut rules, &pictures, true, now + 601 * SECOND);
    assert_eq!(rules.queued(), 0);
    want_for_properties(&mut rules, &pictures, true, now + 610 * SECOND);
    assert_eq!(rules.queued(), 2);
}
