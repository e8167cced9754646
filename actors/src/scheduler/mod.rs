//! The Scheduler actor, which owns what runs and whether work is paused. It starts the jobs that
//! its [`Rules`] allow, asks the DbPoller for more, and reports what became of each.

mod handlers;
mod ledger;
mod rules;
mod running;
mod sharing;
mod timers;
mod without_physics;

use std::collections::{HashMap, HashSet};
use std::rc::Rc;
use std::sync::Arc;
use std::time::{Duration, Instant};

use actix::{Actor, ActorFutureExt, AsyncContext, Context, Recipient, WrapFuture};
use tokio::sync::oneshot;

pub use handlers::{Drain, RedrawIcons, SettingsChanged, ShowView, StartPurge};
pub use ledger::Ledger;
pub use sharing::Sharing;
pub use without_physics::{ModelsWithoutPhysics, PhysicsFailures};

use self::rules::{Limits, Rules};
use self::timers::{IdleTimer, PollTimer};
use crate::item::Kind;
use crate::jobs::Services;
use crate::jobs::purge::Purger;
use crate::messages::{PauseReason, Task};
use crate::platform::faults;
use crate::platform::lifeline::Lifeline;
use crate::platform::machine::MIB;
use crate::platform::stop::StopReceiver;
use crate::poller::{Poll, Polled};
use crate::settings::SettingsReceiver;
use crate::status::RunningJob;
use crate::status::metrics::JobMetrics;
use crate::storage::UseLog;
use crate::worker::{JobControl, WorkerPool};

/// The rules are consulted after every message, and this often for what time alone changes.
const TICK: Duration = Duration::from_millis(100);

/// What the Scheduler is given.
pub struct SchedulerParts {
    // For its jobs.
    pub services: Rc<Services>,
    pub purger: Purger,

    pub settings: SettingsReceiver,
    pub workers: WorkerPool,
    pub metrics: JobMetrics,
    pub poll: Recipient<Poll>,
    pub use_log: UseLog,
    /// `None` without an object store.
    pub sharing: Option<Sharing>,
    pub stop: StopReceiver,
}

pub struct Scheduler {
    parts: SchedulerParts,
    rules: Rules,
    pauses: HashSet<PauseReason>,
    ledger: Ledger,
    physics_failures: PhysicsFailures,

    /// Views that wait for a worker, by ticket.
    waiting_views: HashMap<u64, ShowView>,
    last_ticket: u64,
    /// Of each job that has started.
    controls: HashMap<Task, Arc<JobControl>>,
    /// How to tell each job that waits for memory that it may go on.
    memory_waiters: HashMap<Task, crossbeam_channel::Sender<()>>,
    /// Whom to tell when no job is left.
    drain_waiters: Vec<oneshot::Sender<()>>,
    is_purging: bool,

    poll_timer: PollTimer,
    /// The kinds of which the last poll left rows behind.
    kinds_with_more: HashSet<Kind>,
    idle_timer: IdleTimer,
    /// Whether the last poll was answered, and found nothing due.
    is_nothing_due: bool,
    /// When work last moved, or was last known not to be due.
    moved_at: Instant,
    /// As the workers were last told.
    worker_nice: i32,
    _lifeline: Lifeline,
}

impl Actor for Scheduler {
    type Context = Context<Self>;

    fn started(&mut self, context: &mut Context<Self>) {
        faults::allow_killing(context, "scheduler");
        context.run_interval(TICK, Self::advance);
        self.advance(context);
    }
}

impl Scheduler {
    pub fn new(
        parts: SchedulerParts,
        ledger: Ledger,
        physics_failures: PhysicsFailures,
        lifeline: Lifeline,
    ) -> Self {
        Self {
            worker_nice: parts.settings.current().live.worker_nice,
            parts,
            rules: Rules::default(),
            pauses: HashSet::from([PauseReason::DatabaseNotReady]),
            ledger,
            physics_failures,
            waiting_views: HashMap::new(),
            last_ticket: 0,
            controls: HashMap::new(),
            memory_waiters: HashMap::new(),
            drain_waiters: Vec::new(),
            is_purging: false,
            poll_timer: PollTimer::default(),
            kinds_with_more: HashSet::new(),
            idle_timer: IdleTimer::default(),
            is_nothing_due: false,
            moved_at: Instant::now(),
            _lifeline: lifeline,
        }
    }

    /// Does whatever the rules now allow.
    fn advance(&mut self, context: &mut Context<Self>) {
        let settings = self.parts.settings.current();
        let is_in_pause_hours = settings.live.is_in_pause_hours();
        let limits = Limits {
            workers: self.worker_count(),
            memory_bytes: settings.live.max_memory_mb * MIB,
            is_paused: is_in_pause_hours || !self.pauses.is_empty(),
        };
        let is_stopping = self.parts.stop.is_stopping();
        if is_stopping {
            self.rules.clear_queue();
            self.waiting_views.clear();
        }

        self.drop_unwanted_views();

        let now = Instant::now();
        self.note_progress(is_in_pause_hours, now);
        self.grant_memory(limits);
        self.share_workers(limits, now);
        while let Some(start) = self.rules.start_next(limits, now) {
            self.start_job(start, context);
            self.share_workers(limits, now);
        }
        if !limits.is_paused && !is_stopping {
            self.poll_if_due(context);
        }
        if self.rules.in_flight() == 0 {
            self.while_idle();
        }

        self.parts.workers.set_busy(self.rules.active());
        self.ledger.publish_load(&self.rules, is_in_pause_hours);
        self.ledger.publish_running(self.running_jobs(), now);
        let oldest_standstill = self.rules.oldest_standstill().unwrap_or(now);
        self.ledger
            .publish_last_movement(self.moved_at.min(oldest_standstill), &settings.live);
    }

    /// Those whose requests have ended.
    fn drop_unwanted_views(&mut self) {
        for (ticket, _) in self
            .waiting_views
            .extract_if(|_, view| view.answer.is_closed())
        {
            self.rules.drop_view(ticket);
        }
    }

    fn running_jobs(&self) -> Vec<RunningJob> {
        let mut jobs = Vec::new();
        for (task, started) in self.rules.started_tasks() {
            let owner = self
                .controls
                .get(&task)
                .and_then(|control| control.owner_name.get());
            jobs.push(RunningJob {
                task,
                owner: owner.cloned().unwrap_or_default(),
                started,
                standstill: self.rules.standstill_of(task),
            });
        }
        jobs
    }

    fn note_progress(&mut self, is_in_pause_hours: bool, now: Instant) {
        for (&task, control) in &self.controls {
            let has_worked = self.rules.note_cpu_time(task, control.cpu_time(), now);
            // A view goes on through anything, and so says nothing about the queue.
            if has_worked && !task.is_view() {
                self.moved_at = now;
            }
        }
        let knows_of_work = self.is_purging || self.rules.queued() > 0;
        let is_idle = self.is_nothing_due && !self.poll_timer.is_polling() && !knows_of_work;
        if is_idle || is_in_pause_hours || self.is_work_moving_elsewhere() {
            self.moved_at = now;
        }
    }

    fn share_workers(&mut self, limits: Limits, now: Instant) {
        self.rules.share_workers(limits, now);
        for (&task, control) in &self.controls {
            control.set_parked(self.rules.is_parked(task));
        }
    }

    fn worker_count(&self) -> usize {
        self.parts.workers.size()
    }

    fn grant_memory(&mut self, limits: Limits) {
        while let Some(task) = self.rules.grant_memory(limits) {
            if let Some(granted) = self.memory_waiters.remove(&task) {
                // A job that was cancelled meanwhile no longer listens.
                let _ = granted.send(());
            }
        }
    }

    fn is_running_low(&self, kind: Kind) -> bool {
        self.rules.backlog(kind) < self.worker_count()
    }

    fn poll_if_due(&mut self, context: &mut Context<Self>) {
        let settings = self.parts.settings.current();
        let mut kinds_with_more = self.kinds_with_more.iter();
        if kinds_with_more.any(|&kind| self.is_running_low(kind)) {
            self.poll_timer.hurry();
        }
        let interval = Duration::from_millis(settings.server.poll_interval_ms);
        if !self.poll_timer.start_if_due(interval, Instant::now()) {
            return;
        }
        self.kinds_with_more.clear();

        // Each worker should have a next job at hand, beyond the rows that cannot start.
        let batch = settings.server.poll_batch.max(2 * self.worker_count());
        let limit = batch + self.rules.unavailable();
        let answer = self.parts.poll.send(Poll { limit }).into_actor(self);
        context.spawn(answer.map(|answer, scheduler, context| {
            // The DbPoller reports a failure, and the backlog stays as it is.
            scheduler.finish_poll(answer.ok().and_then(Result::ok));
            scheduler.advance(context);
        }));
    }

    fn finish_poll(&mut self, polled: Option<Polled>) {
        let now = Instant::now();
        self.poll_timer.finish(now);
        self.is_nothing_due = false;
        let Some(polled) = polled else {
            return;
        };
        self.is_nothing_due = polled.interrupted.is_empty() && polled.due.is_empty();
        if self.is_nothing_due && self.rules.queued() == 0 {
            self.moved_at = now;
        }
        let mut polled = self.own_share_of(polled);
        self.rules.set_polled(&polled.interrupted, &polled.due, now);
        // The poll may have read a request just before its job took it.
        polled
            .redraws
            .retain(|&folder| !self.controls.contains_key(&Task::Icon(folder)));
        self.rules.add_redraws(&polled.redraws, now);
        self.kinds_with_more = polled.kinds_with_more;
        for kind in Kind::ALL {
            // The row that met a fault may be gone, and then no job would show that it is over.
            if !self.rules.has_work(kind) {
                self.ledger.clear_machine_fault(kind);
            }
        }
    }

    fn while_idle(&mut self) {
        if self.idle_timer.start_trim_if_due(Instant::now()) {
            self.parts.workers.trim_memory();
        }
        for waiter in self.drain_waiters.drain(..) {
            // It may have given up waiting.
            let _ = waiter.send(());
        }
    }
}
