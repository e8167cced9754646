//! The Scheduler actor: it holds the [`Rules`], starts the jobs that they allow, and asks for polls.

mod chores;
mod flow;
mod row;
mod rules;
#[cfg(test)]
mod rules_tests;

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use actix::prelude::*;
use crossbeam_channel::{Receiver, Sender};
use tokio::sync::oneshot;
use ugc_core::stats::Timings;

pub use rules::Task;

use self::flow::Flow;
use self::rules::{Limits, Rules};
use crate::item::{Item, Kind};
use crate::poller::{Poll, Polled};
use crate::shared::Shared;
use crate::worker::{Job, JobControl, JobError, Rest, Worker};

const TICK: Duration = Duration::from_millis(100);
/// The least time between two polls, and the wait for one after a job ends.
const POLL_SPACING: Duration = Duration::from_millis(100);
/// Idle workers give their memory back after each of these, since the allocator lets go in stages.
const REST_AFTER: [Duration; 2] = [Duration::from_secs(1), Duration::from_secs(3)];

pub type Answer = Result<Vec<u8>, JobError>;

/// A client is waiting for this task's files.
#[derive(Message)]
#[rtype("()")]
pub struct Want(pub Task);

/// Work for an open HTTP request, ahead of the queue. If `answer` is dropped, the server is too busy or stopping.
#[derive(Message)]
#[rtype("()")]
pub struct Ask {
    pub job: Job<Vec<u8>>,
    pub answer: oneshot::Sender<Answer>,
}

/// Draws these stored folders' icons again, after all other work.
#[derive(Message)]
#[rtype("()")]
pub struct Redraw(pub Vec<Item>);

/// Rows have changed, or a limit has.
#[derive(Message)]
#[rtype("()")]
pub struct Wake;

/// From a job that now knows its peak memory, and waits on `granted`.
#[derive(Message)]
#[rtype("()")]
pub struct Reserve {
    pub task: Task,
    pub bytes: u64,
    pub granted: Sender<()>,
}

#[derive(Message)]
#[rtype("()")]
struct Finished(Task);

pub struct Scheduler {
    shared: Arc<Shared>,
    workers: Addr<Worker>,
    rules: Rules,
    asks: HashMap<u64, Ask>,
    next_ticket: u64,
    grants: HashMap<Task, Sender<()>>,
    /// Stage timings, on their way from the worker threads to the metrics.
    timings: (Sender<Timings>, Receiver<Timings>),
    is_polling: bool,
    polled_at: Option<Instant>,
    /// Whether the next poll should come before the interval is up.
    poll_soon: bool,
    /// For each kind, whether the last poll left rows behind.
    has_more: [bool; 2],
    /// Since when nothing has run, and how often the workers have rested since.
    idle: Option<(Instant, usize)>,
    worker_nice: i32,
}

impl Actor for Scheduler {
    type Context = Context<Self>;

    fn started(&mut self, context: &mut Context<Self>) {
        context.run_interval(TICK, |this, context| {
            this.timings
                .1
                .try_iter()
                .for_each(|timings| this.shared.metrics.observe_stages(&timings));
            this.advance(context);
            this.rest_workers();
        });
    }
}

impl Scheduler {
    pub fn new(shared: Arc<Shared>, workers: Addr<Worker>) -> Self {
        Self {
            worker_nice: shared.settings().live.worker_nice,
            shared,
            workers,
            rules: Rules::default(),
            asks: HashMap::new(),
            next_ticket: 0,
            grants: HashMap::new(),
            timings: crossbeam_channel::bounded(1024),
            is_polling: false,
            polled_at: None,
            poll_soon: false,
            has_more: [false; 2],
            idle: None,
        }
    }

    fn limits(&self) -> Limits {
        let held = self.shared.board().is_purging() || self.shared.db.get().is_none();
        Limits {
            workers: self.shared.pool.size,
            memory_bytes: self.shared.settings().live.max_memory_mb << 20,
            paused: held || self.shared.is_paused(),
        }
    }

    /// Does whatever the rules now allow.
    fn advance(&mut self, context: &mut Context<Self>) {
        let (limits, stopping) = (self.limits(), self.shared.is_stopping());
        if stopping {
            self.rules.clear_queue();
            self.asks.clear();
        }
        while let Some(task) = self.rules.grant(limits) {
            // A job that was cancelled meanwhile no longer listens.
            let _ = self.grants.remove(&task).map(|granted| granted.send(()));
        }
        while let Some(start) = self.rules.next(limits, Instant::now()) {
            self.shared
                .metrics
                .observe_queue_wait(start.requested, start.waited);
            let ask = if let Task::Ask(ticket) = start.task {
                self.asks.remove(&ticket)
            } else {
                None
            };
            let control = Arc::new(JobControl::new(self.shared.clone(), start.task));
            let flow = Flow {
                shared: self.shared.clone(),
                start,
                control,
                workers: self.workers.clone(),
                timings: self.timings.0.clone(),
            };
            context.spawn(
                flow.run(ask)
                    .into_actor(self)
                    .map(move |trouble, this, context| this.settle(start.task, trouble, context)),
            );
        }
        if !limits.paused && !stopping {
            self.poll_if_due(context);
        }

        self.shared.pool.set_busy(self.rules.active());
        let mut board = self.shared.board();
        (board.active, board.queued, board.in_flight) = (
            self.rules.active(),
            self.rules.queued(),
            self.rules.in_flight(),
        );
        (board.job_memory_bytes, board.busy) = (self.rules.memory_bytes(), self.rules.busy_items());
    }

    /// `trouble` is what went wrong with the machine, if anything did.
    fn settle(&mut self, task: Task, trouble: Option<String>, context: &mut Context<Self>) {
        self.grants.remove(&task);
        self.rules.settle(task);
        if let Some(item) = task.item() {
            let before = std::mem::replace(
                &mut self.shared.board().trouble[item.kind as usize],
                trouble.clone(),
            );
            match &trouble {
                Some(_) => self.rules.back_off(task, Instant::now()),
                None => self.rules.recover(item.kind),
            }
            match (before, trouble) {
                (None, Some(trouble)) => {
                    tracing::warn!("{item} must wait, and is not marked failed: {trouble}")
                }
                (Some(_), None) => tracing::info!("Work goes on"),
                _ => {}
            }
            self.poll_soon |= self.rules.backlog(item.kind) < self.shared.pool.size;
        }
        self.idle = Some((Instant::now(), 0));
        self.advance(context);
    }

    fn poll_if_due(&mut self, context: &mut Context<Self>) {
        let settings = self.shared.settings();
        let is_running_dry = Kind::ALL.into_iter().any(|kind| {
            self.has_more[kind as usize] && self.rules.backlog(kind) < self.shared.pool.size
        });
        let interval = if self.poll_soon || is_running_dry {
            POLL_SPACING
        } else {
            Duration::from_millis(settings.server.poll_interval_ms)
        };
        if self.is_polling || self.polled_at.is_some_and(|at| at.elapsed() < interval) {
            return;
        }
        (self.is_polling, self.poll_soon) = (true, false);
        let limit =
            settings.server.poll_batch.max(2 * self.shared.pool.size) + self.rules.unavailable();
        let poll = self
            .shared
            .actors()
            .poller
            .send(Poll { limit })
            .into_actor(self)
            .map(|polled, this, context| {
                (this.is_polling, this.polled_at, this.has_more) =
                    (false, Some(Instant::now()), [false; 2]);
                if let Ok(Some(Polled {
                    interrupted,
                    due,
                    has_more,
                })) = polled
                {
                    this.has_more = has_more;
                    this.rules.set_polled(&interrupted, &due, Instant::now());
                }
                this.advance(context);
            });
        context.spawn(poll);
    }

    fn rest_workers(&mut self) {
        let nice = self.shared.settings().live.worker_nice;
        let mut is_due = std::mem::replace(&mut self.worker_nice, nice) != nice;
        if let Some((since, rests)) = &mut self.idle
            && self.rules.in_flight() == 0
            && REST_AFTER
                .get(*rests)
                .is_some_and(|after| since.elapsed() > *after)
        {
            (*rests, is_due) = (*rests + 1, true);
            mimalloc::collect(true);
        }
        if is_due {
            (0..self.shared.pool.size).for_each(|_| self.workers.do_send(Rest));
        }
    }
}

/// Each message changes the rules' state, after which they are consulted again.
macro_rules! handle {
    ($message:ty, |$this:ident, $pattern:pat_param| $body:expr) => {
        impl Handler<$message> for Scheduler {
            type Result = ();

            fn handle(&mut self, $pattern: $message, context: &mut Context<Self>) {
                let $this = &mut *self;
                $body;
                self.advance(context);
            }
        }
    };
}

handle!(Want, |this, Want(task)| this
    .rules
    .want(task, Instant::now()));
handle!(Redraw, |this, Redraw(folders)| this
    .rules
    .add_redraws(folders));
handle!(Wake, |this, _| this.poll_soon = true);
handle!(
    Finished,
    |this, Finished(task)| if this.rules.finish(task) {
        // The request may have come while the job ran, too late for Storage to hear of it with the files.
        task.item()
            .into_iter()
            .for_each(|item| this.shared.note_use(item));
    }
);
handle!(Ask, |this, ask| {
    this.next_ticket += 1;
    if this.rules.ask(this.next_ticket, Instant::now()) {
        this.asks.insert(this.next_ticket, ask);
    }
});

impl Handler<Reserve> for Scheduler {
    type Result = ();

    fn handle(
        &mut self,
        Reserve {
            task,
            bytes,
            granted,
        }: Reserve,
        context: &mut Context<Self>,
    ) {
        self.grants.insert(task, granted);
        self.rules.reserve(task, bytes);
        self.advance(context);
        self.shared.board().totals.memory_waits += u64::from(self.rules.is_parked(task));
    }
}
