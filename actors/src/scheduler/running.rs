//! Starting the job for a task, and drawing the consequences when it ends.

use std::pin::pin;
use std::sync::Arc;
use std::time::Instant;

use actix::{ActorFutureExt, AsyncContext, Context, WrapFuture};

use super::rules::Start;
use super::{Scheduler, ShowView};
use crate::item::{Folder, Item};
use crate::jobs::row::RowResult;
use crate::jobs::{Blame, Job, JobError, icon, physics, picture, prebuilt, row, view};
use crate::messages::Task;
use crate::worker::JobControl;

/// Only a row's job has something to say of a row.
type JobResult = Result<Option<RowResult>, JobError>;

impl Scheduler {
    pub(super) fn start_job(&mut self, start: Start, context: &mut Context<Self>) {
        let lane = if start.is_requested {
            "requested"
        } else {
            "backlog"
        };
        let metrics = &self.parts.metrics;
        metrics.observe_queue_wait(lane, start.waited);

        let task = start.task;
        let control = Arc::new(JobControl::default());
        self.controls.insert(task, control.clone());
        let job = Job {
            services: self.parts.services.clone(),
            task,
            control,
            started: Instant::now(),
            runs_alone: start.runs_alone,
            is_requested: start.is_requested,
        };
        let waiting_view = match task {
            Task::View(ticket) => self.waiting_views.remove(&ticket),
            _ => None,
        };
        let running = run(job, waiting_view).into_actor(self);
        context.spawn(running.map(move |result, scheduler, context| {
            scheduler.end_job(task, result);
            scheduler.advance(context);
        }));
    }

    fn end_job(&mut self, task: Task, result: JobResult) {
        let now = Instant::now();
        self.rules.end(task);
        self.controls.remove(&task);
        self.memory_waiters.remove(&task);
        self.idle_timer.restart(now);
        if let Some(folder) = task.folder_for_properties() {
            return self.end_job_for_properties(task, folder, result.err());
        }
        let Some(item) = task.item() else {
            return;
        };

        match &result {
            Ok(Some(row)) => self.ledger.record(row),
            Ok(None) if matches!(task, Task::Icon(_)) => self.ledger.count_redrawn_icon(),
            Ok(None) => {}
            Err(error) => self.report_failure(task, error),
        }
        match result {
            Err(error) if error.blame() == Blame::Machine => {
                self.rules.back_off(task, now);
                self.ledger.set_machine_fault(item, &error);
            }
            // A row that was not ours to make shows nothing about the machine.
            Ok(None) if matches!(task, Task::Make(_)) => {}
            _ => {
                self.moved_at = now;
                self.recover(item);
            }
        }
        if self.is_running_low(item.kind) {
            self.poll_timer.hurry();
        }
    }

    fn end_job_for_properties(&mut self, task: Task, folder: Folder, error: Option<JobError>) {
        let now = Instant::now();
        self.moved_at = now;
        let Some(error) = error else {
            return self.rules.recover_properties();
        };
        match error.blame() {
            Blame::Nobody => {}
            Blame::Machine => {
                if self.rules.rest_properties(now) {
                    tracing::warn!(
                        "{folder} must wait, and all other work for properties: {error}"
                    );
                }
            }
            Blame::Item | Blame::Unknown => {
                tracing::warn!("{folder} was not made: {error}");
                self.rules.rest_task(task, now);
            }
        }
    }

    /// A row's failure is in its outcome. These jobs have no row to keep theirs.
    fn report_failure(&mut self, task: Task, error: &JobError) {
        match task {
            Task::Physics(id) if matches!(error.blame(), Blame::Item | Blame::Unknown) => {
                tracing::warn!("model {id} gets no physics file: {error}");
                self.physics_failures.add(id);
            }
            Task::Icon(folder) if error.blame() != Blame::Nobody => {
                tracing::warn!("the icon of {folder} stays as it is: {error}");
            }
            _ => {}
        }
    }

    fn recover(&mut self, item: Item) {
        self.rules.recover(item.kind);
        self.ledger.clear_machine_fault(item.kind);
        self.ledger.forget_faults_of(item);
    }
}

async fn run(job: Job, waiting_view: Option<ShowView>) -> JobResult {
    match job.task {
        Task::Make(item) => return row::make(&job, item).await,
        Task::Physics(id) => physics::add(&job, id).await?,
        Task::Icon(folder) => icon::redraw(&job, folder).await?,
        Task::Prebuilt(lot) => prebuilt::make(&job, lot).await?,
        Task::Picture(id) => picture::draw(&job, id).await?,
        Task::View(_) => {
            if let Some(request) = waiting_view {
                show_while_wanted(&job, request).await;
            }
        }
    }
    Ok(None)
}

async fn show_while_wanted(job: &Job, ShowView { view, mut answer }: ShowView) {
    let mut showing = pin!(view::show(job, view));
    tokio::select! {
        result = &mut showing => {
            // Its request may end at any time.
            let _ = answer.send(result);
        }
        () = answer.closed() => {
            job.control.cancel();
            // The job holds its worker and its memory until it has stopped.
            let _ = showing.await;
        }
    }
}
